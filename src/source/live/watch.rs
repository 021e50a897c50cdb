//! A view of some objects that the server keeps current.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use kube::core::params::{ListParams, WatchParams};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::task::AbortHandle;

use super::Live;
use super::failure::{Failure, Status};
use super::list::{AT_ONCE, Listing, METADATA, Query, store_of};
use super::page::{self, Position};
use super::request::{self, Request};
use super::settings::Timeouts;
use super::transport::{LARGEST_ANSWER, next_chunk};
use crate::api::{GroupKind, Object, ObjectKey, Store, Unseen};
use crate::error::{ErrorKind, Problem};
use crate::source::Need;

/// What [`Watch::next_change`] found.
#[derive(Debug)]
pub enum Update {
    /// The store is current, and may differ from before.
    Changed,
    /// The store is current, and nothing happened in the time given.
    Quiet,
    /// The store is out of date, so draw no conclusion from it. The watch keeps trying.
    Disconnected(Problem),
}

/// Follows some needs until it is dropped.
pub struct Watch {
    live: Live,
    feeds: HashMap<usize, Feed>,
    started: usize,
    sender: Sender<(usize, Event)>,
    events: Receiver<(usize, Event)>,
    store: Store,
    /// See [`Self::take_modified`].
    modified: Option<BTreeMap<ObjectKey, Object>>,
}

/// The objects of one need.
struct Feed {
    need: Need,
    /// `None` if they may not be listed.
    objects: Option<BTreeMap<ObjectKey, Object>>,
    outage: Option<Problem>,
    task: Option<AbortHandle>,
}

enum Event {
    /// Replaces all that was known, since nothing tells what was deleted in the meantime.
    Listed(Vec<Object>),
    Put(Object),
    Gone(Object),
    Lost(Problem),
    Ended(Problem),
}

impl Live {
    /// Loads the needs, and follows them from there. As in [`Live::load`], a kind that may not be
    /// listed is marked in the store; any later refusal ends the watch.
    pub fn watch(&self, needs: &[Need]) -> Result<Watch> {
        let ((sender, events), (feeds, started, store)) = (mpsc::channel(), Default::default());
        let mut watch =
            Watch { live: self.clone(), feeds, started, sender, events, store, modified: None };
        watch.follow(needs)?;
        if watch.feeds.values().all(|feed| feed.objects.is_none())
            && let Some(why) = Unseen::summary(watch.store.unseen_kinds())
        {
            let problem =
                Problem::new(format!("{why} ({})", self.name())).of_kind(ErrorKind::Forbidden);
            return Err(problem.hint("ask for the list and watch verbs").into());
        }
        Ok(watch)
    }
}

