//! `bindings`.

use anyhow::Result;

use super::{Context, Outcome};

/// Show a policy's bindings, cluster by cluster
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
