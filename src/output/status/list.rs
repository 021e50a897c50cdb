//! `list`.

use std::cmp::Reverse;
use std::fmt::Display;

use indexmap::IndexMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::{badge, or_none, state};
use crate::karmada::status::Doubt;
use crate::karmada::status::report::PolicyItem;
use crate::output::{Columns, Paint, Screen, Table, Terminal, Text, Tone, text};
use crate::{age, words};

#[derive(Debug, Clone, Copy)]
pub struct Layout {
    pub namespaces: bool,
    pub wide: bool,
    pub labels: bool,
    pub headings: bool,
    /// If the table is wider than this, WHY becomes notes below it, and then RESOURCES goes.
    pub fit: Option<usize>,
}

/// How much of a row is shown, from the most to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    Whole,
    WithoutWhy,
    WithoutResources,
    OneCluster,
}

impl Fit {
    const ALL: [Self; 4] =
        [Self::Whole, Self::WithoutWhy, Self::WithoutResources, Self::OneCluster];
}

pub fn screen(items: &[&PolicyItem], layout: Layout, now: Timestamp) -> Screen {
    let laid_out = |fit| (fit, Screen::from(table(items, layout, fit, now)));
    let fits = |(_, screen): &(Fit, Screen)| {
        layout.fit.is_none_or(|width| {
            let page = screen.render(Terminal::default());
            page.lines().all(|line| console::measure_text_width(line) <= width)
        })
    };
    let allowed = Fit::ALL.into_iter().filter(|fit| !layout.wide || *fit <= Fit::WithoutWhy);
    let (fit, mut screen) =
        allowed.map(laid_out).find(fits).unwrap_or_else(|| laid_out(Fit::WithoutWhy));
    if fit == Fit::Whole {
        return screen;
    }
    screen.gap();
    show_notes(&mut screen, items, layout);
    if fit > Fit::WithoutWhy {
        screen.line(
            "RESOURCES is left out to fit; a wider terminal, a pipe or -o wide shows it.".muted(),
        );
    }
    screen
}

/// Each reason once. The commonest come first, so that a rare one is not scrolled out of sight.
fn show_notes(screen: &mut Screen, items: &[&PolicyItem], layout: Layout) {
    const MOST_NAMES: usize = 20;
    let mut notes: IndexMap<String, (Text, Vec<String>)> = IndexMap::new();
    for policy in items {
        let namespace = policy.namespace.as_ref().filter(|_| layout.namespaces);
        let why = why(policy, layout.wide);
        if !why.is_empty() {
            let (_, names) = notes.entry(why.render(false)).or_insert((why, Vec::new()));
            names.push(namespace.into_iter().chain([&policy.name]).join("/"));
        }
    }
    for (why, names) in notes.into_values().sorted_by_key(|(_, names)| Reverse(names.len())) {
        let names = if names.len() > MOST_NAMES { words::and(names) } else { names.join(", ") };
        screen.line(text![names.strong(), ": ", why]);
    }
}

fn table(items: &[&PolicyItem], layout: Layout, fit: Fit, now: Timestamp) -> Table {
    let mut table = Table::new(
        headings(layout, fit)
            .into_iter()
            .chain((fit == Fit::Whole).then_some("WHY"))
            .filter(|_| layout.headings),
    );
    for policy in items {
        table.row(
            row(policy, layout, fit, now)
                .into_iter()
                .chain((fit == Fit::Whole).then(|| why(policy, layout.wide))),
        );
    }
    table
}

fn headings(layout: Layout, fit: Fit) -> Vec<&'static str> {
    let mut headings = Vec::from_iter(layout.namespaces.then_some("NAMESPACE"));
    headings.extend(["NAME", "KIND", "STATE", "CLUSTERS"]);
    headings.extend((fit < Fit::WithoutResources).then_some("RESOURCES"));
    headings.extend(["HEALTHY", "AGE"]);
    headings.extend(layout.wide.then_some(["PRIORITY", "STRATEGY"]).into_iter().flatten());
    headings.extend(layout.labels.then_some("LABELS"));
    headings
}

/// The table's columns, settled once, for rows that are drawn one at a time.
pub struct Rows {
    layout: Layout,
    fit: Fit,
    columns: Columns,
}

impl Rows {
    /// WHY gets a column only with this much room.
    const WHY: usize = 24;

    /// The fullest columns that leave room for WHY or, failing that, that fit at all.
    pub fn new(items: &[&PolicyItem], layout: Layout, gap: usize, now: Timestamp) -> Self {
        let laid_out = |fit| Self::laid_out(items, layout, fit, gap, now);
        let Some(width) = layout.fit else { return laid_out(Fit::Whole) };
        let mut without_why = None;
        for rows in Fit::ALL.map(laid_out) {
            if rows.has_why() {
                return rows;
            }
            if rows.columns.width() <= width {
                without_why.get_or_insert(rows);
            }
        }
        without_why.unwrap_or_else(|| laid_out(Fit::OneCluster))
    }

    fn laid_out(
        items: &[&PolicyItem],
        layout: Layout,
        fit: Fit,
        gap: usize,
        now: Timestamp,
    ) -> Self {
        let mut rows = Self { layout, fit, columns: Columns::new(gap) };
        // With room for the longest state, most changes move no column.
        let room = |heading| Text::from(if heading == "STATE" { "Propagating" } else { heading });
        rows.columns.widen(&headings(layout, fit).into_iter().map(room).collect_vec());
        items.iter().for_each(|policy| _ = rows.widen(policy, now));
        rows
    }