impl Watch {
    /// The objects as of the last call to [`Self::next_change`] or [`Self::follow`].
    #[cfg(test)]
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// A store whose objects of one kind are those that these needs bring.
    pub fn store_within(&self, kind: &GroupKind, needs: &[Need]) -> Cow<'_, Store> {
        let is_needed = |feed: &&Feed| {
            needs.contains(&feed.need) || needs.contains(&feed.need.clone().metadata_only())
        };
        let (needed, others): (Vec<_>, Vec<_>) =
            self.feeds.values().filter(|feed| feed.need.kind == *kind).partition(is_needed);
        if others.is_empty() { Cow::Borrowed(&self.store) } else { Cow::Owned(Feed::store(needed)) }
    }

    /// Follows these needs from now on. Those that it has already go on undisturbed.
    pub fn follow(&mut self, needs: &[Need]) -> Result<()> {
        let (live, needs) = (&self.live, Need::distinct(needs));
        let is_new = |need: &&Need| self.feeds.values().all(|feed| feed.need != **need);
        let list = async |need| match live.list(need).await {
            Ok(listing) => Ok((need, Some(listing))),
            Err(failure) if failure.status().is_some_and(Status::forbids_a_kind) => {
                Ok((need, None))
            }
            Err(failure) => Err(live.cannot("read", need, &failure)),
        };
        let lists = stream::iter(needs.iter().copied().filter(is_new)).map(list);
        let listed: Vec<_> =
            live.runtime.block_on(lists.buffer_unordered(AT_ONCE).try_collect())?;

        self.feeds.retain(|_, feed| needs.contains(&&feed.need));
        for (need, permitted) in listed {
            let objects = permitted.is_some().then(BTreeMap::new);
            let mut feed = Feed { need: need.clone(), objects, outage: None, task: None };
            self.started += 1;
            if let Some(Listing { query, objects, resource_version }) = permitted.flatten() {
                feed.apply(Event::Listed(objects))?;
                let (live, sender) = (self.live.clone(), self.sender.clone());
                let reflector =
                    Reflector { live, feed: self.started, sender, query, resource_version };
                feed.task = Some(self.live.runtime.spawn(reflector.run()).abort_handle());
            }
            self.feeds.insert(self.started, feed);
        }
        self.rebuild_store();
        Ok(())
    }

    /// Waits until something happens, or for `timeout`. An error is final, such as a 401 or a 403.
    pub fn next_change(&mut self, timeout: Duration) -> Result<Update> {
        let first = self.events.recv_timeout(timeout).ok();
        let (changed, mut is_rearranged) = (first.is_some(), false);
        for (id, event) in first.into_iter().chain(self.events.try_iter()).collect::<Vec<_>>() {
            let Some(feed) = self.feeds.get_mut(&id) else { continue };
            let modified = match &event {
                Event::Put(object) if feed.has(&object.key()) => {
                    Some((object.clone(), feed.need.metadata_only))
                }
                _ => None,
            };
            feed.apply(event)?;
            match modified {
                Some((object, is_metadata)) => self.modify(object, is_metadata),
                None => is_rearranged = true,
            }
        }
        if is_rearranged {
            self.rebuild_store();
        }
        let outages = self.feeds.iter().filter_map(|(id, feed)| Some((id, feed.outage.as_ref()?)));
        Ok(match outages.min_by_key(|(id, _)| *id) {
            Some((_, outage)) => Update::Disconnected(outage.clone()),
            None if changed => Update::Changed,
            None => Update::Quiet,
        })
    }

    /// The objects that have a new version since the last call. `None` if more has happened: an
    /// object came or went, the needs changed, or the connection broke.
    pub fn take_modified(&mut self) -> Option<Vec<Object>> {
        Some(self.modified.replace(BTreeMap::new())?.into_values().collect())
    }

    fn modify(&mut self, object: Object, is_metadata: bool) {
        let key = object.key();
        // The whole object outlasts its metadata, and its own feed will bring the new version.
        if is_metadata && self.feeds.values().any(|feed| !feed.need.metadata_only && feed.has(&key))
        {
            return;
        }
        self.store.replace(object.clone());
        if let Some(modified) = &mut self.modified {
            modified.insert(key, object);
        }
    }

    fn rebuild_store(&mut self) {
        self.modified = None;
        self.store = Feed::store(self.feeds.values());
    }
}

