use crate::lint::rules::prelude::*;
use crate::manifest::{ContainerPolicy, Stored, VerticalAutoscaler};

pub const RULE: Rule = rule!("vpa-unbounded", Resources, Advice, Bundle(check)).nodes(Nodes::Helpful);

fn check(model: &Model<'_>, report: &mut Report) {
    let is_active =
        |autoscaler: &Stored<'_, VerticalAutoscaler>| *autoscaler.applies_advice && !autoscaler.is_unresolved;
    for autoscaler in model.admitted.vertical_autoscalers.checked().filter(is_active) {
        let meta = autoscaler.meta;
        let id = autoscaler.target.in_namespace(&meta.id.namespace);
        let target = model.admitted.definition_near(&id, meta);
        if target.is_some_and(|target| target.running().is_none()) {
            continue;
        }
        let (mut uncapped, mut too_high, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
        for name in ResourceName::COMPUTE.iter().filter(|name| !model.caps_recommendations(meta, name)) {
            let largest = target.and_then(|target| model.most_allocatable(target, name));
            for policy in policies(&autoscaler, target) {
                let cap = policy.and_then(|policy| policy.max_allowed.non_zero(name));
                match (cap, largest) {
                    _ if policy.is_some_and(|policy| !policy.controlled.contains(name)) => {}
                    (None, _) => uncapped.push(name),
                    (Some(cap), Some(offer)) if *cap.quantity > *offer.quantity => {
                        too_high.push((cap.span(), format!("{name} may be raised to {cap}")));
                        nodes.push((offer.span(), format!("the largest node that it can use has {offer}")));
                    }
                    (Some(_), _) => {}
                }
            }
        }
        uncapped.dedup();
        too_high.dedup();
        nodes.dedup();
        let label = format!("it sets requests, with no `maxAllowed` for {}", words::list(&uncapped));
        let unbounded = (!uncapped.is_empty()).then_some((autoscaler.applies_advice.span, label));
        let message = || format!("{meta} can give {id} a request that fits no node");
        if let Some(finding) = report.each(meta, unbounded.into_iter().chain(too_high), message) {
            finding.also_each(nodes).help(
                "in `resourcePolicy.containerPolicies`, set `maxAllowed` to what a node has left beside its DaemonSets",
            );
        }
    }
}

/// The policy of each container, or None for one that has none. Without the target, those that are written.
fn policies<'a>(
    autoscaler: &'a VerticalAutoscaler,
    target: Option<&AdmittedWorkload<'_>>,
) -> Vec<Option<&'a ContainerPolicy>> {
    match target.filter(|target| !target.pod.spec.is_built_by_operator) {
        Some(target) => target.written.spec.main_containers().map(|it| autoscaler.policy_of(&it.name)).collect(),
        None if autoscaler.policies.is_empty() => vec![None],
        None => autoscaler.policies.iter().map(Some).collect(),
    }
}