    /// Whether the columns would be the same with one policy in the place of the other.
    pub fn measures_alike(&self, one: &PolicyItem, other: &PolicyItem, now: Timestamp) -> bool {
        let columns = |policy, fit| Self::laid_out(&[policy], self.layout, fit, 0, now).columns;
        Fit::ALL.into_iter().all(|fit| columns(one, fit) == columns(other, fit))
    }

    /// Cuts the longest cells, if that is what it takes to fit.
    #[must_use]
    pub fn squeezed(mut self) -> Self {
        self.layout.fit.into_iter().for_each(|width| self.columns.squeeze(width));
        self
    }

    /// Makes room for a row. Gives whether a column grew.
    pub fn widen(&mut self, policy: &PolicyItem, now: Timestamp) -> bool {
        self.columns.widen(&row(policy, self.layout, self.fit, now))
    }

    fn has_why(&self) -> bool {
        self.layout.fit.is_none_or(|width| self.columns.width() + Self::WHY <= width)
    }

    pub fn heading(&self) -> Text {
        let headings =
            headings(self.layout, self.fit).into_iter().chain(self.has_why().then_some("WHY"));
        self.columns.line(&headings.map(Text::from).collect_vec())
    }

    /// One line, whose WHY may be too long.
    pub fn line(&self, policy: &PolicyItem, now: Timestamp) -> Text {
        let mut cells = row(policy, self.layout, self.fit, now);
        cells.extend(self.has_why().then(|| why(policy, self.layout.wide)));
        self.columns.line(&cells)
    }

    /// The row, with its WHY below it where that does not fit.
    pub fn show(&self, screen: &mut Screen, policy: &PolicyItem, now: Timestamp) {
        let (line, why) = (self.line(policy, now), why(policy, self.layout.wide));
        if why.is_empty()
            || (self.has_why() && self.layout.fit.is_none_or(|width| line.width() <= width))
        {
            return screen.verbatim(0, line);
        }
        screen.verbatim(0, self.columns.line(&row(policy, self.layout, self.fit, now)));
        screen.indented(4, why);
    }
}

fn row(policy: &PolicyItem, layout: Layout, fit: Fit, now: Timestamp) -> Vec<Text> {
    let (clusters, resources) = match (layout.wide, fit) {
        (true, _) => (usize::MAX, usize::MAX),
        (false, Fit::Whole) => (3, 1),
        (false, Fit::OneCluster) => (1, 1),
        (false, _) => (2, 1),
    };
    let mut cells = Vec::from_iter(layout.namespaces.then(|| or_none(policy.namespace.as_deref())));
    cells.extend([
        policy.name.plain(),
        badge(&policy.kind).into(),
        state(policy.state, policy.is_doubtful),
        or_none(Some(&first_few(&policy.clusters, clusters))),
    ]);
    if fit < Fit::WithoutResources {
        let tone = if policy.resources.is_empty() { Tone::Muted } else { Tone::Plain };
        cells.push(first_few(&policy.resource_names, resources).toned(tone));
    }
    cells.extend([health(policy), age::since(policy.created_at, now).into()]);
    if layout.wide {
        cells.extend([policy.priority.plain(), policy.strategy.plain()]);
    }
    if layout.labels {
        let labels = policy.labels.iter().map(|(key, value)| format!("{key}={value}")).join(",");
        cells.push(or_none(Some(&labels)));
    }

    cells
}

/// `a,b +3`.
pub(in crate::output) fn first_few(all: &[impl Display], shown: usize) -> String {
    let first = all.iter().take(shown).join(",");
    match all.len().saturating_sub(shown) {
        0 => first,
        rest => format!("{first} +{rest}"),
    }
}

fn health(policy: &PolicyItem) -> Text {
    let counts = policy.bindings;
    if !policy.down.is_empty() {
        // No resource is Healthy everywhere then, however well the other clusters serve it.
        let all =
            policy.clusters.iter().chain(&policy.down).chain(&policy.healthy_in).unique().count();
        let tone = if policy.healthy_in.is_empty() { Tone::Bad } else { Tone::Caution };
        return format!("{}/{all} clusters", policy.healthy_in.len()).toned(tone);
    }
    let tone = match counts {
        _ if counts.unhealthy > 0 => Tone::Bad,
        _ if counts.stuck > 0 => Tone::Caution,
        _ => Tone::Plain,
    };
    let mark = if counts.stuck > 0 { "!" } else { "" };
    format!("{}/{}{mark}", counts.healthy, counts.total).toned(tone)
}

/// The reason and the first of each kind of caveat, or everything for a wide table.
pub(super) fn why(policy: &PolicyItem, wide: bool) -> Text {
    let shown = if wide { usize::MAX } else { 1 };
    let reason = if wide { &policy.reason } else { &policy.why };
    let warnings = policy.warnings.iter().take(shown).map(Paint::caution);
    let down = (!policy.down.is_empty()).then(|| {
        let verb = if policy.down.len() == 1 { "is" } else { "are" };
        format!("{} {verb} down", words::and(&policy.down)).bad()
    });
    let of_down = policy
        .down
        .iter()
        .map(|name| Doubt::NotReady(name.as_str().into()).to_string())
        .collect_vec();
    let is_said = |doubt: &&String| {
        of_down.contains(doubt) || reason.as_ref().is_some_and(|reason| reason.contains(*doubt))
    };
    let doubts = policy.unverified.iter().filter(|doubt| !is_said(doubt));
    let doubts = doubts.filter(|_| wide || reason.is_none()).take(shown).join(", ");
    let doubts = (!doubts.is_empty()).then(|| format!("unverified: {doubts}").caution());
    Text::join(
        down.into_iter().chain(reason.iter().map(Text::from)).chain(warnings).chain(doubts),
        "; ",
    )
}
