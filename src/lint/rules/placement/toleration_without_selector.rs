use super::constraints::{attracts, is_platform_key, node_terms, select_nodes, unbound};
use super::explain::group_of;
use super::taint_names::{has_word, is_startup_taint};
use crate::lint::rules::prelude::*;
use crate::manifest::{Effect, Taint, Toleration};
use crate::scheduler::Eligibility;

pub const RULE: Rule = rule!("toleration-without-selector", Placement, Warning, Workload(check)).nodes(Nodes::Helpful);

fn check(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) {
    let Some(spec) = unbound(workload) else { return };
    let mut tolerations: Vec<_> =
        spec.tolerations.iter().filter(|toleration| is_for_dedicated_nodes(toleration)).collect();
    if workload.controller().is_daemon_set() || tolerations.is_empty() || is_steered(workload, spec) {
        return;
    }
    let nodes = model.eligibility(workload);
    let mut dedicated = Vec::new();
    if let Some(nodes) = nodes {
        (tolerations, dedicated) = tolerations.into_iter().filter_map(|t| Some((t, dedicated_node(t, nodes)?))).unzip();
        let is_ordinary = |node: &Node| tolerations.iter().all(|toleration| taint_of(toleration, node).is_none());
        if !eligible(nodes).any(is_ordinary) {
            return;
        }
    }
    let places =
        tolerations.iter().map(|t| (t.span, format!("permits nodes tainted `{}`, and does not ask for them", t.key)));
    let message =
        || format!("{workload} can land on ordinary nodes: nothing sends it to those whose taint it tolerates");
    let Some(finding) = report.each(workload.meta, places, message) else { return };
    finding.also_each(dedicated.iter().map(|(node, taint)| (taint.span, format!("{} has that taint", group_of(node)))));
    let label = match dedicated[..] {
        [(_, taint)] => nodes
            .filter(|nodes| is_only_taint(tolerations[0], taint, nodes))
            .and_then(|nodes| nodes.label_marking(taint)),
        _ => None,
    };
    let selector = label.map_or("a `nodeSelector` for a label of those nodes".to_owned(), |label| {
        format!("`nodeSelector: {{{}: {:?}}}`", label.key, label.value.as_str())
    });
    finding
        .help(format!("add {selector}, or a preferred node affinity if they are only its first choice."))
        .fix(Safety::Unsafe, label.and_then(|label| select_nodes(spec, &label.key, &label.value)));
}

/// Whether it is for a taint that sets nodes aside, instead of one that pods put up with to get more nodes.
fn is_for_dedicated_nodes(toleration: &Toleration) -> bool {
    const INCIDENTAL: [&str; 11] = [
        "arch",
        "architecture",
        "arm64",
        "os",
        "windows",
        "master",
        "controlplane",
        "etcd",
        "criticaladdonsonly",
        "preemptible",
        "scalesetpriority",
    ];
    let is_incidental = || {
        let name = toleration.key.rsplit('/').next().unwrap_or_default();
        has_word(name, &toleration.value, |word| INCIDENTAL.contains(&word) || word.starts_with("spot"))
    };
    toleration.origin == Origin::Written
        && !toleration.key.is_empty()
        && toleration.effect.is_none_or(Effect::repels)
        && toleration.seconds.is_none()
        && !Taint::is_node_condition(&toleration.key)
        && !is_startup_taint(&toleration.key)
        && !is_incidental()
}

/// Whether something draws the pod to certain nodes, or may once it is created.
fn is_steered(workload: &AdmittedWorkload<'_>, spec: &PodSpec) -> bool {
    // Kueue adds the selector of the flavor that it assigns.
    const QUEUE: &str = "kueue.x-k8s.io/queue-name";
    let mut affinity = node_terms(spec).flat_map(|term| term.expressions.iter().chain(&term.fields));
    let mut requests = spec.containers.iter().flat_map(|container| container.resources.requests.iter());
    spec.node_selector.iter().any(|label| !is_platform_key(&label.key))
        || affinity.any(|requirement| attracts(requirement) && !is_platform_key(&requirement.key))
        || spec.pod_affinity.terms().next().is_some()
        || spec.runtime_class.is_some()
        || spec.unresolved.resources
        || requests.any(|request| request.name.is_extended())
        || !spec.is_for_default_scheduler()
        || workload.meta.labels.find(QUEUE).or(workload.pod.labels.find(QUEUE)).is_some()
}

fn eligible<'a>(nodes: &Eligibility<'a>) -> impl Iterator<Item = &'a Node> {
    nodes.distinctly_tainted().iter().filter(|alike| alike.is_eligible).map(|alike| alike.node)
}

fn taint_of<'a>(toleration: &Toleration, node: &'a Node) -> Option<&'a Spanned<Taint>> {
    node.taints.iter().find(|taint| taint.effect.repels() && toleration.tolerates(taint))
}

/// With `Exists`, one toleration can open pools whose taints differ in their values.
fn is_only_taint(toleration: &Toleration, taint: &Taint, nodes: &Eligibility<'_>) -> bool {
    eligible(nodes).filter_map(|node| taint_of(toleration, node)).all(|other| other.value == *taint)
}

fn dedicated_node<'a>(toleration: &Toleration, nodes: &Eligibility<'a>) -> Option<(&'a Node, &'a Spanned<Taint>)> {
    eligible(nodes).find_map(|node| Some((node, taint_of(toleration, node)?)))
}
