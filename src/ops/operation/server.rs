//! What the objects of an operation share on the server: their names, and how they are written.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::api::ObjectKey;
use crate::error::{self, ErrorKind, Problem};
use crate::karmada::operation::subject_name;
use crate::source::Source;
use crate::source::live::{Preconditions, Refusal, WriteError, Writer};

/// A label with the UID of the policy or the cluster that an object is about.
pub const SUBJECT: &str = "kubectl-propagate/subject";

/// Errors that have nothing to do with the request, so that trying again may help.
pub fn is_passing(error: &anyhow::Error) -> bool {
    let refusal = error.downcast_ref::<WriteError>().map(|error| &error.refusal);
    matches!(refusal, Some(Refusal::Conflict | Refusal::AlreadyExists | Refusal::OutcomeUnknown))
        || error::kind(error) == ErrorKind::Unavailable
}

/// A passing error in words. The server's own for a conflict tell the reader to act.
pub fn why_retried(error: &anyhow::Error) -> String {
    match error.downcast_ref::<WriteError>() {
        Some(write) if write.refusal == Refusal::Conflict => {
            format!("{write}: another writer came first; trying again")
        }
        _ => format!("{error:#}"),
    }
}

/// Repeats a write that reads first, and so can be repeated, a few times.
pub fn persist<T>(mut write: impl FnMut() -> Result<T>) -> Result<T> {
    for pause in [50, 200, 1000] {
        match write() {
            Err(error) if is_passing(&error) => std::thread::sleep(Duration::from_millis(pause)),
            result => return result,
        }
    }
    write()
}

pub fn writer(source: &Source) -> Result<Writer<'_>, Problem> {
    let live =
        source.live().ok_or_else(|| Problem::new(format!("{} is not a server", source.name())))?;
    Ok(live.writer(false))
}

/// Where the Lease and the revisions of a policy or a cluster are.
pub fn home(subject: &ObjectKey) -> &str {
    subject.namespace.as_deref().unwrap_or("karmada-system")
}

/// `kubectl-propagate.pp.web`, short enough to take a suffix.
pub fn object_name(subject: &ObjectKey) -> String {
    const LONGEST: usize = 220;
    let name = format!("kubectl-propagate.{}", subject_name(subject).replace('/', "."));
    name.chars().take(LONGEST).collect::<String>().trim_end_matches(['.', '-']).to_owned()
}

/// The metadata of an object that goes when `subject`, as stored, does.
pub fn owned_metadata(name: &str, namespace: &str, subject: &Value) -> Value {
    let metadata = &subject["metadata"];
    json!({
        "name": name,
        "namespace": namespace,
        "labels": {SUBJECT: metadata["uid"]},
        "ownerReferences": [{
            "apiVersion": subject["apiVersion"], "kind": subject["kind"], "name": metadata["name"], "uid": metadata["uid"],
        }],
    })
}

/// One that is gone already is no error.
pub fn delete(source: &Source, key: &ObjectKey, preconditions: &Preconditions) -> Result<()> {
    match writer(source)?.delete(key, preconditions) {
        Err(error) if error.refusal != Refusal::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
