//! The kubelet's eviction under node pressure. Follows `pkg/kubelet/eviction`, which never reads the QoS class.

use std::fmt;

use crate::admission::Subject;
use crate::manifest::{Container, ResourceName};

/// Whether a pod can be using more than it requests, which is the first thing that the kubelet ranks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    /// It requests none of the resource.
    AlwaysOver,
    /// Its request is below its limit, or it has no limit.
    CanBeOver,
    /// Its limit holds it to its request.
    NeverOver,
    /// A critical or static pod, which the kubelet skips.
    Exempt,
}

impl Tier {
    /// None if the pod's requests are unknown.
    pub fn of(subject: &Subject<'_>, resource: &ResourceName) -> Option<Self> {
        let (pod, spec) = (&subject.pod, &subject.pod.spec);
        if subject.workload.is_mirror || pod.priority.is_some_and(|priority| priority.is_system()) {
            return Some(Self::Exempt);
        }
        let size = pod.size.as_ref()?;
        let overhead = spec.overhead.as_ref().map(|overhead| overhead.quantity(resource)).unwrap_or_default();
        let shared =
            spec.resources.as_ref().filter(|shared| *resource == ResourceName::Memory && !shared.requests.is_empty());
        // A pod with pod-level requests is credited with those alone.
        let request = shared.map_or(size.requests.quantity(resource).less(overhead), |s| s.requests.quantity(resource));
        let is_held = |container: &Container| {
            let limit = container.resources.limits.non_zero(resource);
            limit.is_some_and(|limit| *limit.quantity <= container.resources.requests.quantity(resource))
        };
        let ceiling = shared.and_then(|shared| shared.limits.non_zero(resource));
        Some(match ceiling {
            _ if request.is_zero() => Self::AlwaysOver,
            Some(ceiling) if *ceiling.quantity <= request => Self::NeverOver,
            _ if spec.long_running_containers().all(is_held) => Self::NeverOver,
            _ => Self::CanBeOver,
        })
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AlwaysOver => "always over",
            Self::CanBeOver => "can be over",
            Self::NeverOver => "never over",
            Self::Exempt => "exempt",
        })
    }
}
