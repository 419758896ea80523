//! The scheduling queue: takes pods in order, finds each a node, and retries those that failed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::autoscaler::{self, Growth, NewNode};
use super::cycle::Cycle;
use super::packing;
use super::plugins::{node_affinity, volume_binding};
use super::preemption::{Candidate, PotentialVictim};
use super::result::named_node;
use super::template::TemplateId;
use super::{
    Batch, Cluster, KubeletRejection, Lifecycle, NodeId, NotJudged, Pending, PendingReason, Placement, PodRef,
    PreFilterReason, Preemption, SchedulingResult, Slot, Victim,
};
use crate::inventory::{Node, Pool};
use crate::limits;
use crate::manifest::ResourceName;

/// Pods that name their node come first, then DaemonSets, then by priority, then by arrival.
type QueueOrder = (Reverse<(bool, bool, Option<i32>)>, usize);

/// Places what can be placed, and adds to `result`. The pods that it has as Pending queue again, ahead of `batches`.
pub fn schedule<'a>(cluster: &mut Cluster<'a>, result: &mut SchedulingResult<'a>, batches: Vec<Batch>) {
    let again = |Pending { first, count, .. }: Pending<'_>| {
        Some(Batch::new(cluster.templates.current(first.workload.id)?, first.slot, count))
    };
    let batches: Vec<_> = result.pending.drain(..).filter_map(again).chain(batches).collect();
    let mut new = if cluster.admitted.bundle.inventory.has_limits() {
        run_within_limits(cluster, &batches)
    } else {
        run(cluster, &batches, Growth::Smallest)
    };
    result.placements.append(&mut new.placements);
    result.preemptions.append(&mut new.preemptions);
    result.pending = new.pending;
}

fn run<'a>(cluster: &mut Cluster<'a>, batches: &[Batch], growth: Growth) -> SchedulingResult<'a> {
    let mut result = SchedulingResult::default();
    let mut queue = Queue { cluster, result: &mut result, waiting: BTreeMap::new(), arrivals: 0, growth };
    batches.iter().for_each(|batch| queue.push(batch.clone()));
    queue.run();
    result
}

/// Small nodes use up a pool's limits sooner than large ones, so if pods are left over, large ones get a try.
fn run_within_limits<'a>(cluster: &mut Cluster<'a>, batches: &[Batch]) -> SchedulingResult<'a> {
    let left = |result: &SchedulingResult<'_>| -> u64 {
        result.pending.iter().filter(|pending| pending.is_judged()).map(|pending| u64::from(pending.count)).sum()
    };
    let small = cluster.trial(|cluster| run(cluster, batches, Growth::Smallest), |result| left(result) == 0);
    if left(&small) == 0 {
        return small;
    }
    let is_better = |result: &SchedulingResult<'_>| left(result) < left(&small);
    let large = cluster.trial(|cluster| run(cluster, batches, Growth::Roomiest), is_better);
    let mut best = if is_better(&large) { large } else { run(cluster, batches, Growth::Smallest) };
    packing::withdraw_verdicts(cluster, &mut best.pending);
    best
}

struct Queue<'q, 'a> {
    cluster: &'q mut Cluster<'a>,
    result: &'q mut SchedulingResult<'a>,
    waiting: BTreeMap<QueueOrder, Batch>,
    arrivals: usize,
    growth: Growth,
}

