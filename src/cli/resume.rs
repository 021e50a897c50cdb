//! `resume`.

use anyhow::Result;

use super::{Context, Outcome};

/// Send a paused policy's changes again
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
