//! `wait`.

use anyhow::Result;

use super::{Context, Outcome};

/// Wait until a rollout is really done
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
