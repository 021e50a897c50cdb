//! The custom kinds that Karmada knows out of the box, one family a file.

mod argo;
mod flink;
mod flux;
mod kruise;
mod kubeflow;
mod ray;
mod spark;
mod volcano;

use serde_json::Value;

use super::Operation;
use super::health::with_message;
use super::pod::{self, References};
use crate::api::GroupKind;
use crate::api::karmada::{Component, Release};
use crate::karmada::Demand;
use crate::karmada::status::Rollout;

/// Reads a template's `spec`, or gives the error that Karmada's script raises.
type Reader<T> = Option<fn(&Value) -> Result<T, String>>;

/// What Karmada embeds for one kind. It judges the health of each.
pub struct Embedded {
    api_version: &'static str,
    kind: &'static str,
    since: Release,
    replicas: Reader<Demand>,
    components: Reader<Vec<Component>>,
    pub dependencies: Reader<References>,
    pub revise: Option<fn(&mut Value, i32)>,
    roles: Option<fn(&Value) -> Vec<Role<'_>>>,
}

/// One pod template of a workload.
pub struct Role<'a> {
    name: String,
    pub pods: i32,
    pub template: &'a Value,
}

const FAMILIES: [&[Embedded]; 9] = [
    argo::KINDS,
    flink::KINDS,
    flux::KINDS,
    kruise::KINDS,
    kubeflow::KINDS,
    KYVERNO,
    ray::KINDS,
    spark::KINDS,
    volcano::KINDS,
];

const KYVERNO: &[Embedded] = &[
    Embedded::new("kyverno.io/v1", "Policy", 14),
    Embedded::new("kyverno.io/v1", "ClusterPolicy", 14),
];

impl Embedded {
    const fn new(api_version: &'static str, kind: &'static str, since: u16) -> Self {
        Self {
            api_version,
            kind,
            since: Release(since),
            replicas: None,
            components: None,
            dependencies: None,
            revise: None,
            roles: None,
        }
    }

    pub fn find(api_version: &str, kind: &str, release: Release) -> Option<&'static Self> {
        let mut all = FAMILIES.into_iter().flatten();
        all.find(|known| {
            known.kind == kind && known.api_version == api_version && known.since <= release
        })
    }

    pub fn answers(&self, operation: Operation) -> bool {
        match operation {
            Operation::Replicas => self.replicas.is_some(),
            Operation::Components => self.components.is_some(),
            Operation::Revision => self.revise.is_some(),
            Operation::Dependencies => self.dependencies.is_some(),
            Operation::Health => true,
            Operation::Retention => false,
        }
    }

    pub fn demand(&self, spec: &Value, by_components: bool) -> Result<Demand, String> {
        match (self.components.filter(|_| by_components), self.replicas) {
            (Some(components), _) => components(spec).map(Demand::of_components),
            (None, Some(replicas)) => replicas(spec),
            (None, None) => Ok(Demand::default()),
        }
    }
}

/// The pod templates of any custom kind: as its family has them, or else in the usual place.
pub fn roles<'a>(api_version: &str, kind: &str, spec: &'a Value) -> Vec<Role<'a>> {
    let known = Embedded::find(api_version, kind, *Release::MODELLED.end());
    match (known.and_then(|known| known.roles), count(&spec["replicas"])) {
        (Some(roles), _) => roles(spec),
        (None, Some(pods)) => vec![Role { name: kind.into(), pods, template: &spec["template"] }],
        (None, None) => Vec::new(),
    }
}

/// By the states of its family, in whichever version. `None` if those say nothing.
pub fn rollout_of(kind: &GroupKind, status: &Value) -> Option<Rollout> {
    let rollout_of = match kind.group.as_str() {
        "apps.kruise.io" => kruise::rollout_of,
        "argoproj.io" => argo::rollout_of,
        "batch.volcano.sh" => volcano::rollout_of,
        "flink.apache.org" => flink::rollout_of,
        "kubeflow.org" => kubeflow::rollout_of,
        "ray.io" => ray::rollout_of,
        "sparkoperator.k8s.io" => spark::rollout_of,
        group if group.ends_with(".toolkit.fluxcd.io") => flux::rollout_of,
        _ => return None,
    };
    rollout_of(&kind.kind, status)
}

/// Sorts a state by two lists, and takes any other for one on the way.
fn by_state(
    what: &str,
    state: &Value,
    message: &Value,
    [good, bad]: [&[&str]; 2],
) -> Option<Rollout> {
    let state = state.as_str().filter(|state| !state.is_empty())?;
    let described = || with_message(format!("{what} is {state}"), message);
    Some(match state {
        _ if good.contains(&state) => Rollout::Done,
        _ if bad.contains(&state) => Rollout::Failed(described()),
        _ => Rollout::Unfinished(described()),
    })
}

/// A number, or text that is one.
fn count(value: &Value) -> Option<i32> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).map(|number| number as i32)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten().filter(|item| !item.is_null())
}

/// The object of this kind that a field names, if it names one.
fn named(kind: GroupKind, name: &Value) -> (GroupKind, String) {
    (kind, name.as_str().unwrap_or_default().into())
}

fn components_of(roles: Vec<Role>) -> Result<Vec<Component>, String> {
    let component = |Role { name, pods, template }: Role| {
        let needs = if template.is_null() { None } else { pod::requirements(template)? };
        Ok(Component::of_pod(name, pods, needs))
    };
    roles.into_iter().map(component).collect()
}

fn dependencies_of<'a>(
    templates: impl IntoIterator<Item = &'a Value>,
) -> Result<References, String> {
    let lists = templates.into_iter().filter(|template| !template.is_null()).map(pod::dependencies);
    Ok(pod::tidy(lists.collect::<Result<Vec<_>, _>>()?.concat()))
}
