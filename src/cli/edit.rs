//! `edit`.

use anyhow::Result;

use super::{Context, Outcome};

/// Change a policy, after showing what that does
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
