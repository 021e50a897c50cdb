//! `explain`.

use anyhow::Result;

use super::format::DataOutput;
use super::reference::Reference;
use super::{Context, Outcome, explain_pod};

/// Say why a resource or pod is, or is not, where it should be
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A resource, a policy or a pod
    #[arg(value_name = "TYPE/NAME|POLICY")]
    target: Reference,

    /// The member cluster that the pod is in
    #[arg(short = 'C', long = "clusters", value_name = "MEMBER")]
    member: Option<String>,

    #[command(flatten)]
    output: DataOutput,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    explain_pod::run(&args.target.name, args.member.as_deref(), args.output.output, context)
}
