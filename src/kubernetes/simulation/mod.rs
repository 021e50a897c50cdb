//! Simulates the control plane from a snapshot. Each step settles before the next begins.

mod controllers;
mod drain;
mod evidence;
mod failure;
mod prediction;
mod replacement;
mod workloads;

use std::cmp::Reverse;

use itertools::Itertools;

pub use drain::{Eviction, EvictionOrder};
pub use failure::NOTICED_AFTER;
pub use prediction::{
    DrainLog, NotRecreatedReason, PendingReason, Prediction, Record, UnknownReason,
};
pub use replacement::{actual_name, why_unpredictable};

use super::budget;
use super::cluster::Cluster;
use super::endpoints;
use super::objects::{NodeId, PodId};
use super::scheduler::{Choice, Decision, Event, Queue, Scheduler, volume_binding};
use super::state::State;
use crate::progress::Progress;
use controllers::Controllers;

#[derive(Clone)]
pub struct Simulation<'c> {
    pub state: State<'c>,
    pub log: DrainLog,
    cluster_domain: &'c str,
    /// Counts the pods that are put off their nodes.
    progress: &'c Progress,
    controllers: Controllers,
    /// Pods that the scheduler has yet to see, each with why it cannot be predicted, if so.
    new_pods: Vec<(PodId, Option<UnknownReason>)>,
    waiting: Queue,
    scheduler: Scheduler,
}

/// How a pod is removed.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Removal {
    /// Evicted or preempted, which a Job's failure policy can tell from a plain deletion.
    Disrupted,
    Deleted,
}

impl<'c> Simulation<'c> {
    pub fn new(cluster: &'c Cluster, cluster_domain: &'c str, progress: &'c Progress) -> Self {
        let state = State::new(cluster);
        let (mut waiting, scheduler) = (Queue::default(), Scheduler::default());
        for pod in (0..cluster.pods.len()).map(|position| state.pod(PodId(position))) {
            let is_queued = !pod.status.scheduled
                && pod.status.is_active()
                && pod.spec().scheduling_gates.is_empty()
                && why_unpredictable(&state, &pod).is_none();
            if is_queued && let Some(plugins) = scheduler.objections(&state, pod) {
                waiting.add_pending(pod, plugins);
            }
        }
        let (controllers, log) = (Controllers::new(&state), DrainLog::default());
        Self {
            state,
            log,
            cluster_domain,
            progress,
            controllers,
            new_pods: Vec::new(),
            waiting,
            scheduler,
        }
    }

    /// A copy that does not wait for this one's scheduler.
    pub fn for_another_thread(&self) -> Self {
        Self { scheduler: Scheduler::default(), ..self.clone() }
    }

    /// Starts the record of a further drain. An earlier tie still affects what follows.
    pub fn start_new_log(&mut self) {
        self.log = DrainLog { tie_broken: self.log.tie_broken, ..DrainLog::default() };
        self.state.compact();
    }

    /// Lets the scheduler and the controllers work until neither has anything to do.
    fn settle(&mut self) {
        loop {
            while let Some((pod, raced)) = self.waiting.pop_active() {
                self.retry(pod, raced);
            }
            self.reconcile();
            let rank = |(id, _): &&(PodId, _)| {
                let pod = self.state.pod(*id).pod;
                (Reverse(pod.priority()), &pod.namespace, &pod.name)
            };
            let Some(next) = self.new_pods.iter().position_min_by_key(rank) else { return };
            match self.new_pods.remove(next) {
                (pod, None) => self.attempt(pod),
                (pod, Some(why_unknown)) => self.reserve_room(pod, why_unknown),
            }
        }
    }

    fn attempt(&mut self, id: PodId) {
        let spec = self.state.pod(id).pod.spec();
        if !spec.node_name.is_empty() {
            return match self.state.cluster.find_node(&spec.node_name) {
                Some(node) => self.place(id, Choice::only(node), false),
                None => self.record_prediction(
                    id,
                    Prediction::Pending(PendingReason::NoSuchNode(spec.node_name.to_string())),
                ),
            };
        }
        if !spec.scheduling_gates.is_empty() {
            let gates = spec.scheduling_gates.iter().map(|gate| gate.name.to_string());
            return self
                .record_prediction(id, Prediction::Pending(PendingReason::Gated(gates.collect())));
        }
        match self.scheduler.schedule(&self.state, id) {
            Decision::Bind(choice) => self.place(id, choice, false),
            Decision::Unschedulable(fit_error) => {
                self.waiting.add_unschedulable(self.state.pod(id), fit_error.plugins.clone());
                self.record_prediction(id, Prediction::Pending(PendingReason::FitError(fit_error)));
            }
        }
    }

    fn retry(&mut self, id: PodId, raced: bool) {
        match self.scheduler.schedule(&self.state, id) {
            Decision::Bind(choice) => {
                self.log.tie_broken |= raced;
                self.place(id, choice, true);
            }
            Decision::Unschedulable(fit_error) => {
                self.waiting.add_unschedulable(self.state.pod(id), fit_error.plugins)
            }
        }
    }

