//! A control plane's objects, decoded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::indexed_map::{IndexedMap, Tag};
use super::interpreters::{Interpreters, NoAnswer, Operation};
use super::members::Members;
use super::overrides::Overrides;
use super::scheduler::Estimator;
use super::{Demand, Profile, Template};
use crate::api::karmada::{Behaviour, EvictionTask, PurgeMode, is_watched};
use crate::api::karmada::{Binding, Cluster, Policy, PolicyRef};
use crate::api::{GroupKind, Object, ObjectKey, Store, Unreadable, kinds};
use crate::command::SourceFlags;
use crate::parallel;

/// Objects are shared, so a plan can copy the fleet cheaply and change the copy.
#[derive(Debug, Clone, Default)]
pub struct Fleet {
    pub profile: Profile,
    pub clusters: BTreeMap<String, Arc<Cluster>>,
    pub policies: BTreeMap<PolicyRef, Arc<Policy>>,
    pub templates: IndexedMap<Template>,
    /// By the key of their template, which may be gone.
    pub bindings: IndexedMap<Binding>,
    /// Everything that was loaded, and which kinds were forbidden. After an abridged load it lacks
    /// parts of each object, and has only the names of the bindings.
    pub store: Store,
    /// What is in the store but could not be decoded.
    pub unreadable: Vec<Unreadable>,
    /// The namespaces that were loaded, if not all were.
    pub only_namespaces: Option<BTreeSet<String>>,
    pub interpreters: Interpreters,
    /// Empty unless the members were read.
    pub members: Arc<Members>,
    /// The members as their scheduler estimators see them, for those that were read.
    pub estimators: BTreeMap<String, Arc<Estimator>>,
}

impl Fleet {
    pub fn new(profile: Profile, store: Store) -> Self {
        let mut fleet = Self::default();
        fleet.set_profile(profile);
        fleet.absorb(store);
        fleet
    }

    /// Adds what the bindings prove, and reads again whatever the new profile reads otherwise.
    pub fn set_profile(&mut self, profile: Profile) {
        let observed = profile.with_evidence(|evidence| {
            self.bindings.values().for_each(|binding| evidence.observe(binding))
        });
        self.adopt(observed);
    }

    fn adopt(&mut self, profile: Profile) {
        let reads_alike = self.profile.decodes_like(&profile);
        let before = self.interpreters.clone();
        self.profile = profile;
        if !reads_alike {
            self.interpreters.set_profile(&self.profile);
            for cluster in self.clusters.values_mut() {
                Arc::make_mut(cluster).release = self.profile.release();
            }
            self.interpret_again(&before, true);
        }
    }

    /// Brings the templates up to date after a change of the interpreters, which were `before`.
    pub(super) fn interpret_again(&mut self, before: &Interpreters, marks_skips: bool) {
        let is_interpreted = |template: &Template| {
            [before, &self.interpreters]
                .iter()
                .any(|all| !all.is_native(template.api_version(), &template.key.kind))
        };
        let marks_skips = marks_skips && self.profile.skips().is_some();
        let stale =
            self.templates.values().filter(|template| marks_skips || is_interpreted(template));
        let fresh = parallel::map(&stale.collect::<Vec<_>>(), |stale| {
            let mut template = Template::clone(stale);
            template.mark_skips(self.profile.skips());
            if is_interpreted(&template) {
                template.ask(&self.interpreters);
            }
            (template.key.clone(), Arc::new(template))
        });
        self.templates.extend(fresh);
    }

    /// Whether any state could differ by release. For most fleets none can, and then none is asked for.
    pub fn state_depends_on_release(&self) -> bool {
        let has_overrides = Overrides::KINDS.iter().any(|kind| !self.store.all(kind).is_empty());
        let is_special =
            |kind: &GroupKind| *kind == kinds::REPLICA_SET || !Template::is_built_in(kind);
        let mut template_kinds =
            self.store.kinds().filter(|kind| is_watched(kind) && !self.store.all(kind).is_empty());
        template_kinds.any(is_special)
            || (has_overrides && self.clusters.values().any(|cluster| cluster.spec.zones.len() > 1))
    }

