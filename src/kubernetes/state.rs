//! A cluster at one moment of a simulation. It copies a node only when that node changes.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::cluster::Cluster;
use super::index::PodIndex;
use super::lookup::SelectsPods;
use super::objects::{
    Claim, ControllerId, HostPort, Node, NodeId, PersistentVolume, Phase, Pod, PodId, PodTerm,
    Status, TermRole,
};
use super::shared_vec::SharedVec;
use crate::api::resources::Resources;
use crate::api::{Effect, LabelSelector, Taint};

pub const CORDON_TAINT: &str = "node.kubernetes.io/unschedulable";
pub const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
pub const UNREACHABLE_TAINT: &str = "node.kubernetes.io/unreachable";

/// The pods on a node, and their sums.
#[derive(Debug, Clone, Default)]
pub struct Load {
    /// With their priorities, lowest first.
    pods: Vec<(i32, PodId)>,
    pub requested: Resources,
    pub padded: Resources,
    pub ports: Vec<(PodId, HostPort)>,
    /// A pod for each of its claims and disks.
    pub attachments: Vec<PodId>,
}

impl Load {
    pub fn add(&mut self, id: PodId, pod: &Pod) {
        let entry = (pod.priority(), id);
        self.pods.insert(self.pods.partition_point(|other| *other < entry), entry);
        self.requested.add(&pod.demand().requests);
        self.padded.add(&pod.demand().padded);
        self.ports.extend(pod.demand().ports.iter().map(|port| (id, port.clone())));
        self.attachments
            .extend(pod.spec().volumes.iter().filter(|volume| volume.is_attached()).map(|_| id));
    }

    pub fn remove(&mut self, id: PodId, pod: &Pod) {
        self.pods.retain(|(_, other)| *other != id);
        self.requested.subtract(&pod.demand().requests);
        self.padded.subtract(&pod.demand().padded);
        self.ports.retain(|(holder, _)| *holder != id);
        self.attachments.retain(|holder| *holder != id);
    }

    pub fn pod_count(&self) -> usize {
        self.pods.len()
    }

    pub fn pods(&self) -> impl Iterator<Item = PodId> {
        self.pods.iter().map(|&(_, id)| id)
    }

    pub fn pods_below(&self, priority: i32) -> impl Iterator<Item = PodId> {
        self.pods
            .iter()
            .take_while(move |(pod_priority, _)| *pod_priority < priority)
            .map(|&(_, id)| id)
    }
}

#[derive(Debug, Clone)]
pub struct NodeState {
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
    pub load: Load,
    /// Pods that take no room, but that a drain still removes.
    pub finished: Vec<PodId>,
}

impl NodeState {
    pub fn of(node: &Node) -> Self {
        let (load, finished) = Default::default();
        Self { unschedulable: node.unschedulable, taints: node.taints.clone(), load, finished }
    }
}

#[derive(Clone, Copy)]
pub struct NodeRef<'a> {
    pub id: NodeId,
    node: &'a Node,
    pub now: &'a NodeState,
}

impl Deref for NodeRef<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node
    }
}

#[derive(Clone, Copy)]
pub struct PodRef<'a> {
    pub id: PodId,
    pub pod: &'a Pod,
    pub status: &'a Status,
}

impl Deref for PodRef<'_> {
    type Target = Pod;

    fn deref(&self) -> &Pod {
        self.pod
    }
}

#[derive(Clone)]
pub struct State<'c> {
    pub cluster: &'c Cluster,
    /// `None` for one that is as the snapshot has it.
    nodes: Vec<Option<Arc<NodeState>>>,
    /// By node: a number that is the same in two copies of a state only if the node is.
    generations: Vec<u64>,
    last_generation: Arc<AtomicU64>,
    statuses: SharedVec<Status>,
    created: SharedVec<Pod>,
    /// The created pods up to the last [`Self::compact`], which copies share.
    earlier_index: Arc<PodIndex>,
    recent_index: PodIndex,
    /// Of any pod that ever existed.
    lowest_priority: i32,
    /// Unscheduled pods that hold room on a node, by node.
    nominated: FxHashMap<NodeId, Vec<PodId>>,
    /// Claims that the simulation has bound.
    bound: Vec<(&'c Claim, &'c PersistentVolume)>,
    /// The start time of the pod that started last.
    clock: i64,
}

