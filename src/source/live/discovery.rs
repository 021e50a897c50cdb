//! What a server serves: two requests, or one more for each API version on an old server.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_with::{DefaultOnNull, serde_as};

use super::Live;
use super::failure::Failure;
use super::list::AT_ONCE;
use super::request::{Request, api_root};
use crate::api::{Catalog, GroupKind, ServedKind};
use crate::error::Problem;

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

static BUILT_IN: LazyLock<Catalog> = LazyLock::new(Catalog::built_in);

pub struct Discovery {
    pub catalog: Catalog,
    /// The kinds that can be listed, watched and deleted.
    pub stored: Vec<GroupKind>,
    /// Groups that are registered, but whose server does not answer.
    pub unavailable: BTreeSet<String>,
}

/// The answer at `/api` or `/apis`, in either format.
#[derive(Deserialize)]
#[serde(tag = "kind")]
enum Index {
    #[serde(rename = "APIGroupDiscoveryList")]
    Aggregated { items: Option<Vec<Group>> },
    #[serde(rename = "APIVersions")]
    OldCore { versions: Vec<String> },
    #[serde(rename = "APIGroupList")]
    OldGroups { groups: Option<Vec<OldGroup>> },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    metadata: Name,
    /// The preferred one is first.
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Name {
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldGroup {
    preferred_version: Option<OldVersion>,
    versions: Vec<OldVersion>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OldVersion {
    group_version: String,
}

#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    #[serde_as(as = "DefaultOnNull")]
    resources: Vec<Resource>,
    freshness: Freshness,
}

#[derive(Default, PartialEq, Deserialize)]
enum Freshness {
    Stale,
    #[default]
    #[serde(other)]
    Current,
}

/// The two formats differ in how they give the name, the kind and the scope.
#[serde_as]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    #[serde(alias = "name")]
    resource: String,
    kind: String,
    response_kind: Option<ResponseKind>,
    namespaced: bool,
    scope: String,
    #[serde_as(as = "DefaultOnNull")]
    short_names: Vec<String>,
    #[serde_as(as = "DefaultOnNull")]
    verbs: Vec<String>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: String,
}

impl Resource {
    fn allows(&self, verb: &str) -> bool {
        self.verbs.iter().any(|own| own == verb)
    }

    /// `None` for a subresource, and for what holds no objects, such as a token review.
    fn served(self, api_version: &str) -> Option<ServedKind> {
        let readable = self.allows("list") && !self.resource.contains('/');
        readable.then(|| ServedKind {
            api_version: api_version.to_owned(),
            kind: self.response_kind.map_or(self.kind, |response| response.kind),
            plural: self.resource,
            short_names: self.short_names,
            namespaced: self.namespaced || self.scope == "Namespaced",
        })
    }
}

impl Discovery {
    /// Of a kind's versions, the first stays.
    fn of(versions: impl Iterator<Item = (String, Version)>) -> Self {
        let (mut kinds, mut stored, mut unavailable) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (api_version, version) in versions {
            if version.freshness == Freshness::Stale {
                unavailable.insert(GroupKind::of(&api_version, "").group.to_string());
            }
            for resource in version.resources {
                let is_stored = resource.allows("watch") && resource.allows("delete");
                let served = resource.served(&api_version);
                stored.extend(served.iter().filter(|_| is_stored).map(ServedKind::group_kind));
                kinds.extend(served);
            }
        }
        // A group that is down still has its kinds: asking for one must fail, not find nothing.
        let is_down = |kind: &&ServedKind| unavailable.contains(kind.group_kind().group.as_str());
        kinds.extend(BUILT_IN.kinds().iter().filter(is_down).cloned());
        let kinds = kinds.into_iter().unique_by(ServedKind::group_kind).collect();
        let stored = stored.into_iter().unique().collect();
        Self { catalog: Catalog::discovered(kinds), stored, unavailable }
    }
}

impl Live {
    pub(super) async fn discovery(&self) -> Result<&Discovery, Failure> {
        let discover = || async {
            let (core, groups) = futures::try_join!(self.versions("/api"), self.versions("/apis"))?;
            Ok(Discovery::of(core.into_iter().chain(groups)))
        };
        self.discovery.get_or_try_init(discover).await
    }

    /// Where a kind most likely is. The usual ones do not wait for discovery.
    pub(super) async fn locate(&self, kind: &GroupKind) -> Result<Option<&ServedKind>, Failure> {
        let discovered = self.discovery.get().and_then(|discovery| discovery.catalog.get(kind));
        match discovered.or_else(|| BUILT_IN.get(kind)) {
            Some(served) => Ok(Some(served)),
            None => self.look_up(kind).await,
        }
    }

    /// Where discovery says that a kind is. `None` is certain: it is not served.
    pub(super) async fn look_up(&self, kind: &GroupKind) -> Result<Option<&ServedKind>, Failure> {
        let discovery = self.discovery().await?;
        let served = discovery.catalog.get(kind);
        if served.is_none() && discovery.unavailable.contains(kind.group.as_str()) {
            let problem = Problem::new(format!("the API {} is unavailable", kind.group));
            return Err(problem.hint("see why with: kubectl get apiservices").into());
        }
        Ok(served)
    }

    /// Each API version under `root`, by name.
    async fn versions(&self, root: &str) -> Result<Vec<(String, Version)>, Failure> {
        let names = match self.read(&Request::get(root.into()).accepting(AGGREGATED)).await? {
            Index::Aggregated { items } => {
                return Ok(items.into_iter().flatten().flat_map(Group::into_versions).collect());
            }
            Index::OldCore { versions } => versions,
            Index::OldGroups { groups } => (groups.into_iter().flatten())
                .flat_map(|group| group.preferred_version.into_iter().chain(group.versions))
                .map(|version| version.group_version)
                .unique()
                .collect(),
        };
        stream::iter(names).map(|name| self.old_version(name)).buffered(AT_ONCE).try_collect().await
    }

    async fn old_version(&self, name: String) -> Result<(String, Version), Failure> {
        match self.read(&Request::get(api_root(&name))).await {
            Ok(version) => Ok((name, version)),
            Err(failure) if failure.code() == Some(401) => Err(failure),
            Err(_) => Ok((name, Version { freshness: Freshness::Stale, ..Version::default() })),
        }
    }

    async fn read<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        self.transport.fetch(request, |text| Ok(serde_json::from_str(&text)?)).await
    }
}

impl Group {
    fn into_versions(self) -> impl Iterator<Item = (String, Version)> {
        self.versions.into_iter().map(move |version| match self.metadata.name.as_str() {
            "" => (version.version.clone(), version),
            group => (format!("{group}/{}", version.version), version),
        })
    }
}
