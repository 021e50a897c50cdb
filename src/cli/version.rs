//! `version`.

use anyhow::Result;

use super::{Context, Outcome};

/// Print the version, and the releases that it models
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
