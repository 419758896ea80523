//! Places as seen from the working directory, and from the root of the repository.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::project::Location;
use crate::source::{FileId, Position, Provenance, Sources, paths};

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
        let (line, column) = start.map(|Position { line, column }| (line, column)).unzip();
        Self { file: &file.name, line, column }
    }

    /// As `file:line`.
    pub(super) fn without_column(&self) -> String {
        self.line.map_or_else(|| self.file.to_owned(), |line| format!("{}:{line}", self.file))
    }
}

/// As `file:line:column`.
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line.zip(self.column) {
            Some((line, column)) => write!(f, "{}:{line}:{column}", self.file),
            None => f.write_str(self.file),
        }
    }
}

/// A place as a code host wants it. A host shows a finding on a change only if all its lines are in the diff, so a
/// span is cut at the end of its first line.
#[derive(Debug)]
pub struct RepositoryPlace {
    /// From the root of the repository.
    pub path: String,
    pub start: Position,
    /// Just past the last character.
    pub end_column: u32,
    /// False where rendered output could not be traced to a line. The place is then the top of the file.
    pub is_exact: bool,
}

impl RepositoryPlace {
    pub fn of(location: Location, sources: &Sources) -> Self {
        let (file, span) = (location.file(), location.span().unwrap_or_default());
        let start = sources[file].position(span.start);
        let width = sources.text(span).lines().next().map_or(0, |line| line.chars().count());
        let path = link_target(file, sources).unwrap_or_else(|| sources.repository_path(file));
        Self { path, start, end_column: start.column + width as u32, is_exact: location.span().is_some() }
    }
}

/// A host has no lines for a symbolic link, so the file that it leads to is named, if that is in the repository.
fn link_target(file: FileId, sources: &Sources) -> Option<String> {
    if sources[file].provenance != Provenance::Disk {
        return None;
    }
    let (root, target) = (sources.repository.canonicalize().ok()?, sources[file].path.canonicalize().ok()?);
    target.starts_with(&root).then(|| paths::relative(&root, &target))
}

/// As `path:line:column`.
impl fmt::Display for RepositoryPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, start: Position { line, column }, .. } = self;
        if self.is_exact { write!(f, "{path}:{line}:{column}") } else { f.write_str(path) }
    }
}
