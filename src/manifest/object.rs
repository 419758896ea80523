//! What every object has, and what one file yields.

use std::fmt;
use std::ops::Deref;

use super::policy::*;
use super::volume::*;
use super::{Labels, VerticalAutoscaler, Workload, WorkloadRef};
use crate::source::{FileId, Span, Spanned, Str};
use crate::yaml::{Dropped, SyntaxError};

/// What makes two objects the same one to a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub kind: Str,
    /// Empty for a cluster-scoped kind.
    pub namespace: Str,
    pub name: Str,
    /// The API group; empty for the core group.
    pub group: Str,
}

impl Identity {
    /// Whether a person means it by `typed`: its name, after its namespace or its kind or both.
    pub fn is_named(&self, typed: &str) -> bool {
        let mut parts = typed.rsplit(['/', ' ']);
        parts.next() == Some(&self.name)
            && parts.all(|part| self.namespace == part || self.kind.eq_ignore_ascii_case(part))
    }
}

/// How an object names another of its namespace, as in `ownerReferences` or `scaleTargetRef`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectRef {
    pub group: Str,
    pub kind: Str,
    pub name: Str,
}

impl ObjectRef {
    pub fn in_namespace(&self, namespace: &str) -> Identity {
        let Self { group, kind, name } = self.clone();
        Identity { kind, namespace: namespace.into(), name, group }
    }
}

/// As in "Deployment shop/web". The namespace `default` goes without saying.
impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            _ if self.name.is_empty() => write!(f, "{} (no name)", self.kind),
            "" | "default" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    Quantity,
    /// A wrong type, or a value that the field does not take.
    Field,
    /// A value that is refused unless a feature gate is turned on.
    LaterFeature,
    /// A key that Kubernetes does not know. Without strict validation the object is taken without it.
    UnknownKey,
    /// An `apiVersion` and a `kind` that no cluster serves together.
    NotServed,
}

impl ProblemKind {
    /// Whether it keeps the other rules from judging the object's pods.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Self::UnknownKey | Self::NotServed)
    }
}

/// Something that the API server cannot decode, or refuses on sight.
#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    /// What was most likely meant in place of the span's text.
    pub replacement: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Meta {
    pub id: Identity,
    /// The name, or the kind where there is none.
    pub span: Span,
    /// The namespace, if it is written.
    pub namespace_span: Option<Span>,
    /// The whole object.
    pub extent: Span,
    /// With only a `generateName`, it is never the same object as another.
    pub is_generated: bool,
    /// Whether it tells Flux not to apply it once it exists.
    pub is_never_reapplied: bool,
    /// Whether an entry of `workloads:` in the config says where its pods are.
    pub has_configured_pods: bool,
    pub labels: Labels,
    /// Only for the kinds that podfit models, and not for a Pod, whose [`Workload`] has them.
    pub annotations: Labels,
    /// The rule ids of the annotation `podfit/ignore`, on the object or on its pod template.
    pub ignored_rules: Vec<Spanned<Str>>,
    pub problems: Vec<Problem>,
    pub dropped: Vec<Dropped>,
}

impl Meta {
    pub fn file(&self) -> FileId {
        self.span.file
    }

    /// The first problem for which the API server refuses the object.
    pub fn fatal_problem(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.kind.is_fatal())
    }
}

impl fmt::Display for Meta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub meta: Meta,
    pub body: Body,
}

/// An object seen as its own kind.
#[derive(Debug)]
pub struct Stored<'a, T> {
    pub meta: &'a Meta,
    pub body: &'a T,
}

impl<T> Clone for Stored<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Stored<'_, T> {}

impl<T> Deref for Stored<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.body
    }
}

/// Declares [`Body`], and for each kind the method that sees an [`Object`] as that kind.
macro_rules! bodies {
    ($($method:ident -> $seen:ty: $variant:ident($held:ty)),* $(,)?) => {
        #[derive(Clone, Debug)]
        pub enum Body {
            $($variant($held),)*
            Reference(WorkloadRef),
            Namespace,
            /// A workload that lacks what any whole one has, as a patch or an excerpt does.
            Partial,
            /// It cannot be read as its kind, and its problems say why.
            Malformed,
            /// A kind that podfit does not model, and that makes pods.
            UnknownWorkload,
            /// A kind that podfit does not model.
            Other,
        }

        impl Object {
            $(pub fn $method(&self) -> Option<Stored<'_, $seen>> {
                if let Body::$variant(body) = &self.body { Some(Stored { meta: &self.meta, body }) } else { None }
            })*
        }
    };
}

bodies! {
    workload -> Workload: Workload(Box<Workload>),
    priority_class -> PriorityClass: PriorityClass(PriorityClass),
    runtime_class -> RuntimeClass: RuntimeClass(RuntimeClass),
    device_class -> DeviceClass: DeviceClass(DeviceClass),
    limit_range -> LimitRange: LimitRange(LimitRange),
    quota -> Quota: Quota(Quota),
    budget -> Budget: Budget(Budget),
    autoscaler -> Autoscaler: Autoscaler(Autoscaler),
    vertical_autoscaler -> VerticalAutoscaler: VerticalAutoscaler(VerticalAutoscaler),
    service -> Service: Service(Service),
    node -> NodeObject: Node(Box<NodeObject>),
    claim -> Claim: Claim(Box<Claim>),
    persistent_volume -> PersistentVolume: PersistentVolume(Box<PersistentVolume>),
    storage_class -> StorageClass: StorageClass(Box<StorageClass>),
    csi_node -> CsiNode: CsiNode(CsiNode),
    csi_driver -> CsiDriver: CsiDriver(CsiDriver),
    storage_capacity -> StorageCapacity: StorageCapacity(StorageCapacity),
    volume_attachment -> VolumeAttachment: VolumeAttachment(VolumeAttachment),
}

/// What one text holds.
#[derive(Debug, Default)]
pub struct Manifest {
    pub objects: Vec<Object>,
    pub errors: Vec<SyntaxError>,
    /// Documents that are no object. Among objects they stop kubectl, and by themselves they are some other file.
    pub(super) strangers: Vec<Span>,
    /// Anchored values that an alias repeats.
    pub aliased: Vec<Span>,
}

impl Manifest {
    /// Whether it holds neither an object nor a document that fails to parse.
    pub fn is_blank(&self) -> bool {
        self.objects.is_empty() && self.errors.is_empty()
    }
}
