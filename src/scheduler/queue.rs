//! The scheduling queue: pods in order, their victims' replacements, and retries.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::cluster::Life;
use super::cycle::Cycle;
use super::plugins::{node_affinity, node_name};
use super::preemption::{Candidate, Expendable};
use super::template::TemplateId;
use super::{Cluster, NodeId, NotJudged, Pending, Placement, PodId, PodRef, Preemption, Settlement, Slot, Victim, Why};
use crate::admission::{Subject, daemon_set_targets};
use crate::limits;
use crate::manifest::{Controller, PreemptionPolicy};

/// Alike pods that wait for a node. They are made one by one, so a count in the billions costs nothing.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) template: TemplateId,
    pub(super) first: Slot,
    pub(super) count: u32,
}

/// Pods that name their node come first, then DaemonSets, then by priority, then by arrival.
type Turn = (Reverse<(bool, bool, Option<i32>)>, usize);

#[derive(Default)]
pub(super) struct Queue<'a> {
    waiting: BTreeMap<Turn, Batch>,
    arrivals: usize,
    pub settlement: Settlement<'a>,
}

impl<'a> Queue<'a> {
    pub fn push(&mut self, cluster: &Cluster<'a>, batch: Batch) {
        let template = &cluster.templates.all[batch.template];
        let rank = (
            cluster.named_node(&batch).is_some(),
            template.subject.controller().is_daemon_set(),
            template.pod.priority_value(),
        );
        self.arrivals += 1;
        self.waiting.insert((Reverse(rank), self.arrivals), batch);
    }
}

impl<'a> Cluster<'a> {
    /// `count` pods of a workload, from the ordinal `first`. None if it is not part of the simulation.
    pub fn replicas(&self, subject: &Subject<'_>, first: u32, count: u32) -> Option<Batch> {
        let first = if subject.workload.controller == Controller::None { Slot::Only } else { Slot::Ordinal(first) };
        Some(Batch { template: self.templates.current(subject.id)?, first, count })
    }

    /// The first pod of a Deployment's next revision.
    pub fn surge_pod(&self, subject: &Subject<'_>) -> Option<Batch> {
        let first = Slot::Ordinal(subject.scale.usual()?);
        Some(Batch { template: self.templates.next_revision(subject.id)?, first, count: 1 })
    }

    /// The pod that its controller makes in place of this one, if any does.
    pub fn replacement(&self, pod: PodId) -> Option<Batch> {
        let (state, subject) = (self.state(pod), self.subject_of(pod));
        let is_replaced = match subject.controller() {
            Controller::None => false,
            Controller::DaemonSet(_) => daemon_set_targets(subject.workload, self.node(state.node)),
            _ => true,
        };
        is_replaced.then(|| Batch { template: state.template, first: state.slot.clone(), count: 1 })
    }

