//! The objects that a command has loaded, by kind and name, and what it could not load.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use super::{GroupKind, Object, ObjectKey, StatedVersion, Unreadable, Unseen};
use crate::command::SourceFlags;
use crate::parallel::{self, WORTH_THREADS};

/// Whether the absence of an object means anything.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    #[default]
    NotRequested,
    /// Everything that was asked for is here. A kind that is not served is loaded, and empty.
    Loaded,
    /// The files that were read do not hold the kind, whether or not the cluster did.
    NotSaved,
    /// At least one request was refused, so objects may be missing.
    Forbidden,
}

#[derive(Debug, Clone, Default)]
struct KindObjects {
    coverage: Coverage,
    /// Sorted by namespace and name, each once. Shared by the stores that hold the same ones.
    objects: Arc<Vec<Object>>,
}

#[derive(Debug, Clone, Default)]
pub struct Store {
    by_kind: BTreeMap<GroupKind, KindObjects>,
    flags: SourceFlags,
    may_be_partial: bool,
    /// Of the cluster that the objects are from.
    pub version: StatedVersion,
}

fn position(object: &Object) -> (Option<&str>, &str) {
    (object.namespace(), object.name())
}

impl Store {
    /// Adds objects of one kind and marks it loaded. Of two with one name, the later stays.
    pub fn add(&mut self, kind: &GroupKind, objects: impl IntoIterator<Item = Object>) {
        let of_kind = self.by_kind.entry(kind.clone()).or_default();
        of_kind.coverage = of_kind.coverage.max(Coverage::Loaded);
        let mut objects = objects.into_iter().peekable();
        if objects.peek().is_none() {
            return;
        }
        let all = Arc::make_mut(&mut of_kind.objects);
        all.extend(objects);
        let order = |a: &Object, b: &Object| position(a).cmp(&position(b));
        if all.len() < WORTH_THREADS {
            all.sort_by(order)
        } else {
            all.par_sort_by(order)
        }
        all.dedup_by(|later, earlier| {
            let same = position(later) == position(earlier);
            if same {
                std::mem::swap(later, earlier);
            }
            same
        });
    }

    /// Adds all that `other` has of one kind and marks it loaded, if possible without copying.
    pub fn add_from(&mut self, other: &Store, kind: &GroupKind) {
        let KindObjects { coverage, objects } =
            other.by_kind.get(kind).cloned().unwrap_or_default();
        let of_kind = self.by_kind.entry(kind.clone()).or_default();
        of_kind.coverage = of_kind.coverage.max(coverage).max(Coverage::Loaded);
        if of_kind.objects.is_empty() {
            of_kind.objects = objects;
        } else {
            self.add(kind, objects.iter().cloned());
        }
    }

    /// Puts a new version in the place of an object, and gives the old one. It adds nothing.
    pub fn replace(&mut self, object: Object) -> Option<Object> {
        let all = Arc::make_mut(&mut self.by_kind.get_mut(object.kind())?.objects);
        let index = all.binary_search_by(|other| position(other).cmp(&position(&object))).ok()?;
        Some(std::mem::replace(all.get_mut(index)?, object))
    }

    pub fn remove(&mut self, key: &ObjectKey) {
        if let Some(of_kind) = self.by_kind.get_mut(&key.kind) {
            Arc::make_mut(&mut of_kind.objects)
                .retain(|object| position(object) != (key.namespace.as_deref(), &key.name));
        }
    }

    /// Frees the JSON of a kind's objects. They are still known to exist.
    pub fn keep_only_names(&mut self, kind: &GroupKind) {
        let Some(of_kind) = self.by_kind.get_mut(kind) else { return };
        let empty = Arc::new("{}".to_owned());
        for object in Arc::make_mut(&mut of_kind.objects) {
            *object = object.with_json(Arc::clone(&empty));
        }
    }

    pub fn forbid(&mut self, kind: &GroupKind) {
        self.by_kind.entry(kind.clone()).or_default().coverage = Coverage::Forbidden;
    }

    pub fn mark_not_saved(&mut self, kind: &GroupKind) {
        let of_kind = self.by_kind.entry(kind.clone()).or_default();
        of_kind.coverage = of_kind.coverage.max(Coverage::NotSaved);
    }

    pub fn mark_partial(&mut self) {
        self.may_be_partial = true;
    }

    /// Whether the objects come from files that do not record what was saved. There, an object
    /// that another refers to may have been left out. A server, or such a record, is believed.
    pub fn may_be_partial(&self) -> bool {
        self.may_be_partial
    }

    /// Takes in a later stage of loading.
    pub fn merge(&mut self, other: Store) {
        other.kinds().for_each(|kind| self.add_from(&other, kind));
        self.may_be_partial |= other.may_be_partial;
        if self.flags == SourceFlags::default() {
            self.flags = other.flags;
        }
    }

    #[must_use]
    pub fn with_flags(self, flags: SourceFlags) -> Self {
        Self { flags, ..self }
    }

    /// The flags that select the source of these objects.
    pub fn flags(&self) -> &SourceFlags {
        &self.flags
    }

