//! Which suppressions are of no use.

use rustc_hash::FxHashMap;

use super::Suppressions;
use super::comment::Comment;
use crate::config::Scope;
use crate::lint::rule::Check;
use crate::lint::{Nodes, Rule, find_rule};
use crate::manifest::{Body, Meta, Object};
use crate::project::{Blame, Project};
use crate::source::{FileId, Span};
use crate::yaml;

#[derive(Debug)]
pub struct Unused<'a> {
    pub span: Span,
    /// The object that it stands in, where that is known.
    pub object: Option<&'a Meta>,
    pub problem: SuppressionProblem<'a>,
}

#[derive(Debug)]
pub enum SuppressionProblem<'a> {
    Malformed,
    NoSuchRule(&'a str),
    /// Its rule ran, and found nothing there. In a comment, `text` is what to delete.
    Unused {
        rule: &'static Rule,
        text: Option<Span>,
    },
}

impl<'a> Suppressions<'a> {
    /// Whether the rule looked at the object. If it did not, a suppression of it there may yet be of use.
    fn could_report(&self, rule: &Rule, object: &Object, source: FileId) -> bool {
        let Project { config, sources, .. } = self.project;
        let is_whole = !matches!(object.body, Body::Partial) && object.meta.fatal_problem().is_none();
        let may_lack_patches = self.project.has_unrendered && !self.is_rendered(object.meta.file());
        let files = vec![config.relative(&sources[source].path)];
        let scope = Scope { files, cluster: None, object: Some(&object.meta.id) };
        is_whole
            && !may_lack_patches
            && !matches!(rule.check, Check::Suppression(_))
            && self.rules.iter().any(|known| known.id == rule.id)
            && (rule.nodes == Nodes::Unused || !self.without_nodes.contains(&object.meta.file()))
            && self.selection.level(rule, rule.level, config, &scope).is_some()
    }

    /// To be asked once the findings of every bundle are resolved.
    pub fn unused(&mut self, blame: &mut Blame<'_>) -> Vec<Unused<'a>> {
        let mut unused = self.unused_annotations(blame);
        if !self.may_have_comments {
            return unused;
        }
        for (file, objects) in self.objects_by_file(blame) {
            let pieces = yaml::pieces(file, &self.project.sources[file].text);
            for comment in self.comments.get(&file).into_iter().flat_map(|comments| &comments.0) {
                let place = comment.scope.range.start;
                let document = pieces.partition_point(|piece| piece.span.end as usize <= place);
                let objects = pieces.get(document).map_or(&[][..], |piece| objects_at(&objects, piece.span, comment));
                unused.extend(self.unused_in(comment, objects));
            }
        }
        unused
    }

    fn unused_annotations(&self, blame: &mut Blame<'_>) -> Vec<Unused<'a>> {
        let mut unused = Vec::new();
        // An object that a controller made only repeats the annotations of its template.
        let is_written = |object: &&Object| object.workload().is_none_or(|workload| workload.owner.is_none());
        for object in self.project.checked_objects().filter(is_written) {
            for name in &object.meta.ignored_rules {
                let origins = self.origins(name.span, blame);
                let is_used = |rule: &Rule| origins.iter().any(|&at| self.used_annotations.contains(&(at, rule.id)));
                let problem = match find_rule(name) {
                    Ok(rule) if is_used(rule) || !self.could_report(rule, object, origins[0].file()) => continue,
                    Ok(rule) => SuppressionProblem::Unused { rule, text: None },
                    Err(_) => SuppressionProblem::NoSuchRule(name),
                };
                unused.push(Unused { span: name.span, object: Some(&object.meta), problem });
            }
        }
        unused
    }

    /// For each file that has comments, the checked objects that are written in it, in order of their starts.
    fn objects_by_file(&mut self, blame: &mut Blame<'_>) -> FxHashMap<FileId, Vec<Written<'a>>> {
        let mut objects: FxHashMap<FileId, Vec<Written<'a>>> = FxHashMap::default();
        for object in self.project.checked_objects() {
            let is_rendered = self.is_rendered(object.meta.file());
            let source = if is_rendered { blame.locate(object.meta.span).span() } else { Some(object.meta.extent) };
            if let Some(source) = source.filter(|source| !self.comments_of(source.file).0.is_empty()) {
                objects.entry(source.file).or_default().push(Written { start: source.start, is_rendered, object });
            }
        }
        for (&file, objects) in &mut objects {
            // Other values may render other branches of a template.
            if self.project.sources[file].text.contains("{{") {
                objects.retain(|written| !written.is_rendered);
            }
            objects.sort_by_key(|written| written.start);
        }
        objects
    }

    fn unused_in(&self, comment: &Comment<'a>, objects: &[Written<'a>]) -> Vec<Unused<'a>> {
        let object = objects.first().map(|written| &written.object.meta);
        if comment.names.is_empty() {
            return vec![Unused { span: comment.span, object, problem: SuppressionProblem::Malformed }];
        }
        let is_idle = |rule: &Rule, name: Span| {
            let was_checked = |written: &Written<'_>| self.could_report(rule, written.object, name.file);
            !self.used_names.contains(&name) && !objects.is_empty() && objects.iter().all(was_checked)
        };
        let faults = comment.names.iter().enumerate().filter_map(|(index, name)| {
            let problem = match find_rule(name) {
                Ok(rule) if is_idle(rule, name.span) => {
                    SuppressionProblem::Unused { rule, text: Some(text_of(comment, index)) }
                }
                Ok(_) => return None,
                Err(_) => SuppressionProblem::NoSuchRule(name.value),
            };
            Some(Unused { span: name.span, object, problem })
        });
        faults.collect()
    }
}

/// An object, and where it stands in its source file.
struct Written<'a> {
    /// Its own start, or that of its name if it was rendered.
    start: u32,
    is_rendered: bool,
    object: &'a Object,
}

/// The objects that a comment in `document` is about.
fn objects_at<'h, 'a>(objects: &'h [Written<'a>], document: Span, comment: &Comment<'_>) -> &'h [Written<'a>] {
    let from = |offset: u32| objects.partition_point(|written| written.start < offset);
    let (first, end) = (from(document.start), from(document.end));
    if comment.scope.is_document || objects.get(first).is_some_and(|written| written.is_rendered) {
        return &objects[first..end];
    }
    // Of the items of a list, the last that starts before the scope ends.
    let after = from(comment.scope.range.end as u32).clamp(first, end);
    &objects[after.saturating_sub(1).max(first)..after]
}

/// A name with its comma, or the whole comment if it has no other.
fn text_of(comment: &Comment<'_>, index: usize) -> Span {
    let name = |index: usize| comment.names.get(index).map(|name| name.span);
    match (index.checked_sub(1).and_then(name), name(index), name(index + 1)) {
        (_, Some(own), Some(next)) => Span { end: next.start, ..own },
        (Some(previous), Some(own), None) => Span { start: previous.end, ..own },
        _ => comment.span,
    }
}
