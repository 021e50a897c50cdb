//! The problems in a plan, and the verdict that follows from them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::rows::workload_of;
use super::{
    NodeDrainReport, NodeMode, NodeVerdict as Verdict, PodPlan, Run, gap_findings, wording,
};
use crate::finding::Finding;
use crate::nodes::budget::Refusal;
use crate::nodes::drain_rules::{Flag, Stay};
use crate::nodes::objects::{PodId, Volume};
use crate::nodes::simulation::{Fate, Loss, Wait, own_name};
use crate::words;

/// A finding, and the best verdict that it leaves possible.
type Problem = (Verdict, Finding);

pub fn judge(run: &Run, rivals: &[PodId], report: &mut NodeDrainReport) {
    let gaps = gap_findings(run.cluster()).into_iter().map(|finding| (Verdict::Unknown, finding));
    let mut problems = gaps.collect_vec();
    problems.extend(dead_nodes(run));
    problems.extend(services(run, report));
    problems.extend(pods(run, report));
    problems.extend(replacements(run));
    problems.extend(last_room(run, rivals));
    problems.extend(missing_flags(run));
    problems.extend(autoscaler(report));
    problems.sort_by_cached_key(|(verdict, own)| {
        (own.severity, Reverse(*verdict), own.code, own.message.clone(), own.subject.clone())
    });
    problems.dedup();
    let worst = problems.iter().min_by_key(|(verdict, _)| Reverse(*verdict));
    if let Some((verdict, finding)) = worst.filter(|(verdict, _)| *verdict > Verdict::Safe) {
        report.verdict = *verdict;
        report.reason = (*verdict > Verdict::SafeWithFlags)
            .then(|| format!("{}: {}", finding.subject, finding.message));
    }
    report.findings = problems.into_iter().map(|(_, finding)| finding).collect();
}

/// An evicted pod is only gone once its kubelet says so.
fn dead_nodes(run: &Run) -> Vec<Problem> {
    let (options, after) = (run.options, run.after);
    let waits = options.mode == NodeMode::Drain && options.skip_deleted_before.is_none();
    let left = after.ledger.listed.iter().map(|&id| after.state.pod(id).status);
    let left = left.filter(|status| waits && status.gone && !status.is_finished());
    let nodes = left.filter_map(|status| status.node).dedup().map(|id| &run.cluster()[id]);
    let problem = |name| {
        let message =
            "it is not Ready, so evicted pods stay Terminating and StatefulSets wait for them";
        let finding = Finding::error("node-not-ready", format!("Node {name}"), message);
        (
            Verdict::WillNotFinish,
            finding.hint(
                "bring it back, or add --skip-wait-for-delete-timeout=60 and see --mode failure",
            ),
        )
    };
    nodes.filter(|node| !node.ready).map(|node| problem(&node.name)).collect()
}

fn services(run: &Run, report: &NodeDrainReport) -> Vec<Problem> {
    const SPREAD: &str = "run two or more replicas on different nodes, under a PodDisruptionBudget";
    let problem = |service: &super::ServiceImpact| {
        let subject = format!("Service {}", service.name);
        Some(if run.options.mode == NodeMode::Cordon {
            let message = "it keeps sending traffic to the cordoned pods";
            (Verdict::Safe, Finding::info("still-serving", subject, message))
        } else if service.loses_all && service.ready_after == 0 {
            let finding = Finding::error(
                "service-outage",
                subject,
                "loses every endpoint, and none comes back while the node is out",
            );
            (Verdict::Outage, finding.hint("give its pods somewhere else to run first"))
        } else if service.loses_all {
            let message = "has no endpoint until a replacement is Ready";
            (Verdict::Outage, Finding::error("service-outage", subject, message).hint(SPREAD))
        } else if service.exposed {
            let message =
                "a real drain evicts all its ready endpoints at once, and no budget holds one back";
            let finding = Finding::warning("service-exposed", subject, message);
            (Verdict::AtRisk, finding.hint("add a PodDisruptionBudget with maxUnavailable: 1"))
        } else {
            return None;
        })
    };
    report.services.iter().filter_map(problem).collect()
}