    /// Why objects of a kind may be missing although they were asked for.
    pub fn why_unseen(&self, kind: &GroupKind) -> Option<Unseen> {
        match self.coverage(kind) {
            Coverage::Forbidden => Some(Unseen::Forbidden(kind.clone())),
            Coverage::NotSaved => Some(Unseen::NotSaved(kind.clone())),
            Coverage::Loaded | Coverage::NotRequested => None,
        }
    }

    pub fn unseen_kinds(&self) -> impl Iterator<Item = Unseen> {
        self.kinds().filter_map(|kind| self.why_unseen(kind))
    }

    pub fn coverage(&self, kind: &GroupKind) -> Coverage {
        self.by_kind.get(kind).map(|of_kind| of_kind.coverage).unwrap_or_default()
    }

    /// Every kind that was asked for.
    pub fn kinds(&self) -> impl Iterator<Item = &GroupKind> {
        self.by_kind.keys()
    }

    pub fn forbidden(&self) -> impl Iterator<Item = &GroupKind> {
        self.kinds().filter(|kind| self.coverage(kind) == Coverage::Forbidden)
    }

    /// The objects of a kind, sorted by namespace and name.
    pub fn all(&self, kind: &GroupKind) -> &[Object] {
        self.by_kind.get(kind).map_or(&[], |of_kind| &of_kind.objects)
    }

    pub fn in_namespace(&self, kind: &GroupKind, namespace: &str) -> &[Object] {
        let all = self.all(kind);
        let start = all.partition_point(|object| object.namespace() < Some(namespace));
        let end = all.partition_point(|object| object.namespace() <= Some(namespace));
        &all[start..end]
    }

    pub fn get(&self, key: &ObjectKey) -> Option<&Object> {
        let (all, wanted) = (self.all(&key.kind), (key.namespace.as_deref(), key.name.as_str()));
        all.get(all.binary_search_by(|object| position(object).cmp(&wanted)).ok()?)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.by_kind.values().flat_map(|of_kind| of_kind.objects.iter())
    }

    /// Decodes a kind, in order. An odd object goes to `unreadable` and does not fail the rest.
    pub fn decode<T: DeserializeOwned + Send>(
        &self,
        kind: &GroupKind,
        unreadable: &mut Vec<Unreadable>,
    ) -> Vec<T> {
        self.decode_with(kind, unreadable, Object::decode)
    }

    /// As [`Store::decode`], for types that are more than their JSON.
    pub fn decode_with<T: Send>(
        &self,
        kind: &GroupKind,
        unreadable: &mut Vec<Unreadable>,
        decode: impl Fn(&Object) -> Result<T, Unreadable> + Send + Sync,
    ) -> Vec<T> {
        let objects = self.all(kind);
        let kilobytes = objects.iter().map(|object| object.json().len().div_ceil(1000)).sum();
        parallel::map_heavy(kilobytes, objects, decode)
            .into_iter()
            .filter_map(|result| result.map_err(|e| unreadable.push(e)).ok())
            .collect()
    }
}

impl FromIterator<Object> for Store {
    fn from_iter<I: IntoIterator<Item = Object>>(objects: I) -> Self {
        let mut by_kind: BTreeMap<GroupKind, Vec<Object>> = BTreeMap::new();
        for object in objects {
            match by_kind.get_mut(object.kind()) {
                Some(others) => others.push(object),
                None => _ = by_kind.insert(object.kind().clone(), vec![object]),
            }
        }
        let mut store = Self::default();
        by_kind.into_iter().for_each(|(kind, objects)| store.add(&kind, objects));
        store
    }
}

#[cfg(test)]
impl Store {
    /// A store of the objects in a stream of YAML documents.
    pub fn from_yaml(yaml: &str) -> Self {
        let values: Vec<serde_json::Value> = serde_saphyr::from_str_multiple(yaml).unwrap();
        values.iter().map(|value| Object::from_value(value).unwrap()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::kinds::{NODE, POD, SECRET};

    fn pod(namespace: &str, name: &str, uid: &str) -> String {
        let metadata = format!("{{namespace: {namespace}, name: {name}, uid: {uid}}}");
        format!("---\n{{apiVersion: v1, kind: Pod, metadata: {metadata}}}\n")
    }

    #[test]
    fn the_later_of_two_copies_stays() {
        let pods = [pod("b", "x", "old"), pod("a", "z", "u"), pod("b", "x", "new")];
        let store = Store::from_yaml(&pods.concat());
        assert_eq!(store.all(&POD).len(), 2);
        assert_eq!(store.in_namespace(&POD, "b")[0].meta().unwrap().uid, "new");
        assert!(store.get(&ObjectKey::new(POD, Some("a"), "z")).is_some());
    }

    #[test]
    fn a_refusal_is_remembered_through_later_stages() {
        let mut store = Store::default();
        store.forbid(&POD);
        store.add(&NODE, []);
        store.merge(Store::from_yaml(&pod("a", "x", "u")));
        let coverage = [POD, NODE, SECRET].map(|kind| store.coverage(&kind));
        assert_eq!(coverage, [Coverage::Forbidden, Coverage::Loaded, Coverage::NotRequested]);
    }
}
