//! What becomes of a template in one member cluster, and how Karmada reports it.

use serde_json::{Value, json};

use super::Object;

#[derive(Clone)]
pub struct Outcome {
    pub cluster: String,
    pub replicas: u32,
    pub(super) progress: Progress,
    pub(super) overridden: Option<Override>,
    status: Option<Value>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Progress {
    Healthy,
    Unhealthy,
    Stuck,
    Pending,
    Refused(String),
}

#[derive(Clone)]
pub(super) struct Override {
    pub policy: Value,
    pub pointer: String,
    pub value: Value,
}

/// Applied and healthy in `cluster`. Give 0 replicas for a kind that has none.
pub fn on(cluster: &str, replicas: u32) -> Outcome {
    Outcome {
        cluster: cluster.into(),
        replicas,
        progress: Progress::Healthy,
        overridden: None,
        status: None,
    }
}

impl Outcome {
    /// Applied, but no replica is available.
    pub fn unhealthy(self) -> Self {
        Self { progress: Progress::Unhealthy, ..self }
    }

    /// Karmada says Healthy, but an old replica lingers because a new one never becomes ready; or the Job failed.
    pub fn stuck(self) -> Self {
        Self { progress: Progress::Stuck, ..self }
    }

    /// The Work is written, but the member has not reported on it: any earlier status stays.
    pub fn pending(self) -> Self {
        Self { progress: Progress::Pending, ..self }
    }

    /// The member refuses the manifest with `error`.
    pub fn refused(self, error: &str) -> Self {
        Self { progress: Progress::Refused(error.into()), ..self }
    }

    /// The member already has an object of that name, which Karmada does not manage.
    pub fn conflicting(self, template: &Value) -> Self {
        let (kind, namespace, name) = (template.kind(), template.namespace(), template.name());
        let error = format!(
            "resource(kind={kind}, {namespace}/{name}) already exists in the cluster {} and the \
             work.karmada.io/conflict-resolution strategy value is empty, Karmada will not manage this resource",
            self.cluster
        );
        self.refused(&error)
    }

    /// The first rule of the OverridePolicy `policy` applies here, and sets `pointer` to `value`.
    pub fn overridden(self, policy: &Value, pointer: &str, value: impl Into<Value>) -> Self {
        let overridden =
            Override { policy: policy.clone(), pointer: pointer.into(), value: value.into() };
        Self { overridden: Some(overridden), ..self }
    }

    /// Merges `patch` into the status that the member reports.
    pub fn reporting(self, patch: Value) -> Self {
        Self { status: Some(patch), ..self }
    }

    /// This cluster's item in `status.aggregatedStatus`, given the one it had before.
    pub(super) fn aggregated(&self, template: &Value, before: Option<&Value>) -> Value {
        let silent = json!({"clusterName": self.cluster, "health": "Unknown"});
        match &self.progress {
            Progress::Pending => before.cloned().unwrap_or(silent),
            Progress::Refused(error) => silent
                .with("/appliedMessage", format!("Failed to apply all manifests (0/1): {error}")),
            progress => {
                let health = if *progress == Progress::Unhealthy { "Unhealthy" } else { "Healthy" };
                let item = silent.merge(
                    json!({"applied": true, "health": health, "status": self.reflected(template)}),
                );
                self.status.iter().fold(item, |item, patch| item.merge(json!({"status": patch})))
            }
        }
    }

    /// The part of the member object's status that Karmada collects.
    fn reflected(&self, template: &Value) -> Value {
        let stuck = self.progress == Progress::Stuck;
        // A DaemonSet has no replicas in its binding; its members have one node each unless told otherwise.
        let wanted = if template.kind() == "DaemonSet" { 1 } else { self.replicas };
        let ready = Some(wanted).filter(|_| self.progress != Progress::Unhealthy);
        let counts = match template.kind() {
            "Deployment" | "StatefulSet" => json!({
                "replicas": wanted + u32::from(stuck), "updatedReplicas": wanted,
                "readyReplicas": ready, "availableReplicas": ready,
            }),
            "DaemonSet" => json!({
                "desiredNumberScheduled": wanted, "currentNumberScheduled": wanted, "updatedNumberScheduled": wanted,
                "numberReady": ready.unwrap_or(0), "numberAvailable": ready,
            }),
            "Job" if stuck => {
                let failed =
                    json!({"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"});
                return json!({"failed": 1, "conditions": [failed]});
            }
            "Job" => {
                return json!({"succeeded": wanted, "conditions": [{"type": "Complete", "status": "True"}]});
            }
            _ => return Value::Null,
        };
        let generation = &template["metadata"]["generation"];
        counts.merge(json!({"generation": 1, "observedGeneration": 1, "resourceTemplateGeneration": generation}))
    }
}
