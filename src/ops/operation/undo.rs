//! Takes back what this plugin changed, and keeps what others have changed since.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::Value;

use super::Prepared;
use super::change::{PlannedChange, invalid};
use super::revisions::{Outcome, Revision, Revisions};
use crate::api::ObjectKey;
use crate::api::karmada::Binding;
use crate::error::{ErrorKind, Problem};
use crate::finding::{Code, Finding};
use crate::karmada::authoring::owners;
use crate::karmada::operation::edit::{self, Rebased};
use crate::karmada::operation::{Edit, Kind, Stateful, is_never_released};
use crate::karmada::plan::Change;
use crate::ops::write::{StoredPolicy, read_latest};
use crate::ops::{ControlPlane, load};
use crate::words;

/// Goes back to how things were after revision `to`, or else before the last change. `None` if they are so already.
pub fn prepare(
    control_plane: &ControlPlane,
    stored: &StoredPolicy,
    to: Option<i64>,
    stateful: Option<Stateful>,
) -> Result<Option<Prepared>> {
    let key = stored.key();
    let all = Revisions::of_stored(control_plane, &key, stored.value.clone()).all()?;
    let undone = to_undo(&all, to, stored)?;
    let (mut objects, mut findings) = (BTreeMap::<ObjectKey, [Value; 2]>::new(), Vec::new());
    for (revision, edit) in undone
        .iter()
        .flat_map(|revision| revision.data.edits.iter().map(move |edit| (revision.revision, edit)))
    {
        let key = &edit.key;
        if let Some(why) =
            is_never_released(key, &Binding::default(), "").filter(|_| edit.is_creation())
        {
            findings.push(Finding::info(Code::KEPT, key, format!("is kept: {why}")));
        } else if edit.is_withheld && edit.is_creation() {
            findings.push(Finding::info(
                Code::KEPT,
                key,
                "is kept: its values were not saved, so it could not be brought back",
            ));
        } else if edit.is_withheld {
            let finding = Finding::error(
                Code::NOT_RESTORED,
                key,
                "cannot be restored: a Secret's values are never saved",
            );
            findings.push(finding.hint("restore it yourself; --force restores the rest"));
        } else {
            if !objects.contains_key(key) {
                let stored = read_latest(control_plane, key)?.unwrap_or_default();
                objects.insert(key.clone(), [edit::content(&stored), stored]);
            }
            let Some([wanted, _]) = objects.get_mut(key) else { continue };
            let Rebased { value, clashes } = edit.taken_from(wanted);
            if !clashes.is_empty() {
                let message = format!(
                    "someone else has changed {} since revision {revision}",
                    words::and(clashes)
                );
                findings.push(
                    Finding::error(Code::CHANGED_SINCE, key, message)
                        .hint("--force overwrites their change"),
                );
            }
            *wanted = value;
        }
    }
    let (mut edits, mut changes) = (Vec::new(), Vec::new());
    for (key, [wanted, current]) in
        objects.into_iter().sorted_by_key(|(_, [wanted, _])| wanted.is_null())
    {
        let whole =
            if wanted.is_null() { Value::Null } else { edit::written_over(&current, &wanted) };
        let edit = Edit::between(key.clone(), &current, &whole);
        if !edit.changes_nothing() {
            findings.extend(
                (key == stored.key())
                    .then(|| owners::warnings(&stored.policy, &current, Some(&whole)))
                    .into_iter()
                    .flatten(),
            );
            changes.push(if whole.is_null() {
                Change::Delete(key)
            } else {
                Change::Replace(whole)
            });
            edits.push(edit);
        }
    }
    if edits.is_empty() && findings.iter().all(|finding| finding.is(Code::KEPT)) {
        return Ok(None);
    }
    let scope = std::iter::once(Change::Replace(stored.value.clone()))
        .chain(changes.iter().cloned())
        .collect_vec();
    let mut planned =
        PlannedChange::of(control_plane, load::plan::load(control_plane, &scope)?, &changes)?;
    planned.plan = planned.plan.with_findings(findings);
    let mut prepared = planned.edit_at_once(Kind::Undo, &stored.policy, edits, stateful, true);
    prepared.operation.summary = format!(
        "of revision {}",
        words::and(undone.iter().rev().map(|revision| revision.revision))
    );
    Ok(Some(prepared))
}

/// Newest first. One that was turned back has left nothing to undo.
fn to_undo<'a>(
    all: &'a [Revision],
    to: Option<i64>,
    stored: &StoredPolicy,
) -> Result<Vec<&'a Revision>> {
    let history = |problem: Problem| {
        problem
            .of_kind(ErrorKind::NotFound)
            .hint_command("see what there is with", stored.policy.name.command("history"))
    };
    let done = all.iter().rev().filter(|revision| revision.outcome() == Some(Outcome::Done));
    let oldest = all.first().map_or(1, |first| first.revision);
    let undone = match to {
        Some(to)
            if !(oldest.saturating_sub(1)..=all.last().map_or(0, |last| last.revision))
                .contains(&to) =>
        {
            bail!(history(Problem::new(format!("{} has no revision {to}", stored.title()))));
        }
        Some(to) => done.filter(|revision| revision.revision > to).collect_vec(),
        None => done.take(1).collect(),
    };
    match undone.as_slice() {
        [] if to.is_none() => {
            bail!(history(Problem::new(format!("no change of {} is recorded", stored.title()))))
        }
        [last] if last.data.edits.is_empty() && to.is_none() => bail!(
            invalid(format!(
                "revision {} edited nothing, so the version before it is not known",
                last.revision
            ))
            .hint("apply that version again; or go further back with --to")
        ),
        _ => Ok(undone),
    }
}
