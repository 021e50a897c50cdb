//! Turns needs into gets and paged lists.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use kube::core::params::{GetParams, ListParams};

use super::Live;
use super::failure::{Failure, Status};
use super::page::{self, Page};
use super::request::{self, Request, is_segment};
use crate::api::{GroupKind, Object, ObjectType, ServedKind, Store};
use crate::error::Problem;
use crate::source::Need;
use crate::words;

/// Each request in flight takes a connection of its own.
pub const AT_ONCE: usize = 8;

/// Unlike kube's, these headers let a server that cannot strip objects send them whole.
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
pub const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// A need, and where the server keeps its kind.
pub struct Query {
    pub need: Need,
    pub of_type: Arc<ObjectType>,
    served: ServedKind,
}

/// Everything that a query matched at one moment.
pub struct Listing {
    pub query: Query,
    pub objects: Vec<Object>,
    pub resource_version: String,
}

impl Query {
    fn new(need: &Need, served: &ServedKind) -> Self {
        let of_type = ObjectType::new(&served.api_version, &served.kind);
        Self { need: need.clone(), of_type, served: served.clone() }
    }

    pub fn collection(&self) -> kube::core::Request {
        let namespace = self.need.namespace.as_deref().filter(|name| is_segment(name));
        request::collection(&self.served, namespace)
    }

    /// The selectors, for a list in pages of `limit` objects, or with 0 in one piece.
    pub fn params(&self, limit: u32) -> ListParams {
        let Need { name, labels, fields, .. } = &self.need;
        let escape =
            |value: &str| value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let fields = fields.iter().map(|(path, value)| (*path, value));
        let fields = name.iter().map(|name| ("metadata.name", name)).chain(fields);
        let fields = fields.map(|(path, value)| format!("{path}={}", escape(value))).join(",");
        let labels = labels.is_well_formed().then(|| labels.to_string());
        ListParams {
            label_selector: labels.filter(|selector| !selector.is_empty()),
            field_selector: Some(fields).filter(|selector| !selector.is_empty()),
            limit: Some(limit).filter(|limit| *limit > 0),
            ..ListParams::default()
        }
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self::new(&self.need.clone().within(Some(namespace)), &self.served)
    }

    /// Makes the checks that [`Self::params`] could not leave to the server.
    pub fn admits(&self, object: &Object) -> bool {
        let Need { namespace, labels, .. } = &self.need;
        (labels.is_well_formed() && namespace.as_deref().is_none_or(is_segment))
            || self.need.wants(object)
    }

    /// The name of the one object that can match, if a get can fetch it.
    fn only_name(&self) -> Option<&str> {
        let name = self.need.name.as_deref().filter(|name| is_segment(name))?;
        let has_namespace = self.need.namespace.as_deref().is_some_and(is_segment);
        (has_namespace || !self.served.namespaced).then_some(name)
    }
}

impl Live {
    pub(super) async fn load_all(&self, needs: &[Need]) -> Result<Store, Problem> {
        let fetch = async |need| match self.fetch(need).await {
            Ok(objects) => Ok((need, Some(objects))),
            Err(failure) if failure.status().is_some_and(Status::forbids_a_kind) => {
                Ok((need, None))
            }
            Err(failure) => Err(self.cannot("read", need, &failure)),
        };
        let fetches = stream::iter(Need::distinct(needs)).map(fetch).buffer_unordered(AT_ONCE);
        Ok(store_of(fetches.try_collect().await?))
    }

    pub(super) fn cannot(&self, verb: &str, need: &Need, failure: &Failure) -> Problem {
        self.transport.explain(&format!("{verb} {need}"), failure)
    }

