use std::collections::BTreeMap;

use super::constraints::{attracts, lacks_bound, node_selector, unbound};
use super::explain::without_nodes;
use crate::lint::rules::prelude::*;
use crate::manifest::{NodeTerm, Operator, Requirement};

pub const RULE: Rule = rule!("node-affinity-contradiction", Placement, Error, Workload(check)).replaces(&[
    "no-node-matches-selector",
    "preference-matches-nothing",
    "replicas-do-not-fit",
]);

type Places = Vec<(Span, String)>;

fn check(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) {
    let Some(spec) = unbound(workload) else { return };
    let is_agent = workload.controller().is_daemon_set();
    let message = || format!("{}: no node can ever satisfy its node affinity", without_nodes(workload));
    if let Some(finding) = report.each(workload.meta, contradictions(spec).unwrap_or_default(), message) {
        finding
            .help("a node must satisfy `nodeSelector` and every expression of one term. Give each alternative its own term.")
            .level_if(is_agent, Level::Advice);
        return;
    }
    // Nodes are scored only if there is a choice, which a DaemonSet's pod never has.
    let preferred = spec.node_affinity.preferred.iter().flat_map(|preference| &preference.term.expressions);
    let places = preferred.filter(|wish| lacks_bound(wish) && !is_agent).map(not_a_number);
    let message = || format!("{workload} will stay Pending whenever two nodes could take it: scoring them fails");
    if let Some(finding) = report.each(workload.meta, places, message) {
        let has_no_choice = model.eligibility(workload).is_some_and(|nodes| nodes.most_nodes() < 2);
        finding
            .help("write a whole number, or use the operator `In`.")
            .level_if(has_no_choice || !spec.is_for_default_scheduler(), Level::Warning);
    }
}

/// What is wrong with each required term. None if one of them can be satisfied.
fn contradictions(spec: &PodSpec) -> Option<Places> {
    let terms = spec.node_affinity.required.as_ref()?;
    let selector = node_selector(spec);
    let each: Option<Vec<_>> = terms.iter().map(|term| contradiction(&selector, term)).collect();
    Some(each?.concat())
}

fn contradiction(selector: &[Requirement], term: &Spanned<NodeTerm>) -> Option<Places> {
    if term.is_empty() {
        return Some(vec![(term.span, "an empty term matches no node".to_owned())]);
    }
    if let Some(wanted) = term.expressions.iter().find(|wanted| lacks_bound(wanted)) {
        return Some(vec![not_a_number(wanted)]);
    }
    let mut by_key: BTreeMap<&str, Vec<&Requirement>> = BTreeMap::new();
    for wanted in selector.iter().chain(&term.expressions) {
        by_key.entry(&wanted.key).or_default().push(wanted);
    }
    let clash = by_key.into_values().chain([term.fields.iter().collect()]).find(|same_key| !can_all_hold(same_key))?;
    let (last, earlier) = clash.split_last()?;
    let earlier = earlier.iter().map(|wanted| (wanted.value_span(), format!("requires `{wanted}`")));
    Some([(last.value_span(), format!("no node can also have `{last}`"))].into_iter().chain(earlier).collect())
}

/// Whether some value of one label, or its absence, satisfies all the requirements on it.
fn can_all_hold(requirements: &[&Requirement]) -> bool {
    let with = |operator| requirements.iter().filter(move |wanted| *wanted.operator == operator);
    if let Some(listing) = with(Operator::In).next() {
        return listing.values.iter().any(|value| requirements.iter().all(|wanted| wanted.admits(Some(value))));
    }
    if with(Operator::DoesNotExist).next().is_some() {
        return !requirements.iter().any(|wanted| attracts(wanted));
    }
    let above = with(Operator::Gt).filter_map(|wanted| wanted.bound()).max();
    let below = with(Operator::Lt).filter_map(|wanted| wanted.bound()).min();
    above.zip(below).is_none_or(|(above, below)| above.saturating_add(1) < below)
}

fn not_a_number(wanted: &Requirement) -> (Span, String) {
    (wanted.value_span(), format!("`{:?}` compares whole numbers, and this is not one", *wanted.operator))
}
