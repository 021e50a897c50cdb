//! What a member reports of a workload, and the stricter test of `kubectl rollout status`.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use crate::api::karmada::ClusterReport;
use crate::api::{Conditions, GroupKind, Meta, Object, kinds};
use crate::karmada::Template;
use crate::karmada::interpreters::rollout_of;
use crate::words;

/// The kinds whose reports name the template generation that they are about.
pub const REPORT_GENERATIONS: [GroupKind; 4] =
    [kinds::DEPLOYMENT, kinds::STATEFUL_SET, kinds::DAEMON_SET, kinds::REPLICA_SET];

/// The part of a member object's status that Karmada collects. Zeros are left out of it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reflected {
    pub resource_template_generation: Option<i64>,
    generation: i64,
    observed_generation: Option<i64>,
    pub replicas: i32,
    pub updated_replicas: i32,
    available_replicas: i32,
    desired_number_scheduled: i32,
    updated_number_scheduled: i32,
    number_available: i32,
    conditions: Option<Conditions>,
}

impl Reflected {
    pub fn of(report: &ClusterReport) -> Option<Self> {
        serde_json::from_str(report.status.as_ref()?.get()).ok()
    }

    /// Whether the member's own controller has seen the object's latest generation.
    pub fn is_observed(&self, kind: &GroupKind) -> bool {
        // Karmada collects no observed generation for a StatefulSet, or for some custom kinds.
        let unsaid =
            *kind == kinds::STATEFUL_SET || !Template::is_built_in(kind) || self.generation == 0;
        self.observed_generation.map_or(unsaid, |seen| seen >= self.generation)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rollout {
    /// Also for kinds that do not roll out.
    Done,
    /// The member's controller has yet to see the latest change.
    NotObserved,
    Updating {
        updated: i32,
        of: i32,
    },
    OldReplicas(i32),
    Starting {
        available: i32,
        of: i32,
    },
    JobRunning,
    JobFailed(String),
    /// These two are a custom resource's own words. The later is the worse.
    Unfinished(String),
    Failed(String),
}

impl Rollout {
    pub fn of(kind: &GroupKind, status: Option<&Reflected>) -> Self {
        if *kind == kinds::JOB {
            return Self::of_job(status.and_then(|status| status.conditions.as_ref()));
        }
        let Some(status) = status.filter(|_| REPORT_GENERATIONS.contains(kind)) else {
            return Self::Done;
        };
        let (of, updated, available) = if *kind == kinds::DAEMON_SET {
            (
                status.desired_number_scheduled,
                status.updated_number_scheduled,
                status.number_available,
            )
        } else if *kind == kinds::REPLICA_SET {
            (status.replicas, status.replicas, status.available_replicas)
        } else {
            (status.replicas, status.updated_replicas, status.available_replicas)
        };
        if updated < of && *kind == kinds::DEPLOYMENT {
            Self::OldReplicas(of.saturating_sub(updated))
        } else if updated < of {
            Self::Updating { updated, of }
        } else if available < of {
            Self::Starting { available, of }
        } else {
            Self::Done
        }
    }

    /// By what Karmada collected of a custom resource's status. `None` if that tells nothing.
    pub fn of_custom(kind: &GroupKind, report: &ClusterReport) -> Option<Self> {
        let status: Value = report.status.as_ref()?.get().parse().ok()?;
        rollout_of(kind, &status, status["generation"].as_i64())
    }

    /// By the member's own object, which unlike a report has the replicas that were asked for.
    pub fn of_copy(copy: &Object) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Stored {
            metadata: Meta,
            spec: Spec,
            status: Reflected,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Spec {
            replicas: i32,
        }
        let kind = copy.kind();
        if !Template::is_built_in(kind) {
            let whole = copy.to_value().unwrap_or_default();
            return rollout_of(kind, &whole["status"], whole["metadata"]["generation"].as_i64())
                .unwrap_or(Self::Done);
        }
        let rolls_out = REPORT_GENERATIONS.contains(kind);
        let stored = (rolls_out || *kind == kinds::JOB).then(|| copy.decode::<Stored>().ok());
        let Some(Stored { metadata, spec, status }) = stored.flatten() else { return Self::Done };
        if rolls_out && status.observed_generation.unwrap_or(0) < metadata.generation {
            Self::NotObserved
        } else if rolls_out
            && *kind != kinds::REPLICA_SET
            && status.updated_replicas < spec.replicas
        {
            Self::Updating { updated: status.updated_replicas, of: spec.replicas }
        } else if rolls_out && status.replicas < spec.replicas {
            Self::Starting { available: status.available_replicas, of: spec.replicas }
        } else {
            Self::of(kind, Some(&status))
        }
    }

    fn of_job(conditions: Option<&Conditions>) -> Self {
        let holding = |name| conditions.filter(|all| all.is_true(name))?.get(name);
        match holding("Failed") {
            Some(failure) => Self::JobFailed(failure.reason.clone()),
            None if holding("Complete").is_some() => Self::Done,
            None => Self::JobRunning,
        }
    }

    /// Whether Healthy would be a misleading word for it.
    pub fn is_troubled(&self) -> bool {
        !matches!(self, Self::Done | Self::JobRunning)
    }
}

impl fmt::Display for Rollout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done => f.write_str("rolled out"),
            Self::NotObserved => f.write_str("the rollout has not started"),
            Self::Updating { updated, of } => write!(f, "{updated} of {of} replicas updated"),
            Self::OldReplicas(old) => {
                write!(f, "{} not replaced yet", words::count(*old, "old replica"))
            }
            Self::Starting { available, of } => write!(f, "{available} of {of} replicas available"),
            Self::Unfinished(state) | Self::Failed(state) => f.write_str(state),
            Self::JobRunning => f.write_str("the Job has not completed"),
            Self::JobFailed(reason) if reason.is_empty() => f.write_str("the Job failed"),
            Self::JobFailed(reason) => write!(f, "the Job failed with {reason}"),
        }
    }
}
