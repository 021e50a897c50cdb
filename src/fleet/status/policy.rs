//! A policy: the worst of the resources that it holds, and of their dependencies.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::resource::Role;
use super::{Doubt, Judge, Reason, ResourceStatus, State};
use crate::api::karmada::{Binding, Policy, ResourceSelector, Strategy};
use crate::api::{ObjectKey, kinds};
use crate::fleet::Template;
use crate::fleet::claims::Exemption;

#[derive(Debug, Clone)]
pub struct PolicyStatus<'a> {
    pub policy: &'a Policy,
    /// `None` if it is Complete.
    pub reason: Option<Reason>,
    /// The resource that the reason is about, if it is about one.
    pub culprit: Option<ObjectKey>,
    /// What it holds or is about to claim, then their dependencies.
    pub resources: Vec<ResourceStatus<'a>>,
    /// Bindings that still carry its id, though their templates have passed to another policy.
    pub released: Vec<ResourceStatus<'a>>,
    /// Dependencies that do not exist, which Karmada skips without a word.
    pub missing_dependencies: BTreeSet<ObjectKey>,
    /// Why it may hold more than can be seen.
    pub blind_spots: Vec<Doubt>,
}

impl<'a> PolicyStatus<'a> {
    pub fn state(&self) -> State {
        self.reason.as_ref().map_or(State::Complete, Reason::state)
    }

    pub fn doubts(&self) -> BTreeSet<&Doubt> {
        self.resources.iter().flat_map(ResourceStatus::doubts).chain(&self.blind_spots).collect()
    }

    /// The clusters that it names for a full copy, but that the scheduler has passed over.
    pub fn passed_over(&self) -> BTreeSet<&'a str> {
        let placement = &self.policy.spec.placement;
        let wants_all = placement.strategy() == Strategy::Duplicated
            && placement.spread_constraints.is_empty()
            && self.bound().any(|own| own.obstacle.is_none() && !own.copies.is_empty());
        let by_name = placement.cluster_affinity.as_deref().filter(|affinity| {
            wants_all && affinity.label_selector.is_none() && affinity.fields().is_empty()
        });
        let Some(affinity) = by_name else { return BTreeSet::new() };
        let placed: BTreeSet<_> = self.bound().flat_map(|r| &r.copies).map(|c| c.cluster).collect();
        let named = affinity.cluster_names.iter().filter(|name| !affinity.exclude.contains(name));
        named.map(String::as_str).filter(|name| !placed.contains(name)).collect()
    }

    /// The resources whose bindings carry the policy's id.
    pub fn bound(&self) -> impl Iterator<Item = &ResourceStatus<'a>> {
        let (label, id) = (self.policy.name.id_label(), self.policy.id());
        let carries_id = move |own: &Binding| id.is_some() && own.metadata.labels.get(label) == id;
        let held = self.resources.iter().filter(|resource| !resource.is_dependency);
        held.chain(&self.released).filter(move |resource| resource.binding.is_some_and(carries_id))
    }
}

