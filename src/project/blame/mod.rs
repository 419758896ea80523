//! From a span of what was read to the place that the user must edit.

mod helm;
mod kustomize;
mod lineage;
mod template;
mod trail;

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use self::lineage::Lineages;
use self::template::Template;
use self::trail::Trail;
use super::{Origin, Project};
use crate::source::{FileId, Sources, Span};
use crate::yaml::{Node, Outline};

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

/// What is known of one span of rendered text.
#[derive(Clone)]
struct Trace {
    location: Location,
    supplier: Option<(Location, String)>,
}

pub struct Blame<'a> {
    project: &'a Project,
    outlines: Outlines<'a>,
    /// By root kustomization.
    lineages: FxHashMap<FileId, Lineages>,
    templates: FxHashMap<FileId, Template<'a>>,
    traces: FxHashMap<Span, Trace>,
}

impl<'a> Blame<'a> {
    pub fn new(project: &'a Project) -> Self {
        let files = project.sources.ids().take_while(|_| !project.origins.is_empty());
        let outlines = Outlines { sources: &project.sources, parsed: files.map(|id| (id, OnceLock::new())).collect() };
        Self {
            project,
            outlines,
            lineages: FxHashMap::default(),
            templates: FxHashMap::default(),
            traces: FxHashMap::default(),
        }
    }

    pub fn locate(&mut self, span: Span) -> Location {
        self.trace(span).map_or(Location::Exact(span), |trace| trace.location)
    }

    /// A further place to show for a span of rendered output, such as the line of `values.yaml` that gave it.
    pub fn supplier(&mut self, span: Span) -> Option<(Location, String)> {
        self.trace(span)?.supplier.clone()
    }

    /// None for text that the user wrote.
    fn trace(&mut self, span: Span) -> Option<&Trace> {
        let Self { project, outlines, lineages, templates, traces } = self;
        let origin = project.origins.get(&span.file)?;
        Some(traces.entry(span).or_insert_with(|| {
            let trail = outlines.object_at(span).map(|root| Trail::to(root, span));
            match origin {
                Origin::Kustomize { root, graph } => {
                    let lineages = lineages.entry(*root).or_insert_with(|| Lineages::of(*root, graph, outlines));
                    let trace = trail.and_then(|trail| kustomize::trace(&trail, lineages, outlines));
                    trace.unwrap_or(Trace { location: Location::File(*root), supplier: None })
                }
                Origin::Helm(origin) => helm::trace(span, trail.as_ref(), origin, templates, outlines),
            }
        }))
    }
}

/// Each file is parsed at most once, and only if a finding leads to it.
struct Outlines<'a> {
    sources: &'a Sources,
    parsed: FxHashMap<FileId, OnceLock<Outline<'a>>>,
}

impl<'a> Outlines<'a> {
    fn of(&self, file: FileId) -> Option<&Outline<'a>> {
        Some(self.parsed.get(&file)?.get_or_init(|| Outline::of(self.sources, file)))
    }

    fn roots(&self, file: FileId) -> impl Iterator<Item = Node<'_>> {
        self.of(file).into_iter().flat_map(|outline| outline.documents().map(|document| document.root()))
    }

    fn object_at(&self, span: Span) -> Option<Node<'_>> {
        self.of(span.file)?.object_at(span)
    }
}
