//! Plays writes into a copy of the fleet, and lets Karmada's controllers settle after each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::edit::Edit;
use super::journal::{Journal, Mishap};
use super::{Change, merge};
use crate::api::karmada::{Binding, Cluster, Policy, PolicyRef, ResourceRef};
use crate::api::{Object, ObjectKey, Unreadable, kinds};
use crate::fleet::webster::TieBreak;
use crate::fleet::{Fleet, Gates, Template, claims};

pub struct Simulation<'a> {
    pub fleet: Fleet,
    pub journal: Journal,
    pub(super) gates: &'a Gates,
    /// Stands in for the UID of a template that does not exist yet.
    pub(super) new_uid: TieBreak,
    /// Templates whose bindings the scheduler has yet to look at.
    pub(super) queue: BTreeSet<ObjectKey>,
    /// Objects as earlier changes left them; `None` once deleted.
    written: BTreeMap<ObjectKey, Option<Value>>,
}

impl<'a> Simulation<'a> {
    pub fn run<'c>(
        fleet: &Fleet,
        changes: impl IntoIterator<Item = &'c Change>,
        gates: &'a Gates,
        new_uid: TieBreak,
    ) -> Self {
        let (journal, queue, written) = Default::default();
        let mut simulation = Self { fleet: fleet.clone(), journal, gates, new_uid, queue, written };
        let mut changes = changes.into_iter().peekable();
        while let Some(change) = changes.next() {
            if let Err(unreadable) = simulation.play(change) {
                simulation.journal.mishaps.push(Mishap::Unreadable(unreadable));
            }
            // Clusters that are drained together are all tainted before anything moves.
            if !matches!((change, changes.peek()), (Change::Taint(..), Some(Change::Taint(..)))) {
                simulation.run_scheduler();
            }
        }
        simulation.distribute_dependencies();
        simulation
    }

    fn play(&mut self, change: &Change) -> Result<(), Unreadable> {
        let key = change.key();
        let stored = match self.written.get(&key) {
            Some(written) => written.clone(),
            None => self.fleet.store.get(&key).map(Object::to_value).transpose()?,
        };
        match (change, stored) {
            (Change::Delete(_), _) => self.delete(&key),
            (Change::Taint(cluster, taint), _) => self.taint(cluster, taint),
            (Change::Apply(manifest) | Change::Replace(manifest), None) => {
                let mut object = manifest.clone();
                if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
                    metadata.retain(|field, _| {
                        ["name", "namespace", "labels", "annotations"].contains(&&**field)
                    });
                }
                self.write(key, object, None)?;
            }
            (Change::Apply(manifest), Some(stored)) => {
                let merged = merge::apply(&stored, manifest, Template::is_built_in(&key.kind));
                let edit = Edit::between(&stored, &merged.object);
                if !merged.three_way && !edit.dropped.is_empty() {
                    self.journal.mishaps.push(Mishap::Dropped(key.clone(), edit.dropped.clone()));
                }
                self.write(key, merged.object, Some(&edit))?;
            }
            (Change::Replace(object), Some(stored)) => {
                self.write(key, object.clone(), Some(&Edit::between(&stored, object)))?;
            }
            (Change::Label(_, labels), Some(stored)) => {
                let labels: BTreeMap<_, _> = labels.iter().cloned().collect();
                let mut object = stored.clone();
                json_patch::merge(&mut object, &json!({"metadata": {"labels": labels}}));
                let edit = Edit::between(&stored, &object);
                self.write(key, object, Some(&edit))?;
            }
            (Change::Label(..), None) => {}
        }
        Ok(())
    }

    /// Stores an object and wakes its controller. `edit` is `None` for a new one.
    fn write(
        &mut self,
        key: ObjectKey,
        value: Value,
        edit: Option<&Edit>,
    ) -> Result<(), Unreadable> {
        let Some(object) = Object::from_value(&value) else { return Ok(()) };
        if key.kind == kinds::REBALANCER {
            self.write_rebalancer(&object, edit.is_none())?;
        } else if edit.is_some_and(|edit| !edit.is_change()) {
            return Ok(());
        } else if PolicyRef::from_key(&key).is_some() {
            self.write_policy(Policy::decode(&object)?);
        } else if is_override(&key) {
            self.fleet.store.add(&key.kind, [object]);
            self.override_written(&key);
        } else if key.kind == kinds::CLUSTER {
            self.write_cluster(object.decode()?);
        } else if claims::is_watched(&key.kind) {
            self.write_template(Template::decode(&object)?, edit);
        }
        self.written.insert(key, Some(value));
        Ok(())
    }

    fn delete(&mut self, key: &ObjectKey) {
        self.written.insert(key.clone(), None);
        if let Some(policy) = PolicyRef::from_key(key) {
            self.delete_policy(&policy);
        } else if is_override(key) {
            self.fleet.store.remove(key);
            self.journal.overrides.insert(key.clone());
        } else if key.kind == kinds::CLUSTER {
            if let Some(mut cluster) =
                self.fleet.clusters.get(&key.name).map(|own| Cluster::clone(own))
            {
                cluster.metadata.deletion_timestamp = Some(Timestamp::MAX);
                self.write_cluster(cluster);
            }
        } else {
            let mut doomed = vec![key.clone()];
            if key.kind == kinds::NAMESPACE {
                doomed.extend(self.fleet.bindings_in(Some(&key.name)).map(|(key, _)| key.clone()));
                doomed.extend(self.fleet.templates_in(Some(&key.name)).map(|own| own.key.clone()));
            }
            for key in doomed {
                self.fleet.templates.remove(&key);
                self.fleet.bindings.remove(&key);
                self.journal.deleted.insert(key.clone());
                self.journal.touched.insert(key);
            }
        }
    }

    fn write_rebalancer(&mut self, object: &Object, is_new: bool) -> Result<(), Unreadable> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Rebalancer {
            spec: Spec,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Spec {
            workloads: Vec<ResourceRef>,
        }
        if !is_new {
            self.journal.mishaps.push(Mishap::RebalancerExists(object.key()));
            return Ok(());
        }
        for key in
            object.decode::<Rebalancer>()?.spec.workloads.iter().map(ResourceRef::key).unique()
        {
            match self.binding_mut(&key) {
                Some(binding) => {
                    binding.spec.reschedule_triggered_at = Some(Timestamp::MAX);
                    self.journal.synced.insert(key.clone());
                    self.queue.insert(key);
                }
                None => self.journal.mishaps.push(Mishap::NothingToRebalance(key)),
            }
        }
        Ok(())
    }

    pub(super) fn binding_mut(&mut self, key: &ObjectKey) -> Option<&mut Binding> {
        let binding = self.fleet.bindings.get_mut(key)?;
        self.journal.touched.insert(key.clone());
        Some(Arc::make_mut(binding))
    }
}

#[cfg(test)]
impl Simulation<'_> {
    /// The fleet as if the changes had been stored, to plan further changes on.
    pub fn into_stored(mut self) -> Fleet {
        for object in self.written.values().flatten().filter_map(Object::from_value) {
            self.fleet.store.add(&object.kind().clone(), [object]);
        }
        self.fleet
    }
}

fn is_override(key: &ObjectKey) -> bool {
    key.kind == kinds::OVERRIDE_POLICY || key.kind == kinds::CLUSTER_OVERRIDE_POLICY
}