/// One problem for each workload and cause.
fn pods(run: &Run, report: &NodeDrainReport) -> Vec<Problem> {
    let flagged = report.pods.iter().map(|pod| (pod, false));
    let flagged = flagged.chain(report.displaced.iter().map(|pod| (pod, true)));
    let distinct = flagged.unique_by(|&(pod, _)| (&pod.namespace, &pod.name, pod.outcome));
    let groups = distinct.into_group_map_by(|&(pod, displaced)| {
        (&pod.workload, &pod.reason, pod.runs_when_node_returns, displaced)
    });
    let mut problems = Vec::new();
    for ((.., displaced), group) in groups {
        let group = group.into_iter().map(|(pod, _)| pod).collect_vec();
        let unasked = displaced || run.options.mode == NodeMode::Failure;
        problems.extend(fate_problem(group[0], group.len(), unasked));
        problems.extend(data_loss(&group));
        problems.extend(preemption(&group));
    }
    problems
}

/// `unasked` if the pod goes without the operator having agreed to lose it.
fn fate_problem(pod: &PodPlan, number: usize, unasked: bool) -> Option<Problem> {
    let (subject, reason) = (&pod.workload, pod.reason.as_deref()?);
    let pods = words::count(number, "pod");
    Some(match &pod.fate {
        Fate::Blocked(refusal) => {
            let ending = if matches!(refusal, Refusal::SeveralBudgets(_)) {
                "fails on"
            } else {
                "waits for ever on"
            };
            let finding = Finding::error(
                "eviction-blocked",
                subject,
                format!("the drain {ending} {pods}: {reason}"),
            );
            (Verdict::WillNotFinish, finding.hint(wording::refusal_fix(refusal)))
        }
        Fate::Pending(wait) if pod.runs_when_node_returns => {
            let message = format!("{pods} will be Pending until {} returns: {reason}", pod.node);
            (
                Verdict::AtRisk,
                Finding::warning("pending-until-return", subject, message)
                    .hint(wording::wait_fix(wait, &pod.node)),
            )
        }
        Fate::Pending(wait) => {
            let (code, state) = match wait {
                Wait::Denied { .. } => ("replacement-refused", "will not be replaced"),
                Wait::OldPodLingers => ("never-comes-back", "will not be replaced"),
                _ => ("stays-pending", "will stay Pending"),
            };
            let nearest = pod.causes.first().map(|cause| format!(" ({})", cause.detail));
            let message = format!("{pods} {state}: {reason}{}", nearest.unwrap_or_default());
            (
                Verdict::Degraded,
                Finding::error(code, subject, message).hint(wording::wait_fix(wait, &pod.node)),
            )
        }
        Fate::NotRecreated(Loss::JobFailed | Loss::IndexFailed) => {
            let finding =
                Finding::error("job-fails", subject, format!("loses {pods}, and {reason}"));
            let fix =
                "let it finish first, or give it a podFailurePolicy that ignores DisruptionTarget";
            (Verdict::Degraded, finding.hint(fix))
        }
        Fate::NotRecreated(Loss::Bare | Loss::ControllerGone) => {
            let (message, fix) = (
                format!("deleted for good: {reason}"),
                "save its manifest, or run it under a controller",
            );
            if unasked {
                (Verdict::Degraded, Finding::error("not-recreated", subject, message).hint(fix))
            } else {
                (Verdict::Safe, Finding::warning("not-recreated", subject, message).hint(fix))
            }
        }
        Fate::Stays(Stay::Tolerates | Stay::EvictionHalted) => {
            let finding = Finding::error(
                "never-comes-back",
                subject,
                format!("{pods} will not be replaced: {reason}"),
            );
            (Verdict::Degraded, finding.hint("delete the pods by hand, or delete the Node"))
        }
        Fate::Unknown(_) => {
            let finding = Finding::warning(
                "unknown-outcome",
                subject,
                format!("{pods} cannot be predicted: {reason}"),
            );
            (
                Verdict::Unknown,
                finding.hint(
                    "check by hand that it comes back; the plan keeps room for it where it can",
                ),
            )
        }
        _ => return None,
    })
}

fn data_loss(group: &[&PodPlan]) -> Option<Problem> {
    let volumes = group.iter().flat_map(|pod| &pod.data_lost).unique().collect_vec();
    volumes.first()?;
    let message = format!("the data in emptyDir {} is lost", words::and(volumes));
    let finding = Finding::warning("data-lost", &group[0].workload, message);
    Some((Verdict::Safe, finding.hint("copy out anything that is not a cache")))
}

