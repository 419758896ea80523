//! What the API server fills in on a Pod, and never on a template. Follows `SetDefaults_Pod`.

use super::aggregate;
use crate::manifest::{Labels, Operator, Origin, PodSpec, Requirement, ResourceName, Selector};
use crate::source::{Spanned, Str};

pub(super) fn apply(spec: &mut PodSpec) {
    for container in &mut spec.containers {
        let resources = &mut container.resources;
        resources.requests.fill_from(&resources.limits, &Origin::Limit);
        if spec.host_network {
            container.ports.iter_mut().for_each(|port| port.host = port.host.or(Some(port.container)));
        }
    }
    default_pod_level(spec);
}

fn default_pod_level(spec: &mut PodSpec) {
    let Some(Spanned { value: shared, .. }) = &mut spec.resources else { return };
    if !shared.limits.is_empty() || !shared.requests.is_empty() {
        let limits = aggregate(&spec.containers, |container| &container.resources.limits);
        let is_unasked = |name: &ResourceName| name.huge_page_size().is_some() && shared.requests.get(name).is_none();
        let pages = limits.iter().filter(|limit| is_unasked(&limit.name)).cloned().collect();
        shared.limits.fill_from(&pages, &Origin::Sum);
    }
    if !shared.limits.is_empty() {
        let requests = aggregate(&spec.containers, |container| &container.resources.requests);
        let compute =
            requests.iter().filter(|request| ResourceName::COMPUTE.contains(&request.name)).cloned().collect();
        shared.requests.fill_from(&compute, &Origin::Sum);
        shared.requests.fill_from(&shared.limits, &Origin::Limit);
    }
}

/// Turns `matchLabelKeys` and `mismatchLabelKeys` into requirements on the pod's own values.
pub(super) fn fold_label_keys(spec: &mut PodSpec, labels: &Labels) {
    let fold = |selector: &mut Option<Spanned<Selector>>, keys: &[Spanned<Str>], operator| {
        let Some(selector) = selector else { return };
        for key in keys {
            let requirement =
                labels.find(key).map(|label| Requirement { key: key.clone(), ..Requirement::of(label, operator) });
            selector.value.requirements.extend(requirement);
        }
    };
    for term in spec.pod_affinity.terms_mut().chain(spec.pod_anti_affinity.terms_mut()) {
        fold(&mut term.selector, &term.match_label_keys, Operator::In);
        fold(&mut term.selector, &term.mismatch_label_keys, Operator::NotIn);
    }
    for Spanned { value: spread, .. } in &mut spec.spread {
        fold(&mut spread.selector, &spread.match_label_keys, Operator::In);
    }
}
