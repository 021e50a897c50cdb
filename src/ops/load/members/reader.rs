//! Asks members in rounds, and tells one that cannot be asked from one that fails to answer.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use crate::api::karmada::SyncMode;
use crate::api::{Store, Unseen};
use crate::error::{self, ErrorKind, Problem};
use crate::karmada::Fleet;
use crate::karmada::members::{Answers, NotChecked};
use crate::ops::load::status::Requested;
use crate::ops::{CheckMembers, ControlPlane};
use crate::source::{Need, Source};

/// Remembers what each member has said, so that nothing is asked twice.
pub struct MemberReader<'a> {
    control_plane: &'a ControlPlane<'a>,
    answers: Answers<Opened>,
    requested: BTreeMap<String, Requested>,
}

#[derive(Clone)]
struct Opened {
    source: Source,
    store: Store,
}

impl<'a> MemberReader<'a> {
    pub fn new(control_plane: &'a ControlPlane<'a>) -> Self {
        Self { control_plane, answers: Answers::default(), requested: BTreeMap::new() }
    }

    /// All that these members have given so far. `fleet` has the Clusters, if the user may see them.
    pub fn read<Name: Into<String>>(
        &mut self,
        fleet: &Fleet,
        needs: impl IntoIterator<Item = (Name, Vec<Need>)>,
    ) -> Answers<Store> {
        let (mut names, mut requests) = (Vec::new(), BTreeMap::new());
        for (name, needs) in needs {
            let name: String = name.into();
            if self.may_ask(&name, fleet) {
                let needs = self.requested.entry(name.clone()).or_default().new_requests(needs);
                requests.extend((!needs.is_empty()).then(|| (name.clone(), needs)));
            }
            names.push(name);
        }
        let asked = requests.keys().cloned().collect_vec();
        let results = self.control_plane.for_members(&asked, |name| {
            let opened = match self.answers.read.get(name) {
                Some(opened) => opened.clone(),
                None => {
                    Opened { source: self.control_plane.member(name)?, store: Store::default() }
                }
            };
            opened.load(requests.get(name).map_or(&[], Vec::as_slice))
        });
        for (name, result) in results {
            self.record(name, result, fleet);
        }

        let mut answers = Answers::default();
        for name in names {
            if let Some(why) = self.answers.no_answer.get(&name) {
                answers.no_answer.insert(name, why.clone());
            } else if let Some(why) = self.answers.not_checked.get(&name) {
                answers.not_checked.insert(name, why.clone());
            } else if let Some(opened) = self.answers.read.get(&name) {
                answers.read.insert(name, opened.store.clone());
            }
        }
        answers
    }

    fn may_ask(&mut self, name: &str, fleet: &Fleet) -> bool {
        let cluster = fleet.clusters.get(name).filter(|_| self.control_plane.live().is_some());
        if self.control_plane.check_members == CheckMembers::Never {
            self.answers.not_checked.insert(name.into(), NotChecked::NotAsked);
        } else if self.control_plane.snapshot().is_some_and(|saved| !saved.has_members()) {
            self.answers.not_checked.insert(name.into(), NotChecked::NotSaved);
        } else if cluster.is_some_and(|cluster| cluster.has_no_route()) {
            self.answers.not_checked.insert(name.into(), NotChecked::NoRoute);
        } else if cluster.is_some_and(|cluster| cluster.is_down()) {
            // Karmada has tried already, and another try would only run into the time limit.
            self.answers.no_answer.insert(name.into(), "the cluster is not Ready".into());
        }
        !self.answers.not_checked.contains_key(name) && !self.answers.no_answer.contains_key(name)
    }

    fn record(&mut self, name: String, result: Result<Opened>, fleet: &Fleet) {
        /// How the proxy refuses a Cluster that lacks what it takes to connect.
        const NO_ROUTE: [&str; 2] = ["impersonatorSecretRef of cluster", "API endpoint of cluster"];
        let error = match result {
            Ok(opened) => return drop(self.answers.read.insert(name, opened)),
            Err(error) => error,
        };
        let (message, is_live) = (format!("{error:#}"), self.control_plane.live().is_some());
        // An agent calls Karmada, so the endpoint that it names may well be out of reach, unless it has answered.
        let is_pull = fleet
            .clusters
            .get(&name)
            .is_some_and(|cluster| cluster.spec.sync_mode == SyncMode::Pull)
            && !self.answers.read.contains_key(&name);
        let excuse = match error::kind(&error) {
            ErrorKind::Forbidden => NotChecked::ProxyForbidden,
            ErrorKind::NotFound if is_live => NotChecked::NoRoute,
            ErrorKind::NotFound => NotChecked::NotSaved,
            _ if is_live && (is_pull || NO_ROUTE.iter().any(|sign| message.contains(sign))) => {
                NotChecked::NoRoute
            }
            _ => {
                // What was being read depends on which request failed first.
                let cause =
                    message.split_once("): ").filter(|(doing, _)| doing.contains(" (member "));
                self.answers
                    .no_answer
                    .insert(name, cause.map_or(&*message, |(_, cause)| cause).into());
                return;
            }
        };
        self.answers.not_checked.insert(name, excuse);
    }
}

impl Opened {
    fn load(mut self, needs: &[Need]) -> Result<Self> {
        let (metadata, whole): (Vec<_>, Vec<_>) =
            needs.iter().cloned().partition(|need| need.metadata_only);
        // Of two with one name the later stays, and a whole object must outlast its metadata.
        let mut store = self.source.load(&metadata)?;
        store.merge(self.store);
        store.merge(self.source.load(&whole)?);
        if let Some(saved) = self.source.snapshot() {
            for kind in needs.iter().map(|need| &need.kind).unique() {
                let is_believed = saved.has_any(kind)
                    || saved.kinds_of_copies().contains(kind)
                    || (!store.may_be_partial() && super::saved_kinds().contains(kind));
                if !is_believed {
                    store.mark_not_saved(kind);
                }
            }
        }
        self.store = store;
        Ok(self)
    }
}

/// Fails under [`CheckMembers::Require`] if a member was not checked.
pub fn enforce<T>(control_plane: &ControlPlane, answers: &Answers<T>) -> Result<(), Problem> {
    let is_required = control_plane.check_members == CheckMembers::Require;
    let Some(phrase) = answers.not_checked_phrase().filter(|_| is_required) else { return Ok(()) };
    let is_refusal = |why: &NotChecked| match why {
        NotChecked::Unseen(causes) => causes.iter().any(|why| matches!(why, Unseen::Forbidden(_))),
        why => *why == NotChecked::ProxyForbidden,
    };
    let is_forbidden = answers.not_checked.values().any(is_refusal);
    Err(Problem::new(format!("cannot look into {phrase}"))
        .of_kind(if is_forbidden { ErrorKind::Forbidden } else { ErrorKind::NotFound })
        .hint(REST_ON_CONTROL_PLANE))
}

/// Likewise if there is a copy that could not be compared, for this reason.
pub fn enforce_compared(
    control_plane: &ControlPlane,
    why_not: Option<&String>,
) -> Result<(), Problem> {
    match why_not.filter(|_| control_plane.check_members == CheckMembers::Require) {
        Some(why) => {
            Err(Problem::new(why).of_kind(ErrorKind::NotFound).hint(REST_ON_CONTROL_PLANE))
        }
        None => Ok(()),
    }
}

const REST_ON_CONTROL_PLANE: &str = "to rest on the control plane there, use --check-members auto";