    /// Decodes one more stage of loading.
    pub fn absorb(&mut self, stage: Store) {
        let (mut unreadable, before) = (Vec::new(), self.interpreters.clone());
        if self.interpreters.absorb(&stage, &mut unreadable) {
            self.interpret_again(&before, false);
        }
        for mut cluster in stage.decode::<Cluster>(&kinds::CLUSTER, &mut unreadable) {
            cluster.release = self.profile.release();
            self.clusters.insert(cluster.name().to_owned(), Arc::new(cluster));
        }
        for kind in [kinds::POLICY, kinds::CLUSTER_POLICY] {
            let decode = |object: &_| {
                Policy::decode(object).map(|policy| (policy.name.clone(), Arc::new(policy)))
            };
            self.policies.append(
                &mut stage.decode_with(&kind, &mut unreadable, decode).into_iter().collect(),
            );
        }
        for kind in [kinds::BINDING, kinds::CLUSTER_BINDING] {
            let bindings =
                stage.decode_with(&kind, &mut unreadable, |object| self.decode_binding(object));
            let observed = self.profile.with_evidence(|evidence| {
                bindings.iter().for_each(|(_, binding)| evidence.observe(binding))
            });
            self.bindings.extend(bindings);
            self.adopt(observed);
        }
        for kind in stage.kinds().filter(|kind| is_watched(kind)) {
            let decode = |object: &_| {
                self.decode_template(object)
                    .map(|template| (template.key.clone(), Arc::new(template)))
            };
            let templates = stage.decode_with(kind, &mut unreadable, decode);
            self.templates.extend(templates);
        }
        unreadable.retain(|object| !self.unreadable.contains(object));
        self.unreadable.extend(unreadable);
        self.store.merge(stage);
    }

    /// A template, as this installation reads it.
    pub fn decode_template(&self, object: &Object) -> Result<Template, Unreadable> {
        let mut template = Template::decode(object)?;
        template.interpret(&self.interpreters, &self.profile);
        Ok(template)
    }

    pub(super) fn decode_binding(
        &self,
        object: &Object,
    ) -> Result<(ObjectKey, Arc<Binding>), Unreadable> {
        let mut binding: Binding = object.decode()?;
        let tasks = binding.spec.graceful_eviction_tasks.iter_mut();
        let is_obsolete = |_: &&mut EvictionTask| {
            self.profile.has(Behaviour::OldPurgeModesGone)
                && !object.json().contains(r#""Directly""#)
        };
        // `Immediately` decodes as `Directly`, but no longer means it.
        for task in tasks.filter(|task| task.purge_mode == PurgeMode::Directly).filter(is_obsolete)
        {
            task.purge_mode = PurgeMode::Gracefully;
        }
        let policy = binding.claim().and_then(|claim| self.policies.get(&claim.policy));
        if let Some((placement, policy)) = binding.spec.placement.as_mut().zip(policy) {
            placement.share_with(&policy.spec.placement);
        }
        Ok((binding.spec.resource.key(), Arc::new(binding)))
    }

    /// For the commands that a report about this fleet prints.
    pub fn flags(&self) -> &SourceFlags {
        self.store.flags()
    }

    /// The bindings of a namespace, each with the key of its template.
    pub fn bindings_in(
        &self,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = (&ObjectKey, &Binding)> {
        self.bindings.within(namespace)
    }

    /// The templates that carry a policy's marks.
    pub fn claimed_by(&self, policy: &PolicyRef) -> impl Iterator<Item = &Template> {
        let likely = self.templates.candidates([Tag::ClaimedBy(policy)]).into_iter().flatten();
        let templates = likely.map(|(_, template)| template);
        templates.filter(|template| template.claimant().as_ref() == Some(policy))
    }

    /// The replicas and requests of a template. `None` if its interpreter fails, or is unknown.
    pub fn demand<'a>(&self, template: &'a Template) -> Option<&'a Demand> {
        template.demand.as_ref().ok().filter(|_| self.hidden_interpreter(template).is_none())
    }

    /// Why an interpreter must exist that none of the objects accounts for.
    pub fn hidden_interpreter(&self, template: &Template) -> Option<NoAnswer> {
        let (api_version, kind) = (template.api_version(), &template.key.kind);
        let spec = &self.bindings.get(&template.key).filter(|_| !Template::is_built_in(kind))?.spec;
        let operation =
            if spec.components.is_empty() { Operation::Replicas } else { Operation::Components };
        (spec.is_workload() && !self.interpreters.has(operation, api_version, kind)).then(|| {
            NoAnswer::Unknown(format!(
                "its binding has {operation}, from an interpreter that cannot be seen"
            ))
        })
    }
}

impl Template {
    /// The policy that its marks name. Those of a PP mean nothing in another namespace.
    pub fn claimant(&self) -> Option<PolicyRef> {
        let policy = self.claim()?.policy;
        let is_in_reach = policy.is_cluster_scoped()
            || policy.namespace.as_deref() == self.key.namespace.as_deref();
        is_in_reach.then_some(policy)
    }
}

impl From<Store> for Fleet {
    fn from(store: Store) -> Self {
        Self::new(Profile::default(), store)
    }
}
