//! Applies changes to a fleet, and compares before and after.

mod assumptions;
mod change;
mod clusters;
mod compare;
mod contents;
mod dependencies;
mod detector;
pub mod drain;
mod edit;
mod findings;
mod journal;
pub mod manifests;
mod merge;
mod report;
mod room;
mod scheduling;
mod simulation;
#[cfg(test)]
mod tests;

pub use change::Change;
pub use journal::{Stall, Unknown};
pub use report::{
    Alternative, Chance, ClusterDiff, ClusterTotal, Impact, PlanReport, ResourcePlan, Standing,
};

use super::webster::TieBreak;
use super::{Fleet, Gates};
use compare::Comparison;
use simulation::Simulation;

/// What Karmada will do if these changes are made, in this order.
pub fn plan(fleet: &Fleet, changes: &[Change], gates: &Gates) -> PlanReport {
    let played = Simulation::run(fleet, changes, gates, TieBreak::SmallerName);
    report(fleet, changes, gates, &played)
}

fn report(fleet: &Fleet, changes: &[Change], gates: &Gates, played: &Simulation) -> PlanReport {
    let mut comparison = Comparison::new(fleet, played);
    if !played.journal.created.is_empty() {
        let other = Simulation::run(fleet, changes, gates, TieBreak::LargerName);
        comparison.add_alternatives(&other, Chance::NewUid);
    }
    if change::can_race(changes) {
        let other = Simulation::run(fleet, changes.iter().rev(), gates, TieBreak::SmallerName);
        comparison.add_alternatives(&other, Chance::DocumentOrder);
    }
    let mut found = contents::compare(&mut comparison);
    let clusters = room::totals(&comparison);
    found.extend(room::findings(&clusters));
    found.extend(findings::of(&comparison));
    found.sort_by(|a, b| (a.severity, a.code, &a.message).cmp(&(b.severity, b.code, &b.message)));

    let assumptions = assumptions::of(&comparison, gates);
    let (revisited, resources): (Vec<_>, Vec<_>) =
        comparison.resources.into_values().partition(|own| own.change == Impact::Unchanged);
    let known = resources.iter().filter(|resource| resource.before.is_some()).count();
    let unchanged = compare::managed(fleet).count().saturating_sub(known);
    PlanReport { resources, unchanged, clusters, findings: found, assumptions, revisited }
}
