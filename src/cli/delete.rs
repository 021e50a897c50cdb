//! `delete`.

use anyhow::Result;

use super::{Context, Outcome};

/// Delete a policy, after showing what stays
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
