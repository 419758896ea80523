//! Text for people: headings, lines and tables, cut short where they would flood.

use std::fmt::Display;
use std::io::{self, Write};

use super::Style;
use super::grid::Grid;
use super::place::Place;
use crate::config::Level;
use crate::project::{Blame, Project};
use crate::source::{Sources, Span};
use crate::words;

/// Columns for each level of depth.
const INDENT: usize = 2;

/// What a line means to its reader, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Wary,
    Good,
    Strong,
    Plain,
    Faint,
}

pub struct Page<'a> {
    style: Style,
    blame: Blame<'a>,
    sources: &'a Sources,
    lines: Vec<String>,
    /// The titles of the columns that the last table had no room for.
    dropped: Vec<String>,
}

impl<'a> Page<'a> {
    pub fn new(project: &'a Project, style: Style) -> Self {
        Self { style, blame: Blame::new(project), sources: &project.sources, lines: Vec::new(), dropped: Vec::new() }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.lines.iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    /// As `file:line`.
    pub fn place(&mut self, span: Span) -> String {
        Place::of(self.blame.locate(span), self.sources).without_column()
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    pub fn heading(&mut self, text: impl Display) {
        self.gap();
        self.line(0, Tone::Strong, text);
    }

    /// Wraps where it is too long. The text of a line that starts with an arrow stays to the right of it.
    pub fn line(&mut self, depth: usize, tone: Tone, text: impl Display) {
        let text = text.to_string();
        let hang = if text.starts_with("→ ") { 2 } else { 0 };
        let style = Style { width: self.room(depth), ..self.style };
        style.wrap(hang, words::printable(&text)).split('\n').for_each(|line| self.push(depth, tone, line));
    }

    fn room(&self, depth: usize) -> Option<usize> {
        self.style.width.map(|width| width.saturating_sub(INDENT * depth))
    }

    fn push(&mut self, depth: usize, tone: Tone, text: &str) {
        let painted = match tone {
            Tone::Bad => self.style.level(Level::Error, text),
            Tone::Wary => self.style.level(Level::Warning, text),
            Tone::Good => self.style.good(text),
            Tone::Strong => self.style.strong(text),
            Tone::Plain => self.style.plain(text),
            Tone::Faint => self.style.faint(text),
        };
        self.lines.push(format!("{}{painted}", " ".repeat(INDENT * depth)));
    }

    /// Says how much of a list of `total` is left out when `shown` are shown.
    pub fn rest(&mut self, depth: usize, total: usize, shown: usize) {
        if total > shown {
            self.line(depth, Tone::Faint, format!("and {} more", total - shown));
        }
    }

    /// A column with nothing under its title is left out.
    pub fn table<const N: usize>(&mut self, depth: usize, table: &Table<N>) {
        let rows: Vec<_> = table.rows.iter().map(|(_, cells)| cells.as_slice()).collect();
        let mut grid = Grid::new(table.titles.as_ref().map(|titles| titles.as_slice()), &rows);
        if let Some(room) = self.room(depth) {
            grid.fit(room, table.optional);
        }
        let of_titles = table.titles.map(|_| Tone::Faint);
        let tones: Vec<_> = of_titles.into_iter().chain(table.rows.iter().map(|(tone, _)| *tone)).collect();
        for (row, line) in grid.lines() {
            self.push(depth, tones[row], &line);
        }
        self.rest(depth, table.total, table.rows.len());
        if !grid.dropped.is_empty() {
            self.line(depth, Tone::Faint, format!("A wider terminal also shows {}.", grid.dropped.join(", ")));
        }
        self.dropped = grid.dropped;
    }

    /// Explains a column of the last table, unless there was no room for that column.
    pub fn legend(&mut self, title: &str, meaning: &str) {
        if !self.dropped.iter().any(|dropped| dropped == title) {
            self.line(0, Tone::Faint, format!("{title}: {meaning}"));
        }
    }
}

pub struct Table<const N: usize> {
    titles: Option<[&'static str; N]>,
    rows: Vec<(Tone, [String; N])>,
    total: usize,
    optional: &'static [&'static str],
}

impl<const N: usize> Table<N> {
    pub fn new(titles: [&'static str; N]) -> Self {
        Self { titles: Some(titles), ..Self::untitled() }
    }

    pub fn untitled() -> Self {
        Self { titles: None, rows: Vec::new(), total: 0, optional: &[] }
    }

    /// Names the columns that a narrow terminal can do without, the least useful first.
    pub fn optional(self, titles: &'static [&'static str]) -> Self {
        Self { optional: titles, ..self }
    }

    pub fn row(&mut self, tone: Tone, cells: [String; N]) {
        self.rows.push((tone, cells));
        self.total += 1;
    }

    /// Keeps the `most` rows that are most urgent, in their order.
    pub fn cut(mut self, most: usize) -> Self {
        let mut ranks: Vec<_> = self.rows.iter().map(|(tone, _)| *tone).zip(0..).collect();
        ranks.sort_unstable();
        if let Some(&first_cut) = ranks.get(most) {
            let kept = self.rows.into_iter().zip(0_usize..).filter(|((tone, _), at)| (*tone, *at) < first_cut);
            self.rows = kept.map(|(row, _)| row).collect();
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_keeps_the_urgent_rows_in_order() {
        let mut table = Table::untitled();
        for (tone, name) in [(Tone::Plain, "a"), (Tone::Plain, "b"), (Tone::Faint, "c"), (Tone::Bad, "d")] {
            table.row(tone, [name.to_owned()]);
        }
        let table = table.cut(2);
        assert_eq!(table.rows.iter().map(|(_, [name])| name.as_str()).collect::<String>(), "ad");
        assert_eq!(table.total, 4);
    }
}
