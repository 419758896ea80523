//! A workload, with all that admission found out about it.

use std::fmt;

use super::{Objection, Pod, Size};
use crate::manifest::{Autoscaler, Controller, LimitRange, Meta, Replicas, Stored, Workload};
use crate::project::Standing;
use crate::source::{Span, Spanned};

/// An index into [`World::subjects`](super::World::subjects).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubjectId(pub(super) u32);

impl SubjectId {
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
}

impl Scale<'_> {
    /// An autoscaler leaves a workload at zero alone.
    fn active_autoscaler(&self) -> Option<&Autoscaler> {
        self.autoscaler.as_deref().filter(|_| !matches!(self.declared, Replicas::Count(Spanned { value: 0, .. })))
    }

    /// The count that must fit: the declared one, brought within the autoscaler's range. None if unknown.
    pub fn usual(&self) -> Option<u32> {
        let declared = match self.declared {
            Replicas::Unset => 1,
            Replicas::Count(count) => *count,
            Replicas::Unknown => return None,
        };
        let Some(autoscaler) = self.active_autoscaler() else { return Some(declared) };
        Some(declared.min(autoscaler.max_replicas.map_or(u32::MAX, |max| *max)).max(*autoscaler.min_replicas?))
    }

    /// The count that availability rests on.
    pub fn least(&self) -> Option<u32> {
        self.active_autoscaler().map_or(self.usual(), |autoscaler| autoscaler.min_replicas.map(|min| *min))
    }

    /// The autoscaler's maximum, where it is above the usual count.
    pub fn peak(&self) -> Option<Spanned<u32>> {
        self.active_autoscaler()?.max_replicas.filter(|max| Some(**max) > self.usual())
    }

    /// The place that gives the usual count.
    pub fn span(&self) -> Option<Span> {
        match self.declared {
            Replicas::Count(count) if Some(*count) == self.usual() => Some(count.span),
            _ => self.active_autoscaler()?.min_replicas.map(|min| min.span),
        }
    }
}

#[derive(Debug)]
pub struct Subject<'a> {
    pub id: SubjectId,
    pub meta: &'a Meta,
    /// As written.
    pub workload: &'a Workload,
    /// As admitted, or as far as it got.
    pub pod: Pod<'a>,
    /// In the order in which the API server would raise them.
    pub objections: Vec<Objection<'a>>,
    pub scale: Scale<'a>,
    pub standing: Standing,
    pub part: Part,
    /// For a pod of a snapshot, its workload, if that is in the input.
    pub owner: Option<SubjectId>,
    pub limit_ranges: Vec<Stored<'a, LimitRange>>,
    /// The quotas that apply, as indexes into [`World::accounts`](super::World::accounts).
    pub accounts: Vec<usize>,
    /// How many of its pods those quotas admit, where that is fewer than it asks for.
    pub quota_cap: Option<u32>,
}

impl<'a> Subject<'a> {
    /// Why its pods are certain to be refused.
    pub fn rejection(&self) -> Option<&Objection<'a>> {
        self.objections.iter().find(|objection| objection.is_certain)
    }

    /// Its pod, unless that is refused.
    pub fn admitted(&self) -> Option<&Pod<'a>> {
        self.rejection().is_none().then_some(&self.pod)
    }

    /// Its pod, if that is admitted and is meant to run: not at zero replicas, suspended or finished.
    pub fn running(&self) -> Option<&Pod<'a>> {
        self.admitted().filter(|_| self.scale.usual() != Some(0) && !self.workload.is_finished())
    }

    /// As [`running`](Self::running), if its requests and limits are known too.
    pub fn sized(&self) -> Option<(&Pod<'a>, &Size)> {
        self.running().and_then(|pod| Some((pod, pod.size.as_ref()?)))
    }

    /// Pods of negative priority only hold room for others, and are meant to be the ones left without a node.
    pub fn only_holds_room(&self) -> bool {
        self.pod.priority_value().is_some_and(|priority| priority < 0)
    }

    /// Whether it is a Pod that is on a node from the start.
    pub fn is_bound(&self) -> bool {
        self.workload.controller == Controller::None && self.pod.spec.node_name.is_some()
    }

    pub fn namespace(&self) -> &'a str {
        &self.meta.id.namespace
    }

    /// What replaces its pods. For a pod of a snapshot that is told by the kind of its owner.
    pub fn controller(&self) -> Controller {
        let (Controller::None, Some(owner)) = (self.workload.controller, &self.workload.owner) else {
            return self.workload.controller;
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

    /// The kind and name of what its pods belong to; none for a bare Pod.
    pub fn owner_name(&self) -> Option<(&'a str, &'a str)> {
        match (self.workload.controller, &self.workload.owner) {
            (Controller::None, owner) => owner.as_ref().map(|owner| (owner.kind.as_str(), owner.name.as_str())),
            _ => Some((&self.meta.id.kind, &self.meta.id.name)),
        }
    }

    /// Whether rules look at it. A snapshot's pod is left to its workload, where that is in the input.
    pub fn is_checked(&self) -> bool {
        self.standing == Standing::Checked && self.owner.is_none()
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.meta.fmt(f)
    }
}
