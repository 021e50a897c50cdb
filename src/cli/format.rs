//! `-o` and `--fail-on`: how a report is printed, and what it means for the exit status.

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::{Outcome, Ui};
use crate::finding::{Finding, Severity};
use crate::output::Screen;
use crate::output::data::{self, Report, Typed};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Wide,
    Json,
    Yaml,
    Name,
    Markdown,
}

impl Format {
    /// A parser for `-o` that takes just these formats, and lists them when it refuses another.
    pub fn among(formats: &'static [Format]) -> impl TypedValueParser<Value = Format> {
        PossibleValuesParser::new(formats.iter().filter_map(Format::to_possible_value))
            .try_map(|name| Format::from_str(&name, true))
    }
}

impl Ui {
    /// Prints a report as data, or else its screen.
    pub fn report<R: Report>(
        &self,
        format: Option<Format>,
        report: &R,
        screen: impl FnOnce() -> Screen,
    ) -> Result<()> {
        match format {
            Some(Format::Json) => self.write(&data::json(&Typed::new(report))?),
            Some(Format::Yaml) => self.write(&data::yaml(&Typed::new(report))?),
            Some(Format::Markdown) => self.write(&screen().to_markdown()),
            Some(Format::Wide | Format::Name) | None => self.show(&screen()),
        }
    }
}

/// `-o` of a command that shows one thing.
#[derive(Debug, clap::Args)]
pub struct DataOutput {
    /// Print as data
    #[arg(short, long, value_name = "FORMAT", value_parser = Format::among(&[Format::Json, Format::Yaml]))]
    pub output: Option<Format>,
}

/// `-o` and `--fail-on` of a command that passes a verdict.
#[derive(Debug, clap::Args)]
pub struct VerdictOutput {
    /// Print as data, or as Markdown for a pull-request comment
    #[arg(short, long, value_name = "FORMAT")]
    #[arg(value_parser = Format::among(&[Format::Json, Format::Yaml, Format::Markdown]))]
    pub output: Option<Format>,

    /// What makes the exit status 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    pub fail_on: FailOn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Change,
    Never,
}

impl FailOn {
    /// Each level includes those before it: `change` also fails on a warning.
    pub fn outcome(self, findings: &[Finding], changes: bool) -> Outcome {
        let reaches = |level| findings.iter().any(|finding| finding.severity <= level);
        let fails = match self {
            Self::Error => reaches(Severity::Error),
            Self::Warning => reaches(Severity::Warning),
            Self::Change => changes || reaches(Severity::Warning),
            Self::Never => false,
        };
        if fails { Outcome::Finding } else { Outcome::Fine }
    }
}
