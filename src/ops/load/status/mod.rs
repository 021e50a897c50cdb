//! Loads what it takes to tell the state of some policies or resources, and no more. Each round
//! evaluates what is loaded, and requests the objects that the evaluation lacked.

mod abridge;
mod requests;
mod watch;

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::thread;

use anyhow::Result;
use itertools::Itertools;

pub use requests::{Requested, merged};
pub use watch::{ConnectionEvent, FleetWatch, ListChange};

use crate::api::karmada::is_watched;
use crate::api::karmada::{Binding, Policy, ResourceSelector};
use crate::api::{Coverage, Event, GroupKind, ObjectKey, Store, kinds};
use crate::karmada::status::{Focus, Reason, ResourceStatus, StatusEvaluator, Statuses};
use crate::karmada::{Fleet, Interpreters, Template};
use crate::ops::ControlPlane;
use crate::source::Need;
use abridge::abridge;
use requests::by_ids;

/// The part of the fleet that the states of `focus` rest on.
pub fn load(control_plane: &ControlPlane, focus: &Focus) -> Result<Fleet> {
    let mut requested = Requested::for_one_load(control_plane);
    let fleet = load_policies_and_bindings(control_plane, focus, &mut requested)?;
    load_remaining(control_plane, focus, fleet, &mut requested, |needs| control_plane.load(needs))
}

/// Likewise in far less memory, with objects that are [abridged](abridge), and bindings only as decoded.
pub fn load_abridged(control_plane: &ControlPlane, focus: &Focus) -> Result<Fleet> {
    let source = control_plane.abridging(abridge);
    let mut requested = Requested::for_one_load(&source);
    let control_plane = &control_plane.through(&source);
    let mut fleet = load_policies_and_bindings(control_plane, focus, &mut requested)?;
    fleet.store.keep_only_names(&kinds::BINDING);
    load_remaining(control_plane, focus, fleet, &mut requested, |needs| control_plane.load(needs))
}

/// The policies and what they name, and all bindings if all are in focus.
fn load_policies_and_bindings(
    control_plane: &ControlPlane,
    focus: &Focus,
    requested: &mut Requested,
) -> Result<Fleet> {
    let read = |needs: &[Need]| control_plane.load(needs);
    let Some(longest_list) = all_bindings(focus) else {
        return load_policies(control_plane, focus, requested, read);
    };
    // The longest list gets a thread, so that the templates need not wait for it.
    let binding_needs = requested.new_requests(vec![longest_list]);
    let (bindings, fleet) = thread::scope(|scope| {
        let bindings = scope.spawn(|| read(&binding_needs));
        let fleet = load_policies(control_plane, focus, requested, read);
        (bindings.join().unwrap_or_else(|panic| resume_unwind(panic)), fleet)
    });
    let mut fleet = fleet?;
    fleet.absorb(bindings?);
    Ok(fleet)
}

/// Like [`load`], for a watch: every round waits for the one before.
fn load_sequentially(
    control_plane: &ControlPlane,
    focus: &Focus,
    requested: &mut Requested,
    mut read: impl FnMut(&[Need]) -> Result<Store>,
) -> Result<Fleet> {
    let fleet = load_policies(control_plane, focus, requested, &mut read)?;
    load_remaining(control_plane, focus, fleet, requested, read)
}

/// Reads what the focus names, and then what its policies name.
fn load_policies(
    control_plane: &ControlPlane,
    focus: &Focus,
    requested: &mut Requested,
    mut read: impl FnMut(&[Need]) -> Result<Store>,
) -> Result<Fleet> {
    let mut fleet =
        control_plane.fleet_of_any_release(read(&requested.new_requests(first_needs(focus)))?);
    let needs = requested.new_requests(needs_of_policies(&focus.policies(&fleet)));
    if !needs.is_empty() {
        fleet.absorb(read(&needs)?);
    }
    Ok(fleet)
}

/// Reads on until the evaluation lacks nothing that can be asked for.
fn load_remaining(
    control_plane: &ControlPlane,
    focus: &Focus,
    mut fleet: Fleet,
    requested: &mut Requested,
    mut read: impl FnMut(&[Need]) -> Result<Store>,
) -> Result<Fleet> {
    loop {
        if fleet.state_depends_on_release() {
            fleet.set_profile(control_plane.profile().clone());
        }
        let evaluator = StatusEvaluator::new(&fleet);
        // What the Works hold decides no need.
        let without_works = evaluator.without_works();
        let needs = further_needs(&evaluator, without_works.evaluate_in_parts(focus), requested);
        if needs.is_empty() {
            return Ok(fleet);
        }
        fleet.absorb(read(&needs)?);
    }
}

