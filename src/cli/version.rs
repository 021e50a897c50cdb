//! `version`.

use anyhow::Result;
use serde::Serialize;

use super::format::DataOutput;
use super::{Context, Outcome};
use crate::output::Screen;
use crate::output::data::Report;

/// Print the version, and the releases that it models
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    format: DataOutput,
}

const EXAMPLES: &str = "\
Examples:
  kubectl propagate version
  kubectl propagate version -o json";

/// This program's version, and the releases whose behaviour its predictions follow.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Versions {
    version: &'static str,
    modelled_karmada: &'static str,
    modelled_kubernetes: &'static str,
}

impl Report for Versions {
    const KIND: &'static str = "Version";
}

const VERSIONS: Versions = Versions {
    version: concat!("v", env!("CARGO_PKG_VERSION")),
    modelled_karmada: "v1.18",
    modelled_kubernetes: "v1.34",
};

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    context.ui.report(args.format.output, &VERSIONS, || {
        let Versions { version, modelled_karmada: karmada, modelled_kubernetes: kubernetes } =
            VERSIONS;
        let mut screen = Screen::default();
        screen.line(format!("kubectl-propagate {version}"));
        screen.line(format!("Predictions follow Karmada {karmada} and Kubernetes {kubernetes}."));
        screen
    })?;
    Ok(Outcome::Fine)
}
