//! Clusters that stop answering, under the failover settings in force.

use std::sync::Arc;

use itertools::Itertools;

use super::{ClusterDrainReport, ClusterVerdict, DrainOutcome, DrainedResource, Method, outcomes};
use crate::api::karmada::{Binding, Cluster, Strategy, SyncMode, TaintPolicy};
use crate::api::{Condition, Effect, GroupKind, Taint, Truth, kinds};
use crate::finding::{Code, Finding, Severity};
use crate::karmada::overrides::Overrides;
use crate::karmada::plan::findings::moves::{has_finished_in, serving_replicas};
use crate::karmada::plan::simulation::Simulation;
use crate::karmada::plan::{self, Change, Planned};
use crate::karmada::webster::TieBreak;
use crate::karmada::{Fleet, Template, render};
use crate::words;

/// Built-in kinds without replicas whose only copy is missed when its cluster is gone.
const SERVE_WITHOUT_REPLICAS: [GroupKind; 4] =
    [kinds::CRON_JOB, kinds::INGRESS, kinds::PERSISTENT_VOLUME_CLAIM, kinds::SERVICE];

/// What the fleet is left with when these clusters fail together.
pub fn fail(fleet: &Fleet, clusters: &[String]) -> Planned<ClusterDrainReport> {
    let failed = clusters.iter().cloned().sorted().dedup().collect_vec();
    let mut down = fleet.clone();
    for name in &failed {
        down.clusters.entry(name.clone()).and_modify(|cluster| mark_down(Arc::make_mut(cluster)));
    }
    let changes = taint_changes(&mut down, &failed);
    let simulation = Simulation::run(&down, &changes, TieBreak::SmallerName);
    let mut plan = plan::report(&down, &changes, &simulation);
    // The copies in a cluster that is gone neither linger nor are deleted.
    plan.findings.retain(|finding| {
        !finding.is(Code::DEPENDENCIES_LEAVE_FIRST) && !finding.is(Code::LOSES_EVERY_CLUSTER)
    });

    let (mut residents, _) =
        outcomes::of(&down, &simulation, &failed, &Method::maintenance_taint());
    let failure = Failure {
        fleet,
        failed: &failed,
        overrides: Overrides::decode(&fleet.store),
        evicts: !changes.is_empty(),
    };
    plan.findings.extend(residents.iter_mut().filter_map(|resident| failure.account_for(resident)));
    plan.findings.sort_by(|a, b| (a.severity, &a.message).cmp(&(b.severity, &b.message)));
    plan.assumptions.push(failover_settings(fleet, &failed, failure.evicts));
    let report = ClusterDrainReport {
        verdict: ClusterVerdict::of(&plan.findings, &[]),
        drained: failed,
        method: ClusterDrainReport::FAILURE,
        plan,
        residents,
        commands: Vec::new(),
        undo: Vec::new(),
        undo_limits: Vec::new(),
        without_gap: Vec::new(),
        handovers: Vec::new(),
    };
    Planned::new(report, simulation)
}

/// The control plane probes a Push cluster itself, and only misses the agent of a Pull cluster.
fn mark_down(cluster: &mut Cluster) {
    let status = match cluster.spec.sync_mode {
        SyncMode::Push => Truth::False,
        SyncMode::Pull => Truth::Unknown,
    };
    cluster.status.conditions.set(Condition {
        name: "Ready".into(),
        status,
        ..Condition::default()
    });
}

/// The taints that the failed clusters get, if any of them evicts. Others move nothing.
fn taint_changes(down: &mut Fleet, failed: &[String]) -> Vec<Change> {
    if !down.profile.evicts() {
        return Vec::new();
    }
    let mut policies: Vec<TaintPolicy> =
        down.store.decode(&kinds::TAINT_POLICY, &mut down.unreadable);
    policies.sort_by_key(|policy| policy.metadata.creation_timestamp);
    let clusters = failed.iter().filter_map(|name| down.clusters.get(name));
    let taints = clusters.flat_map(|cluster| {
        taints_of(cluster, &policies).into_iter().map(|taint| (cluster.name().to_owned(), taint))
    });
    let taints = taints.collect_vec();
    if taints.iter().all(|(_, taint)| taint.effect != Effect::NoExecute) {
        return Vec::new();
    }
    taints.into_iter().map(|(cluster, taint)| Change::Taint(cluster, taint)).collect()
}

/// Karmada's own taint, and those of the policies, of which the newest has the last word.
fn taints_of(cluster: &Cluster, policies: &[TaintPolicy]) -> Vec<Taint> {
    let key = match cluster.spec.sync_mode {
        SyncMode::Push => "cluster.karmada.io/not-ready",
        SyncMode::Pull => "cluster.karmada.io/unreachable",
    };
    let mut taints = vec![Taint::new(key, Effect::NoSchedule)];
    for TaintPolicy { spec, .. } in policies {
        if spec.adds_to(cluster) {
            taints.extend(spec.taints.iter().cloned());
        }
        if spec.removes_from(cluster) {
            taints.retain(|taint| {
                !spec
                    .taints
                    .iter()
                    .any(|gone| (&gone.key, gone.effect) == (&taint.key, taint.effect))
            });
        }
    }
    taints.into_iter().unique_by(|taint| (taint.key.clone(), taint.effect)).collect()
}

