//! Typed Kubernetes objects. Only what bears on scheduling is kept, and each value keeps its place.

mod affinity;
pub mod decode;
mod injection;
pub mod keys;
mod labels;
mod object;
mod pod;
mod policy;
mod resources;
mod scaling;
mod security;
mod syntax;
mod taint;
mod volume;
mod workload;

pub use affinity::{NodeAffinity, NodeTerm, PodAffinity, PodTerm, Spread, Weighted, WhenUnsatisfiable};
pub use injection::{Injection, InjectionCause};
pub use labels::{Label, Labels, Operator, Requirement, Selector};
pub use object::{Body, Identity, Manifest, Meta, Object, ObjectRef, Problem, ProblemKind, Stored};
pub use pod::{Container, EmptyDir, HostPort, Mount, PodSpec, Port, Protocol, Role, Unresolved};
pub use policy::*;
pub use resources::{Amount, Origin, QosClass, ResourceList, ResourceName, Resources, Side};
pub use scaling::{ContainerPolicy, EvictionHints, ScaleDown, ScalingComponent, VerticalAutoscaler};
pub use security::{ContainerSecurity, PodSecurity, SecurityContext};
pub use syntax::{is_label_key, is_label_value};
pub use taint::{Effect, Taint, Toleration, TolerationOperator};
pub use volume::*;
pub use workload::{Controller, Hook, IntOrPercent, Phase, PodStatus, Replicas, RollingUpdate, Workload, WorkloadRef};
pub use workload::{NodePoolLink, OverlappingRuns, ReportedRequests, Resize};
