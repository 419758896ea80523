//! Says which findings count an injected container, and keeps a preset's defaults from causing an error.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::Draft;
use super::resolve::Drafts;
use super::{Category, Rule};
use crate::admission::AdmittedBundle;
use crate::config::Level;
use crate::manifest::{Container, Injection};

/// Beside the rules on fit.
const COUNT_INJECTED_CONTAINERS: [&str; 9] = [
    "guaranteed-near-miss",
    "hpa-missing-request",
    "limit-range-default-below-request",
    "limit-range-violation",
    "quota-blocks-rollout",
    "quota-exceeded",
    "quota-requires-resources",
    "request-exceeds-limit",
    "rollout-deadlock",
];

/// `check` runs rules on a bundle. An error stays one only if it is also found without the presets' defaults.
pub(super) fn explain(
    admitted: &AdmittedBundle<'_>,
    drafts: &mut Drafts,
    check: impl Fn(&AdmittedBundle<'_>, &[&'static Rule]) -> Drafts,
) {
    let injected = || admitted.workloads.iter().filter(|workload| workload.pod.spec.injected().next().is_some());
    let pods: FxHashMap<_, _> = injected().map(|workload| (workload.meta.span, &workload.pod.spec)).collect();
    let mut assumed = FxHashMap::default();
    for workload in injected() {
        if let Some(first) = workload.pod.spec.injected().find(|(_, injection)| injection.rests_on_defaults) {
            // The empty name stands for any namespace.
            assumed.entry("").or_insert(first);
            assumed.entry(workload.namespace()).or_insert(first);
        }
    }
    let mut with_errors: Vec<_> = drafts.iter().filter(|(rule, draft)| draft.is_error(rule)).map(|it| it.0).collect();
    with_errors.dedup_by_key(|rule| rule.id);
    let mut certain = FxHashSet::default();
    if !assumed.is_empty() && !with_errors.is_empty() {
        let found = check(&AdmittedBundle::without_preset_defaults(admitted.bundle), &with_errors);
        certain.extend(
            found
                .iter()
                .filter(|(rule, draft)| draft.is_error(rule))
                .map(|(rule, draft)| (rule.id, draft.subject_span())),
        );
    }
    for (rule, draft) in drafts {
        let Some(object) = &draft.object else { continue };
        let is_lowered =
            !assumed.is_empty() && draft.is_error(rule) && !certain.contains(&(rule.id, draft.subject_span()));
        let counts = rule.category == Category::Fit || COUNT_INJECTED_CONTAINERS.contains(&rule.id);
        let mut involved: Vec<_> = match pods.get(&object.span) {
            Some(spec) if counts || is_lowered => spec.injected().collect(),
            _ => Vec::new(),
        };
        if is_lowered {
            // It may be other pods' proxies that take the room.
            if involved.is_empty() {
                involved.extend(assumed.get(object.id.namespace.as_str()).or(assumed.get("")));
            }
            draft.level(Level::Warning);
        }
        point_at_causes(rule, draft, involved);
    }
}

fn point_at_causes(rule: &Rule, draft: &mut Draft, mut involved: Vec<(&Container, &Injection)>) {
    // Of an injector's containers, the one that keeps running speaks for all.
    involved.sort_by_key(|(container, injection)| (injection.cause.span(), !container.is_long_running()));
    involved.dedup_by_key(|(_, injection)| injection.cause.span());
    for (container, injection) in involved {
        draft.also_each(injection.cause.span().map(|span| (span, format!("this brings the {container}"))));
        if let Some(injector) = injection.injector
            && injection.rests_on_defaults
            && !draft.is_error(rule)
        {
            let name = &container.name;
            draft.add_help(&format!(
                "podfit took {injector}'s defaults for `{name}`; `inject:` in podfit.yaml changes them."
            ));
        }
    }
}
