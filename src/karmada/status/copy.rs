//! One resource in one cluster.

use super::freshness::DesiredState;
use super::rollout::Reflected;
use super::{Doubt, Lag, Rollout, StatusEvaluator};
use crate::api::karmada::{Binding, ClusterReport, Health};
use crate::api::{GroupKind, ObjectKey, kinds};
use crate::karmada::Template;
use crate::karmada::interpreters::Operation;
use crate::karmada::members::{Cause, Comparison, Observation};

#[derive(Debug, Clone)]
pub struct CopyStatus<'a> {
    pub cluster: &'a str,
    pub applied: bool,
    pub paused: bool,
    /// Unknown in a cluster that is not Ready, whatever it last reported.
    pub health: Health,
    pub rollout: Rollout,
    pub lag: Option<Lag>,
    pub doubts: Vec<Doubt>,
    /// Whether the binding alone cannot tell if it is current.
    pub rests_on_work: bool,
    /// Whether the member itself was seen to have the current version.
    pub is_confirmed: bool,
    /// Why the member's object, which was read, could not be compared.
    pub not_compared: Option<String>,
    /// Whether nobody judges its kind, and its status tells nothing either.
    pub is_healthy_by_default: bool,
    /// Why its pods do not run, if the member was read.
    pub cause: Option<Cause>,
    /// Whether it is an Ingress or a Service that no load balancer has given an address.
    pub lacks_address: bool,
}

impl CopyStatus<'_> {
    /// Whether Karmada calls it Healthy while its rollout is unfinished or its Job has failed.
    pub fn is_stuck(&self) -> bool {
        self.health == Health::Healthy && self.rollout.is_troubled()
    }

    pub fn is_fully_healthy(&self) -> bool {
        self.health == Health::Healthy && !self.is_stuck()
    }

    /// Whether it is Healthy and rolled out, or as a Job has completed.
    pub fn is_done(&self) -> bool {
        self.health == Health::Healthy && self.rollout == Rollout::Done
    }

    pub fn is_unhealthy_or_stuck(&self) -> bool {
        self.health == Health::Unhealthy || self.is_stuck()
    }

    /// Why this copy, if it is not paused, speaks against sending its version to the others.
    pub fn canary_problem(&self) -> Option<String> {
        match &self.lag {
            Some(Lag::Leaving | Lag::Evicting) => None,
            _ if self.is_down() => Some("its health is unknown: the cluster is not Ready".into()),
            Some(Lag::Refused(why)) => Some(format!("refused: {why}")),
            // Its health is still that of the version before.
            Some(lag) if self.health_detail().is_none() => {
                Some(format!("the newest version is not yet proved: {lag}"))
            }
            _ => self.health_detail(),
        }
    }

    pub fn is_down(&self) -> bool {
        self.doubts.iter().any(|doubt| matches!(doubt, Doubt::NotReady(_)))
    }

    /// Why it is unhealthy or stuck, in a few words.
    pub fn health_problem(&self) -> Option<&'static str> {
        match (self.health, &self.rollout) {
            _ if self.cause.as_ref().is_some_and(Cause::is_failure) => {
                self.cause.as_ref().map(Cause::brief)
            }
            (Health::Unhealthy, _) if self.lacks_address => Some("no address"),
            (Health::Unhealthy, _) => Some("unhealthy"),
            (Health::Healthy, Rollout::JobFailed(_)) => Some("Job failed"),
            (Health::Healthy, Rollout::Failed(_)) => Some("failed"),
            (Health::Healthy, Rollout::Unfinished(_)) => Some("not ready"),
            _ => self.is_stuck().then_some("rollout stuck or slow"),
        }
    }

    /// Why it is unhealthy or stuck, with the figures.
    pub fn health_detail(&self) -> Option<String> {
        let problem = self.health_problem()?;
        if let Some(cause) = &self.cause {
            return Some(cause.to_string());
        }
        Some(match &self.rollout {
            Rollout::Done if self.lacks_address => "unhealthy: it has no address; is an ingress controller or a load balancer serving it there?".into(),
Rollout::Done | Rollout::JobRunning => problem.into(),
            failed @ Rollout::JobFailed(_) => failed.to_string(),
            unfinished => format!("{problem}: {unfinished}"),
        })
    }
}

/// Where one copy is, and what its cluster last said of it.
pub(super) struct MemberCopy<'a> {
    pub kind: &'a GroupKind,
    pub binding: &'a Binding,
    pub cluster: &'a str,
    pub report: Option<&'a ClusterReport>,
    pub status: Option<Reflected>,
    pub paused: bool,
    /// Whether it is sent its share, and not all the replicas.
    pub is_revised: bool,
}

