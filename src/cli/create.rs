//! `create`.

use anyhow::Result;

use super::{Context, Outcome};

/// Create a policy from flags, a file or a wizard
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
