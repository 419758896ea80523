//! A workload, with all that admission found out about it.

use std::fmt;

use super::{Pod, Rejection, Size};
use crate::manifest::{Autoscaler, Controller, LimitRange, Meta, ObjectRef, Replicas, Stored, Workload};
use crate::project::InputRole;
use crate::source::{Span, Spanned};

/// An index into [`AdmittedBundle::workloads`](super::AdmittedBundle::workloads).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkloadId(pub(super) u32);

impl WorkloadId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a workload contributes to its cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Its pods are placed and summed.
    Applied,
    /// Another definition of the same object is applied, or its manifest replaces this pod of a snapshot.
    Alternative,
    /// It was exported from a cluster along with its pods, which stand for it.
    Owner,
}

/// How many pods a workload has.
#[derive(Clone, Copy, Debug)]
pub struct Scale<'a> {
    pub declared: Replicas,
    pub autoscaler: Option<Stored<'a, Autoscaler>>,
    /// The count in a snapshot of the cluster to which the workload is applied.
    pub in_snapshot: Option<u32>,
}

impl Scale<'_> {
    /// The snapshot's count, if it outlasts an apply: the manifest has no `replicas`, or an autoscaler sets them back.
    pub fn kept(&self) -> Option<u32> {
        match self.declared {
            Replicas::Unset => self.in_snapshot,
            Replicas::Count(Spanned { value: 0, .. }) => None,
            _ if self.autoscaler.is_some() => self.in_snapshot.filter(|&count| count > 0),
            _ => None,
        }
    }

    /// The count before an autoscaler's range applies.
    fn starting(&self) -> Option<u32> {
        self.kept().or(match self.declared {
            Replicas::Unset => Some(1),
            Replicas::Count(count) => Some(*count),
            Replicas::Unknown => None,
        })
    }

    /// An autoscaler leaves a workload at zero alone.
    fn active_autoscaler(&self) -> Option<&Autoscaler> {
        if self.starting() == Some(0) { None } else { self.autoscaler.as_deref() }
    }

    /// The count that must fit: the kept or declared one, brought within the autoscaler's range. None if unknown.
    pub fn usual(&self) -> Option<u32> {
        let count = self.starting()?;
        let Some(autoscaler) = self.active_autoscaler() else { return Some(count) };
        Some(count.min(autoscaler.max_replicas.map_or(u32::MAX, |max| *max)).max(*autoscaler.min_replicas?))
    }

    /// The count that availability rests on.
    pub fn least(&self) -> Option<u32> {
        self.active_autoscaler().map_or(self.usual(), |autoscaler| autoscaler.min_replicas.map(|min| *min))
    }

    /// The autoscaler's maximum, where it is above the usual count.
    pub fn peak(&self) -> Option<Spanned<u32>> {
        self.active_autoscaler()?.max_replicas.filter(|max| Some(**max) > self.usual())
    }

    /// The place that gives the usual count. None if a snapshot does.
    pub fn span(&self) -> Option<Span> {
        match self.declared {
            Replicas::Count(count) if Some(*count) == self.usual() => Some(count.span),
            _ if self.kept() == self.usual() && self.least() != self.usual() => None,
            _ => self.active_autoscaler()?.min_replicas.map(|min| min.span),
        }
    }
}

#[derive(Debug)]
pub struct AdmittedWorkload<'a> {
    pub id: WorkloadId,
    pub meta: &'a Meta,
    /// As written.
    pub written: &'a Workload,
    /// As admitted, or as far as it got.
    pub pod: Pod<'a>,
    /// In the order in which the API server would raise them.
    pub rejections: Vec<Rejection<'a>>,
    pub scale: Scale<'a>,
    pub role: InputRole,
    pub part: Part,
    /// For a pod of a snapshot, its workload, if that is in the input.
    pub owner: Option<WorkloadId>,
    pub limit_ranges: Vec<Stored<'a, LimitRange>>,
    /// The quotas that apply, as indexes into [`AdmittedBundle::quota_usage`](super::AdmittedBundle::quota_usage).
    pub quota_usage: Vec<usize>,
    /// How many of its pods those quotas admit, where that is fewer than it asks for.
    pub quota_cap: Option<u32>,
}