    /// Places what can be placed. Pods that fail are tried again for as long as others succeed, since
    /// affinity may want a pod that comes later.
    pub fn settle(&mut self, batches: impl IntoIterator<Item = Batch>) -> Settlement<'a> {
        let mut queue = Queue::default();
        batches.into_iter().for_each(|batch| queue.push(self, batch));
        let mut failed: Vec<(Batch, Why, usize)> = Vec::new();
        while !queue.waiting.is_empty() {
            while let Some((turn, mut batch)) = queue.waiting.pop_first() {
                match (batch.count > 0).then(|| self.place(&batch, &mut queue)) {
                    Some(Ok(())) => {
                        (batch.first, batch.count) = (batch.first.plus(1), batch.count - 1);
                        queue.waiting.insert(turn, batch);
                    }
                    Some(Err(why)) => failed.push((batch, why, queue.settlement.placements.len())),
                    None => {}
                }
            }
            let placed = queue.settlement.placements.len();
            for (batch, ..) in failed.extract_if(.., |(.., placed_then)| *placed_then < placed) {
                queue.push(self, batch);
            }
        }
        let pending =
            |(batch, why, _): (Batch, Why, usize)| Pending { first: self.first_of(&batch), count: batch.count, why };
        Settlement { pending: failed.into_iter().map(pending).collect(), ..queue.settlement }
    }

    fn first_of(&self, batch: &Batch) -> PodRef<'a> {
        PodRef { subject: self.templates.all[batch.template].subject, slot: batch.first.clone() }
    }

    /// The node that the template itself names. An exported pod's `nodeName` is only where it last ran.
    fn named_node(&self, batch: &Batch) -> Option<&'a str> {
        let subject = self.templates.all[batch.template].subject;
        subject.pod.spec.node_name.as_ref().filter(|_| batch.first != Slot::Only).map(|name| name.as_str())
    }

    /// The one node that a DaemonSet's pod may take.
    fn pinned_node(&self, batch: &Batch) -> Option<NodeId> {
        let subject = self.templates.all[batch.template].subject;
        match &batch.first {
            Slot::Node(name) => self.find_node(name),
            _ => self.find_node(subject.pod.spec.node_name.as_ref().filter(|_| subject.controller().is_daemon_set())?),
        }
    }

    fn why_not_judged(&self, batch: &Batch) -> Option<NotJudged> {
        let template = &self.templates.all[batch.template];
        let spec = &template.pod.spec;
        match () {
            () if template.pod.size.is_none()
                || spec.unresolved.placement
                || template.subject.scale.usual().is_none() =>
            {
                Some(NotJudged::Unknown)
            }
            () if self.pods.len() >= limits::PODS => Some(NotJudged::PastLimit),
            () if self.named_node(batch).is_some() => None,
            () if !spec.scheduling_gates.is_empty() => Some(NotJudged::Gated),
            () => spec.scheduler_name.as_ref().map(|_| NotJudged::OtherScheduler),
        }
    }

    /// Finds a node for the batch's first pod: by the filters, else by preempting, else by growing a pool.
    fn place(&mut self, batch: &Batch, queue: &mut Queue<'a>) -> Result<(), Why> {
        if let Some(reason) = self.why_not_judged(batch) {
            return Err(Why::NotJudged(reason));
        }
        let templates = Arc::clone(&self.templates);
        let template = &templates.all[batch.template];
        if let Some(name) = self.named_node(batch) {
            let node = self.find_node(name).ok_or_else(|| Why::UnknownNode(name.into()))?;
            node_name::kubelet_admits(self, template, node).map_err(Why::KubeletRefuses)?;
            self.commit(batch, node, &[node], queue);
            return Ok(());
        }
        if node_affinity::names_conflict(&template.pod.spec) {
            return Err(Why::ConflictingNames);
        }
        self.refresh(batch.template);
        let mut cycle = Cycle::new(self, template, self.pinned_node(batch));
        let feasible = cycle.feasible();
        let found = match cycle.best(&feasible) {
            Some(_) if template.breaks_scoring && feasible.len() > 1 => Err(Why::ScoringFails),
            Some(node) => Ok(Candidate { node, victims: Vec::new(), reprieved: Vec::new() }),
            None => cycle.make_room(),
        };
        let is_pinned = cycle.pinned.is_some();
        match found {
            Ok(candidate) => {
                self.evict_victims(batch, &candidate, queue);
                self.commit(batch, candidate.node, &feasible, queue);
                Ok(())
            }
            Err(why) if why.census().is_some() && !is_pinned && self.grow_for(batch, queue) => Ok(()),
            Err(why) => Err(why),
        }
    }

    pub(super) fn commit(&mut self, batch: &Batch, node: NodeId, feasible: &[NodeId], queue: &mut Queue<'a>) {
        self.bind(batch.template, batch.first.clone(), node, Life::Ready);
        let traced = if self.is_tracing { feasible } else { &[] };
        queue.settlement.placements.push(Placement {
            pod: self.first_of(batch),
            node: self.node(node).name.clone(),
            is_on_new_node: false,
            feasible: traced.iter().map(|&node| self.node(node).name.clone()).collect(),
        });
    }

    fn evict_victims(&mut self, batch: &Batch, candidate: &Candidate, queue: &mut Queue<'a>) {
        if candidate.victims.is_empty() {
            return;
        }
        let describe = |&(pod, budget): &Expendable| Victim {
            pod: self.pod_ref(pod),
            budget: budget.map(|budget| self.budget(budget).budget),
        };
        queue.settlement.preemptions.push(Preemption {
            preemptor: self.first_of(batch),
            node: self.node(candidate.node).name.clone(),
            victims: candidate.victims.iter().map(describe).collect(),
            reprieved: candidate.reprieved.iter().map(describe).collect(),
        });
        for &(victim, _) in &candidate.victims {
            if let Some(replacement) = self.replacement(victim).filter(|_| self.is_live(victim)) {
                queue.push(self, replacement);
            }
            self.remove(victim);
        }
    }
}

impl Cycle<'_, '_> {
    fn make_room(&mut self) -> Result<Candidate, Why> {
        let never = self.template.pod.priority.is_some_and(|priority| priority.policy == PreemptionPolicy::Never);
        match self.preempt() {
            found if never => Err(Why::NeverPreempts { filter: self.census(), could_preempt: found.is_ok() }),
            found => found.map_err(|preemption| Why::NoNode { filter: self.census(), preemption }),
        }
    }
}
