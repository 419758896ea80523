//! `# podfit: ignore[…]` comments and `podfit/ignore` annotations.

mod comment;
mod unused;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

pub use unused::{SuppressionProblem, Unused};

use self::comment::Comments;
use super::draft::ReportedObject;
use super::{Rule, Selection};
use crate::project::{Blame, Bundle, Location, Project};
use crate::source::{FileId, Provenance, Span};

/// The suppressions of a run, and which of them have covered a finding.
pub(super) struct Suppressions<'a> {
    project: &'a Project,
    selection: &'a Selection,
    /// The rules that run.
    rules: &'a [&'a Rule],
    /// The files of the bundles that have no inventory.
    without_nodes: FxHashSet<FileId>,
    /// If not, no object need be traced to its source in search of one.
    may_have_comments: bool,
    /// Each file is read when it is first asked about.
    comments: BTreeMap<FileId, Comments<'a>>,
    used_names: FxHashSet<Span>,
    used_annotations: FxHashSet<(Location, &'static str)>,
}

impl<'a> Suppressions<'a> {
    pub fn new(project: &'a Project, selection: &'a Selection, rules: &'a [&'a Rule], bundles: &[Bundle<'_>]) -> Self {
        let bare = bundles.iter().filter(|bundle| bundle.inventory.is_empty()).flat_map(|bundle| &bundle.members);
        let without_nodes = bare.map(|member| member.object.meta.file()).collect();
        let (comments, used_names, used_annotations) = Default::default();
        let may_have_comments = project.sources.ids().any(|file| comment::has_mark(&project.sources[file].text));
        Self { project, selection, rules, without_nodes, may_have_comments, comments, used_names, used_annotations }
    }

    /// Whether a comment silences the rule at `location`.
    pub fn cover(&mut self, rule: &Rule, location: Location) -> bool {
        self.use_comments(rule, location, false)
    }

    /// Whether the rule is silenced for the whole object, wherever its finding points.
    pub fn cover_object(&mut self, rule: &Rule, object: &ReportedObject, blame: &mut Blame<'_>) -> bool {
        let mut is_covered = self.may_have_comments && self.use_comments(rule, blame.locate(object.span), true);
        for name in object.ignored_rules.iter().filter(|name| name.value == rule.id) {
            let origins = self.origins(name.span, blame);
            self.used_annotations.extend(origins.map(|origin| (origin, rule.id)));
            is_covered = true;
        }
        is_covered
    }

    fn use_comments(&mut self, rule: &Rule, location: Location, only_whole_documents: bool) -> bool {
        let Some(span) = location.span() else { return false };
        let comments = self.comments_of(span.file).around(span.start as usize);
        let names = comments.filter(|c| c.scope.is_document || !only_whole_documents).flat_map(|c| &c.names);
        let used: Vec<_> = names.filter(|name| name.value == rule.id).map(|name| name.span).collect();
        self.used_names.extend(&used);
        !used.is_empty()
    }

    fn comments_of(&mut self, file: FileId) -> &Comments<'a> {
        self.comments.entry(file).or_insert_with(|| Comments::of(file, &self.project.sources[file].text))
    }

    fn is_rendered(&self, file: FileId) -> bool {
        self.project.sources[file].provenance == Provenance::Rendered
    }

    /// Where the use of an annotation is recorded: at its source, which bundles share, and at its rendered file,
    /// because a renderer may have copied it to every object there.
    fn origins(&self, annotation: Span, blame: &mut Blame<'_>) -> [Location; 2] {
        let source = blame.locate(annotation);
        [source, if self.is_rendered(annotation.file) { Location::File(annotation.file) } else { source }]
    }
}
