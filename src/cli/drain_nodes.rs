//! `drain-plan node/NAME`.

use anyhow::Result;

use super::format::VerdictOutput;
use super::{Context, Outcome};

#[derive(Debug, clap::Args)]
#[group(id = "node_options")]
#[command(next_help_heading = "Draining nodes")]
pub struct NodeArgs {}

impl NodeArgs {
    /// Whether flags such as `-l` and `--each` choose the nodes, in place of names.
    pub fn selects_nodes(&self) -> bool {
        false
    }
}

pub fn run(
    _names: &[String],
    _args: NodeArgs,
    _output: &VerdictOutput,
    _context: &Context,
) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