impl Feed {
    fn store<'a>(feeds: impl IntoIterator<Item = &'a Self>) -> Store {
        let copy = |objects: &BTreeMap<_, Object>| objects.values().cloned().collect();
        store_of(
            feeds.into_iter().map(|feed| (&feed.need, feed.objects.as_ref().map(copy))).collect(),
        )
    }

    fn has(&self, key: &ObjectKey) -> bool {
        self.objects.as_ref().is_some_and(|objects| objects.contains_key(key))
    }

    fn apply(&mut self, event: Event) -> Result<(), Problem> {
        let objects = self.objects.get_or_insert_default();
        match event {
            Event::Listed(all) => {
                *objects = all.into_iter().map(|object| (object.key(), object)).collect();
                self.outage = None;
            }
            Event::Put(object) => drop(objects.insert(object.key(), object)),
            Event::Gone(object) => drop(objects.remove(&object.key())),
            Event::Lost(problem) => self.outage = Some(problem),
            Event::Ended(problem) => return Err(self.outage.insert(problem).clone()),
        }
        Ok(())
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

/// The task that lists and watches for one feed.
struct Reflector {
    live: Live,
    feed: usize,
    sender: Sender<(usize, Event)>,
    query: Query,
    resource_version: String,
}

impl Reflector {
    /// After any break it lists afresh. Resuming would be cheaper, but nothing would then say when
    /// the view has caught up and can be trusted again.
    async fn run(mut self) {
        let Timeouts { watch_request, watch_backoff, max_watch_backoff, .. } =
            self.live.transport.timeouts();
        let (mut pause, mut is_listed) = (watch_backoff, true);
        loop {
            let started = Instant::now();
            let Err(failure) = self.list_and_watch(is_listed).await;
            is_listed = false;
            let failure = match failure.code() {
                // The resourceVersion of a quiet watch expires now and then, and that is no outage.
                Some(410) if started.elapsed() > watch_request => continue,
                Some(410) => Failure::CutShort("the watch fell too far behind".into()),
                _ => failure,
            };
            let problem = self.live.cannot("watch", &self.query.need, &failure);
            if matches!(failure, Failure::Local(_)) || matches!(failure.code(), Some(400..=405)) {
                return self.send(Event::Ended(problem));
            }
            self.send(Event::Lost(problem));
            pause = if started.elapsed() > watch_request {
                watch_backoff
            } else {
                max_watch_backoff.min(pause * 2)
            };
            tokio::time::sleep(pause).await;
        }
    }

    async fn list_and_watch(&mut self, is_listed: bool) -> Result<Infallible, Failure> {
        if !is_listed {
            let listing = self.live.list(&self.query.need).await?;
            let listing = listing.ok_or_else(|| {
                Problem::new("the kind is no longer served").of_kind(ErrorKind::NotFound)
            })?;
            (self.query, self.resource_version) = (listing.query, listing.resource_version);
            self.send(Event::Listed(listing.objects));
        }
        loop {
            let started = Instant::now();
            self.watch_once().await?;
            if started.elapsed() < self.live.transport.timeouts().watch_request / 2 {
                return Err(Failure::CutShort("the server ended the watch early".into()));
            }
        }
    }

    /// One request, whose answer has an event on each line.
    async fn watch_once(&mut self) -> Result<(), Failure> {
        let accept = if self.query.need.metadata_only { METADATA } else { request::JSON };
        let Timeouts { watch_request, silence, .. } = self.live.transport.timeouts();
        let ListParams { label_selector, field_selector, .. } = self.query.params(0);
        let timeout = watch_request.as_secs().try_into().ok();
        let params =
            WatchParams { label_selector, field_selector, timeout, ..WatchParams::default() };
        let request = Request::new(self.query.collection().watch(&params, &self.resource_version))?
            .accepting(accept);
        let mut body = self.live.transport.open(&request).await?;
        let mut line = Vec::new();
        while let Some(chunk) = next_chunk(&mut body, Some(silence)).await? {
            for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if line.ends_with(b"\n") {
                    self.handle_line(&std::mem::take(&mut line))?;
                } else if line.len() > LARGEST_ANSWER {
                    return Err(Failure::Malformed);
                }
            }
        }
        self.handle_line(&line)
    }

    fn handle_line(&mut self, line: &[u8]) -> Result<(), Failure> {
        #[derive(Deserialize)]
        struct Line<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            object: &'a RawValue,
        }
        #[derive(Deserialize)]
        struct Versioned {
            metadata: Position,
        }

        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let line: Line = serde_json::from_slice(line)?;
        let json = line.object.get();
        if line.r#type == "ERROR" {
            let status: Status = serde_json::from_str(json)?;
            return Err(Failure::Refused(status.into()));
        }
        self.resource_version = serde_json::from_str::<Versioned>(json)?.metadata.resource_version;
        if line.r#type != "BOOKMARK" {
            let object = page::object(json.to_owned(), &self.query.of_type)?;
            let stays = line.r#type != "DELETED" && self.query.admits(&object);
            self.send(if stays {
                Event::Put(self.live.abridged(object))
            } else {
                Event::Gone(object)
            });
        }
        Ok(())
    }

    fn send(&self, event: Event) {
        // With nobody listening, this task is about to be aborted.
        let _ = self.sender.send((self.feed, event));
    }
}
