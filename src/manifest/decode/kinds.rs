//! The kinds that podfit models. A kind counts only with its group: Longhorn has a `Node` too.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::workload::WorkloadKind::{self, *};
use super::{Decoder, Options, volume};
use crate::manifest::{Body, DeviceClass, Meta, keys};
use crate::yaml::Node;

type Decode = fn(&mut Decoder, Node<'_>, &Meta) -> Body;

pub(super) struct Kind {
    pub name: &'static str,
    /// The group that serves it today.
    pub group: &'static str,
    pub is_cluster_scoped: bool,
    pub decode: Decode,
}

const fn namespaced(group: &'static str, name: &'static str, decode: Decode) -> Kind {
    Kind { name, group, is_cluster_scoped: false, decode }
}

const fn cluster_scoped(group: &'static str, name: &'static str, decode: Decode) -> Kind {
    Kind { is_cluster_scoped: true, ..namespaced(group, name, decode) }
}

const STORAGE: &str = "storage.k8s.io";

const KINDS: &[Kind] = &[
    namespaced("", "Pod", |d, root, meta| workload(d, root, Pod, meta)),
    namespaced("apps", "Deployment", |d, root, meta| workload(d, root, Deployment, meta)),
    namespaced("apps", "StatefulSet", |d, root, meta| workload(d, root, StatefulSet, meta)),
    namespaced("apps", "DaemonSet", |d, root, meta| workload(d, root, DaemonSet, meta)),
    namespaced("apps", "ReplicaSet", |d, root, meta| workload(d, root, ReplicaSet, meta)),
    namespaced("", "ReplicationController", |d, root, meta| workload(d, root, ReplicationController, meta)),
    namespaced("batch", "Job", |d, root, meta| workload(d, root, Job, meta)),
    namespaced("batch", "CronJob", |d, root, meta| workload(d, root, CronJob, meta)),
    namespaced("", "LimitRange", |d, root, _| Body::LimitRange(d.limit_range(root))),
    namespaced("", "ResourceQuota", |d, root, _| Body::Quota(d.quota(root))),
    namespaced("policy", "PodDisruptionBudget", |d, root, _| Body::Budget(d.budget(root))),
    namespaced("autoscaling", "HorizontalPodAutoscaler", |d, root, meta| {
        d.autoscaler(root, meta).map_or(Body::Partial, Body::Autoscaler)
    }),
    namespaced("keda.sh", "ScaledObject", |d, root, meta| {
        d.scaled_object(root, meta).map_or(Body::Partial, Body::Autoscaler)
    }),
    namespaced("autoscaling.k8s.io", "VerticalPodAutoscaler", |_, root, meta| {
        Decoder::vertical_autoscaler(root, meta).map_or(Body::Other, Body::VerticalAutoscaler)
    }),
    namespaced("", "Service", |d, root, _| Body::Service(d.service(root))),
    cluster_scoped("scheduling.k8s.io", "PriorityClass", |d, root, meta| {
        Body::PriorityClass(d.priority_class(root, meta))
    }),
    cluster_scoped("node.k8s.io", "RuntimeClass", |d, root, _| Body::RuntimeClass(d.runtime_class(root))),
    cluster_scoped("resource.k8s.io", "DeviceClass", |_, root, _| {
        Body::DeviceClass(DeviceClass { extended_resource: root.str_at("spec.extendedResourceName").map(Into::into) })
    }),
    cluster_scoped("", "Namespace", |_, _, _| Body::Namespace),
    cluster_scoped("", "Node", |d, root, _| Body::Node(Box::new(d.node(root)))),
    namespaced("", "PersistentVolumeClaim", |d, root, meta| Body::Claim(Box::new(d.claim(root, meta)))),
    cluster_scoped("", "PersistentVolume", |d, root, _| Body::PersistentVolume(Box::new(d.persistent_volume(root)))),
    cluster_scoped(STORAGE, "StorageClass", |d, root, meta| Body::StorageClass(Box::new(d.storage_class(root, meta)))),
    cluster_scoped(STORAGE, "CSINode", |d, root, _| Body::CsiNode(d.csi_node(root))),
    cluster_scoped(STORAGE, "CSIDriver", |d, root, _| Body::CsiDriver(d.csi_driver(root))),
    namespaced(STORAGE, "CSIStorageCapacity", |d, root, _| Body::StorageCapacity(d.storage_capacity(root))),
    cluster_scoped(STORAGE, "VolumeAttachment", |_, root, _| Body::VolumeAttachment(volume::volume_attachment(root))),
];

fn workload(decoder: &mut Decoder, root: Node<'_>, kind: WorkloadKind, meta: &Meta) -> Body {
    match decoder.workload(root, kind, meta) {
        Some(workload) => Body::Workload(Box::new(workload)),
        None => decoder.incomplete_workload(root, kind),
    }
}

impl Kind {
    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }

    pub fn spelt_like(name: &str) -> Option<&'static Self> {
        let name = name.trim();
        KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name))
    }

    /// The kinds of `apps` were first served by `extensions`.
    pub fn of(group: &str, name: &str) -> Option<&'static Self> {
        Self::named(name).filter(|kind| kind.group == group || (kind.group, group) == ("apps", "extensions"))
    }
}

pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

/// Whether the `kind:` lines of a document show, before any parsing, that its tree is not needed.
pub(super) fn is_plainly_unmodelled(text: &str, options: &Options) -> bool {
    static KIND: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("kind:"));
    let starts = KIND.find_iter(text.as_bytes());
    let lines = starts.filter(|&start| start == 0 || text.as_bytes()[start - 1] == b'\n');
    let mut names =
        lines.map(|start| text[start + "kind:".len()..].lines().next().unwrap_or_default().trim()).peekable();
    let is_unmodelled = |name: &str| {
        let is_word = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_word
            && !name.ends_with("List")
            && Kind::spelt_like(name).is_none()
            && options.custom_kinds().all(|custom| custom.kind != name)
    };
    let is_definition = names.peek() == Some(&"CustomResourceDefinition");
    names.peek().is_some()
        && names.all(is_unmodelled)
        && !text.contains(keys::IGNORE)
        && (is_definition || !["containers:", "requests:", "limits:"].iter().any(|key| text.contains(key)))
}
