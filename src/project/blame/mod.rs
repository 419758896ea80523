//! Maps a span of rendered output to the place in a source file that the user must edit.

mod field_path;
mod helm;
mod history;
mod inside;
mod kustomize;
mod layers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use self::field_path::FieldPath;
#[cfg(any(test, fuzzing))]
pub use self::helm::fuzz;
use self::helm::{HelmTracer, ValuesKey};
use self::history::{Histories, Transformer};
use self::inside::Inside;
use super::{Origin, Project, Target};
use crate::memo::Memo;
use crate::source::{FileId, Provenance, Sources, Span, paths};
use crate::words;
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

/// Where one span of rendered text came from.
#[derive(Clone, Debug)]
struct Trace {
    location: Location,
    supplier: Option<(Location, String)>,
    values_keys: Vec<ValuesKey>,
    /// If `location` is a string that holds YAML, the places to go on to inside it, the outermost first.
    inside: Vec<Inside>,
}

impl Trace {
    fn new(location: Location, supplier: Option<(Location, String)>) -> Self {
        Self { location, supplier, values_keys: Vec::new(), inside: Vec::new() }
    }
}

/// What has been traced in a project. Each stage of a run has its own [`Blame`], and they ask about the same places.
#[derive(Debug, Default)]
pub(super) struct Traces(Memo<Span, Arc<Trace>>);

pub struct Blame<'a> {
    project: &'a Project,
    files: ParsedFiles<'a>,
    /// By root kustomization.
    histories: FxHashMap<FileId, Histories>,
    helm: HelmTracer<'a>,
}

impl<'a> Blame<'a> {
    pub fn new(project: &'a Project) -> Self {
        let empty_slots = || project.sources.ids().map(|id| (id, OnceLock::new())).collect();
        let parsed = if project.origins.is_empty() { FxHashMap::default() } else { empty_slots() };
        Self {
            project,
            files: ParsedFiles { sources: &project.sources, parsed },
            histories: FxHashMap::default(),
            helm: HelmTracer::default(),
        }
    }

    pub fn locate(&mut self, span: Span) -> Location {
        self.trace(span).map_or(Location::Exact(span), |trace| trace.location)
    }

    /// A further place to show for a span of rendered output, such as the line of `values.yaml` that gave it.
    fn supplier(&mut self, span: Span) -> Option<(Location, String)> {
        self.trace(span)?.supplier.clone()
    }

    /// The supplier of the first of a finding's places, and the lines of values files behind the others.
    pub fn suppliers(&mut self, spans: &[Span]) -> Vec<(Location, String)> {
        let mut suppliers = Vec::from_iter(spans.first().and_then(|&span| self.supplier(span)));
        let mut seen: FxHashSet<_> = suppliers.iter().map(|(location, _)| *location).collect();
        let lines = self.values_keys(spans).into_iter().filter_map(|key| key.line);
        let lines = lines.map(|(span, message)| (Location::Exact(span), message.to_owned()));
        suppliers.extend(lines.filter(|(location, _)| seen.insert(*location)));
        suppliers
    }

    /// `help`, followed by the keys of a chart's values that set the fields at a finding's places.
    pub fn help_with_values_keys(&mut self, mut help: Option<String>, spans: &[Span]) -> Option<String> {
        let mut by_field: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for ValuesKey { field, key, .. } in self.values_keys(spans) {
            by_field.entry(field).or_default().insert(key.to_string());
        }
        let parent = spans.first().and_then(|&span| self.parent_chart(span));
        let parent = parent.map(|folder| format!(" `{folder}`")).unwrap_or_default();
        for (field, keys) in by_field {
            let sentence = format!("chart{parent} takes `{field}` from {} in its values.", words::quoted_list(keys));
            help = Some(match help {
                Some(help) => words::followed_by(&help, &format!("The {sentence}")),
                None => format!("the {sentence}"),
            });
        }
        help
    }

    /// The files that the object at `span`, which `target` gave, was built through: kustomizations, or a chart, its
    /// values and its declaration.
    pub fn files_along(&mut self, span: Span, target: Option<&Target>) -> Vec<FileId> {
        let mut files = self.kustomizations(span);
        files.push(span.file);
        files.extend(target.iter().flat_map(|target| target.values()));
        for declaration in target.iter().flat_map(|target| target.declarations()) {
            files.extend([declaration.file, self.locate(declaration.meta.span).file()]);
            files.extend(declaration.parent.values());
        }
        files
    }

