//! The entry points for other programs: the commands that only read, as functions of a snapshot.

use std::fmt;
use std::path::Path;

use crate::api::{ObjectKey, Taint};
use crate::fleet::explain::{self, ResourceExplanation};
use crate::fleet::plan::drain::{self, ClusterDrainReport, Method};
use crate::fleet::plan::manifests::{self, Namespace};
use crate::fleet::plan::{self, Change, PlanReport};
use crate::fleet::status::report::PolicyList;
use crate::fleet::status::{Focus, PolicyFilter};
use crate::fleet::{Fleet, Gates, Template};
use crate::nodes::{self, DrainOptions, NodeDrainReport};
use crate::progress::Progress;
use crate::source::{self, Source, cluster_state, files};

/// Why a question could not be answered. A problem that an answer points out is a
/// [`Finding`](crate::Finding) instead.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl Error {
    /// What to try.
    pub fn hints(&self) -> impl Iterator<Item = &str> {
        crate::error::hints(&self.0)
    }

    fn new(cause: impl Into<anyhow::Error>) -> Self {
        Self(cause.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for Error {}

/// The saved objects of a Karmada control plane or of an ordinary cluster.
///
/// Once it is open, every answer is computed from those objects alone, and changes nothing.
pub struct Snapshot {
    source: Source,
    gates: Gates,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source.name())
    }
}

impl Snapshot {
    /// Reads a file or a folder, as `--snapshot` does.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(source::Snapshot::open(path.as_ref()))
    }

    /// The example fleet of `--demo`.
    pub fn demo() -> Result<Self, Error> {
        Self::new(source::Snapshot::demo())
    }

    fn new(snapshot: anyhow::Result<source::Snapshot>) -> Result<Self, Error> {
        let source = Source::Snapshot(Box::new(snapshot.map_err(Error)?));
        Ok(Self { source, gates: Gates::default() })
    }

    /// Predicts for a Karmada that runs with these feature gates.
    #[must_use]
    pub fn with_gates(self, gates: Gates) -> Self {
        Self { gates, ..self }
    }

    /// Reads the objects that were saved of a member cluster.
    pub fn member(&self, name: &str) -> Result<Self, Error> {
        Ok(Self { source: self.source.member(name).map_err(Error)?, gates: self.gates.clone() })
    }

    /// Every policy with its state, as `list -A` reports them.
    pub fn policies(&self) -> Result<PolicyList, Error> {
        let focus = Focus::Policies(PolicyFilter::default());
        let fleet = source::status::load(&self.source, &focus).map_err(Error)?;
        Ok(PolicyList::of(&fleet, PolicyFilter::default()))
    }

    /// What applying YAML or JSON documents will do. Those without a namespace go to `namespace`.
    pub fn plan(&self, documents: &str, namespace: &str) -> Result<PlanReport, Error> {
        let documents = files::parse_manifests("documents", documents).map_err(Error)?;
        let namespace = Namespace { name: namespace, is_explicit: false };
        let catalog = self.source.catalog().map_err(Error)?;
        let (changes, findings) =
            manifests::to_changes(documents, namespace, catalog).map_err(Error::new)?;
        Ok(plan::plan(&self.fleet(&changes)?, &changes, &self.gates).with_findings(findings))
    }

    /// What deleting an object will do. Its type is spelt as for kubectl, such as `pp` or `deploy`;
    /// `namespace` is ignored for a cluster-scoped type.
    pub fn plan_deletion(
        &self,
        of_type: &str,
        namespace: &str,
        name: &str,
    ) -> Result<PlanReport, Error> {
        let object = source::lookup::fetch(&self.source, &self.key(of_type, namespace, name)?)
            .map_err(Error)?;
        let changes = [Change::Delete(object.key())];
        Ok(plan::plan(&self.fleet(&changes)?, &changes, &self.gates))
    }

    /// Why a resource is where it is. It is named as for [`plan_deletion`](Self::plan_deletion).
    pub fn explain(
        &self,
        of_type: &str,
        namespace: &str,
        name: &str,
    ) -> Result<ResourceExplanation, Error> {
        let object = source::lookup::fetch(&self.source, &self.key(of_type, namespace, name)?)
            .map_err(Error)?;
        let fleet = source::explain::around_resource(&self.source, &object).map_err(Error)?;
        Ok(explain::resource(&fleet, &Template::decode(&object).map_err(Error::new)?, &self.gates))
    }

    /// What excluding member clusters in every policy will do.
    pub fn exclude_clusters(&self, clusters: &[&str]) -> Result<ClusterDrainReport, Error> {
        self.drain_clusters(clusters, &Method::Exclude)
    }

    /// What a taint such as `maintenance:NoExecute` will do, with eviction switched on.
    pub fn taint_clusters(
        &self,
        clusters: &[&str],
        taint: &str,
    ) -> Result<ClusterDrainReport, Error> {
        self.drain_clusters(clusters, &Method::Taint(taint.parse::<Taint>().map_err(Error::new)?))
    }

    /// What `kubectl drain` of these nodes will do, and which flags it takes.
    pub fn drain_nodes(&self, names: &[&str]) -> Result<NodeDrainReport, Error> {
        let store = cluster_state::load(&self.source).map_err(Error)?;
        let options = DrainOptions { nodes: owned(names), ..DrainOptions::default() };
        nodes::drain(&store, &options, &Progress::default()).map_err(Error::new)
    }

    fn drain_clusters(&self, names: &[&str], method: &Method) -> Result<ClusterDrainReport, Error> {
        drain::drain(&self.fleet(&[])?, &owned(names), method, &self.gates).map_err(Error::new)
    }

    fn fleet(&self, changes: &[Change]) -> Result<Fleet, Error> {
        let fleet = source::plan::load_everywhere(&self.source, changes).map_err(Error)?;
        source::plan::require_essentials(&fleet, &self.source).map_err(Error::new)?;
        Ok(fleet)
    }

    fn key(&self, of_type: &str, namespace: &str, name: &str) -> Result<ObjectKey, Error> {
        let served = self.source.catalog().map_err(Error)?.resolve(of_type).map_err(Error::new)?;
        Ok(ObjectKey::new(served.group_kind(), served.namespaced.then_some(namespace), name))
    }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().copied().map(str::to_owned).collect()
}
