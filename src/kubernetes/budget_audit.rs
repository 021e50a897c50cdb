//! Disruption budgets that can never allow an eviction, judged from specs alone.

use std::collections::HashMap;

use compact_str::CompactString;
use itertools::Itertools;

use super::objects::{Budget, Controller, ControllerKind, Count, Owner};
use crate::api::{Autoscaler, Coverage, GroupKind, Labels, Object, ObjectKey, Store, kinds};
use crate::finding::{Code, Finding};
use crate::words;

/// Every kind that [`budget_findings`] reads. Without a budget it needs none of the others.
pub const BUDGET_KINDS: [GroupKind; 7] = [
    kinds::DISRUPTION_BUDGET,
    kinds::DEPLOYMENT,
    kinds::STATEFUL_SET,
    kinds::REPLICA_SET,
    kinds::REPLICATION_CONTROLLER,
    kinds::AUTOSCALER,
    kinds::SCALED_OBJECT,
];

const WITH_REPLICAS: [ControllerKind; 4] = [
    ControllerKind::Deployment,
    ControllerKind::StatefulSet,
    ControllerKind::ReplicaSet,
    ControllerKind::ReplicationController,
];

struct Workload {
    key: ObjectKey,
    pod_labels: Labels,
    /// The most that it can have, which for an autoscaled one is the autoscaler's limit.
    replicas: usize,
}

/// Warnings, each with the budget that it is about. The store may hold manifests only.
pub fn budget_findings(store: &Store) -> Vec<(ObjectKey, Finding)> {
    let budgets = store.all(&kinds::DISRUPTION_BUDGET).iter();
    let by_namespace = budgets.into_group_map_by(|object| namespace_of(object));
    let mut workloads = workloads(store, |namespace| by_namespace.contains_key(namespace));
    let workloads_were_read = WITH_REPLICAS
        .iter()
        .any(|kind| store.coverage(&kind.group_kind()) != Coverage::NotRequested);
    let mut findings = Vec::new();
    for (namespace, objects) in &by_namespace {
        let workloads = workloads.remove(namespace).unwrap_or_default();
        let decode = |object: &&Object| Some((object.key(), object.decode::<Budget>().ok()?));
        let budgets = objects.iter().filter_map(decode).collect_vec();
        for (key, budget) in &budgets {
            let covered = workloads.iter().filter(|workload| selects(budget, workload));
            let covered = covered.collect_vec();
            let is_managed = budget.operator(&Labels::default()).is_some()
                || covered.iter().any(|workload| budget.operator(&workload.pod_labels).is_some());
            if is_managed || budget.spec.selector.is_none() {
                continue;
            }
            let replicas = covered.iter().map(|workload| workload.replicas);
            let expected = replicas.fold(0, usize::saturating_add).max(budget.status.expected_pods);
            let never = (expected > 0 || !workloads_were_read)
                .then(|| never_allows(key, budget, expected))
                .flatten();
            let overlap = covered.iter().find_map(|workload| overlap(key, workload, &budgets));
            findings.extend(never.into_iter().chain(overlap).map(|finding| (key.clone(), finding)));
        }
    }
    findings.sort();
    findings
}

fn namespace_of(object: &Object) -> &str {
    object.namespace().unwrap_or("default")
}

fn selects(budget: &Budget, workload: &Workload) -> bool {
    budget.spec.selector.as_ref().is_some_and(|selector| selector.matches(&workload.pod_labels))
}

/// `expected` is 0 if the number of pods is not known.
fn never_allows(key: &ObjectKey, budget: &Budget, expected: usize) -> Option<Finding> {
    let setting = match (budget.spec.min_available, budget.spec.max_unavailable) {
        (_, Some(most @ (Count::Pods(0) | Count::Percent(0)))) => {
            format!("maxUnavailable is {most}")
        }
        (Some(least @ Count::Percent(100..)), None) => format!("minAvailable is {least}"),
        (Some(least), None) if expected > 0 && budget.desired_healthy(expected) >= expected => {
            format!("minAvailable is {least} and it covers {}", words::count(expected, "replica"))
        }
        _ => return None,
    };
    let message =
        format!("{setting}, so it never allows an eviction and node drains wait for ever");
    let fix = match expected {
        1 => "run two or more replicas, with maxUnavailable: 1",
        _ => "change it to maxUnavailable: 1",
    };
    Some(Finding::warning(Code::BUDGET_NEVER_ALLOWS, key, message).hint(fix))
}

fn overlap(key: &ObjectKey, workload: &Workload, all: &[(ObjectKey, Budget)]) -> Option<Finding> {
    let others = all.iter().filter(|(other, budget)| other != key && selects(budget, workload));
    let others = others.map(|(other, _)| &other.name).collect_vec();
    others.first()?;
    let message = format!(
        "the pods of {} are also under {}, and a pod under two budgets can never be evicted",
        workload.key,
        words::and(others)
    );
    let fix = "narrow its selector until one budget covers each pod";
    Some(Finding::warning(Code::BUDGETS_OVERLAP, key, message).hint(fix))
}

/// The workloads that want pods, by namespace. A Deployment stands for its ReplicaSets.
fn workloads(store: &Store, is_wanted: impl Fn(&str) -> bool) -> HashMap<&str, Vec<Workload>> {
    let limits = autoscaler_limits(store);
    let decode = |kind, object: &Object| {
        let controller = Controller::decode(kind, object).ok()?;
        let is_stored_deployment = |owner: &Owner| {
            let key = ObjectKey::new(owner.group_kind(), object.namespace(), &owner.name);
            key.kind == kinds::DEPLOYMENT && store.get(&key).is_some()
        };
        if controller.replicas == 0 || controller.owner.as_ref().is_some_and(is_stored_deployment) {
            return None;
        }
        let limit = limits.get(&(
            namespace_of(object),
            object.kind().kind.clone(),
            controller.name.clone(),
        ));
        Some(Workload {
            key: object.key(),
            pod_labels: controller.template()?.metadata.labels.clone(),
            replicas: controller.replicas.max(limit.copied().unwrap_or(0)),
        })
    };
    let objects = WITH_REPLICAS
        .into_iter()
        .flat_map(|kind| store.all(&kind.group_kind()).iter().map(move |object| (kind, object)));
    objects
        .filter(|(_, object)| is_wanted(namespace_of(object)))
        .filter_map(|(kind, object)| Some((namespace_of(object), decode(kind, object)?)))
        .into_group_map()
}

/// `maxReplicas`, by the namespace, kind and name of what is scaled.
fn autoscaler_limits(store: &Store) -> HashMap<(&str, CompactString, CompactString), usize> {
    let limits =
        Autoscaler::KINDS.into_iter().flat_map(|kind| store.all(&kind)).filter_map(|object| {
            let Autoscaler { target, max_replicas } = Autoscaler::decode(object)?;
            Some(((namespace_of(object), target.kind.kind, target.name), max_replicas))
        });
    limits.collect()
}
