//! What all JSON reports share.

use std::collections::BTreeMap;
use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::manifest::ResourceList;
use crate::project::Location;
use crate::source::{Position, Sources};

/// The version of every report's format. Fields may be added within a version, and never removed.
pub const VERSION: u32 = 1;

/// CPU in millicores, and every other resource in whole units.
pub type Amounts<'a> = BTreeMap<&'a str, i64>;

pub fn amounts(list: &ResourceList) -> Amounts<'_> {
    list.iter().map(|amount| (amount.name.as_str(), amount.name.count(*amount.quantity))).collect()
}

pub fn write(out: &mut dyn Write, report: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, report)?;
    writeln!(out)
}

/// A place. Lines and columns count from 1, and are null where rendered output could not be traced to a line.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Place<'a> {
    /// Relative to the working directory, with `/`.
    pub file: &'a str,
    pub line: Option<u32>,
    /// In characters.
    pub column: Option<u32>,
}

impl<'a> Place<'a> {
    pub fn of(location: Location, sources: &'a Sources) -> Self {
        let file = &sources[location.file()];
        let start = location.span().map(|span| file.position(span.start));
        Self {
            file: &file.name,
            line: start.map(|Position { line, .. }| line),
            column: start.map(|start| start.column),
        }
    }
}

/// As `file:line:column`.
impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line.zip(self.column) {
            Some((line, column)) => write!(f, "{}:{line}:{column}", self.file),
            None => f.write_str(self.file),
        }
    }
}
