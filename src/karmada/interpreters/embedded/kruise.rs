//! OpenKruise.

use serde_json::Value;

use super::{Embedded, count, pod};
use crate::karmada::Demand;
use crate::karmada::status::Rollout;

const ALPHA: &str = "apps.kruise.io/v1alpha1";

pub const KINDS: &[Embedded] = &[
    like_a_deployment(ALPHA, "CloneSet", 14),
    like_a_deployment("apps.kruise.io/v1beta1", "StatefulSet", 14),
    like_a_deployment(ALPHA, "UnitedDeployment", 15),
    Embedded {
        replicas: Some(|spec| {
            let parallelism = spec
                .get("parallelism")
                .map_or(Some(1), |given| given.as_f64().map(|count| count as i32));
            let parallelism = parallelism.ok_or("spec.parallelism is not a number")?;
            Ok(Demand::of_replicas(parallelism, pod::requirements(&spec["template"])?))
        }),
        revise: Some(|spec, replicas| spec["parallelism"] = replicas.into()),
        dependencies: Some(|spec| at_least_one(&spec["template"])),
        ..Embedded::new(ALPHA, "BroadcastJob", 14)
    },
    Embedded {
        dependencies: Some(|spec| {
            let job = spec["template"]
                .get("broadcastJobTemplate")
                .unwrap_or(&spec["template"]["jobTemplate"]);
            at_least_one(&job["spec"]["template"])
        }),
        ..Embedded::new(ALPHA, "AdvancedCronJob", 14)
    },
    Embedded {
        dependencies: Some(|spec| pod::dependencies(&spec["template"])),
        ..Embedded::new(ALPHA, "DaemonSet", 14)
    },
    Embedded {
        replicas: Some(|_| Ok(Demand::default())),
        ..Embedded::new(ALPHA, "SidecarSet", 15)
    },
];

const fn like_a_deployment(api_version: &'static str, kind: &'static str, since: u16) -> Embedded {
    Embedded {
        replicas: Some(|spec| {
            let replicas = spec["replicas"].as_f64().ok_or("spec.replicas is not set")?;
            Ok(Demand::of_replicas(replicas as i32, pod::requirements(&spec["template"])?))
        }),
        revise: Some(|spec, replicas| spec["replicas"] = replicas.into()),
        dependencies: Some(|spec| at_least_one(&spec["template"])),
        ..Embedded::new(api_version, kind, since)
    }
}

/// Karmada's script returns nil for no dependencies, which is an error.
fn at_least_one(template: &Value) -> Result<pod::References, String> {
    let found = pod::dependencies(template)?;
    if found.is_empty() { Err("it finds no dependency".into()) } else { Ok(found) }
}

pub fn rollout_of(kind: &str, status: &Value) -> Option<Rollout> {
    let number = |field: &str| count(&status[field]);
    let (all, updated, ready) = match kind {
        "BroadcastJob" if number("failed") > Some(0) => {
            return Some(Rollout::Failed(format!("{} of its pods failed", number("failed")?)));
        }
        "CloneSet" | "StatefulSet" | "UnitedDeployment" => {
            // Under a partition, only some are meant to be updated.
            let all = number("expectedUpdatedReplicas").or(number("replicas"))?;
            let of_new_pods = number("updatedReadyReplicas")
                .or((kind == "CloneSet" && number("expectedUpdatedReplicas").is_some())
                    .then_some(0));
            (all, number("updatedReplicas"), of_new_pods.or(number("readyReplicas")))
        }
        "DaemonSet" => (
            number("desiredNumberScheduled")?,
            number("updatedNumberScheduled"),
            number("numberAvailable"),
        ),
        "SidecarSet" => (
            number("matchedPods")?,
            number("updatedPods"),
            number("updatedReadyPods").or(number("readyPods")),
        ),
        _ => return None,
    };
    Some(match (updated.unwrap_or(0), ready.unwrap_or(0)) {
        (updated, _) if updated < all => Rollout::Updating { updated, of: all },
        (_, available) if available < all => Rollout::Starting { available, of: all },
        _ => Rollout::Done,
    })
}
