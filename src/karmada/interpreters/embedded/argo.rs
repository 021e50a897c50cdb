//! Argo Workflows. Of Argo Rollouts, which Karmada does not know, only the health.

use serde_json::{Value, json};

use super::{Embedded, by_state, count, items, named, pod};
use crate::api::karmada::Requirements;
use crate::api::kinds;
use crate::karmada::Demand;
use crate::karmada::status::Rollout;

pub const KINDS: &[Embedded] = &[Embedded {
    replicas: Some(|spec| {
        let claim = pod::node_claim(spec);
        let needs =
            claim.map(|claim| Requirements { node_claim: Some(claim), ..Requirements::default() });
        Ok(Demand::of_replicas(count(&spec["parallelism"]).unwrap_or(1), needs))
    }),
    revise: Some(|spec, replicas| spec["parallelism"] = replicas.into()),
    dependencies: Some(dependencies),
    ..Embedded::new("argoproj.io/v1alpha1", "Workflow", 14)
}];

fn dependencies(spec: &Value) -> Result<pod::References, String> {
    // Karmada's script reads a Secret volume's `name`, which no such volume has.
    let volumes = items(&spec["volumes"]).cloned().map(|mut volume| {
        volume.pointer_mut("/secret/secretName").map(Value::take);
        volume
    });
    let like_a_pod = json!({"spec": {
        "volumes": volumes.collect::<Value>(),
        "imagePullSecrets": spec["imagePullSecrets"],
        "serviceAccountName": spec["serviceAccountName"],
    }});
    let claims = items(&spec["volumeClaimTemplates"]);
    let claims =
        claims.map(|claim| named(kinds::PERSISTENT_VOLUME_CLAIM, &claim["metadata"]["name"]));
    let executor = named(kinds::SERVICE_ACCOUNT, &spec["executor"]["serviceAccountName"]);
    Ok(pod::tidy(pod::dependencies(&like_a_pod)?.into_iter().chain(claims).chain([executor])))
}

pub fn rollout_of(kind: &str, status: &Value) -> Option<Rollout> {
    let states: [&[&str]; 2] = match kind {
        "Workflow" => [&["Running", "Succeeded"], &["Error", "Failed"]],
        "Rollout" => [&["Healthy"], &["Degraded"]],
        _ => return None,
    };
    by_state("its phase", &status["phase"], &status["message"], states)
}