fn failover_settings(fleet: &Fleet, failed: &[String], evicts: bool) -> String {
    match (evicts, fleet.profile.evicts()) {
        (true, _) => {
            "A ClusterTaintPolicy starts the evictions once Karmada has noticed the failure, \
                      which takes about a minute."
                .into()
        }
        (false, true) => format!(
            "Nothing fails over: no ClusterTaintPolicy gives {} a NoExecute taint.",
            words::and(failed)
        ),
        (false, false) => "Nothing fails over: eviction is off, as it is by default.".into(),
    }
}

struct Failure<'a> {
    /// As it is before the failure.
    fleet: &'a Fleet,
    failed: &'a [String],
    overrides: Overrides,
    evicts: bool,
}

/// What serves in the failed clusters, and in the others.
struct Serving {
    lost: i64,
    kept: i64,
}

impl Failure<'_> {
    /// Corrects the fate that the evictions alone would give, and says what the failure costs.
    fn account_for(&self, resident: &mut DrainedResource) -> Option<Finding> {
        if matches!(resident.fate, DrainOutcome::Follows | DrainOutcome::Unknown) {
            return None;
        }
        let binding = self.fleet.bindings.get(&resident.key)?;
        let (is_replaced, stays) =
            (resident.fate == DrainOutcome::Moves, resident.fate == DrainOutcome::Tolerates);
        let Serving { lost, kept } = self.serving(resident, binding);
        let is_divided =
            binding.spec.replicas > 0 && binding.spec.strategy() != Strategy::Duplicated;
        let is_missed = lost > 0 && (kept == 0 || is_divided);
        resident.fate = match (is_replaced, is_missed, kept) {
            (true, ..) => DrainOutcome::Moves,
            (false, false, _) => DrainOutcome::LosesCopy,
            (false, true, 0) => DrainOutcome::Stranded,
            (false, true, _) => DrainOutcome::Stuck,
        };
        if !is_missed {
            return None;
        }
        let (key, total) = (&resident.key, lost + kept);
        let left = match kept {
            0 => "stops serving".into(),
            _ => format!("keeps {kept} of {total} replicas"),
        };
        if is_replaced {
            let severity = if kept * 2 < total { Severity::Warning } else { Severity::Info };
            let message = format!("{left} until its replacements start");
            let finding = Finding::new(severity, Code::RUNS_SHORT, key, message);
            return Some(finding.hint("to shorten the gap, spread it over more clusters"));
        }
        let hint = match (self.evicts, stays) {
            (false, _) => {
                "nothing fails over; run it in more clusters, or set up failover: the Failover gate, \
                 --enable-no-execute-taint-eviction and a ClusterTaintPolicy"
            }
            (true, true) => {
                "its policy tolerates the taint; give that toleration tolerationSeconds"
            }
            (true, false) => {
                "it is evicted, but no other cluster takes it; allow one that has room"
            }
        };
        let message = format!("{left} until the cluster is back");
        let finding = match kept {
            0 => Finding::error(Code::STOPS_SERVING, key, message),
            _ => Finding::warning(Code::RUNS_SHORT, key, message),
        };
        Some(finding.hint(hint))
    }

    /// In replicas or, for what has none, in copies.
    fn serving(&self, resident: &DrainedResource, binding: &Binding) -> Serving {
        let kind = &resident.key.kind;
        let is_counted = binding.spec.replicas > 0;
        let serves_by_copy = *kind == kinds::DAEMON_SET
            || SERVE_WITHOUT_REPLICAS.contains(kind)
            || !Template::is_built_in(kind) && *kind != kinds::DEFINITION;
        let mut serving = Serving { lost: 0, kept: 0 };
        for running in render::running(&resident.key, self.fleet, &self.overrides) {
            let has_failed = self.failed.iter().any(|name| name == running.cluster);
            let is_up =
                self.fleet.clusters.get(running.cluster).is_some_and(|cluster| !cluster.is_down());
            let count = match is_counted {
                true if has_failed && has_finished_in(binding, running.cluster) => 0,
                // What was there before a cluster failed is what is missed, even if it is down now.
                true if has_failed && !is_up => running.estimate(),
                true => serving_replicas(self.fleet, binding, &running),
                false if has_failed => i32::from(serves_by_copy),
                false => {
                    i32::from(serves_by_copy && is_up && render::has_copy(binding, running.cluster))
                }
            };
            *(if has_failed { &mut serving.lost } else { &mut serving.kept }) += i64::from(count);
        }
        // A copy that is being evicted is all that serves until its replacement does.
        let mut tasks = binding.spec.graceful_eviction_tasks.iter();
        if (serving.lost, serving.kept) == (0, 0)
            && (is_counted || serves_by_copy)
            && tasks.any(|task| self.failed.contains(&task.from_cluster))
        {
            serving.lost = 1;
        }
        serving
    }
}
