//! What is wrong with a plan, each with a way out.

mod advice;
pub(super) mod moves;
mod namespaces;
mod policies;
mod resources;
mod scripts;

use super::compare::Comparison;
use super::journal::WriteIssue;
use crate::finding::{Code, Finding};
use crate::karmada::Fleet;
use crate::{parallel, words};

pub fn of(comparison: &Comparison) -> Vec<Finding> {
    let mut findings = unseen_objects(comparison.before);
    findings.extend(comparison.journal.write_issues.iter().map(write_issue));
    findings.extend(comparison.journal.full_quotas.iter().map(|quota| {
        let message =
            "has no room to spare, so replacements may be refused until it is counted anew";
        Finding::warning(Code::QUOTA_USED_UP, quota, message)
            .hint("raise spec.overall for the time of the drain")
    }));
    findings.extend(policies::of(comparison));
    let (of_resources, others) = parallel::join(
        comparison.before.bindings.len(),
        || resources::of(comparison),
        || [namespaces::of(comparison), advice::of(comparison), moves::of(comparison)].concat(),
    );
    findings.extend(of_resources.into_iter().chain(others));
    findings.extend(scripts::of(comparison));
    findings
}

/// What could not be read, and so may make the plan wrong.
fn unseen_objects(fleet: &Fleet) -> Vec<Finding> {
    let forbidden = fleet.unseen_kinds().map(|cause| {
        let message = format!("{cause}, so the plan may be incomplete");
        Finding::warning(Code::FORBIDDEN_KIND, cause.kind(), message).hint(cause.remedy())
    });
    let unreadable = fleet.unreadable.iter().map(|object| {
        let message = format!("is left out of the plan: {object}");
        Finding::warning(Code::UNREADABLE, &object.key, message)
            .hint("if it comes from a newer Karmada, upgrade kubectl-propagate")
    });
    forbidden.chain(unreadable).collect()
}

fn write_issue(issue: &WriteIssue) -> Finding {
    match issue {
        WriteIssue::Unreadable(object) => {
            Finding::error(Code::INVALID_MANIFEST, &object.key, &object.cause)
                .hint("the server would refuse it, so it is left out of the plan")
        }
        WriteIssue::Dropped(key, fields) => {
            Finding::warning(Code::FIELDS_DROPPED, key, format!("loses {}", words::and(fields)))
                .hint(
                    "it has no record of an earlier apply, so the file replaces it; \
                 add to the file what should stay",
                )
        }
        WriteIssue::Refused(finding) => finding.clone(),
        WriteIssue::Redacted(key) => Finding::info(
            Code::VALUES_NOT_SAVED,
            key,
            "counts as changed, because the snapshot lacks its values",
        )
        .hint("plan against the live server to compare them"),
        WriteIssue::NewCluster(key) => {
            let message = "is new and has reported no APIs or room, so what it will get is unknown";
            Finding::warning(Code::UNKNOWN, key, message).hint("plan again once it has joined")
        }
        WriteIssue::Unmodelled(key, effect) => {
            let message = format!("what moves is unknown: it can {effect}, which is not modelled");
            Finding::warning(Code::UNKNOWN, key, message)
                .hint("check the bindings after the change")
        }
        WriteIssue::RebalancedAlready(key) => Finding::warning(
            Code::REBALANCER_EXISTS,
            key,
            "is not rebalanced: the rebalancer is older than its last scheduling",
        )
        .hint("give the rebalancer a new name"),
        WriteIssue::NothingToRebalance(key) => {
            Finding::warning(Code::NOTHING_TO_REBALANCE, key, "has no binding to rebalance")
                .hint("check its kind, namespace and name")
        }
    }
}
