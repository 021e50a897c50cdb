//! What Karmada understands of a kind: its replicas, components, dependencies and health.
//!
//! Each operation is looked up by itself, by exact version. The first to have it answers alone, even
//! by failing: a customization, a webhook, what Karmada embeds, and its code for built-in kinds.

mod customizations;
mod embedded;
mod health;
mod lua;
mod native;
mod operation;
mod pod;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::customizations::{Customization, Webhooks};
use self::embedded::Embedded;
pub use self::health::rollout_of;
pub use self::native::{NativeSpec, count_field, is_built_in, is_native_workload, reads_spec};
pub use self::operation::{Answer, NoAnswer, Operation};
use super::{Demand, Gate, Profile};
use crate::api::karmada::{Behaviour, Component, Release, ResourceSelector};
use crate::api::{GroupKind, Object, Store, Unreadable, Unseen, kinds};
use crate::finding::{Code, Finding};
use crate::kubernetes::PodSet;
use crate::words;

#[derive(Debug, Clone, Default)]
pub struct Interpreters {
    /// By name.
    customizations: Vec<Arc<Customization>>,
    webhooks: Vec<Arc<Webhooks>>,
    /// Why there may be more customizations.
    unseen: Option<Unseen>,
    release: Release,
    asks_for_components: bool,
}

/// Who answers one operation for one kind.
enum Interpreter<'a> {
    /// Only dependencies can have several.
    Scripts(Vec<&'a Customization>),
    Webhook(&'a str),
    Embedded(&'static Embedded),
    Native,
    Unseen(&'a Unseen),
    Nobody,
}

impl fmt::Display for Interpreter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scripts(all) => {
                write!(f, "customization {}", words::and(all.iter().map(|one| &one.name)))
            }
            Self::Webhook(name) => write!(f, "interpreter webhook {name}"),
            Self::Embedded(_) | Self::Native => f.write_str("Karmada itself"),
            Self::Unseen(cause) => write!(f, "unknown: {cause}"),
            Self::Nobody => f.write_str("nobody"),
        }
    }
}

impl Interpreter<'_> {
    fn unknown(&self, operation: Operation) -> NoAnswer {
        NoAnswer::Unknown(match self {
            Self::Unseen(cause) => {
                format!("a customization may answer for its {operation}, but {cause}")
            }
            _ => format!("{self} answers for its {operation}"),
        })
    }

    fn failure(&self, operation: Operation, why: NoAnswer) -> NoAnswer {
        match why {
            NoAnswer::Fails(error) => {
                NoAnswer::Fails(format!("{} of {self} fails: {error}", operation.function()))
            }
            unknown => unknown,
        }
    }
}

impl Interpreters {
    pub const KIND: GroupKind =
        GroupKind::new("config.karmada.io", "ResourceInterpreterCustomization");

    /// Takes in one more stage of loading, and says whether that changed anything.
    pub(super) fn absorb(&mut self, stage: &Store, unreadable: &mut Vec<Unreadable>) -> bool {
        let customizations = stage.decode_with(&Self::KIND, unreadable, Customization::decode);
        let webhooks = stage.decode::<Arc<Webhooks>>(&kinds::INTERPRETER_WEBHOOK, unreadable);
        let unseen = stage.why_unseen(&Self::KIND);
        let is_news = !customizations.is_empty() || !webhooks.is_empty() || unseen.is_some();
        self.unseen = self.unseen.take().or(unseen);
        for customization in customizations {
            self.remove_customization(&customization.name);
            self.customizations.push(Arc::new(customization));
        }
        self.customizations.sort_by(|a, b| a.name.cmp(&b.name));
        self.webhooks
            .retain(|known| webhooks.iter().all(|new| new.metadata.name != known.metadata.name));
        self.webhooks.extend(webhooks);
        is_news
    }

    pub(super) fn remove_customization(&mut self, name: &str) {
        self.customizations.retain(|known| known.name != name);
    }

    pub(super) fn set_profile(&mut self, profile: &Profile) {
        self.release = profile.release();
        self.asks_for_components = profile.is_enabled(Gate::MultiplePodTemplatesScheduling);
    }

    pub fn release(&self) -> Release {
        self.release
    }

