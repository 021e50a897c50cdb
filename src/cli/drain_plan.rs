//! `drain-plan`: decides between clusters and nodes.

use anyhow::Result;

use super::format::VerdictOutput;
use super::reference::Reference;
use super::{Context, Outcome, drain_nodes};

/// Predict what draining a cluster or a node will do
#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to drain: cluster/NAME or node/NAME
    #[arg(value_name = "TYPE/NAME")]
    targets: Vec<Reference>,

    #[command(flatten)]
    output: VerdictOutput,

    #[command(flatten)]
    nodes: drain_nodes::NodeArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let names: Vec<_> = args.targets.into_iter().map(|target| target.name).collect();
    drain_nodes::run(&names, args.nodes, &args.output, context)
}
