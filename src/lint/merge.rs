//! Makes one list of the findings of all bundles.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Finding, FindingKey};
use crate::config::Level;
use crate::project::{Blame, Project};
use crate::source::Sources;

/// Puts the findings of all bundles in order of path and position, and keeps one of those that they share.
pub(super) fn merge(project: &Project, mut by_bundle: Vec<Vec<Finding>>) -> Vec<Finding> {
    by_bundle.retain(|findings| !findings.is_empty());
    if by_bundle.len() > 1 {
        drop_repeats(project, &mut by_bundle);
    }
    let mut findings: Vec<_> = by_bundle.into_iter().flatten().collect();
    let place =
        |finding: &Finding| (&project.sources[finding.location.file()].name, finding.location.span().map(|s| s.start));
    findings.sort_by(|a, b| {
        (place(a), a.rule.id, &a.message, Reverse(a.level)).cmp(&(place(b), b.rule.id, &b.message, Reverse(b.level)))
    });
    // The same line is never printed twice. Where bundles give it different levels, the highest stays.
    findings.dedup_by(|a, b| (a.location, a.rule.id, &a.message) == (b.location, b.rule.id, &b.message));
    findings
}

/// Removes each finding that an earlier bundle has at the same place and level.
fn drop_repeats(project: &Project, by_bundle: &mut [Vec<Finding>]) {
    let (mut blame, mut first_names, mut seen) = (Blame::new(project), FxHashMap::default(), FxHashMap::default());
    for (bundle, findings) in by_bundle.iter_mut().enumerate() {
        let mut later = Vec::new();
        findings.retain(|finding| {
            let mut key = FindingKey::of(finding, &project.sources);
            let mut cause = Vec::new();
            if let Some(object) = &finding.object {
                // An overlay may rename an object, so it goes by the name that the first bundle gave it.
                let name = first_names.entry(blame.locate(object.span)).or_insert_with(|| object.id.clone());
                key.object = Some(name.clone());
                if finding.level == Level::Error {
                    cause = values_involved(finding, &project.sources);
                }
            }
            // An overlay may reorder the containers, so that another of the same places comes first.
            for &place in finding.places.iter().skip(1) {
                let other = (key.clone(), blame.locate(place), finding.level, cause.clone());
                later.push((other, (bundle, finding.object().cloned())));
            }
            let first = seen.entry((key, finding.location, finding.level, cause));
            let (first_bundle, first_name) = first.or_insert_with(|| (bundle, finding.object().cloned()));
            // Two clusters may run the very same object and fail it in different ways, as when their nodes differ.
            let may_differ =
                finding.level == Level::Error && first_name.is_some() && first_name.as_ref() == finding.object();
            *first_bundle == bundle || may_differ
        });
        for (place, first) in later {
            seen.entry(place).or_insert(first);
        }
    }
}

/// The text at each place of a finding, apart from its object's name. Bundles may break one line with different
/// values, and each such error has to be mended.
fn values_involved<'a>(finding: &Finding, sources: &'a Sources) -> Vec<&'a str> {
    let name = finding.object.as_ref().map(|object| object.span);
    let own = finding.places.iter().copied().filter(|&place| Some(place) != name);
    let related = finding.related.iter().filter_map(|related| related.location.span());
    own.chain(related).map(|span| sources.text(span)).collect()
}