    fn of(&self, operation: Operation, api_version: &str, kind: &GroupKind) -> Interpreter<'_> {
        let scripted = self.customizations.iter().map(|one| &**one);
        let scripted = scripted.filter(|one| {
            one.targets(api_version, &kind.kind) && one.scripts.contains_key(&operation)
        });
        let most = if operation == Operation::Dependencies { usize::MAX } else { 1 };
        let scripted = scripted.take(most).collect_vec();
        let embedded = || {
            Embedded::find(api_version, &kind.kind, self.release)
                .filter(|known| known.answers(operation))
        };
        let is_native = is_built_in(kind) && operation != Operation::Components;
        if !scripted.is_empty() {
            Interpreter::Scripts(scripted)
        } else if let Some(name) =
            self.webhooks.iter().find_map(|all| all.asked(operation, api_version, &kind.kind))
        {
            Interpreter::Webhook(name)
        } else if *kind == kinds::REPLICA_SET && !self.release.has(Behaviour::ReplicaSetIsWorkload)
        {
            Interpreter::Nobody
        } else if is_native {
            Interpreter::Native
        } else if let Some(known) = embedded() {
            Interpreter::Embedded(known)
        } else if let Some(cause) = self.unseen.as_ref().filter(|_| !is_built_in(kind))
            && Embedded::find(api_version, &kind.kind, self.release).is_none()
        {
            Interpreter::Unseen(cause)
        } else {
            Interpreter::Nobody
        }
    }

    /// Whether Karmada's code for built-in kinds answers all that decides where the kind goes.
    pub fn is_native(&self, api_version: &str, kind: &GroupKind) -> bool {
        let is_native =
            |operation| matches!(self.of(operation, api_version, kind), Interpreter::Native);
        is_built_in(kind)
            && [Operation::Replicas, Operation::Dependencies].into_iter().all(is_native)
            && !(self.asks_for_components && self.has(Operation::Components, api_version, kind))
    }

    /// Whether anyone answers, or may.
    pub fn has(&self, operation: Operation, api_version: &str, kind: &GroupKind) -> bool {
        !matches!(self.of(operation, api_version, kind), Interpreter::Nobody)
    }

    /// Whether a user's script or webhook answers.
    pub fn is_customized(&self, operation: Operation, api_version: &str, kind: &GroupKind) -> bool {
        matches!(
            self.of(operation, api_version, kind),
            Interpreter::Scripts(_) | Interpreter::Webhook(_)
        )
    }

    /// The kind and the API version that each customization is for.
    pub fn targets(&self) -> impl Iterator<Item = (GroupKind, &String)> {
        self.customizations.iter().map(|one| (one.target.key().kind, &one.target.api_version))
    }

    /// Whether a script needs the whole of the kind's objects.
    pub fn has_scripts_for(&self, kind: &GroupKind) -> bool {
        self.customizations.iter().any(|one| one.target.key().kind == *kind)
    }

    /// The replicas, or else the components, of a whole template.
    pub fn demand(&self, template: &Value) -> Result<Demand, NoAnswer> {
        let (api_version, kind) = type_of(template);
        let by_components =
            self.asks_for_components && self.has(Operation::Components, api_version, &kind);
        let operation = if by_components { Operation::Components } else { Operation::Replicas };
        let interpreter = self.of(operation, api_version, &kind);
        let answer = match &interpreter {
            Interpreter::Scripts(scripts) => {
                call(scripts[0], operation, template, None).and_then(|[first, second]| {
                    if by_components {
                        return Ok(Demand::of_components(list(first)?));
                    }
                    let replicas =
                        first.as_f64().ok_or(NoAnswer::Fails("it returns no number".into()))?;
                    Ok(Demand::of_replicas(replicas as i32, decode(second)?))
                })
            }
            Interpreter::Embedded(known) => {
                known.demand(&template["spec"], by_components).map_err(NoAnswer::Fails)
            }
            Interpreter::Native => Ok(NativeSpec::of_value(template)?.demand(&kind)),
            Interpreter::Nobody => Ok(Demand::default()),
            Interpreter::Webhook(_) | Interpreter::Unseen(_) => Err(interpreter.unknown(operation)),
        };
        answer.and_then(require_named).map_err(|why| interpreter.failure(operation, why))
    }

    /// Each has a name, or else a label selector. `None` if nobody answers.
    pub fn dependencies(
        &self,
        template: &Value,
    ) -> Option<Result<Vec<ResourceSelector>, NoAnswer>> {
        let ((api_version, kind), operation) = (type_of(template), Operation::Dependencies);
        let in_namespace = |references: pod::References| {
            let namespace = template["metadata"]["namespace"].as_str().unwrap_or_default();
            let selectors = references.into_iter().map(|(kind, name)| ResourceSelector {
                api_version: "v1".into(),
                kind: kind.to_string(),
                namespace: namespace.into(),
                name,
                label_selector: None,
            });
            selectors.collect_vec()
        };
        let interpreter = self.of(operation, api_version, &kind);
        let answer = match &interpreter {
            Interpreter::Scripts(scripts) => {
                let lists = scripts
                    .iter()
                    .map(|script| selectors(call(script, operation, template, None)?));
                lists.flatten_ok().try_collect()
            }
            Interpreter::Embedded(known) => {
                (known.dependencies?)(&template["spec"]).map(in_namespace).map_err(NoAnswer::Fails)
            }
            Interpreter::Native => {
                let name = template["metadata"]["name"].as_str().unwrap_or_default();
                NativeSpec::of_value(template)
                    .map(|spec| in_namespace(spec.dependencies(&kind, name)))
            }
            Interpreter::Nobody => return None,
            Interpreter::Webhook(_) | Interpreter::Unseen(_) => Err(interpreter.unknown(operation)),
        };
        Some(answer.map_err(|why| interpreter.failure(operation, why)))
    }

    /// Writes a cluster's share into a manifest, if anyone does that for its kind.
    pub fn revise(&self, manifest: &mut Value, replicas: i32) -> Result<(), NoAnswer> {
        let ((api_version, kind), operation) = (type_of(manifest), Operation::Revision);
        let interpreter = self.of(operation, api_version, &kind);
        match &interpreter {
            Interpreter::Scripts(scripts) => {
                let revised = rewrite(scripts[0], operation, manifest, &replicas.into());
                *manifest = revised.map_err(|why| interpreter.failure(operation, why))?;
            }
            Interpreter::Embedded(known) => {
                let spec = manifest.get_mut("spec").filter(|spec| spec.is_object());
                spec.zip(known.revise)
                    .into_iter()
                    .for_each(|(spec, revise)| revise(spec, replicas));
            }
            Interpreter::Native => {
                let spec = manifest.get_mut("spec").and_then(Value::as_object_mut);
                if let Some((spec, field)) = spec.zip(count_field(&kind)) {
                    spec.insert(field.into(), replicas.into());
                }
            }
            Interpreter::Nobody => {}
            Interpreter::Webhook(_) | Interpreter::Unseen(_) => {
                return Err(interpreter.unknown(operation));
            }
        }
        Ok(())
    }

    /// Takes into a manifest what a user's interpreter keeps of the member's object.
    pub fn retain(&self, manifest: &mut Value, running: &Value) -> Result<(), NoAnswer> {
        let ((api_version, kind), operation) = (type_of(manifest), Operation::Retention);
        let interpreter = self.of(operation, api_version, &kind);
        match &interpreter {
            Interpreter::Scripts(scripts) => {
                let retained = rewrite(scripts[0], operation, manifest, running);
                *manifest = retained.map_err(|why| interpreter.failure(operation, why))?;
                Ok(())
            }
            Interpreter::Webhook(_) => Err(interpreter.unknown(operation)),
            _ => Ok(()),
        }
    }

    /// Whether a cluster is sent the whole workload, whatever its share.
    pub fn sends_whole(&self, api_version: &str, kind: &GroupKind) -> bool {
        !is_built_in(kind) && !self.has(Operation::Revision, api_version, kind)
    }

    /// The pods of a manifest, where they are known. `replicas` is what a built-in kind runs.
    pub fn pods(&self, manifest: &Value, replicas: i32) -> Vec<PodSet> {
        let (api_version, kind) = type_of(manifest);
        if is_built_in(&kind) {
            return Vec::from_iter(
                PodSet::of(&kind, manifest, replicas).filter(|_| PodSet::KINDS.contains(&kind)),
            );
        }
        let roles = embedded::roles(api_version, &kind.kind, &manifest["spec"]);
        roles.iter().filter_map(|role| PodSet::new(role.template, role.pods)).collect()
    }

    /// Empty for a kind that only Karmada's own code is asked about.
    pub fn answers_for(&self, api_version: &str, kind: &GroupKind) -> Vec<Answer> {
        let asked = Operation::ALL.into_iter().filter(|operation| match operation {
            Operation::Components => {
                self.asks_for_components || self.has(*operation, api_version, kind)
            }
            _ => *operation != Operation::Retention,
        });
        let asked = asked.collect_vec();
        if is_built_in(kind)
            && !asked.iter().any(|operation| self.is_customized(*operation, api_version, kind))
        {
            return Vec::new();
        }
        let answer = |operation: Operation| {
            let is_gated = operation == Operation::Components && !self.asks_for_components;
            let gated =
                if is_gated { ", only under the gate MultiplePodTemplatesScheduling" } else { "" };
            let by = Some(self.of(operation, api_version, kind))
                .filter(|by| !matches!(by, Interpreter::Nobody));
            Answer {
                operation: operation.to_string(),
                by: by.map(|by| format!("{by}{gated}")),
                otherwise: operation.otherwise(),
            }
        };
        asked.into_iter().map(answer).collect()
    }

    /// An error for each script that does not compile.
    pub fn syntax_findings(&self) -> Vec<Finding> {
        self.customizations.iter().flat_map(|one| syntax_findings(one)).collect()
    }

    /// What Karmada's webhook says against storing a customization.
    pub(super) fn refusals(&self, object: &Object) -> Result<Vec<Finding>, Unreadable> {
        let new = Customization::decode(object)?;
        let others = self.customizations.iter().filter(|other| {
            other.name != new.name && other.targets(&new.target.api_version, &new.target.kind)
        });
        let repeated =
            others.flat_map(|other| other.scripts.keys().map(move |operation| (other, *operation)));
        let repeated = repeated.filter(|(_, operation)| {
            *operation != Operation::Dependencies && new.scripts.contains_key(operation)
        });
        let repeated = repeated.map(|(other, operation)| {
            let message = format!(
                "has a {} for {}, as {} has",
                operation.field(),
                new.target.kind,
                other.name
            );
            Finding::error(Code::CONFLICTING_FIELDS, object.key(), message)
                .hint("edit that one instead")
        });
        Ok(syntax_findings(&new).chain(repeated).collect())
    }
}

