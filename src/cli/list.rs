//! `list`.

use anyhow::Result;

use super::{Context, Outcome};

/// List policies with their true state
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
