//! Volcano.

use serde_json::Value;

use super::{Embedded, Role, by_state, components_of, count, items};
use crate::karmada::status::Rollout;

pub const KINDS: &[Embedded] = &[Embedded {
    components: Some(|spec| components_of(tasks(spec, "minAvailable"))),
    roles: Some(|spec| tasks(spec, "replicas")),
    ..Embedded::new("batch.volcano.sh/v1alpha1", "Job", 16)
}];

/// Karmada counts the least that a task can start with, and Volcano creates them all.
fn tasks<'a>(spec: &'a Value, count_field: &str) -> Vec<Role<'a>> {
    let tasks = items(&spec["tasks"]).enumerate().map(|(index, task)| Role {
        name: task["name"].as_str().map_or_else(|| format!("task-{index}"), Into::into),
        pods: count(&task[count_field]).unwrap_or(1),
        template: &task["template"],
    });
    tasks.collect()
}

pub fn rollout_of(_: &str, status: &Value) -> Option<Rollout> {
    let states = [
        &["Running", "Completing", "Completed"][..],
        &["Failed", "Aborting", "Aborted", "Terminating", "Terminated"],
    ];
    by_state("its phase", &status["state"]["phase"], &status["state"]["message"], states)
}
