//! A problem that a report points out.

use std::fmt::Display;

use serde::Serialize;

/// How much a finding matters. Errors sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Something is, or will be, broken.
    Error,
    /// Probably not what was meant.
    Warning,
    /// Worth knowing.
    Info,
}

/// One problem, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for this kind of finding, such as `loses-every-cluster`.
    pub code: &'static str,
    /// The object that it is about.
    pub subject: String,
    /// What is wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}

impl Finding {
    pub(crate) fn new(
        severity: Severity,
        code: &'static str,
        subject: impl Display,
        message: impl Display,
    ) -> Self {
        let (subject, message) = (subject.to_string(), message.to_string());
        Self { severity, code, subject, message, hint: None }
    }

    pub(crate) fn error(code: &'static str, subject: impl Display, message: impl Display) -> Self {
        Self::new(Severity::Error, code, subject, message)
    }

    pub(crate) fn warning(
        code: &'static str,
        subject: impl Display,
        message: impl Display,
    ) -> Self {
        Self::new(Severity::Warning, code, subject, message)
    }

    pub(crate) fn info(code: &'static str, subject: impl Display, message: impl Display) -> Self {
        Self::new(Severity::Info, code, subject, message)
    }

    #[must_use]
    pub(crate) fn hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }
}
