//! Anything that makes pods, and what a cluster says of a pod that exists.

use std::fmt;

use super::{Labels, ObjectRef, PodSpec, ResourceList, ScaleDown, Selector};
use crate::source::{Span, Spanned, Str};

/// A count of pods, or a share of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOrPercent {
    Count(u32),
    Percent(u32),
}

impl IntOrPercent {
    pub fn rounded_up(self, total: u32) -> u32 {
        self.of(total, |hundredths| hundredths.div_ceil(100))
    }

    pub fn rounded_down(self, total: u32) -> u32 {
        self.of(total, |hundredths| hundredths / 100)
    }

    fn of(self, total: u32, round: impl Fn(u64) -> u64) -> u32 {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => round(u64::from(percent) * u64::from(total)).try_into().unwrap_or(u32::MAX),
        }
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Count(0) | Self::Percent(0))
    }
}

impl fmt::Display for IntOrPercent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// The fields as written; their defaults depend on the controller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RollingUpdate {
    pub max_surge: Option<Spanned<IntOrPercent>>,
    pub max_unavailable: Option<Spanned<IntOrPercent>>,
}

impl RollingUpdate {
    /// A Deployment's default for both fields.
    pub const DEFAULT: IntOrPercent = IntOrPercent::Percent(25);

    /// How many pods a Deployment may have above `replicas`.
    pub fn surge(self, replicas: u32) -> u32 {
        self.max_surge.map_or(Self::DEFAULT, |surge| *surge).rounded_up(replicas)
    }
}

/// How a workload's pods are made and replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Controller {
    /// A Pod written as such, or exported from a cluster.
    None,
    /// Without a rolling update, old pods go before new ones come.
    Deployment(Option<RollingUpdate>),
    /// Also a ReplicationController.
    ReplicaSet,
    StatefulSet,
    DaemonSet(Option<RollingUpdate>),
    /// Also a CronJob. `waits_for_failure` is `podReplacementPolicy: Failed`.
    Job {
        waits_for_failure: bool,
    },
}

impl Controller {
    /// Whether it keeps a set number of long-lived pods running.
    pub fn is_replicated(self) -> bool {
        matches!(self, Self::Deployment(_) | Self::ReplicaSet | Self::StatefulSet)
    }

    pub fn is_daemon_set(self) -> bool {
        matches!(self, Self::DaemonSet(_))
    }

    /// Whether it makes a new pod while the old one is still terminating.
    pub fn replaces_terminating_pods(self) -> bool {
        matches!(self, Self::Deployment(_) | Self::ReplicaSet | Self::Job { waits_for_failure: false })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Replicas {
    /// Not written, which means one.
    #[default]
    Unset,
    /// Zero for a suspended Job.
    Count(Spanned<u32>),
    /// A placeholder.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Test,
    Lifecycle { deleted_on_success: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Running,
    Finished,
}

#[derive(Clone, Debug)]
pub struct PodStatus {
    pub phase: Phase,
    pub is_ready: bool,
    pub is_terminating: bool,
    /// RFC 3339 in UTC, which sorts as text.
    pub start_time: Option<Str>,
    /// None unless it reports requests other than those of the spec.
    pub resize: Option<Box<Resize>>,
}

/// What the status of a pod says while the pod is resized in place.
#[derive(Clone, Debug)]
pub struct Resize {
    /// By the container's name.
    pub containers: Vec<(Str, ReportedRequests)>,
    pub pod_level: Option<ReportedRequests>,
    /// Whether the kubelet has found that the spec's requests can never fit its node.
    pub is_infeasible: bool,
}

#[derive(Clone, Debug)]
pub struct ReportedRequests {
    /// Those that the kubelet has granted.
    pub allocated: ResourceList,
    /// Those that are in effect.
    pub actuated: ResourceList,
}

/// A workload that makes its pods from the template of another, as an Argo Rollout can.
#[derive(Clone, Debug)]
pub struct WorkloadRef {
    pub target: ObjectRef,
    pub replicas: Replicas,
    /// The place that has the other workload scaled to zero, if any does.
    pub scales_down: Option<Span>,
}

#[derive(Clone, Copy, Debug)]
pub struct OverlappingRuns {
    pub schedule: Span,
    /// The place of `concurrencyPolicy: Allow`, if that is written.
    pub policy: Option<Span>,
}

/// How Strimzi's KafkaNodePools and their Kafka depend on each other.
#[derive(Clone, Debug)]
pub enum NodePoolLink {
    /// The brokers of a Kafka. Where it has pools, these are only their defaults.
    Brokers {
        needs_pools: bool,
    },
    Pool {
        brokers: ObjectRef,
        inherits_resources: bool,
        inherits_pod: bool,
        inherits_jvm_options: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub controller: Controller,
    pub replicas: Replicas,
    pub selector: Option<Spanned<Selector>>,
    /// The labels of its pods.
    pub labels: Labels,
    /// The annotations of its pods.
    pub annotations: Labels,
    pub spec: PodSpec,
    pub hook: Option<Hook>,
    /// The controller named in `ownerReferences`.
    pub owner: Option<ObjectRef>,
    /// Only for a Pod with `status.phase`.
    pub status: Option<PodStatus>,
    /// Whether it was read back from a cluster, instead of written to be applied.
    pub is_exported: bool,
    /// Whether it stands for a static pod of a kubelet.
    pub is_mirror: bool,
    pub scale_down: ScaleDown,
    /// For a CronJob whose runs may overlap and have no deadline.
    pub overlapping_runs: Option<OverlappingRuns>,
    pub node_pools: Option<Box<NodePoolLink>>,
}

impl Workload {
    /// Whether its pods are meant to finish.
    pub fn is_transient(&self) -> bool {
        match self.controller {
            Controller::Job { .. } => true,
            Controller::None if self.spec.runs_to_completion => true,
            _ => self.hook.is_some(),
        }
    }

    /// A Deployment, StatefulSet, ReplicaSet or the like, unless it is a hook.
    pub fn is_replicated(&self) -> bool {
        self.controller.is_replicated() && self.hook.is_none()
    }

    pub fn is_daemon_set(&self) -> bool {
        self.controller.is_daemon_set()
    }

    /// Whether it is a pod that has finished or is terminating, so that its controller no longer counts it.
    pub fn is_leaving(&self) -> bool {
        self.is_finished() || self.status.as_ref().is_some_and(|status| status.is_terminating)
    }

    pub fn is_finished(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.phase == Phase::Finished)
    }
}
