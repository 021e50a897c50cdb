//! What the operations that edit objects share: the plan, and the holds that follow from it.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::Prepared;
use crate::api::ObjectKey;
use crate::api::karmada::{Binding, EvictionTask, Policy, PolicyRef};
use crate::error::{ErrorKind, Problem};
use crate::karmada::Fleet;
use crate::karmada::authoring::suspension::Paused;
use crate::karmada::operation::{
    self, Edit, Kind, Operation, Order, Pause, Rescheduling, Stateful, Step, Watched,
};
use crate::karmada::plan::{self, Change, PlanReport};
use crate::ops::predict::Predictor;
use crate::ops::{ControlPlane, load};

/// A plan, with the fleets on either side of it.
pub(super) struct PlannedChange {
    pub plan: PlanReport,
    pub before: Fleet,
    pub after: Fleet,
    /// The resources with a copy that an earlier operation kept, and that may be used again.
    pub kept: Vec<ObjectKey>,
    /// What the policies that change hold now.
    claimed: Vec<ObjectKey>,
}

impl PlannedChange {
    pub fn of(control_plane: &ControlPlane, mut fleet: Fleet, changes: &[Change]) -> Result<Self> {
        load::plan::require_essentials(&fleet, control_plane)?;
        let has_kept = |binding: &Binding| {
            !binding.spec.is_workload()
                && binding.spec.graceful_eviction_tasks.iter().any(EvictionTask::is_kept)
        };
        let kept = fleet
            .bindings
            .iter()
            .filter(|(_, binding)| has_kept(binding))
            .map(|(key, _)| key.clone())
            .collect_vec();
        for key in &kept {
            fleet.bindings.edit(key).into_iter().for_each(|binding| {
                binding.spec.graceful_eviction_tasks.retain(|task| !task.is_kept())
            });
        }
        let policies = changes
            .iter()
            .filter_map(|change| fleet.policies.get(&PolicyRef::from_key(&change.key())?));
        let claimed = policies
            .flat_map(|policy| fleet.bindings_held_by(policy))
            .map(|(key, _)| key.clone())
            .collect();
        let mut predictor = Predictor::new(control_plane, fleet);
        let planned = predictor.predict(|fleet| plan::plan(fleet, changes))?;
        Ok(Self {
            plan: planned.report,
            before: predictor.fleet,
            after: planned.after,
            kept,
            claimed,
        })
    }

    /// An operation without steps or subjects. `placed` are the resources whose holds write their new shares.
    pub fn operation(
        &mut self,
        kind: Kind,
        stateful: Option<Stateful>,
        placed: &BTreeSet<ObjectKey>,
    ) -> Operation {
        let rescheduling = |key: &ObjectKey, new: &Binding| {
            if placed.contains(key) {
                Rescheduling::To(new.spec.clusters.clone())
            } else {
                Rescheduling::Follows
            }
        };
        let handovers = operation::handovers(&self.before, &self.after, stateful, rescheduling);
        operation::correct_findings(
            &mut self.plan.findings,
            &handovers,
            [&self.before, &self.after],
            stateful,
        );
        let watched = self.watched(self.plan.resources.iter().map(|resource| &resource.key));
        Operation {
            kind,
            handovers,
            watched,
            claimed: self.claimed.clone(),
            stateful,
            ..Operation::default()
        }
    }

    /// Those of these resources that a policy places, and the users of the others.
    pub fn watched<'k>(&self, keys: impl IntoIterator<Item = &'k ObjectKey>) -> Vec<Watched> {
        let keys: BTreeSet<_> = keys.into_iter().collect();
        let after = &self.after;
        let is_tied: BTreeSet<_> = self
            .plan
            .resources
            .iter()
            .filter(|resource| resource.states().1.tie)
            .map(|resource| &resource.key)
            .collect();
        let concerned = after.bindings.iter().filter(|(key, binding)| {
            !binding.spec.clusters.is_empty()
                && (keys.contains(key)
                    || after
                        .dependencies_of(key, binding)
                        .all()
                        .any(|needed| keys.contains(needed)))
        });
        let watched = concerned.filter_map(|(key, new)| {
            let old = self.before.bindings.get(key).filter(|_| !is_tied.contains(key));
            let stays = old
                .into_iter()
                .flat_map(|old| &old.spec.clusters)
                .filter(|share| new.spec.replicas_in(&share.name).is_some());
            Some(Watched {
                key: key.clone(),
                policy: new.claim()?.policy.key(),
                stays: stays.map(|share| share.name.to_string()).collect(),
            })
        });
        watched.collect()
    }

    pub fn reclaim_step(&self) -> Option<Step> {
        let is_planned =
            |key: &&ObjectKey| self.plan.resources.iter().any(|resource| resource.key == **key);
        Some(self.kept.iter().filter(is_planned).cloned().collect_vec())
            .filter(|keys| !keys.is_empty())
            .map(Step::Reclaim)
    }

    /// Edits at once, and keeps the old copies until the new ones serve. With `verifies`, it also
    /// waits for all that it touches to be healthy.
    pub fn edit_at_once(
        mut self,
        kind: Kind,
        policy: &Policy,
        edits: Vec<Edit>,
        stateful: Option<Stateful>,
        verifies: bool,
    ) -> Prepared {
        let mut operation = Operation {
            subjects: vec![policy.name.key()],
            ..self.operation(kind, stateful, &BTreeSet::new())
        };
        operation.watched = self.watched(
            self.plan
                .resources
                .iter()
                .map(|resource| &resource.key)
                .chain(edits.iter().map(|edit| &edit.key)),
        );
        operation.edits = edits;
        let mut steps = vec![Step::Mark];
        let stops = operation.handovers_in(Order::StopFirst).next().is_some();
        if stops {
            let found =
                Pause { key: policy.name.key(), paused: Paused::of(&policy.spec.suspension) };
            steps.extend([
                Step::Pause(vec![Pause { paused: Paused::Everywhere, ..found.clone() }]),
                Step::AwaitPause,
            ]);
            operation.pauses.push(found);
        }
        steps.extend(
            operation
                .hold_step()
                .into_iter()
                .chain([Step::Apply])
                .chain(operation.stop_first_steps()),
        );
        steps.extend(stops.then(|| Step::Pause(operation.pauses.clone())));
        let verify = verifies
            .then_some(Step::Verify { clusters: Vec::new(), soak: std::time::Duration::ZERO });
        // A copy that is held may be what the version before still needs.
        let [early, late] =
            if operation.handovers.is_empty() { [None, verify] } else { [verify, None] };
        steps.extend(
            self.reclaim_step().into_iter().chain(early).chain(operation.release_steps(true)),
        );
        steps.extend(self.reclaim_step().into_iter().chain([Step::Unmark]).chain(late));
        Prepared { operation: Operation { steps, ..operation }, plan: self.plan }
    }
}

pub(super) fn refuse_lazy(policy: &Policy) -> Result<(), Problem> {
    if !policy.is_lazy() {
        return Ok(());
    }
    Err(invalid(format!(
        "{} is Lazy, so Karmada would pass neither a pause nor an edit on",
        policy.name
    ))
    .hint_command("first remove activationPreference", policy.name.command("edit")))
}

pub(super) fn invalid(message: impl std::fmt::Display) -> Problem {
    Problem::new(message).of_kind(ErrorKind::InvalidInput)
}
