//! The admission plugins that add tolerations.

use crate::manifest::{Effect, Origin, PodSpec, Toleration, TolerationOperator, keys};
use crate::source::Spanned;

/// Follows DefaultTolerationSeconds, which does not look at operator or value.
pub(super) fn add_defaults(spec: &mut PodSpec, seconds: u32) {
    let keys = [keys::NOT_READY, keys::UNREACHABLE];
    spec.tolerations.reserve_exact(keys.len());
    for key in keys {
        if !spec.tolerations.iter().any(|toleration| toleration.concerns(key, Effect::NoExecute)) {
            let seconds = Some(spec.span.with(seconds.into()));
            let added = Toleration { seconds, ..Toleration::exists(key, Effect::NoExecute, Origin::Kubernetes) };
            spec.tolerations.push(spec.span.with(added));
        }
    }
}

/// Follows ExtendedResourceToleration.
pub(super) fn add_for_devices(spec: &mut PodSpec) {
    let requests = spec.containers.iter().flat_map(|container| container.resources.requests.iter());
    for device in requests.map(|request| &request.name).filter(|name| name.is_extended()) {
        let added = Toleration::exists(device.as_str(), Effect::NoSchedule, Origin::Kubernetes);
        if !spec.tolerations.iter().any(|written| written.is_like(&added)) {
            spec.tolerations.push(device.span.with(added));
        }
    }
}

/// Drops each toleration that another covers. Follows `MergeTolerations`.
pub(super) fn merge(all: &[Spanned<Toleration>]) -> Vec<Spanned<Toleration>> {
    let mut merged: Vec<Spanned<Toleration>> = Vec::new();
    for (index, candidate) in all.iter().enumerate() {
        let mut later = all[index + 1..].iter().filter(|other| !is_identical(other, candidate));
        if !merged.iter().any(|kept| covers(kept, candidate)) && !later.any(|other| covers(other, candidate)) {
            merged.push(candidate.clone());
        }
    }
    merged
}

fn is_identical(a: &Toleration, b: &Toleration) -> bool {
    a.is_like(b) && a.seconds == b.seconds
}

fn covers(wide: &Toleration, narrow: &Toleration) -> bool {
    let lasts = wide.effect != Some(Effect::NoExecute)
        || wide.seconds.is_none_or(|wide| narrow.seconds.is_some_and(|narrow| *narrow <= *wide));
    is_identical(wide, narrow)
        || ((wide.key == narrow.key || (wide.key.is_empty() && wide.takes_any_value()))
            && (wide.effect.is_none() || wide.effect == narrow.effect)
            && lasts
            && (wide.takes_any_value()
                || (narrow.operator == Some(TolerationOperator::Equal) && wide.value == narrow.value)))
}
