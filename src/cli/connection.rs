//! kubectl's connection flags.

use anyhow::Result;

use super::Ui;
use crate::source::Live;

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {}

impl ConnectionArgs {
    pub fn connect(&self, _ui: &Ui) -> Result<Live> {
        anyhow::bail!("not connected")
    }
}
