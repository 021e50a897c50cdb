//! KubeRay.

use serde_json::Value;

use super::{Embedded, Role, by_state, components_of, count, dependencies_of, items, pod};
use crate::api::resources::{CPU, MEMORY};
use crate::karmada::Demand;
use crate::karmada::interpreters::health::{condition, describe};
use crate::karmada::status::Rollout;

const V1: &str = "ray.io/v1";

pub const KINDS: &[Embedded] = &[
    Embedded {
        components: Some(|spec| components_of(roles(spec))),
        roles: Some(roles),
        ..Embedded::new(V1, "RayCluster", 16)
    },
    Embedded {
        components: Some(|spec| components_of(roles(&spec["rayClusterSpec"]))),
        dependencies: Some(|spec| {
            dependencies(&spec["rayClusterSpec"], &spec["submitterPodTemplate"])
        }),
        roles: Some(|spec| roles(&spec["rayClusterSpec"])),
        ..Embedded::new(V1, "RayJob", 16)
    },
    Embedded {
        replicas: Some(|spec| service_demand(&spec["rayClusterConfig"])),
        revise: Some(revise_service),
        dependencies: Some(|spec| dependencies(&spec["rayClusterConfig"], &Value::Null)),
        roles: Some(|spec| roles(&spec["rayClusterConfig"])),
        ..Embedded::new(V1, "RayService", 17)
    },
];

fn roles(cluster: &Value) -> Vec<Role<'_>> {
    let head = cluster["headGroupSpec"].get("template").map(|template| Role {
        name: "ray-head".into(),
        pods: 1,
        template,
    });
    let workers = items(&cluster["workerGroupSpecs"]).zip(1..).map(|(group, nth)| Role {
        name: group["groupName"].as_str().map_or_else(|| format!("worker-{nth}"), Into::into),
        pods: count(&group["replicas"]).unwrap_or(0),
        template: &group["template"],
    });
    head.into_iter().chain(workers).collect()
}

fn dependencies(cluster: &Value, submitter: &Value) -> Result<pod::References, String> {
    let templates = roles(cluster).into_iter().map(|role| role.template).chain([submitter]);
    let mut templates: Vec<Value> = templates.cloned().collect();
    for template in &mut templates {
        template.pointer_mut("/spec/ephemeralContainers").map(Value::take);
    }
    dependencies_of(&templates)
}

/// Every pod counts as the head's, with the cpu and the memory of the largest.
fn service_demand(cluster: &Value) -> Result<Demand, String> {
    let Some(head) = cluster["headGroupSpec"].get("template") else { return Ok(Demand::default()) };
    let mut needs = pod::requirements(head)?;
    if let Some(needs) = &mut needs {
        for component in components_of(roles(cluster))? {
            let compute = component.request.iter().filter(|(name, _)| [CPU, MEMORY].contains(name));
            needs.resource_request.raise_to(&compute.collect());
        }
    }
    Ok(Demand::of_replicas(
        roles(cluster).iter().fold(0, |sum, role| role.pods.saturating_add(sum)),
        needs,
    ))
}

/// The head takes one replica, and the groups share the rest as they did before.
fn revise_service(spec: &mut Value, replicas: i32) {
    let Some(Value::Array(groups)) = spec.pointer_mut("/rayClusterConfig/workerGroupSpecs") else {
        return;
    };
    let present = |group: &Value| i64::from(count(&group["replicas"]).unwrap_or(0));
    let (workers, size) = (i64::from(replicas.saturating_sub(1).max(0)), groups.len() as i64);
    let (old_total, mut left) = (groups.iter().map(present).sum::<i64>(), workers);
    for (group, index) in groups.iter_mut().zip(0..).filter(|(group, _)| group.is_object()) {
        let share = match old_total {
            _ if index + 1 == size => left,
            0 => workers / size + i64::from(index < workers % size),
            _ => (workers as f64 * (present(group) as f64 / old_total as f64) + 0.5).floor() as i64,
        };
        left -= share;
        group["replicas"] = share.into();
    }
}

pub fn rollout_of(kind: &str, status: &Value) -> Option<Rollout> {
    let holding = |name| condition(status, name).filter(|condition| condition["status"] == "True");
    match kind {
        "RayJob" => {
            let job = [&["RUNNING", "SUCCEEDED"][..], &["FAILED", "STOPPED"]];
            let deployment =
                [&["Running", "Complete", "Suspended"][..], &["Failed", "ValidationFailed"]];
            let verdicts = [
                ("its job", "jobStatus", job),
                ("its deployment", "jobDeploymentStatus", deployment),
            ];
            verdicts
                .into_iter()
                .filter_map(|(what, field, states)| {
                    by_state(what, &status[field], &status["message"], states)
                })
                .max()
        }
        "RayCluster" => holding("RayClusterReplicaFailure")
            .map(|failure| Rollout::Failed(describe(failure)))
            .or_else(|| {
                let of = count(&status["desiredWorkerReplicas"])?;
                let available = count(&status["readyWorkerReplicas"]).unwrap_or(0);
                Some(if available < of {
                    Rollout::Starting { available, of }
                } else {
                    Rollout::Done
                })
            }),
        _ => holding("UpgradeInProgress").map(|upgrade| Rollout::Unfinished(describe(upgrade))),
    }
}