impl<'c> State<'c> {
    pub fn new(cluster: &'c Cluster) -> Self {
        let mut nominated: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (position, stored) in cluster.pods.iter().enumerate() {
            if let Some(node) = stored.nominated.filter(|_| stored.status.is_active()) {
                nominated.entry(node).or_default().push(PodId(position));
            }
        }
        let statuses = cluster.pods.iter().map(|stored| stored.status);
        let priorities = cluster.pods.iter().map(|stored| stored.pod.priority());
        Self {
            cluster,
            nodes: vec![None; cluster.nodes.len()],
            generations: vec![0; cluster.nodes.len()],
            last_generation: Arc::default(),
            clock: statuses.clone().filter_map(|status| status.started).max().unwrap_or(0),
            statuses: statuses.collect(),
            created: SharedVec::default(),
            earlier_index: Arc::default(),
            recent_index: PodIndex::default(),
            lowest_priority: priorities.min().unwrap_or(i32::MAX),
            nominated,
            bound: Vec::new(),
        }
    }

    pub fn node(&self, id: NodeId) -> NodeRef<'_> {
        let now = self.nodes[id.0].as_deref().unwrap_or_else(|| &self.cluster.initial[id.0]);
        NodeRef { id, node: &self.cluster[id], now }
    }

    fn node_mut(&mut self, id: NodeId) -> &mut NodeState {
        self.generations[id.0] = self.last_generation.fetch_add(1, Ordering::Relaxed) + 1;
        Arc::make_mut(
            self.nodes[id.0].get_or_insert_with(|| Arc::new(self.cluster.initial[id.0].clone())),
        )
    }

    pub fn generations(&self) -> &[u64] {
        &self.generations
    }

    /// False only if no pod has a lower priority.
    pub fn may_have_pods_below(&self, priority: i32) -> bool {
        self.lowest_priority < priority
    }

    /// Makes the next copy cheap, however many pods have been created.
    pub fn compact(&mut self) {
        for &id in std::mem::take(&mut self.recent_index).all() {
            Arc::make_mut(&mut self.earlier_index)
                .insert(id, &self.created[id.0 - self.cluster.pods.len()]);
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeRef<'_>> {
        self.cluster.node_ids().map(|id| self.node(id))
    }

    /// Any pod that ever existed.
    pub fn pod(&self, id: PodId) -> PodRef<'_> {
        let stored = &self.cluster.pods;
        let pod = stored
            .get(id.0)
            .map_or_else(|| &self.created[id.0 - stored.len()], |stored| &stored.pod);
        PodRef { id, pod, status: &self.statuses[id.0] }
    }

    fn present(&self, ids: impl Iterator<Item = PodId>) -> impl Iterator<Item = PodRef<'_>> {
        ids.map(|id| self.pod(id)).filter(|pod| !pod.status.gone)
    }

    fn indexes(&self) -> impl Iterator<Item = &PodIndex> {
        [&self.cluster.pod_index, &self.earlier_index, &self.recent_index].into_iter()
    }

    /// The pods that a selector matches, in one namespace or in all.
    pub fn matching<'a>(
        &'a self,
        namespace: Option<&str>,
        selector: &LabelSelector,
    ) -> impl Iterator<Item = PodRef<'a>> {
        self.may_match(namespace, selector).filter(move |pod| {
            namespace.is_none_or(|name| pod.namespace == name) && selector.matches(&pod.labels)
        })
    }

    /// All that [`Self::matching`] gives, and perhaps others: test each one.
    pub fn may_match<'a>(
        &'a self,
        namespace: Option<&str>,
        selector: &LabelSelector,
    ) -> impl Iterator<Item = PodRef<'a>> {
        let ids = self.indexes().flat_map(move |index| index.candidates(namespace, selector));
        self.present(ids.copied())
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<PodRef<'_>> {
        self.matching(Some(namespace), &LabelSelector::default()).collect()
    }

    /// The pods that a budget or a Service picks.
    pub fn selected_by(&self, object: &impl SelectsPods) -> impl Iterator<Item = PodRef<'_>> {
        let namespace = object.header().namespace.as_str();
        object
            .selector()
            .into_iter()
            .flat_map(move |selector| self.matching(Some(namespace), selector))
    }

    pub fn controlled_by(&self, controller: ControllerId) -> impl Iterator<Item = PodRef<'_>> {
        self.present(self.indexes().flat_map(move |index| index.controlled_by(controller)).copied())
    }

    /// The pods that may have a required anti-affinity term about `pod`.
    pub fn may_repel(&self, pod: &Pod) -> impl Iterator<Item = PodRef<'_>> {
        self.present(self.indexes().flat_map(|index| index.may_repel(pod)))
    }

    /// The topology keys of the terms that may be about `pod`.
    pub fn keys_of_terms_about(&self, pod: &Pod) -> BTreeSet<&str> {
        self.indexes().flat_map(|index| index.keys_of_terms_about(pod)).collect()
    }

    /// The terms with this topology key that may be about `pod`, each with the pod that has it.
    pub fn terms_about(
        &self,
        pod: &Pod,
        key: &str,
    ) -> impl Iterator<Item = (PodRef<'_>, &PodTerm, TermRole)> {
        self.indexes().flat_map(|index| index.terms_about(pod, key)).filter_map(|id| {
            let holder = Some(self.pod(id.holder)).filter(|holder| !holder.status.gone)?;
            let (term, role) =
                holder.pod.spec().affinity.pod_terms_with_roles().nth(id.position)?;
            Some((holder, term, role))
        })
    }

    /// Every pod that names the node, finished or not, by namespace and name.
    pub fn listed_on(&self, node: NodeId) -> Vec<PodRef<'_>> {
        let now = self.node(node).now;
        let ids = now.load.pods().chain(now.finished.iter().copied());
        let mut pods: Vec<_> = self.present(ids).collect();
        pods.sort_by_key(|listed| (&listed.pod.namespace, &listed.pod.name));
        pods
    }

    pub fn nominated_to(&self, node: NodeId) -> &[PodId] {
        self.nominated.get(&node).map_or(&[], Vec::as_slice)
    }

    /// The nodes on which unscheduled pods hold room.
    pub fn with_nominees(&self) -> impl Iterator<Item = NodeId> {
        self.nominated.iter().filter(|(_, pods)| !pods.is_empty()).map(|(node, _)| *node)
    }

    /// The volume of a claim that is bound, in the snapshot or since.
    pub fn volume_of(&self, claim: &Claim) -> Option<&'c PersistentVolume> {
        let since = || {
            self.bound.iter().find(|(bound, _)| std::ptr::eq(*bound, claim)).map(|bound| bound.1)
        };
        self.cluster.volumes.named(&claim.spec.volume_name).or_else(since)
    }

    pub fn is_taken(&self, volume: &PersistentVolume) -> bool {
        self.bound.iter().any(|(_, bound)| std::ptr::eq(*bound, volume))
    }

    pub fn bind_claim(&mut self, claim: &'c Claim, volume: &'c PersistentVolume) {
        self.bound.push((claim, volume));
    }

    pub fn create(&mut self, pod: Pod) -> PodId {
        let id = PodId(self.statuses.len());
        self.recent_index.insert(id, &pod);
        self.lowest_priority = self.lowest_priority.min(pod.priority());
        self.created.push(pod);
        self.statuses.push(Status::default());
        id
    }

    /// Puts a pod on a node, where it starts later than every pod before it.
    pub fn bind(&mut self, id: PodId, node: NodeId, becomes_ready: bool) {
        let pod = self.pod(id).pod.clone();
        self.node_mut(node).load.add(id, &pod);
        self.withdraw_nomination(id);
        self.clock = self.clock.saturating_add(1);
        self.statuses[id.0] = Status {
            node: Some(node),
            started: Some(self.clock),
            phase: if becomes_ready { Phase::Running } else { Phase::Pending },
            scheduled: true,
            ready: becomes_ready,
            has_ip: becomes_ready,
            ..Status::default()
        };
    }

    pub fn delete(&mut self, id: PodId) {
        if let Some(node) = self.statuses[id.0].occupies() {
            let pod = self.pod(id).pod.clone();
            self.node_mut(node).load.remove(id, &pod);
        }
        self.withdraw_nomination(id);
        self.statuses[id.0].gone = true;
    }

    /// Gives the node on which the pod held room until now.
    pub fn withdraw_nomination(&mut self, id: PodId) -> Option<NodeId> {
        let node = self.cluster.pods.get(id.0)?.nominated?;
        let holders = self.nominated.get_mut(&node)?;
        holders.remove(holders.iter().position(|holder| *holder == id)?);
        Some(node)
    }

    /// Marks a pod as deleted on a node whose kubelet is not there to remove it.
    pub fn terminate(&mut self, id: PodId) {
        self.statuses[id.0].terminating = true;
    }

    pub fn lose_contact(&mut self, id: PodId) {
        let status = &mut self.statuses[id.0];
        (status.ready, status.unreachable) = (false, true);
    }

    /// Says whether the taint is new.
    pub fn taint(&mut self, node: NodeId, key: &str, effect: Effect) -> bool {
        let taints = &mut self.node_mut(node).taints;
        let is_new = !taints.iter().any(|taint| taint.key == key && taint.effect == effect);
        if is_new {
            taints.push(Taint::new(key, effect));
        }
        is_new
    }

    /// Says whether that added the taint.
    pub fn cordon(&mut self, node: NodeId) -> bool {
        self.node_mut(node).unschedulable = true;
        self.taint(node, CORDON_TAINT, Effect::NoSchedule)
    }

    pub fn uncordon(&mut self, node: NodeId) {
        let now = self.node_mut(node);
        now.unschedulable = false;
        now.taints.retain(|taint| taint.key != CORDON_TAINT);
    }
}
