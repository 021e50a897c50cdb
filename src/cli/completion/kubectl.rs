//! kubectl's protocol for completing a plugin's arguments.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use clap_complete::{CompletionCandidate, engine};
use itertools::Itertools;

use super::{PROGRAM, names};
use crate::cli::Ui;

/// The program that kubectl looks for on the PATH. It can neither prompt nor print over the command line.
#[cfg(not(windows))]
pub const HELPER: &str = "\
#!/bin/sh
# kubectl runs this to complete the arguments of `kubectl propagate`.
exec kubectl-propagate completion kubectl -- \"$@\" </dev/null 2>/dev/null
";
#[cfg(windows)]
pub const HELPER: &str = "@kubectl-propagate completion kubectl -- %* <NUL 2>NUL\r\n";

const HELPER_NAME: &str =
    if cfg!(windows) { "kubectl_complete-propagate.cmd" } else { "kubectl_complete-propagate" };

/// Directives, whose sum is the last line of an answer.
const NO_SPACE: u8 = 2;
const NO_FILE_NAMES: u8 = 4;

pub fn install(folder: &Path, ui: &Ui) -> Result<()> {
    let path = folder.join(HELPER_NAME);
    let write = || {
        fs::create_dir_all(folder)?;
        fs::write(&path, HELPER)?;
        #[cfg(unix)]
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        fs::canonicalize(folder)
    };
    let folder = write().with_context(|| format!("cannot write {}", path.display()))?;
    ui.note(format!("Installed {}.", path.display()));
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    if !std::env::split_paths(&search_path)
        .any(|entry| entry.canonicalize().is_ok_and(|entry| entry == folder))
    {
        ui.warn(format!("kubectl will not find it until {} is on your PATH", folder.display()));
    }
    Ok(())
}

/// The candidates for the last of the words after `kubectl propagate`.
pub fn answer(mut words: Vec<String>) -> String {
    words.insert(0, PROGRAM.into());
    let candidates = engine::complete(
        &mut names::completing(&words),
        words.iter().map(Into::into).collect(),
        words.len() - 1,
        std::env::current_dir().ok().as_deref(),
    );
    let candidates =
        candidates.into_iter().flatten().filter(|candidate| !candidate.is_hide_set()).collect_vec();

    // For `--flag=value`, kubectl's scripts want the value alone.
    let assignment =
        words.last().filter(|word| word.starts_with('-')).and_then(|word| word.split_once('='));
    let flag = assignment.map_or_else(String::new, |(flag, _)| format!("{flag}="));
    let lines = candidates.iter().map(|candidate| line(candidate, &flag)).join("");

    let unfinished =
        |candidate: &CompletionCandidate| candidate.get_value().to_string_lossy().ends_with('/');
    let no_space = if candidates.iter().any(unfinished) { NO_SPACE } else { 0 };
    format!("{lines}:{}\n", NO_FILE_NAMES + no_space)
}

fn line(candidate: &CompletionCandidate, flag: &str) -> String {
    let value = candidate.get_value().to_string_lossy();
    let help = candidate.get_help().map(ToString::to_string).unwrap_or_default();
    let fields =
        [value.strip_prefix(flag).unwrap_or(&value)].into_iter().chain(help.lines().next());
    fields.map(|field| field.replace(char::is_control, "?")).join("\t") + "\n"
}
