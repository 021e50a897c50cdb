//! `pods`.

use anyhow::Result;

use super::{Context, Outcome};

/// List a policy's pods in every member cluster
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
