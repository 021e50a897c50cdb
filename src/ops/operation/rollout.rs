//! Applies files, or lifts a pause, one stage at a time.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::Value;

use super::change::{PlannedChange, invalid, refuse_lazy};
use super::{Prepared, Unfinished};
use crate::api::karmada::PolicyRef;
use crate::api::{Manifest, ObjectKey, kinds};
use crate::finding::{Code, Finding, Severity};
use crate::karmada::Fleet;
use crate::karmada::authoring::owners;
use crate::karmada::authoring::suspension::{Paused, eligible_clusters};
use crate::karmada::members::unapplied;
use crate::karmada::operation::stages::Staging;
use crate::karmada::operation::{Edit, Kind, Order, Pause, Stateful, Step, marks};
use crate::karmada::plan::manifests::{self, Namespace};
use crate::karmada::plan::{self, Change};
use crate::karmada::render::destinations;
use crate::ops::write::StoredPolicy;
use crate::ops::{ControlPlane, load};

pub struct Request<'a> {
    pub policies: Vec<StoredPolicy>,
    pub documents: Vec<Manifest>,
    pub namespace: Namespace<'a>,
    pub staging: Staging,
    pub stateful: Option<Stateful>,
}

pub enum Outcome {
    New(Box<Prepared>),
    /// The same rollout, interrupted.
    Begun(Box<Unfinished>),
}

pub fn prepare(control_plane: &ControlPlane, request: Request) -> Result<Outcome> {
    let documents = request.documents.len();
    let (changes, findings) = manifests::to_changes(
        request.documents,
        request.namespace,
        control_plane.catalog()?,
        control_plane.profile().release(),
    )?;
    if let Some(refusal) = findings.iter().min().filter(|_| changes.len() < documents) {
        bail!(
            invalid(format!("{}: {}", refusal.subject, refusal.message))
                .hint("see every fault with lint -f")
        );
    }
    if let Some(key) = changes.iter().map(Change::key).duplicates().next() {
        bail!(invalid(format!("the files have {key} twice")).hint("keep one"));
    }
    let named = request.policies.iter().map(|stored| Change::Replace(stored.value.clone()));
    let fleet =
        load::plan::load(control_plane, &named.chain(changes.iter().cloned()).collect_vec())?;
    let mut planned = PlannedChange::of(control_plane, fleet, &changes)?;
    let mut operation = planned.operation(Kind::Rollout, request.stateful, &BTreeSet::new());
    operation.edits =
        changes.iter().map(|change| edit_of(change, &planned.before)).try_collect()?;

    let (before, named) =
        (&planned.before, request.policies.iter().map(|stored| &stored.policy).collect_vec());
    let held = named.iter().flat_map(|policy| before.bindings_held_by(policy)).map(|(key, _)| key);
    let in_plan = planned.plan.resources.iter().map(|resource| &resource.key);
    let changed: BTreeSet<_> =
        in_plan.chain(operation.edits.iter().map(|edit| &edit.key)).collect();
    let watched = planned.watched(changed.iter().copied().chain(held));
    let holders = watched.iter().flat_map(|watched| {
        [before, &planned.after].map(|fleet| fleet.bindings.get(&watched.key)?.claim())
    });
    let policies: BTreeSet<PolicyRef> = holders
        .flatten()
        .map(|claim| claim.policy)
        .chain(named.iter().map(|policy| policy.name.clone()))
        .collect();
    for name in &policies {
        // Without the right to read Leases there is still a plan, and the start is refused.
        if let Ok(Some(unfinished)) = Unfinished::of(control_plane, &name.key()) {
            if !request.staging.is_within(&unfinished.operation.steps) {
                bail!(unfinished.in_the_way());
            }
            return Ok(Outcome::Begun(Box::new(with_secrets(unfinished, &operation.edits)?)));
        }
    }
    if watched.is_empty() {
        bail!(
            invalid("there is nothing to stage: no policy places any of this")
                .hint("see what it would do with plan -f, and apply it with kubectl")
        );
    }

    let (mut eligible, mut warnings) = (BTreeSet::new(), findings);
    for name in &policies {
        let Some(policy) = before.policies.get(name) else {
            bail!(
                invalid(format!("{name} does not exist yet, so it cannot be paused"))
                    .hint("create it first; a rollout stages the changes after that")
            );
        };
        for fleet in [before, &planned.after] {
            let version = fleet.policies.get(name).unwrap_or(policy);
            refuse_lazy(version)?;
            eligible.extend(
                eligible_clusters(version, fleet)
                    .map_err(|cause| cause.problem(&control_plane.name()))?,
            );
        }
        let stored = before
            .store
            .get(&name.key())
            .map(|object| object.to_value())
            .transpose()?
            .unwrap_or_default();
        warnings.extend(owners::warnings(
            policy,
            &stored,
            Some(&Paused::Everywhere.written_over(&stored)),
        ));
        operation
            .pauses
            .push(Pause { key: name.key(), paused: Paused::of(&policy.spec.suspension) });
    }
    let followers = changed.iter().filter_map(|key| {
        Some((*key, before.bindings.get(key).filter(|binding| binding.claim().is_none())?))
    });
    let followers = followers.filter(|(_, binding)| !binding.spec.required_by.is_empty());
    let stranded = followers
        .clone()
        .filter_map(|(_, binding)| marks::paused_dependency(binding, before.flags()));
    warnings.extend(stranded.map(|finding| Finding { severity: Severity::Error, ..finding }));
    let followers = followers
        .map(|(key, binding)| Pause {
            key: key.clone(),
            paused: Paused::of(&binding.spec.suspension),
        })
        .collect_vec();
    let everywhere = changed.iter().filter(|key| {
        key.kind == kinds::NAMESPACE && planned.plan.written.contains(&key.to_string())
    });
    warnings.extend(everywhere.map(|key| {
        Finding::info(
            Code::NOT_STAGED,
            key,
            "goes to every cluster at once, since no policy holds it",
        )
    }));

    // With files a pause of the user's stays; without, only what it holds is released.
    let bindings = watched.iter().filter_map(|watched| planned.after.bindings.get(&watched.key));
    let reached = bindings.flat_map(|binding| {
        let names = destinations(binding).into_iter().map(|share| share.name.to_string());
        names.filter(|name| changes.is_empty() || !binding.spec.suspension.pauses(name))
    });
    let reached: BTreeSet<_> = reached.collect();
    match changes.is_empty() {
        true if operation.pauses.iter().all(|pause| pause.paused == Paused::NOWHERE) => {
            bail!(
                invalid("there is nothing to release: no pause holds anything back")
                    .hint("give the new version with -f")
            );
        }
        false if reached.is_empty() => {
            bail!(
                invalid("no cluster would get the files: all are paused")
                    .hint("apply them with kubectl, then release them with rollout start POLICY")
            );
        }
        _ => {}
    }
    let stages = request.staging.stages(&reached, before)?;
    if stages.len() > 1 && operation.handovers_in(Order::StopFirst).next().is_some() {
        bail!(
            invalid("what stops first would stay down until its stage")
                .hint("move it first, with move --stateful stop-first")
        );
    }
    operation.pauses.extend(followers);
    operation.watched = watched;
    operation.subjects = policies.iter().map(PolicyRef::key).collect();
    operation.summary = stages.iter().map(|stage| stage.join(",")).join(", then ");
    operation.steps = request.staging.steps(&stages, &eligible, &operation);
    Ok(Outcome::New(Box::new(Prepared { operation, plan: planned.plan.with_findings(warnings) })))
}