impl<'a> StatusEvaluator<'a> {
    /// `wanted` is `None` if the template cannot be seen.
    pub(super) fn copy(
        &self,
        key: &ObjectKey,
        binding: &'a Binding,
        wanted: Option<&DesiredState<'a>>,
        (cluster, is_expected): (&'a str, bool),
    ) -> CopyStatus<'a> {
        let report = binding.report_of(cluster);
        let paused = binding.spec.suspension.pauses(cluster);
        let status = report.and_then(Reflected::of);
        let (interpreters, api_version) =
            (&self.fleet.interpreters, &binding.spec.resource.api_version);
        let is_custom = !Template::is_built_in(&key.kind);
        let is_revised = !is_custom
            || !interpreters.sends_whole(api_version, &key.kind)
            || !interpreters.has(Operation::Replicas, api_version, &key.kind);
        let copy =
            MemberCopy { kind: &key.kind, binding, cluster, report, status, paused, is_revised };
        let own_verdict =
            report.filter(|_| is_custom).and_then(|report| Rollout::of_custom(&key.kind, report));
        let is_healthy_by_default = is_custom
            && own_verdict.is_none()
            && !interpreters.has(Operation::Health, api_version, &key.kind);
        let mut doubts = Vec::new();
        let known = self.cluster(cluster).map_err(|doubt| doubts.push(doubt));
        let is_down = known.is_ok_and(|cluster| !cluster.is_ready());
        doubts.extend(is_down.then(|| Doubt::NotReady(cluster.into())));
        let reported = copy.apply_lag(is_expected).or_else(|| wanted?.lag_in_report(&copy));
        let unproven = wanted.filter(|_| reported.is_none());
        let lag = reported.or_else(|| {
            doubts.extend(unproven?.unseen_overrides.clone());
            self.lag_beyond_report(unproven?, &copy).unwrap_or_else(|doubt| {
                doubts.push(doubt);
                paused.then_some(Lag::Paused)
            })
        });
        let lag = lag.map(|lag| match lag {
            Lag::Evicting
            | Lag::Leaving
            | Lag::Paused
            | Lag::OverrideFails(_)
            | Lag::ScriptFails(_) => lag,
            Lag::NotObserved | Lag::NotReported if !is_down => lag,
            _ if paused => Lag::HeldBack,
            Lag::Refused(_) => lag,
            _ if is_down => Lag::Unreachable,
            _ => lag,
        });
        let mut status = CopyStatus {
            is_confirmed: false,
            not_compared: None,
            lacks_address: copy.lacks_address(),
            cause: None,
            cluster,
            applied: report.is_some_and(|report| report.applied),
            health: report.filter(|_| !is_down).map(|report| report.health).unwrap_or_default(),
            rollout: own_verdict.unwrap_or_else(|| Rollout::of(&key.kind, copy.status.as_ref())),
            is_healthy_by_default,
            rests_on_work: unproven.is_some_and(|wanted| wanted.needs_work(&copy)),
            paused,
            lag,
            doubts,
        };
        if is_expected
            && !is_down
            && let Some(seen) = self.fleet.observe(binding, cluster, &self.overrides)
        {
            status.add(seen, wanted.is_some());
        }
        status
    }
}

impl CopyStatus<'_> {
    /// What the control plane already shows to be behind explains what the member has.
    fn add(&mut self, observation: Observation, has_template: bool) {
        let lag = match observation {
            Observation::NoAnswer(why) => {
                self.lag = Some(Lag::NoAnswer(why));
                return;
            }
            Observation::Missing => {
                // What Karmada last heard was of an object that is gone.
                self.health = Health::Unknown;
                Some(Lag::Missing)
            }
            Observation::Unmanaged => Some(Lag::Unmanaged),
            Observation::Present { comparison, rollout, cause } => {
                if self.rollout == Rollout::Done {
                    self.rollout = rollout;
                }
                self.cause = cause;
                self.is_confirmed = comparison == Comparison::default();
                self.not_compared = comparison.unknown;
                let difference = comparison.difference.filter(|_| has_template);
                difference.map(|difference| Lag::Differs(difference.to_string()))
            }
        };
        if self.is_confirmed {
            self.doubts.retain(|doubt| !doubt.is_about_work());
        }
        let lag = lag.map(|lag| if self.paused { Lag::HeldBack } else { lag });
        self.lag = self.lag.take().filter(|known| lag.is_none() || *known != Lag::Paused).or(lag);
    }
}

impl MemberCopy<'_> {
    /// That is all that Karmada's own health check asks of these kinds.
    fn lacks_address(&self) -> bool {
        let Some(report) = self.report.filter(|report| report.health == Health::Unhealthy) else {
            return false;
        };
        let status = report
            .status
            .as_ref()
            .and_then(|status| serde_json::from_str::<serde_json::Value>(status.get()).ok());
        [kinds::INGRESS, kinds::SERVICE].contains(self.kind)
            && status.unwrap_or_default()["loadBalancer"]["ingress"][0].is_null()
    }

    /// Why no version is applied in this cluster, or why it must leave.
    fn apply_lag(&self, is_expected: bool) -> Option<Lag> {
        let mut tasks = self.binding.spec.graceful_eviction_tasks.iter();
        match self.report {
            Some(report)
                if is_expected && !report.applied && !report.applied_message.is_empty() =>
            {
                Some(Lag::Refused(report.applied_message.clone()))
            }
            _ if tasks.any(|task| task.from_cluster == self.cluster) => Some(Lag::Evicting),
            _ if !is_expected => Some(Lag::Leaving),
            Some(report) if report.applied => None,
            _ => Some(Lag::NotApplied),
        }
    }
}
