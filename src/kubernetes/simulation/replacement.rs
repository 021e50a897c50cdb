//! The pod that a controller builds from its present template.

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use itertools::Itertools;

use super::evidence::{self, Evidence};
use super::{PendingReason, UnknownReason};
use crate::api::{Effect, Labels, ObjectKey, Operator, Requirement, Unseen, kinds};
use crate::kubernetes::admission::{self, tolerate};
use crate::kubernetes::cluster::Cluster;
use crate::kubernetes::objects::{
    Controller, ControllerId, ControllerKind, NodeSelector, NodeTerm, Owner, Pod, PodId, PodSpec,
    REVISION_LABEL, ResolvedSpec, Stateful, Template, Volume,
};
use crate::kubernetes::release::Behaviour;
use crate::kubernetes::state::{NOT_READY_TAINT, PodRef, State, UNREACHABLE_TAINT};

const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// A pod that a controller wants.
pub struct PodRequest {
    pub controller: ControllerId,
    pub owner: Arc<Owner>,
    pub replaces: Option<PodId>,
    /// In a StatefulSet.
    pub ordinal: Option<usize>,
}

/// What comes of a request.
pub struct BuiltPod {
    /// The pod as the API server would store it, and why its node cannot be predicted, if so.
    pub admitted: Result<(Pod, Option<UnknownReason>), PendingReason>,
    pub evidence: Evidence,
}

pub fn build_pod(state: &State, request: &PodRequest) -> BuiltPod {
    let (cluster, old) = (state.cluster, request.replaces.map(|id| state.pod(id)));
    let controller = &cluster[request.controller];
    let name = match (old, request.ordinal) {
        (Some(old), _) => old.name.clone(),
        (None, Some(ordinal)) => format_compact!("{}-{ordinal}", controller.name),
        (None, None) => generated_name(&controller.name),
    };
    let pod = |labels, resolved| Pod {
        namespace: controller.namespace.clone(),
        name: name.clone(),
        labels: Arc::new(labels),
        resolved,
        owner: Some(Arc::clone(&request.owner)),
        controller: Some(request.controller),
        replaces: request.replaces,
        is_mirror: false,
        index_failures: old.map_or(0, |old| old.index_failures.saturating_add(1)),
    };
    let Some((labels, mut spec)) = from_template(state, request, &name, old) else {
        let key = ObjectKey::new(
            controller.kind.group_kind(),
            Some(&controller.namespace),
            &controller.name,
        );
        let why_unknown =
            UnknownReason::Unseen { kind: key.kind.clone(), why: Some(Unseen::Unreadable(key)) };
        let (labels, spec) = old.map(copy_of).unwrap_or_default();
        let admitted = Ok((pod(labels, ResolvedSpec::new(spec)), Some(why_unknown)));
        return BuiltPod { admitted, evidence: Evidence::default() };
    };
    let old_spec = old.map(|old| old.pod.spec());
    admission::complete(cluster, &controller.namespace, &labels, &mut spec, old_spec);
    let evidence = evidence::gather(state, request, &spec);
    if !evidence.additions.is_empty() {
        evidence.additions.apply_to(&mut spec);
    }
    let admitted = match admission::admit(state, &controller.namespace, spec, old_spec) {
        Ok(resolved) => {
            let pod = pod(labels, resolved);
            let why_unknown = why_unpredictable(state, &pod);
            Ok((pod, why_unknown))
        }
        Err(denial) => {
            let asked =
                if request.ordinal.is_some() { name } else { generated_name(&controller.name) };
            Err(PendingReason::Denied { pod: asked.into(), denial })
        }
    };
    BuiltPod { admitted, evidence }
}

fn copy_of(old: PodRef) -> (Labels, PodSpec) {
    (Labels::clone(&old.labels), old.spec().clone())
}

/// What the controller sends to the server, unless its template cannot be read.
fn from_template(
    state: &State,
    request: &PodRequest,
    name: &str,
    old: Option<PodRef>,
) -> Option<(Labels, PodSpec)> {
    let controller = &state.cluster[request.controller];
    let template = controller.template()?.clone();
    match (controller.stateful.as_deref().zip(request.ordinal), old) {
        (Some((set, ordinal)), Some(old)) if ordinal < set.partition => Some(copy_of(old)),
        _ => instantiate(state.cluster, controller, template, name, request.ordinal, old),
    }
}

/// Adds what a controller puts into each pod beside the template.
pub(super) fn instantiate(
    cluster: &Cluster,
    controller: &Controller,
    template: Template,
    name: &str,
    ordinal: Option<usize>,
    old: Option<PodRef>,
) -> Option<(Labels, PodSpec)> {
    let (mut labels, mut spec) = (template.metadata.labels, template.spec);
    match (controller.stateful.as_deref().zip(ordinal), old) {
        (Some((set, ordinal)), _) => give_identity(set, name, ordinal, &mut labels, &mut spec),
        (None, Some(old)) if controller.kind == ControllerKind::DaemonSet => {
            pin_to_node(&cluster[old.status.node?].name, &mut spec);
        }
        (None, Some(old)) if controller.job.is_some() => {
            keep_index(controller, &old, &mut labels, &mut spec)
        }
        (None, _) => {}
    }
    Some((labels, spec))
}

