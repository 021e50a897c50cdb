//! A report laid out for people, before it is known where it goes.

use super::{Paint, Table, Text};

/// A terminal gets a verdict again at the end, if more lines than this have pushed it up.
const SCREENFUL: usize = 50;

/// What the destination can show.
#[derive(Debug, Clone, Copy, Default)]
pub struct Terminal {
    pub color: bool,
    /// Prose is wrapped to this; a pipe has none, and gets whole lines.
    pub width: Option<usize>,
}

#[derive(Debug, Clone)]
pub(super) enum Block {
    Gap,
    Heading(Text),
    /// The verdict. Markdown moves it to the top.
    Summary(Text),
    Prose {
        indent: usize,
        text: Text,
    },
    /// A command or a line of a diff, which wrapping would break.
    Verbatim {
        indent: usize,
        text: Text,
    },
    Table {
        indent: usize,
        table: Table,
    },
}

#[derive(Debug, Clone, Default)]
pub struct Screen {
    pub(super) blocks: Vec<Block>,
}

impl Screen {
    /// An empty line, but never two, nor one at either end.
    pub fn gap(&mut self) {
        if !matches!(self.blocks.last(), None | Some(Block::Gap)) {
            self.blocks.push(Block::Gap);
        }
    }

    pub fn heading(&mut self, title: impl std::fmt::Display) {
        self.gap();
        self.blocks.push(Block::Heading(title.strong()));
    }

    pub fn summary(&mut self, text: impl Into<Text>) {
        self.gap();
        self.blocks.push(Block::Summary(text.into()));
    }

    pub fn line(&mut self, text: impl Into<Text>) {
        self.indented(0, text);
    }

    pub fn indented(&mut self, indent: usize, text: impl Into<Text>) {
        self.blocks.push(Block::Prose { indent, text: text.into() });
    }

    pub fn verbatim(&mut self, indent: usize, text: impl Into<Text>) {
        self.blocks.push(Block::Verbatim { indent, text: text.into() });
    }

    /// A table with no rows shows nothing.
    pub fn table(&mut self, indent: usize, table: Table) {
        if !table.is_empty() {
            self.blocks.push(Block::Table { indent, table });
        }
    }

    pub fn append(&mut self, other: Screen) {
        self.blocks.extend(other.blocks);
    }

    pub fn render(&self, terminal: Terminal) -> String {
        let blocks = match self.blocks.split_last() {
            Some((Block::Gap, rest)) => rest,
            _ => &self.blocks,
        };
        let (mut page, mut verdict) = (String::new(), None);
        for block in blocks {
            if let Block::Summary(text) = block {
                verdict = Some((text, page.len()));
            }
            let (indent, lines) = match block {
                Block::Gap => (0, vec![String::new()]),
                Block::Heading(text) | Block::Summary(text) => (0, wrap(text, 0, terminal)),
                Block::Prose { indent, text } => (*indent, wrap(text, *indent, terminal)),
                Block::Verbatim { indent, text } => (*indent, vec![text.render(terminal.color)]),
                Block::Table { indent, table } => (*indent, table.lines(terminal.color)),
            };
            for line in lines {
                page.extend([&" ".repeat(indent), &line, "\n"]);
            }
        }
        if let Some((text, start)) = verdict.filter(|_| terminal.width.is_some())
            && page.get(start..).is_some_and(|since| since.lines().count() > SCREENFUL)
        {
            page.extend(["\n", &wrap(text, 0, terminal).join("\n"), "\n"]);
        }
        page
    }
}

impl From<Table> for Screen {
    fn from(table: Table) -> Self {
        let mut screen = Self::default();
        screen.table(0, table);
        screen
    }
}

fn wrap(text: &Text, indent: usize, terminal: Terminal) -> Vec<String> {
    let line = text.render(terminal.color);
    let Some(width) = terminal.width else { return vec![line] };
    let options = textwrap::Options::new(width.saturating_sub(indent).max(30))
        .subsequent_indent("  ")
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&line, options).into_iter().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_wraps_on_a_terminal_and_commands_never_do() {
        let words = "one two three four five six seven eight";
        let mut screen = Screen::default();
        screen.gap();
        screen.indented(2, words);
        screen.verbatim(0, words);
        screen.gap();
        assert_eq!(screen.render(Terminal::default()), format!("  {words}\n{words}\n"));
        assert_eq!(
            screen.render(Terminal { color: false, width: Some(32) }),
            format!("  one two three four five six\n    seven eight\n{words}\n")
        );
    }

    #[test]
    fn a_verdict_that_scrolls_away_is_said_again() {
        let verdicts = |lines, width| {
            let mut screen = Screen::default();
            screen.summary("not safe");
            (0..lines).for_each(|_| screen.line("detail"));
            screen.render(Terminal { color: false, width }).matches("not safe").count()
        };
        assert_eq!([verdicts(9, Some(80)), verdicts(99, Some(80)), verdicts(99, None)], [1, 2, 1]);
    }
}