fn preemption(group: &[&PodPlan]) -> Option<Problem> {
    let victims = group.iter().flat_map(|pod| &pod.preempts).collect_vec();
    victims.first()?;
    let message = format!("preempts {} to get a node", words::and(victims));
    let finding = Finding::warning("preempts", &group[0].workload, message);
    Some((Verdict::AtRisk, finding.hint("add room first, so that nobody has to make way")))
}

/// What is wrong with replacements that do get a node.
fn replacements(run: &Run) -> Vec<Problem> {
    let (state, cluster) = (&run.after.state, run.cluster());
    let mut problems = Vec::new();
    for (&old, record) in &run.after.ledger.records {
        let (Fate::Rescheduled { choice, retried }, Some(new)) = (&record.fate, record.replacement)
        else {
            continue;
        };
        let (old, new) = (state.pod(old), state.pod(new));
        let subject = workload_of(cluster, &old);
        let name = own_name(cluster, &new);
        if let Some(fqdn) =
            new.spec().naming().overlong_fqdn(&name, &new.namespace, run.options.domain())
        {
            let message =
                format!("the new pod never starts: its hostname {fqdn} is over 64 characters");
            let finding = Finding::error("fqdn-too-long", &subject, message);
            problems.push((
                Verdict::Degraded,
                finding.hint("shorten the names, or drop setHostnameAsFQDN"),
            ));
        }
        if run.nodes.contains(&choice.node) {
            if !retried {
                let message =
                    format!("its replacement lands on {} again", cluster[choice.node].name);
                let finding = Finding::warning("returns-to-node", &subject, message);
                problems.push((
                    Verdict::AtRisk,
                    finding.hint(
                        "take nodeName, or the toleration of the node's taint, out of the template",
                    ),
                ));
            }
            continue;
        }
        if old.priority() != new.priority() {
            let message =
                format!("its priority changes from {} to {}", old.priority(), new.priority());
            problems.push((Verdict::Safe, Finding::info("priority-changes", &subject, message)));
        }
        let paths = old.spec().volumes.iter().filter_map(|volume| match volume {
            Volume::HostPath { path } => Some(path),
            _ => None,
        });
        if paths.clone().next().is_some() && old.status.node != Some(choice.node) {
            let message = format!("what is in hostPath {} stays behind", words::and(paths));
            problems.push((Verdict::Safe, Finding::info("host-path-left", &subject, message)));
        }
    }
    problems
}

fn last_room(run: &Run, rivals: &[PodId]) -> Vec<Problem> {
    let message = "replacements compete for the last room, so the order of a real drain \
                   decides which stay Pending";
    let problem = |&id: &PodId| {
        let subject = workload_of(run.cluster(), &run.after.state.pod(id));
        (
            Verdict::AtRisk,
            Finding::warning("last-room", subject, message)
                .hint("add room first, or evict the pods that matter most by hand"),
        )
    };
    rivals.iter().map(problem).collect()
}

fn missing_flags(run: &Run) -> Vec<Problem> {
    let missing =
        run.after.ledger.flags.iter().filter(|(flag, _)| !run.options.given_flags().contains(flag));
    let problem = |&(flag, id): &(Flag, PodId)| {
        let why = match flag {
            Flag::DeleteEmptyDirData => "has an emptyDir",
            Flag::Force => "has no controller",
            Flag::IgnoreDaemonSets => "runs there",
        };
        let subject = workload_of(run.cluster(), &run.after.state.pod(id));
        (
            Verdict::SafeWithFlags,
            Finding::info("flag-needed", subject, format!("{why}, so kubectl drain needs {flag}")),
        )
    };
    missing.map(problem).collect()
}

fn autoscaler(report: &NodeDrainReport) -> Vec<Problem> {
    let cramped =
        report.all_pods().filter(|pod| pod.causes.iter().any(|cause| cause.is_lack_of_room));
    let message = "a node autoscaler, if the cluster has one, may add the missing room";
    cramped
        .map(|pod| (Verdict::Safe, Finding::info("autoscaler", &pod.workload, message)))
        .collect()
}
