//! The indexes that let each policy be evaluated without scanning the fleet.

use std::collections::HashMap;
use std::sync::Arc;

use compact_str::CompactString;
use itertools::Itertools;

use super::Doubt;
use super::matches::Matches;
use crate::api::karmada::{Binding, Cluster, Policy, PolicyRef, ResourceSelector, Work};
use crate::api::{Event, Object, ObjectKey, kinds};
use crate::karmada::overrides::Overrides;
use crate::karmada::{Fleet, Template};
use crate::parallel;

/// Derives the state of policies and resources from one fleet.
#[derive(Clone)]
pub struct StatusEvaluator<'a> {
    pub fleet: &'a Fleet,
    pub(super) overrides: Arc<Overrides>,
    /// The templates that carry each policy's marks.
    marked: HashMap<PolicyRef, Vec<&'a Template>>,
    pub(super) matches: Arc<Matches<'a>>,
    /// Their positions in the store, by binding id and cluster.
    works: Arc<HashMap<(String, CompactString), usize>>,
    /// The newest attempt to write each binding's Works.
    syncs: Arc<HashMap<ObjectKey, Event>>,
}

/// The indexes of an evaluator that new versions of templates, bindings and Works leave true.
pub(super) struct LastingIndexes {
    overrides: Arc<Overrides>,
    works: Arc<HashMap<(String, CompactString), usize>>,
    syncs: Arc<HashMap<ObjectKey, Event>>,
}

impl<'a> StatusEvaluator<'a> {
    pub const SYNC_FAILED: &'static str = "SyncWorkFailed";
    pub const SYNC_SUCCEEDED: &'static str = "SyncWorkSucceed";

    pub fn new(fleet: &'a Fleet) -> Self {
        // Cheaper than the fleet's index, which also holds every label.
        let templates = fleet.templates.values();
        let marked = templates.filter_map(|template| Some((template.claimant()?, &**template)));
        let addresses = parallel::map(fleet.store.all(&kinds::WORK), Work::address).into_iter();
        let mut works = HashMap::with_capacity(addresses.len());
        works.extend(addresses.enumerate().filter_map(|(position, address)| {
            address.map(|(id, cluster)| ((id, cluster.into()), position))
        }));
        Self {
            fleet,
            overrides: Overrides::decode(&fleet.store).into(),
            marked: marked.into_group_map(),
            matches: Matches::new(fleet).into(),
            works: works.into(),
            syncs: newest_syncs(fleet).into(),
        }
    }

    /// One for these policies alone, made without going through the fleet.
    pub(super) fn for_policies(
        fleet: &'a Fleet,
        policies: &[&Policy],
        indexes: &LastingIndexes,
    ) -> Self {
        let marked = policies
            .iter()
            .map(|policy| (policy.name.clone(), fleet.claimed_by(&policy.name).collect()));
        let LastingIndexes { overrides, works, syncs } = indexes;
        Self {
            fleet,
            marked: marked.collect(),
            matches: Matches::for_few(fleet).into(),
            overrides: overrides.clone(),
            works: works.clone(),
            syncs: syncs.clone(),
        }
    }

    pub(super) fn into_indexes(self) -> LastingIndexes {
        LastingIndexes { overrides: self.overrides, works: self.works, syncs: self.syncs }
    }

    /// One that finds no Work, and so spends nothing on comparing: it doubts whatever rests on one.
    #[must_use]
    pub fn without_works(&self) -> Self {
        Self { works: Arc::default(), ..self.clone() }
    }

    pub(super) fn marked_by(&self, policy: &Policy) -> &[&'a Template] {
        self.marked.get(&policy.name).map_or(&[], Vec::as_slice)
    }

    pub fn work_object(&self, binding: &Binding, cluster: &str) -> Option<&'a Object> {
        let position = self.works.get(&(binding.id()?.1.to_owned(), cluster.into()))?;
        self.fleet.store.all(&kinds::WORK).get(*position)
    }

    /// Why the binding's Works could not be written, if the last attempt failed.
    pub(super) fn sync_failure(&self, binding: &Binding) -> Option<&str> {
        let newest = self.syncs.get(&binding.key())?;
        let failed = newest.reason == Self::SYNC_FAILED && newest.fits_uid(&binding.metadata.uid);
        failed.then_some(&newest.message)
    }

    /// Why the selectors may match templates that cannot be seen.
    pub(super) fn unseen_matches(&self, selectors: &[ResourceSelector]) -> Vec<Doubt> {
        let causes =
            selectors.iter().filter_map(|selector| self.fleet.why_any_unseen(&selector.key()));
        causes.sorted().dedup().map(Doubt::Unseen).collect()
    }

    pub(super) fn cluster(&self, cluster: &str) -> Result<&'a Cluster, Doubt> {
        if let Some(known) = self.fleet.clusters.get(cluster) {
            return Ok(known);
        }
        let unseen = self.fleet.why_unseen(&ObjectKey::new(kinds::CLUSTER, None, cluster));
        Err(Doubt::missing(kinds::CLUSTER, unseen))
    }
}

fn newest_syncs(fleet: &Fleet) -> HashMap<ObjectKey, Event> {
    let events = fleet.store.all(&kinds::EVENT).iter();
    let syncs = events
        .filter(|event| event.json().contains("SyncWork"))
        .filter_map(|event| event.decode::<Event>().ok())
        .filter(|event| {
            [StatusEvaluator::SYNC_FAILED, StatusEvaluator::SYNC_SUCCEEDED]
                .contains(&&*event.reason)
        });
    // Within one second a success wins: a failure that lasts is retried, and so soon is newer.
    syncs
        .into_grouping_map_by(|event| event.involved_object.key())
        .max_by_key(|_, event| (event.last_seen(), event.reason == StatusEvaluator::SYNC_SUCCEEDED))
}
