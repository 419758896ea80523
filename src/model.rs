//! Everything that is known of one bundle. Each part is worked out at most once, and only if asked for.

mod budgets;
mod capacity;
mod jobs;
mod more_nodes;
mod scaling;
mod shared_claims;
mod volumes;

use std::collections::BTreeMap;
use std::iter;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::budgets::BudgetScope;
pub use self::capacity::{MemoryCommitment, NodeProfile};
pub use self::more_nodes::MoreNodes;
pub use self::scaling::ScaleDownBlocker;
pub use self::shared_claims::{SharedClaim, Sharing};
pub use self::volumes::{EarlyDisk, VolumeConflict, ZoneNeed};
use crate::admission::{AdmittedBundle, AdmittedWorkload, BudgetCoverage, Part, WorkloadId};
use crate::disruption::{self, Disruption, Rollout};
use crate::inventory::{Inventory, Node};
use crate::limits;
use crate::manifest::{Container, ResourceList, ResourceName, ScalingComponent, keys};
use crate::memo::Memo;
use crate::scheduler::{
    Cluster, Eligibilities, Eligibility, FreeCapacity, NodeClass, NodeId, NotJudged, Pending, PendingReason,
    Simulation, scale_up,
};
use crate::source::{Span, Str};

/// What follows when some nodes fail together.
#[derive(Debug)]
pub struct Outage<'a> {
    /// The node, or the zone.
    pub name: Str,
    pub span: Span,
    pub disruption: Disruption<'a>,
    /// For a single node, the pods of StatefulSets whose disks leave them no other, once the dead one is deleted.
    pub held_by_disks: Vec<Pending<'a>>,
}

pub struct Model<'a> {
    pub admitted: &'a AdmittedBundle<'a>,
    eligibilities: Eligibilities<'a>,
    /// Those that are applied, and whose requests are known.
    pub daemon_sets: Vec<&'a AdmittedWorkload<'a>>,
    pub budget_coverage: BudgetCoverage<'a>,
    cache: Cache<'a>,
}

#[derive(Default)]
struct Cache<'a> {
    /// For each node by name, a number that nodes of the same size share, and what its DaemonSets request.
    node_kinds: OnceLock<FxHashMap<&'a str, (usize, ResourceList)>>,
    /// For each node by name, the pods of a snapshot that belong to it: those of DaemonSets, and static ones.
    bound_agents: OnceLock<FxHashMap<&'a str, Vec<&'a AdmittedWorkload<'a>>>>,
    profiles: Memo<NodeClass, Arc<[NodeProfile<'a>]>>,
    free: Memo<(NodeClass, ResourceName), FreeCapacity>,
    overlaps: Memo<(NodeClass, NodeClass), bool>,
    budget_scopes: OnceLock<Vec<BudgetScope<'a>>>,
    claim_users: OnceLock<shared_claims::ClaimUsers<'a>>,
    is_near_limit: OnceLock<bool>,
    simulation: OnceLock<Option<Simulation<'a>>>,
    unplaced: OnceLock<FxHashMap<WorkloadId, Vec<Pending<'a>>>>,
    node_losses: OnceLock<Vec<Outage<'a>>>,
    zone_losses: OnceLock<Vec<Outage<'a>>>,
    rollouts: OnceLock<FxHashMap<WorkloadId, Rollout<'a>>>,
    stuck_jobs: OnceLock<FxHashMap<WorkloadId, PendingReason>>,
    scaling_components: OnceLock<Vec<ScalingComponent>>,
    node_removers: Memo<NodeClass, scaling::NodeRemovers>,
    sized_pools: OnceLock<Vec<more_nodes::SizedPool<'a>>>,
    peaks: OnceLock<FxHashMap<WorkloadId, Vec<Pending<'a>>>>,
}

impl<'a> Model<'a> {
    pub fn new(admitted: &'a AdmittedBundle<'a>) -> Self {
        let daemon_sets = admitted.applied().filter(|s| s.written.is_daemon_set() && s.sized().is_some()).collect();
        let (eligibilities, budget_coverage) = (Eligibilities::new(admitted), BudgetCoverage::new(admitted));
        Self { admitted, eligibilities, daemon_sets, budget_coverage, cache: Cache::default() }
    }