fn syntax_findings(customization: &Customization) -> impl Iterator<Item = Finding> {
    customization.scripts.iter().filter_map(|(operation, script)| {
        let subject = format!("{} {}", Interpreters::KIND, customization.name);
        let message = format!("its {} is not Lua: {}", operation.field(), script.syntax_error()?);
        Some(Finding::error(Code::SCRIPT_FAILS, subject, message))
    })
}

fn type_of(object: &Value) -> (&str, GroupKind) {
    let text = |field| object[field].as_str().unwrap_or_default();
    (text("apiVersion"), GroupKind::of(text("apiVersion"), text("kind")))
}

fn call(
    by: &Customization,
    operation: Operation,
    object: &Value,
    argument: Option<&Value>,
) -> Result<[Value; 2], NoAnswer> {
    let script =
        by.scripts.get(&operation).ok_or_else(|| NoAnswer::Fails("it has no script".into()))?;
    script.call(operation.function(), object, argument)
}

fn rewrite(
    by: &Customization,
    operation: Operation,
    object: &Value,
    argument: &Value,
) -> Result<Value, NoAnswer> {
    let [rewritten, _] = call(by, operation, object, Some(argument))?;
    rewritten.is_object().then_some(rewritten).ok_or(NoAnswer::Fails("it returns no object".into()))
}

