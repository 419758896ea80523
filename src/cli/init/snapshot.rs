//! What a snapshot of a cluster holds beside its nodes, and how much of that a config can keep.

use std::collections::BTreeMap;

use crate::admission::{BUILT_IN_CLASSES, Size, observed_classes};
use crate::inventory::AgentKind;
use crate::manifest::{Object, PodSpec, PreemptionPolicy, ResourceList, ResourceName, Stored, Workload};
use crate::source::Str;
use crate::words;

/// The requests of a node's DaemonSets and static pods, by kind and `namespace/name`.
pub type Agents = BTreeMap<(AgentKind, String), ResourceList>;

#[derive(Debug, Default)]
pub struct Snapshot {
    /// By the name of the node.
    pub agents: BTreeMap<Str, Agents>,
    /// The value of each PriorityClass that a value alone describes.
    pub classes: BTreeMap<String, i32>,
    pub has_pods: bool,
    /// The other pods that are on a node, and what they request together.
    other_pods: usize,
    other_requests: ResourceList,
    /// The other objects that bear on scheduling, counted by kind.
    other_objects: BTreeMap<Str, usize>,
}

impl Snapshot {
    pub fn of(objects: &[Object]) -> Self {
        let mut snapshot = Self::default();
        for (name, priority) in observed_classes(objects.iter()) {
            if let Some(priority) = priority.filter(|priority| priority.policy != PreemptionPolicy::Never) {
                snapshot.classes.insert(name.to_owned(), priority.value);
            }
        }
        for object in objects {
            let id = &object.meta.id;
            if let Some(pod) = object.workload()
                && id.kind == "Pod"
            {
                snapshot.add_pod(pod);
            } else if let Some(value) = plain_class_value(object) {
                snapshot.classes.insert(id.name.to_string(), value);
            } else if bears_on_scheduling(object) {
                *snapshot.other_objects.entry(id.kind.clone()).or_default() += 1;
            }
        }
        snapshot.classes.retain(|name, _| !BUILT_IN_CLASSES.contains(&name.as_str()));
        snapshot
    }

    fn add_pod(&mut self, pod: Stored<'_, Workload>) {
        self.has_pods = true;
        if pod.is_finished() {
            return;
        }
        let Some(node) = node_of(&pod) else { return };
        let (id, requests) = (&pod.meta.id, Size::of(&pod.spec).requests);
        let (kind, name) = match &pod.owner {
            Some(owner) if owner.kind == "DaemonSet" => (AgentKind::DaemonSet, owner.name.as_str()),
            // The kubelet names a mirror pod after the static pod and the node.
            _ if pod.is_mirror => (AgentKind::StaticPod, id.name.strip_suffix(&format!("-{node}")).unwrap_or(&id.name)),
            _ => {
                self.other_pods += 1;
                self.other_requests.add_all(&requests);
                return;
            }
        };
        let agents = self.agents.entry(node.clone()).or_default();
        agents.entry((kind, format!("{}/{name}", id.namespace))).or_default().raise_to(&requests);
    }

    /// As in "5 other pods (2500m cpu and 1Gi memory) and 1 PodDisruptionBudget". None if all is kept.
    pub fn left_out(&self) -> Option<String> {
        let (pods, requests) = (self.other_pods, &self.other_requests);
        let amounts =
            ResourceName::COMPUTE.map(|name| format!("{} {}", name.show(requests.quantity(&name)), name.noun()));
        let pods = (pods > 0).then(|| format!("{} ({})", words::count(pods, "other pod"), words::list(amounts)));
        let objects = self.other_objects.iter().map(|(kind, &number)| words::count(number, &format!("{kind} object")));
        Some(words::list(pods.into_iter().chain(objects))).filter(|list| !list.is_empty())
    }
}

/// A DaemonSet's pod that is not bound yet names its node in its affinity.
fn node_of(pod: &Workload) -> Option<&Str> {
    let PodSpec { node_name, node_affinity, .. } = &pod.spec;
    match (node_name, &pod.owner) {
        (None, Some(owner)) if owner.kind == "DaemonSet" => {
            Some(node_affinity.required_terms().first()?.fields.first()?.values.first()?)
        }
        _ => node_name.as_deref(),
    }
}

/// None for a default class and for one that never preempts, since `known.priorityClasses` can say neither.
fn plain_class_value(object: &Object) -> Option<i32> {
    let class = object.priority_class()?;
    if *class.global_default || class.preemption_policy.is_some_and(|policy| *policy == PreemptionPolicy::Never) {
        return None;
    }
    class.value?.value.try_into().ok()
}

fn bears_on_scheduling(object: &Object) -> bool {
    const KINDS: [&str; 7] = [
        "LimitRange",
        "PersistentVolume",
        "PersistentVolumeClaim",
        "PodDisruptionBudget",
        "PriorityClass",
        "ResourceQuota",
        "RuntimeClass",
    ];
    KINDS.contains(&object.meta.id.kind.as_str())
}
