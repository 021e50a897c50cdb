//! Reports on a part of the fleet: made once, or again after every change.

use std::time::Duration;

use anyhow::Result;

use crate::api::karmada::PolicyRef;
use crate::api::kinds;
use crate::api::{ObjectKey, Unseen};
use crate::error::{ErrorKind, Problem};
use crate::karmada::Fleet;
use crate::karmada::status::report::ObjectName;
use crate::karmada::status::{Focus, StatusEvaluator};
use crate::ops::ControlPlane;
use crate::ops::load::lookup;
use crate::ops::load::members::{self, Subject};
pub use crate::ops::load::status::ConnectionEvent;
use crate::ops::load::status::{self, FleetWatch};

/// A request whose report follows from the control plane's objects alone.
pub trait View {
    type Report;

    fn focus(&self) -> Focus;

    fn report(&self, fleet: &Fleet) -> Self::Report;

    /// Fails on a request that names something that does not exist.
    fn validate(&self, _: &ControlPlane) -> Result<()> {
        Ok(())
    }

    /// The report as of now.
    fn run(&self, control_plane: &ControlPlane) -> Result<Self::Report> {
        self.validate(control_plane)?;
        Ok(self.report(&load_abridged(control_plane, &self.focus())?))
    }
}

/// The reports of a view as the fleet changes.
pub struct ViewWatch<'a, V> {
    view: &'a V,
    watch: FleetWatch<'a>,
}

impl<'a, V: View> ViewWatch<'a, V> {
    /// The report as of now, and the watch that follows it. A snapshot has none.
    pub fn start(
        control_plane: &'a ControlPlane<'a>,
        view: &'a V,
    ) -> Result<(V::Report, Option<Self>)> {
        let Some((fleet, watch)) = start_watch(control_plane, view)? else {
            return Ok((view.run(control_plane)?, None));
        };
        Ok((view.report(&fleet), Some(Self { view, watch })))
    }

    /// The next report, if an object changes within about `timeout`.
    pub fn next_report(
        &mut self,
        timeout: Duration,
        notify: impl FnOnce(ConnectionEvent),
    ) -> Result<Option<V::Report>> {
        Ok(self.watch.next_change(timeout, notify)?.map(|fleet| self.view.report(&fleet)))
    }
}

/// The fleet of a view as of now, and the watch that follows it. `None` for a snapshot.
pub(super) fn start_watch<'a>(
    control_plane: &'a ControlPlane<'a>,
    view: &impl View,
) -> Result<Option<(Fleet, FleetWatch<'a>)>> {
    let Some(mut watch) = FleetWatch::abridged(control_plane, view.focus())? else {
        return Ok(None);
    };
    view.validate(control_plane)?;
    let fleet = watch.current()?;
    require_visible(control_plane, &fleet, &view.focus())?;
    Ok(Some((fleet, watch)))
}

/// Calls `read` with the state of one policy or resource.
pub(super) fn with_subject<T>(
    control_plane: &ControlPlane,
    key: &ObjectKey,
    read: impl FnOnce(&Subject, &Fleet) -> Result<T>,
) -> Result<T> {
    let focus = Focus::one(key);
    let fleet = load(control_plane, &focus)?;
    let statuses = StatusEvaluator::new(&fleet).evaluate(&focus);
    let subject = statuses.policies.first().map(Subject::from).unwrap_or_else(|| Subject {
        name: ObjectName::of(key).to_string(),
        resources: &statuses.standalone,
        reason: statuses.standalone.first().and_then(|resource| resource.reason()),
        unseen_matches: &[],
    });
    read(&subject, &fleet)
}

/// The fleet, with what the members run of all that is in focus: in `clusters`, or with none in all.
pub(super) fn load_with_members(
    control_plane: &ControlPlane,
    focus: &Focus,
    clusters: &[String],
) -> Result<Fleet> {
    let mut fleet = load(control_plane, focus)?;
    members::copies::add(control_plane, &mut fleet, focus, clusters)?;
    members::enforce(control_plane, &fleet.members.answers)?;
    Ok(fleet)
}

pub(super) fn load_abridged(control_plane: &ControlPlane, focus: &Focus) -> Result<Fleet> {
    require_focus(control_plane, status::load_abridged(control_plane, focus)?, focus)
}

fn load(control_plane: &ControlPlane, focus: &Focus) -> Result<Fleet> {
    require_focus(control_plane, status::load(control_plane, focus)?, focus)
}

/// Fails if what is in focus is hidden, or is named and does not exist.
fn require_focus(control_plane: &ControlPlane, fleet: Fleet, focus: &Focus) -> Result<Fleet> {
    require_visible(control_plane, &fleet, focus)?;
    if let Focus::Named { resources, .. } = focus {
        let is_absent = |key: &&ObjectKey| {
            !fleet.bindings.contains_key(key) && !fleet.templates.contains_key(key)
        };
        resources
            .iter()
            .filter(is_absent)
            .try_for_each(|key| lookup::fetch(control_plane, key).map(drop))?;
    }
    Ok(fleet)
}

/// Fails where an empty report would mislead: RBAC hid everything, or a named policy is missing.
fn require_visible(
    control_plane: &ControlPlane,
    fleet: &Fleet,
    focus: &Focus,
) -> Result<(), Problem> {
    let (listed_kind, is_empty) = match focus {
        Focus::Policies(filter) => {
            (filter.kind.clone().unwrap_or(kinds::POLICY), fleet.policies.is_empty())
        }
        Focus::Bindings { .. } | Focus::Fleet { .. } => (kinds::BINDING, fleet.bindings.is_empty()),
        Focus::Named { policies, .. } => {
            let absent = policies.iter().find(|name| !fleet.policies.contains_key(name));
            return absent.map_or(Ok(()), |name| Err(missing(control_plane, fleet, name)));
        }
    };
    let Some(cause) = fleet.store.why_unseen(&listed_kind).filter(|_| is_empty) else {
        return Ok(());
    };
    let hint = match cause {
        Unseen::Forbidden(_) => "try a namespace of yours with -n, or ask for the list verb",
        _ => cause.remedy(),
    };
    Err(cause.problem(&control_plane.name()).hint(hint))
}

fn missing(control_plane: &ControlPlane, fleet: &Fleet, name: &PolicyRef) -> Problem {
    match fleet.why_unseen(&name.key()) {
        Some(cause) => cause.problem(&control_plane.name()),
        None => lookup::not_found(control_plane, &name.key()).of_kind(ErrorKind::NotFound),
    }
}
