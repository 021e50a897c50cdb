//! Brings a drained cluster back. No other cluster shrinks before it has grown.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::Prepared;
use super::change::PlannedChange;
use super::move_policy::afresh;
use crate::api::karmada::{Binding, Strategy};
use crate::api::{ObjectKey, kinds};
use crate::command::{Command, Hint};
use crate::finding::{Code, Finding};
use crate::karmada::Fleet;
use crate::karmada::operation::{Exclusive, Kind, Operation, Stateful, Step, marks, may_run_pods};
use crate::karmada::plan::{self, Change};
use crate::ops::load::lookup;
use crate::ops::{ControlPlane, load};

/// `None` if the cluster is not cordoned, and nothing has been drained from it.
pub fn prepare(
    control_plane: &ControlPlane,
    cluster: &str,
    stateful: Option<Stateful>,
) -> Result<Option<Prepared>> {
    let subject = ObjectKey::new(kinds::CLUSTER, None, cluster);
    let mut opened = lookup::fetch(control_plane, &subject)?.to_value()?;
    let uncordon = marks::cordon_patch(&opened, false);
    uncordon.iter().for_each(|patch| json_patch::merge(&mut opened, patch));
    let fleet = load::plan::load(control_plane, &[])?;
    let drained = fleet
        .bindings
        .iter()
        .filter(|(_, binding)| marks::drained_from(binding).contains(&cluster));
    let drained = drained.map(|(key, _)| key.clone()).collect_vec();
    if uncordon.is_none() && drained.is_empty() {
        return Ok(None);
    }

    // Divided replicas return only when they are placed afresh, which is worth it only if they then do.
    let changes = |keys: &BTreeSet<ObjectKey>| {
        [
            Change::Replace(opened.clone()),
            afresh(keys.iter().filter_map(|key| fleet.bindings.get(key)).map(|binding| &**binding)),
        ]
    };
    let is_there = |key: &ObjectKey, fleet: &Fleet| {
        fleet.bindings.get(key).is_some_and(|binding| binding.spec.replicas_in(cluster).is_some())
    };
    let may_move = |key: &ObjectKey, binding: &Binding| {
        binding.spec.replicas > 0
            && binding.spec.strategy() != Strategy::Duplicated
            && binding.spec.replicas_in(cluster).is_none()
            && !binding.spec.suspension.pauses_any()
            && (stateful.is_some() || Exclusive::of(key, binding, &fleet).is_none())
    };
    let divided = drained
        .iter()
        .filter(|key| fleet.bindings.get(key).is_some_and(|binding| may_move(key, binding)));
    let mut placed: BTreeSet<_> = divided.cloned().collect();
    let trial = plan::plan(&fleet, &changes(&placed)).after;
    placed.retain(|key| is_there(key, &trial));
    let changes = changes(&placed);
    let mut planned = PlannedChange::of(control_plane, fleet.clone(), &changes)?;
    placed.retain(|key| is_there(key, &planned.after));

    let away = drained.iter().filter(|key| !is_there(key, &planned.after));
    let findings = away.filter_map(|key| stays_away(key, cluster, &planned.before)).collect();
    planned.plan = planned.plan.with_findings(findings);
    let mut operation = Operation {
        subjects: vec![subject],
        ..planned.operation(Kind::Undrain, stateful, &placed)
    };
    operation.watched.retain(|watched| is_there(&watched.key, &planned.after));
    operation.watched.iter_mut().for_each(|watched| watched.stays = vec![cluster.into()]);
    let reclaimed = drained.into_iter().chain(planned.kept).sorted().dedup().collect_vec();
    let verify = (!operation.watched.is_empty())
        .then(|| Step::Verify { clusters: vec![cluster.into()], soak: Duration::ZERO });
    let mut steps = vec![Step::Mark];
    steps.extend(
        operation
            .hold_step()
            .into_iter()
            .chain([Step::Uncordon])
            .chain(operation.stop_first_steps()),
    );
    // The Services that return by themselves must be there before the other clusters shrink.
    let has_support = operation.watched.iter().any(|watched| !may_run_pods(&watched.key.kind));
    let early = (has_support && !operation.handovers.is_empty())
        .then(|| Step::AwaitSupport(vec![cluster.into()]));
    steps.extend(early.into_iter().chain(operation.release_steps(false)));
    steps.extend(
        (!reclaimed.is_empty())
            .then_some(Step::Reclaim(reclaimed))
            .into_iter()
            .chain([Step::Unmark])
            .chain(verify),
    );
    Ok(Some(Prepared { operation: Operation { steps, ..operation }, plan: planned.plan }))
}

fn stays_away(key: &ObjectKey, cluster: &str, fleet: &Fleet) -> Option<Finding> {
    let binding = fleet.bindings.get(key)?;
    let placement =
        binding.spec.placement.as_ref().filter(|_| !binding.spec.clusters.is_empty())?;
    let policy = binding.claim().map(|claim| claim.policy);
    let moving = |text: &str, flags: &[&str]| match &policy {
        Some(policy) => Hint::command(
            text,
            Command::plugin("move").args(policy.arguments()).args(flags.iter().copied()),
        ),
        None => Hint::text("no policy holds it, so move cannot bring it back"),
    };
    let (why, hint) = match Exclusive::of(key, binding, fleet) {
        _ if !placement.allows(fleet.clusters.get(cluster)?) => return None,
        _ if !placement.cluster_affinities.is_empty() => (
            format!(
                "it is on the later affinity term {}",
                binding.status.scheduler_observing_affinity_name
            ),
            Hint::text("renaming the term in use makes Karmada start from the first"),
        ),
        _ if binding.spec.suspension.pauses_any() => (
            "it is paused".into(),
            moving("once it is resumed, bring it back with", &["--rebalance"]),
        ),
        Some(why) if binding.spec.strategy() != Strategy::Duplicated => (
            why.to_string(),
            moving("to stop it there and start it here", &["--rebalance", "--stateful=stop-first"]),
        ),
        _ => (
            "the scheduler now prefers other clusters".into(),
            moving(
                "to bring it back all the same",
                &["--from", &binding.spec.clusters.first()?.name, "--to", cluster],
            ),
        ),
    };
    Some(
        Finding::warning(Code::STAYS_AWAY, key, format!("does not return to {cluster}: {why}"))
            .hint_for(hint, fleet.flags()),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::{Object, Store};

    #[test]
    fn what_stays_away_gets_a_whole_command() {
        let cluster = json!({"apiVersion": "cluster.karmada.io/v1alpha1", "kind": "Cluster", "metadata": {"name": "a"}});
        let binding = json!({
            "apiVersion": "work.karmada.io/v1alpha2", "kind": "ResourceBinding",
            "metadata": {
                "namespace": "shop", "name": "web-deployment",
                "labels": {"propagationpolicy.karmada.io/permanent-id": "id"},
                "annotations": {"propagationpolicy.karmada.io/namespace": "shop", "propagationpolicy.karmada.io/name": "web"},
            },
            "spec": {
                "resource": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "shop", "name": "web"},
                "replicas": 2, "clusters": [{"name": "b", "replicas": 2}], "placement": {},
            },
        });
        let store: Store = [cluster, binding].iter().filter_map(Object::from_value).collect();
        let key = ObjectKey::new(kinds::DEPLOYMENT, Some("shop"), "web");
        assert_eq!(
            stays_away(&key, "a", &store.into()).unwrap().hint.unwrap(),
            "to bring it back all the same: kubectl propagate move pp/web -n shop --from b --to a"
        );
    }
}
