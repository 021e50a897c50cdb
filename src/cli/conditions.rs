//! `conditions`.

use anyhow::Result;

use super::{Context, Outcome};

/// Show the conditions of a policy's bindings
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
