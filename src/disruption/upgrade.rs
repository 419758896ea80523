//! A surge upgrade: each node of a pool is drained, deleted, and replaced by one like it.

use rustc_hash::FxHashSet;

use super::Disruption;
use super::drain::{cordon, evict_allowed, evictable, guarded_by_operators, leave_to_operators, note_blocked};
use super::outcome::residents;
use crate::scheduler::{Batch, Cluster, Lifecycle, NodeId, PodId, SchedulingResult, Slot, schedule};
use crate::source::Str;

#[derive(Clone, Debug)]
pub struct UpgradePlan {
    pub pool: Str,
    /// In the order in which they are replaced.
    pub nodes: Vec<NodeId>,
    /// How many nodes at a time get their replacement before they are drained.
    pub surge: u32,
    /// How many nodes at a time get it only once they are deleted.
    pub unavailable: u32,
}

/// How far an upgrade gets.
#[derive(Clone, Debug)]
pub struct Upgrade {
    pub plan: UpgradePlan,
    pub replaced: usize,
    /// The nodes whose drain never ends, in the order in which it began.
    pub hanging: Vec<NodeId>,
}

struct Draining {
    node: NodeId,
    has_replacement: bool,
    remaining: Vec<PodId>,
}

/// Pods that are Pending in `scheduling` get their turn on the new nodes too. `begin` hears of each node's turn.
pub(super) fn upgrade<'a>(
    cluster: &mut Cluster<'a>,
    plan: UpgradePlan,
    scheduling: SchedulingResult<'a>,
    mut begin: impl FnMut(usize),
) -> (Upgrade, Disruption<'a>) {
    let mut disruption = Disruption { scheduling, ..Disruption::default() };
    let (mut draining, mut replaced) = (Vec::<Draining>::new(), 0);
    let mut waited = FxHashSet::default();
    let guarded = guarded_by_operators(cluster, &evictable(cluster, &plan.nodes));
    loop {
        let surged = draining.iter().filter(|one| one.has_replacement).count();
        let free_surge = plan.surge as usize - surged;
        let free = free_surge.saturating_add(plan.unavailable as usize - (draining.len() - surged));
        let begun = replaced + draining.len();
        let mut daemon_pods = Vec::new();
        for (turn, &node) in plan.nodes[begun..].iter().take(free).enumerate() {
            begin(begun + turn + 1);
            let has_replacement = turn < free_surge;
            if has_replacement {
                daemon_pods.extend(cluster.add_replacement(node, &node_pods(cluster, node)));
            }
            cordon(cluster, node);
            draining.push(Draining { node, has_replacement, remaining: evictable(cluster, &[node]) });
        }
        schedule(cluster, &mut disruption.scheduling, daemon_pods);
        // The nodes are drained side by side, so their pods are down at the same time.
        let mut remaining = draining.iter().flat_map(|one| &one.remaining).copied().collect();
        evict_allowed(cluster, &mut disruption, &mut remaining);
        let blocked: FxHashSet<_> = remaining.iter().copied().collect();
        draining.iter_mut().for_each(|one| one.remaining.retain(|pod| blocked.contains(pod)));
        let drained: Vec<_> = draining.extract_if(.., |one| one.remaining.is_empty()).collect();
        if drained.is_empty() {
            note_blocked(cluster, &mut disruption, remaining);
            break;
        }
        replaced += drained.len();
        waited.extend(disruption.scheduling.pending.iter().map(|one| (one.workload().id, one.first.slot.clone())));
        let batches = drained.iter().flat_map(|one| replace(cluster, &mut disruption, one)).collect();
        schedule(cluster, &mut disruption.scheduling, batches);
    }
    // A pod that moved to a node which had yet to be replaced has moved again. Its last move counts.
    let mut seen = FxHashSet::default();
    disruption.pods.reverse();
    disruption.pods.retain(|one| seen.insert((one.pod.workload.id, one.pod.slot.clone())));
    for one in &mut disruption.pods {
        one.waited_for_node = waited.contains(&(one.pod.workload.id, one.pod.slot.clone()));
    }
    let hanging = draining.iter().map(|one| one.node).collect();
    (Upgrade { plan, replaced, hanging }, leave_to_operators(disruption.conclude(cluster), &guarded))
}

/// A snapshot's DaemonSet pods and static pods, which no manifest would make again for a new node.
fn node_pods(cluster: &Cluster<'_>, node: NodeId) -> Vec<PodId> {
    let is_copied =
        |&pod: &PodId| cluster.workload_of(pod).is_bound() && cluster.workload_of(pod).belongs_to_its_node();
    residents(cluster, &[node]).into_iter().filter(is_copied).collect()
}

/// Deletes a drained node with what is left on it, and returns the pods that are made as a result.
fn replace<'a>(cluster: &mut Cluster<'a>, disruption: &mut Disruption<'a>, drained: &Draining) -> Vec<Batch> {
    let (node, mut batches) = (drained.node, Vec::new());
    let copied = node_pods(cluster, node);
    for pod in cluster.pods_on(node).to_vec() {
        if cluster.workload_of(pod).belongs_to_its_node() {
            disruption.removed.push(cluster.pod_ref(pod));
        } else if cluster.is_live(pod) {
            // It tolerates the cordon, and came back after its eviction.
            batches.extend(disruption.note_deletion(cluster, pod, None));
        }
        cluster.set_lifecycle(pod, Lifecycle::Gone);
    }
    let slot = Slot::Node(cluster.node(node).name.clone());
    let unneeded = disruption.scheduling.pending.extract_if(.., |pending| pending.first.slot == slot);
    disruption.removed.extend(unneeded.map(|pending| pending.first));
    if !drained.has_replacement {
        batches.extend(cluster.add_replacement(node, &copied));
    }
    cluster.delete_node(node);
    batches
}
