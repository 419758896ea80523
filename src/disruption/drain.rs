//! `kubectl drain`, through the eviction API.

use rustc_hash::FxHashSet;

use super::outcome::residents;
use super::taint::add_taint;
use super::{Disruption, PodOutcome};
use crate::admission::{BudgetDemand, WorkloadId};
use crate::manifest::{Budget, Effect, Phase, Stored, Taint, keys};
use crate::scheduler::{BudgetStatus, Cluster, Lifecycle, NodeId, PodId, schedule};

/// Why the eviction API refuses a pod.
#[derive(Clone, Debug)]
pub enum EvictionRefusal<'a> {
    /// HTTP 429, with the budget as it stood when the drain stalled.
    Exhausted(BudgetStatus<'a>),
    /// HTTP 500: more than one budget selects the pod, whatever they allow.
    Overlap(Vec<Stored<'a, Budget>>),
}

impl<'a> EvictionRefusal<'a> {
    /// Whether the budget would allow an eviction if all its pods were Ready.
    pub fn waits_for_pods(&self) -> bool {
        let Self::Exhausted(BudgetStatus { demand, .. }) = self else { return false };
        matches!(*demand, BudgetDemand::Computed { expected, desired } if desired < expected)
    }

    pub fn budgets(&self) -> &[Stored<'a, Budget>] {
        match self {
            Self::Exhausted(status) => std::slice::from_ref(&status.budget),
            Self::Overlap(budgets) => budgets,
        }
    }
}

/// Cordons the nodes and evicts their pods. Refused ones are tried again while replacements refill budgets.
pub fn drain<'a>(cluster: &mut Cluster<'a>, nodes: &[NodeId]) -> Disruption<'a> {
    nodes.iter().for_each(|&node| cordon(cluster, node));
    let mut disruption = Disruption::default();
    for pod in residents(cluster, nodes).into_iter().filter(|&pod| cluster.workload_of(pod).belongs_to_its_node()) {
        disruption.note(cluster, pod, PodOutcome::Stays, None);
    }
    let mut remaining = evictable(cluster, nodes);
    let guarded = guarded_by_operators(cluster, &remaining);
    evict_allowed(cluster, &mut disruption, &mut remaining);
    note_blocked(cluster, &mut disruption, remaining);
    leave_to_operators(disruption.conclude(cluster), &guarded)
}

/// The workloads of those pods whose budget an operator makes, so that podfit has not seen it.
pub(super) fn guarded_by_operators(cluster: &Cluster<'_>, pods: &[PodId]) -> FxHashSet<WorkloadId> {
    let has_unseen_budget = |&&pod: &&PodId| {
        cluster.workload_of(pod).written.spec.budget_owner.is_some() && cluster.budgets_of(pod).is_empty()
    };
    pods.iter().filter(has_unseen_budget).map(|&pod| cluster.workload_of(pod).id).collect()
}

/// Such a budget may refuse the eviction, as CloudNativePG's does for a primary.
pub(super) fn leave_to_operators<'a>(
    mut disruption: Disruption<'a>,
    guarded: &FxHashSet<WorkloadId>,
) -> Disruption<'a> {
    for fate in &mut disruption.pods {
        if matches!(fate.outcome, PodOutcome::Moved(_)) && guarded.contains(&fate.pod.workload.id) {
            fate.outcome = PodOutcome::LeftToOperator;
        }
    }
    disruption
}

pub(super) fn cordon(cluster: &mut Cluster<'_>, node: NodeId) {
    cluster.change_node(node, |node| node.cordon = node.cordon.or(Some(node.span)));
    // The node controller mirrors a cordon as a taint, which `nodeTaintsPolicy: Honor` then sees.
    add_taint(cluster, node, Taint::new(keys::UNSCHEDULABLE, Effect::NoSchedule));
}

/// The pods that a drain of the nodes asks to evict, in the order in which it asks.
pub(super) fn evictable(cluster: &Cluster<'_>, nodes: &[NodeId]) -> Vec<PodId> {
    let mut pods = residents(cluster, nodes);
    pods.retain(|&pod| !cluster.workload_of(pod).belongs_to_its_node());
    pods.sort_by_cached_key(|&pod| (cluster.workload_of(pod).namespace(), cluster.pod_ref(pod).name()));
    pods
}

/// Evicts and replaces pods until the eviction API refuses all that remain.
pub(super) fn evict_allowed<'a>(
    cluster: &mut Cluster<'a>,
    disruption: &mut Disruption<'a>,
    remaining: &mut Vec<PodId>,
) {
    loop {
        let (before, mut replacements) = (remaining.len(), Vec::new());
        remaining.retain(|&pod| {
            if !cluster.is_live(pod) {
                // A replacement that tolerates the cordon has preempted it, and it is queued again already.
                disruption.note_deletion(cluster, pod, None);
            } else if refusal(cluster, pod).is_none() {
                replacements.extend(disruption.note_deletion(cluster, pod, None));
                cluster.set_lifecycle(pod, Lifecycle::Gone);
            }
            cluster.is_live(pod)
        });
        if remaining.len() == before {
            break;
        }
        schedule(cluster, &mut disruption.scheduling, replacements);
    }
}

pub(super) fn note_blocked<'a>(cluster: &Cluster<'a>, disruption: &mut Disruption<'a>, remaining: Vec<PodId>) {
    for (pod, refusal) in remaining.into_iter().filter_map(|pod| Some((pod, refusal(cluster, pod)?))) {
        disruption.note(cluster, pod, PodOutcome::Blocked(refusal), None);
    }
}

/// Follows `EvictionREST.Create`.
fn refusal<'a>(cluster: &Cluster<'a>, pod: PodId) -> Option<EvictionRefusal<'a>> {
    let is_starting = cluster.workload_of(pod).written.status.as_ref().is_some_and(|s| s.phase == Phase::Pending);
    let budgets = cluster.budgets_of(pod);
    let status = match budgets[..] {
        _ if is_starting => return None,
        [] => return None,
        [only] => only,
        _ => return Some(EvictionRefusal::Overlap(budgets.iter().map(|status| status.budget).collect())),
    };
    let is_met =
        matches!(status.demand, BudgetDemand::Computed { desired: desired @ 1.., .. } if status.healthy >= desired);
    let goes_free = cluster.lifecycle(pod) != Lifecycle::Ready && (status.budget.always_evicts_unhealthy || is_met);
    (!goes_free && status.allowed() == 0).then_some(EvictionRefusal::Exhausted(status))
}
