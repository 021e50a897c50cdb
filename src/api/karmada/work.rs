//! A Work: the copy of a template that is meant for one member cluster.

use serde::Deserialize;
use serde_json::Value;

use super::marks;
use crate::api::{Conditions, Meta, Object, Truth};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Work {
    pub metadata: Meta,
    spec: WorkSpec,
    status: WorkStatus,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WorkSpec {
    suspend_dispatching: bool,
    workload: Workload,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct Workload {
    manifests: Vec<Value>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
struct WorkStatus {
    conditions: Conditions,
}

impl Work {
    /// The id of a Work's binding and its cluster, without decoding its manifest.
    pub fn address(object: &Object) -> Option<(String, &str)> {
        let cluster = object.namespace()?.strip_prefix(marks::WORK_NAMESPACE_PREFIX)?;
        let labels = object.labels().ok()?;
        let id = labels.get(marks::BINDING_ID).or(labels.get(marks::CLUSTER_BINDING_ID))?;
        Some((id.to_owned(), cluster))
    }

    pub fn manifest(&self) -> Option<&Value> {
        self.spec.workload.manifests.first()
    }

    /// The generation of the template that the manifest was made from, if that kind keeps one.
    pub fn template_generation(&self) -> Option<i64> {
        let annotations = &self.manifest()?["metadata"]["annotations"];
        annotations["resourcetemplate.karmada.io/generation"].as_str()?.parse().ok()
    }

    /// Whether it is paused, or its resumption has not been noticed yet.
    pub fn is_held(&self) -> bool {
        let dispatching = self.status.conditions.get("Dispatching");
        self.spec.suspend_dispatching || dispatching.is_some_and(|own| own.status == Truth::False)
    }

    /// Whether the member refused it, which a binding learns a moment later.
    pub fn is_refused(&self) -> bool {
        self.status.conditions.get("Applied").is_some_and(|own| own.status == Truth::False)
    }
}
