//! Saved objects, standing in for a server.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{self, Loaded, folder};
use super::{Need, demo};
use crate::api::{Catalog, GroupKind, Object, ObjectKey, ServedKind, Store};
use crate::error::Problem;

/// The document in which `snapshot` records what the objects alone cannot say.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SnapshotInfo {
    pub format_version: u32,
    pub taken_at: Option<Timestamp>,
    pub discovery: Option<Vec<ServedKind>>,
    pub forbidden: Vec<GroupKind>,
}

impl SnapshotInfo {
    pub const API_VERSION: &str = "kubectl-propagate/v1";
    pub const KIND: &str = "SnapshotInfo";
    pub const FORMAT_VERSION: u32 = 1;
}

enum Origin {
    Path(PathBuf),
    Demo,
}

pub struct Snapshot {
    origin: Origin,
    store: Store,
    catalog: Catalog,
    taken_at: Option<Timestamp>,
    /// What was skipped while reading.
    pub warnings: Vec<String>,
}

impl Snapshot {
    /// Reads a file, or the files directly in a folder.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Origin::Path(path.into()), files::read_path(path)?)
    }

    pub fn demo() -> Result<Self> {
        Self::new(Origin::Demo, files::read_text("the demo", demo::KARMADA.into())?)
    }

    fn new(origin: Origin, Loaded { objects, warnings }: Loaded) -> Result<Self> {
        let mut store: Store = objects.into_iter().collect();
        let record = GroupKind::of(SnapshotInfo::API_VERSION, SnapshotInfo::KIND);
        let info: SnapshotInfo =
            store.all(&record).first().map(|info| info.decode()).transpose()?.unwrap_or_default();
        if info.format_version > SnapshotInfo::FORMAT_VERSION {
            let message = format!("the snapshot has the newer format {}", info.format_version);
            return Err(Problem::new(message).hint("upgrade kubectl-propagate to open it").into());
        }
        info.forbidden.iter().for_each(|kind| store.forbid(kind));
        let mut catalog = info.discovery.map_or_else(Catalog::built_in, Catalog::discovered);
        let present = store.kinds().filter(|kind| **kind != record);
        for object in present.filter_map(|kind| store.all(kind).first()) {
            catalog.learn(ServedKind::guessed_from(object));
        }
        Ok(Self { origin, store, catalog, taken_at: info.taken_at, warnings })
    }

    pub fn load(&self, needs: &[Need]) -> Store {
        let mut loaded = Store::default();
        for (kind, needs) in needs.iter().into_group_map_by(|need| &need.kind) {
            let is_everything = |need: &&Need| {
                need.namespace.is_none() && need.name.is_none() && need.labels.is_empty()
            };
            if needs.iter().any(is_everything) {
                loaded.add_from(&self.store, kind);
                continue;
            }
            let (plain, labelled): (Vec<_>, Vec<_>) =
                needs.into_iter().partition(|need| need.labels.is_empty());
            let named = plain
                .into_iter()
                .flat_map(|need| self.candidates(need).iter().filter(|object| need.wants(object)));
            loaded.add(kind, named.chain(self.by_labels(kind, &labelled)).cloned());
            if self.store.forbidden().contains(kind) {
                loaded.forbid(kind);
            }
        }
        loaded
    }

    /// The objects that the index alone cannot rule out.
    fn candidates(&self, need: &Need) -> &[Object] {
        let all = self.store.all(&need.kind);
        let is_namespaced = all.first().is_some_and(|object| object.namespace().is_some());
        match (need.namespace.as_deref().filter(|_| is_namespaced), &need.name) {
            (Some(namespace), Some(name)) => {
                let key = ObjectKey::new(need.kind.clone(), Some(namespace), name);
                self.store.get(&key).map_or(&[], std::slice::from_ref)
            }
            (Some(namespace), None) => self.store.in_namespace(&need.kind, namespace),
            (None, _) => all,
        }
    }

    /// Decodes each object's labels once, however many selectors there are.
    fn by_labels(&self, kind: &GroupKind, needs: &[&Need]) -> Vec<&Object> {
        let split = |&need: &&Need| {
            let mut scope = need.clone();
            let selector = std::mem::take(&mut scope.labels);
            (scope, selector)
        };
        let needs = needs.iter().map(split).collect_vec();
        let is_wanted = |object: &&Object| {
            let labels = LazyCell::new(|| object.labels());
            needs.iter().any(|(scope, selector)| {
                scope.wants(object) && labels.as_ref().is_ok_and(|own| selector.matches(own))
            })
        };
        self.store.all(kind).iter().filter(is_wanted).collect()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn taken_at(&self) -> Option<Timestamp> {
        self.taken_at
    }

    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Path(path) => format!("snapshot \"{}\"", path.display()),
            Origin::Demo => "the demo".into(),
        }
    }

    pub fn default_namespace(&self) -> &'static str {
        match self.origin {
            Origin::Path(_) => "default",
            Origin::Demo => demo::NAMESPACE,
        }
    }

    pub fn member(&self, name: &str) -> Result<Snapshot> {
        let missing = || Problem::new(format!("{} holds no objects of member {name}", self.name()));
        let mut member = match &self.origin {
            Origin::Demo => {
                let (_, text) =
                    demo::MEMBERS.iter().find(|(own, _)| *own == name).with_context(missing)?;
                Self::new(Origin::Demo, files::read_text(name, (*text).into())?)?
            }
            Origin::Path(path) => {
                // The name is compared with what is there and never joined to a path.
                let members = path.join("members");
                let mut own =
                    if members.is_dir() { folder::list(&members, false)? } else { vec![] };
                own.retain(|file| folder::stem(file).is_some_and(|stem| stem.as_os_str() == name));
                let first = own.first().ok_or_else(missing)?;
                Self::new(Origin::Path(first.clone()), files::read_files(&own)?)?
            }
        };
        member.taken_at = member.taken_at.or(self.taken_at);
        Ok(member)
    }
}
