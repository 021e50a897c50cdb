//! `explain pod/NAME`.

use anyhow::Result;

use super::format::Format;
use super::{Context, Outcome};

pub fn run(
    _pod: &str,
    _member: Option<&str>,
    _output: Option<Format>,
    _context: &Context,
) -> Result<Outcome> {
    anyhow::bail!("not built yet")
}
