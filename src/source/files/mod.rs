//! Files of JSON or YAML, as people and `kubectl get` save them.

pub mod json;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::api::{Object, yaml};

#[derive(Default)]
pub struct Loaded {
    pub objects: Vec<Object>,
    pub warnings: Vec<String>,
}

/// Reads a file, or the files directly in a folder.
pub fn read_path(path: &Path) -> Result<Loaded> {
    let mut all = Loaded::default();
    for file in if path.is_dir() { list(path)? } else { vec![path.to_owned()] } {
        let name = file.display().to_string();
        let text = read_file(&file).with_context(|| format!("cannot read {name}"))?;
        let loaded = read_text(&name, text)?;
        all.objects.extend(loaded.objects);
        all.warnings.extend(loaded.warnings);
    }
    Ok(all)
}

/// The JSON and YAML files directly in a folder, by name.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_file() && path.file_name().is_some_and(|name| *name != *stem(&path)) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// A file's name without the endings of the formats that are read.
pub fn stem(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let plain = name.strip_suffix(".gz").unwrap_or(name);
    [".json", ".yaml", ".yml"].iter().find_map(|ending| plain.strip_suffix(ending)).unwrap_or(name)
}

fn read_file(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path)?;
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(String::from_utf8(bytes)?);
    }
    let mut text = String::new();
    flate2::read::MultiGzDecoder::new(bytes.as_slice()).read_to_string(&mut text)?;
    Ok(text)
}

pub fn read_text(name: &str, text: String) -> Result<Loaded> {
    let text = if text.trim_start().starts_with('{') {
        text
    } else {
        let documents = yaml::read(&text).with_context(|| format!("cannot read {name}"))?;
        documents.iter().map(|document| format!("{document}\n")).collect()
    };
    let objects = json::objects(&Arc::new(text)).with_context(|| format!("cannot read {name}"))?;
    Ok(Loaded { objects, warnings: Vec::new() })
}