/// When every policy is in focus, one list of all bindings is cheaper than selecting them by id.
fn all_bindings(focus: &Focus) -> Option<Need> {
    if matches!(focus, Focus::Fleet { namespace: None }) {
        return Some(Need::all(kinds::BINDING));
    }
    let Focus::Policies(filter) = focus else { return None };
    let takes_all = filter.namespace.is_none()
        && filter.labels.is_empty()
        && filter.texts.is_empty()
        && filter.kind != Some(kinds::CLUSTER_POLICY);
    takes_all.then(|| Need::all(kinds::BINDING))
}

fn first_needs(focus: &Focus) -> Vec<Need> {
    let everywhere = [kinds::CLUSTER_OVERRIDE_POLICY, Interpreters::KIND].map(Need::all);
    let focused: Vec<Need> = match focus {
        Focus::Policies(filter) => [kinds::POLICY, kinds::CLUSTER_POLICY]
            .into_iter()
            .filter(|kind| filter.kind.as_ref().is_none_or(|only| only == kind))
            .map(|kind| {
                let namespace = filter.namespace.as_deref().filter(|_| kind == kinds::POLICY);
                Need::all(kind).within(namespace).labelled(filter.labels.clone())
            })
            .collect(),
        Focus::Bindings { namespace } | Focus::Fleet { namespace } => {
            [kinds::BINDING, kinds::POLICY]
                .map(|kind| Need::all(kind).within(namespace.as_deref()))
                .into_iter()
                .chain([kinds::CLUSTER_BINDING, kinds::CLUSTER_POLICY].map(Need::all))
                .collect()
        }
        Focus::Named { policies, resources } => {
            let policies = policies.iter().map(|policy| Need::one(&policy.key()));
            policies.chain(resources.iter().flat_map(with_binding)).collect()
        }
    };
    let clusters = matches!(focus, Focus::Fleet { .. }).then(|| Need::all(kinds::CLUSTER));
    focused.into_iter().chain(clusters).chain(all_bindings(focus)).chain(everywhere).collect()
}

/// The bindings that carry their ids, and the templates that they select.
fn needs_of_policies(policies: &[&Policy]) -> Vec<Need> {
    let mut needs = Vec::new();
    for (namespace, policies) in
        &policies.iter().chunk_by(|policy| policy.name.namespace.as_deref())
    {
        let policies = policies.collect_vec();
        let label = policies.first().map(|policy| policy.name.id_label()).unwrap_or_default();
        let ids = policies.iter().filter_map(|policy| policy.id()).collect_vec();
        needs.extend(by_ids(&Need::all(kinds::BINDING).within(namespace), label, &ids));
        if namespace.is_none() {
            needs.extend(by_ids(&Need::all(kinds::CLUSTER_BINDING), label, &ids));
        }
    }
    let selectors = policies.iter().flat_map(|policy| &policy.spec.resource_selectors);
    needs.extend(selectors.filter_map(selection));
    needs
}

fn selection(selector: &ResourceSelector) -> Option<Need> {
    let key = selector.key();
    is_watched(&key.kind).then(|| match &selector.label_selector {
        _ if !key.name.is_empty() => template(&key),
        labels => {
            Need { name: None, ..template(&key) }.labelled(labels.clone().unwrap_or_default())
        }
    })
}

fn template(key: &ObjectKey) -> Need {
    Need { metadata_only: !Template::needs_spec(&key.kind), ..Need::one(key) }
}

fn with_binding(key: &ObjectKey) -> [Need; 2] {
    [template(key), Need::one(&Binding::key_for(key))]
}

fn further_needs<'a>(
    evaluator: &StatusEvaluator,
    parts: impl IntoIterator<Item = impl Borrow<Statuses<'a>>>,
    requested: &mut Requested,
) -> Vec<Need> {
    let (mut needs, mut unproven) = (Vec::new(), Vec::new());
    for part in parts {
        needs.extend(needs_beside_works(evaluator, part.borrow(), requested));
        let resources = part.borrow().resources();
        let resting = resources.filter(|one| one.copies.iter().any(|copy| copy.rests_on_work));
        unproven.extend(resting.filter_map(|resource| resource.binding));
    }
    let works = requested.works_in(evaluator.fleet, unproven.into_iter());
    requested.new_requests(needs).into_iter().chain(works).collect()
}

