//! The names, labels and annotations that link Karmada's objects.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{BINDING_API, Object, WORK_API, name_suffix, object, uuid};

/// The key `KIND.karmada.io/FIELD`, which is how Karmada spells every mark.
fn key(object: &Value, field: &str) -> String {
    format!("{}.karmada.io/{field}", object.kind().to_lowercase())
}

pub fn id(object: &Value) -> Option<&str> {
    object["metadata"]["labels"][key(object, "permanent-id")].as_str()
}

/// Gives a policy, binding or Work its permanent id, unless it has one.
pub fn identified(object: Value) -> Value {
    let fresh = uuid(&format!("id {} {}/{}", object.kind(), object.namespace(), object.name()));
    let (key, id) = (key(&object, "permanent-id"), id(&object).unwrap_or(&fresh).to_owned());
    object.label(&key, &id)
}

/// A merge patch that marks an object as belonging to `owner`: a policy, a binding or a Work.
pub fn belonging_to(owner: &Value) -> Value {
    json!({"metadata": {
        "labels": {key(owner, "permanent-id"): id(owner)},
        "annotations": {
            key(owner, "namespace"): owner["metadata"]["namespace"],
            key(owner, "name"): owner["metadata"]["name"],
        },
    }})
}

fn clean_name(template: &Value) -> String {
    template.name().replace(':', ".").to_lowercase()
}

pub fn empty_binding(template: &Value) -> Value {
    let kind =
        if template.namespace().is_empty() { "ClusterResourceBinding" } else { "ResourceBinding" };
    let name = format!("{}-{}", clean_name(template), template.kind().to_lowercase());
    object(BINDING_API, kind, template.namespace(), &name)
}

pub fn empty_work(template: &Value, cluster: &str) -> Value {
    let name = clean_name(template);
    let hashed = [template.namespace(), &name, template.kind()]
        .iter()
        .filter(|part| !part.is_empty())
        .join("-");
    let suffix = name_suffix(&hashed.to_lowercase());
    object(WORK_API, "Work", &format!("karmada-es-{cluster}"), &format!("{name}-{suffix}"))
}

/// What `work` carries to its cluster: the template without what the server owns, and with Karmada's marks.
pub fn manifest(template: &Value, binding: &Value, work: &Value) -> Value {
    const MANAGED: &str = "resourcetemplate.karmada.io/managed-";
    let manifest = pruned(template).merge(belonging_to(binding)).merge(belonging_to(work)).merge(json!({"metadata": {
        "labels": {"karmada.io/managed": "true"},
        "annotations": {
            "resourcetemplate.karmada.io/uid": template.uid(),
            "resourcetemplate.karmada.io/generation": template["metadata"]["generation"].as_u64().map(|n| n.to_string()),
            "work.karmada.io/conflict-resolution": binding.text("/spec/conflictResolution").to_lowercase(),
            format!("{MANAGED}labels"): "",
            format!("{MANAGED}annotations"): "",
        },
    }}));
    ["labels", "annotations"].iter().fold(manifest, |manifest, field| {
        let keys = manifest["metadata"][field].as_object().unwrap().keys().join(",");
        manifest.annotate(&format!("{MANAGED}{field}"), &keys)
    })
}

fn pruned(template: &Value) -> Value {
    let manifest = template.clone().merge(json!({"status": null, "metadata": {
        "uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null,
        "managedFields": null, "ownerReferences": null, "finalizers": null,
    }}));
    match template.kind() {
        "Service" if template["spec"]["clusterIP"] != "None" => {
            manifest.merge(json!({"spec": {"clusterIP": null, "clusterIPs": null}}))
        }
        "Job" => {
            let labels =
                json!({"controller-uid": null, "batch.kubernetes.io/controller-uid": null});
            let selector = template["spec"].get("selector").map(|_| json!({"matchLabels": labels}));
            manifest.merge(json!({"spec": {"selector": selector, "template": {"metadata": {"labels": labels}}}}))
        }
        _ => manifest,
    }
}
