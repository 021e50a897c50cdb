//! `-f` and `-R`: the manifests that a command is given.

use std::path::PathBuf;

use anyhow::Result;

use crate::api::Manifest;
use crate::source::files;

#[derive(Debug, clap::Args)]
pub struct Filenames {
    /// A file or folder of manifests, or - for stdin; repeatable
    #[arg(short, long, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    pub filename: Vec<PathBuf>,

    /// Read the folders given with -f recursively
    #[arg(short = 'R', long, requires = "filename")]
    pub recursive: bool,
}

impl Filenames {
    pub fn is_empty(&self) -> bool {
        self.filename.is_empty()
    }

    /// The objects, in order; none without `-f`. Call it before the source opens, because a
    /// credential plugin inherits stdin.
    pub fn read(&self) -> Result<Vec<Manifest>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        files::read_manifests(&self.filename, self.recursive)
    }
}
