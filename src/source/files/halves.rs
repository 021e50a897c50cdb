//! Finds the items of a long list from both its start and its middle at once.
//!
//! Where the list opens and where an item begins near the middle are guesses, which the parser
//! then proves or disproves. A wrong guess costs only time.

use serde_json::value::RawValue;

/// A text that is one list, taken apart.
pub struct Parts<'a> {
    /// The text with `0` in place of all the items.
    pub frame: String,
    /// Where that `0` is.
    pub hole: usize,
    pub items: Vec<&'a RawValue>,
}

const WHITESPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// `None` unless what follows the first `"items"` is a well-formed array of at most `most` items.
pub fn split(text: &str, most: usize) -> Option<Parts<'_>> {
    const KEY: &str = "\"items\"";
    let opening = text.get(..text.floor_char_boundary(1024))?.find(KEY)? + KEY.len();
    let first = after(after(text.get(opening..)?, ':')?, '[')?;
    let middle = guess_middle(first)?;
    let (front, back) =
        rayon::join(|| read_items(first, Some(middle), most), || read_items(middle, None, most));
    let (mut items, mut rest) = front?;
    if rest.len() == middle.len() {
        let (more, end) = back?;
        items.extend(more);
        rest = end;
    }
    let hole = text.len() - first.len();
    let frame = [text.get(..hole)?, "0", rest].concat();
    (items.len() <= most).then_some(Parts { frame, hole, items })
}

fn after(text: &str, mark: char) -> Option<&str> {
    text.trim_start_matches(WHITESPACE).strip_prefix(mark)
}

/// The text from a comma on that is followed by the same layout and key as the first comma is.
fn guess_middle(items: &str) -> Option<&str> {
    let (_, rest) = read_item(items)?;
    let joint = rest.get(..=rest.find(':')?).filter(|joint| joint.starts_with(','))?;
    let half = rest.get(rest.floor_char_boundary(rest.len() / 2)..)?;
    half.get(half.find(joint)? + 1..)
}

/// The first value, and the text from the next mark on.
fn read_item(text: &str) -> Option<(&RawValue, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let item = values.next()?.ok()?;
    Some((item, text.get(values.byte_offset()..)?.trim_start_matches(WHITESPACE)))
}

/// Reads items until the next one is at `stop` or there is none, and returns the rest of the text.
fn read_items<'a>(
    mut text: &'a str,
    stop: Option<&str>,
    most: usize,
) -> Option<(Vec<&'a RawValue>, &'a str)> {
    let mut items = Vec::new();
    while stop.is_none_or(|stop| stop.len() != text.len()) {
        let (item, rest) = read_item(text).filter(|_| items.len() < most)?;
        items.push(item);
        match rest.strip_prefix(',') {
            Some(next) => text = next,
            None => return rest.starts_with(']').then_some((items, rest)),
        }
    }
    Some((items, text))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn parts(text: &str) -> Option<(String, String)> {
        split(text, 9).map(|parts| (parts.frame, parts.items.iter().join(" ")))
    }

    #[test]
    fn the_halves_are_joined_in_order() {
        let text = r#"{"items" : [{"a":1}, {"a":2}, {"a":3}, {"a":4}, {"a":5} ],"b":6}"#;
        let (frame, items) = parts(text).unwrap();
        assert_eq!(frame, r#"{"items" : [0],"b":6}"#);
        assert_eq!(items, r#"{"a":1} {"a":2} {"a":3} {"a":4} {"a":5}"#);
    }

    #[test]
    fn a_guess_inside_an_item_is_ignored() {
        let nested = r#"{"a":[{"a":2},{"a":3},{"a":4},{"a":5},{"a":6}]}"#;
        let (_, items) = parts(&format!(r#"{{"items":[{{"a":1}},{nested}]}}"#)).unwrap();
        assert_eq!(items, format!(r#"{{"a":1}} {nested}"#));
    }

    #[test]
    fn a_fault_in_either_half_or_too_many_items_is_left_to_the_plain_reader() {
        let list = |items: &[&str]| format!(r#"{{"items":[{}]}}"#, items.join(","));
        assert_eq!(parts(&list(&[r#"{"a":1}"#; 10])), None);
        for (at, fault) in (0..8).cartesian_product(["", r#"{"a":}"#, r#"{"a":1} 2"#]) {
            let mut items = [r#"{"a":1}"#; 8];
            assert!(parts(&list(&items)).is_some());
            items[at] = fault;
            assert_eq!(parts(&list(&items)), None, "{items:?}");
        }
    }
}
