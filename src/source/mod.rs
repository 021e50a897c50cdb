//! Where objects come from: a live server, snapshot files or the example fleet.

pub mod cluster_state;
mod demo;
pub mod explain;
pub mod files;
pub mod fleet;
pub mod live;
pub mod lookup;
pub mod members;
mod need;
pub mod plan;
pub mod save;
mod snapshot;
pub mod status;
pub mod surroundings;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

pub use live::Live;
pub use need::Need;
pub use snapshot::Snapshot;

use crate::api::{Catalog, Store};

/// One cluster's objects. Commands that only read cannot tell the variants apart.
pub enum Source {
    Live(Box<Live>),
    Snapshot(Box<Snapshot>),
}

impl Source {
    /// Fetches what is needed, concurrently. A refusal is recorded in the store, not an error.
    pub fn load(&self, needs: &[Need]) -> Result<Store> {
        match self {
            Self::Live(live) => live.load(needs),
            Self::Snapshot(snapshot) => Ok(snapshot.load(needs)),
        }
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        match self {
            Self::Live(live) => live.catalog(),
            Self::Snapshot(snapshot) => Ok(snapshot.catalog()),
        }
    }

    /// The moment that ages are counted from.
    pub fn now(&self) -> Timestamp {
        match self {
            Self::Live(_) => Timestamp::now(),
            Self::Snapshot(snapshot) => snapshot.taken_at().unwrap_or_else(Timestamp::now),
        }
    }

    /// For messages: `context "karmada"`, `snapshot "fleet/"` or `the demo`.
    pub fn name(&self) -> String {
        match self {
            Self::Live(live) => live.name(),
            Self::Snapshot(snapshot) => snapshot.name(),
        }
    }

    /// The server, for writes and watches.
    pub fn live(&self) -> Option<&Live> {
        match self {
            Self::Live(live) => Some(live),
            Self::Snapshot(_) => None,
        }
    }

    /// A member cluster, through Karmada's proxy or from the snapshot's `members` folder.
    pub fn member(&self, name: &str) -> Result<Source> {
        Ok(match self {
            Self::Live(live) => Self::Live(Box::new(live.member(name)?)),
            Self::Snapshot(snapshot) => Self::Snapshot(Box::new(snapshot.member(name)?)),
        })
    }

    /// Runs `read` on each member, several at a time. One that fails does not stop the others.
    pub fn in_members<T: Send>(
        &self,
        names: &[String],
        read: impl Fn(&str, &Source) -> Result<T> + Sync,
    ) -> Vec<(String, Result<T>)> {
        const AT_ONCE: usize = 16;
        let visit = |name: &String| (name.clone(), self.member(name).and_then(|m| read(name, &m)));
        std::thread::scope(|scope| {
            let shares = names.chunks(names.len().div_ceil(AT_ONCE).max(1));
            let workers = shares.map(|share| scope.spawn(|| share.iter().map(visit).collect_vec()));
            let finished = workers.collect_vec().into_iter().map(|worker| worker.join());
            finished
                .flat_map(|done| done.unwrap_or_else(|e| std::panic::resume_unwind(e)))
                .collect()
        })
    }
}
