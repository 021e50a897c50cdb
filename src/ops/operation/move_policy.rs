//! Moves what a policy holds to other clusters, and keeps the old copies until the new ones serve.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::Prepared;
use super::change::{PlannedChange, invalid, refuse_lazy};
use crate::api::ObjectKey;
use crate::api::karmada::Binding;
use crate::command::Command;
use crate::finding::{Code, Finding};
use crate::karmada::Fleet;
use crate::karmada::authoring::{Draft, check, manifest, owners, rebalancer};
use crate::karmada::operation::{Edit, Kind, Operation, Stateful, Step};
use crate::karmada::plan::Change;
use crate::ops::write::StoredPolicy;
use crate::ops::{ControlPlane, load};

pub const REBALANCE: &str = "to a fresh placement";

/// What tells one move of a policy from another.
pub fn summary(from: &str, to: &str) -> String {
    format!("from {from} to {to}")
}

pub fn prepare(
    control_plane: &ControlPlane,
    stored: &StoredPolicy,
    [from, to]: [&String; 2],
    stateful: Option<Stateful>,
) -> Result<Prepared> {
    let (policy, name) = (&stored.policy, &stored.policy.name);
    refuse_lazy(policy)?;
    if !policy.spec.placement.cluster_affinities.is_empty() {
        bail!(
            invalid(format!("{name} has ordered affinity terms, which advance and never return"))
                .hint_command(
                    "to empty the cluster",
                    Command::plugin("drain").args([format!("cluster/{from}")])
                )
        );
    }
    let fleet = load::plan::load(control_plane, &[Change::Replace(stored.value.clone())])?;
    check::require_clusters([from, to], &fleet)?;
    if from == to {
        bail!(invalid(format!("--from and --to are both {from}")));
    }
    if fleet
        .bindings_held_by(policy)
        .iter()
        .all(|(_, binding)| binding.spec.replicas_in(from).is_none())
    {
        bail!(
            invalid(format!("{name} has nothing in {from}"))
                .hint_command("see where it is with", name.command("describe"))
        );
    }
    let clean = manifest::clean(&stored.value);
    let moved = manifest::restore(
        &draft(stored, [from, to], &fleet)?.written_over(&Draft::of(policy), &clean),
        &stored.value,
    );
    let mut planned = PlannedChange::of(control_plane, fleet, &[Change::Replace(moved.clone())])?;
    let mut findings = owners::warnings(policy, &stored.value, Some(&moved));
    let placed = planned.after.bindings_held_by(policy);
    if placed.iter().all(|(_, binding)| binding.spec.replicas_in(to).is_none()) {
        let finding =
            Finding::error(Code::UNUSED_CLUSTER, name, format!("would place nothing in {to}"));
        findings.push(finding.hint("it may be tainted, or lose to another cluster; see explain"));
    }
    planned.plan = planned.plan.with_findings(findings);
    let edit = Edit::between(name.key(), &stored.value, &moved).apart_from_pause();
    let mut prepared = planned.edit_at_once(Kind::Move, policy, vec![edit], stateful, false);
    prepared.operation.summary = summary(from, to);
    Ok(prepared)
}

/// The new cluster takes over the weight of the old one.
fn draft(stored: &StoredPolicy, [from, to]: [&String; 2], fleet: &Fleet) -> Result<Draft> {
    let mut draft = Draft::of(&stored.policy);
    let weight = |name: &String| {
        let cluster = fleet.clusters.get(name).filter(|cluster| draft.clusters.matches(cluster))?;
        draft
            .replicas
            .weights()
            .iter()
            .filter(|entry| entry.target_cluster.matches(cluster))
            .map(|entry| entry.weight)
            .max()
    };
    let combined = weight(from).map(|moved| moved.saturating_add(weight(to).unwrap_or(0)));
    draft.add_cluster(to, fleet.clusters.get(to).map(|cluster| &**cluster))?;
    draft.remove_cluster(from)?;
    combined.into_iter().for_each(|weight| draft.set_weight(to, weight));
    Ok(draft)
}

/// As `rebalance`, but no cluster shrinks before the others have grown. `None` if nothing would move.
pub fn prepare_rebalance(
    control_plane: &ControlPlane,
    stored: &StoredPolicy,
    stateful: Option<Stateful>,
) -> Result<Option<Prepared>> {
    let fleet = load::plan::load(control_plane, &[Change::Replace(stored.value.clone())])?;
    let change =
        afresh(fleet.bindings_held_by(&stored.policy).into_iter().map(|(_, binding)| binding));
    let mut planned = PlannedChange::of(control_plane, fleet, &[change])?;
    let moves = |(key, old): &(&ObjectKey, &Binding)| {
        planned
            .after
            .bindings
            .get(key)
            .is_some_and(|new| !new.spec.is_placed_as(&old.spec.clusters))
    };
    let held = planned.before.bindings_held_by(&stored.policy).into_iter();
    let placed: BTreeSet<_> = held.filter(moves).map(|(key, _)| key.clone()).collect();
    let operation = planned.operation(Kind::Move, stateful, &placed);
    let steps = [
        vec![Step::Mark, Step::Hold],
        operation.stop_first_steps(),
        operation.release_steps(true),
        vec![Step::Unmark],
    ]
    .concat();
    let operation =
        Operation { subjects: vec![stored.key()], summary: REBALANCE.into(), steps, ..operation };
    Ok((!operation.handovers.is_empty()).then_some(Prepared { operation, plan: planned.plan }))
}

/// What makes a plan place these anew. It is never stored.
pub(super) fn afresh<'a>(bindings: impl Iterator<Item = &'a Binding>) -> Change {
    Change::Replace(rebalancer::manifest(
        bindings.map(|binding| &binding.spec.resource),
        Timestamp::now(),
    ))
}
