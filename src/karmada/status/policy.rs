//! A policy: the worst of the resources that it holds, and of their dependencies.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::resource::Role;
use super::{Doubt, Reason, ResourceStatus, State, StatusEvaluator};
use crate::api::ObjectKey;
use crate::api::karmada::{Policy, ResourceSelector, Strategy};
use crate::karmada::rules::claims::Exemption;
use crate::parallel;

#[derive(Debug, Clone)]
pub struct PolicyStatus<'a> {
    pub policy: &'a Policy,
    /// `None` if it is Complete.
    pub reason: Option<Reason>,
    /// The resource that the reason is about, if it is about one.
    pub reason_resource: Option<ObjectKey>,
    /// What it holds or is about to claim, then their dependencies.
    pub resources: Vec<ResourceStatus<'a>>,
    /// Bindings that still carry its id, though their templates have passed to another policy.
    pub released: Vec<ResourceStatus<'a>>,
    /// Dependencies that do not exist, which Karmada skips without a word.
    pub missing_dependencies: BTreeSet<ObjectKey>,
    /// Why it may hold more than can be seen.
    pub unseen_matches: Vec<Doubt>,
    /// The templates whose bindings carry its id, sorted.
    bound_keys: Vec<&'a ObjectKey>,
}

impl<'a> PolicyStatus<'a> {
    pub fn state(&self) -> State {
        self.reason.as_ref().map_or(State::Complete, Reason::state)
    }

    pub fn doubts(&self) -> BTreeSet<&Doubt> {
        self.resources.iter().flat_map(ResourceStatus::doubts).chain(&self.unseen_matches).collect()
    }

    /// The clusters that it names for a full copy, but that the scheduler has passed over.
    pub fn passed_over(&self) -> BTreeSet<&'a str> {
        let placement = &self.policy.spec.placement;
        let wants_all = placement.strategy() == Strategy::Duplicated
            && placement.spread_constraints.is_empty()
            && self
                .bound()
                .any(|resource| resource.obstacle.is_none() && !resource.copies.is_empty());
        let by_name = placement.cluster_affinity.as_deref().filter(|affinity| {
            wants_all && affinity.label_selector.is_none() && affinity.fields().is_empty()
        });
        let Some(affinity) = by_name else { return BTreeSet::new() };
        let placed: BTreeSet<_> =
            self.bound().flat_map(|resource| &resource.copies).map(|copy| copy.cluster).collect();
        let named = affinity.cluster_names.iter().filter(|name| !affinity.exclude.contains(name));
        named.map(String::as_str).filter(|name| !placed.contains(name)).collect()
    }

    /// The resources whose bindings carry the policy's id.
    pub fn bound(&self) -> impl Iterator<Item = &ResourceStatus<'a>> {
        let is_held =
            |resource: &&ResourceStatus| self.bound_keys.binary_search(&&resource.key).is_ok();
        let held = self.resources.iter().filter(|resource| !resource.is_dependency);
        held.chain(&self.released).filter(is_held)
    }
}

impl<'a> StatusEvaluator<'a> {
    pub fn policy(&self, policy: &'a Policy) -> PolicyStatus<'a> {
        let marked = self.marked_by(policy).iter().map(|template| template.key.clone());
        let mut keys: BTreeSet<_> = marked.chain(self.matches.about_to_claim(policy)).collect();
        let mut released = Vec::new();
        let bindings = self.fleet.bindings_held_by(policy);
        let bound_keys = bindings.into_iter().map(|(key, _)| key).collect_vec();
        for &key in &bound_keys {
            if !self.fleet.templates.contains_key(key) {
                keys.insert(key.clone());
            } else if !keys.contains(key) {
                released.push(self.resource(key));
            }
        }
        let (role, keys) = (Role::Held(Some(policy)), Vec::from_iter(keys));
        let mut status = PolicyStatus {
            resources: parallel::map(&keys, |key| self.resource_in_role(key, &role)),
            unseen_matches: self.unseen_matches(&policy.spec.resource_selectors),
            missing_dependencies: BTreeSet::new(),
            reason: None,
            reason_resource: None,
            policy,
            released,
            bound_keys,
        };
        status.missing_dependencies = self.add_dependencies(&mut status.resources);
        (status.reason, status.reason_resource) = self.reason_of(&status);
        status
    }

    fn reason_of(&self, status: &PolicyStatus) -> (Option<Reason>, Option<ObjectKey>) {
        let pause = &status.policy.spec.suspension;
        if pause.pauses_any() {
            let clusters = pause.clusters().iter().cloned().sorted().dedup().collect();
            let taken_up = status.bound().filter_map(|resource| resource.binding).all(|binding| {
                let on_binding = &binding.spec.suspension;
                on_binding.dispatching == pause.dispatching
                    && on_binding.clusters() == pause.clusters()
            });
            return (Some(Reason::Paused { clusters, taken_up }), None);
        }
        let reasons = status
            .resources
            .iter()
            .filter_map(|resource| Some((resource.reason()?, &resource.key)));
        let is_unknown = |reason: &Reason| matches!(reason, Reason::Unknown(_));
        match reasons.min_by_key(|(reason, _)| (reason.state(), is_unknown(reason))) {
            Some((reason, key)) => (Some(reason), Some(key.clone())),
            None => {
                let unknown = status.unseen_matches.first().cloned().map(Reason::Unknown);
                let idle = || status.resources.is_empty().then(|| self.why_idle(status.policy));
                (unknown.or_else(idle), None)
            }
        }
    }

    /// Why a policy holds nothing.
    pub(super) fn why_idle(&self, policy: &Policy) -> Reason {
        let holders = self.matches.holders(policy);
        if !holders.is_empty() {
            return Reason::HeldByOthers(holders);
        }
        let selectors = &policy.spec.resource_selectors;
        let exempt = selectors.iter().flat_map(|selector| self.fleet.selected_by(selector));
        let wrong_version = |selector: &ResourceSelector| {
            let served = self.fleet.store.all(&selector.group_kind()).first()?.api_version();
            let selected = selector.api_version.clone();
            (selected != served).then(|| Reason::WrongVersion { selected, served: served.into() })
        };
        let exemption = exempt.filter_map(Exemption::of).map(Reason::Exempt).next();
        exemption
            .or_else(|| selectors.iter().find_map(wrong_version))
            .unwrap_or(Reason::NothingMatches)
    }
}
