//! The pods that found no node, and the events that make the scheduler try them again.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::plugins::{inter_pod_affinity, node_affinity, node_unschedulable, taint_toleration};
use super::rejection::Plugin;
use crate::api::Labels;
use crate::kubernetes::index::SelectorIndex;
use crate::kubernetes::objects::{NodeId, Pod, PodId, PodTerm};
use crate::kubernetes::state::{PodRef, State};

#[derive(Debug, Clone, Copy)]
pub enum Event {
    Left(PodId, NodeId),
    /// The pod has lost its nomination there, or is terminating. That frees something, but requeues nobody.
    StoppedCounting(PodId, NodeId),
    Arrived(PodId),
    Cordoned(NodeId),
    Uncordoned,
}

#[derive(Debug, Clone)]
struct Waiting {
    /// The plugins that rejected it at its last attempt.
    plugins: BTreeSet<Plugin>,
    /// Something has happened that could let it fit. In a full cluster every eviction requeues every
    /// waiting pod, and without this each would be tried on every node again, to no effect.
    may_fit: bool,
}

impl Waiting {
    fn awaits_any_departure(&self) -> bool {
        use Plugin::{NodePorts, NodeResourcesFit, NodeVolumeLimits, VolumeRestrictions};
        let held_by_pods = [NodeResourcesFit, NodePorts, VolumeRestrictions, NodeVolumeLimits];
        self.may_fit && held_by_pods.iter().any(|plugin| self.plugins.contains(plugin))
    }
}

/// Pods that wait, and those that an event has made active.
#[derive(Debug, Clone, Default)]
pub struct Queue {
    waiting: BTreeMap<PodId, Waiting>,
    /// Highest priority first, and the oldest among equals.
    active: BTreeSet<(Reverse<i32>, i64, PodId)>,
    /// Waiting pods that ignore cordons, or that may fit already and wait for what a pod holds on its node.
    woken_by_any_departure: BTreeSet<PodId>,
    /// Pods that have waited, by the selectors of their own rules.
    by_selector: SelectorIndex<PodId>,
    /// The pods in `by_selector`, which takes each only once.
    indexed: BTreeSet<PodId>,
}

impl Queue {
    /// Adds a pod whose attempt, preemption included, has just failed.
    pub fn add_unschedulable(&mut self, pod: PodRef, plugins: BTreeSet<Plugin>) {
        self.add(pod, Waiting { plugins, may_fit: false });
    }

    /// Adds a pod that was unscheduled in the snapshot, and that may be able to preempt.
    pub fn add_pending(&mut self, pod: PodRef, plugins: BTreeSet<Plugin>) {
        self.add(pod, Waiting { plugins, may_fit: true });
    }

    fn add(&mut self, pod: PodRef, waiting: Waiting) {
        if self.waiting.is_empty() && self.active.is_empty() {
            *self = Self::default();
        }
        if waiting.awaits_any_departure() || !node_unschedulable::respects_cordons(&pod) {
            self.woken_by_any_departure.insert(pod.id);
        }
        self.waiting.insert(pod.id, waiting);
        let (spec, own) = (pod.spec(), Some(pod.namespace.as_str()));
        let terms = spec
            .affinity
            .pod_affinity
            .required
            .iter()
            .chain(&spec.affinity.pod_anti_affinity.required);
        let terms = terms.map(|term| (term.scope(&pod.namespace), &term.label_selector));
        let selectors =
            spec.hard_spread().map(|constraint| (own, &constraint.label_selector)).chain(terms);
        let mut selectors =
            selectors.filter_map(|(scope, selector)| Some((scope, selector.as_ref()?))).peekable();
        if selectors.peek().is_some() && self.indexed.insert(pod.id) {
            selectors
                .for_each(|(scope, selector)| self.by_selector.insert(scope, selector, pod.id));
        }
    }

    pub fn forget(&mut self, pod: PodId) {
        self.waiting.remove(&pod);
        self.woken_by_any_departure.remove(&pod);
        self.active.retain(|(.., active)| *active != pod);
    }

    pub fn notify(&mut self, state: &State, event: Event) {
        for id in self.concerned(state, event) {
            let Some(waiting) = self.waiting.get_mut(&id) else { continue };
            let pod = state.pod(id).pod;
            waiting.may_fit = waiting.may_fit || may_fit_after(state, pod, event);
            if !waiting.may_fit {
                continue;
            }
            if waiting.plugins.iter().any(|&plugin| requeues(state, plugin, pod, event)) {
                self.waiting.remove(&id);
                self.woken_by_any_departure.remove(&id);
                let created =
                    state.cluster.pods.get(id.0).map_or(i64::MAX, |stored| stored.created);
                self.active.insert((Reverse(pod.priority()), created, id));
            } else if waiting.awaits_any_departure() {
                self.woken_by_any_departure.insert(id);
            }
        }
    }

