//! The checks that a new or edited policy passes before it is sent.

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::Context;
use super::targets::Stored;
use crate::api::Manifest;
use crate::error::Problem;
use crate::finding::{Finding, Severity};
use crate::fleet::authoring::check;
use crate::output::{Screen, findings};
use crate::source::surroundings;
use crate::words;

/// Findings about one policy, worst first.
#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// Whether `--force` would get it past the errors.
    can_be_forced: bool,
}

impl Verdict {
    /// What the server would refuse, as far as that can be told without asking it.
    pub fn on_manifest(manifest: &Manifest) -> Self {
        let mut findings = crate::lint::manifests(std::slice::from_ref(manifest));
        findings.retain(|finding| finding.severity == Severity::Error);
        Self { findings, can_be_forced: false }
    }

    /// What the fleet says against a policy. Faults that it had `before` do not count.
    pub fn in_fleet(context: &Context, after: &Stored, before: Option<&Stored>) -> Result<Self> {
        let (source, policy) = (context.karmada()?, &after.policy);
        let fleet = context.loading(|| surroundings::of_policy(source, policy))?;
        let judge = |own: &Stored| Ok(check::against(&own.policy, &fleet, source.catalog()?));
        let old: Vec<_> = before.map(judge).unwrap_or_else(|| anyhow::Ok(Vec::new()))?;
        let mut findings = judge(after)?;
        findings.retain(|finding| !old.contains(finding));
        let unseen = fleet.store.forbidden().collect_vec();
        if before.is_none() && !unseen.is_empty() {
            let message =
                format!("not checked in full: not allowed to list {}", words::and(unseen));
            findings.push(Finding::warning("forbidden", &policy.name, message));
        }
        Ok(Self { findings, can_be_forced: true })
    }

    pub fn refusal(stored: &Stored, error: &anyhow::Error) -> Self {
        let finding = Finding::error("refused", &stored.policy.name, format!("{error:#}"));
        Self { findings: vec![finding], can_be_forced: false }
    }

    /// Leaves out the faults that the stored object has too, such as a field of a newer Karmada.
    pub fn beyond(mut self, stored: &Value) -> Self {
        let old = Self::on_manifest(&stored.clone().into()).findings;
        self.findings.retain(|finding| !old.iter().any(|own| own.message == finding.message));
        self
    }

    /// With `force`, errors are only warnings.
    pub fn forced(mut self, force: bool) -> Self {
        for finding in self.findings.iter_mut().filter(|_| force) {
            finding.severity = finding.severity.max(Severity::Warning);
        }
        self
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error)
    }

    pub fn errors_in_words(&self) -> Vec<String> {
        let words = |Finding { subject, message, hint, .. }: &Finding| {
            [subject, message].into_iter().join(": ")
                + &hint.iter().map(|own| format!(" ({own})")).join("")
        };
        self.errors().map(words).collect()
    }

    pub fn screen(&self) -> Screen {
        let mut screen = Screen::default();
        findings::show(&mut screen, &self.findings);
        screen
    }

    /// Shows the findings on stderr, and fails with `refusal` if one is an error.
    pub fn enforce(&self, context: &Context, refusal: impl std::fmt::Display) -> Result<()> {
        context.ui.tell(&self.screen());
        let problem = Problem::new(refusal);
        match self.errors().next() {
            None => Ok(()),
            Some(_) if self.can_be_forced => Err(problem.hint("--force writes it anyway").into()),
            Some(_) => Err(problem.into()),
        }
    }
}
