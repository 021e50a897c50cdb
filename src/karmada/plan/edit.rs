//! How an edit differs from the stored object once the server has filled in its defaults.

use serde_json::Value;

use crate::api::Quantity;
use crate::api::karmada::marks::{LAST_APPLIED, SKIP_AUTO_PROPAGATION};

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

/// Fields for which `false` or `0` is the same as leaving them out. For most, it is not.
const ZERO_BY_DEFAULT: [&str; 17] = [
    "divisor",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "initialDelaySeconds",
    "manualSelector",
    "maxSurge",
    "minReadySeconds",
    "partition",
    "paused",
    "preserveResourcesOnDeletion",
    "priority",
    "propagateDeps",
    "publishNotReadyAddresses",
    "readOnly",
    "suspend",
    "tty",
];

/// Blocks that the server writes even when they hold nothing but defaults.
const ALWAYS_THERE: [&str; 9] = [
    "metadata",
    "overriders",
    "placement",
    "resources",
    "rollingUpdate",
    "securityContext",
    "spec",
    "strategy",
    "updateStrategy",
];

#[derive(Debug, Default)]
pub struct Edit {
    /// The paths of fields that are gone for good.
    pub dropped: Vec<String>,
    /// Whether anything differs but Karmada's own labels and annotations.
    pub by_user: bool,
    in_marks: bool,
    /// Whether a missing [`DERIVED`] field is taken to come back as it was.
    is_lenient: bool,
    namespace: Value,
}

impl Edit {
    /// For an edit that keeps what the server filled in.
    pub fn exact(stored: &Value, edited: &Value) -> Self {
        Self::between(stored, edited, false)
    }

    /// For a manifest that replaces the stored spec, and so lacks all that the server filled in.
    pub fn lenient(stored: &Value, edited: &Value) -> Self {
        Self::between(stored, edited, true)
    }

    fn between(stored: &Value, edited: &Value, is_lenient: bool) -> Self {
        let namespace = stored["metadata"]["namespace"].clone();
        let mut edit = Self { is_lenient, namespace, ..Self::default() };
        for map in ["labels", "annotations"] {
            edit.compare_metadata(&stored["metadata"][map], &edited["metadata"][map]);
        }
        let is_content = |name: &&String| !["metadata", "status"].contains(&name.as_str());
        for name in field_names(stored, edited).filter(is_content) {
            edit.compare(name, name, &stored[name], &edited[name]);
        }
        edit
    }

    /// Takes out of a stored spec what a manifest lacks only because the server fills it in.
    pub fn drop_defaults(stored: &mut Value, edited: &Value) {
        let namespace = stored["metadata"]["namespace"].clone();
        let edit = Self { is_lenient: true, namespace, ..Self::default() };
        stored
            .get_mut("spec")
            .into_iter()
            .for_each(|spec| edit.drop_defaults_in(spec, &edited["spec"]));
    }

    fn drop_defaults_in(&self, old: &mut Value, new: &Value) {
        match old {
            Value::Object(fields) => fields.retain(|name, field| {
                self.drop_defaults_in(field, &new[name]);
                !(new[name].is_null() && self.is_server_default(name, field))
            }),
            Value::Array(items) => items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| self.drop_defaults_in(item, &new[index])),
            _ => {}
        }
    }

    pub fn is_change(&self) -> bool {
        self.by_user || self.in_marks
    }

    fn compare_metadata(&mut self, old: &Value, new: &Value) {
        for key in field_names(old, new).filter(|key| *key != LAST_APPLIED && old[key] != new[key])
        {
            let is_mark = key.contains(".karmada.io") && key != SKIP_AUTO_PROPAGATION;
            *if is_mark { &mut self.in_marks } else { &mut self.by_user } = true;
        }
    }

    fn compare(&mut self, path: &str, name: &str, old: &Value, new: &Value) {
        // The keys of a ConfigMap are the user's, whatever they are called.
        let has_defaults = path.starts_with("spec");
        match (old, new) {
            _ if old == new => {}
            (Value::Object(_), Value::Object(_)) => {
                for name in field_names(old, new) {
                    self.compare(&format!("{path}.{name}"), name, &old[name], &new[name]);
                }
            }
            (Value::Array(olds), Value::Array(news)) if olds.len() == news.len() => {
                for (index, (old, new)) in olds.iter().zip(news).enumerate() {
                    self.compare(&format!("{path}[{index}]"), name, old, new);
                }
            }
            (Value::Null, added) => self.by_user |= !(has_defaults && is_unstored(name, added)),
            (gone, Value::Null) if has_defaults && self.is_server_default(name, gone) => {}
            (_, Value::Null) => {
                self.by_user = true;
                self.dropped.push(path.to_owned());
            }
            _ => self.by_user |= !is_same_quantity(path, old, new),
        }
    }

    /// Whether the server fills a field in with this very value when it is left out.
    fn is_server_default(&self, name: &str, value: &Value) -> bool {
        match value {
            _ if self.is_lenient && DERIVED.contains(&name) => true,
            Value::Object(fields) => {
                ALWAYS_THERE.contains(&name)
                    && fields.iter().all(|(name, field)| self.is_server_default(name, field))
            }
            _ if name == "namespace" => *value == self.namespace,
            _ => is_unstored(name, value) || DEFAULTS.contains(&(name, &as_text(value))),
        }
    }
}

fn field_names<'a>(old: &'a Value, new: &'a Value) -> impl Iterator<Item = &'a String> {
    let names = |value: &'a Value| value.as_object().into_iter().flat_map(|fields| fields.keys());
    names(old).chain(names(new).filter(|name| old.get(name).is_none()))
}

fn is_unstored(name: &str, value: &Value) -> bool {
    let is_zero =
        ZERO_BY_DEFAULT.contains(&name) && ["false", "0"].contains(&as_text(value).as_str());
    is_zero || value.is_null() || value.as_array().is_some_and(Vec::is_empty)
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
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
        assert!(!Edit::lenient(&stored, &edited).is_change());
    }

    #[test]
    fn a_field_that_was_set_by_hand_is_named_when_it_goes() {
        let stored = json!({"spec": {"replicas": 7, "suspension": {"dispatching": true}}});
        let edit = Edit::lenient(&stored, &json!({"spec": {}}));
        assert_eq!(edit.dropped, ["spec.replicas", "spec.suspension"]);
    }

    #[test]
    fn a_null_for_a_field_that_is_not_stored_is_no_change() {
        assert!(!Edit::exact(&json!({}), &json!({"binaryData": null})).is_change());
    }

    #[test]
    fn a_zero_counts_unless_it_is_the_default() {
        let changes = |old: Value, new: Value| Edit::lenient(&old, &new).is_change();
        assert!(changes(json!({"spec": {"runAsUser": 0}}), json!({"spec": {}})));
        assert!(changes(json!({"data": {"replicas": "1"}}), json!({"data": {}})));
        assert!(!changes(json!({"spec": {}}), json!({"spec": {"hostNetwork": false}})));
    }
}
