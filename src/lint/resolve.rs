//! Turns what rules draft into findings: blame, suppression, levels, and one finding for one cause.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, ReportedObject};
use super::fix::{Edit, Fix};
use super::key::BundleKey;
use super::routes::{Route, Routes};
use super::rule::Check;
use super::suppression::{Suppressions, Unused};
use super::{Finding, Related, Rule, Selection, documents};
use crate::config::{Level, Scope};
use crate::project::{Blame, Location, Project};
use crate::source::{FileId, Sources, Span, Str};
use crate::yaml::{KeyPath, Step};

pub(super) type Drafts = Vec<(&'static Rule, Draft)>;

pub(super) struct DraftResolver<'a> {
    project: &'a Project,
    selection: &'a Selection,
    blame: Blame<'a>,
    suppressions: Suppressions<'a>,
    routes: Routes<'a>,
    /// The rules that some override names.
    overridden: FxHashSet<&'a str>,
}

/// One of the places that have a finding's fault.
struct Occurrence {
    span: Span,
    location: Location,
    label: Option<String>,
    is_suppressed: bool,
}

impl<'a> DraftResolver<'a> {
    pub fn new(
        project: &'a Project,
        selection: &'a Selection,
        suppressions: Suppressions<'a>,
        routes: Routes<'a>,
    ) -> Self {
        let overridden = project.config.settings.overrides.iter().flat_map(|it| it.rules.keys()).map(String::as_str);
        Self { project, selection, blame: Blame::new(project), suppressions, routes, overridden: overridden.collect() }
    }

    /// The findings of one bundle, or of none: those to report, and those that a suppression covers.
    pub fn resolve(&mut self, mut drafts: Drafts, bundle: Option<&BundleKey>) -> (Vec<Finding>, Vec<Finding>) {
        let bundle = bundle.cloned().map(Arc::new);
        let mut places: Vec<_> = drafts.iter_mut().map(|(rule, draft)| self.places(rule, draft)).collect();
        suppress_by_container(&self.project.sources, &mut places);
        let (mut reported, mut suppressed) = (Vec::new(), Vec::new());
        for ((rule, draft), places) in drafts.into_iter().zip(places) {
            let is_suppressed = places.iter().all(|place| place.is_suppressed);
            let Some(finding) = self.finding(rule, draft, places, bundle.as_ref()) else { continue };
            if is_suppressed && self.selection.forbids_inline_suppressions {
                reported.push(finding.clone());
            }
            if is_suppressed { suppressed.push(finding) } else { reported.push(finding) }
        }
        silence_replaced(&mut reported);
        (reported, suppressed)
    }