    /// A pod that cannot be predicted will still take room somewhere, most likely here.
    fn reserve_room(&mut self, id: PodId, why_unknown: UnknownReason) {
        let causes = match self.scheduler.schedule(&self.state, id) {
            Decision::Bind(choice) if choice.victims.is_empty() => {
                self.bind(id, choice.node);
                Vec::new()
            }
            // A claim that is yet to be made, or data that is missing, proves no lack of room.
            Decision::Unschedulable(fit_error)
                if !fit_error.plugins.is_empty()
                    && !matches!(
                        why_unknown,
                        UnknownReason::Unseen { .. } | UnknownReason::Device(_)
                    ) =>
            {
                fit_error.causes
            }
            _ => Vec::new(),
        };
        self.record_prediction(id, Prediction::Unknown { why_unknown, causes });
    }

    fn place(&mut self, id: PodId, choice: Choice, retried: bool) {
        self.log.tie_broken |= !choice.tied_with.is_empty();
        let broken = budget::broken_by(&self.state, &choice.victims);
        self.log.broken_budgets.extend(broken.into_iter().map(|broken| (id, broken)));
        for &victim in &choice.victims {
            self.log.displaced.push(victim);
            self.remove(victim, Removal::Disrupted);
        }
        let to_provision = self.bind_claims(id, choice.node);
        self.bind(id, choice.node);
        let prediction = match to_provision {
            Some(claim) => Prediction::Unknown {
                why_unknown: UnknownReason::NewVolume(claim),
                causes: Vec::new(),
            },
            None => Prediction::Rescheduled { choice, retried },
        };
        self.record_prediction(id, prediction);
    }

    /// Gives the pod's waiting claims their volumes, and names one that needs a new volume.
    fn bind_claims(&mut self, id: PodId, node: NodeId) -> Option<String> {
        let mounts = volume_binding::mounts(&self.state, &self.state.pod(id)).ok()?;
        let mut to_provision = None;
        for (claim, _, volume) in volume_binding::assign(&mounts, &self.state.cluster[node]) {
            match volume {
                Some(volume) => self.state.bind_claim(claim, volume),
                None => to_provision = Some(claim.metadata.name.to_string()),
            }
        }
        to_provision
    }

    fn bind(&mut self, id: PodId, node: NodeId) {
        let pod = self.state.pod(id).pod;
        // A Job that failed over one of the pod's own victims has taken it along.
        if self.state.pod(id).status.gone {
            return;
        }
        let name = actual_name(self.state.cluster, pod);
        let overlong =
            pod.spec().naming().overlong_fqdn(&name, &pod.namespace, self.cluster_domain);
        self.controllers.note_change(pod.controller);
        self.withdraw_nomination(id);
        self.state.bind(id, node, overlong.is_none());
        self.waiting.notify(&self.state, Event::Arrived(id));
    }

    /// Records what became of a new pod, under the pod that it stands for.
    fn record_prediction(&mut self, id: PodId, prediction: Prediction) {
        if let Some(original) = self.state.pod(id).replaces {
            self.log.set(original, prediction);
            self.log.records.entry(original).and_modify(|record| record.replacement = Some(id));
        }
    }

    /// Deletes a pod, and leaves it to its controller.
    fn remove(&mut self, id: PodId, removal: Removal) {
        if !self.state.pod(id).status.gone {
            self.delete_pod(id);
            self.hand_to_controller(id, removal);
        }
    }

    /// Deletes a pod whose kubelet is not there to remove it, and leaves it to its controller.
    fn delete_without_kubelet(&mut self, id: PodId, removal: Removal) {
        self.hand_to_controller(id, removal);
        self.state.lose_contact(id);
        self.state.terminate(id);
        if let Some(node) = self.state.pod(id).status.occupies() {
            self.waiting.notify(&self.state, Event::StoppedCounting(id, node));
        }
        self.check_endpoints(id);
        self.controllers.note_freed_quota(&self.state.pod(id).namespace);
    }

    fn delete_pod(&mut self, id: PodId) {
        let node = self.state.pod(id).status.occupies();
        self.withdraw_nomination(id);
        self.state.delete(id);
        self.waiting.forget(id);
        self.new_pods.retain(|(pod, _)| *pod != id);
        self.check_endpoints(id);
        self.controllers.note_freed_quota(&self.state.pod(id).namespace);
        if let Some(node) = node {
            self.waiting.notify(&self.state, Event::Left(id, node));
        }
    }

    fn withdraw_nomination(&mut self, id: PodId) {
        if let Some(node) = self.state.withdraw_nomination(id) {
            self.waiting.notify(&self.state, Event::StoppedCounting(id, node));
        }
    }

    /// Notes the Services of a pod that have no ready endpoint now.
    fn check_endpoints(&mut self, id: PodId) {
        for service in self.state.cluster.services.of(&self.state.pod(id)) {
            if endpoints::ready(&self.state, service).next().is_none() {
                self.log.services_without_endpoints.insert(service.metadata.qualified_name());
            }
        }
    }
}
