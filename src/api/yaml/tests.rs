//! What kubectl makes of awkward YAML, in both directions.

use proptest::prelude::*;
use serde_json::json;

use super::*;

/// The one document of `text`, which both readers must agree on.
fn one(text: &str) -> Value {
    let (values, compact) = (read(text).unwrap(), read_as_json(text).unwrap());
    assert_eq!((values.len(), compact.len()), (1, 1), "{text}");
    assert_eq!(serde_json::from_str::<Value>(compact[0].0.get()).unwrap(), values[0]);
    values[0].clone()
}

#[test]
fn scalars_mean_what_they_mean_to_kubectl() {
    assert_eq!(
        one("[yes, on, 'on', n, 0644, 1_000, 2.0, 1.5, ~, 2024-01-02]"),
        json!([true, true, "on", false, 420, 1000, 2, 1.5, null, "2024-01-02"])
    );
    assert_eq!(one("80: a\nempty:\n"), json!({"80": "a", "empty": null}));
}

#[test]
fn empty_documents_and_comments_are_nothing() {
    let text =
        "---\r\n# Source: a.yaml\r\n---\r\nnull\r\n---\r\na: |\r\n  b\r\n  c\r\n...\r\n---\r\n";
    assert_eq!(one(text), json!({"a": "b\nc\n"}));
    assert_eq!(one(&format!("a:\n{}  b: 1", "  # note\n".repeat(200))), json!({"a": {"b": 1}}));
}

#[test]
fn own_keys_beat_merged_ones_and_the_later_of_two_wins() {
    let value = one("base: &b {x: 1, z: 1}\nmine: {<<: *b, x: 2}\nk: 1\nk: 2");
    assert_eq!((&value["mine"], &value["k"]), (&json!({"x": 2, "z": 1}), &json!(2)));
}

#[test]
fn errors_give_the_line_and_never_the_value() {
    for value in
        ["\"hunter2", "*hunter2", "2e999", "!!int hunter2", "hunter2: x: y", "!!binary hunter2"]
    {
        let error = read(&format!("kind: Secret\npassword: {value}")).unwrap_err();
        assert!(error.line == 2 && !error.cause.contains("hunter2"), "{value}: {error}");
    }
}

#[test]
fn runaway_nesting_and_aliases_are_refused() {
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    assert_eq!(read(&deep).unwrap_err().cause, "nested more than 128 levels deep");
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let bomb = format!("a0: &a0 {}\n{}", "x".repeat(10_000), String::from_iter(levels));
    assert_eq!(read(&bomb).unwrap_err().cause, "aliases expand too far");
}

#[test]
fn text_that_looks_like_something_else_is_quoted() {
    for text in ["on", "y", "1_000", "0644", "1e3", "null", "~", "", "1.10", "a: b"] {
        assert_eq!(one(&write(&json!({"k": text})).unwrap()), json!({"k": text}));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_text_is_written_harmlessly_and_read_back(
        key in "[a :#\"]{1,4}|[a\u{1b}\u{202e}]",
        text in "[a :#'\"\\\\\n\r\t\u{1b}\u{85}\u{9b}\u{2028}\u{202e}é-]{0,8}",
    ) {
        let value = json!({key: [text]});
        let written = write(&value).unwrap();
        prop_assert!(!written.contains(needs_escape), "{written:?}");
        prop_assert_eq!(one(&written), value);
    }
}
