//! The same loading from watches, which start and stop as the needs change.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;

use super::{Requested, abridge, further_needs, load_sequentially};
use crate::api::Store;
use crate::karmada::Fleet;
use crate::karmada::status::report::PolicyItem;
use crate::karmada::status::{Focus, TrackedList};
use crate::ops::ControlPlane;
use crate::source::live::{Update, Watch};
use crate::source::{Need, Source};

/// A change in the connection of a watch. Each outage is reported once.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConnectionEvent {
    /// The connection failed with this error, and is being retried.
    Lost(String),
    /// It works again.
    Restored,
}

pub enum ListChange {
    /// Each policy that differs, as it was and as it is.
    Policies(Vec<(PolicyItem, PolicyItem)>),
    /// The list must be made anew, from this.
    Fleet(Box<Fleet>),
}

/// Keeps the part of a fleet that a focus needs up to date.
pub struct FleetWatch<'a> {
    control_plane: &'a ControlPlane<'a>,
    focus: Focus,
    watch: Watch,
    watched: Vec<Need>,
    /// What the last fleet was loaded by, as long as only new versions of its objects have come since.
    requested: Option<Requested>,
    /// Whether something has happened since the last fleet was given out.
    is_stale: bool,
    /// How long to let a burst of changes run before building a fleet.
    debounce: Duration,
    /// The latest error, while the connection is lost.
    outage: Option<String>,
}

impl<'a> FleetWatch<'a> {
    /// `None` for a snapshot. Nothing is watched until the first fleet is asked for.
    pub fn new(control_plane: &'a ControlPlane<'a>, focus: Focus) -> Result<Option<Self>> {
        Self::through(control_plane, control_plane, focus)
    }

    /// Likewise, with objects that are [abridged](abridge).
    pub fn abridged(control_plane: &'a ControlPlane<'a>, focus: Focus) -> Result<Option<Self>> {
        Self::through(&control_plane.abridging(abridge), control_plane, focus)
    }

    fn through(
        source: &Source,
        control_plane: &'a ControlPlane<'a>,
        focus: Focus,
    ) -> Result<Option<Self>> {
        let Some(live) = source.live() else { return Ok(None) };
        Ok(Some(Self {
            control_plane,
            focus,
            watch: live.watch(&[])?,
            watched: Vec::new(),
            requested: None,
            is_stale: true,
            debounce: Duration::ZERO,
            outage: None,
        }))
    }

    /// Makes [`Self::next_change`] return a fleet even if nothing changes.
    pub fn mark_stale(&mut self) {
        (self.is_stale, self.requested) = (true, None);
    }

    pub fn outage(&self) -> Option<&str> {
        self.outage.as_deref()
    }

    pub fn record_outage(&mut self, error: &anyhow::Error, notify: impl FnOnce(ConnectionEvent)) {
        let message = format!("{error:#}");
        if self.outage.replace(message.clone()).is_none() {
            notify(ConnectionEvent::Lost(message));
        }
    }

    /// The fleet, if it changes within about `timeout`. An outage is retried; an error is final.
    pub fn next_change(
        &mut self,
        timeout: Duration,
        notify: impl FnOnce(ConnectionEvent),
    ) -> Result<Option<Fleet>> {
        self.after_change(timeout, notify, Self::current)
    }

    /// Likewise, for the list that was made of the last fleet. Where it can, it updates that list.
    pub fn next_change_of(
        &mut self,
        list: &mut TrackedList,
        timeout: Duration,
        notify: impl FnOnce(ConnectionEvent),
    ) -> Result<Option<ListChange>> {
        self.after_change(timeout, notify, |this| match this.update(list) {
            Some(changes) => Ok(ListChange::Policies(changes)),
            None => Ok(ListChange::Fleet(Box::new(this.current()?))),
        })
    }

    fn update(&mut self, list: &mut TrackedList) -> Option<Vec<(PolicyItem, PolicyItem)>> {
        let (started, mut requested) = (Instant::now(), self.requested.take()?);
        let changes = list.update(self.watch.take_modified()?, |evaluator, statuses| {
            further_needs(evaluator, [statuses], &mut requested).is_empty()
        })?;
        self.caught_up(requested, started);
        Some(changes)
    }

    fn caught_up(&mut self, requested: Requested, started: Instant) {
        const SHORTEST_DEBOUNCE: Duration = Duration::from_millis(50);
        (self.is_stale, self.debounce) = (false, started.elapsed().max(SHORTEST_DEBOUNCE));
        self.requested = Some(requested);
    }

    fn after_change<T>(
        &mut self,
        timeout: Duration,
        notify: impl FnOnce(ConnectionEvent),
        catch_up: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        const LONGEST_DEBOUNCE: Duration = Duration::from_secs(1);
        let mut update = self.watch.next_change(timeout)?;
        self.is_stale |= !matches!(update, Update::Quiet);
        if matches!(update, Update::Changed) {
            std::thread::sleep(self.debounce.min(LONGEST_DEBOUNCE));
            update = self.watch.next_change(Duration::ZERO)?;
        }
        let caught_up = match update {
            Update::Disconnected(problem) => Err(problem.into()),
            _ if !self.is_stale => return Ok(None),
            _ => catch_up(self),
        };
        match &caught_up {
            Err(error) => self.record_outage(error, notify),
            Ok(_) if self.outage.take().is_some() => notify(ConnectionEvent::Restored),
            Ok(_) => {}
        }
        Ok(caught_up.ok())
    }

    /// The fleet as the watches have it now.
    pub fn current(&mut self) -> Result<Fleet> {
        let (started, mut in_use, mut requested) =
            (Instant::now(), Vec::new(), Requested::default());
        self.requested = None;
        let fleet =
            load_sequentially(self.control_plane, &self.focus.clone(), &mut requested, |needs| {
                in_use.extend_from_slice(needs);
                self.follow(self.watched.iter().chain(needs).unique().cloned().collect())?;
                Ok(self.store_for(needs, &in_use))
            })?;

        self.follow(in_use)?;
        // The fleet has these versions already.
        self.watch.take_modified();
        self.caught_up(requested, started);

        Ok(fleet)
    }

    fn follow(&mut self, needs: Vec<Need>) -> Result<()> {
        if needs != self.watched {
            self.watch.follow(&needs)?;
            self.watched = needs;
        }
        Ok(())
    }

    /// What is in use of the kinds asked for. An object that only an earlier load needed is left out:
    /// it would not be asked for again, and so no longer be watched.
    fn store_for(&self, needs: &[Need], in_use: &[Need]) -> Store {
        let mut store = Store::default();
        for kind in needs.iter().map(|need| &need.kind).unique() {
            store.add_from(&self.watch.store_within(kind, in_use), kind);
        }
        store.with_flags(self.control_plane.flags().clone())
    }
}
