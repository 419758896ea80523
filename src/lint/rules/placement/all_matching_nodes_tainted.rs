use super::constraints::{node_selector, scheduled};
use super::explain::closed_by;
use super::shortfall::GENERAL_FIT_RULES;
use crate::lint::rules::prelude::*;
use crate::manifest::{Requirement, Taint};
use crate::scheduler::Eligibility;

pub const RULE: Rule = rule!("all-matching-nodes-tainted", Placement, Error, Workload(check))
    .nodes(Nodes::Required)
    .replaces(GENERAL_FIT_RULES);

fn check(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) {
    let Some((spec, nodes)) = scheduled(workload, model) else { return };
    if !nodes.eligible.is_empty() || workload.controller().is_daemon_set() {
        return;
    }
    // The nodes that come nearest to taking the pod are those that it was most likely meant for.
    let closed = nodes.distinctly_tainted().iter().map(|alike| alike.node);
    let distance = |node: &&Node| {
        let taints = || Eligibility::lasting_taints(node, spec);
        (Barrier::of(node, spec), taints().filter(|taint| near_miss(taint, spec).is_none()).count(), taints().count())
    };
    let Some(node) = closed.min_by_key(distance) else { return };
    let barrier = Barrier::of(node, spec);
    let passing = if node.cordon.is_none() { node.repelling_taint(spec) } else { None };
    let taint = Eligibility::lasting_taints(node, spec).next().or(passing);

    let selects = format!("selects {}", words::count(nodes.matching.len(), "node"));
    let own = selecting(spec).filter(|&span| workload.meta.extent.contains(span));
    let mut places: Vec<_> = own.map(|span| (span, selects.clone())).collect();
    places.extend(taint.and_then(|taint| near_miss(taint, spec)));
    if places.is_empty() {
        places.push((workload.meta.span, "no node is open to it".to_owned()));
    }
    let state = if taint.is_some() { "has a taint that it does not tolerate" } else { "is cordoned or tainted" };
    let message = || format!("{workload} will stay Pending: every node that it could use {state}");
    let Some(finding) = report.each(workload.meta, places, message) else { return };
    let help = match (barrier, taint) {
        (Barrier::Device, Some(taint)) => format!(
            "add the toleration {}, unless the API server runs the ExtendedResourceToleration plugin.",
            toleration_for(taint)
        ),
        (Barrier::Lasting, Some(taint)) => {
            format!("add the toleration {}, or select other nodes.", toleration_for(taint))
        }
        _ => "the pod starts once such a node is back in service. Select more nodes, so that it need not wait."
            .to_owned(),
    };
    finding
        .also_each([closed_by(node, taint)])
        .help(help)
        .level_if(barrier != Barrier::Lasting || workload.pod.has_unseen_runtime_class, Level::Warning);
}

/// What closes a node to the pod, the slightest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Barrier {
    /// A cordon or a node condition.
    Passing,
    /// The taint of a device that the pod requests, which many clusters tolerate for it.
    Device,
    Lasting,
}

impl Barrier {
    fn of(node: &Node, spec: &PodSpec) -> Self {
        let is_requested = |taint: &Taint| {
            let mut requests = spec.containers.iter().flat_map(|container| container.resources.requests.iter());
            requests.any(|request| request.name.is_extended() && request.name.as_str() == taint.key)
        };
        let barrier = |taint: &Spanned<Taint>| if is_requested(taint) { Self::Device } else { Self::Lasting };
        Eligibility::lasting_taints(node, spec).map(barrier).max().unwrap_or(Self::Passing)
    }
}

/// The places that narrow down the pod's nodes.
fn selecting(spec: &PodSpec) -> impl Iterator<Item = Span> {
    let terms = spec.node_affinity.required_terms().iter().flat_map(|term| term.expressions.iter().chain(&term.fields));
    node_selector(spec)
        .into_iter()
        .map(|wanted| wanted.key.span.to(wanted.value_span()))
        .chain(terms.map(Requirement::value_span))
}

/// A toleration with the taint's key, and what keeps it from matching.
fn near_miss(taint: &Taint, spec: &PodSpec) -> Option<(Span, String)> {
    let toleration = spec.tolerations.iter().find(|t| t.key == taint.key && t.origin == Origin::Written)?;
    let (tolerated, value) = (toleration.value.value.as_str(), taint.value.as_str());
    let label = match toleration.effect.filter(|&effect| effect != taint.effect) {
        Some(effect) => format!("tolerates the effect `{effect}`, and the taint's is `{}`", taint.effect),
        None => format!("tolerates the value {tolerated:?}, and the taint's is {value:?}"),
    };
    Some((toleration.span, label))
}

fn toleration_for(Taint { key, value, effect }: &Taint) -> String {
    let value = if value.is_empty() { "operator: Exists".to_owned() } else { format!("value: {:?}", value.as_str()) };
    format!("`{{key: {key}, {value}, effect: {effect}}}`")
}