fn decode<T: DeserializeOwned>(result: Value) -> Result<T, NoAnswer> {
    serde_path_to_error::deserialize(result)
        .map_err(|error| NoAnswer::Fails(format!("its result is malformed: {error}")))
}

/// An empty table comes out of Lua as an object.
fn list<T: DeserializeOwned>(result: Value) -> Result<Vec<T>, NoAnswer> {
    let is_empty = result.is_null() || result.as_object().is_some_and(|fields| fields.is_empty());
    if is_empty { Ok(Vec::new()) } else { decode(result) }
}

fn selectors([result, _]: [Value; 2]) -> Result<Vec<ResourceSelector>, NoAnswer> {
    if result.is_null() {
        return Err(NoAnswer::Fails("it returns nil, and not a list".into()));
    }
    let all: Vec<ResourceSelector> = list(result)?;
    let is_complete = |one: &ResourceSelector| {
        !one.api_version.is_empty()
            && !one.kind.is_empty()
            && (!one.name.is_empty() || one.label_selector.is_some())
    };
    let incomplete =
        || NoAnswer::Fails("a dependency needs apiVersion, kind, and name or labelSelector".into());
    all.iter().all(is_complete).then_some(all).ok_or_else(incomplete)
}

/// The server refuses a binding otherwise.
fn require_named(demand: Demand) -> Result<Demand, NoAnswer> {
    let mut names = demand.components.iter().map(|Component { name, .. }| name);
    match names.clone().all_unique() && names.all(|name| !name.is_empty()) {
        true => Ok(demand),
        false => Err(NoAnswer::Fails("its components need names that differ".into())),
    }
}
