//! Follows a trace through declarations, whose values may themselves be rendered, to a line that the user can edit.

use super::{Blame, Location, Trace};
use crate::limits;
use crate::project::{Origin, Project, Source, Target};
use crate::source::{FileId, Span};

impl Blame<'_> {
    /// Goes on from the input of the tool that printed `output` to the places that the user can edit.
    pub(super) fn follow_layers(&mut self, mut trace: Trace, output: FileId) -> Trace {
        let target = self.project.declared_texts.get(&output);
        let is_given = |span: &Span| target.is_some_and(|target| target.values().contains(&span.file));
        let given = trace.values_keys.iter().filter_map(|key| key.line).map(|(span, _)| span).find(is_given);
        if let Some(next) = trace.location.span().and_then(|span| self.trace(span)) {
            let (next, own) = (Trace::clone(&next), trace);
            trace = Trace { supplier: own.supplier.or(next.supplier), ..next };
        } else if let Some(map) = &self.project.sources[trace.location.file()].source_map {
            trace.location = self.locate(map.whole);
        }
        trace.supplier = trace.supplier.map(|(place, text)| (place.span().map_or(place, |it| self.value_of(it)), text));
        for key in &mut trace.values_keys {
            key.line = key.line.and_then(|(span, text)| Some((self.value_of(span).span()?, text)));
        }
        if let Some(&Origin::Kustomize { root }) = self.project.origins.get(&output) {
            self.leave_remote_bases(&mut trace, root);
        }
        if let Some(target) = target {
            self.point_at_declaration(&mut trace, target, given);
        }
        trace
    }

    /// A value is mended in the layer that wrote it, which is `given`. What is missing is added to the declaration.
    fn point_at_declaration(&mut self, trace: &mut Trace, target: &Target, given: Option<Span>) {
        let Some(declared_at) = target.declared_at else { return };
        let sources = &self.project.sources;
        let remotes = &self.project.remotes;
        let is_editable = |place: Location| remotes.is_own(&sources[place.file()].path);
        let is_release = matches!(target.source, Source::Chart(_));
        let defaults = trace.values_keys.iter().filter(|key| key.is_scalar).filter_map(|key| key.line);
        let default = defaults.map(|(span, _)| span).find(|&span| is_editable(Location::Exact(span)));
        let given = given.or(default);
        if given.is_some() || (is_release && !trace.values_keys.is_empty()) || !is_editable(trace.location) {
            let template = trace.location;
            trace.location = self.value_of(given.unwrap_or(declared_at));
            if given.is_some() || trace.supplier.is_none() {
                trace.supplier = is_release.then(|| (template, "this template writes it".to_owned()));
            }
        }
        let home = trace.location;
        trace.supplier.take_if(|(place, _)| !is_editable(*place));
        for key in &mut trace.values_keys {
            key.line.take_if(|(span, _)| Location::Exact(*span) == home || !is_editable(Location::Exact(*span)));
        }
    }

    /// A plain file of another repository is blamed on the declaration that applies it. None for any other file.
    pub(super) fn leave_foreign_file(&mut self, span: Span) -> Option<Trace> {
        let Project { declared_texts, remotes, sources, .. } = self.project;
        let declared_at = declared_texts.get(&span.file)?.declared_at?;
        if remotes.is_own(&sources[span.file].path) {
            return None;
        }
        Some(Trace::new(self.value_of(declared_at), None))
    }

    /// Nobody can edit a download, so what it wrote is blamed on the entry that lists it.
    fn leave_remote_bases(&self, trace: &mut Trace, root: FileId) {
        let Project { sources, remotes, graph, .. } = self.project;
        for _ in 0..limits::DECLARATION_DEPTH {
            let path = &sources[trace.location.file()].path;
            let entry = if remotes.is_download(path) { graph.remote_base_with(root, path) } else { None };
            let Some(entry) = entry else { return };
            trace.supplier.get_or_insert((trace.location, "the remote base writes it here".to_owned()));
            trace.location = Location::Exact(entry);
        }
    }

    /// Where the value at `span` is set: if a chart printed it, that is the line of its values rather than its template.
    fn value_of(&mut self, span: Span) -> Location {
        let Some(trace) = self.trace(span) else { return Location::Exact(span) };
        trace.values_keys.iter().find_map(|key| key.line).map_or(trace.location, |(line, _)| Location::Exact(line))
    }
}
