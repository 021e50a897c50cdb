//! Reports and objects as JSON and YAML.

use anyhow::Result;
use serde::Serialize;

use super::text::is_control;
use crate::api::yaml;

/// A command's result, as scripts read it.
pub trait Report: Serialize {
    /// The `kind` field.
    const KIND: &'static str;
}

/// A report with its `apiVersion` and `kind`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Typed<'a, R> {
    api_version: &'static str,
    kind: &'static str,
    #[serde(flatten)]
    report: &'a R,
}

impl<'a, R: Report> Typed<'a, R> {
    pub fn new(report: &'a R) -> Self {
        Self { api_version: "kubectl-propagate/v1", kind: R::KIND, report }
    }
}

/// Indented by four, like kubectl's.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(b"    ");
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
    escaped(bytes)
}

/// On one line.
pub fn json_line(value: &impl Serialize) -> Result<String> {
    escaped(serde_json::to_vec(value)?)
}

/// JSON lets the control characters from DEL on through, but a terminal obeys them.
fn escaped(bytes: Vec<u8>) -> Result<String> {
    const DEL: u8 = 0x7f;
    let is_plain = bytes.is_ascii() && !bytes.contains(&DEL);
    let json = String::from_utf8(bytes)?;
    if is_plain {
        return Ok(json + "\n");
    }
    let mut text = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if c != '\n' && is_control(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(text + "\n")
}

pub fn yaml(value: &impl Serialize) -> Result<String> {
    yaml::write(&serde_json::to_value(value)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_escaped_and_read_back() {
        let value = serde_json::json!({"message": "a\u{1b}b\u{9b}c\u{7f}\r\nd"});
        let (as_json, as_yaml) = (json(&value).unwrap(), yaml(&value).unwrap());
        for text in [&as_json, &as_yaml] {
            assert!(!text.contains(|c| c != '\n' && is_control(c)), "{text:?}");
            assert_eq!(yaml::read(text).unwrap(), std::slice::from_ref(&value));
        }
        assert_eq!(json(&"only\u{7f}").unwrap(), "\"only\\u007f\"\n");
    }
}
