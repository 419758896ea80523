//! Which pods these rules judge.

use crate::lint::rules::prelude::*;
use crate::manifest::PodSpec;
use crate::scheduler::Eligibility;

/// The spec of a pod that is meant to run and has yet to get a node, unless a placeholder hides its constraints.
pub fn unbound<'s>(subject: &'s Subject<'_>) -> Option<&'s PodSpec> {
    let spec = &subject.running()?.spec;
    (spec.node_name.is_none() && !spec.unresolved.placement).then_some(spec)
}

/// As [`unbound`], with its nodes, if there is an inventory and the default scheduler places it.
pub fn scheduled<'s, 'a>(subject: &'s Subject<'_>, model: &'s Model<'a>) -> Option<(&'s PodSpec, &'s Eligibility<'a>)> {
    Some((unbound(subject).filter(|spec| spec.is_for_default_scheduler())?, model.eligibility(subject)?))
}

/// As [`scheduled`], if some node is eligible.
pub fn placeable<'s, 'a>(subject: &'s Subject<'_>, model: &'s Model<'a>) -> Option<(&'s PodSpec, &'s Eligibility<'a>)> {
    scheduled(subject, model).filter(|(_, nodes)| !nodes.eligible.is_empty())
}
