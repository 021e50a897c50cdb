//! A policy's JSON, with and without what the server keeps in it.

use serde_json::{Value, json};

use crate::api::Object;
use crate::api::karmada::{Policy, marks};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub fn decode(policy: &Value) -> anyhow::Result<Policy> {
    let object = Object::from_value(policy);
    Ok(Policy::decode(&object.ok_or_else(|| anyhow::anyhow!("it has no apiVersion and kind"))?)?)
}

/// What belongs in git: nothing that the server or Karmada's webhook assigned.
pub fn clean(stored: &Value) -> Value {
    let mut policy = stored.clone();
    let assigned = json!({"status": null, "metadata": {
        "uid": null, "resourceVersion": null, "generation": null, "managedFields": null,
        "creationTimestamp": null, "deletionTimestamp": null, "deletionGracePeriodSeconds": null,
        "labels": {marks::POLICY_ID: null, marks::CLUSTER_POLICY_ID: null},
        "annotations": {LAST_APPLIED: null},
    }});
    json_patch::merge(&mut policy, &assigned);
    if let Some(Value::Object(metadata)) = policy.get_mut("metadata") {
        if let Some(Value::Array(finalizers)) = metadata.get_mut("finalizers") {
            finalizers.retain(|own| !own.as_str().is_some_and(|f| f.starts_with("karmada.io/")));
        }
        metadata.retain(|_, field| *field != json!({}) && *field != json!([]));
    }
    policy
}

/// `edited`, a changed copy of `clean(stored)`, with what `clean` left out put back: an update
/// must carry the id label and the finalizer, and the version guards against a lost update.
pub fn restore(edited: &Value, stored: &Value) -> Value {
    let mut policy = edited.clone();
    let metadata = &stored["metadata"];
    let (labels, notes) = (&metadata["labels"], &metadata["annotations"]);
    let karmadas = metadata["finalizers"].as_array().into_iter().flatten();
    let karmadas =
        karmadas.filter(|own| own.as_str().is_some_and(|f| f.starts_with("karmada.io/")));
    let mut finalizers = edited["metadata"]["finalizers"].as_array().cloned().unwrap_or_default();
    finalizers.retain(|own| !karmadas.clone().any(|kept| kept == own));
    finalizers.extend(karmadas.cloned());
    let assigned = json!({"metadata": {
        "uid": metadata["uid"],
        "resourceVersion": metadata["resourceVersion"],
        "generation": metadata["generation"],
        "creationTimestamp": metadata["creationTimestamp"],
        "deletionTimestamp": metadata["deletionTimestamp"],
        "finalizers": finalizers,
        "labels": {
            marks::POLICY_ID: labels[marks::POLICY_ID],
            marks::CLUSTER_POLICY_ID: labels[marks::CLUSTER_POLICY_ID],
        },
        "annotations": {LAST_APPLIED: notes[LAST_APPLIED]},
    }});
    json_patch::merge(&mut policy, &assigned);
    if let Some(Value::Object(metadata)) = policy.get_mut("metadata") {
        metadata.retain(|_, field| *field != json!({}) && *field != json!([]));
    }
    policy
}

/// Two people's changes to one object, combined.
#[derive(Debug, PartialEq)]
pub struct Merged {
    /// Where both changed a field, it has our value.
    pub value: Value,
    /// The fields that both changed, each in their own way.
    pub clashes: Vec<String>,
}

/// Combines what we and they made of `base`. A list is one field.
pub fn merge(base: &Value, ours: &Value, theirs: &Value) -> Merged {
    let mut clashes = Vec::new();
    let value = merge_at("", [base, ours, theirs], &mut clashes);
    Merged { value, clashes }
}

fn merge_at(path: &str, [base, ours, theirs]: [&Value; 3], clashes: &mut Vec<String>) -> Value {
    match (ours, theirs) {
        _ if ours == base => theirs.clone(),
        _ if theirs == base || theirs == ours => ours.clone(),
        (Value::Object(our_fields), Value::Object(their_fields)) => {
            let names: std::collections::BTreeSet<_> =
                our_fields.keys().chain(their_fields.keys()).collect();
            let fields = names.into_iter().map(|name| {
                let sides = [base, ours, theirs].map(|side| &side[name]);
                (name.clone(), merge_at(&format!("{path}.{name}"), sides, clashes))
            });
            Value::Object(fields.filter(|(_, field)| !field.is_null()).collect())
        }
        _ => {
            clashes.push(path.trim_start_matches('.').to_owned());
            ours.clone()
        }
    }
}