impl<'a> Judge<'a> {
    pub fn policy(&self, policy: &'a Policy) -> PolicyStatus<'a> {
        let matched = self.fleet.matched_by(policy);
        let holds = |own: &&&Template| self.holder(own).as_ref() == Some(&policy.name);
        let held = self.marked_by(policy).iter().chain(matched.iter().filter(holds));
        let mut keys: BTreeSet<_> = held.map(|template| template.key.clone()).collect();
        let mut released = Vec::new();
        for key in self.bindings_of(policy).iter().map(|binding| binding.spec.resource.key()) {
            if !self.fleet.templates.contains_key(&key) {
                keys.insert(key);
            } else if !keys.contains(&key) {
                released.push(self.resource(&key));
            }
        }
        let role = Role::Own(Some(policy));
        let mut status = PolicyStatus {
            resources: keys.iter().map(|key| self.judge(key, &role)).collect(),
            blind_spots: self.blind_spots(policy),
            missing_dependencies: BTreeSet::new(),
            reason: None,
            culprit: None,
            policy,
            released,
        };
        status.missing_dependencies = self.add_dependencies(&mut status.resources);
        (status.reason, status.culprit) = self.verdict(&status);
        status
    }

    /// Appends what travels with the resources, and returns the dependencies that do not exist.
    pub(super) fn add_dependencies(
        &self,
        resources: &mut Vec<ResourceStatus<'a>>,
    ) -> BTreeSet<ObjectKey> {
        resources.iter_mut().for_each(|parent| self.doubt_hidden_dependencies(parent));
        let held: BTreeSet<_> = resources.iter().map(|resource| &resource.key).collect();
        let mut needed_in: BTreeMap<ObjectKey, BTreeSet<&str>> = BTreeMap::new();
        for parent in resources.iter() {
            let Some(binding) = parent.binding.filter(|own| own.spec.propagate_deps) else {
                continue;
            };
            let named = parent.template.into_iter().flat_map(|own| &own.dependencies);
            let known = named.chain(self.attached_to(binding).iter().copied()).cloned();
            for key in known.chain(binding.dependencies()).filter(|key| !held.contains(key)) {
                let clusters = binding.spec.clusters.iter().map(|share| share.name.as_str());
                needed_in.entry(key).or_default().extend(clusters);
            }
        }
        let mut missing = BTreeSet::new();
        for (key, clusters) in needed_in {
            let is_bound = self.fleet.bindings.contains_key(&key);
            let may_exist =
                self.fleet.templates.contains_key(&key) || self.why_unseen(&key).is_some();
            if !is_bound && !may_exist {
                missing.insert(key);
            } else if is_bound || !clusters.is_empty() {
                resources.push(self.judge(&key, &Role::Dependency(clusters)));
            }
        }
        missing
    }

    /// Its own binding may have come by name, while the list that holds its followers was refused.
    fn doubt_hidden_dependencies(&self, parent: &mut ResourceStatus) {
        if self.fleet.is_forbidden(&kinds::BINDING)
            && parent.binding.is_some_and(Binding::may_have_unnamed_dependencies)
        {
            parent.blind_spot = Some(Doubt::Forbidden(kinds::BINDING));
        }
    }

    /// The selectors that may match templates which cannot be seen.
    fn blind_spots(&self, policy: &Policy) -> Vec<Doubt> {
        let hidden = |selector: &ResourceSelector| {
            let kind = selector.group_kind();
            let named = ObjectKey::new(kind.clone(), Some(&selector.namespace), &selector.name);
            let could_match = |key: &&ObjectKey| {
                key.kind == kind
                    && (named.namespace.is_none() || key.namespace == named.namespace)
                    && (named.name.is_empty() || key.name == named.name)
            };
            let odd = self.fleet.unreadable.iter().map(|odd| &odd.key).find(could_match);
            let forbidden =
                self.fleet.is_forbidden(&kind) && !self.fleet.templates.contains_key(&named);
            odd.cloned().map(Doubt::Unreadable).or(forbidden.then_some(Doubt::Forbidden(kind)))
        };
        policy.spec.resource_selectors.iter().filter_map(hidden).sorted().dedup().collect()
    }

    fn verdict(&self, status: &PolicyStatus) -> (Option<Reason>, Option<ObjectKey>) {
        let pause = &status.policy.spec.suspension;
        if pause.pauses_any() {
            let clusters = pause.clusters().iter().cloned().sorted().dedup().collect();
            let taken_up = status.bound().filter_map(|own| own.binding).all(|binding| {
                let its = &binding.spec.suspension;
                its.dispatching == pause.dispatching && its.clusters() == pause.clusters()
            });
            return (Some(Reason::Paused { clusters, taken_up }), None);
        }
        let reasons = status.resources.iter().filter_map(|own| Some((own.reason()?, &own.key)));
        let is_unknown = |reason: &Reason| matches!(reason, Reason::Unknown(_));
        match reasons.min_by_key(|(reason, _)| (reason.state(), is_unknown(reason))) {
            Some((reason, key)) => (Some(reason), Some(key.clone())),
            None => {
                let unknown = status.blind_spots.first().cloned().map(Reason::Unknown);
                let idle = || status.resources.is_empty().then(|| self.idleness(status.policy));
                (unknown.or_else(idle), None)
            }
        }
    }

    /// Why a policy holds nothing.
    pub(super) fn idleness(&self, policy: &Policy) -> Reason {
        let matched = self.fleet.matched_by(policy);
        let holders = matched.iter().filter_map(|own| self.holder(own)).sorted().dedup();
        let holders = holders.collect_vec();
        if !holders.is_empty() {
            return Reason::HeldByOthers(holders);
        }
        let selectors = &policy.spec.resource_selectors;
        let exempt = selectors.iter().flat_map(|own| self.fleet.selected_by(own));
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
