//! `snapshot`.

use anyhow::Result;

use super::{Context, Outcome};

/// Save a fleet or a cluster to a folder
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