    pub fn inventory(&self) -> &'a Inventory {
        self.admitted.bundle.inventory
    }

    /// None without an inventory, or if a placeholder hides a constraint.
    pub fn eligibility(&self, workload: &AdmittedWorkload<'_>) -> Option<&Eligibility<'a>> {
        self.eligibilities.of(workload)
    }

    /// Whether pods of the two could land on one node. Without an inventory only their selectors can rule that out.
    pub fn may_share_a_node(&self, one: &AdmittedWorkload<'_>, other: &AdmittedWorkload<'_>) -> bool {
        let Some((ours, theirs)) = self.eligibility(one).zip(self.eligibility(other)) else {
            let (ours, theirs) = (&one.pod.spec.node_selector, &other.pod.spec.node_selector);
            return ours.iter().all(|label| theirs.get(&label.key).is_none_or(|value| value == *label.value));
        };
        self.cache.overlaps.get((ours.class, theirs.class), || {
            let names: FxHashSet<_> = ours.eligible.iter().map(|node| &node.name).collect();
            theirs.eligible.iter().any(|node| names.contains(&node.name))
        })
    }

    /// The checked workload on which a pod's findings are reported: its own, or for a pod of a snapshot, its owner.
    pub fn checked_owner(&self, workload: &'a AdmittedWorkload<'a>) -> Option<&'a AdmittedWorkload<'a>> {
        // Pod, Job, CronJob is the longest real chain. The bound also ends a cycle of owners.
        let owners = iter::successors(Some(workload), |owned| owned.owner.map(|owner| &self.admitted[owner]));
        owners.take(3).find(|workload| workload.is_checked())
    }

    /// The least and the most `oom_score_adj` of a container over its eligible nodes.
    pub fn oom_score_adj(&self, workload: &AdmittedWorkload<'_>, container: &Container) -> Option<(i32, i32)> {
        let nodes = self.eligibility(workload).into_iter().flat_map(|nodes| &nodes.eligible);
        let memory = nodes.map(|node| node.capacity.count(&ResourceName::Memory)).filter(|&bytes| bytes > 0);
        let on = |capacity| workload.pod.oom_score_adj(container, capacity, self.admitted.bundle.features);
        on(memory.clone().min()).zip(on(memory.max()))
    }

    /// The steady state. None without an inventory.
    pub fn simulation(&self) -> Option<&Simulation<'a>> {
        let run = || (!self.inventory().is_empty()).then(|| Simulation::run(self.admitted, false));
        self.cache.simulation.get_or_init(run).as_ref()
    }

    /// Why the simulation leaves a workload's pods out, if it does. It is run only where a limit could be why.
    pub fn not_judged(&self, workload: &AdmittedWorkload<'_>) -> Option<NotJudged> {
        let is_queued = workload.part == Part::Applied && workload.written.hook.is_none() && !workload.is_bound();
        if !is_queued || workload.running().is_none() || self.inventory().is_empty() {
            return None;
        }
        if let Some(reason) = NotJudged::of(workload, self.admitted) {
            return Some(reason);
        }
        let is_near_limit = self.cache.is_near_limit.get_or_init(|| {
            // The other half is left for the replacements of preempted pods, which count too.
            let replicas: u64 = self.admitted.applied().filter_map(|one| one.scale.usual()).map(u64::from).sum();
            replicas + self.daemon_sets.len() as u64 * u64::from(limits::NODES) > limits::PODS as u64 / 2
        });
        if !is_near_limit && !self.inventory().has_limits() {
            return None;
        }
        self.simulation()?.pending_of(workload).find_map(|pending| match pending.why {
            PendingReason::NotJudged(reason) => Some(reason),
            _ => None,
        })
    }

    /// The pods of a checked workload, those of a snapshot included, for which the steady state found no node.
    pub fn unplaced(&self, workload: &AdmittedWorkload<'_>) -> &[Pending<'a>] {
        let by_workload = self.cache.unplaced.get_or_init(|| {
            let mut by_workload: FxHashMap<_, Vec<_>> = FxHashMap::default();
            let all = self.simulation().into_iter().flat_map(|steady| &steady.scheduling.pending);
            for pending in all.filter(|pending| pending.is_judged()) {
                if let Some(workload) = self.checked_owner(pending.workload()) {
                    by_workload.entry(workload.id).or_default().push(pending.clone());
                }
            }
            by_workload
        });
        by_workload.get(&workload.id).map_or(&[], Vec::as_slice)
    }

    /// Whether every pod that the workload asks for is admitted and has a node.
    pub fn has_all_pods(&self, workload: &AdmittedWorkload<'_>) -> bool {
        let Some(steady) = self.simulation() else { return false };
        let has_pods = !steady.cluster.pods_of(workload.id).is_empty();
        has_pods && workload.quota_cap.is_none() && steady.pending_of(workload).next().is_none()
    }

    /// Whether some pod of a checked workload is refused or unplaced before anything goes wrong.
    pub fn lacks_pods(&self, workload: &AdmittedWorkload<'_>) -> bool {
        workload.quota_cap.is_some() || !self.unplaced(workload).is_empty()
    }

    /// The nodes whose failure leaves a pod without a node, or makes one preempt.
    pub fn node_losses(&self) -> &[Outage<'a>] {
        self.cache.node_losses.get_or_init(|| {
            let Some(Simulation { cluster, .. }) = self.simulation() else { return Vec::new() };
            let nodes: Vec<_> = cluster.node_ids().filter(|&node| !cluster.pods_on(node).is_empty()).collect();
            self.what_ifs(&nodes, |cluster, &node| {
                let disruption = disruption::fail(cluster, &[node]);
                let held_by_disks = disruption::held_by_disks(cluster, node);
                let matters = !held_by_disks.is_empty()
                    || disruption.pods.iter().any(|pod| pod.outcome.has_waiting_replacement())
                    || !disruption.scheduling.preemptions.is_empty();
                let Node { name, span, .. } = cluster.node(node);
                matters.then(|| Outage { name: name.clone(), span: *span, disruption, held_by_disks })
            })
        })
    }

    /// The failure of each zone, if there are at least two.
    pub fn zone_losses(&self) -> &[Outage<'a>] {
        self.cache.zone_losses.get_or_init(|| {
            let mut zones: BTreeMap<&Str, (Span, Vec<NodeId>)> = BTreeMap::new();
            let Some(Simulation { cluster, .. }) = self.simulation() else { return Vec::new() };
            for id in cluster.node_ids() {
                let Some(zone) = cluster.node(id).labels.find(keys::ZONE) else { continue };
                zones.entry(&zone.value).or_insert((zone.value.span, Vec::new())).1.push(id);
            }
            let zones: Vec<_> = if zones.len() > 1 { zones.into_iter().collect() } else { Vec::new() };
            self.what_ifs(&zones, |cluster, (name, (span, nodes))| {
                Some(Outage {
                    name: Str::clone(name),
                    span: *span,
                    disruption: disruption::fail(cluster, nodes),
                    held_by_disks: Vec::new(),
                })
            })
        })
    }

    /// The first step of a Deployment's update, if all its pods are running.
    pub fn rollout(&self, workload: &AdmittedWorkload<'_>) -> Option<&Rollout<'a>> {
        let each = || self.for_complete_workloads(|cluster, workload| disruption::roll_out(cluster, workload));
        self.cache.rollouts.get_or_init(each).get(&workload.id)
    }

    /// The pods that are left Pending when a workload, all of whose pods are running, is scaled to its autoscaler's
    /// maximum.
    pub fn pending_at_peak(&self, workload: &AdmittedWorkload<'_>) -> &[Pending<'a>] {
        let to_peak = |cluster: &mut Cluster<'a>, workload: &'a AdmittedWorkload<'a>| {
            let (usual, peak) = (workload.scale.usual()?, workload.scale.peak()?);
            let further = cluster.replicas(workload, usual, *peak - usual)?;
            Some(scale_up(cluster, further))
        };
        self.cache
            .peaks
            .get_or_init(|| self.for_complete_workloads(to_peak))
            .get(&workload.id)
            .map_or(&[], Vec::as_slice)
    }

    fn for_complete_workloads<T: Send>(
        &self,
        ask: impl Fn(&mut Cluster<'a>, &'a AdmittedWorkload<'a>) -> Option<T> + Sync,
    ) -> FxHashMap<WorkloadId, T> {
        let replicated = self.admitted.checked().filter(|workload| workload.written.is_replicated());
        let is_complete = |workload: &&AdmittedWorkload<'_>| match workload.part {
            Part::Owner => !self.lacks_pods(workload),
            _ => self.has_all_pods(workload),
        };
        let workloads: Vec<_> = replicated.filter(is_complete).collect();
        self.what_ifs(&workloads, |cluster, workload| Some((workload.id, ask(cluster, workload)?)))
            .into_iter()
            .collect()
    }

    /// Asks each question of the steady state. Each thread has one copy of it, which every answer leaves unchanged.
    fn what_ifs<Q: Sync, T: Send>(
        &self,
        questions: &[Q],
        ask: impl Fn(&mut Cluster<'a>, &Q) -> Option<T> + Sync,
    ) -> Vec<T> {
        let Some(steady) = self.simulation() else { return Vec::new() };
        let share = questions.len().div_ceil(rayon::current_num_threads()).max(64);
        let answer = |questions: &[Q]| {
            let mut cluster = steady.cluster.clone();
            Vec::from_iter(questions.iter().filter_map(|question| cluster.what_if(|cluster| ask(cluster, question))))
        };
        questions.par_chunks(share).flat_map_iter(answer).collect()
    }
}
