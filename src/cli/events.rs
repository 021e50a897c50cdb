//! `events`.

use anyhow::Result;

use super::{Context, Outcome};

/// Show the events of a policy's resources, bindings and Works
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
