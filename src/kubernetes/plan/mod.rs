//! Runs a simulation for each node or set of nodes, and turns it into a report.

mod assumptions;
mod evidence;
mod findings;
mod member;
mod options;
mod report;
mod rows;
mod runbook;
mod timeline;
mod unseen;
mod wording;

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

pub use options::{CopiedFlags, DrainOptions, NodeMode, Sequence};
pub use report::*;
pub use runbook::KubectlTarget;
pub use timeline::FailureEvent;
pub(super) use unseen::{not_saved_finding, selects_namespaces, unseen_findings};
pub(super) use wording::{arrival as describe_arrival, unknown as describe_unknown, wait_fix};

use super::cluster::Cluster;
use super::objects::{NodeId, PodId};
use super::simulation::{DrainLog, Eviction, EvictionOrder, PendingReason, Prediction, Simulation};
use crate::api::{Store, kinds};
use crate::error::{ErrorKind, Problem};
use crate::progress::Progress;
use crate::{parallel, words};

/// Room is nearly always tight in a drain of more nodes, so that the order of evictions matters.
const MANY_NODES: usize = 100;

/// Predicts a drain from the objects of one cluster. It fails only if a node is not among them.
/// `progress` counts evictions, or nodes if they are taken one at a time.
pub fn drain(
    store: &Store,
    options: &DrainOptions,
    progress: &Progress,
) -> Result<NodeDrainReport, Problem> {
    let cluster = Cluster::new(store);
    let nodes: Vec<_> =
        options.nodes.iter().unique().map(|name| find(&cluster, name)).try_collect()?;
    let unwatched = Progress::default();
    let start = |progress| Simulation::new(&cluster, options.domain(), progress);
    let mut report = match options.sequence {
        Sequence::Together => step(&mut start(progress), &nodes, options),
        Sequence::Rolling => rolling(start(&unwatched), &nodes, options, progress),
        Sequence::Each => each(&start(&unwatched), &nodes, options, progress),
    };
    (report.mode, report.sequence) = (options.mode, options.sequence);
    report.nodes = names(&cluster, &nodes);
    report.kubernetes_version = cluster.release.version.to_string();
    report.findings.extend(cluster.release.findings());
    report.findings.sort_by_key(|finding| finding.severity);
    report.runbook = runbook::steps(&report, options, store.flags());
    report.timeline = timeline::events(&report);
    report.assumptions = assumptions::list(&cluster, &report, options);
    Ok(report)
}

fn find(cluster: &Cluster, name: &str) -> Result<NodeId, Problem> {
    cluster.find_node(name).ok_or_else(|| {
        let mut unreadable = cluster.unseen.unreadable.iter();
        match unreadable.find(|object| object.key.kind == kinds::NODE && object.key.name == name) {
            Some(error) => Problem::new(error).of_kind(ErrorKind::InvalidInput),
            None => not_found(name, cluster.nodes.iter().map(|node| node.name.as_str())),
        }
    })
}

fn not_found<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Problem {
    let problem = Problem::new(format!("Node \"{name}\" not found")).of_kind(ErrorKind::NotFound);
    let problem = problem.suggest(name, known.clone());
    if problem.hints.is_empty() {
        return problem.hint(format!("its nodes are {}", words::and(known)));
    }
    problem
}

fn names(cluster: &Cluster, nodes: &[NodeId]) -> Vec<String> {
    nodes.iter().map(|&id| cluster[id].name.to_string()).collect()
}

/// One simulation, from its start to its end.
struct SimulatedDrain<'a, 'c> {
    before: &'a Simulation<'c>,
    after: &'a Simulation<'c>,
    nodes: &'a [NodeId],
    options: &'a DrainOptions,
}

/// Takes the nodes out together, and in a rolling drain brings them back.
fn step(simulation: &mut Simulation, nodes: &[NodeId], options: &DrainOptions) -> NodeDrainReport {
    simulation.start_new_log();
    let before = simulation.clone();
    let mut reversed = None;
    match options.mode {
        NodeMode::Drain if nodes.len() > MANY_NODES => {
            let first = || simulation.drain(nodes, options.eviction());
            let second = || {
                drain_in_order(before.for_another_thread(), nodes, options, EvictionOrder::Reversed)
            };
            reversed = Some(rayon::join(first, second).1);
        }
        NodeMode::Drain => simulation.drain(nodes, options.eviction()),
        NodeMode::Cordon => simulation.cordon(nodes),
        NodeMode::Failure => simulation.fail(nodes),
    }
    let drain = SimulatedDrain { before: &before, after: simulation, nodes, options };
    let size = drain.after.log.listed.len();
    let (mut report, order_dependent) =
        parallel::join(size, || drain.describe(), || drain.order_dependent(reversed));
    if options.sequence == Sequence::Rolling && !report.has(PodOutcome::Blocked) {
        uncordon_nodes(simulation, nodes, &mut report);
    }
    findings::add_findings(
        &SimulatedDrain { before: &before, after: simulation, nodes, options },
        &order_dependent,
        &mut report,
    );
    report
}

fn drain_in_order(
    mut simulation: Simulation,
    nodes: &[NodeId],
    options: &DrainOptions,
    order: EvictionOrder,
) -> DrainLog {
    simulation.drain(nodes, Eviction { order, ..options.eviction() });
    simulation.log
}

