//! The state of a simulated cluster. Every change is journalled, so a what-if costs only what it changes.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::budgets::Budgets;
use super::gauge::{KeyId, TallyId};
use super::marks::Mark;
use super::plugins::image_locality::Images;
use super::plugins::node_resources_fit::{Load, Room};
use super::table::Table;
use super::template::{Template, TemplateId, Templates};
use super::topology::Topology;
use super::{PodRef, Slot};
use crate::admission::{Subject, SubjectId, World};
use crate::inventory::Node;
use crate::manifest::{HostPort, ResourceName};
use crate::source::Str;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub(super) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbered in order of start, which is how preemption ranks pods of equal priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    Ready,
    NotReady,
    Terminating,
    Gone,
}

#[derive(Clone, Debug)]
pub(super) struct PodState {
    pub template: TemplateId,
    pub slot: Slot,
    pub node: NodeId,
    pub life: Life,
}

#[derive(Clone, Debug)]
pub(super) struct NodeState<'a> {
    pub node: Cow<'a, Node>,
    /// The pool that can grow by more like it, and its shape there.
    pub shape: Option<(usize, usize)>,
    pub pods: Vec<PodId>,
    pub ports: Vec<HostPort>,
    /// Of the pods on it whose priority is known.
    pub lowest_priority: i32,
}

#[derive(Clone, Debug)]
enum Undo<'a> {
    PodAdded,
    LifeChanged(PodId, Life),
    NodeAdded,
    NodeChanged(NodeId, Box<Cow<'a, Node>>),
}

#[derive(Clone, Debug)]
pub struct Cluster<'a> {
    pub world: &'a World<'a>,
    pub(super) templates: Arc<Templates<'a>>,
    pub(super) images: Arc<Images<'a>>,
    pub(super) nodes: Vec<NodeState<'a>>,
    pub(super) loads: Vec<Load>,
    pub(super) pods: Vec<PodState>,
    pub(super) budgets: Budgets<'a>,
    /// Whether any node has had a `PreferNoSchedule` taint.
    pub(super) has_soft_taints: bool,
    pub(super) is_tracing: bool,
    names: FxHashMap<Str, NodeId>,
    topologies: Vec<Topology>,
    tallies: Vec<FxHashMap<NodeId, u32>>,
    by_template: Vec<Vec<PodId>>,
    marks: Table<Mark>,
    rooms: Table<Room>,
    journal: Vec<Undo<'a>>,
    open_trials: usize,
}

impl<'a> Cluster<'a> {
    /// The inventory's nodes, with nothing on them.
    pub(super) fn empty(world: &'a World<'a>, is_tracing: bool) -> Self {
        let inventory = world.bundle.inventory;
        let templates = Templates::compile(world);
        let mut cluster = Self {
            world,
            images: Arc::new(Images::of(&inventory.nodes)),
            nodes: Vec::new(),
            loads: Vec::new(),
            pods: Vec::new(),
            budgets: Budgets::of(world, &templates),
            has_soft_taints: false,
            is_tracing,
            names: FxHashMap::default(),
            topologies: vec![Topology::default(); templates.keys.len()],
            tallies: vec![FxHashMap::default(); templates.tallies],
            by_template: vec![Vec::new(); templates.all.len()],
            marks: Table::new(templates.classes),
            rooms: Table::new(templates.sizes),
            journal: Vec::new(),
            open_trials: 0,
            templates: Arc::new(templates),
        };
        for node in &inventory.nodes {
            cluster.add_node(Cow::Borrowed(node), None);
        }
        for (index, pool) in inventory.pools.iter().enumerate() {
            for (shape, ordinal) in pool.initial_shapes().zip(1..) {
                if let Some(id) = cluster.find_node(&pool.node_name(ordinal)) {
                    cluster.nodes[id.index()].shape = Some((index, shape));
                }
            }
        }
        cluster
    }

    pub fn node_ids(&self) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()].node
    }

    pub fn find_node(&self, name: &str) -> Option<NodeId> {
        self.names.get(name).copied()
    }

    /// The pods that hold room on the node, in order of start.
    pub fn pods_on(&self, node: NodeId) -> &[PodId] {
        &self.nodes[node.index()].pods
    }

    /// The pods of a workload's current revision that are on a node, in order of start.
    pub fn pods_of(&self, subject: SubjectId) -> &[PodId] {
        self.templates.current(subject).map_or(&[], |template| &self.by_template[template])
    }

    /// What the pods on a node request, in the scheduler's unit. Resources that none asks for are left out.
    pub fn requested(&self, node: NodeId) -> impl Iterator<Item = (&ResourceName, i64)> {
        let load = &self.loads[node.index()];
        self.templates
            .resources
            .iter()
            .enumerate()
            .map(|(id, name)| (name, load.used(id)))
            .filter(|(_, used)| *used != 0)
    }

    pub(super) fn state(&self, pod: PodId) -> &PodState {
        &self.pods[pod.0 as usize]
    }

    pub(super) fn template_of(&self, pod: PodId) -> &Template<'a> {
        &self.templates.all[self.state(pod).template]
    }

    pub fn subject_of(&self, pod: PodId) -> &'a Subject<'a> {
        self.template_of(pod).subject
    }

    pub fn pod_ref(&self, pod: PodId) -> PodRef<'a> {
        PodRef { subject: self.subject_of(pod), slot: self.state(pod).slot.clone() }
    }

    pub fn node_of(&self, pod: PodId) -> NodeId {
        self.state(pod).node
    }

    pub fn is_ready(&self, pod: PodId) -> bool {
        self.state(pod).life == Life::Ready
    }

    /// Whether it is neither terminating nor gone.
    pub fn is_live(&self, pod: PodId) -> bool {
        matches!(self.state(pod).life, Life::Ready | Life::NotReady)
    }

    pub(super) fn topology(&self, key: KeyId) -> &Topology {
        &self.topologies[key]
    }

    pub(super) fn tally(&self, tally: TallyId) -> impl Iterator<Item = (NodeId, u32)> {
        self.tallies[tally].iter().map(|(&node, &pods)| (node, pods))
    }

    /// Brings [`marks`](Self::marks) and [`rooms`](Self::rooms) up to date for a template.
    pub(super) fn refresh(&mut self, template: TemplateId) {
        let (template, nodes) = (&self.templates.all[template], &self.nodes);
        let scoring = self.world.bundle.settings.scoring;
        self.marks.refresh(template.class, nodes.len(), |id| Mark::of(&template.pod.spec, &nodes[id.index()].node));
        self.rooms
            .refresh(template.size, nodes.len(), |id| Room::of(&self.loads[id.index()], &template.demand, scoring));
    }

    pub(super) fn marks(&self, template: &Template<'_>) -> &[Mark] {
        self.marks.row(template.class)
    }

    pub(super) fn rooms(&self, template: &Template<'_>) -> &[Room] {
        self.rooms.row(template.size)
    }

    /// Runs `trial`, and then puts everything back as it was.
    pub fn what_if<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        self.trial(trial, |_| false)
    }

    /// Runs `trial`, and keeps what it changed only if `keep` likes the result.
    pub(super) fn trial<T>(&mut self, trial: impl FnOnce(&mut Self) -> T, keep: impl FnOnce(&T) -> bool) -> T {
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

    pub(super) fn add_node(&mut self, node: Cow<'a, Node>, shape: Option<(usize, usize)>) -> NodeId {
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

    pub(super) fn bind(&mut self, template: TemplateId, slot: Slot, node: NodeId, life: Life) -> PodId {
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
