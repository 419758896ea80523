//! The formats of `podfit check`.

mod human;
mod json;
mod short;
mod summary;

use std::io::{self, Write};

pub use json::CheckReport;

use super::Style;
use crate::lint::Outcome;
use crate::project::Project;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Findings with their source lines.
    #[default]
    Human,
    /// A line for each finding.
    Short,
    Json,
}

/// All that a format may show.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub project: &'a Project,
    pub outcome: &'a Outcome,
}

impl Format {
    pub fn write(self, out: &mut dyn Write, run: Run<'_>, style: Style) -> io::Result<()> {
        match self {
            Self::Human => human::write(out, run, style),
            Self::Short => short::write(out, run, style),
            Self::Json => super::json::write(out, &CheckReport::of(run)),
        }
    }
}
