//! A custom resource goes only where its CustomResourceDefinition is, and does not bring it along.

use itertools::Itertools;

use super::Advice;
use crate::api::karmada::Cluster;
use crate::api::{GroupKind, ObjectKey, Truth, kinds};
use crate::command::{Command, Hint};
use crate::finding::{Code, Finding, Severity};
use crate::karmada::rules::Reach;
use crate::karmada::{Fleet, Template};
use crate::words;

pub fn check(fleet: &Fleet, templates: &[&Template]) -> Vec<Advice> {
    let custom = templates.iter().filter(|template| !Template::is_built_in(&template.key.kind));
    let mut advice = Vec::new();
    for (kind, instances) in &custom.chunk_by(|template| &template.key.kind) {
        let definition = definition_of(fleet, kind);
        advice.extend(
            instances.filter_map(|instance| missing_definition(fleet, instance, definition)),
        );
    }
    advice
}

fn definition_of<'a>(fleet: &'a Fleet, kind: &GroupKind) -> Option<&'a Template> {
    let (suffix, usual_plural) = (format!(".{}", kind.group), usual_plural(kind));
    let defines = |definition: &&Template| {
        let names_kind = || {
            let whole = definition.object.to_value();
            whole.is_ok_and(|whole| whole["spec"]["names"]["kind"] == *kind.kind)
        };
        let plural = definition.key.name.strip_suffix(&suffix);
        plural.is_some_and(|plural| plural == usual_plural || names_kind())
    };
    let cluster_scoped = fleet.templates.within(None).map(|(_, template)| template);
    cluster_scoped.filter(|template| template.key.kind == kinds::DEFINITION).find(defines)
}

fn usual_plural(kind: &GroupKind) -> String {
    words::plural(&kind.kind.to_lowercase())
}

fn missing_definition(
    fleet: &Fleet,
    instance: &Template,
    definition: Option<&Template>,
) -> Option<Advice> {
    let placement = &fleet.holder_of(instance)?.policy()?.spec.placement;
    let sent_to = definition.map_or(Reach::Unselected, |definition| fleet.reach_of(definition));
    let (api_version, kind) = (instance.api_version(), &instance.key.kind);
    let allowed = fleet.clusters.values().filter(|cluster| placement.allows(cluster));
    let allowed = allowed.filter(|cluster| reports_every_api(cluster)).collect_vec();
    let lacking = allowed.iter().filter(|cluster| !cluster.serves(api_version, &kind.kind));
    let lacking = lacking.map(|cluster| cluster.name());
    let lacking = lacking.filter(|name| !sent_to.may_include(name)).collect_vec();

    let (severity, message) = if !lacking.is_empty() {
        // A policy for any cluster may well mean those that have the API.
        let is_meant = lacking.len() == allowed.len()
            || placement.named_clusters().any(|name| lacking.contains(&name));
        let message = format!(
            "cannot go to {}, where {api_version} {kind} is not served and no policy sends its CRD",
            words::and(&lacking)
        );
        (if is_meant { Severity::Warning } else { Severity::Info }, message)
    } else if fleet.clusters.is_empty() && definition.is_some() && sent_to == Reach::Unselected {
        (Severity::Info, "goes only to clusters that have its CRD, which no policy selects".into())
    } else {
        return None;
    };
    let definition = definition.map_or_else(
        || {
            let name = format!("{}.{}", usual_plural(kind), kind.group);
            ObjectKey::new(kinds::DEFINITION, None, &name)
        },
        |definition| definition.key.clone(),
    );
    let hint = if sent_to == Reach::Unselected {
        let resource = format!("crd/{}", definition.name);
        let arguments = [definition.name.as_str(), "--cluster-scoped", "-r", &resource];
        let create = Command::plugin("create").args(arguments);
        Hint::command("install its operator there, or propagate the CRD", create)
    } else {
        Hint::text(format!("install its operator there, or widen the policy of {definition}"))
    };
    let finding = Finding::new(severity, Code::CRD_NOT_IN_MEMBERS, &instance.key, message);
    let concerns = vec![instance.key.clone(), definition];
    Some(Advice { finding: finding.hint_for(hint, fleet.flags()), concerns })
}

/// A cluster that has just joined, or whose discovery failed in part, may have more than it lists.
fn reports_every_api(cluster: &Cluster) -> bool {
    match cluster.status.conditions.get("CompleteAPIEnablements") {
        Some(condition) => condition.status == Truth::True,
        None => cluster.status.resource_summary.is_some(),
    }
}
