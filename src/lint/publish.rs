//! Turns what rules draft into findings: blame, suppression, levels, and one finding for one cause.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::engine::Drafts;
use super::fix::{Edit, Fix};
use super::suppression::{Suppressions, Unused};
use super::{Finding, Related, Rule, Selection, documents};
use crate::config::Level;
use crate::project::{Blame, Bundle, Location, Project};
use crate::source::{Sources, Span, Str};
use crate::words;
use crate::yaml::{KeyPath, Step};

pub(super) struct Publisher<'a> {
    project: &'a Project,
    selection: &'a Selection,
    blame: Blame<'a>,
    suppressions: Suppressions<'a>,
    /// The rule, place and object of each finding that a suppression covers.
    suppressed: FxHashSet<(&'static str, Location, Option<Location>)>,
}

/// One of the places that have a finding's fault.
struct Place {
    span: Span,
    location: Location,
    label: Option<String>,
    is_suppressed: bool,
}

impl<'a> Publisher<'a> {
    pub fn new(project: &'a Project, selection: &'a Selection) -> Self {
        let (blame, suppressions) = (Blame::new(project), Suppressions::new(project));
        Self { project, selection, blame, suppressions, suppressed: FxHashSet::default() }
    }

    pub fn publish(&mut self, mut drafts: Drafts) -> Vec<Finding> {
        let mut places: Vec<_> = drafts.iter_mut().map(|(rule, draft)| self.places(rule, draft)).collect();
        suppress_by_container(&self.project.sources, &mut places);
        let findings = drafts.into_iter().zip(places).filter_map(|((rule, draft), at)| self.finding(rule, draft, at));
        let mut findings = findings.collect();
        silence_replaced(&mut findings);
        findings
    }

    /// To be asked once the findings of every bundle are published.
    pub fn unused_suppressions(&mut self, bundles: &[Bundle<'_>], rules: &[&'static Rule]) -> Vec<Unused<'a>> {
        self.suppressions.unused(&mut self.blame, bundles, self.selection, rules)
    }

    pub fn remark(&self) -> Option<String> {
        let findings = words::count(self.suppressed.len(), "finding");
        (!self.suppressed.is_empty()).then(|| match self.selection.forbids_inline_suppressions {
            true => format!("Not suppressed ({findings}): comments and annotations are forbidden."),
            false => format!("Suppressed ({findings}): by a comment or an annotation."),
        })
    }

    /// Takes the places that have the fault out of the draft.
    fn places(&mut self, rule: &Rule, draft: &mut Draft) -> Vec<Place> {
        // Suppressions are asked first, so that one is in use even if its finding is hidden or replaced.
        let about = draft.about.as_ref();
        let whole = about.is_some_and(|about| self.suppressions.cover_object(rule, about, &mut self.blame));
        let peers = draft.related.drain(..draft.peers).map(|(span, label)| (span, Some(label)));
        let places = std::iter::once((draft.span, draft.label.take())).chain(peers).map(|(span, label)| {
            let location = self.blame.locate(span);
            Place { span, location, label, is_suppressed: self.suppressions.cover(rule, location) || whole }
        });
        places.collect()
    }

    fn finding(&mut self, rule: &'static Rule, draft: Draft, mut places: Vec<Place>) -> Option<Finding> {
        let Draft { about, message, related, help, level, mut fix, replaces, .. } = draft;
        let open = places.iter().find(|place| !place.is_suppressed);
        let location = open.or(places.first())?.location;
        let (file, object) = (&self.project.sources[location.file()], about.as_ref().map(|about| &about.id));
        let level = self.selection.level(rule, level.unwrap_or(rule.level), &self.project.config, file, object)?;
        if open.is_none() {
            self.suppressed.insert((rule.id, location, about.as_ref().map(|about| self.blame.locate(about.span))));
        }
        if !self.selection.forbids_inline_suppressions {
            for suppressed in places.extract_if(.., |place| place.is_suppressed) {
                fix = fix.and_then(|fix| spare(fix, suppressed.span));
            }
        }

        let spans = places.iter().map(|place| place.span).collect();
        let mut places = places.into_iter();
        let Place { span, location, label, .. } = places.next()?;
        let supplier = self.blame.supplier(span);
        let peers = places.map(|place| (place.location, place.label.unwrap_or_default()));
        let others = related.into_iter().map(|(span, message)| (self.blame.locate(span), message));
        let related = peers.chain(others).chain(supplier).map(|(location, message)| Related { location, message });
        Some(Finding {
            rule,
            level,
            message,
            location,
            label,
            related: related.collect(),
            help,
            fix,
            about,
            places: spans,
            replaces: if replaces { rule.replaces } else { &[] },
        })
    }
}

/// To suppress a finding's first place in a container suppresses its others there. A primary place that is outside
/// all containers stands for the whole finding.
fn suppress_by_container(sources: &Sources, findings: &mut [Vec<Place>]) {
    let is_mixed = |places: &&mut Vec<Place>| places.windows(2).any(|p| p[0].is_suppressed != p[1].is_suppressed);
    let mixed: Vec<_> = findings.iter_mut().filter(is_mixed).collect();
    let spans: Vec<_> = mixed.iter().flat_map(|places| places.iter().map(|place| Some(place.span))).collect();
    let mut containers = documents::key_paths(sources, &spans).into_iter().map(container_of);
    for places in mixed {
        let (mut verdicts, mut is_whole) = (FxHashMap::default(), None);
        for (place, container) in places.iter_mut().zip(&mut containers) {
            let is_whole = *is_whole.get_or_insert(place.is_suppressed && container.is_none());
            place.is_suppressed |= is_whole || *verdicts.entry(container).or_insert(place.is_suppressed);
        }
    }
}

/// The list and the position of the container that a path leads into.
fn container_of(path: KeyPath) -> Option<(Str, usize)> {
    path.0.windows(2).find_map(|steps| match steps {
        [Step::Key(list), Step::Item { index, .. }] if list == "containers" || list == "initContainers" => {
            Some((list.clone(), *index))
        }
        _ => None,
    })
}

/// The fix without its edits at `place`. None if they cannot be told from the others.
fn spare(mut fix: Fix, place: Span) -> Option<Fix> {
    let is_there = |edit: &mut Edit| place.contains(edit.span());
    (fix.edits.extract_if(.., is_there).count() > 0 && !fix.edits.is_empty()).then_some(fix)
}

/// Only a finding that is reported silences another, and advice silences only advice.
fn silence_replaced(findings: &mut Vec<Finding>) {
    let mut silenced: FxHashSet<(Span, &str, bool)> = FxHashSet::default();
    for finding in findings.iter() {
        let Some(about) = &finding.about else { continue };
        silenced.extend(finding.replaces.iter().map(|&id| (about.span, id, finding.level == Level::Advice)));
    }
    findings.retain(|finding| {
        let is_silenced_by =
            |advice| finding.about.as_ref().is_some_and(|a| silenced.contains(&(a.span, finding.rule.id, advice)));
        !(is_silenced_by(false) || (finding.level == Level::Advice && is_silenced_by(true)))
    });
}
