//! How an edit differs from the stored object once the server has filled in its defaults.

use serde_json::Value;

use super::merge::LAST_APPLIED;
use crate::api::Quantity;

/// Fields that the server fills in again, with the value that it gives them.
const DEFAULTS: [(&str, &str); 35] = [
    ("backoffLimit", "6"),
    ("completionMode", "NonIndexed"),
    ("completions", "1"),
    ("concurrencyPolicy", "Allow"),
    ("conflictResolution", "Abort"),
    ("defaultMode", "420"),
    ("dnsPolicy", "ClusterFirst"),
    ("failedJobsHistoryLimit", "1"),
    ("failureThreshold", "3"),
    ("internalTrafficPolicy", "Cluster"),
    ("ipFamilyPolicy", "SingleStack"),
    ("maxSurge", "25%"),
    ("maxUnavailable", "25%"),
    ("maxUnavailable", "1"),
    ("minGroups", "1"),
    ("parallelism", "1"),
    ("periodSeconds", "10"),
    ("podManagementPolicy", "OrderedReady"),
    ("preemption", "Never"),
    ("progressDeadlineSeconds", "600"),
    ("protocol", "TCP"),
    ("replicaDivisionPreference", "Weighted"),
    ("replicaSchedulingType", "Divided"),
    ("replicas", "1"),
    ("restartPolicy", "Always"),
    ("revisionHistoryLimit", "10"),
    ("schedulerName", "default-scheduler"),
    ("scheme", "HTTP"),
    ("sessionAffinity", "None"),
    ("successThreshold", "1"),
    ("successfulJobsHistoryLimit", "3"),
    ("terminationGracePeriodSeconds", "30"),
    ("timeoutSeconds", "1"),
    ("type", "RollingUpdate"),
    ("type", "ClusterIP"),
];

/// Fields that the server assigns or derives when they are left out.
const DERIVED: [&str; 13] = [
    "apiVersion",
    "clusterIP",
    "clusterIPs",
    "imagePullPolicy",
    "ipFamilies",
    "nodePort",
    "persistentVolumeClaimRetentionPolicy",
    "podReplacementPolicy",
    "serviceAccount",
    "targetPort",
    "terminationMessagePath",
    "terminationMessagePolicy",
    "volumeMode",
];

#[derive(Debug, Default)]
pub struct Edit {
    /// The paths of fields that are gone for good.
    pub dropped: Vec<String>,
    /// Whether anything differs but Karmada's own labels and annotations.
    pub by_user: bool,
    pub in_marks: bool,
}

impl Edit {
    pub fn between(stored: &Value, edited: &Value) -> Self {
        let mut edit = Self::default();
        for map in ["labels", "annotations"] {
            edit.compare_metadata(&stored["metadata"][map], &edited["metadata"][map]);
        }
        let is_content = |name: &&String| !["metadata", "status"].contains(&name.as_str());
        let namespace = &stored["metadata"]["namespace"];
        for name in field_names(stored, edited).filter(is_content) {
            edit.compare(name, name, &stored[name], &edited[name], namespace);
        }
        edit
    }

    pub fn is_change(&self) -> bool {
        self.by_user || self.in_marks
    }

    fn compare_metadata(&mut self, old: &Value, new: &Value) {
        for key in field_names(old, new).filter(|key| *key != LAST_APPLIED && old[key] != new[key])
        {
            let is_mark =
                key.contains(".karmada.io") && key != "namespace.karmada.io/skip-auto-propagation";
            *if is_mark { &mut self.in_marks } else { &mut self.by_user } = true;
        }
    }

    fn compare(&mut self, path: &str, name: &str, old: &Value, new: &Value, namespace: &Value) {
        let is_default =
            |value| is_default(name, value) || (name == "namespace" && value == namespace);
        match (old, new) {
            (Value::Object(_), Value::Object(_)) => {
                for name in field_names(old, new) {
                    self.compare(
                        &format!("{path}.{name}"),
                        name,
                        &old[name],
                        &new[name],
                        namespace,
                    );
                }
            }
            (Value::Array(olds), Value::Array(news)) if olds.len() == news.len() => {
                for (at, (old, new)) in olds.iter().zip(news).enumerate() {
                    self.compare(&format!("{path}[{at}]"), name, old, new, namespace);
                }
            }
            (Value::Null, added) => self.by_user |= !is_empty(added),
            (gone, Value::Null) if is_default(gone) => {}
            (_, Value::Null) => {
                self.by_user = true;
                self.dropped.push(path.to_owned());
            }
            _ => self.by_user |= old != new && !is_same_quantity(path, old, new),
        }
    }
}

fn field_names<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = &'a String> {
    let names = |value: &'a Value| value.as_object().into_iter().flat_map(|fields| fields.keys());
    names(old).chain(names(new).filter(|name| old.get(name).is_none()))
}

/// What the server does not store.
fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

fn is_default(name: &str, value: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value {
        _ if DERIVED.contains(&name) || is_empty(value) => true,
        Value::Object(fields) => fields.iter().all(|(name, value)| is_default(name, value)),
        Value::Bool(set) => !set,
        _ => (text == "0" && name != "replicas") || DEFAULTS.contains(&(name, &text)),
    }
}

fn is_same_quantity(path: &str, old: &Value, new: &Value) -> bool {
    let quantity = |value: &Value| serde_json::from_value::<Quantity>(value.clone()).ok();
    path.contains(".resources.") && quantity(old).is_some_and(|old| Some(old) == quantity(new))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn defaults_and_spellings_are_no_change() {
        let stored = json!({"spec": {
            "revisionHistoryLimit": 10,
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}},
            "containers": [{"imagePullPolicy": "Always", "resources": {"limits": {"cpu": "500m"}}}],
        }});
        let edited = json!({"spec": {"containers": [{"resources": {"limits": {"cpu": 0.5}}}]}});
        assert!(!Edit::between(&stored, &edited).is_change());
    }

    #[test]
    fn a_field_that_was_set_by_hand_is_named_when_it_goes() {
        let stored = json!({"spec": {"replicas": 7, "suspension": {"dispatching": true}}});
        let edit = Edit::between(&stored, &json!({"spec": {}}));
        assert_eq!(edit.dropped, ["spec.replicas", "spec.suspension"]);
    }
}
