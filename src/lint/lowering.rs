//! Lowers the findings whose weight depends on where their objects were found, or on what podfit had to assume.

use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::resolve::Drafts;
use super::{Nodes, Rule};
use crate::config::Level;
use crate::features::{Features, Version};
use crate::project::Bundle;

/// An example shows one thing, and leaves out the rest.
const ADVICE_IN_SAMPLES: [&str; 4] = ["bare-pod", "best-effort-pod", "memory-limit-missing", "memory-request-missing"];

/// What a release's unknown values may well supply.
const REST_ON_ABSENCE: &[&str] = &[
    "all-matching-nodes-tainted",
    "best-effort-pod",
    "blocks-scale-down",
    "cpu-request-missing",
    "cronjob-runs-pile-up",
    "daemonset-skips-tainted-nodes",
    "daemonset-without-priority",
    "default-priority-preempts",
    "ephemeral-storage-unrequested",
    "eviction-guard-ineffective",
    "guaranteed-near-miss",
    "hpa-missing-request",
    "limit-becomes-request",
    "limit-range-changes-pod",
    "limit-range-default-below-request",
    "memory-emptydir-unbounded",
    "memory-limit-missing",
    "memory-request-missing",
    "os-not-selected",
    "pdb-missing",
    "quota-requires-resources",
    "replicas-not-spread",
    "single-replica",
    "toleration-without-selector",
    "vpa-unbounded",
];

const UNKNOWN_VALUES: &str = "The release has further values that podfit cannot read, which may change this.";

const GUESS: &str = "podfit took these folders to reach one cluster; `clusters:` in podfit.yaml says which do.";

/// Returns how many findings became advice.
pub(super) fn lower_in_sample(drafts: &mut Drafts) -> usize {
    let (mut lowered, mut replaced) = (Vec::new(), FxHashSet::default());
    for (rule, draft) in drafts {
        if ADVICE_IN_SAMPLES.contains(&rule.id) && draft.level.unwrap_or(rule.level) > Level::Advice {
            draft.level(Level::Advice);
            let object = draft.object.as_ref().map(|object| object.span);
            lowered.push((object, rule.id));
            replaced.extend(rule.replaces.iter().map(|&id| (object, id)));
        }
    }
    lowered.iter().filter(|finding| !replaced.contains(finding)).count()
}

/// An error is certain, so none may rest on the guess that two folders are applied together.
pub(super) fn lower_guessed_errors(bundle: &Bundle<'_>, drafts: &mut Drafts) {
    for (rule, draft) in drafts.iter_mut().filter(|(rule, draft)| draft.is_error(rule)) {
        let Some(own) = draft.object.as_ref().map(|object| object.span.file) else { continue };
        let others = draft.related.iter().chain(&draft.peers).map(|(span, _)| span);
        let rests_on_file = others.chain([&draft.span]).any(|span| bundle.is_guessed(own, span.file));
        let rests_on_nodes = rule.nodes == Nodes::Required && bundle.are_nodes_guessed(own);
        if rests_on_nodes || rests_on_file {
            lower_to_warning(draft, GUESS);
        }
    }
}

/// Nothing is certain of a release that is rendered without some of its values, and nothing is known to be missing.
pub(super) fn lower_where_values_lack(bundle: &Bundle<'_>, drafts: &mut Drafts) {
    drafts.retain_mut(|(rule, draft)| {
        let is_own = draft.object.as_ref().is_some_and(|object| bundle.lacks_values(object.span.file));
        let is_involved = is_own || draft.related.iter().any(|(span, _)| bundle.lacks_values(span.file));
        if is_involved && draft.is_error(rule) {
            lower_to_warning(draft, UNKNOWN_VALUES);
        }
        !(is_involved && REST_ON_ABSENCE.contains(&rule.id))
    });
}

/// Nor may an error rest on a version that nobody gave. `check` runs some rules on a bundle.
///
/// Each difference starts at one version and lasts, so what holds on the oldest and the newest holds between them.
pub(super) fn lower_errors_of_some_versions(
    bundle: &Bundle<'_>,
    drafts: &mut Drafts,
    check: impl Fn(&Bundle<'_>, &[&'static Rule]) -> Drafts + Sync,
) {
    let is_error = |(rule, draft): &(&Rule, Draft)| draft.is_error(rule);
    let mut rules: Vec<_> = drafts.iter().filter(|found| is_error(found)).map(|&(rule, _)| rule).collect();
    rules.dedup_by_key(|rule| rule.id);
    if !bundle.features.is_assumed || rules.is_empty() {
        return;
    }
    // An object may be refused on each version for another of its faults, so the place of the finding is no part of this.
    let key = |(rule, draft): &(&'static Rule, Draft)| (rule.id, draft.subject_span());
    let errors_on = |version: Version| {
        let mut other = bundle.clone();
        other.features = Features { version, ..bundle.features };
        (version, check(&other, &rules).iter().filter(|found| is_error(found)).map(key).collect::<FxHashSet<_>>())
    };
    let (oldest, newest) = rayon::join(|| errors_on(Version::OLDEST), || errors_on(Version::NEWEST));
    for found in drafts.iter_mut().filter(|found| is_error(found)) {
        if let Some((other, _)) = [&newest, &oldest].into_iter().find(|(_, errors)| !errors.contains(&key(found))) {
            let why = format!(
                "This holds on Kubernetes {}, which podfit assumed, and not on {other}; \
                 `kubernetesVersion:` in podfit.yaml says which you run.",
                bundle.features
            );
            lower_to_warning(&mut found.1, &why);
        }
    }
}

fn lower_to_warning(draft: &mut Draft, why: &str) {
    draft.level(Level::Warning).add_help(why);
}
