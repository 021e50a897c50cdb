//! Tables that look like kubectl's.

use comfy_table::presets;

use super::Text;

#[derive(Debug, Clone, Default)]
pub struct Table {
    pub(super) headings: Vec<String>,
    pub(super) rows: Vec<Vec<Text>>,
}

impl Table {
    /// With no headings it only lines up columns, as in `Name:   web`.
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { headings: headings.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Text>>) {
        self.rows.push(cells.into_iter().map(Into::into).collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn hide_headings(&mut self) {
        self.headings.clear();
    }

    pub(super) fn lines(&self, color: bool) -> Vec<String> {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).force_no_tty();
        if !self.headings.is_empty() {
            table.set_header(self.headings.iter().map(|heading| Text::from(heading).render(false)));
        }
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| cell.render(color))));
        for column in table.column_iter_mut() {
            column.set_padding((0, 3));
        }
        table.lines().map(|line| line.trim_end().to_owned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Paint;

    #[test]
    fn wide_and_coloured_cells_line_up() {
        let mut table = Table::new(["NAME", "AGE"]);
        table.row(["서울시".good(), "1d".plain()]);
        assert_eq!(table.lines(false), ["NAME     AGE", "서울시   1d"]);
        assert_eq!(table.lines(true), ["NAME     AGE", "\x1b[32m서울시\x1b[0m   1d"]);
    }
}
