//! The Flink operator.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Embedded, by_state, count, pod, with_message};
use crate::api::Quantity;
use crate::api::karmada::{Component, Notated, Requirements, Resources};
use crate::api::pod_spec::NodeClaim;
use crate::karmada::Demand;
use crate::karmada::status::Rollout;

pub const KINDS: &[Embedded] = &[Embedded {
    replicas: Some(|spec| {
        let [jobs, tasks] = managers(spec)?;
        let mut resource_request = Resources::clone(&jobs.request);
        resource_request.raise_to(&tasks.request);
        let needs = Requirements {
            resource_request,
            node_claim: jobs.node_claim,
            ..Requirements::default()
        };
        Ok(Demand::of_replicas(jobs.replicas.saturating_add(tasks.replicas), Some(needs)))
    }),
    components: Some(|spec| managers(spec).map(Vec::from)),
    ..Embedded::new("flink.apache.org/v1beta1", "FlinkDeployment", 14)
}];

fn managers(spec: &Value) -> Result<[Component; 2], String> {
    let slots = count(&spec["flinkConfiguration"]["taskmanager.numberOfTaskSlots"])
        .filter(|slots| *slots > 0);
    let by_slots = count(&spec["job"]["parallelism"]).zip(slots);
    let by_slots =
        by_slots.map(|(tasks, slots)| (f64::from(tasks) / f64::from(slots)).ceil() as i32);
    let task_managers = count(&spec["taskManager"]["replicas"]).or(by_slots).unwrap_or(1);
    let job_managers = count(&spec["jobManager"]["replicas"]).unwrap_or(1);
    let component = |name: &str, field: &str, replicas| -> Result<Component, String> {
        // Karmada writes the memory in plain bytes.
        let request = Notated::new(request(&spec[field]["resource"])?, |_| false);
        Ok(Component { name: name.into(), replicas, request, node_claim: node_claim(spec) })
    };
    Ok([
        component("jobmanager", "jobManager", job_managers)?,
        component("taskmanager", "taskManager", task_managers)?,
    ])
}

fn request(resource: &Value) -> Result<Resources, String> {
    let given = ["cpu", "memory"].into_iter().filter(|name| !resource[name].is_null());
    let amount = |name| {
        Quantity::deserialize(&resource[name]).map(|quantity| (name, quantity.amount_of(name)))
    };
    given.map(amount).collect::<Result<_, _>>().map_err(|error| error.to_string())
}

fn node_claim(spec: &Value) -> Option<Box<NodeClaim>> {
    let pod = &spec["podTemplate"]["spec"];
    pod::node_claim(
        &json!({"nodeSelector": pod["nodeSelector"], "tolerations": pod["tolerations"]}),
    )
}

pub fn rollout_of(_: &str, status: &Value) -> Option<Rollout> {
    let error = &status["error"];
    let lifecycle = [&["STABLE", "SUSPENDED"][..], &["FAILED", "ROLLED_BACK"]];
    let job = [&["RUNNING", "FINISHED", "SUSPENDED"][..], &["FAILED", "FAILING", "CANCELED"]];
    let verdicts = [
        by_state("its job", &status["jobStatus"]["state"], error, job),
        by_state("its lifecycle", &status["lifecycleState"], error, lifecycle),
    ];
    let worst = verdicts.into_iter().flatten().max()?;
    Some(match worst {
        Rollout::Unfinished(_)
            if error
                .as_str()
                .is_some_and(|text| text.contains("BackOff") || text.contains("ErrImage")) =>
        {
            Rollout::Failed(with_message("its job does not start".into(), error))
        }
        worst => worst,
    })
}
