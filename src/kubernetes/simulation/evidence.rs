//! Which running pod shows what admission does to a controller's pods, and what it shows.
//!
//! A pod is compared only with the template that it was made from, so that an edit of the
//! template is not taken for admission's work.

use super::replacement::{PodRequest, instantiate};
use crate::api::resources::Resources;
use crate::api::{ObjectKey, kinds};
use crate::kubernetes::admission::{self, Additions};
use crate::kubernetes::cluster::Cluster;
use crate::kubernetes::demand::Demand;
use crate::kubernetes::objects::{
    Controller, ControllerKind, PodSpec, REVISION, REVISION_LABEL, Resized, ResourceHistory,
    Template,
};
use crate::kubernetes::state::{PodRef, State};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    /// What the replacement gets too.
    pub additions: Additions,
    /// What more it requests if the rest of the difference is admission's work as well.
    pub unproven: Resources,
}

/// `completed` is the replacement as the controller's present template makes it.
pub fn gather(state: &State, request: &PodRequest, completed: &PodSpec) -> Evidence {
    let (cluster, controller) = (state.cluster, &state.cluster[request.controller]);
    let original = request.replaces.and_then(|id| original_of(state, state.pod(id)));
    if let Some(pod) = original.filter(|&pod| has_present_template(controller, pod, completed)) {
        let mut evidence = compare(cluster, pod, completed, completed);
        if is_made_from_present(controller, pod).is_none() {
            // The template may have lost a toleration since, which would close nodes to the pod.
            evidence.additions.drop_tolerations();
        }
        return evidence;
    }
    let its_revision = || original.and_then(|pod| Some((pod, revision_of(cluster, pod)?)));
    let sibling = || {
        let mut siblings =
            cluster.pod_index.controlled_by(request.controller).iter().map(|&id| state.pod(id));
        let sibling = siblings.find(|&pod| has_present_template(controller, pod, completed))?;
        Some((sibling, controller.template()?.clone()))
    };
    match (its_revision().or_else(sibling), original) {
        (Some((pod, template)), _) => {
            let ordinal = controller.ordinal_of(&pod.name);
            let Some((labels, mut spec)) =
                instantiate(cluster, controller, template, &pod.name, ordinal, Some(pod))
            else {
                return Evidence::default();
            };
            admission::complete(cluster, &pod.namespace, &labels, &mut spec, Some(pod.spec()));
            compare(cluster, pod, &spec, completed)
        }
        // What the template lacks was either added by admission, or has been taken out since.
        (None, Some(pod)) => {
            let unproven = Additions::between(completed, pod.spec()).only_requests();
            Evidence { unproven: extra_requests(completed, &unproven), ..Evidence::default() }
        }
        (None, None) => Evidence::default(),
    }
}

/// The pod of the snapshot that this one is, or stands for.
fn original_of<'a>(state: &'a State, pod: PodRef<'a>) -> Option<PodRef<'a>> {
    let lineage = std::iter::successors(Some(pod), |pod| Some(state.pod(pod.replaces?)));
    lineage.last().filter(|first| first.id.0 < state.cluster.pods.len())
}

fn has_present_template(controller: &Controller, pod: PodRef, template: &PodSpec) -> bool {
    is_made_from_present(controller, pod).unwrap_or_else(|| {
        template.all_containers().all(|wanted| {
            let mut running = pod.spec().all_containers();
            running.any(|running| (&running.name, &running.image) == (&wanted.name, &wanted.image))
        })
    })
}

/// `None` if neither a revision nor the kind of controller tells.
fn is_made_from_present(controller: &Controller, pod: PodRef) -> Option<bool> {
    let present = controller.stateful.as_ref().map(|set| set.update_revision.as_str());
    let revisions = present.filter(|name| !name.is_empty()).zip(pod.labels.get(REVISION_LABEL));
    match (controller.kind, revisions) {
        (_, Some((present, made_from))) => Some(present == made_from),
        (ControllerKind::Job, _) => Some(true),
        // Its owner makes another ReplicaSet for another template.
        (ControllerKind::ReplicaSet, _) if controller.owner.is_some() => Some(true),
        // Scaling raises the generation too.
        _ => (controller.generation <= 1).then_some(true),
    }
}

fn revision_of(cluster: &Cluster, pod: PodRef) -> Option<Template> {
    let name = pod.labels.get(REVISION_LABEL)?;
    let key = ObjectKey::new(REVISION, Some(&pod.namespace), name);
    Template::of_revision(cluster.objects.get(&key)?).ok()
}

/// Leaves out the amounts that an in-place resize or an earlier LimitRange explains.
fn compare(cluster: &Cluster, pod: PodRef, made_from: &PodSpec, completed: &PodSpec) -> Evidence {
    let mut evidence =
        Evidence { additions: Additions::between(made_from, pod.spec()), ..Evidence::default() };
    if !evidence.additions.raises_amounts() {
        return evidence;
    }
    let stored = cluster.objects.get(&ObjectKey::new(kinds::POD, Some(&pod.namespace), &pod.name));
    let history: ResourceHistory = stored.and_then(|pod| pod.decode().ok()).unwrap_or_default();
    let knows_defaults = cluster.limit_ranges.within(&pod.namespace).next().is_some()
        || !(cluster.objects.may_be_partial() || cluster.unseen.includes(&kinds::LIMIT_RANGE));
    if knows_defaults {
        evidence.additions.drop_amounts(|container, side, resource| {
            history.is_default(container, side, resource)
        });
    }
    match history.resized() {
        Resized::No => {}
        Resized::Perhaps => {
            evidence.unproven = extra_requests(completed, &evidence.additions.take_amounts());
        }
        Resized::Yes => _ = evidence.additions.take_amounts(),
    }
    evidence
}

fn extra_requests(spec: &PodSpec, additions: &Additions) -> Resources {
    let mut larger = spec.clone();
    additions.apply_to(&mut larger);
    let mut extra = Demand::of(&larger).requests;
    extra.subtract(&Demand::of(spec).requests);
    extra.above(&Resources::default())
}