impl<'a> Queue<'_, 'a> {
    fn push(&mut self, batch: Batch) {
        let workload = self.cluster.templates.all[batch.template].workload;
        let rank =
            (named_node(workload).is_some(), workload.controller().is_daemon_set(), workload.pod.priority_value());
        self.arrivals += 1;
        self.waiting.insert((Reverse(rank), self.arrivals), batch);
    }

    /// Pods that fail are tried again for as long as others succeed, since affinity may want a pod that comes later.
    fn run(mut self) {
        let mut failed: Vec<(Batch, PendingReason, usize)> = Vec::new();
        while !self.waiting.is_empty() {
            // Once a pod has failed, the rest of its template wait for the next round without being tried.
            let mut first_failures: FxHashMap<TemplateId, usize> = FxHashMap::default();
            while let Some((order, mut batch)) = self.waiting.pop_first() {
                if batch.count == 0 {
                    continue;
                } else if let Some(&first) = first_failures.get(&batch.template) {
                    failed.push((batch, failed[first].1.clone(), failed[first].2));
                } else if let Err(why) = self.place(&batch) {
                    if let Some(alike) = self.cluster.pods_with_like_claims(&batch) {
                        let rest = Batch::new(batch.template, batch.first.plus(alike), batch.count - alike);
                        self.waiting.insert(order, rest);
                        batch.count = alike;
                    } else if matches!(batch.first, Slot::Ordinal(_)) {
                        first_failures.insert(batch.template, failed.len());
                    }
                    failed.push((batch, why, self.result.placements.len()));
                } else {
                    (batch.first, batch.count) = (batch.first.plus(1), batch.count - 1);
                    self.waiting.insert(order, batch);
                }
            }
            let placed = self.result.placements.len();
            for (batch, ..) in failed.extract_if(.., |(.., placed_then)| *placed_then < placed) {
                self.push(batch);
            }
        }
        for (batch, why, _) in failed {
            self.result.pending.push(Pending { first: self.first_of(&batch), count: batch.count, why });
        }
    }

    fn first_of(&self, batch: &Batch) -> PodRef<'a> {
        PodRef { workload: self.cluster.templates.all[batch.template].workload, slot: batch.first.clone() }
    }

    /// Also true if the batch alone is bound to pass the limit, since finding that out pod by pod takes minutes.
    fn is_past_limit(&self, batch: &Batch) -> bool {
        let inventory = self.cluster.admitted.bundle.inventory;
        let slots =
            |node: &Node, nodes: u32| node.offers(&ResourceName::Pods).unwrap_or(0).saturating_mul(nodes.into());
        let further =
            |pool: &Pool| pool.shapes.first().map_or(0, |s| slots(&s.node, (pool.max - pool.min).min(limits::NODES)));
        let all = inventory.nodes.iter().map(|node| slots(node, 1)).chain(inventory.pools.iter().map(further));
        self.cluster.pods_bound() >= limits::PODS
            || (batch.count as usize > limits::PODS && all.fold(0, i64::saturating_add) > limits::PODS as i64)
    }

    /// Finds a node for the batch's first pod: by the filters, else by preempting, else by growing a pool.
    fn place(&mut self, batch: &Batch) -> Result<(), PendingReason> {
        let pod = self.first_of(batch);
        let spec = &pod.workload.pod.spec;
        if let Some(reason) = NotJudged::of(pod.workload, self.cluster.admitted)
            .or(self.is_past_limit(batch).then_some(NotJudged::PastLimit))
        {
            return Err(PendingReason::NotJudged(reason));
        }
        if let Some(name) = named_node(pod.workload) {
            return self.place_by_name(batch, name);
        }
        if node_affinity::names_conflict(spec) {
            return Err(PendingReason::pre_filter(PreFilterReason::ConflictingNames, pod.workload, self.cluster));
        }
        let (template, replica) =
            (&self.cluster.templates.all[batch.template], self.cluster.next_replica(batch.template, &batch.first));
        if let Some(rejection) = volume_binding::reject(&self.cluster.admitted.storage, template, replica) {
            return Err(PendingReason::pre_filter(PreFilterReason::Claim(rejection), pod.workload, self.cluster));
        }
        let pinned = pod.pinned_node().and_then(|name| self.cluster.find_node(name));
        let nominated = batch.nominated_node.as_ref().and_then(|name| self.cluster.find_node(name));
        let mut cycle = Cycle::start(self.cluster, batch.template, &batch.first, pinned);
        let feasible = cycle.feasible();
        let found = match nominated.filter(|node| feasible.contains(node)).or_else(|| cycle.best(&feasible)) {
            Some(_) if feasible.len() > 1 && node_affinity::breaks_scoring(spec) => {
                return Err(PendingReason::ScoringFails);
            }
            Some(node) => Some(Candidate { node, victims: Vec::new(), reprieved: Vec::new() }),
            None => cycle.preempt(),
        };
        drop(cycle);
        if let Some(candidate) = found {
            self.evict_victims(pod, &candidate);
            self.commit(batch, candidate.node, &feasible);
        } else if pinned.is_none()
            && let Some(NewNode { id, daemon_pods: (bound, unbound) }) =
                autoscaler::grow(self.cluster, batch, self.growth)
        {
            self.commit(batch, id, &[]);
            bound.iter().for_each(|pod| self.record(pod, id, &[id]));
            unbound.into_iter().for_each(|pod| self.push(pod));
        } else {
            return Err(Cycle::start_unscored(self.cluster, batch.template, &batch.first, pinned).pending_reason());
        }
        Ok(())
    }

    fn place_by_name(&mut self, batch: &Batch, name: &str) -> Result<(), PendingReason> {
        let id = self.cluster.find_node(name).ok_or_else(|| PendingReason::UnknownNode(name.into()))?;
        let (template, info) = (&self.cluster.templates.all[batch.template], &self.cluster.nodes[id.index()]);
        let (short, port) = (self.cluster.shortages(template, info), info.taken_port(&template.ports));
        if let Some(rejection) = KubeletRejection::of(&template.pod.spec, &info.node, short, port.is_some()) {
            return Err(PendingReason::KubeletRejects(rejection));
        }
        self.commit(batch, id, &[id]);
        Ok(())
    }

    fn commit(&mut self, batch: &Batch, node: NodeId, feasible: &[NodeId]) {
        self.cluster.bind(batch, node, Lifecycle::Ready);
        self.record(batch, node, feasible);
    }

    fn record(&mut self, batch: &Batch, node: NodeId, feasible: &[NodeId]) {
        let name = |&node: &NodeId| self.cluster.node(node).name.clone();
        let feasible = if self.cluster.is_tracing { feasible.iter().map(name).collect() } else { Vec::new() };
        self.result.placements.push(Placement { pod: self.first_of(batch), node: name(&node), feasible });
    }

    fn evict_victims(&mut self, preemptor: PodRef<'a>, candidate: &Candidate) {
        if candidate.victims.is_empty() {
            return;
        }
        let describe = |&(pod, budget): &PotentialVictim| Victim {
            pod: self.cluster.pod_ref(pod),
            budget: budget.map(|budget| self.cluster.budgets.status(budget).budget),
        };
        self.result.preemptions.push(Preemption {
            preemptor,
            node: self.cluster.node(candidate.node).name.clone(),
            victims: candidate.victims.iter().map(describe).collect(),
            reprieved: candidate.reprieved.iter().map(describe).collect(),
        });
        for &(victim, _) in &candidate.victims {
            if self.cluster.is_live(victim) {
                self.cluster.replacement(victim).into_iter().for_each(|replacement| self.push(replacement));
            }
            self.cluster.set_lifecycle(victim, Lifecycle::Gone);
        }
    }
}