    /// For one object it tries a get and then a list by name, since a user may have only one verb.
    async fn fetch(&self, need: &Need) -> Result<Vec<Object>, Failure> {
        let Some(served) = self.locate(&need.kind).await? else { return Ok(Vec::new()) };
        let query = Query::new(need, served);
        if let Some(name) = query.only_name() {
            let accept = if need.metadata_only { METADATA } else { request::JSON };
            let get = Request::new(query.collection().get(name, &GetParams::default()))?
                .accepting(accept);
            let is_absent =
                |status: &Status| status.code == 404 && status.details.kind == served.plural;
            match self.transport.fetch(&get, |text| page::object(text, &query.of_type)).await {
                Ok(object) => {
                    return Ok(Vec::from_iter(Some(object).filter(|object| need.wants(object))));
                }
                Err(failure) if failure.status().is_some_and(is_absent) => return Ok(Vec::new()),
                Err(failure) if matches!(failure.code(), Some(403 | 404)) => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(self.list(need).await?.map(|listing| listing.objects).unwrap_or_default())
    }

    pub(super) async fn count_all(&self, kind: &GroupKind) -> Option<usize> {
        let query =
            Query::new(&Need::all(kind.clone()).metadata_only(), self.locate(kind).await.ok()??);
        let Page { objects, position, .. } = self.page(&query, &query.params(1)).await.ok()?;
        usize::try_from(position.remaining_item_count?).ok()?.checked_add(objects.len())
    }

    /// `None` if the kind is not served.
    pub(super) async fn list(&self, need: &Need) -> Result<Option<Listing>, Failure> {
        let Some(likely) = self.locate(&need.kind).await? else { return Ok(None) };
        match self.list_whole(need, likely).await {
            Err(failure) if failure.code() == Some(404) => match self.look_up(&need.kind).await? {
                Some(served) if served.api_version == likely.api_version => Err(failure),
                Some(served) => self.list_whole(need, served).await.map(Some),
                None => Ok(None),
            },
            listed => listed.map(Some),
        }
    }

    /// Starts again when the server has forgotten the moment of the first page: pages of two
    /// moments would not be a list. The last try is in one piece, which cannot expire.
    async fn list_whole(&self, need: &Need, served: &ServedKind) -> Result<Listing, Failure> {
        let chunk_size = self.transport.session().settings.chunk_size;
        for _ in 0..2 {
            match self.list_pages(Query::new(need, served), chunk_size).await {
                Err(failure) if failure.code() == Some(410) => {}
                listed => return listed,
            }
        }
        self.list_pages(Query::new(need, served), 0).await
    }

    async fn list_pages(&self, query: Query, limit: u32) -> Result<Listing, Failure> {
        let params = query.params(limit);
        let first = self.page(&query, &params).await?;
        let resource_version = first.position.resource_version.clone();
        let objects = match self.rest_by_namespace(&query, &first).await {
            Some(rest) => first.objects.into_iter().chain(rest).collect(),
            None => self.page_on(&query, &params, first).await?,
        };
        Ok(Listing { query, objects, resource_version })
    }

    /// The objects of this page and of all that follow it.
    pub(super) async fn page_on(
        &self,
        query: &Query,
        params: &ListParams,
        Page { mut objects, mut position, .. }: Page,
    ) -> Result<Vec<Object>, Failure> {
        while let Some(token) = position.next.filter(|next| !next.is_empty()) {
            let page = self.page(query, &params.clone().continue_token(&token)).await?;
            if page.position.next == Some(token) {
                return Err(Failure::Malformed);
            }
            objects.extend(page.objects);
            position = page.position;
        }
        Ok(objects)
    }

    pub(super) async fn page(&self, query: &Query, params: &ListParams) -> Result<Page, Failure> {
        let accept = if query.need.metadata_only { METADATA_LIST } else { request::JSON };
        let request = Request::new(query.collection().list(params))?.accepting(accept);
        let mut page =
            self.transport.fetch(&request, |text| Page::read(text, &query.of_type)).await?;
        if page.nameless > 0 {
            let (items, need) = (words::count(page.nameless, "item"), &query.need);
            self.transport.session().warn(&format!("skipped {items} with no name among {need}"));
        }
        let admitted = page.objects.into_iter().filter(|object| query.admits(object));
        page.objects = admitted.map(|object| self.abridged(object)).collect();
        Ok(page)
    }
}

/// A store of what each need found. `None` is a refusal.
pub fn store_of(mut found: Vec<(&Need, Option<Vec<Object>>)>) -> Store {
    // Of two copies the later stays, and that must be the whole one.
    found.sort_by_key(|(need, _)| !need.metadata_only);
    let mut store = Store::default();
    for (kind, found) in found.into_iter().into_group_map_by(|(need, _)| &need.kind) {
        if found.iter().any(|(_, objects)| objects.is_none()) {
            store.forbid(kind);
        }
        store.add(kind, found.into_iter().filter_map(|(_, objects)| objects).flatten());
    }
    store
}
