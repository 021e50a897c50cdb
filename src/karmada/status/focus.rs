//! What a command is about, and the state of all of it.

use std::collections::{BTreeSet, HashSet};
use std::iter;
use std::sync::Arc;

use itertools::{Either, Itertools};

use super::{PolicyStatus, ResourceStatus, StatusEvaluator};
use crate::api::karmada::{Policy, PolicyRef};
use crate::api::{GroupKind, LabelSelector, ObjectKey};
use crate::karmada::Fleet;
use crate::parallel;

/// In every variant, no namespace means all of them, and what is cluster-scoped comes along.
#[derive(Debug, Clone)]
pub enum Focus {
    Policies(PolicyFilter),
    Bindings {
        namespace: Option<String>,
    },
    /// The policies, the bindings that no policy holds, and every cluster.
    Fleet {
        namespace: Option<String>,
    },
    Named {
        policies: Vec<PolicyRef>,
        resources: Vec<ObjectKey>,
    },
}

#[derive(Debug, Clone, Default)]
pub struct PolicyFilter {
    pub namespace: Option<String>,
    pub kind: Option<GroupKind>,
    pub labels: LabelSelector,
    /// A name must contain one of these, if there are any.
    pub texts: Vec<String>,
}

fn is_within(home: Option<&str>, namespace: Option<&str>) -> bool {
    home.is_none() || namespace.is_none() || home == namespace
}

impl PolicyFilter {
    fn admits(&self, policy: &Policy) -> bool {
        let PolicyRef { namespace, name } = &policy.name;
        is_within(namespace.as_deref(), self.namespace.as_deref())
            && self.kind.as_ref().is_none_or(|kind| *kind == policy.name.kind())
            && self.labels.matches(&policy.meta.labels)
            && self.admits_name(name)
    }

    pub fn admits_name(&self, name: &str) -> bool {
        self.texts.is_empty() || self.texts.iter().any(|text| name.contains(&text.to_lowercase()))
    }
}

impl Focus {
    pub fn policy(name: &PolicyRef) -> Self {
        Self::Named { policies: vec![name.clone()], resources: Vec::new() }
    }

    /// One policy or one resource.
    pub fn one(key: &ObjectKey) -> Self {
        match PolicyRef::from_key(key) {
            Some(policy) => Self::policy(&policy),
            None => Self::Named { policies: Vec::new(), resources: vec![key.clone()] },
        }
    }

    /// The policies in focus that exist.
    pub fn policies<'a>(&self, fleet: &'a Fleet) -> Vec<&'a Policy> {
        let policies = match self {
            Self::Policies(filter) => {
                fleet.policies.values().filter(|policy| filter.admits(policy)).collect()
            }
            Self::Named { policies, .. } => {
                policies.iter().filter_map(|name| fleet.policies.get(name)).collect()
            }
            Self::Bindings { .. } => Vec::new(),
            Self::Fleet { namespace } => {
                let is_near = |policy: &&Arc<Policy>| {
                    is_within(policy.name.namespace.as_deref(), namespace.as_deref())
                };
                fleet.policies.values().filter(is_near).collect()
            }
        };
        policies.into_iter().map(|policy| &**policy).collect()
    }
}

#[derive(Debug, Default)]
pub struct Statuses<'a> {
    pub policies: Vec<PolicyStatus<'a>>,
    /// The resources that are in focus by themselves, and their dependencies.
    pub standalone: Vec<ResourceStatus<'a>>,
    /// The dependencies of those that do not exist.
    pub missing: BTreeSet<ObjectKey>,
}

impl<'a> Statuses<'a> {
    pub fn resources(&self) -> impl Iterator<Item = &ResourceStatus<'a>> {
        let of_policies =
            self.policies.iter().flat_map(|policy| policy.resources.iter().chain(&policy.released));
        of_policies.chain(&self.standalone)
    }
}

impl<'a> StatusEvaluator<'a> {
    /// As [`Self::evaluate`], but a list of policies comes in parts, to spare memory. Each is just
    /// long enough to be worth threads.
    pub fn evaluate_in_parts(&self, focus: &Focus) -> impl Iterator<Item = Statuses<'a>> {
        let Focus::Policies(_) = focus else {
            return Either::Left(iter::once(self.evaluate(focus)));
        };
        let mut policies = focus.policies(self.fleet).into_iter();
        Either::Right(iter::from_fn(move || {
            let part = policies.by_ref().take(parallel::WORTH_THREADS).collect_vec();
            let policies = parallel::map(&part, |policy| self.policy(policy));
            (!part.is_empty()).then(|| Statuses { policies, ..Statuses::default() })
        }))
    }

    pub fn evaluate(&self, focus: &Focus) -> Statuses<'a> {
        let policies = parallel::map(&focus.policies(self.fleet), |policy| self.policy(policy));
        let mut statuses = Statuses { policies, ..Statuses::default() };
        match focus {
            Focus::Policies(_) => {}
            Focus::Bindings { namespace } | Focus::Fleet { namespace } => {
                let is_near =
                    |key: &ObjectKey| is_within(key.namespace.as_deref(), namespace.as_deref());
                for policy in &mut statuses.policies {
                    policy.resources.retain(|resource| is_near(&resource.key));
                }
                let held: HashSet<_> = statuses.resources().map(|resource| &resource.key).collect();
                let keys =
                    self.fleet.bindings.keys().filter(|key| is_near(key) && !held.contains(key));
                statuses.standalone = parallel::map(&keys.collect_vec(), |key| self.resource(key));
            }
            Focus::Named { resources, .. } => {
                statuses.standalone =
                    resources.iter().unique().map(|key| self.resource(key)).collect();
                statuses.missing = self.add_dependencies(&mut statuses.standalone);
            }
        }
        statuses
    }
}
