//! One test's share of an API server that has Karmada's kinds.

use std::any::Any;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use serde_json::Value;

use super::{Api, ApiServer, Cli, Object, Proxy, Run, Store, cluster, crds, kubeconfig, namespace};

static SHARED: LazyLock<Arc<ApiServer>> = LazyLock::new(start);
static TURNS: RwLock<()> = RwLock::new(());

fn start() -> Arc<ApiServer> {
    let server = ApiServer::start();
    crds::install(&server);
    Arc::new(server)
}

/// A name that no other test uses, and that is no prefix of another.
fn unique(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    format!("{prefix}{:04}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// A fresh namespace on a server; it derefs to that server. A test holds one at a time.
///
/// No controller or webhook runs: [`super::Propagation`] and [`super::admit`] stand in for them.
pub struct Karmada {
    pub namespace: String,
    server: Arc<ApiServer>,
    exclusive: bool,
    _turn: Box<dyn Any>,
}

impl Karmada {
    /// Shares the server with other tests, so keep to [`Self::namespace`], and give whatever is
    /// cluster-scoped a [`Self::name`]. Other tests' clusters and cluster policies will be visible.
    pub fn shared() -> Self {
        Self::on(
            SHARED.clone(),
            false,
            Box::new(TURNS.read().unwrap_or_else(PoisonError::into_inner)),
        )
    }

    /// Has the shared server alone, emptied of Karmada's objects and the common kinds before and after.
    pub fn exclusive() -> Self {
        let karmada = Self::on(
            SHARED.clone(),
            true,
            Box::new(TURNS.write().unwrap_or_else(PoisonError::into_inner)),
        );
        karmada.empty();
        karmada
    }

    /// Starts another server, for a test that changes more than objects. That takes seconds.
    pub fn private() -> Self {
        Self::on(start(), false, Box::new(()))
    }

    fn on(server: Arc<ApiServer>, exclusive: bool, turn: Box<dyn Any>) -> Self {
        let name = unique("t");
        server.as_ref().put(namespace(&name));
        Self { namespace: name, server, exclusive, _turn: turn }
    }

    /// `name`, made unique to this test.
    pub fn name(&self, name: &str) -> String {
        format!("{}-{name}", self.namespace)
    }

    /// Registers ready clusters under unique [`Self::name`]s, each labelled `test: NAMESPACE`.
    pub fn clusters<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        names.map(|name| {
            self.put(cluster(&self.name(name)).label("test", &self.namespace)).name().into()
        })
    }

    /// The plugin, as the administrator in this test's namespace.
    pub fn cli(&self) -> Cli {
        self.cli_with(self.admin_token())
    }

    pub fn run(&self, line: &str) -> Run {
        self.cli().run(line)
    }

    /// The plugin, as the user with this token.
    pub fn cli_with(&self, token: &str) -> Cli {
        Cli::with_kubeconfig(&kubeconfig(&self.url(), &self.authority, token, &self.namespace))
    }

    /// The token of a new user who may do, in all namespaces, only what `rules` [`super::allow`].
    pub fn user(&self, rules: &[Value]) -> String {
        self.restricted_token(&unique("user"), "", rules)
    }

    /// Puts a stand-in for the cluster proxy in front of the server.
    pub fn proxy(&self) -> Proxy {
        Proxy::start(self.server.clone(), &self.namespace)
    }

    fn empty(&self) {
        let templates = [
            ("apps/v1", &["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"][..]),
            ("batch/v1", &["Job", "CronJob"]),
            ("networking.k8s.io/v1", &["Ingress"]),
            ("policy/v1", &["PodDisruptionBudget"]),
            (
                "v1",
                &[
                    "ConfigMap",
                    "Secret",
                    "Service",
                    "PersistentVolumeClaim",
                    "Pod",
                    "Node",
                    "Event",
                ],
            ),
        ];
        let templates = templates
            .into_iter()
            .flat_map(|(version, kinds)| kinds.iter().map(move |kind| (version, *kind)));
        for (api_version, kind) in
            crds::KINDS.iter().map(|kind| (kind.api_version, kind.name)).chain(templates)
        {
            for object in self.list(api_version, kind, "") {
                if !object.namespace().starts_with("kube-") && object.name() != "kubernetes" {
                    self.remove(&object);
                }
            }
        }
    }
}

impl Drop for Karmada {
    fn drop(&mut self) {
        if self.exclusive {
            self.empty();
        }
    }
}

impl Deref for Karmada {
    type Target = ApiServer;

    fn deref(&self) -> &ApiServer {
        &self.server
    }
}

impl AsRef<Api> for Karmada {
    fn as_ref(&self) -> &Api {
        self
    }
}
