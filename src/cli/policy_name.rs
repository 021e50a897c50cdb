//! A policy as users name it: `NAME`, `pp/NAME` or `cpp/NAME`.

use anyhow::Result;

use super::Context;
use super::reference::{self, Reference};
use crate::api::karmada::{Policy, PolicyRef};
use crate::api::{Object, kinds};
use crate::error::Problem;
use crate::source::Need;
use crate::words;

const NAMESPACED: [&str; 3] = ["pp", "propagationpolicy", "propagationpolicies"];
const CLUSTER_SCOPED: [&str; 3] = ["cpp", "clusterpropagationpolicy", "clusterpropagationpolicies"];

impl Reference {
    /// Whether it is a bare name, or has a policy's type.
    pub fn names_policy(&self) -> bool {
        self.of_type.is_none() || self.has_type(&NAMESPACED) || self.has_type(&CLUSTER_SCOPED)
    }

    /// The policies that it can mean: two for a bare name.
    pub fn policy_meanings(&self, context: &Context) -> Result<Vec<PolicyRef>> {
        if !self.names_policy() {
            let problem = Problem::new(format!("\"{self}\" is not a policy"))
                .hint("name a policy as NAME, pp/NAME or cpp/NAME")
                .hint(format!(
                    "to see which policy holds a resource: {}",
                    words::plugin_command(["explain", &self.to_string()])
                ));
            return Err(problem.into());
        }
        let mut meanings = Vec::new();
        if !self.has_type(&CLUSTER_SCOPED) {
            meanings.push(PolicyRef::new(Some(context.namespace()?), &self.name));
        }
        if !self.has_type(&NAMESPACED) {
            meanings.push(PolicyRef::new(None, &self.name));
        }
        Ok(meanings)
    }

    /// Fetches the policy that it names, decoded and whole.
    pub fn policy(&self, context: &Context) -> Result<(Policy, Object)> {
        let source = context.karmada()?;
        let keys: Vec<_> = self.policy_meanings(context)?.iter().map(PolicyRef::key).collect();
        let needs: Vec<_> = keys.iter().map(Need::one).collect();
        let store = context.loading(|| source.load(&needs))?;
        let found: Vec<_> = keys.iter().filter_map(|key| store.get(key)).collect();
        let object = match (found.as_slice(), keys.as_slice()) {
            ([object], _) => (*object).clone(),
            ([], [key]) => reference::fetch(source, key)?,
            ([], [namespaced, _]) => reference::fetch(source, namespaced)
                .map_err(|error| self.with_cluster_scoped_suggestion(error, context))?,
            _ => {
                let name = &self.name;
                let problem = Problem::new(format!("\"{name}\" names a policy of each scope"));
                return Err(problem.hint(format!("say pp/{name} or cpp/{name}")).into());
            }
        };
        Ok((Policy::decode(&object)?, object))
    }

    fn with_cluster_scoped_suggestion(
        &self,
        error: anyhow::Error,
        context: &Context,
    ) -> anyhow::Error {
        let need = Need::all(kinds::CLUSTER_POLICY).metadata_only();
        let known = context.source().and_then(|source| source.load(&[need])).unwrap_or_default();
        match error.downcast::<Problem>() {
            Ok(problem) if problem.hints.is_empty() => problem
                .suggest(&self.name, known.objects().map(Object::name))
                .hint("see them all with: kubectl propagate list -A")
                .into(),
            Ok(problem) => problem.into(),
            Err(other) => other,
        }
    }
}