/// Uncordons the nodes, but for one that was cordoned to begin with.
fn uncordon_nodes(simulation: &mut Simulation, nodes: &[NodeId], report: &mut NodeDrainReport) {
    let (cluster, log) = (simulation.state.cluster, &simulation.log);
    let ids = [log.listed.clone(), log.displaced.clone()];
    nodes
        .iter()
        .filter(|&&node| !cluster[node].unschedulable)
        .for_each(|&node| simulation.uncordon(node));
    for (row, id) in report.pods.iter_mut().chain(&mut report.displaced).zip(ids.concat()) {
        row.runs_when_node_returns = row.outcome == PodOutcome::Pending
            && matches!(simulation.log.prediction(id), Some(Prediction::Rescheduled { .. }));
    }
}

impl SimulatedDrain<'_, '_> {
    /// The pods whose outcome depends on the order of eviction. A real drain evicts in no order, so
    /// where room is tight this simulates other orders too, and compares. `reversed` is that
    /// order's log, if it has been simulated already.
    fn order_dependent(&self, mut reversed: Option<DrainLog>) -> Vec<PodId> {
        let log = &self.after.log;
        let is_placed = |prediction: Option<&Prediction>| {
            matches!(prediction, Some(Prediction::Rescheduled { .. }))
        };
        let waits = |prediction: Option<&Prediction>| {
            matches!(prediction, Some(Prediction::Pending(PendingReason::FitError(_))))
        };
        let is_tight = |prediction: Option<&Prediction>| matches!(prediction, Some(Prediction::Rescheduled { choice, .. }) if choice.tight);
        let predictions = || log.listed.iter().map(|&pod| log.prediction(pod));
        let orders: &[EvictionOrder] = match self.options.mode {
            NodeMode::Drain if predictions().any(waits) => &[EvictionOrder::Reversed],
            NodeMode::Drain if predictions().any(is_tight) => {
                &[EvictionOrder::Reversed, EvictionOrder::SmallestFirst]
            }
            _ => &[],
        };
        let changed_by = |&order: &EvictionOrder| {
            let known = reversed.take_if(|_| order == EvictionOrder::Reversed);
            let other = known.unwrap_or_else(|| {
                drain_in_order(self.before.clone(), self.nodes, self.options, order)
            });
            let differs = |&pod: &PodId| {
                let both = [log.prediction(pod), other.prediction(pod)];
                both.into_iter().any(is_placed) && both.into_iter().any(waits)
            };
            log.listed.iter().copied().filter(differs).collect_vec()
        };
        orders
            .iter()
            .map(changed_by)
            .find(|order_dependent| !order_dependent.is_empty())
            .unwrap_or_default()
    }
}

/// Every node alone, from the same start.
fn each(
    start: &Simulation,
    nodes: &[NodeId],
    options: &DrainOptions,
    progress: &Progress,
) -> NodeDrainReport {
    progress.plan(nodes.len());
    let steps = nodes.par_iter().map_init(
        || start.for_another_thread(),
        |start, &node| step(&mut start.clone(), &[node], options),
    );
    join(steps.inspect(|_| progress.advance()).collect())
}

/// One node after another, until a drain never ends.
fn rolling(
    mut simulation: Simulation,
    nodes: &[NodeId],
    options: &DrainOptions,
    progress: &Progress,
) -> NodeDrainReport {
    progress.plan(nodes.len());
    let steps = nodes.iter().map(|&node| step(&mut simulation, &[node], options));
    let steps = steps.inspect(|_| progress.advance());
    let steps = steps.take_while_inclusive(|step| step.verdict != NodeVerdict::WillNotFinish);
    let mut report = join(steps.collect());
    let broken = report.steps.iter().find(|step| step.verdict >= NodeVerdict::Degraded);
    report.first_break = broken.map(|step| step.node.clone());
    report
}

/// Puts the reports of single nodes together.
fn join(parts: Vec<NodeDrainReport>) -> NodeDrainReport {
    fn union(lists: impl Iterator<Item = Vec<String>>) -> Vec<String> {
        lists.flatten().collect::<BTreeSet<_>>().into_iter().collect()
    }
    let mut whole = NodeDrainReport {
        required_flags: union(parts.iter().map(|part| part.required_flags.clone())),
        missing_flags: union(parts.iter().map(|part| part.missing_flags.clone())),
        services_without_endpoints: union(
            parts.iter().map(|part| part.services_without_endpoints.clone()),
        ),
        ..NodeDrainReport::default()
    };
    for part in parts {
        if part.verdict > whole.verdict {
            (whole.verdict, whole.reason) = (part.verdict, part.reason.clone());
            whole.reason_subject.clone_from(&part.reason_subject);
        }
        let rows = [(&whole.pods, &part.pods), (&whole.displaced, &part.displaced)];
        whole.steps.push(NodeStep {
            node: part.nodes.concat(),
            verdict: part.verdict,
            outcomes: part.pods.iter().map(|pod| pod.outcome).counts().into_iter().collect(),
            rows: rows.map(|(all, added)| all.len()..all.len() + added.len()),
            reason: part.reason,
            reason_subject: part.reason_subject,
            required_flags: part.required_flags,
            findings: part.findings.clone(),
        });
        whole.pods.extend(part.pods);
        whole.displaced.extend(part.displaced);
        whole.findings.extend(part.findings);
    }
    whole.findings.sort();
    whole.findings.dedup();
    whole
}

impl NodeDrainReport {
    pub(crate) fn all_pods(&self) -> impl Iterator<Item = &PodPlan> + Clone {
        self.pods.iter().chain(&self.displaced)
    }

    pub(crate) fn has(&self, outcome: PodOutcome) -> bool {
        self.all_pods().any(|pod| pod.outcome == outcome)
    }
}
