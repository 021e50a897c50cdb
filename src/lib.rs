//! Shows, explains and predicts what Karmada v1.18 and Kubernetes 1.34 do with workloads.
//!
//! This is the engine of `kubectl propagate`. Open a [`Snapshot`], ask it a question, and read the
//! [`report`]. A prediction lists what it assumed, and says "unknown" where it cannot be made.
//!
//! ```
//! use kubectl_propagate::{Severity, Snapshot};
//!
//! let fleet = Snapshot::demo()?;
//! let plan = fleet.plan(
//!     "
//! apiVersion: policy.karmada.io/v1alpha1
//! kind: PropagationPolicy
//! metadata: {name: search}
//! spec:
//!   resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: search}]
//!   placement: {clusterAffinity: {clusterNames: [frankfurt]}}
//! ",
//!     "shop",
//! )?;
//!
//! let after = plan.resources[0].after.as_ref().ok_or("no binding")?;
//! assert_eq!(after.clusters["frankfurt"], 3);
//! assert!(plan.findings.iter().all(|finding| finding.severity != Severity::Error));
//!
//! let drain = fleet.member("seoul")?.drain_nodes(&["seoul-1"])?;
//! assert!(drain.required_flags.iter().any(|flag| flag == "--ignore-daemonsets"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod cli;
mod error;
mod finding;
mod fleet;
mod library;
mod lint;
mod nodes;
mod output;
mod parallel;
mod progress;
mod source;
mod words;

pub use cli::run_command_line;
pub use finding::{Finding, Severity};
pub use fleet::{BadGates, Gates};
pub use library::{Error, Snapshot};

/// The answers. Each serializes to the fields that its command prints with `-o json`.
pub mod report {
    pub use crate::fleet::explain::{ClusterReason, PolicyReason, ResourceExplanation};
    pub use crate::fleet::plan::drain::{ClusterDrainReport, Fate, Resident};
    pub use crate::fleet::plan::{
        Alternative, Chance, ClusterDiff, ClusterTotal, Impact, PlanReport, ResourcePlan, Standing,
    };
    pub use crate::fleet::status::State;
    pub use crate::fleet::status::report::{BindingCounts, ObjectName, PolicyItem, PolicyList};
    pub use crate::nodes::{
        Cause, NameChange, NodeDrainReport, NodeMode, NodeStep, NodeVerdict, PlacedWorkload,
        PodIdentity, PodOutcome, PodPlan, Receiver, Requested, RunbookStep, Sequence,
        ServiceImpact,
    };
}

/// Settings that make a property test quick, and the same on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
