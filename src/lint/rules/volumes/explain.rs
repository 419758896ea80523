//! The places and phrases that the rules on volumes share.

use crate::admission::storage::{AdmittedClaim, ClaimOrigin, ClassSource, Target};
use crate::lint::rules::prelude::*;

/// As in "PersistentVolumeClaim data", or "claim template `data` of StatefulSet db".
pub fn full_name(claim: &AdmittedClaim<'_>) -> String {
    if claim.object().is_some() { claim.meta.to_string() } else { format!("{claim} of {}", claim.meta) }
}

/// The place in the workload that leads to the claim.
pub fn mount_span(workload: &AdmittedWorkload<'_>, claim: &AdmittedClaim<'_>, model: &Model<'_>) -> Span {
    let storage = &model.admitted.storage;
    let mounted = storage.claims_of(workload.id).iter().find(|mounted| match (mounted.target, claim.origin) {
        (Target::Claim(id), _) => std::ptr::eq(storage.claim(id), claim),
        (_, ClaimOrigin::Template(_, volume) | ClaimOrigin::Instance(_, volume)) => {
            std::ptr::eq(mounted.volume, volume)
        }
        (_, ClaimOrigin::Object(_)) => claim.name.starts_with(mounted.volume.name.as_str()),
    });
    mounted.map_or(workload.meta.span, |mounted| mounted.volume.source.span)
}

/// Where the claim names its class, or else where it would.
pub fn class_span(claim: &AdmittedClaim<'_>) -> Span {
    if let ClassSource::Written(span) = claim.class_name.source { span } else { claim.span() }
}

/// As in "the class `fast`", with how the claim came by it.
pub fn class_of(claim: &AdmittedClaim<'_>) -> String {
    let name = claim.class_name.name;
    match claim.class_name.source {
        ClassSource::Written(_) | ClassSource::NoDefault if name.is_empty() => "no class".to_owned(),
        ClassSource::Written(_) | ClassSource::NoDefault => format!("the class `{name}`"),
        ClassSource::Default { .. } => format!("the default class, `{name}`"),
        ClassSource::CloudDefault => format!("the cloud's default class, `{name}`"),
        ClassSource::UnknownDefault => "the cluster's default class, or none".to_owned(),
    }
}

/// The places that keep a pod to some nodes.
pub fn restrictions(spec: &PodSpec) -> Vec<(Span, String)> {
    let selected = spec.node_selector.iter().map(|label| (label.value.span, format!("the pod selects `{label}`")));
    let terms = spec.node_affinity.required_terms().iter().flat_map(|term| term.expressions.iter().chain(&term.fields));
    let required = terms.map(|wanted| (wanted.value_span(), format!("the pod requires `{wanted}`")));
    let named = spec.node_name.iter().map(|name| (name.span, "the pod names this node".to_owned()));
    named.chain(selected).chain(required).take(4).collect()
}
