//! A live API server, behind a blocking interface. All `async` code is in this module.

mod abridger;
mod access;
mod by_namespace;
mod credentials;
mod discovery;
mod failure;
mod kubeconfig;
mod list;
mod member_url;
mod oidc;
mod page;
mod proxy;
mod request;
mod session;
mod settings;
mod target;
#[cfg(test)]
mod tests;
mod transport;
mod watch;
mod write;

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use anyhow::{Result, anyhow};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::OnceCell;

pub use abridger::Abridge;
pub use access::Access;
pub use kubeconfig::context_names;
pub use settings::{Notice, Settings};
pub use target::{Overrides, without_password};
pub use watch::{Update, Watch};
pub use write::{Cause, Preconditions, Refusal, WriteError, Writer};

use super::{Need, check_member_name};
use crate::api::{Catalog, GroupKind, Object, Store, kinds};
use crate::error::{ErrorKind, Problem};
use crate::words;
use abridger::Abridger;
use discovery::Discovery;
use session::Session;
use target::Target;
use transport::Transport;

/// A connection to one API server. Clones share it.
#[derive(Clone)]
pub struct Live {
    runtime: &'static Runtime,
    transport: Transport,
    discovery: Arc<OnceCell<Discovery>>,
    /// For each object that is listed or watched.
    abridger: Option<Arc<Abridger>>,
}

/// Never shut down, since that would wait for a name lookup or a credential plugin that hangs.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build());

impl Live {
    /// Reads the kubeconfig and obtains credentials. It sends no request.
    pub fn connect(overrides: &Overrides, settings: Settings) -> Result<Self> {
        let mut target = Target::choose(overrides)?;
        if oidc::needs_refresh(&target.user) {
            if settings.deadline.is_some() {
                let problem = Problem::new("there is no time to refresh the token");
                return Err(problem.of_kind(ErrorKind::Unauthorized).into());
            }
            oidc::refresh_through_kubectl(overrides);
            target = Target::choose(overrides)?;
        }
        let runtime = RUNTIME.as_ref().map_err(|error| anyhow!("cannot start threads: {error}"))?;
        let transport = Transport::new(Session::new(target, settings));
        runtime
            .block_on(transport.session().client())
            .map_err(|failure| transport.explain("connect", &failure))?;
        Ok(Self { runtime, transport, discovery: Arc::default(), abridger: None })
    }

    pub(super) fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.transport.deadline = deadline;
    }

    pub(super) fn abridge_with(&mut self, abridge: Abridge) {
        self.abridger = Some(Abridger::new(abridge).into());
    }

    fn abridged(&self, object: Object) -> Object {
        self.abridger.as_ref().map(|abridger| abridger.abridge(&object)).unwrap_or(object)
    }

    pub fn load(&self, needs: &[Need]) -> Result<Store> {
        Ok(self.runtime.block_on(self.load_all(needs))?)
    }

    /// How many objects of a kind there are in all namespaces, if the server tells.
    pub fn count(&self, kind: &GroupKind) -> Option<usize> {
        self.runtime.block_on(self.count_all(kind))
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        Ok(&self.discover()?.catalog)
    }

    /// The kinds that can be listed, watched and deleted, which are those that Karmada looks at.
    pub fn stored_kinds(&self) -> Result<&[GroupKind]> {
        Ok(&self.discover()?.stored)
    }

    /// The API groups that are registered but do not answer, so that their kinds are not known.
    pub fn unavailable_groups(&self) -> Result<impl Iterator<Item = &str>> {
        Ok(self.discover()?.unavailable.iter().map(String::as_str))
    }

    fn discover(&self) -> Result<&Discovery, Problem> {
        let discovered = self.runtime.block_on(self.discovery());
        discovered.map_err(|failure| self.transport.explain("connect", &failure))
    }

    /// `context "karmada"`, or `member seoul of context "karmada"`.
    pub fn name(&self) -> String {
        self.transport.name()
    }

    /// The context of the kubeconfig that it was reached by.
    pub fn context_name(&self) -> Option<&str> {
        self.transport.session().target.context.as_deref()
    }

    /// A member cluster, through Karmada's proxy and with the same credentials.
    pub fn member(&self, name: &str) -> Result<Live> {
        check_member_name(name)?;
        let transport = self.transport.through(name);
        Ok(Self { runtime: self.runtime, transport, discovery: Arc::default(), abridger: None })
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        &self.transport.session().target.namespace
    }

    pub fn is_karmada(&self) -> Result<bool> {
        Ok(self.catalog()?.get(&kinds::POLICY).is_some())
    }

    /// Fails, naming the other contexts, unless this is a Karmada API server.
    pub fn require_karmada(&self) -> Result<()> {
        if self.is_karmada()? {
            return Ok(());
        }
        let hint = match self.transport.session().target.other_contexts.as_slice() {
            [] => "give Karmada's own kubeconfig with --kubeconfig FILE".to_owned(),
            [only] => {
                format!(
                    "try the other context: {}",
                    words::shell_line(["--context", only.as_str()])
                )
            }
            others => format!("choose another with --context: {}", others.join(", ")),
        };
        Err(Problem::new(format!("{} is not a Karmada API server", self.name()))
            .of_kind(ErrorKind::InvalidInput)
            .hint(hint)
            .into())
    }
}
