//! Saved objects, standing in for a server.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::file_error::cannot_read;
use super::files::{self, Loaded, folder};
use super::save::MEMBERS;
use super::{Need, demo};
use crate::api::{Catalog, Coverage, GroupKind, Object, ObjectKey, ServedKind, Store};
use crate::error::{ErrorKind, Problem};

/// The document in which `snapshot` records what the objects alone cannot say.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SnapshotInfo {
    pub format_version: u32,
    pub taken_at: Option<Timestamp>,
    pub discovery: Option<Vec<ServedKind>>,
    pub forbidden: Vec<GroupKind>,
    /// What the files lacked, in a snapshot that was made from files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_saved: Vec<GroupKind>,
    /// Whether it was made from files that did not record what was saved.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// In a member: the kinds of which it holds the objects that are named like a template.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<GroupKind>,
    /// In a control plane: what was known of its release, gates and flags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<serde_json::Value>,
}

impl SnapshotInfo {
    pub const API_VERSION: &str = "kubectl-propagate/v1";
    pub const KIND: &str = "SnapshotInfo";
    pub const FORMAT_VERSION: u32 = 1;
}

enum Origin {
    Path(PathBuf),
    Demo,
    Memory,
}

const IN_MEMORY: &str = "the snapshot in memory";

pub struct Snapshot {
    origin: Origin,
    store: Store,
    catalog: Catalog,
    taken_at: Option<Timestamp>,
    copies: Vec<GroupKind>,
    profile: Option<serde_json::Value>,
    /// What was skipped while reading.
    pub warnings: Vec<String>,
}

impl Snapshot {
    /// Reads a file or a folder.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(Origin::Path(path.into()), files::read_path(path)?)
    }

    pub fn demo() -> Result<Self> {
        Self::new(Origin::Demo, files::read_text("the demo", demo::KARMADA.into())?)
    }

    pub fn from_text(text: String) -> Result<Self> {
        Self::new(Origin::Memory, files::read_text(IN_MEMORY, text)?)
    }

    pub fn from_values(objects: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let items = objects.into_iter().map(|object| serde_json::to_string(&object));
        let items: Vec<_> = items.try_collect().map_err(|cause| cannot_read(IN_MEMORY, cause))?;
        // An object on each line, so that the line in a warning is the object's position.
        Self::from_text(format!(
            r#"{{"apiVersion":"v1","kind":"List","items":[{}]}}"#,
            items.join(",\n")
        ))
    }

    fn new(origin: Origin, loaded: Loaded) -> Result<Self> {
        let (not_saved, Loaded { objects, warnings, namespaces_left_out, .. }) =
            (loaded.not_saved(), loaded);
        let warnings = namespaces_left_out.into_iter().chain(warnings).collect();
        let mut store: Store = objects.into_iter().collect();
        let record = GroupKind::of(SnapshotInfo::API_VERSION, SnapshotInfo::KIND);
        let invalid = |message: String| Problem::new(message).of_kind(ErrorKind::InvalidInput);
        let info = store.all(&record).first().map(Object::decode::<SnapshotInfo>).transpose();
        let info = info.map_err(|cause| invalid(cause.to_string()))?;
        if info.as_ref().is_none_or(|info| info.partial) {
            store.mark_partial();
        }
        let info = info.unwrap_or_default();
        if info.format_version > SnapshotInfo::FORMAT_VERSION {
            let message = format!("the snapshot has the newer format {}", info.format_version);
            return Err(invalid(message).hint("upgrade kubectl-propagate to open it").into());
        }
        info.forbidden.iter().for_each(|kind| store.forbid(kind));
        not_saved.iter().chain(&info.not_saved).for_each(|kind| store.mark_not_saved(kind));
        let mut catalog = info.discovery.map_or_else(Catalog::built_in, Catalog::discovered);
        let present = store.kinds().filter(|kind| **kind != record);
        for object in present.filter_map(|kind| store.all(kind).first()) {
            catalog.learn(ServedKind::guessed_from(object));
        }
        Ok(Self {
            origin,
            store,
            catalog,
            taken_at: info.taken_at,
            copies: info.copies,
            profile: info.profile,
            warnings,
        })
    }

    pub fn load(&self, needs: &[Need]) -> Store {
        let mut loaded = Store::default();
        if self.store.may_be_partial() {
            loaded.mark_partial();
        }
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
            match self.store.coverage(kind) {
                Coverage::Forbidden => loaded.forbid(kind),
                Coverage::NotSaved => loaded.mark_not_saved(kind),
                Coverage::Loaded | Coverage::NotRequested => {}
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
                scope.wants(object) && labels.as_ref().is_ok_and(|labels| selector.matches(labels))
            })
        };
        self.store.all(kind).iter().filter(is_wanted).collect()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The kinds of which a member's copies of templates were saved.
    pub fn kinds_of_copies(&self) -> &[GroupKind] {
        &self.copies
    }

    pub fn profile(&self) -> Option<&serde_json::Value> {
        self.profile.as_ref()
    }

    pub fn has_any(&self, kind: &GroupKind) -> bool {
        !self.store.all(kind).is_empty()
    }

    pub fn taken_at(&self) -> Option<Timestamp> {
        self.taken_at
    }

    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Path(path) => format!("snapshot \"{}\"", path.display()),
            Origin::Demo => "the demo".into(),
            Origin::Memory => IN_MEMORY.into(),
        }
    }

    pub fn default_namespace(&self) -> &'static str {
        match self.origin {
            Origin::Path(_) | Origin::Memory => "default",
            Origin::Demo => demo::NAMESPACE,
        }
    }

    /// Whether any member was saved with it.
    pub fn has_members(&self) -> bool {
        match &self.origin {
            Origin::Memory => false,
            Origin::Demo => true,
            Origin::Path(path) => path.join(MEMBERS).is_dir(),
        }
    }

    pub fn member(&self, name: &str) -> Result<Snapshot> {
        let missing = || {
            Problem::new(format!("{} holds no objects of member {name}", self.name()))
                .of_kind(ErrorKind::NotFound)
        };
        let mut member = match &self.origin {
            Origin::Memory => return Err(missing().into()),
            Origin::Demo => {
                let (_, text) =
                    demo::MEMBERS.iter().find(|(member, _)| *member == name).ok_or_else(missing)?;
                Self::new(Origin::Demo, files::read_text(name, (*text).into())?)?
            }
            Origin::Path(path) => {
                // The name is compared with what is there and never joined to a path.
                let members = path.join(MEMBERS);
                let entries = if members.is_dir() { folder::entries(&members)? } else { vec![] };
                let is_its_file = |file: &&PathBuf| {
                    !file.is_dir()
                        && folder::stem(file).is_some_and(|stem| stem.as_os_str() == name)
                };
                let is_its_folder =
                    |entry: &&PathBuf| entry.is_dir() && entry.file_name() == Some(name.as_ref());
                let member_files = entries.iter().filter(is_its_file).cloned().collect_vec();
                match member_files.first() {
                    Some(first) => {
                        Self::new(Origin::Path(first.clone()), files::read_files(&member_files)?)?
                    }
                    None => Self::open(entries.iter().find(is_its_folder).ok_or_else(missing)?)?,
                }
            }
        };
        member.taken_at = member.taken_at.or(self.taken_at);
        Ok(member)
    }
}
