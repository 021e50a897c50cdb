//! The part of a long list that is on the screen.

use console::Key;

use crate::output::{Paint, Text};

/// A cursor, and the scrolling that keeps it in view.
#[derive(Debug, Default)]
pub struct Window {
    pub cursor: usize,
    top: usize,
}

impl Window {
    const PAGE: usize = 10;

    /// Moves among `length` items, if that is what the key does.
    pub fn press(&mut self, key: &Key, length: usize) {
        let last = length.saturating_sub(1);
        self.cursor = match key {
            Key::ArrowUp | Key::BackTab | Key::Char('\u{10}') => {
                self.cursor.checked_sub(1).unwrap_or(last)
            }
            Key::ArrowDown | Key::Tab | Key::Char('\u{e}') => (self.cursor + 1) % (last + 1),
            Key::PageUp => self.cursor.saturating_sub(Self::PAGE),
            Key::PageDown => (self.cursor + Self::PAGE).min(last),
            Key::Home => 0,
            Key::End => last,
            _ => self.cursor,
        };
    }

    /// At most `height` of `lines`, among them the one at `focus` and, if it can, the one above,
    /// which may be its heading. The last says how many are out of view.
    pub fn show(&mut self, lines: Vec<Text>, focus: usize, height: usize) -> Vec<Text> {
        let total = lines.len();
        if total <= height {
            return lines;
        }
        let height = height.saturating_sub(1).max(1);
        let lowest_top = (focus + 1).saturating_sub(height);
        self.top = self.top.min(focus.saturating_sub(1)).max(lowest_top).min(total - height);
        let hidden = [("↑", self.top), ("↓", total - height - self.top)];
        let hidden = hidden.iter().filter(|(_, count)| *count > 0);
        let more = hidden.map(|(way, count)| format!("  {way} {count} more").muted());
        lines.into_iter().skip(self.top).take(height).chain([Text::join(more, "")]).collect()
    }
}

/// The mark in front of the row that the cursor is on.
pub fn pointer(is_here: bool) -> Text {
    if is_here { "> ".busy() } else { "  ".plain() }
}

/// The width of a column of labels. One very long label does not push every note off the screen.
pub fn label_width<'a>(labels: impl Iterator<Item = &'a str>) -> usize {
    const WIDEST: usize = 44;
    labels.map(console::measure_text_width).max().unwrap_or(0).min(WIDEST)
}