impl<'a> AdmittedWorkload<'a> {
    /// Why its pods are certain to be refused.
    pub fn rejection(&self) -> Option<&Rejection<'a>> {
        self.rejections.iter().find(|rejection| rejection.is_certain)
    }

    /// Its pod, unless that is refused.
    pub fn admitted(&self) -> Option<&Pod<'a>> {
        self.rejection().is_none().then_some(&self.pod)
    }

    /// Its pod, if that is admitted and is meant to run: not at zero replicas, suspended or finished.
    pub fn running(&self) -> Option<&Pod<'a>> {
        if self.scale.usual() == Some(0) || self.written.is_finished() { None } else { self.admitted() }
    }

    /// As [`running`](Self::running), if its requests and limits are known too.
    pub fn sized(&self) -> Option<(&Pod<'a>, &Size)> {
        self.running().and_then(|pod| Some((pod, pod.size.as_ref()?)))
    }

    /// The class that its pod names, or else the global default.
    pub fn priority_class_name(&self) -> Option<&'a str> {
        let written =
            self.written.spec.priority_class.as_ref().map(|name| name.as_str()).filter(|name| !name.is_empty());
        written.or_else(|| Some(&self.pod.priority?.class()?.meta.id.name))
    }

    /// Pods of negative priority only hold room for others, and are meant to be the ones left without a node.
    pub fn only_holds_room(&self) -> bool {
        self.pod.priority_value().is_some_and(|priority| priority < 0)
    }

    /// Its pod-level block, if that sets anything and this version of the API server drops it.
    pub fn dropped_resources(&self) -> Option<Span> {
        let written = self.written.spec.resources.as_ref()?;
        let sets_anything = !written.requests.is_empty() || !written.limits.is_empty();
        (sets_anything && self.pod.spec.resources.is_none()).then_some(written.span)
    }

    /// Whether it is a Pod that is on a node from the start.
    pub fn is_bound(&self) -> bool {
        self.written.controller == Controller::None && self.pod.spec.node_name.is_some()
    }

    /// Whether its pods come and go with their nodes, as those of a DaemonSet and static pods do.
    pub fn belongs_to_its_node(&self) -> bool {
        self.controller().is_daemon_set() || self.written.is_mirror
    }

    /// The place that gives its number of pods, or else its name.
    pub fn scale_span(&self) -> Span {
        self.scale.span().unwrap_or(self.meta.span)
    }

    pub fn namespace(&self) -> &'a str {
        &self.meta.id.namespace
    }

    /// What replaces its pods. For a pod of a snapshot that is told by the kind of its owner.
    pub fn controller(&self) -> Controller {
        let (Controller::None, Some(owner)) = (self.written.controller, &self.written.owner) else {
            return self.written.controller;
        };
        match owner.kind.as_str() {
            "Node" => Controller::None,
            "Deployment" => Controller::Deployment(None),
            "StatefulSet" => Controller::StatefulSet,
            "DaemonSet" => Controller::DaemonSet(None),
            "Job" => Controller::Job { waits_for_failure: false },
            _ => Controller::ReplicaSet,
        }
    }

    /// The object whose operator has a say that podfit cannot foretell: in how a pod is replaced, or through its budget.
    pub fn unknown_operator(&self) -> Option<&'a ObjectRef> {
        self.unknown_owner().or(self.written.spec.budget_owner.as_deref())
    }

    /// For a pod of a snapshot, its owner, if podfit does not know how that replaces pods.
    pub fn unknown_owner(&self) -> Option<&'a ObjectRef> {
        let owner = self.written.owner.as_ref()?;
        let is_known = self.owner.is_some() || matches!(&*owner.kind, "ReplicaSet" | "ReplicationController");
        (self.written.controller == Controller::None && self.controller() == Controller::ReplicaSet && !is_known)
            .then_some(owner)
    }

    /// The kind and name of what its pods belong to; none for a bare Pod.
    pub fn owner_name(&self) -> Option<(&'a str, &'a str)> {
        match (self.written.controller, &self.written.owner) {
            (Controller::None, owner) => owner.as_ref().map(|owner| (owner.kind.as_str(), owner.name.as_str())),
            _ => Some((&self.meta.id.kind, &self.meta.id.name)),
        }
    }

    /// Whether rules look at it. A snapshot's pod is left to its workload, where that is in the input.
    pub fn is_checked(&self) -> bool {
        self.role == InputRole::Checked && self.owner.is_none()
    }
}

impl fmt::Display for AdmittedWorkload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.meta.fmt(f)
    }
}
