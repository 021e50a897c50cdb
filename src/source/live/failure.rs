//! Why a request failed, and what the user can do about it.

use std::error::Error;
use std::time::Duration;

use http::StatusCode;
use serde::Deserialize;

use super::target::Target;
use super::{Cause, without_password};
use crate::error::Problem;

#[derive(Debug, Clone)]
pub enum Failure {
    /// The request never left: there was no connection to send it on.
    Unreachable(String),
    /// The connection broke before the answer was whole.
    CutShort(String),
    /// The server said nothing, or did not finish, for this long.
    Silent(Duration),
    /// The answer is not what a Kubernetes API server would give.
    Garbled,
    Refused(Box<Status>),
    /// Something on this side, worded already.
    Local(Problem),
}

/// A server's refusal.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub code: u16,
    pub reason: String,
    pub message: String,
    pub details: Details,
    kind: String,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Details {
    pub name: String,
    pub kind: String,
    pub causes: Vec<Cause>,
}

impl Status {
    pub fn read(code: StatusCode, body: &str, retry_after: Option<Duration>) -> Self {
        let status = serde_json::from_str(body).ok().filter(Self::is_from_kubernetes);
        let status = status.unwrap_or_else(|| {
            let line = body.trim().lines().next().filter(|line| !line.starts_with(['<', '{']));
            Self {
                message: line.unwrap_or_default().chars().take(200).collect(),
                ..Self::default()
            }
        });
        let message = Some(status.message).filter(|message| !message.is_empty());
        let message = message.unwrap_or_else(|| format!("the answer was {code}"));
        Self { code: code.as_u16(), message, retry_after, ..status }
    }

    /// False for the error page of a gateway on the way.
    pub fn is_from_kubernetes(&self) -> bool {
        self.kind == "Status"
    }

    /// Whether RBAC hides what was asked for, as opposed to barring the way to everything.
    pub fn hides_a_kind(&self) -> bool {
        self.code == 403 && self.is_from_kubernetes() && self.barrier().is_none()
    }

    fn barrier(&self) -> Option<&'static str> {
        const BARRIERS: [(&str, &str); 3] = [
            ("clusters/proxy", "ask for get on clusters/proxy, in the group cluster.karmada.io"),
            ("cannot impersonate", "leave out --as, or ask for the impersonate verb"),
            ("system:anonymous", "no credentials were sent: check the context's user"),
        ];
        BARRIERS.iter().find(|(sign, _)| self.message.contains(sign)).map(|(_, hint)| *hint)
    }

    fn problem(&self, target: &Target) -> Problem {
        let said = Problem::new(&self.message);
        match (self.code, self.retry_after) {
            (401, _) if target.url.scheme_str() == Some("http") => {
                Problem::new("the server wants credentials (401)")
                    .hint("they are never sent over http://; use the server's https:// address")
            }
            (401, _) => Problem::new("the server did not accept the credentials (401)")
                .hint("they may have expired: log in again, or get a new kubeconfig"),
            (403, _) if self.is_from_kubernetes() => said.hint(
                self.barrier().unwrap_or("see what you may do with: kubectl auth can-i --list"),
            ),
            (410, _) => Problem::new("the list kept expiring before its last page (410)")
                .hint("ask for larger pages with --chunk-size"),
            (429, wait) => Problem::new("the server is overloaded (429)").hint(match wait {
                Some(wait) => format!("it asks to try again in {}s", wait.as_secs()),
                None => "try again later".into(),
            }),
            (503, _) => Problem::new(format!("the API is unavailable (503): {}", self.message))
                .hint("find the API that is down with: kubectl get apiservices"),
            (500.., _) => said.hint("the fault is the server's: try again, or look at its logs"),
            _ if self.is_from_kubernetes() => said,
            _ => said.hint(wrong_address(target)),
        }
    }
}

