//! YAML in both directions, as kubectl reads and writes it.

use anyhow::Result;
use serde_json::Value;

/// Every document that is not empty.
pub fn read(text: &str) -> Result<Vec<Value>> {
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        budget: serde_saphyr::budget! {
            max_documents: 100_000, max_depth: 128, enforce_alias_anchor_ratio: false
        },
    };
    let mut documents: Vec<Value> = serde_saphyr::from_str_multiple_with_options(text, options)?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

pub fn write(value: &Value) -> Result<String> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    Ok(serde_saphyr::to_string_with_options(value, options)?)
}
