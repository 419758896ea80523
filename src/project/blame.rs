//! From a span of what was read to the place that the user must edit.

use super::{Origin, Project};
use crate::source::{FileId, Span};

/// A place in a file that the user has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Exact(Span),
    /// Somewhere in the file: the line could not be traced.
    File(FileId),
}

impl Location {
    pub fn file(self) -> FileId {
        match self {
            Self::Exact(span) => span.file,
            Self::File(file) => file,
        }
    }

    pub fn span(self) -> Option<Span> {
        match self {
            Self::Exact(span) => Some(span),
            Self::File(_) => None,
        }
    }
}

pub struct Blame<'a> {
    project: &'a Project,
}

impl<'a> Blame<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project }
    }

    pub fn locate(&mut self, span: Span) -> Location {
        match self.project.origins.get(&span.file) {
            None => Location::Exact(span),
            Some(Origin::Kustomize { root, .. }) => Location::File(*root),
            Some(Origin::Helm(templates)) => {
                let file = templates.section_at(span.start).and_then(|section| section.template).or(templates.chart);
                file.map_or(Location::Exact(span), Location::File)
            }
        }
    }

    /// A further place to show for a span of rendered output, such as the line of `values.yaml` that gave it.
    pub fn supplier(&mut self, _span: Span) -> Option<(Location, String)> {
        None
    }
}
