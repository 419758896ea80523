//! Every change to a cluster. Each is journalled, so a what-if costs only what it changes.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Cluster, Life, NodeId, NodeState, PodId, PodState};
use crate::inventory::Node;
use crate::scheduler::Slot;
use crate::scheduler::gauge::TallyId;
use crate::scheduler::plugins::node_resources_fit::Load;
use crate::scheduler::template::TemplateId;
use crate::scheduler::topology::Topology;

#[derive(Clone, Debug)]
pub(super) enum Undo<'a> {
    PodAdded,
    LifeChanged(PodId, Life),
    NodeAdded,
    NodeChanged(NodeId, Box<Cow<'a, Node>>),
}

impl<'a> Cluster<'a> {
    /// Runs `trial`, and then puts everything back as it was.
    pub fn what_if<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        self.trial(trial, |_| false)
    }

    /// Runs `trial`, and keeps what it changed only if `keep` likes the result.
    pub(in crate::scheduler) fn trial<T>(
        &mut self,
        trial: impl FnOnce(&mut Self) -> T,
        keep: impl FnOnce(&T) -> bool,
    ) -> T {
        let start = self.journal.len();
        self.open_trials += 1;
        let result = trial(self);
        self.open_trials -= 1;
        if !keep(&result) {
            self.journal.split_off(start).into_iter().rev().for_each(|undo| self.undo(undo));
        } else if self.open_trials == 0 {
            self.journal.clear();
        }
        result
    }

    fn record(&mut self, undo: Undo<'a>) {
        if self.open_trials > 0 {
            self.journal.push(undo);
        }
    }

    fn undo(&mut self, undo: Undo<'a>) {
        match undo {
            Undo::PodAdded => drop(self.pods.pop()),
            Undo::LifeChanged(pod, life) => self.apply_life(pod, life),
            Undo::NodeChanged(id, node) => {
                self.nodes[id.index()].node = *node;
                self.marks.invalidate(id);
            }
            Undo::NodeAdded => {
                self.nodes.pop().and_then(|state| self.names.remove(&state.node.name));
                self.loads.pop();
                self.topologies.iter_mut().for_each(Topology::remove_last_node);
            }
        }
    }

    pub(in crate::scheduler) fn add_node(&mut self, node: Cow<'a, Node>, shape: Option<(usize, usize)>) -> NodeId {
        let id = NodeId::new(self.nodes.len());
        for (topology, key) in self.topologies.iter_mut().zip(&self.templates.keys) {
            topology.add_node(node.labels.get(key));
        }
        self.names.insert(node.name.clone(), id);
        self.loads.push(Load::of(&node, &self.templates.resources));
        self.nodes.push(NodeState { node, shape, pods: Vec::new(), ports: Vec::new(), lowest_priority: i32::MAX });
        self.note_taints(id);
        self.rooms.invalidate(id);
        self.record(Undo::NodeAdded);
        id
    }

    /// For taints and cordons. A node's labels and size must stay as they are.
    pub fn change_node(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) {
        let before = self.nodes[id.index()].node.clone();
        change(self.nodes[id.index()].node.to_mut());
        self.note_taints(id);
        self.record(Undo::NodeChanged(id, Box::new(before)));
    }

    fn note_taints(&mut self, id: NodeId) {
        self.has_soft_taints |= self.node(id).taints.iter().any(|taint| !taint.effect.repels());
        self.marks.invalidate(id);
    }

    pub(in crate::scheduler) fn bind(&mut self, template: TemplateId, slot: Slot, node: NodeId, life: Life) -> PodId {
        let pod = PodId(self.pods.len() as u32);
        self.pods.push(PodState { template, slot, node, life: Life::Gone });
        self.record(Undo::PodAdded);
        self.set_life(pod, life);
        pod
    }

    pub fn mark_not_ready(&mut self, pod: PodId) {
        if self.is_ready(pod) {
            self.set_life(pod, Life::NotReady);
        }
    }

    /// The pod is deleted, but no kubelet confirms it: it keeps its room and still repels others.
    pub fn mark_terminating(&mut self, pod: PodId) {
        if self.is_live(pod) {
            self.set_life(pod, Life::Terminating);
        }
    }

    pub fn remove(&mut self, pod: PodId) {
        self.set_life(pod, Life::Gone);
    }

    fn set_life(&mut self, pod: PodId, life: Life) {
        self.record(Undo::LifeChanged(pod, self.state(pod).life));
        self.apply_life(pod, life);
    }

    /// The one place that keeps every total in step with a pod.
    fn apply_life(&mut self, pod: PodId, life: Life) {
        let before = std::mem::replace(&mut self.pods[pod.0 as usize].life, life);
        let PodState { template: id, node, .. } = *self.state(pod);
        let templates = Arc::clone(&self.templates);
        let template = &templates.all[id];
        let change = |counts: fn(Life) -> bool| i32::from(counts(life)) - i32::from(counts(before));
        let presence = change(|life| life != Life::Gone);
        self.budgets.shift(id, change(|life| life == Life::Ready));
        self.shift_tallies(
            &template.feeds_while_live,
            node,
            change(|life| matches!(life, Life::Ready | Life::NotReady)),
        );
        self.shift_tallies(&template.feeds, node, presence);
        if presence == 0 {
            return;
        }
        self.loads[node.index()].shift(&template.demand, presence.into());
        self.rooms.invalidate(node);
        for list in [&mut self.nodes[node.index()].pods, &mut self.by_template[id]] {
            match list.binary_search(&pod) {
                Ok(index) => drop(list.remove(index)),
                Err(index) => list.insert(index, pod),
            }
        }
        let state = &mut self.nodes[node.index()];
        let arrivals = if presence > 0 { std::slice::from_ref(&pod) } else { state.pods.as_slice() };
        if presence < 0 {
            (state.ports, state.lowest_priority) = (Vec::new(), i32::MAX);
        }
        for template in arrivals.iter().map(|pod| &templates.all[self.pods[pod.0 as usize].template]) {
            state.ports.extend_from_slice(&template.ports);
            state.lowest_priority = state.lowest_priority.min(template.pod.priority_value().unwrap_or(i32::MAX));
        }
    }

    fn shift_tallies(&mut self, tallies: &[TallyId], node: NodeId, change: i32) {
        for &tally in tallies.iter().filter(|_| change != 0) {
            let pods = self.tallies[tally].entry(node).or_default();
            *pods = pods.saturating_add_signed(change);
            if *pods == 0 {
                self.tallies[tally].remove(&node);
            }
        }
    }
}
