//! Karmada moves objects, never data: what stays behind, and what is deleted with an object.

use itertools::Itertools;
use serde::Deserialize;

use super::{Cost, Move};
use crate::api::karmada::{Binding, Strategy};
use crate::api::{Meta, ObjectKey, WithMetadata, kinds};
use crate::finding::{Code, Severity};
use crate::words;

#[derive(Default, Deserialize)]
#[serde(default)]
struct StatefulSet {
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    volume_claim_templates: Vec<WithMetadata<Meta>>,
    persistent_volume_claim_retention_policy: Retention,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Retention {
    when_deleted: String,
    when_scaled: String,
}

pub fn volume_stays_behind(moved: &Move) -> Option<Cost> {
    // Leaving every cluster has its own finding.
    let new = moved.new.filter(|binding| !binding.spec.clusters.is_empty())?;
    if moved.left.is_empty() && !moved.is_replaced() {
        return None;
    }
    let is_stateful_set = moved.key.kind == kinds::STATEFUL_SET;
    let StatefulSet { spec } =
        is_stateful_set.then(|| moved.decode()).flatten().unwrap_or_default();
    let templates = spec.volume_claim_templates.iter().map(|claim| claim.metadata.name.clone());
    let mut claims = templates.collect_vec();
    // Each replica has its own claim from a template, whereas all in a cluster share a mounted one.
    let shrinking = if claims.is_empty() || !moved.grows { &[] } else { &moved.shrinking[..] };
    let retention = spec.persistent_volume_claim_retention_policy;
    let is_deleted = !claims.is_empty()
        && ((retention.when_deleted == "Delete"
            && !moved.left.is_empty()
            && !moved.is_preserved())
            || (retention.when_scaled == "Delete" && !shrinking.is_empty()));
    if !is_deleted && !moved.left.is_empty() {
        claims.extend(mounted_claims(moved));
    }
    if claims.is_empty() || (!is_deleted && is_only_scaled_down(moved, new)) {
        return None;
    }
    let volumes = if claims.len() == 1 { "volume" } else { "volumes" };
    let (claims, clusters) =
        (words::and(claims), words::and(moved.left.iter().chain(shrinking).sorted()));
    Some(if is_deleted {
        Cost {
            severity: Severity::Warning,
            code: Code::VOLUME_DELETED,
            detail: format!("loses the data of {volumes} {claims} in {clusters}"),
            summary: "loses the data of its volumes where its replicas leave",
            hint: "its persistentVolumeClaimRetentionPolicy deletes the claims; set that to Retain, or back the data up first",
        }
    } else {
        Cost {
            severity: Severity::Warning,
            code: Code::VOLUME_STAYS_BEHIND,
            detail: format!("leaves the data of {volumes} {claims} behind in {clusters}"),
            summary: "leaves the data of its volumes behind",
            hint: "a replica in another cluster has a volume of its own; copy or replicate the data first",
        }
    })
}

/// Whether it leaves clusters only because it has too few replicas for them. Their volumes then
/// wait for a scale-up, as they would in one cluster.
fn is_only_scaled_down(moved: &Move, new: &Binding) -> bool {
    let (old, new) = (&moved.old.spec, &new.spec);
    !moved.grows
        && new.replicas < old.replicas
        && new.strategy() != Strategy::Duplicated
        && new.placement == old.placement
        && !moved.comparison.journal.written.iter().any(|key| key.kind == kinds::CLUSTER)
}

/// The names of the claims that its pods mount, whether or not Karmada propagates those.
fn mounted_claims(moved: &Move) -> Vec<String> {
    let names = |references: &[ObjectKey]| {
        let claims = references.iter().filter(|key| key.kind == kinds::PERSISTENT_VOLUME_CLAIM);
        claims.map(|key| key.name.to_string()).collect()
    };
    let fleet = moved.comparison.before;
    let references = moved.template().and_then(|template| fleet.references_of(template));
    references.map_or_else(|| names(&moved.old.dependencies()), names)
}

pub fn volume_deleted(moved: &Move) -> Option<Cost> {
    let is_volume =
        [kinds::PERSISTENT_VOLUME_CLAIM, kinds::PERSISTENT_VOLUME].contains(&moved.key.kind);
    let clusters = is_volume.then(|| deleted_from(moved))??;
    Some(Cost {
        severity: Severity::Warning,
        code: Code::VOLUME_DELETED,
        detail: format!("is deleted from {clusters}, and its data goes to no other cluster"),
        summary: "is deleted where it leaves, and its data goes to no other cluster",
        hint: "unless the volume's reclaim policy is Retain, the data is destroyed; back it up first",
    })
}

pub fn deletes_member_objects(moved: &Move) -> Option<Cost> {
    let (objects, summary) = if moved.key.kind == kinds::DEFINITION {
        ("every object of its kind", "takes the members' own objects of its kind with it")
    } else if moved.key.kind == kinds::NAMESPACE && moved.new.is_some() {
        ("everything in it", "takes the members' own objects in it with it")
    } else {
        return None;
    };
    let clusters = deleted_from(moved)?;
    Some(Cost {
        severity: Severity::Warning,
        code: Code::DELETES_MEMBER_OBJECTS,
        detail: format!("is deleted from {clusters} with {objects}, the member's own included"),
        summary,
        hint: "to keep it there, leave its policy as it is, or first set preserveResourcesOnDeletion in that",
    })
}

/// The clusters whose copy is deleted, unless that is part of deleting its whole namespace.
fn deleted_from(moved: &Move) -> Option<String> {
    let goes_with_namespace = moved.key.namespace.as_deref().is_some_and(|name| {
        moved.comparison.journal.deleted.contains(&ObjectKey::new(kinds::NAMESPACE, None, name))
    });
    (!moved.left.is_empty() && !moved.is_preserved() && !goes_with_namespace)
        .then(|| words::and(&moved.left))
}