    pub fn unused_suppressions(&mut self) -> Vec<Unused<'a>> {
        self.suppressions.unused(&mut self.blame)
    }

    /// Takes the places that have the fault out of the draft.
    fn places(&mut self, rule: &Rule, draft: &mut Draft) -> Vec<Occurrence> {
        // Suppressions are asked first, so that one is in use even if its finding is hidden or replaced.
        let object = draft.object.as_ref();
        let whole = object.is_some_and(|object| self.suppressions.cover_object(rule, object, &mut self.blame));
        let peers = draft.peers.drain(..).map(|(span, label)| (span, Some(label)));
        let places = std::iter::once((draft.span, draft.label.take())).chain(peers).map(|(span, label)| {
            let location = self.blame.locate(span);
            Occurrence { span, location, label, is_suppressed: self.suppressions.cover(rule, location) || whole }
        });
        places.collect()
    }

    fn finding(
        &mut self,
        rule: &'static Rule,
        draft: Draft,
        mut places: Vec<Occurrence>,
        bundle: Option<&Arc<BundleKey>>,
    ) -> Option<Finding> {
        let unsuppressed = places.iter().find(|place| !place.is_suppressed);
        let level = self.level(rule, &draft, unsuppressed.or(places.first())?.location.file(), bundle)?;
        let Draft { object, span, message, related, help, mut fix, pods, excess, replaces, .. } = draft;
        let bundle = match (bundle, rule.check) {
            (Some(bundle), _) => Arc::clone(bundle),
            (None, Check::File(_)) => Arc::new(self.routes.bundle_of(span.file)),
            (None, _) => Arc::new(BundleKey::Plain),
        };
        if unsuppressed.is_some() && !self.selection.forbids_inline_suppressions {
            for suppressed in places.extract_if(.., |place| place.is_suppressed) {
                fix = fix.and_then(|fix| without_edits_at(fix, suppressed.span));
            }
        }
        let spans: Vec<_> = places.iter().map(|place| place.span).collect();
        let mut places = places.into_iter();
        let Occurrence { location, label, .. } = places.next()?;
        let (suppliers, help) = (self.blame.suppliers(&spans), self.blame.help_with_values_keys(help, &spans));
        // One variable or value can fill several fields.
        let places = places.filter(|place| place.location != location || place.label != label);
        let peers = places.map(|place| (place.location, place.label.unwrap_or_default()));
        let others = related.into_iter().map(|(span, message)| (self.blame.locate(span), message));
        let related = peers.chain(others).chain(suppliers).map(|(location, message)| Related { location, message });
        let (related, replaces) = (related.collect(), if replaces { rule.replaces } else { &[] });
        Some(Finding {
            rule,
            level,
            message,
            location,
            label,
            related,
            help,
            fix,
            object,
            bundle,
            pods,
            excess,
            replaces,
            places: spans,
            is_in_base: false,
        })
    }

    /// The level of a finding that points into `file`. One that stands for several bundles has the highest of theirs.
    fn level(&mut self, rule: &Rule, draft: &Draft, file: FileId, bundle: Option<&Arc<BundleKey>>) -> Option<Level> {
        let (config, own) = (&self.project.config, draft.level.unwrap_or(rule.level));
        if !self.overridden.contains(rule.id) {
            return self.selection.level(rule, own, config, &Scope::default());
        }
        let object = draft.object.as_ref();
        let span = object.map_or(draft.span, |object| object.span);
        let routes = match (bundle, rule.check, object) {
            (Some(bundle), ..) => vec![Route { cluster: bundle.cluster(), span }],
            (None, Check::Project(_), Some(ReportedObject { id, .. })) => {
                self.routes.of_unchecked(id, span, &mut self.blame)
            }
            (None, ..) => self.routes.of_file(span),
        };
        let level = |Route { cluster, span }| {
            let files = self.routes.files_along(span, &mut self.blame).into_iter().chain([file]);
            let files = files.map(|file| config.relative(&self.project.sources[file].path)).collect();
            self.selection.level(rule, own, config, &Scope { files, cluster, object: object.map(|object| &object.id) })
        };
        routes.into_iter().filter_map(level).max()
    }
}

/// If a finding's first place in a container is suppressed, so are its other places in that container. If its
/// primary place is suppressed and lies outside every container, so is the whole finding.
fn suppress_by_container(sources: &Sources, findings: &mut [Vec<Occurrence>]) {
    let is_mixed = |places: &&mut Vec<Occurrence>| places.windows(2).any(|p| p[0].is_suppressed != p[1].is_suppressed);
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
fn without_edits_at(mut fix: Fix, place: Span) -> Option<Fix> {
    let is_there = |edit: &mut Edit| place.contains(edit.span());
    (fix.edits.extract_if(.., is_there).count() > 0 && !fix.edits.is_empty()).then_some(fix)
}

/// Drops each finding whose rule is replaced by that of another on the same object. Advice replaces only advice.
fn silence_replaced(findings: &mut Vec<Finding>) {
    let mut silenced: FxHashSet<(Span, &str, bool)> = FxHashSet::default();
    for finding in findings.iter() {
        let Some(object) = &finding.object else { continue };
        let is_advice = finding.level == Level::Advice;
        silenced
            .extend(finding.replaces.iter().flat_map(|&id| [(object.span, id, is_advice), (object.span, id, true)]));
    }
    findings.retain(|Finding { object, rule, level, .. }| {
        object.as_ref().is_none_or(|object| !silenced.contains(&(object.span, rule.id, *level == Level::Advice)))
    });
}
