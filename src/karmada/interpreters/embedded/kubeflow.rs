//! Kubeflow's training jobs and notebooks.

use serde_json::Value;

use super::{Embedded, Role, components_of, count, dependencies_of, pod};
use crate::karmada::Demand;
use crate::karmada::interpreters::health::{condition, describe, with_message};
use crate::karmada::status::Rollout;

const V1: &str = "kubeflow.org/v1";

pub const KINDS: &[Embedded] = &[
    Embedded {
        replicas: Some(|spec| Ok(Demand::of_replicas(1, pod::requirements(&spec["template"])?))),
        roles: Some(|spec| {
            vec![Role { name: "notebook".into(), pods: 1, template: &spec["template"] }]
        }),
        ..Embedded::new(V1, "Notebook", 16)
    },
    Embedded {
        components: Some(|spec| components_of(pytorch(spec))),
        dependencies: Some(|spec| dependencies_of(pytorch(spec).iter().map(|role| role.template))),
        roles: Some(pytorch),
        ..Embedded::new(V1, "PyTorchJob", 16)
    },
    Embedded {
        components: Some(|spec| components_of(tensorflow(spec))),
        dependencies: Some(|spec| {
            dependencies_of(tensorflow(spec).iter().map(|role| role.template))
        }),
        roles: Some(tensorflow),
        ..Embedded::new(V1, "TFJob", 16)
    },
    Embedded {
        components: Some(|spec| components_of(mpi(spec))),
        roles: Some(mpi),
        ..Embedded::new("kubeflow.org/v2beta1", "MPIJob", 16)
    },
];

fn pytorch(spec: &Value) -> Vec<Role<'_>> {
    roles(&spec["pytorchReplicaSpecs"], &["Master", "Worker"])
}

fn tensorflow(spec: &Value) -> Vec<Role<'_>> {
    roles(&spec["tfReplicaSpecs"], &["PS", "Worker", "Chief", "Master", "Evaluator"])
}

fn roles<'a>(specs: &'a Value, names: &[&str]) -> Vec<Role<'a>> {
    let role = |name: &&str| {
        let spec = specs.get(name)?;
        Some(Role {
            name: name.to_lowercase(),
            pods: count(&spec["replicas"]).unwrap_or(1),
            template: &spec["template"],
        })
    };
    names.iter().filter_map(role).collect()
}

fn mpi(spec: &Value) -> Vec<Role<'_>> {
    let roles =
        spec["mpiReplicaSpecs"].as_object().into_iter().flatten().filter_map(|(name, role)| {
            let pods =
                count(&role["replicas"]).unwrap_or((!name.eq_ignore_ascii_case("worker")).into());
            Some(Role { name: name.clone(), pods, template: role.get("template")? })
        });
    roles.collect()
}

pub fn rollout_of(kind: &str, status: &Value) -> Option<Rollout> {
    if kind == "Notebook" {
        let waiting = status["containerState"].get("waiting")?;
        let reason = waiting["reason"].as_str().unwrap_or("waiting");
        let described = with_message(format!("its container is {reason}"), &waiting["message"]);
        return Some(if reason == "ContainerCreating" {
            Rollout::Unfinished(described)
        } else {
            Rollout::Failed(described)
        });
    }
    let holding = |name| condition(status, name).filter(|condition| condition["status"] == "True");
    match holding("Failed") {
        Some(failure) => Some(Rollout::Failed(describe(failure))),
        None if holding("Succeeded").or(holding("Running")).is_some() => Some(Rollout::Done),
        None => holding("Created").map(|_| Rollout::Unfinished("it is not running yet".into())),
    }
}