impl Failure {
    pub fn of_sending(error: &kube::Error) -> Self {
        let mut causes = std::iter::successors(Some(error as &dyn Error), |&cause| cause.source());
        let unsent = |cause: &(dyn Error + 'static)| {
            cause.downcast_ref().is_some_and(hyper_util::client::legacy::Error::is_connect)
        };
        if causes.clone().any(unsent) {
            return Self::Unreachable(root_cause(error));
        }
        if causes.any(|cause| cause.is::<kube::client::AuthError>()) {
            let cause = format!("the credentials cannot be renewed: {}", root_cause(error));
            return Problem::new(cause).hint("log in again").into();
        }
        Self::CutShort(root_cause(error))
    }

    pub fn status(&self) -> Option<&Status> {
        match self {
            Self::Refused(status) => Some(status),
            _ => None,
        }
    }

    pub fn code(&self) -> Option<u16> {
        self.status().map(|status| status.code)
    }

    /// The cause in words, without what was being done.
    pub fn problem(&self, target: &Target) -> Problem {
        let address = address(target);
        match self {
            Self::Unreachable(cause) if cause.contains("certificate") => Problem::new(format!(
                "the certificate of {address} is not trusted: {cause}"
            ))
            .hint(
                "check certificate-authority and tls-server-name in the kubeconfig, and the clock",
            ),
            Self::Unreachable(cause) if cause.contains("corrupt message") => {
                Problem::new(format!("{address} does not speak TLS"))
                    .hint("check the port, and whether the address should begin with http://")
            }
            Self::Unreachable(cause) => Problem::new(format!("cannot reach {address}: {cause}"))
                .hint("check that the server is up, and that this is the context you meant"),
            Self::CutShort(cause) if cause.contains("fatal alert") => Problem::new(format!(
                "{address} refused the TLS connection: {cause}"
            ))
            .hint("the client certificate may be missing, expired or from another authority"),
            Self::CutShort(cause) => Problem::new(format!(
                "the answer from {address} was cut short: {cause}"
            ))
            .hint("try again; if it lasts, look at the proxies and load balancers on the way"),
            Self::Silent(waited) => {
                Problem::new(format!("{address} did not answer within {waited:?}"))
                    .hint("if it is only slow, allow more time with --request-timeout 2m")
            }
            Self::Garbled => Problem::new("the answer is not that of a Kubernetes API server")
                .hint(wrong_address(target)),
            Self::Refused(status) => status.problem(target),
            Self::Local(problem) => problem.clone(),
        }
    }
}

/// A failure behind Karmada's proxy, where the usual advice would be about the wrong server.
pub fn in_member(failure: &Failure, member: &str) -> Option<Problem> {
    let inspect = format!("see its state and endpoint with: kubectl describe cluster {member}");
    let unified =
        "Karmada acts for you there only if a ClusterRoleBinding grants you clusters/proxy";
    Some(match failure {
        Failure::Silent(waited) => {
            Problem::new(format!("no answer within {waited:?}")).hint(inspect)
        }
        Failure::Refused(status) => match status.code {
            401 => Problem::new("the credentials were not accepted (401)")
                .hint("the member's impersonator token may have expired, or your own login"),
            403 if status.message.contains("impersonate") => {
                Problem::new(&status.message).hint(unified)
            }
            404 | 500.. => Problem::new(&status.message).hint(inspect),
            _ => return None,
        },
        _ => return None,
    })
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Local(problem)
    }
}

/// serde's message is dropped because it quotes the answer, which may be a Secret.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::CutShort("its JSON is incomplete".into()) } else { Self::Garbled }
    }
}

fn address(target: &Target) -> String {
    let server = without_password(&target.url.to_string());
    match &target.proxy {
        Some(proxy) => format!("{server} through {}", without_password(&proxy.to_string())),
        None => server,
    }
}

fn wrong_address(target: &Target) -> String {
    format!("check that {} is the API server, and not a login page", address(target))
}

/// The innermost error, which is the one in plain words.
pub fn root_cause(error: &dyn Error) -> String {
    let own = || error.to_string().replace("deadline has elapsed", "timed out");
    error.source().map_or_else(own, root_cause)
}
