//! Nodes that stop answering. Follows the node lifecycle controller.

use rustc_hash::FxHashMap;

use super::Disruption;
use super::outcome::residents;
use super::taint::{add_taint, evict, tolerated_seconds, waits_for_kubelet};
use crate::admission::AdmittedWorkload;
use crate::manifest::{Controller, Effect, Taint, keys};
use crate::project::Bundle;
use crate::scheduler::{Cluster, FitError, Lifecycle, NodeId, Pending, SchedulingResult, schedule};

/// What becomes of a workload's pod when its node dies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failover {
    /// It is replaced after this many seconds.
    Replaced(u64),
    /// It is deleted, and its controller waits for a kubelet that never answers.
    Stuck,
    /// It is deleted, and belongs to an operator that podfit does not know.
    Unknown,
    /// It is deleted, and has no controller.
    Lost,
    /// It tolerates the dead node without limit.
    Stays,
}

impl Failover {
    pub fn of(workload: &AdmittedWorkload<'_>, bundle: &Bundle<'_>) -> Self {
        match tolerated_seconds(&workload.pod.spec, [&Taint::new(keys::UNREACHABLE, Effect::NoExecute)]) {
            None => Self::Stays,
            Some(_) if workload.controller() == Controller::None => Self::Lost,
            Some(_) if workload.unknown_owner().is_some() => Self::Unknown,
            Some(_) if waits_for_kubelet(workload) => Self::Stuck,
            Some(tolerated) => Self::Replaced(tolerated + bundle.grace_seconds()),
        }
    }

    /// None if the pod is never replaced, or if that is unknown.
    pub fn seconds(self) -> Option<u64> {
        if let Self::Replaced(seconds) = self { Some(seconds) } else { None }
    }
}

/// Why the control plane takes an outage for a network fault of its own, and evicts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvictionHalt {
    EveryNodeIsDown,
    /// More than two nodes and at least 55% of a zone of at most 50, but not all of it.
    MostOfAZoneIsDown,
}

/// The nodes stay in the cluster, tainted, with their pods terminating on them.
pub fn fail<'a>(cluster: &mut Cluster<'a>, nodes: &[NodeId]) -> Disruption<'a> {
    let grace = cluster.admitted.bundle.grace_seconds();
    let halts = halts(cluster, nodes);
    for (&node, halt) in nodes.iter().zip(&halts) {
        add_taint(cluster, node, Taint::new(keys::UNREACHABLE, Effect::NoSchedule));
        if halt.is_none() {
            add_taint(cluster, node, Taint::new(keys::UNREACHABLE, Effect::NoExecute));
        }
    }
    residents(cluster, nodes).into_iter().for_each(|pod| cluster.set_lifecycle(pod, Lifecycle::NotReady));
    Disruption { halt: halts.into_iter().flatten().next(), ..evict(cluster, nodes, grace, Lifecycle::Terminating) }
}

/// After [`fail`]: the pods of StatefulSets that will stay Pending even once the dead node is deleted, because their
/// disks hold them to its zone. The cluster is left as it was.
pub fn held_by_disks<'a>(cluster: &mut Cluster<'a>, node: NodeId) -> Vec<Pending<'a>> {
    let is_stuck = |&pod: &_| {
        let workload = cluster.workload_of(pod);
        let has_claims = !cluster.admitted.storage.claims_of(workload.id).is_empty();
        has_claims
            && workload.controller() == Controller::StatefulSet
            && !workload.written.is_leaving()
            && !cluster.is_live(pod)
    };
    let stuck: Vec<_> = cluster.pods_on(node).iter().copied().filter(is_stuck).collect();
    if stuck.is_empty() {
        return Vec::new();
    }
    let mut scheduling = SchedulingResult::default();
    cluster.what_if(|cluster| {
        let replacements = stuck.iter().filter_map(|&pod| cluster.replacement(pod)).collect();
        stuck.iter().for_each(|&pod| cluster.set_lifecycle(pod, Lifecycle::Gone));
        schedule(cluster, &mut scheduling, replacements);
    });
    scheduling.pending.retain(|pending| pending.why.fit_error().is_some_and(FitError::is_held_by_volume));
    scheduling.pending
}

pub(super) fn is_unreachable(cluster: &Cluster<'_>, node: NodeId) -> bool {
    cluster.node(node).taints.iter().any(|taint| taint.key == keys::UNREACHABLE)
}

/// For each failed node, what keeps its pods from being evicted.
fn halts(cluster: &Cluster<'_>, failed: &[NodeId]) -> Vec<Option<EvictionHalt>> {
    if failed.len() == cluster.node_ids().len() {
        return vec![Some(EvictionHalt::EveryNodeIsDown); failed.len()];
    }
    // Every single node is tried in turn, and counting the zones each time would be slow.
    if failed.len() <= 2 {
        return vec![None; failed.len()];
    }
    let zone = |node: NodeId| cluster.node(node).labels.get(keys::ZONE);
    let mut zones: FxHashMap<_, (usize, usize)> = FxHashMap::default();
    cluster.node_ids().for_each(|node| zones.entry(zone(node)).or_default().0 += 1);
    failed.iter().for_each(|&node| zones.entry(zone(node)).or_default().1 += 1);
    let is_halted = |&(size, down): &(usize, usize)| down > 2 && down < size && size <= 50 && 100 * down >= 55 * size;
    let halt = |&node| zones.get(&zone(node)).is_some_and(is_halted).then_some(EvictionHalt::MostOfAZoneIsDown);
    failed.iter().map(halt).collect()
}
