//! Flux. Karmada knows only older versions of some kinds, but their health reads alike in all.

use serde_json::Value;

use super::{Embedded, items, named, pod};
use crate::api::{GroupKind, kinds};
use crate::karmada::interpreters::health::{condition, describe};
use crate::karmada::status::Rollout;

const SOURCE: &str = "source.toolkit.fluxcd.io/v1beta2";

pub const KINDS: &[Embedded] = &[
    kind("helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", |spec| {
        let values =
            items(&spec["valuesFrom"]).filter_map(|entry| match entry["kind"].as_str()? {
                "Secret" => Some(named(kinds::SECRET, &entry["name"])),
                "ConfigMap" => Some(named(kinds::CONFIG_MAP, &entry["name"])),
                _ => None,
            });
        let secrets = secrets(spec, &["/chart/spec/verify/secretRef", "/kubeConfig/secretRef"]);
        Ok(pod::tidy(values.chain(secrets).chain([account(spec)])))
    }),
    kind("kustomize.toolkit.fluxcd.io/v1", "Kustomization", |spec| {
        Ok(pod::tidy(
            secrets(spec, &["/decryption/secretRef", "/kubeConfig/secretRef"])
                .into_iter()
                .chain([account(spec)]),
        ))
    }),
    kind("source.toolkit.fluxcd.io/v1", "GitRepository", |spec| {
        Ok(secrets(spec, &["/secretRef", "/verify/secretRef"]))
    }),
    kind(SOURCE, "Bucket", |spec| Ok(secrets(spec, &["/secretRef"]))),
    kind(SOURCE, "HelmRepository", |spec| Ok(secrets(spec, &["/secretRef"]))),
    kind(SOURCE, "HelmChart", |spec| Ok(secrets(spec, &["/verify/secretRef"]))),
    kind(SOURCE, "OCIRepository", |spec| {
        spec.get("serviceAccountName").ok_or("spec.serviceAccountName is not set")?;
        let secrets = secrets(spec, &["/secretRef", "/verify/secretRef", "/certSecretRef"]);
        Ok(pod::tidy(secrets.into_iter().chain([account(spec)])))
    }),
];

const fn kind(
    api_version: &'static str,
    kind: &'static str,
    dependencies: fn(&Value) -> Result<pod::References, String>,
) -> Embedded {
    Embedded { dependencies: Some(dependencies), ..Embedded::new(api_version, kind, 14) }
}

fn secrets(spec: &Value, references: &[&str]) -> pod::References {
    pod::tidy(
        references
            .iter()
            .filter_map(|pointer| Some(named(kinds::SECRET, &spec.pointer(pointer)?["name"]))),
    )
}

fn account(spec: &Value) -> (GroupKind, String) {
    named(kinds::SERVICE_ACCOUNT, &spec["serviceAccountName"])
}

/// Ready can still be that of the revision before. The conventional conditions tell the rest.
pub fn rollout_of(_: &str, status: &Value) -> Option<Rollout> {
    let is_ready = condition(status, "Ready").is_some_and(|ready| ready["status"] == "True");
    let reconciling = condition(status, "Reconciling")
        .filter(|condition| is_ready && condition["status"] == "True");
    reconciling.map(|condition| Rollout::Unfinished(describe(condition)))
}