    /// Every waiting pod that the event may requeue or let fit, perhaps twice and among other pods.
    fn concerned(&self, state: &State, event: Event) -> Vec<PodId> {
        let all = || self.waiting.keys().copied().collect();
        let other = match event {
            _ if self.waiting.is_empty() => return Vec::new(),
            Event::Left(other, node) if state.node(node).now.unschedulable => state.pod(other),
            Event::Arrived(other) => state.pod(other),
            _ => return all(),
        };
        let (spec, namespace) = (other.spec(), other.namespace.as_str());
        if spec.disks().next().is_some() {
            return all();
        }
        let mut found: Vec<_> = self.by_selector.candidates(namespace, &other.labels).collect();
        if matches!(event, Event::Left(..)) {
            found.extend(&self.woken_by_any_departure);
        }
        for term in &spec.affinity.pod_anti_affinity.required {
            let scope = term.scope(namespace);
            let repelled =
                term.label_selector.iter().flat_map(|selector| state.matching(scope, selector));
            found.extend(repelled.map(|pod| pod.id));
        }
        if spec.claims().next().is_some() {
            found.extend(self.waiting.keys().filter(|&&id| state.pod(id).namespace == namespace));
        }
        found
    }

    /// The waiting pods that the event concerns, and that the indexes do not offer.
    #[cfg(test)]
    pub fn overlooked(&self, state: &State, event: Event) -> Vec<PodId> {
        let offered = self.concerned(state, event);
        let affected = self.waiting.iter().filter(|&(&id, waiting)| {
            let pod = state.pod(id).pod;
            if waiting.may_fit {
                waiting.plugins.iter().any(|&plugin| requeues(state, plugin, pod, event))
            } else {
                may_fit_after(state, pod, event)
            }
        });
        affected.map(|(&id, _)| id).filter(|id| !offered.contains(id)).collect()
    }

    /// Takes out the first active pod, and says whether another of that priority is active too.
    pub fn pop_active(&mut self) -> Option<(PodId, bool)> {
        let (priority, _, pod) = self.active.pop_first()?;
        Some((pod, self.active.first().is_some_and(|next| next.0 == priority)))
    }
}

/// False only if the event cannot have opened any node to the pod.
fn may_fit_after(state: &State, pod: &Pod, event: Event) -> bool {
    match event {
        Event::Left(other, node) | Event::StoppedCounting(other, node) => {
            let node = state.node(node);
            let open = !(node.now.unschedulable && node_unschedulable::respects_cordons(pod))
                && taint_toleration::first_untolerated(pod, node).is_none()
                && node_affinity::mismatch(pod, &node).is_none();
            open || constrains(state, pod, other)
        }
        Event::Arrived(other) => constrains(state, pod, other),
        Event::Cordoned(_) | Event::Uncordoned => true,
    }
}

/// Whether `plugin` asks for another attempt at `pod`.
fn requeues(state: &State, plugin: Plugin, pod: &Pod, event: Event) -> bool {
    let (spec, affinity) = (pod.spec(), &pod.spec().affinity);
    let (other, has_left) = match event {
        Event::Left(other, _) => (state.pod(other).pod, true),
        Event::Arrived(other) => (state.pod(other).pod, false),
        Event::Cordoned(node) => {
            let has_key = |key| state.cluster[node].labels.contains(key);
            return plugin == Plugin::PodTopologySpread
                && spec.hard_spread().all(|constraint| has_key(&constraint.topology_key));
        }
        Event::Uncordoned => return true,
        Event::StoppedCounting(..) => return false,
    };
    let all_select = |terms: &[PodTerm]| {
        !terms.is_empty() && terms.iter().all(|term| term.selects(pod, other, &Labels::default()))
    };
    match plugin {
        Plugin::PodTopologySpread => spreads_with(pod, other),
        Plugin::InterPodAffinity if has_left => all_select(&affinity.pod_anti_affinity.required),
        Plugin::InterPodAffinity => all_select(&affinity.pod_affinity.required),
        _ if !has_left => false,
        Plugin::NodeResourcesFit => true,
        Plugin::NodePorts => {
            let theirs = &other.demand().ports;
            pod.demand()
                .ports
                .iter()
                .any(|wanted| theirs.iter().any(|port| wanted.clashes_with(port)))
        }
        Plugin::VolumeRestrictions => shares_storage(pod, other),
        Plugin::NodeVolumeLimits => other.spec().volumes.iter().any(|volume| volume.is_attached()),
        _ => false,
    }
}

/// Whether where `other` is matters to `pod`, apart from the room that it takes.
/// The queue indexes its pods by these clauses, so a new one needs an index too.
fn constrains(state: &State, pod: &Pod, other: PodId) -> bool {
    let other = state.pod(other).pod;
    spreads_with(pod, other)
        || shares_storage(pod, other)
        || inter_pod_affinity::has_required_term_with(state.cluster, pod, other)
}

fn spreads_with(pod: &Pod, other: &Pod) -> bool {
    pod.spec()
        .hard_spread()
        .any(|constraint| pod.namespace == other.namespace && constraint.selects(other))
}

fn shares_storage(pod: &Pod, other: &Pod) -> bool {
    let (spec, theirs) = (pod.spec(), other.spec());
    spec.disks().any(|disk| theirs.disks().any(|their| disk.clashes_with(their)))
        || spec.claims().any(|claim| {
            pod.namespace == other.namespace && theirs.claims().any(|name| name == claim)
        })
}