fn edit_of(change: &Change, fleet: &Fleet) -> Result<Edit> {
    let (key, mut manifest) = (change.key(), change.manifest().cloned().unwrap_or_default());
    if let Some(cause) = fleet.why_unseen(&key) {
        bail!(invalid(format!("{key} could not be restored: {cause}")).hint(cause.remedy()));
    }
    if PolicyRef::from_key(&key).is_some() && !manifest["spec"]["suspension"].is_null() {
        bail!(
            invalid(format!("the file sets the pause of {key}, which the rollout needs"))
                .hint("leave spec.suspension out of it")
        );
    }
    if let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|field, _| {
            !["managedFields", "resourceVersion", "uid"].contains(&field.as_str())
        });
    }
    let stored =
        fleet.store.get(&key).map(|object| object.to_value()).transpose()?.unwrap_or_default();
    let edit = Edit::between(key, &stored, &plan::as_created(&manifest));
    Ok(Edit { manifest, ..edit })
}

/// The operation with the Secrets of the files, if it is the rollout of just those.
fn with_secrets(mut unfinished: Unfinished, edits: &[Edit]) -> Result<Unfinished> {
    let stored = &unfinished.operation;
    let in_files =
        |key: &ObjectKey| edits.iter().find(|edit| edit.key == *key).map(|edit| &edit.manifest);
    let is_same = stored.edits.iter().all(|old| {
        in_files(&old.key).is_some_and(|manifest| old.is_withheld || *manifest == old.manifest)
    });
    // The stored edits are only those that changed something, so the others must still change nothing.
    let has_more = edits.iter().any(|new| {
        stored.edits.iter().all(|old| old.key != new.key)
            && unapplied(&new.before, &new.manifest).is_some()
    });
    if stored.kind != Kind::Rollout
        || !is_same
        || has_more
        || stored.steps.contains(&Step::Apply) == edits.is_empty()
    {
        bail!(unfinished.in_the_way());
    }
    for edit in unfinished.operation.edits.iter_mut().filter(|edit| edit.is_withheld) {
        edit.manifest = in_files(&edit.key).cloned().unwrap_or_default();
    }
    Ok(unfinished)
}
