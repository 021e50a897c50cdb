//! `plan`.

use anyhow::Result;

use super::{Context, Outcome};

/// Predict what a change will do
#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _context: &Context) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
