//! The spec of a pod.

use std::fmt;
use std::sync::Arc;

use super::{
    Amount, Injection, Labels, NodeAffinity, ObjectRef, PodAffinity, PodSecurity, PodVolume, PreemptionPolicy,
    ResourceList, Resources, Spread, Taint, Toleration,
};
use crate::source::{Span, Spanned, Str};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
    #[default]
    Main,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Init => "init container",
            Self::Sidecar => "sidecar",
            Self::Main => "container",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Port {
    pub container: Spanned<i32>,
    pub host: Option<Spanned<i32>>,
    pub host_ip: Str,
    pub protocol: Protocol,
}

impl Port {
    fn on_host(&self) -> Option<Spanned<HostPort>> {
        let number = self.host.filter(|number| number.value > 0)?;
        let ip = if matches!(self.host_ip.as_str(), "" | "0.0.0.0") { None } else { Some(self.host_ip.clone()) };
        Some(number.map(|number| HostPort { number, protocol: self.protocol, ip }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostPort {
    pub number: i32,
    pub protocol: Protocol,
    /// None for every address.
    pub ip: Option<Str>,
}

impl HostPort {
    pub fn conflicts_with(&self, other: &Self) -> bool {
        (self.number, self.protocol) == (other.number, other.protocol)
            && (self.ip.is_none() || other.ip.is_none() || self.ip == other.ip)
    }
}

/// A mount of an `emptyDir`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mount {
    pub volume: Spanned<Str>,
    pub path: Str,
    pub read_only: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EmptyDir {
    pub name: Str,
    /// The key `emptyDir`.
    pub span: Span,
    /// The place of `medium: Memory`, if it says so.
    pub in_memory: Option<Span>,
    pub size_limit: Option<Amount>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub name: Spanned<Str>,
    pub role: Role,
    pub image: Str,
    pub resources: Resources,
    /// The key `resources`, if it is written.
    pub resources_key: Option<Span>,
    /// Set if a webhook adds the container, or fills it in.
    pub injection: Option<Box<Injection>>,
    pub ports: Vec<Port>,
    pub mounts: Vec<Mount>,
    /// The words of `command`, `args` and `env` that size a runtime's heap; `GOMEMLIMIT` as `NAME=value`, and
    /// the size of memcached's cache as `memcached -m value`.
    pub heap_settings: Vec<Spanned<Str>>,
}

impl Container {
    /// Whether it runs for the pod's whole life.
    pub fn is_long_running(&self) -> bool {
        self.role != Role::Init
    }

    /// Where a missing request or limit belongs.
    pub fn resources_span(&self) -> Span {
        self.resources_key.unwrap_or(self.name.span)
    }
}

/// As in "sidecar `proxy`". Knative lets a container go without a name.
impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.injection.is_some() {
            f.write_str("injected ")?;
        }
        if self.name.is_empty() { write!(f, "the {}", self.role) } else { write!(f, "{} `{}`", self.role, self.name) }
    }
}

/// Which parts of a spec hold a placeholder such as `${CPU}`, and so are unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Unresolved {
    pub resources: bool,
    pub placement: bool,
    pub priority: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodSpec {
    /// The key `spec`.
    pub span: Span,
    /// Init containers and sidecars in their order, then the rest.
    pub containers: Vec<Container>,
    /// The pod-level block, with the span of its key.
    pub resources: Option<Spanned<Resources>>,
    pub overhead: Option<Spanned<ResourceList>>,
    pub node_name: Option<Spanned<Str>>,
    pub node_selector: Labels,
    pub node_affinity: NodeAffinity,
    pub pod_affinity: PodAffinity,
    pub pod_anti_affinity: PodAffinity,
    pub spread: Vec<Spanned<Spread>>,
    pub tolerations: Vec<Spanned<Toleration>>,
    pub priority_class: Option<Spanned<Str>>,
    pub priority: Option<Spanned<i32>>,
    pub preemption_policy: Option<Spanned<PreemptionPolicy>>,
    pub runtime_class: Option<Spanned<Str>>,
    /// Set only when it is not the default scheduler.
    pub scheduler_name: Option<Spanned<Str>>,
    pub scheduling_gates: Vec<Spanned<Str>>,
    pub os: Option<Spanned<Str>>,
    pub host_network: bool,
    /// Shared, since admission copies the spec and never changes these.
    pub security: Arc<PodSecurity>,
    /// Whether `restartPolicy` is other than `Always`.
    pub runs_to_completion: bool,
    pub has_deadline: bool,
    pub grace_seconds: Option<i64>,
    pub empty_dirs: Vec<EmptyDir>,
    /// Claims and disks, with a StatefulSet's claim templates first.
    pub volumes: Vec<PodVolume>,
    pub unresolved: Unresolved,
    /// Whether an operator makes the pod, and so may give it labels that the template lacks.
    pub has_unseen_labels: bool,
    /// Whether an operator adds containers of its own.
    pub has_unseen_containers: bool,
    /// Whether an operator gives the pods a PodDisruptionBudget.
    pub has_unseen_budget: bool,
    /// The resource for which the operator makes that budget, unless the resource turns it off.
    pub budget_owner: Option<Box<ObjectRef>>,
    /// Whether `volumes` has every claim that an operator makes for the pod.
    pub has_all_operator_claims: bool,
    /// Whether an operator builds the pod around what is written. Fields that do not bear on placement are then
    /// unknown, and `span` need not be the key of a pod's spec.
    pub is_built_by_operator: bool,
}

impl PodSpec {
    pub fn long_running_containers(&self) -> impl Iterator<Item = &Container> + Clone {
        self.containers.iter().filter(|container| container.is_long_running())
    }

    pub fn main_containers(&self) -> impl Iterator<Item = &Container> + Clone {
        self.containers.iter().filter(|container| container.role == Role::Main)
    }

    /// The long-running containers whose resources are the author's to write, which an injected one's are not.
    pub fn own_long_running_containers(&self) -> impl Iterator<Item = &Container> + Clone {
        self.long_running_containers().filter(|container| container.injection.is_none())
    }

    pub fn injected(&self) -> impl Iterator<Item = (&Container, &Injection)> + Clone {
        self.containers.iter().filter_map(|container| Some((container, container.injection.as_deref()?)))
    }

    /// The ports that the pod holds on its node.
    pub fn host_ports(&self) -> impl Iterator<Item = Spanned<HostPort>> {
        self.long_running_containers().flat_map(|container| &container.ports).filter_map(Port::on_host)
    }

    /// The first toleration that matches, which is the one that the taint manager reads.
    pub fn toleration_of(&self, taint: &Taint) -> Option<&Spanned<Toleration>> {
        self.tolerations.iter().find(|toleration| toleration.tolerates(taint))
    }

    /// Whether the default scheduler will try to place the pod.
    pub fn is_for_default_scheduler(&self) -> bool {
        self.scheduler_name.is_none() && self.scheduling_gates.is_empty()
    }
}