fn needs_beside_works(
    evaluator: &StatusEvaluator,
    statuses: &Statuses,
    requested: &Requested,
) -> Vec<Need> {
    let fleet = evaluator.fleet;
    let mut needs = Vec::new();
    let missing = statuses.policies.iter().flat_map(|policy| &policy.missing_dependencies);
    needs.extend(missing.chain(&statuses.missing).flat_map(with_binding));
    needs.extend(claimants(fleet, statuses));
    for resource in statuses.resources() {
        let [template_need, binding_need] = with_binding(&resource.key);
        needs.extend(resource.template.is_none().then_some(template_need));
        needs.extend(resource.binding.is_none().then_some(binding_need));
        needs.extend(competing_policies(fleet, resource, requested));
        needs.extend(whole_template(evaluator, resource));
        needs.extend(resource.binding.into_iter().flat_map(unnamed_dependencies));
        if matches!(resource.obstacle, Some(Reason::WorksNotWritten(_))) {
            needs.push(sync_events(
                resource.key.namespace.as_deref(),
                StatusEvaluator::SYNC_SUCCEEDED,
            ));
        }
    }
    let namespaces: BTreeSet<_> =
        statuses.resources().map(|resource| resource.key.namespace.as_deref()).collect();
    for namespace in namespaces {
        needs.push(sync_events(namespace, StatusEvaluator::SYNC_FAILED));
        needs.extend(namespace.map(|_| Need::all(kinds::OVERRIDE_POLICY).within(namespace)));
    }
    if statuses.resources().any(|resource| !Template::is_built_in(&resource.key.kind)) {
        needs.push(Need::all(kinds::INTERPRETER_WEBHOOK));
    }
    let copies = statuses.resources().flat_map(|resource| &resource.copies);
    let clusters: BTreeSet<_> = copies.map(|copy| copy.cluster).collect();
    needs
        .extend(clusters.iter().map(|name| Need::one(&ObjectKey::new(kinds::CLUSTER, None, name))));
    needs
}

fn sync_events(namespace: Option<&str>, reason: &str) -> Need {
    let home = namespace.unwrap_or(Event::CLUSTER_SCOPED_HOME);
    Need::all(kinds::EVENT).within(Some(home)).with_field("reason", reason)
}

/// The policies whose marks keep templates from those in focus. A claim counts only while its
/// policy exists, and that is taken on trust as long as nothing of its kind has been read.
fn claimants(fleet: &Fleet, statuses: &Statuses) -> Vec<Need> {
    let is_unread = |kind: &GroupKind| fleet.store.coverage(kind) == Coverage::NotRequested;
    if ![kinds::POLICY, kinds::CLUSTER_POLICY].iter().any(is_unread) {
        return Vec::new();
    }
    let matched = statuses.policies.iter().flat_map(|status| fleet.matched_by(status.policy));
    let keys = matched.filter_map(|template| Some(template.claim()?.policy.key()));
    keys.filter(|key| is_unread(&key.kind)).map(|key| Need::one(&key)).collect()
}

/// The policy that has claimed a template or, if it is free, all that could.
fn competing_policies(
    fleet: &Fleet,
    resource: &ResourceStatus,
    requested: &Requested,
) -> Vec<Need> {
    let Some(template) = resource.template else { return Vec::new() };
    match template.claim().map(|claim| claim.policy) {
        Some(claimant) if fleet.policies.contains_key(&claimant) => Vec::new(),
        Some(claimant) if !requested.covers(&Need::one(&claimant.key())) => {
            vec![Need::one(&claimant.key())]
        }
        _ if resource.is_dependency => Vec::new(),
        _ => {
            let namespace = template.key.namespace.as_deref();
            let near = namespace.map(|_| Need::all(kinds::POLICY).within(namespace));
            near.into_iter().chain([Need::all(kinds::CLUSTER_POLICY)]).collect()
        }
    }
}

/// What a binding chooses by label, and the bindings beside it, which say what is attached already.
fn unnamed_dependencies(binding: &Binding) -> Vec<Need> {
    if !binding.may_have_unnamed_dependencies() {
        return Vec::new();
    }
    let neighbours = Need::all(kinds::BINDING).within(binding.metadata.namespace.as_deref());
    binding.dependency_selectors().iter().filter_map(selection).chain([neighbours]).collect()
}

/// A template's content is fetched only once there is a Work to compare it with.
fn whole_template(evaluator: &StatusEvaluator, resource: &ResourceStatus) -> Option<Need> {
    let (template, binding) = resource.template.zip(resource.binding)?;
    let mut unproven = resource.copies.iter().filter(|copy| copy.rests_on_work);
    let has_work = unproven.any(|copy| evaluator.work_object(binding, copy.cluster).is_some());
    (has_work && evaluator.compares_content(template)).then(|| Need::one(&resource.key))
}

#[cfg(test)]
mod tests;
