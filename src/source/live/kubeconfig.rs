//! Kubeconfig files, found and merged by kubectl's rules.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use kube::config::{AuthInfo, Cluster};
use serde::Deserialize;
use serde_json::Value;

use crate::error::Problem;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Context {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}

/// Several files as one. The first to define a name has that whole entry.
#[derive(Default)]
pub struct Kubeconfig {
    pub current_context: Option<String>,
    pub contexts: BTreeMap<String, Context>,
    pub clusters: BTreeMap<String, Cluster>,
    pub users: BTreeMap<String, AuthInfo>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    current_context: Option<String>,
    contexts: Vec<Named<Context>>,
    clusters: Vec<Named<Cluster>>,
    users: Vec<Named<AuthInfo>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named<T: Default> {
    name: String,
    #[serde(rename = "context", alias = "cluster", alias = "user")]
    entry: T,
}

/// The names of the contexts, sorted. It connects to nothing.
pub fn context_names(explicit: Option<&Path>) -> Result<Vec<String>, Problem> {
    Ok(Kubeconfig::load(explicit)?.contexts.into_keys().collect())
}

impl Kubeconfig {
    /// Reads the one file given, which must exist, or else those of the usual files that do.
    pub fn load(explicit: Option<&Path>) -> Result<Self, Problem> {
        let mut merged = Self::default();
        for path in explicit.map_or_else(usual_paths, |path| vec![path.to_owned()]) {
            let file = match fs::read(&path) {
                Ok(bytes) => parse(&bytes),
                Err(e) if e.kind() == io::ErrorKind::NotFound && explicit.is_none() => continue,
                Err(error) => Err(error.to_string()),
            };
            let file = file.map_err(|cause| {
                Problem::new(format!("cannot read the kubeconfig {}: {cause}", path.display()))
                    .hint("correct the file, or name another with --kubeconfig")
            })?;
            merged.absorb(file, path.parent().unwrap_or(&path));
        }
        Ok(merged)
    }

    pub fn is_empty(&self) -> bool {
        self.current_context.is_none() && self.contexts.is_empty() && self.clusters.is_empty()
    }

    fn absorb(&mut self, file: File, folder: &Path) {
        let anchor = |path: &mut String| *path = folder.join(&path).display().to_string();
        self.current_context = self.current_context.take().or(file.current_context);
        for Named { name, entry } in file.contexts {
            self.contexts.entry(name).or_insert(entry);
        }
        for Named { name, entry: mut cluster } in file.clusters {
            cluster.certificate_authority.iter_mut().for_each(anchor);
            self.clusters.entry(name).or_insert(cluster);
        }
        for Named { name, entry: mut user } in file.users {
            let files = [&mut user.client_certificate, &mut user.client_key, &mut user.token_file];
            // A bare command is looked up in PATH.
            let command = user.exec.as_mut().and_then(|exec| exec.command.as_mut());
            let command = command.filter(|command| command.contains(std::path::is_separator));
            files.into_iter().flatten().chain(command).for_each(anchor);
            self.users.entry(name).or_insert(user);
        }
    }
}

fn usual_paths() -> Vec<PathBuf> {
    match env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => env::split_paths(&list).collect(),
        None => env::home_dir().iter().map(|home| home.join(".kube").join("config")).collect(),
    }
}

/// An error gives only a place, because the parsers' messages quote text that may be a token.
fn parse(bytes: &[u8]) -> Result<File, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let options =
        serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let documents: Vec<Value> = serde_saphyr::from_str_multiple_with_options(&text, options)
        .map_err(|error| match error.location() {
            Some(place) => format!("it is not valid YAML at line {}", place.line()),
            None => "it is not valid YAML".to_owned(),
        })?;
    let Some(mut document) = documents.into_iter().find(|document| !document.is_null()) else {
        return Ok(File::default());
    };
    tidy(&mut document);
    serde_path_to_error::deserialize(document).map_err(|error| match error.path().iter().len() {
        0 => "it is not a kubeconfig".to_owned(),
        _ => format!("{} has the wrong form", error.path()),
    })
}

/// To kubectl, a field that is null or empty is not set, and base64 may span lines.
fn tidy(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null() && *field != "");
            // Extensions belong to other programs, and are passed on as they are.
            let own = fields.iter_mut().filter(|(name, _)| *name != "extension");
            for (name, field) in own {
                match field {
                    Value::String(base64) if name.ends_with("-data") => {
                        base64.retain(|c| !c.is_ascii_whitespace());
                    }
                    _ => tidy(field),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        _ => {}
    }
}
