use serde_json::{Value, json};

use super::health::rollout_of;
use crate::api::GroupKind;
use crate::karmada::status::Rollout;

fn verdict(api_version: &str, kind: &str, status: Value) -> &'static str {
    match rollout_of(&GroupKind::of(api_version, kind), &status, Some(2)) {
        None => "untold",
        Some(Rollout::Done) => "done",
        Some(Rollout::Failed(_)) => "failed",
        Some(Rollout::NotObserved) => "behind",
        Some(_) => "unfinished",
    }
}

fn with_condition(name: &str, status: &str, reason: &str) -> Value {
    json!({"conditions": [{"type": name, "status": status, "reason": reason}]})
}

#[test]
fn any_kind_is_judged_by_the_conventions() {
    for (status, expected) in [
        (json!({}), "untold"),
        (json!({"observedGeneration": 1}), "behind"),
        (json!({"observedGeneration": "1"}), "behind"),
        (with_condition("Ready", "True", ""), "done"),
        (with_condition("Ready", "False", "Progressing"), "unfinished"),
        (with_condition("Ready", "False", "UpgradeFailed"), "failed"),
        (with_condition("Available", "Unknown", ""), "unfinished"),
        (with_condition("Stalled", "True", ""), "failed"),
        (with_condition("Degraded", "True", ""), "failed"),
        (with_condition("Degraded", "False", ""), "untold"),
    ] {
        assert_eq!(verdict("example.org/v1", "Queue", status.clone()), expected, "{status}");
    }
}

#[test]
fn known_kinds_are_judged_by_their_own_states() {
    let flink = |state| {
        verdict(
            "flink.apache.org/v1beta1",
            "FlinkDeployment",
            json!({"jobStatus": {"state": state}}),
        )
    };
    assert_eq!(["RUNNING", "RESTARTING", "FAILED"].map(flink), ["done", "unfinished", "failed"]);
    let rollout = |phase| verdict("argoproj.io/v1alpha1", "Rollout", json!({"phase": phase}));
    assert_eq!(
        ["Healthy", "Progressing", "Degraded"].map(rollout),
        ["done", "unfinished", "failed"]
    );
}