    /// The kustomizations that the rendered object at `span` went through, from its base outwards.
    fn kustomizations(&mut self, span: Span) -> Vec<FileId> {
        let Self { project, files, histories, .. } = self;
        let span = project.sources[span.file].source_map.as_ref().map_or(span, |map| map.origin_of(span));
        let Some(Origin::Kustomize { root }) = project.origins.get(&span.file) else { return Vec::new() };
        let histories = histories.entry(*root).or_insert_with(|| Histories::of(*root, &project.graph, files));
        let history = files.object_at(span).and_then(|object| histories.find(object));
        let kustomization = |step: &Transformer| if let Transformer::Fields(file) = *step { Some(file) } else { None };
        history.into_iter().flat_map(|history| &history.transformers).filter_map(kustomization).collect()
    }

    /// The folder of the chart that was rendered, if it is a subchart that printed `span`.
    fn parent_chart(&self, span: Span) -> Option<String> {
        let Origin::Helm(templates) = self.project.origins.get(&span.file)? else { return None };
        let (sources, chart) = (&self.project.sources, templates.chart?);
        let is_subchart = templates.section_at(span.start)?.name.split('/').nth(1) == Some("charts");
        is_subchart.then(|| paths::relative(&sources.cwd, sources[chart].folder()))
    }

    fn values_keys(&mut self, spans: &[Span]) -> Vec<ValuesKey> {
        spans.iter().filter_map(|&span| Some(self.trace(span)?.values_keys.clone())).flatten().collect()
    }

    /// None for text that the user wrote.
    fn trace(&mut self, span: Span) -> Option<Arc<Trace>> {
        let Project { sources, origins, traces, .. } = self.project;
        if let Some(known) = traces.0.known(&span) {
            return Some(known);
        }
        let trace = match &sources[span.file].source_map {
            Some(map) => {
                let origin = map.origin_of(span);
                self.trace(origin).map_or(Trace::new(Location::Exact(origin), None), Arc::unwrap_or_clone)
            }
            None if !origins.contains_key(&span.file) => self.leave_foreign_file(span)?,
            // Piped text may lead to itself.
            None if sources[span.file].provenance == Provenance::Stdin => self.trace_once(span)?,
            None => {
                let mut first = self.trace_once(span)?;
                let inside = std::mem::take(&mut first.inside);
                let mut trace = self.follow_layers(first, span.file);
                if let Location::Exact(string) = &mut trace.location {
                    *string = inside.iter().fold(*string, |string, it| it.find(string, sources));
                }
                trace
            }
        };
        Some(traces.0.get(span, || Arc::new(trace)))
    }

    /// From the output of a tool to its input, which may itself be rendered or derived.
    fn trace_once(&mut self, span: Span) -> Option<Trace> {
        let Self { project, files, histories, helm, .. } = self;
        let origin = project.origins.get(&span.file)?;
        let path = files.object_at(span).map(|root| FieldPath::to(root, span));
        Some(match origin {
            Origin::Kustomize { root } => {
                let histories = histories.entry(*root).or_insert_with(|| Histories::of(*root, &project.graph, files));
                let trace = path.and_then(|path| kustomize::trace(&path, histories, files));
                trace.unwrap_or(Trace::new(Location::File(*root), None))
            }
            Origin::Helm(origin) => helm.trace(span, path.as_ref(), origin, files),
        })
    }
}

/// Each file is parsed at most once, and only if a finding leads to it.
struct ParsedFiles<'a> {
    sources: &'a Sources,
    parsed: FxHashMap<FileId, OnceLock<Outline<'a>>>,
}

impl<'a> ParsedFiles<'a> {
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

/// The item, if there is exactly one.
fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    if let (Some(item), None) = (items.next(), items.next()) { Some(item) } else { None }
}

/// Whether `text` is the literals in order, with anything between them.
fn fits(literals: &[&str], text: &str) -> bool {
    let [first, middle @ .., last] = literals else { return literals == [text] };
    let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    inner.and_then(|inner| middle.iter().try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}
