//! Indexes that narrow a search by label. They only offer candidates: callers test each one.

use std::collections::BTreeMap;

use compact_str::CompactString;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::objects::{ControllerId, Pod, PodId, TermRole};
use crate::api::{HashIndex, LabelSelector, Labels};

/// Finds the selectors that may match given labels.
#[derive(Debug, Clone)]
pub struct SelectorIndex<T> {
    by_label: HashIndex<T>,
    /// Those that require no one label.
    loose: HashIndex<T>,
}

impl<T> Default for SelectorIndex<T> {
    fn default() -> Self {
        Self { by_label: HashIndex::default(), loose: HashIndex::default() }
    }
}

impl<T: Copy + Ord> SelectorIndex<T> {
    /// Files a selector that applies in one namespace, or in several.
    pub fn insert(&mut self, namespace: Option<&str>, selector: &LabelSelector, id: T) {
        match selector.required_labels().next() {
            Some(label) => self.by_label.insert((namespace, label), id),
            None => self.loose.insert(namespace, id),
        }
    }

    /// In order, each once.
    pub fn candidates(&self, namespace: &str, labels: &Labels) -> impl Iterator<Item = T> + use<T> {
        let mut found = Vec::new();
        self.lists(namespace, labels).for_each(|list| found.extend_from_slice(list));
        // The stable sort merges runs that are in order already, and the unstable one does not.
        found.sort();
        found.into_iter().dedup()
    }

    fn has_candidates(&self, namespace: &str, labels: &Labels) -> bool {
        self.lists(namespace, labels).any(|list| !list.is_empty())
    }

    fn lists(&self, namespace: &str, labels: &Labels) -> impl Iterator<Item = &[T]> {
        [Some(namespace), None].into_iter().flat_map(move |scope| {
            let by_label = labels.iter().map(move |label| self.by_label.get((scope, label)));
            by_label.chain([self.loose.get(scope)])
        })
    }
}

/// One of a pod's terms about other pods.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TermId {
    pub holder: PodId,
    pub position: usize,
}

/// Finds pods by what they are, and by what their affinity terms are about.
#[derive(Debug, Clone, Default)]
pub struct PodIndex {
    all: Vec<PodId>,
    by_namespace: HashIndex<PodId>,
    by_label: HashIndex<PodId>,
    by_controller: FxHashMap<ControllerId, Vec<PodId>>,
    by_required_anti_affinity: SelectorIndex<PodId>,
    /// By topology key.
    terms: BTreeMap<CompactString, SelectorIndex<TermId>>,
}

impl PodIndex {
    pub fn insert(&mut self, id: PodId, pod: &Pod) {
        self.all.push(id);
        self.by_namespace.insert(pod.namespace.as_str(), id);
        pod.labels.iter().for_each(|label| self.by_label.insert(label, id));
        if let Some(controller) = pod.controller {
            self.by_controller.entry(controller).or_default().push(id);
        }
        for (position, (term, role)) in pod.spec().affinity.pod_terms_with_roles().enumerate() {
            let Some(selector) = &term.label_selector else { continue };
            let namespace = term.scope(&pod.namespace);
            let terms = self.terms.entry(term.topology_key.as_str().into()).or_default();
            terms.insert(namespace, selector, TermId { holder: id, position });
            if role == TermRole::RequiredAntiAffinity {
                self.by_required_anti_affinity.insert(namespace, selector, id);
            }
        }
    }

    pub fn all(&self) -> &[PodId] {
        &self.all
    }

    /// The shortest list that holds every pod which the selector matches in the namespace.
    pub fn candidates(&self, namespace: Option<&str>, selector: &LabelSelector) -> &[PodId] {
        let scope = namespace.map_or(&self.all[..], |name| self.by_namespace.get(name));
        let lists = selector.required_labels().map(|label| self.by_label.get(label));
        lists.fold(scope, |best, list| if list.len() < best.len() { list } else { best })
    }

    pub fn controlled_by(&self, controller: ControllerId) -> &[PodId] {
        self.by_controller.get(&controller).map_or(&[], Vec::as_slice)
    }

    /// The pods that may have a required anti-affinity term about `pod`.
    pub fn may_repel(&self, pod: &Pod) -> impl Iterator<Item = PodId> + use<> {
        self.by_required_anti_affinity.candidates(&pod.namespace, &pod.labels)
    }

    /// The topology keys of the terms that may be about `pod`.
    pub fn keys_of_terms_about(&self, pod: &Pod) -> impl Iterator<Item = &str> {
        let terms = self.terms.iter();
        let terms = terms.filter(|(_, terms)| terms.has_candidates(&pod.namespace, &pod.labels));
        terms.map(|(key, _)| key.as_str())
    }

    /// The terms with this topology key that may be about `pod`.
    pub fn terms_about(&self, pod: &Pod, key: &str) -> impl Iterator<Item = TermId> + use<> {
        let terms = self.terms.get(key);
        terms.map(|terms| terms.candidates(&pod.namespace, &pod.labels)).into_iter().flatten()
    }
}
