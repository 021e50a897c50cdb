//! Builders of Karmada's policies, as a user writes them.

use serde_json::{Value, json};

use super::{Object, object, reference};

pub const POLICY_API: &str = "policy.karmada.io/v1alpha1";
pub const BINDING_API: &str = "work.karmada.io/v1alpha2";
pub const WORK_API: &str = "work.karmada.io/v1alpha1";

/// A PropagationPolicy that selects `templates` by name.
pub fn policy(namespace: &str, name: &str, templates: &[&Value], placement: Value) -> Value {
    let spec = json!({"resourceSelectors": selectors(templates), "placement": placement});
    object(POLICY_API, "PropagationPolicy", namespace, name).with("/spec", spec)
}

/// A ClusterPropagationPolicy that selects `templates` by name.
pub fn cluster_policy(name: &str, templates: &[&Value], placement: Value) -> Value {
    let spec = json!({"resourceSelectors": selectors(templates), "placement": placement});
    object(POLICY_API, "ClusterPropagationPolicy", "", name).with("/spec", spec)
}

/// An OverridePolicy with one rule, for `template` in `clusters`.
pub fn override_policy(
    name: &str,
    template: &Value,
    clusters: &[&str],
    overriders: Value,
) -> Value {
    let rule = json!({"targetCluster": {"clusterNames": clusters}, "overriders": overriders});
    let spec = json!({"resourceSelectors": selectors(&[template]), "overrideRules": [rule]});
    object(POLICY_API, "OverridePolicy", template.namespace(), name).with("/spec", spec)
}

fn selectors(templates: &[&Value]) -> Vec<Value> {
    templates.iter().map(|template| reference(template).merge(json!({"uid": null}))).collect()
}

/// A placement with a full copy in each of `clusters`.
pub fn duplicated(clusters: &[&str]) -> Value {
    json!({"clusterAffinity": {"clusterNames": clusters}})
}

/// A placement with a full copy in each cluster that has the label.
pub fn labelled(key: &str, value: &str) -> Value {
    json!({"clusterAffinity": {"labelSelector": {"matchLabels": {key: value}}}})
}

/// A placement that divides replicas by static weights.
pub fn weighted(weights: &[(&str, u32)]) -> Value {
    let clusters: Vec<_> = weights.iter().map(|(cluster, _)| *cluster).collect();
    let entry = |(cluster, weight): &(&str, u32)| json!({"targetCluster": {"clusterNames": [cluster]}, "weight": weight});
    divided(
        duplicated(&clusters),
        json!({"staticWeightList": weights.iter().map(entry).collect::<Value>()}),
    )
}

/// `placement` with its replicas divided by the room that each cluster has.
pub fn dynamic(placement: Value) -> Value {
    divided(placement, json!({"dynamicWeight": "AvailableReplicas"}))
}

fn divided(placement: Value, weights: Value) -> Value {
    let scheduling = json!({"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Weighted", "weightPreference": weights});
    placement.with("/replicaScheduling", scheduling)
}
