//! Two versions of an object as a unified diff of their YAML.

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{Paint, Screen};
use crate::api::yaml;

const CONTEXT_LINES: usize = 2;

/// The changed lines, each hunk headed by the field it is in. Null stands for "no object", and
/// equal values give an empty screen. Mask Secrets first.
pub fn show(screen: &mut Screen, indent: usize, before: &Value, after: &Value) -> Result<()> {
    let write =
        |value: &Value| if value.is_null() { Ok(String::new()) } else { yaml::write(value) };
    let (old, new) = (write(before)?, write(after)?);
    let diff = TextDiff::from_lines(&old, &new);
    for hunk in diff.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
        let place = match hunk.iter_changes().find(|change| change.tag() != ChangeTag::Equal) {
            Some(first) if first.tag() == ChangeTag::Delete => {
                enclosing_keys(&old, first.old_index())
            }
            first => enclosing_keys(&new, first.and_then(|first| first.new_index())),
        };
        let header = format!("{} {place}", hunk.header());
        screen.verbatim(indent, header.trim_end().busy());
        for change in hunk.iter_changes() {
            let line = format!("{}{}", change.tag(), change.value().trim_end_matches('\n'));
            let painted = match change.tag() {
                ChangeTag::Delete => line.bad(),
                ChangeTag::Insert => line.good(),
                ChangeTag::Equal => line.plain(),
            };
            screen.verbatim(indent, painted);
        }
    }
    Ok(())
}

/// `spec.template.spec`: the keys above a line that are indented less than it.
fn enclosing_keys(yaml: &str, line: Option<usize>) -> String {
    let at = line.unwrap_or(0);
    let lines = yaml.lines().take(at + 1).collect_vec();
    let content = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let mut depth = lines.get(at).map_or(0, |line| content(line));
    let mut keys = Vec::new();
    for line in lines.iter().take(at).rev().filter(|line| !line.is_empty()) {
        if content(line) < depth {
            depth = content(line);
            keys.extend(line[depth..].split(':').next());
        }
    }
    keys.iter().rev().join(".")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::output::Terminal;

    fn diff(before: &Value, after: &Value) -> String {
        let mut screen = Screen::default();
        show(&mut screen, 0, before, after).unwrap();
        screen.render(Terminal::default())
    }

    #[test]
    fn a_hunk_says_which_field_it_is_in() {
        let object = |d| json!({"spec": {"list": [{"a": 1, "b": 2, "c": 3, "d": d}]}});
        assert_eq!(
            diff(&object(4), &object(5)),
            "@@ -4,3 +4,3 @@ spec.list\n     b: 2\n     c: 3\n-    d: 4\n+    d: 5\n"
        );
        assert_eq!(diff(&object(4), &object(4)), "");
        assert_eq!(diff(&Value::Null, &json!({"a": 1})), "@@ -0,0 +1 @@\n+a: 1\n");
    }
}
