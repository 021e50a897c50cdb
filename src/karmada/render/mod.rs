//! The manifest that Karmada puts in a cluster's Work.

mod prune;
mod refusal;
mod report;
mod running;
pub mod secrets;

use itertools::Itertools;
use serde_json::Value;

pub use prune::prune;
pub use refusal::refusal;
pub use report::{AppliedOverride, RenderReport, RenderedManifest, Request, failure_findings};
pub use running::{
    Basis, Running, has_copy, retains_replicas, running, running_after, runs_its_shares,
};

use super::interpreters::{NoAnswer, Operation};
use super::overrides::{Applied, Failure, Overrides};
use super::webster::{self, TieBreak};
use super::{Interpreters, Template};
use crate::api::karmada::{Behaviour, Binding, Cluster, Share, Strategy};
use crate::api::{drop_nulls, kinds, yaml};

pub struct Rendered {
    /// Without the labels and annotations that Karmada adds as it writes the Work.
    pub manifest: Value,
    pub applied: Vec<Applied>,
    /// Why the share could not be written into it, so that it still has the template's replicas.
    pub unrevised: Option<NoAnswer>,
    /// Pointers to text written anew as YAML, whose quoting and folding may not be Karmada's.
    pub(super) rewritten: Vec<String>,
}

/// The clusters whose Works Karmada keeps up to date: where the template is scheduled, then where
/// it is needed as a dependency.
pub fn destinations(binding: &Binding) -> Vec<&Share> {
    let required = binding.spec.required_by.iter().flat_map(|parent| &parent.clusters);
    binding.spec.clusters.iter().chain(required).unique_by(|share| &share.name).collect()
}

/// What one cluster receives of a whole template, or the override that keeps its Work as it was.
pub fn render(
    template: &Value,
    binding: &Binding,
    cluster: &Cluster,
    overrides: &Overrides,
    interpreters: &Interpreters,
) -> Result<Rendered, Box<Failure>> {
    let (mut manifest, mut rewritten) = (template.clone(), Vec::new());
    let unrevised = set_replicas(&mut manifest, binding, cluster.name(), interpreters).err();
    let key = binding.spec.resource.key();
    let applied = overrides.apply(&mut manifest, &key, cluster, &mut rewritten, |_| ())?;
    prune(&mut manifest);
    Ok(Rendered { manifest, applied, unrevised, rewritten })
}

/// Writes the cluster's share into a workload.
fn set_replicas(
    manifest: &mut Value,
    binding: &Binding,
    cluster: &str,
    interpreters: &Interpreters,
) -> Result<(), NoAnswer> {
    let (spec, shares, release) = (&binding.spec, destinations(binding), interpreters.release());
    let is_revised =
        spec.replicas > 0 || (spec.is_workload() && release.has(Behaviour::EveryWorkloadIsRevised));
    let Some(index) = shares.iter().position(|share| share.name == cluster).filter(|_| is_revised)
    else {
        return Ok(());
    };
    let (replicas, kind) = (shares[index].replicas, spec.resource.key().kind);
    let is_hidden = spec.components.is_empty()
        && !Template::is_built_in(&kind)
        && !interpreters.has(Operation::Replicas, &spec.resource.api_version, &kind);
    let revised = match interpreters.revise(manifest, replicas) {
        Ok(()) if is_hidden => {
            Err(NoAnswer::Unknown("an interpreter that cannot be seen counts its replicas".into()))
        }
        revised => revised,
    };
    match revised {
        // Whoever writes it, the whole count is there already.
        Err(NoAnswer::Unknown(_)) if replicas == spec.replicas => {}
        revised => revised?,
    }

    let is_divided =
        kind == kinds::JOB && spec.replicas > 0 && spec.strategy() != Strategy::Duplicated;
    let completions = manifest.pointer_mut("/spec/completions").filter(|_| is_divided);
    if let Some((all, field)) =
        completions.and_then(|field| Some((i32::try_from(field.as_i64()?).ok()?, field)))
    {
        let parts = if release.has(Behaviour::CompletionsByName) {
            let weights =
                shares.iter().map(|share| (&*share.name, share.replicas.into())).collect_vec();
            webster::share_out(all, &weights, TieBreak::of_uid(&spec.resource.uid))
        } else {
            let weights = shares.iter().map(|share| (share.replicas.into(), 0)).sorted().rev();
            webster::round_down(all, &weights.collect_vec()).0
        };
        *field = parts.get(index).copied().into();
    }
    Ok(())
}

impl Rendered {
    /// Whether a Work's manifest is this one, apart from Karmada's bookkeeping.
    pub fn matches(&self, in_work: &Value) -> bool {
        self.comparable(&self.manifest) == self.comparable(in_work)
    }

    /// Whether the two match the same manifests.
    pub fn is_same(&self, other: &Self) -> bool {
        self.rewritten == other.rewritten && self.manifest == other.manifest
    }

    fn comparable(&self, manifest: &Value) -> Value {
        let mut manifest = manifest.clone();
        for pointer in &self.rewritten {
            if let Some(field) = manifest.pointer_mut(pointer)
                && let Some(Ok(documents)) = field.as_str().map(yaml::read)
            {
                *field = documents.iter().map(Value::to_string).collect();
            }
        }
        drop_nulls(&mut manifest);
        drop_bookkeeping(&mut manifest);
        manifest
    }
}

/// Removes the labels and annotations by which Karmada tracks an object.
pub fn drop_bookkeeping(manifest: &mut Value) {
    let Some(metadata) = manifest.get_mut("metadata").and_then(Value::as_object_mut) else {
        return;
    };
    metadata.retain(|field, value| match (field.as_str(), value) {
        ("labels" | "annotations", Value::Object(entries)) => {
            entries.retain(|key, _| !key.contains("karmada.io/"));
            !entries.is_empty()
        }
        _ => true,
    });
}

#[cfg(test)]
mod tests;
