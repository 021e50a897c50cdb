//! A file in the user's editor. It stays on disk until its text has been put to use.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::error::Problem;

/// Marks our lines at the top of the file, so that the user's own comments survive a reopening.
const NOTE: &str = "#|";

pub struct Editor {
    command: String,
    path: PathBuf,
}

impl Editor {
    /// As kubectl chooses one. The default needs a terminal.
    pub fn open(has_terminal: bool) -> Result<Self> {
        let mut named = ["KUBE_EDITOR", "EDITOR"].into_iter().filter_map(|key| env::var(key).ok());
        let command = match named.find(|command| !command.trim().is_empty()) {
            Some(command) => command,
            None if has_terminal => if cfg!(windows) { "notepad" } else { "vi" }.to_owned(),
            None => bail!(
                Problem::new("there is no terminal for an editor")
                    .hint("make the change with flags such as --add-cluster, or set KUBE_EDITOR")
            ),
        };
        let file = tempfile::Builder::new().prefix("kubectl-propagate-").suffix(".yaml").tempfile();
        let file = file.context("cannot create a file for the editor")?;
        Ok(Self { command, path: file.into_temp_path().keep()? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Lets the user edit `text` below some notes, and gives what was saved, without them.
    pub fn edit(&self, notes: &[String], text: &str) -> Result<String> {
        let written = fs::write(&self.path, with_notes(notes, text));
        written.with_context(|| format!("cannot write {}", self.path.display()))?;
        let status = self.shell().status().context("cannot start the editor")?;
        if !status.success() {
            let problem = format!("the editor \"{}\" failed ({status})", self.command);
            bail!(Problem::new(problem).hint("choose another with KUBE_EDITOR"));
        }
        self.text()
    }

    pub fn text(&self) -> Result<String> {
        let saved =
            fs::read(&self.path).with_context(|| format!("cannot read {}", self.path.display()))?;
        let (saved, _, is_garbled) = encoding_rs::UTF_8.decode(&saved);
        if is_garbled {
            bail!("{} is not UTF-8 text", self.path.display());
        }
        Ok(saved.split_inclusive('\n').skip_while(|line| line.starts_with(NOTE)).collect())
    }

    /// The shell reads the command, which may hold arguments and quotes.
    fn shell(&self) -> Command {
        let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        if cfg!(windows) {
            shell.args(["/C", &self.command]);
        } else {
            shell.args(["-c", &format!("{} \"$1\"", self.command), "sh"]);
        }
        shell.arg(&self.path);
        shell
    }

    pub fn discard(self) {
        // A file left behind in the temporary folder harms nobody.
        let _ = fs::remove_file(self.path);
    }
}

/// The file as the editor shows it.
pub fn with_notes(notes: &[String], text: &str) -> String {
    let lines = notes.iter().flat_map(|note| note.split(char::is_control));
    lines.map(|line| format!("{NOTE} {line}").trim_end().to_owned() + "\n").join("") + text
}