fn give_identity(
    set: &Stateful,
    name: &str,
    ordinal: usize,
    labels: &mut Labels,
    spec: &mut PodSpec,
) {
    labels.insert("statefulset.kubernetes.io/pod-name", name);
    labels.insert("apps.kubernetes.io/pod-index", ordinal.to_string());
    labels.insert(REVISION_LABEL, set.update_revision.clone());
    (spec.hostname, spec.subdomain) = (name.into(), set.service_name.clone());
    spec.volumes.retain(|volume| match volume {
        Volume::EmptyDir { name } | Volume::Claim { name, .. } => {
            !set.claim_templates.contains(name)
        }
        _ => true,
    });
    let claim = |template: &CompactString| Volume::Claim {
        name: template.clone(),
        claim: format_compact!("{template}-{name}"),
    };
    spec.volumes.extend(set.claim_templates.iter().map(claim));
}

/// In an indexed Job, the new pod takes over the old one's index and hostname.
fn keep_index(job: &Controller, old: &Pod, labels: &mut Labels, spec: &mut PodSpec) {
    if let Some(index) = old.labels.get(COMPLETION_INDEX) {
        labels.insert(COMPLETION_INDEX, index);
        spec.hostname = format_compact!("{}-{index}", job.name);
    }
}

pub(super) fn pin_to_node(node: &str, spec: &mut PodSpec) {
    let match_fields = vec![Requirement::new("metadata.name", Operator::In, [node])];
    let terms = vec![NodeTerm { match_fields, match_expressions: Vec::new() }];
    spec.affinity.node_affinity.required = Some(NodeSelector { terms });
    let network = spec.host_network.then_some("network-unavailable");
    let conditions = ["unschedulable", "disk-pressure", "memory-pressure", "pid-pressure"];
    let at_scheduling = conditions.into_iter().chain(network);
    let at_scheduling = at_scheduling.map(|condition| {
        tolerate(&format!("node.kubernetes.io/{condition}"), Effect::NoSchedule, None)
    });
    let for_ever =
        [NOT_READY_TAINT, UNREACHABLE_TAINT].map(|key| tolerate(key, Effect::NoExecute, None));
    spec.tolerations.extend(at_scheduling.chain(for_ever));
}

/// A name as the server generates it, with `?` for each random character.
fn generated_name(controller: &str) -> CompactString {
    controller.chars().chain(['-']).take(58).chain(['?'; 5]).collect()
}

/// The name that a pod really has, and not the one that it is reported under.
pub fn actual_name(cluster: &Cluster, pod: &Pod) -> CompactString {
    match pod.replaces.and(pod.controller).map(|id| &cluster[id]) {
        Some(controller) if controller.stateful.is_none() => generated_name(&controller.name),
        _ => pod.name.clone(),
    }
}

/// Why the model cannot say where a pod will go.
pub fn why_unpredictable(state: &State, pod: &Pod) -> Option<UnknownReason> {
    let spec = pod.spec();
    if !spec.node_name.is_empty() {
        return None;
    }
    if let Some(name) = spec.other_scheduler() {
        return Some(UnknownReason::Scheduler(name.into()));
    }
    if !spec.resource_claims.is_empty() {
        return Some(UnknownReason::ResourceClaims);
    }
    if spec.scheduling_group.is_some() {
        return Some(UnknownReason::Gang);
    }
    let mut declared = state.cluster.nodes.iter().map(|node| &node.declared_features);
    if spec.may_need_node_features() && !declared.all_equal() {
        return Some(UnknownReason::NodeFeatures);
    }
    let mut requests = pod.demand().requests.iter();
    if let Some((name, _)) =
        requests.find(|&(name, amount)| amount > 0 && may_be_claimed(state.cluster, name))
    {
        return Some(UnknownReason::Device(name.into()));
    }
    spec.volumes.iter().find_map(|volume| match volume {
        Volume::Ephemeral { name } => Some(UnknownReason::NewVolume(name.to_string())),
        Volume::Claim { name, claim } => why_claim_unpredictable(state.cluster, pod, name, claim),
        _ => None,
    })
}

/// Whether a resource may be served through a claim, and so be missing from `allocatable`: no node
/// lists it, or a node that does not list it runs a pod that asks for it.
fn may_be_claimed(cluster: &Cluster, resource: &str) -> bool {
    if resource.starts_with("deviceclass.resource.kubernetes.io/") {
        return true;
    }
    if !resource.contains('/') || !cluster.release.has(Behaviour::ExtendedResourcesThroughClaims) {
        return false;
    }
    let lacking =
        cluster.node_ids().filter(|&node| cluster[node].allocatable.get(resource).is_none());
    let lacking = lacking.collect_vec();
    lacking.len() == cluster.nodes.len()
        || lacking.iter().any(|node| cluster.initial[node.0].load.requested.amount(resource) > 0)
}

fn why_claim_unpredictable(
    cluster: &Cluster,
    pod: &Pod,
    volume: &str,
    name: &str,
) -> Option<UnknownReason> {
    let unseen = |kind| cluster.unseen.includes(&kind).then(|| UnknownReason::lacks(cluster, kind));
    let Some(claim) = cluster.claims.get(&pod.namespace, name) else {
        let set = pod.controller.and_then(|id| cluster[id].stateful.as_ref());
        let is_made_for_it =
            set.is_some_and(|set| set.claim_templates.iter().any(|template| template == volume));
        let new = is_made_for_it.then(|| UnknownReason::NewVolume(name.into()));
        return unseen(kinds::PERSISTENT_VOLUME_CLAIM).or(new);
    };
    match claim.spec.volume_name.as_str() {
        "" => unseen(kinds::STORAGE_CLASS).or_else(|| unseen(kinds::PERSISTENT_VOLUME)),
        bound if cluster.volumes.named(bound).is_none() => {
            Some(UnknownReason::lacks(cluster, kinds::PERSISTENT_VOLUME))
        }
        _ => unseen(kinds::CSI_NODE),
    }
}
