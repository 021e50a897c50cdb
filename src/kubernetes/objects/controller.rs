//! The built-in controllers of pods. Their fields do not collide, so one type reads them all.

use std::ops::Range;
use std::sync::OnceLock;

use compact_str::CompactString;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Header, Owner, PodSpec};
use crate::api::{
    Conditions, GroupKind, LabelSelector, Labels, Object, Requirement, Truth, Unreadable,
    WithMetadata, kinds,
};

/// Holds one of a StatefulSet's templates, present or past.
pub const REVISION: GroupKind = kinds::CONTROLLER_REVISION;

/// On a StatefulSet's pod, the name of the [`REVISION`] that it was made from.
pub const REVISION_LABEL: &str = "controller-revision-hash";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ControllerKind {
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    Job,
    DaemonSet,
    /// It makes no pods itself, but gives its ReplicaSets a name and a size.
    Deployment,
}

impl ControllerKind {
    pub const ALL: [Self; 6] = [
        Self::ReplicaSet,
        Self::ReplicationController,
        Self::StatefulSet,
        Self::Job,
        Self::DaemonSet,
        Self::Deployment,
    ];

    pub fn of(owner: &Owner) -> Option<Self> {
        let kind = owner.group_kind();
        Self::ALL.into_iter().find(|controller| controller.group_kind() == kind)
    }

    pub fn group_kind(self) -> GroupKind {
        match self {
            Self::ReplicaSet => kinds::REPLICA_SET,
            Self::ReplicationController => kinds::REPLICATION_CONTROLLER,
            Self::StatefulSet => kinds::STATEFUL_SET,
            Self::Job => kinds::JOB,
            Self::DaemonSet => kinds::DAEMON_SET,
            Self::Deployment => kinds::DEPLOYMENT,
        }
    }
}

#[derive(Debug)]
pub struct Controller {
    pub kind: ControllerKind,
    pub namespace: CompactString,
    pub name: CompactString,
    pub uid: CompactString,
    pub owner: Option<Owner>,
    pub generation: i64,
    pub terminating: bool,
    /// How many pods it wants running now.
    pub replicas: usize,
    pub ready_replicas: usize,
    pub selector: LabelSelector,
    pub stateful: Option<Box<Stateful>>,
    pub job: Option<Box<Job>>,
    /// Few templates are ever needed, so each is decoded from here when it is.
    object: Object,
    template: OnceLock<Option<Box<Template>>>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Template {
    pub metadata: Header,
    pub spec: PodSpec,
}

impl Template {
    pub fn of_revision(revision: &Object) -> Result<Self, Unreadable> {
        #[derive(Deserialize)]
        struct Revision {
            data: WithTemplate,
        }
        revision.decode::<Revision>().map(|revision| revision.data.spec.template)
    }
}

#[derive(Deserialize)]
struct WithTemplate {
    spec: TemplateField,
}

#[derive(Deserialize)]
struct TemplateField {
    template: Template,
}

/// Whether some of a StatefulSet's pods were made from an earlier template.
pub fn is_between_revisions(stateful_set: &Object) -> bool {
    #[derive(Deserialize)]
    struct WithStatus {
        status: Status,
    }
    let status = stateful_set.decode::<WithStatus>().map(|set| set.status);
    status.is_ok_and(|status| status.current_revision != status.update_revision)
}

#[derive(Debug)]
pub struct Stateful {
    pub ordinals: Range<usize>,
    pub ordered: bool,
    /// Ordinals below this come back in the old revision.
    pub partition: usize,
    pub service_name: CompactString,
    pub update_revision: CompactString,
    pub claim_templates: Vec<CompactString>,
}

#[derive(Debug)]
pub struct Job {
    pub failed: u32,
    pub backoff_limit: u32,
    pub backoff_limit_per_index: Option<u32>,
    /// What its failure policy makes of a pod that was evicted or preempted.
    pub on_disruption: FailureAction,
    /// It replaces a pod only once that has stopped for good.
    pub waits_for_termination: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub enum FailureAction {
    Ignore,
    FailJob,
    FailIndex,
    #[default]
    #[serde(other)]
    Count,
}

impl Controller {
    pub fn decode(kind: ControllerKind, object: &Object) -> Result<Self, Unreadable> {
        let Fields { metadata, spec, status } = object.decode()?;
        let is_job = kind == ControllerKind::Job;
        Ok(Self {
            kind,
            namespace: object.namespace().unwrap_or("default").into(),
            name: object.name().into(),
            uid: metadata.uid,
            owner: metadata.owner_references.into_iter().find(|owner| owner.controller),
            generation: metadata.generation,
            ready_replicas: status.ready_replicas,
            terminating: metadata.deletion_timestamp.is_some(),
            replicas: if is_job { spec.active_pods(&status) } else { spec.replicas.unwrap_or(1) },
            stateful: (kind == ControllerKind::StatefulSet).then(|| spec.stateful(&status).into()),
            job: is_job.then(|| spec.job(&status).into()),
            selector: spec.selector.into(),
            object: object.clone(),
            template: OnceLock::new(),
        })
    }

