//! Which pods these rules judge, and ways to read their selectors, terms and spread constraints.

use crate::admission::{Namespaces, is_controller_label};
use crate::lint::rules::prelude::*;
use crate::manifest::{Labels, NodeTerm, Operator, PodTerm, Requirement, Selector, Spread, keys};
use crate::scheduler::Eligibility;

/// The old labels for the OS and the architecture, which a kubelet still sets.
pub const BETA_PLATFORM_KEYS: [&str; 2] = ["beta.kubernetes.io/os", "beta.kubernetes.io/arch"];

pub fn is_platform_key(key: &str) -> bool {
    [keys::OS, keys::ARCH].contains(&key) || BETA_PLATFORM_KEYS.contains(&key)
}

/// Whether only a node with the label can satisfy it.
pub fn attracts(requirement: &Requirement) -> bool {
    !requirement.admits(None)
}

pub fn node_selector(spec: &PodSpec) -> Vec<Requirement> {
    Selector::of(&spec.node_selector).requirements
}

/// Required terms, then preferred ones.
pub fn node_terms(spec: &PodSpec) -> impl Iterator<Item = &Spanned<NodeTerm>> + Clone {
    let affinity = &spec.node_affinity;
    affinity.required_terms().iter().chain(affinity.preferred.iter().map(|preference| &preference.term))
}

/// Whether it is a `Gt` or `Lt` with no integer to compare with.
pub fn lacks_bound(requirement: &Requirement) -> bool {
    matches!(*requirement.operator, Operator::Gt | Operator::Lt) && requirement.bound().is_none()
}

/// Whether the term looks in the pod's own namespace and no other.
pub fn is_local(term: &PodTerm, workload: &AdmittedWorkload<'_>) -> bool {
    Namespaces::of_running(term, workload.namespace()) == Namespaces::only(workload.namespace())
}

pub fn matches_itself(term: &PodTerm, workload: &AdmittedWorkload<'_>, model: &Model<'_>) -> bool {
    term.selector.as_ref().is_some_and(|selector| selector.matches(&workload.pod.labels))
        && model
            .admitted
            .is_in(workload.namespace(), &Namespaces::of(term, workload.namespace(), model.admitted.bundle.features))
}

/// Whether it asks for a label that a controller gives each pod, and no template shows.
pub fn needs_controller_label(selector: &Selector, labels: &Labels) -> bool {
    selector.requirements.iter().any(|wanted| is_controller_label(&wanted.key) && !wanted.matches(labels))
}

/// The required anti-affinity term that leaves the pod's own replicas the fewest domains, with their number.
pub fn tightest_anti_affinity<'s>(
    workload: &'s AdmittedWorkload<'_>,
    model: &Model<'_>,
) -> Option<(&'s Spanned<PodTerm>, u32)> {
    let terms = workload.pod.spec.pod_anti_affinity.required.iter();
    let limits = terms.filter(|term| matches_itself(term, workload, model)).filter_map(|term| {
        let topology = placeable(workload, model)?.1.topology(&term.topology_key);
        // A node without the key takes any number.
        (topology.unlabelled == 0).then_some((term, topology.most_domains))
    });
    limits.min_by_key(|&(_, domains)| domains)
}

/// The `DoNotSchedule` constraints that count the pod's own replicas.
pub fn hard_self_spreads<'s>(workload: &'s AdmittedWorkload<'_>) -> impl Iterator<Item = &'s Spanned<Spread>> {
    let counts_itself = |spread: &Spread| spread.counting_selector().is_some_and(|s| s.matches(&workload.pod.labels));
    workload.pod.spec.spread.iter().filter(move |spread| spread.is_hard() && counts_itself(spread))
}

/// How many replicas that many domains take while the emptiest domain counts as 0.
pub fn room_beside_empty_domain(spread: &Spread, domains: u32) -> u32 {
    spread.max_skew.unsigned_abs().saturating_mul(domains)
}

/// Its `minDomains`, if that is more than `domains`.
pub fn unmet_min_domains(spread: &Spread, domains: u32) -> Option<Spanned<i32>> {
    spread.min_domains.filter(|least| least.unsigned_abs() > domains)
}

/// None where an operator takes the selector from a field of its own.
pub fn select_nodes(spec: &PodSpec, key: &str, value: &str) -> Option<Edit> {
    (!spec.is_built_by_operator).then(|| Edit::set(spec.span, &["spec", "nodeSelector", key], value))
}

pub fn honor_taints(spread: &Spread) -> Edit {
    match spread.honors_taints {
        Some(written) => Edit::Replace { span: written.span, text: "Honor".to_owned() },
        None => Edit::set(spread.topology_key.span, &["nodeTaintsPolicy"], "Honor"),
    }
}

/// Points at the value that the selector wants and the pod lacks, and at the pod's own.
pub fn mismatch(selector: &Selector, labels: &Labels) -> Vec<(Span, String)> {
    let Some(wanted) = selector.requirements.iter().find(|wanted| !wanted.matches(labels)) else { return Vec::new() };
    match labels.find(&wanted.key) {
        Some(own) => {
            vec![(wanted.value_span(), format!("selects `{wanted}`")), (own.span(), format!("its pods have `{own}`"))]
        }
        None => vec![(wanted.key.span, format!("its pods have no label `{}`", wanted.key))],
    }
}

/// The spec of a pod that is meant to run and has yet to get a node, unless a placeholder hides its constraints.
pub fn unbound<'s>(workload: &'s AdmittedWorkload<'_>) -> Option<&'s PodSpec> {
    let spec = &workload.running()?.spec;
    (spec.node_name.is_none() && !spec.unresolved.placement).then_some(spec)
}

/// As [`unbound`], with its nodes, if there is an inventory and the default scheduler places it.
pub fn scheduled<'s, 'a>(
    workload: &'s AdmittedWorkload<'_>,
    model: &'s Model<'a>,
) -> Option<(&'s PodSpec, &'s Eligibility<'a>)> {
    Some((unbound(workload).filter(|spec| spec.is_for_default_scheduler())?, model.eligibility(workload)?))
}

/// As [`scheduled`], if some node is eligible.
pub fn placeable<'s, 'a>(
    workload: &'s AdmittedWorkload<'_>,
    model: &'s Model<'a>,
) -> Option<(&'s PodSpec, &'s Eligibility<'a>)> {
    scheduled(workload, model).filter(|(_, nodes)| !nodes.eligible.is_empty())
}
