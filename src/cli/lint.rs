//! `lint`.

use anyhow::Result;

use super::{Context, Outcome};

/// Check manifests, or a whole fleet, for mistakes
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