    /// `None` if it cannot be read.
    pub fn template(&self) -> Option<&Template> {
        let decode = || Some(Box::new(self.object.decode::<WithTemplate>().ok()?.spec.template));
        self.template.get_or_init(decode).as_deref()
    }

    /// The ordinal in the name of one of this StatefulSet's pods.
    pub fn ordinal_of(&self, pod: &str) -> Option<usize> {
        pod.strip_prefix(self.name.as_str())?.strip_prefix('-')?.parse().ok()
    }

    /// The reference that its pods carry.
    pub fn as_owner(&self) -> Owner {
        Owner {
            api_version: self.object.api_version().into(),
            kind: self.object.kind().kind.clone(),
            name: self.name.clone(),
            uid: self.uid.clone(),
            controller: true,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    uid: CompactString,
    generation: i64,
    owner_references: Vec<Owner>,
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: Option<usize>,
    selector: Selector,

    service_name: CompactString,
    pod_management_policy: CompactString,
    ordinals: Ordinals,
    update_strategy: UpdateStrategy,
    volume_claim_templates: Vec<WithMetadata<Header>>,

    parallelism: Option<usize>,
    completions: Option<usize>,
    suspend: bool,
    backoff_limit: Option<u32>,
    backoff_limit_per_index: Option<u32>,
    pod_failure_policy: Option<FailurePolicy>,
    pod_replacement_policy: CompactString,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    ready_replicas: usize,
    current_revision: CompactString,
    update_revision: CompactString,
    failed: u32,
    succeeded: usize,
    conditions: Conditions,
}

impl Spec {
    fn stateful(&self, status: &Status) -> Stateful {
        let start = self.ordinals.start;
        let claims = self.volume_claim_templates.iter();
        Stateful {
            ordinals: start..start.saturating_add(self.replicas.unwrap_or(1)),
            ordered: self.pod_management_policy != "Parallel",
            partition: start.saturating_add(self.update_strategy.rolling_update.partition),
            service_name: self.service_name.clone(),
            update_revision: status.update_revision.clone(),
            claim_templates: claims.map(|claim| claim.metadata.name.clone()).collect(),
        }
    }

    fn active_pods(&self, status: &Status) -> usize {
        let endings = ["Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"];
        let parallelism = self.parallelism.unwrap_or(1);
        match self.completions {
            _ if self.suspend || endings.iter().any(|name| status.conditions.is_true(name)) => 0,
            Some(completions) => parallelism.min(completions.saturating_sub(status.succeeded)),
            None if status.succeeded > 0 => 0,
            None => parallelism,
        }
    }

    fn job(&self, status: &Status) -> Job {
        let mut rules = self.pod_failure_policy.iter().flat_map(|policy| &policy.rules);
        let rule = rules.find(|rule| {
            let mut patterns = rule.on_pod_conditions.iter();
            patterns.any(|pattern| {
                pattern.name == "DisruptionTarget"
                    && pattern.status.is_none_or(|status| status == Truth::True)
            })
        });
        let default_limit = if self.backoff_limit_per_index.is_some() { u32::MAX } else { 6 };
        Job {
            failed: status.failed,
            backoff_limit: self.backoff_limit.unwrap_or(default_limit),
            backoff_limit_per_index: self.backoff_limit_per_index,
            on_disruption: rule.map(|rule| rule.action).unwrap_or_default(),
            waits_for_termination: self.pod_failure_policy.is_some()
                || self.pod_replacement_policy == "Failed",
        }
    }
}

/// A label selector, or the plain map of a ReplicationController.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Selector {
    match_labels: Labels,
    match_expressions: Vec<Requirement>,
    #[serde(flatten)]
    plain: Labels,
}

impl From<Selector> for LabelSelector {
    fn from(Selector { match_labels, match_expressions, plain }: Selector) -> Self {
        Self {
            match_labels: if plain.is_empty() { match_labels } else { plain },
            match_expressions,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct UpdateStrategy {
    rolling_update: RollingUpdate,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RollingUpdate {
    partition: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct FailurePolicy {
    rules: Vec<FailureRule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FailureRule {
    action: FailureAction,
    on_pod_conditions: Vec<ConditionPattern>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConditionPattern {
    #[serde(rename = "type")]
    name: CompactString,
    status: Option<Truth>,
}
