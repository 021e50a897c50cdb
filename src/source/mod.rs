//! Where objects come from: a live server, snapshot files or the example fleet.

mod demo;
mod file_error;
pub mod files;
pub mod live;
mod need;
pub mod save;
mod snapshot;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;

pub use live::Live;
pub use need::Need;
pub use snapshot::Snapshot;

use crate::api::{Catalog, Store, names};
use crate::command::SourceFlags;
use crate::error::{ErrorKind, Problem};
use crate::parallel;

/// One cluster's objects. Commands that only read cannot tell a server from a snapshot.
#[derive(Clone)]
pub struct Source {
    backend: Backend,
    flags: SourceFlags,
    member_name: Option<String>,
    /// The members that are being read. Clones share it.
    awaited: Arc<Mutex<BTreeSet<String>>>,
}

#[derive(Clone)]
enum Backend {
    Live(Box<Live>),
    Snapshot(Arc<Snapshot>),
}

impl Source {
    pub fn of_server(live: Live, flags: SourceFlags) -> Self {
        Self {
            backend: Backend::Live(Box::new(live)),
            flags,
            member_name: None,
            awaited: Arc::default(),
        }
    }

    pub fn of_snapshot(snapshot: Snapshot, flags: SourceFlags) -> Self {
        Self {
            backend: Backend::Snapshot(Arc::new(snapshot)),
            flags,
            member_name: None,
            awaited: Arc::default(),
        }
    }

    /// The same source, whose requests fail once `deadline` has passed, however the server drips.
    #[must_use]
    pub fn until(&self, deadline: Option<Instant>) -> Self {
        let mut bounded = self.clone();
        if let Backend::Live(live) = &mut bounded.backend {
            live.set_deadline(deadline);
        }
        bounded
    }

    /// The same source, which keeps only so much of a server's objects as they arrive. A snapshot
    /// is in memory already, and members are read whole.
    #[must_use]
    pub fn abridging(&self, abridge: live::Abridge) -> Self {
        let mut abridging = self.clone();
        if let Backend::Live(live) = &mut abridging.backend {
            live.abridge_with(abridge);
        }
        abridging
    }

    /// Fetches what is needed, concurrently. A refusal is recorded in the store, not an error.
    pub fn load(&self, needs: &[Need]) -> Result<Store> {
        let store = match &self.backend {
            Backend::Live(live) => live.load(needs)?,
            Backend::Snapshot(snapshot) => snapshot.load(needs),
        };
        Ok(store.with_flags(self.flags.clone()))
    }

    /// What a printed command needs to come back to this source or, for a member, to its
    /// control plane.
    pub fn flags(&self) -> &SourceFlags {
        &self.flags
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        match &self.backend {
            Backend::Live(live) => live.catalog(),
            Backend::Snapshot(snapshot) => Ok(snapshot.catalog()),
        }
    }

    /// The moment that ages are counted from.
    pub fn now(&self) -> Timestamp {
        self.snapshot().and_then(Snapshot::taken_at).unwrap_or_else(Timestamp::now)
    }

    /// For messages: `context "karmada"`, `snapshot "fleet/"` or `the demo`.
    pub fn name(&self) -> String {
        match &self.backend {
            Backend::Live(live) => live.name(),
            Backend::Snapshot(snapshot) => snapshot.name(),
        }
    }

    pub fn default_namespace(&self) -> &str {
        match &self.backend {
            Backend::Live(live) => live.default_namespace(),
            Backend::Snapshot(snapshot) => snapshot.default_namespace(),
        }
    }

    /// The server, for writes and watches.
    pub fn live(&self) -> Option<&Live> {
        match &self.backend {
            Backend::Live(live) => Some(live),
            Backend::Snapshot(_) => None,
        }
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        match &self.backend {
            Backend::Live(_) => None,
            Backend::Snapshot(snapshot) => Some(snapshot),
        }
    }

    /// A member cluster, through Karmada's proxy or from the snapshot's `members` folder.
    pub fn member(&self, name: &str) -> Result<Source> {
        let flags = self.flags.clone();
        let member = match &self.backend {
            Backend::Live(live) => Self::of_server(live.member(name)?, flags),
            Backend::Snapshot(snapshot) => Self::of_snapshot(snapshot.member(name)?, flags),
        };
        Ok(Self { member_name: Some(name.into()), ..member })
    }

    /// The name under which [`Self::member`] opened it.
    pub fn member_name(&self) -> Option<&str> {
        self.member_name.as_deref()
    }

    /// Runs `read` on each member, several at a time. One that fails or is slow holds up no other.
    pub fn in_members<T: Send>(
        &self,
        names: &[String],
        read: impl Fn(&str, &Source) -> Result<T> + Sync,
    ) -> Vec<(String, Result<T>)> {
        self.for_members(names, |name| self.member(name).and_then(|member| read(name, &member)))
    }

    /// Likewise, for a caller that opens the members itself.
    pub fn for_members<T: Send>(
        &self,
        names: &[String],
        visit: impl Fn(&str) -> T + Sync,
    ) -> Vec<(String, T)> {
        /// Reading a server is mostly waiting, and reading a file is not.
        const AT_ONCE: usize = 32;
        let awaited = || self.awaited.lock().unwrap_or_else(PoisonError::into_inner);
        awaited().extend(names.iter().cloned());
        let threads = if self.live().is_some() { AT_ONCE } else { rayon::current_num_threads() };
        parallel::map_waiting(threads, names, |name| {
            let answer = visit(name);
            awaited().remove(name);
            (name.clone(), answer)
        })
    }

    /// The members whose answers are awaited at this moment.
    pub fn awaited_members(&self) -> Vec<String> {
        self.awaited.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

/// A member's name becomes part of a URL or of a file name, so it must be a valid one.
fn check_member_name(name: &str) -> Result<(), Problem> {
    if names::is_dns_subdomain(name) {
        return Ok(());
    }
    Err(Problem::new(format!("\"{name}\" is not the name of a cluster"))
        .of_kind(ErrorKind::InvalidInput))
}
