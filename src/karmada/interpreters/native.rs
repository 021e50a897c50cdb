//! Karmada's code for the kinds that Kubernetes has built in.

use serde::Deserialize;
use serde_json::Value;

use super::NoAnswer;
use super::pod::{References, tidy};
use crate::api::pod_spec::{ForPropagation, PodSpec};
use crate::api::{GroupKind, LabelSelector, Meta, Object, Unreadable, WithMetadata, kinds};
use crate::karmada::{Demand, pod_spec};

/// The kinds that make pods, or are one.
const WORKLOADS: [GroupKind; 7] = [
    kinds::DEPLOYMENT,
    kinds::REPLICA_SET,
    kinds::STATEFUL_SET,
    kinds::DAEMON_SET,
    kinds::JOB,
    kinds::CRON_JOB,
    kinds::POD,
];

/// Many other groups under `k8s.io` are served through CRDs.
pub fn is_built_in(kind: &GroupKind) -> bool {
    const UNDER_K8S_IO: [&str; 18] = [
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "authentication",
        "authorization",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    ];
    !kind.group.contains('.')
        || kind.group.strip_suffix(".k8s.io").is_some_and(|group| UNDER_K8S_IO.contains(&group))
        || *kind == kinds::SERVICE_IMPORT
}

pub fn is_native_workload(kind: &GroupKind) -> bool {
    WORKLOADS.contains(kind)
}

/// Of the other built-in kinds, the metadata is enough.
pub fn reads_spec(kind: &GroupKind) -> bool {
    is_native_workload(kind) || *kind == kinds::INGRESS
}

/// The field of the spec into which a share is written.
pub fn count_field(kind: &GroupKind) -> Option<&'static str> {
    if [kinds::DEPLOYMENT, kinds::REPLICA_SET, kinds::STATEFUL_SET].contains(kind) {
        Some("replicas")
    } else {
        (*kind == kinds::JOB).then_some("parallelism")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Whole<S: Default> {
    metadata: Meta,
    spec: S,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Nested<S: Default> {
    spec: S,
}

/// The fields of all the kinds in [`reads_spec`]; no two use a name differently.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NativeSpec {
    replicas: Option<i32>,
    parallelism: Option<i32>,
    completions: Option<i32>,
    pub selector: Option<LabelSelector>,
    template: Nested<PodSpec<ForPropagation>>,
    job_template: Option<Box<Nested<NativeSpec>>>,
    volume_claim_templates: Vec<WithMetadata<Meta>>,
    tls: Vec<Tls>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tls {
    secret_name: String,
}

impl NativeSpec {
    pub fn decode(object: &Object) -> Result<(Meta, Self), Unreadable> {
        if *object.kind() == kinds::POD {
            let Whole { metadata, spec } = object.decode()?;
            Ok((metadata, Self { template: Nested { spec }, ..Self::default() }))
        } else if reads_spec(object.kind()) {
            let Whole { metadata, spec } = object.decode()?;
            Ok((metadata, spec))
        } else {
            Ok((object.meta()?, Self::default()))
        }
    }

    pub(super) fn of_value(manifest: &Value) -> Result<Self, NoAnswer> {
        let object =
            Object::from_value(manifest).ok_or(NoAnswer::Fails("it has no kind".into()))?;
        Ok(Self::decode(&object).map_err(|error| NoAnswer::Fails(error.cause))?.1)
    }

    pub fn demand(&self, kind: &GroupKind) -> Demand {
        let replicas =
            if [kinds::DEPLOYMENT, kinds::REPLICA_SET, kinds::STATEFUL_SET].contains(kind) {
                self.replicas.unwrap_or(1)
            } else if *kind == kinds::JOB {
                self.parallelism.unwrap_or(1).min(self.completions.unwrap_or(i32::MAX))
            } else if *kind == kinds::POD {
                1
            } else {
                return Demand::default();
            };
        Demand::of_replicas(replicas.max(0), pod_spec::requirements(&self.template.spec))
    }

    pub fn dependencies(&self, kind: &GroupKind, name: &str) -> References {
        let pod = &self.job_template.as_ref().map_or(self, |job| &job.spec).template.spec;
        let derived = format!("derived-{name}");
        let mut references = pod_spec::dependencies(pod);
        references.retain(|(kind, name)| {
            *kind != kinds::PERSISTENT_VOLUME_CLAIM
                || self.volume_claim_templates.iter().all(|claim| claim.metadata.name != *name)
        });
        references.extend(self.tls.iter().map(|tls| (kinds::SECRET, tls.secret_name.as_str())));
        if *kind == kinds::SERVICE_IMPORT {
            references.push((kinds::SERVICE, &derived));
        }
        tidy(references.into_iter().map(|(kind, name)| (kind, name.to_owned())))
    }
}
