//! `pause`.

use anyhow::Result;

use super::{Context, Outcome};

/// Stop sending a policy's changes to clusters
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
