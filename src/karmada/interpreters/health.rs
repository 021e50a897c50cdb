//! Our own test of a custom resource's status. Karmada calls a failed Flink job Healthy, and any
//! kind that nobody judges.

use serde_json::Value;

use super::embedded;
use crate::api::GroupKind;
use crate::karmada::status::Rollout;

/// `generation` is that of the member's object, where known. `None` if the status tells nothing.
pub fn rollout_of(kind: &GroupKind, status: &Value, generation: Option<i64>) -> Option<Rollout> {
    // Argo Rollouts writes its generation as text.
    let observed = |holder: &Value| match &holder["observedGeneration"] {
        Value::String(text) => text.parse().ok(),
        number => number.as_i64(),
    };
    let is_behind = |holder: &Value| {
        observed(holder).zip(generation).is_some_and(|(seen, latest)| seen < latest)
    };
    if is_behind(status)
        || ["Ready", "Available"].iter().any(|name| condition(status, name).is_some_and(is_behind))
    {
        return Some(Rollout::NotObserved);
    }
    match (embedded::rollout_of(kind, status), by_conditions(status)) {
        (Some(Rollout::Done), Some(failed @ Rollout::Failed(_))) => Some(failed),
        (by_kind, by_conditions) => by_kind.or(by_conditions),
    }
}

fn by_conditions(status: &Value) -> Option<Rollout> {
    let mut failures =
        ["Stalled", "Failed", "Degraded"].into_iter().filter_map(|name| condition(status, name));
    if let Some(failure) = failures.find(|condition| condition["status"] == "True") {
        return Some(Rollout::Failed(describe(failure)));
    }
    let readiness: Vec<_> =
        ["Ready", "Available"].into_iter().filter_map(|name| condition(status, name)).collect();
    let Some(unready) = readiness.iter().find(|condition| condition["status"] != "True") else {
        return readiness.first().map(|_| Rollout::Done);
    };
    let reason = unready["reason"].as_str().unwrap_or_default();
    let has_failed =
        unready["status"] == "False" && ["Fail", "Error"].iter().any(|word| reason.contains(word));
    Some(if has_failed {
        Rollout::Failed(describe(unready))
    } else {
        Rollout::Unfinished(describe(unready))
    })
}

pub(super) fn condition<'a>(status: &'a Value, name: &str) -> Option<&'a Value> {
    status["conditions"].as_array()?.iter().rfind(|condition| condition["type"] == name)
}

/// `Ready is False (UpgradeFailed): the message`.
pub(super) fn describe(condition: &Value) -> String {
    let text = |field| condition[field].as_str().unwrap_or_default();
    let reason = Some(text("reason"))
        .filter(|reason| !reason.is_empty())
        .map(|reason| format!(" ({reason})"));
    with_message(
        format!("{} is {}{}", text("type"), text("status"), reason.unwrap_or_default()),
        &condition["message"],
    )
}

/// Adds the start of a message, if there is one.
pub(super) fn with_message(summary: String, message: &Value) -> String {
    let line: String = message
        .as_str()
        .and_then(|text| text.lines().next())
        .unwrap_or_default()
        .chars()
        .take(200)
        .collect();
    if line.is_empty() { summary } else { format!("{summary}: {line}") }
}
