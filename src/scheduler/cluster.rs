//! The state of a simulated cluster. Each change is journalled, so a what-if costs only what it changes.

use std::sync::{Arc, OnceLock};

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::autoscaler::Shapes;
use super::budgets::Budgets;
use super::node_info::{NodeCache, NodeInfo, NodeMatch, ResourceScore};
use super::plugins::volume_binding::VolumeBinding;
use super::resources::{NodeResources, PodRequests};
use super::template::{Template, TemplateId, Templates};
use super::topology::{DomainCounter, DomainCounts, TallyId, Topology};
use super::volumes::{ClaimKey, PodVolumes, Replica, VolumeState, shift_count};
use super::{BudgetStatus, FreeCapacity, NodeId, PodId, PodRef, Readiness, Slot, free};
use crate::admission::storage::AdmittedClaim;
use crate::admission::{AdmittedBundle, AdmittedWorkload, Part, WorkloadId, daemon_set_targets};
use crate::features::Features;
use crate::held::Held;
use crate::inventory::Node;
use crate::manifest::{Controller, ResourceName, Taint, keys};
use crate::source::Str;

/// Pods of one template that wait for a node. They are made one by one, so a count in the billions costs nothing.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) template: TemplateId,
    pub(super) first: Slot,
    pub(super) count: u32,
    /// The node to take if it is feasible, whatever the scores.
    pub(super) nominated_node: Option<Str>,
}

impl Batch {
    pub(super) fn new(template: TemplateId, first: Slot, count: u32) -> Self {
        Self { template, first, count, nominated_node: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    Ready,
    NotReady,
    /// Deleted, but no kubelet has confirmed it: it keeps its room and still repels others.
    Terminating,
    Gone,
}

#[derive(Clone, Debug)]
struct PodState {
    template: TemplateId,
    slot: Slot,
    node: NodeId,
    life: Lifecycle,
}

#[derive(Clone, Debug)]
enum Undo<'a> {
    PodAdded,
    PodChanged(PodId, Lifecycle),
    ClaimBound(ClaimKey),
    NodeAdded,
    NodeChanged(NodeId, Held<'a, Node>),
}

#[derive(Clone, Debug)]
pub struct Cluster<'a> {
    pub admitted: &'a AdmittedBundle<'a>,
    pub(super) templates: Arc<Templates<'a>>,
    /// For each name of an image, its size and the nodes that hold it.
    pub(super) images: Arc<FxHashMap<&'a str, (i64, Vec<NodeId>)>>,
    pub(super) nodes: Vec<NodeInfo<'a>>,
    pub(super) shapes: Arc<OnceLock<Shapes>>,
    /// For each pool, how many nodes it has of each of its shapes.
    pub(super) pool_nodes: Vec<FxHashMap<usize, u32>>,
    pub(super) topologies: Vec<Topology>,
    pub(super) matches: NodeCache<NodeMatch>,
    pub(super) resource_scores: NodeCache<ResourceScore>,
    /// Whether any node has had a `PreferNoSchedule` taint.
    pub(super) has_soft_taints: bool,
    pub(super) is_tracing: bool,
    pub(super) volumes: VolumeState<'a>,
    /// Kept only while a what-if is watched.
    pub readiness: Option<Readiness>,
    names: FxHashMap<Str, NodeId>,
    deleted_nodes: usize,
    pods: Vec<PodState>,
    pub(super) budgets: Budgets<'a>,
    tallies: Vec<FxHashMap<NodeId, u32>>,
    by_template: Vec<Vec<PodId>>,
    journal: Vec<Undo<'a>>,
    open_trials: usize,
}

impl<'a> Cluster<'a> {
    /// The inventory's nodes, with nothing on them.
    pub(super) fn empty(admitted: &'a AdmittedBundle<'a>, is_tracing: bool) -> Self {
        let inventory = admitted.bundle.inventory;
        let templates = Templates::compile(admitted);
        let mut images = FxHashMap::default();
        for (index, node) in inventory.nodes.iter().enumerate() {
            for (name, size) in &node.images {
                images.entry(name.as_str()).or_insert((*size, Vec::new())).1.push(NodeId::new(index));
            }
        }
        let mut cluster = Self {
            admitted,
            images: Arc::new(images),
            nodes: Vec::new(),
            shapes: Arc::default(),
            pool_nodes: vec![FxHashMap::default(); inventory.pools.len()],
            pods: Vec::new(),
            budgets: Budgets::of(admitted, &templates),
            has_soft_taints: false,
            is_tracing,
            volumes: VolumeState::default(),
            readiness: None,
            names: FxHashMap::default(),
            deleted_nodes: 0,
            topologies: vec![Topology::default(); templates.keys.len()],
            tallies: vec![FxHashMap::default(); templates.tallies],
            by_template: vec![Vec::new(); templates.all.len()],
            matches: NodeCache::new(templates.classes),
            resource_scores: NodeCache::new(templates.sizes),
            journal: Vec::new(),
            open_trials: 0,
            templates: Arc::new(templates),
        };
        for node in &inventory.nodes {
            cluster.add_node(Held::Shared(node), None);
        }
        for (index, pool) in inventory.pools.iter().enumerate() {
            for (shape, ordinal) in pool.initial_shapes().zip(1..) {
                if let Some(id) = cluster.find_node(&pool.node_name(ordinal)) {
                    cluster.set_shape(id, Some((index, shape)));
                }
            }
        }
        cluster
    }

    pub fn features(&self) -> Features {
        self.admitted.bundle.features
    }

    pub fn node_ids(&self) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    /// As [`node_ids`](Self::node_ids), without the nodes that an upgrade has deleted.
    pub fn present_nodes(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes.iter().filter(|info| !info.is_deleted).map(|info| info.id)
    }

    /// How many nodes are present.
    pub fn node_count(&self) -> usize {
        self.nodes.len() - self.deleted_nodes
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
    pub fn pods_of(&self, workload: WorkloadId) -> &[PodId] {
        self.templates.current(workload).map_or(&[], |template| &self.by_template[template])
    }

    /// As [`pods_of`](Self::pods_of), but for an exported workload the live pods of the snapshot that stand for it.
    pub fn replicas_of(&self, workload: &AdmittedWorkload<'_>) -> Vec<PodId> {
        if workload.part != Part::Owner {
            return self.pods_of(workload.id).to_vec();
        }
        let exported = self.admitted.exported_pods(workload.id).iter().flat_map(|&pod| self.pods_of(pod));
        let mut pods: Vec<_> = exported.copied().filter(|&pod| self.is_live(pod)).collect();
        pods.sort_unstable();
        pods
    }

    /// What the pods on a node request, in the scheduler's unit. Resources that none asks for are left out.
    pub fn requests_on(&self, node: NodeId) -> impl Iterator<Item = (&ResourceName, i64)> {
        let used = move |id| self.nodes[node.index()].resources.meter(id).used;
        self.templates.resources.iter().zip((0..).map(used)).filter(|(_, used)| *used != 0)
    }

    pub fn requested(&self, node: NodeId, name: &ResourceName) -> i64 {
        self.requests_on(node).find(|(known, _)| *known == name).map_or(0, |(_, used)| used)
    }

    pub fn free_capacity(&self, nodes: impl Iterator<Item = NodeId>, name: &ResourceName) -> FreeCapacity {
        let mut capacity = FreeCapacity::default();
        for node in nodes {
            let free = free(self.node(node), name, self.requested(node, name)).unwrap_or(0);
            capacity.total = capacity.total.saturating_add(free);
            capacity.most_on_one_node = capacity.most_on_one_node.max(free);
            capacity.largest_allocatable = capacity.largest_allocatable.max(self.node(node).allocatable.count(name));
        }
        capacity
    }

    /// The resources of which the node has too little for a pod of the template.
    pub(super) fn shortages<'c>(
        &'c self,
        pod: &Template<'_>,
        node: &NodeInfo<'_>,
    ) -> impl Iterator<Item = &'c ResourceName> {
        node.resources.shortages(&pod.requests).map(|id| &self.templates.resources[id])
    }

    fn state(&self, pod: PodId) -> &PodState {
        &self.pods[pod.0 as usize]
    }

    pub(super) fn template_id(&self, pod: PodId) -> TemplateId {
        self.state(pod).template
    }

    pub(super) fn template_of(&self, pod: PodId) -> &Template<'a> {
        &self.templates.all[self.state(pod).template]
    }

    pub fn workload_of(&self, pod: PodId) -> &'a AdmittedWorkload<'a> {
        self.template_of(pod).workload
    }

    pub fn pod_ref(&self, pod: PodId) -> PodRef<'a> {
        PodRef { workload: self.workload_of(pod), slot: self.state(pod).slot.clone() }
    }

    pub fn node_of(&self, pod: PodId) -> NodeId {
        self.state(pod).node
    }

    pub fn lifecycle(&self, pod: PodId) -> Lifecycle {
        self.state(pod).life
    }

    /// Whether it is neither terminating nor gone.
    pub fn is_live(&self, pod: PodId) -> bool {
        matches!(self.state(pod).life, Lifecycle::Ready | Lifecycle::NotReady)
    }

    /// How many pods have been bound so far, those that have gone included.
    pub(super) fn pods_bound(&self) -> usize {
        self.pods.len()
    }

    /// `count` pods of a workload, from the ordinal `first`. None if it is not part of the simulation.
    pub fn replicas(&self, workload: &AdmittedWorkload<'_>, first: u32, count: u32) -> Option<Batch> {
        let first = if workload.written.controller == Controller::None { Slot::Only } else { Slot::Ordinal(first) };
        Some(Batch::new(self.templates.current(workload.id)?, first, count))
    }

    /// The first pod of a Deployment's next revision.
    pub fn surge_pod(&self, workload: &AdmittedWorkload<'_>) -> Option<Batch> {
        let first = Slot::Ordinal(workload.scale.usual()?);
        Some(Batch::new(self.templates.next_revision(workload.id)?, first, 1))
    }

    /// The pod that its controller makes in place of this one, if any does.
    pub fn replacement(&self, pod: PodId) -> Option<Batch> {
        let (state, workload) = (self.state(pod), self.workload_of(pod));
        let is_replaced = match workload.controller() {
            Controller::None => false,
            Controller::DaemonSet(_) => daemon_set_targets(workload.written, self.node(state.node)),
            _ => true,
        };
        is_replaced.then(|| Batch::new(state.template, state.slot.clone(), 1))
    }

    /// The pods that DaemonSets make for a node.
    pub(super) fn daemon_pods(&self, node: &Node) -> Vec<Batch> {
        let targets = |&&id: &&TemplateId| daemon_set_targets(self.templates.all[id].workload.written, node);
        let pod = |&template: &TemplateId| Batch::new(template, Slot::Node(node.name.clone()), 1);
        self.templates.daemon_sets.iter().filter(targets).map(pod).collect()
    }

    pub fn budgets(&self) -> Vec<BudgetStatus<'a>> {
        self.budgets.statuses()
    }

    /// Has the budgets go by these numbers of replicas. No what-if undoes it.
    pub fn rescale_budgets(&mut self, scaled: &FxHashMap<WorkloadId, u32>) {
        self.budgets.rescale(self.admitted, &self.templates, scaled);
    }

    /// The budgets that select a pod.
    pub fn budgets_of(&self, pod: PodId) -> Vec<BudgetStatus<'a>> {
        self.budgets.selecting(self.state(pod).template)
    }

    /// Counts the pods on the nodes that pass `is_counted`, by domain.
    pub(super) fn count<'c>(
        &'c self,
        counter: &'c DomainCounter,
        is_counted: impl Fn(NodeId) -> bool,
    ) -> DomainCounts<'c> {
        let topology = &self.topologies[counter.key];
        let mut counts = DomainCounts { counter, topology, counts: vec![0; topology.size()], total: 0 };
        for &(tally, weight) in &counter.sources {
            for (&node, &pods) in self.tallies[tally].iter().filter(|&(&node, _)| is_counted(node)) {
                counts.add(node, i64::from(weight) * i64::from(pods));
            }
        }
        counts
    }

    /// Runs `trial`, and then puts everything back as it was.
    pub fn what_if<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        self.trial(trial, |_| false)
    }

    /// Runs `trial`, and keeps what it changed only if `keep` returns true for the result.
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
            Undo::PodAdded => {
                self.pods.pop();
                self.volumes.forget_pod(PodId(self.pods.len() as u32));
            }
            Undo::ClaimBound(claim) => self.volumes.unbind_claim(&self.admitted.storage.volumes, claim),
            Undo::PodChanged(pod, life) => self.apply_lifecycle(pod, life),
            Undo::NodeChanged(id, node) => {
                self.nodes[id.index()].node = node;
                self.matches.invalidate(id);
            }
            Undo::NodeAdded => {
                self.set_shape(NodeId::new(self.nodes.len() - 1), None);
                self.nodes.pop().and_then(|state| self.names.remove(&state.node.name));
                self.topologies.iter_mut().for_each(Topology::remove_last_node);
            }
        }
    }

    pub(super) fn add_node(&mut self, node: Held<'a, Node>, shape: Option<(usize, usize)>) -> NodeId {
        let id = NodeId::new(self.nodes.len());
        for (topology, key) in self.topologies.iter_mut().zip(&self.templates.keys) {
            topology.add_node(node.labels.get(key));
        }
        self.names.insert(node.name.clone(), id);
        let mut resources = NodeResources::of(&node, &self.templates.resources, &self.admitted.policies.device_classes);
        for agent in self.admitted.agents_on(&node) {
            resources.shift(&PodRequests::of_agent(agent, &self.templates.resources), 1);
        }
        self.nodes.push(NodeInfo { id, resources, ..NodeInfo::detached(node) });
        self.set_shape(id, shape);
        self.note_taints(id);
        self.resource_scores.invalidate(id);
        self.record(Undo::NodeAdded);
        id
    }

    /// Returns the pool and the shape that the node had.
    fn set_shape(&mut self, id: NodeId, shape: Option<(usize, usize)>) -> Option<(usize, usize)> {
        let before = std::mem::replace(&mut self.nodes[id.index()].shape, shape);
        before.into_iter().for_each(|(pool, shape)| shift_count(&mut self.pool_nodes[pool], shape, -1));
        shape.into_iter().for_each(|(pool, shape)| shift_count(&mut self.pool_nodes[pool], shape, 1));
        before
    }

    /// Adds a node like `old` under another name, with a pod like each of `copied`, and returns the pods that
    /// DaemonSets make for it. It takes the old one's place in its pool. No what-if undoes it.
    pub fn add_replacement(&mut self, old: NodeId, copied: &[PodId]) -> Vec<Batch> {
        let mut node = Box::new(self.node(old).clone());
        while self.names.contains_key(&node.name) {
            node.name = format_compact!("{}-new", node.name);
        }
        node.labels.set(keys::HOSTNAME, &node.name, node.span);
        node.taints.retain(|taint| !Taint::is_node_condition(&taint.key));
        (node.cordon, node.images) = (None, Vec::new());
        let (slot, shape) = (Slot::Node(node.name.clone()), self.set_shape(old, None));
        let id = self.add_node(Held::Own(node), shape);
        self.nodes[id.index()].replaces = Some(self.node(old).name.clone());
        for &pod in copied {
            self.bind(&Batch::new(self.state(pod).template, slot.clone(), 1), id, Lifecycle::Ready);
        }
        self.daemon_pods(self.node(id))
    }

    /// For a node that holds no pod. No what-if undoes it.
    pub fn delete_node(&mut self, id: NodeId) {
        self.nodes[id.index()].is_deleted = true;
        self.deleted_nodes += 1;
        self.names.remove(&self.nodes[id.index()].node.name);
        self.topologies.iter_mut().for_each(|topology| topology.forget_node(id));
        self.matches.invalidate(id);
    }

    /// For taints and cordons. A node's labels and size must stay as they are.
    pub fn change_node(&mut self, id: NodeId, change: impl FnOnce(&mut Node)) {
        let mut node = Box::new(self.node(id).clone());
        change(&mut node);
        let before = std::mem::replace(&mut self.nodes[id.index()].node, Held::Own(node));
        self.note_taints(id);
        self.record(Undo::NodeChanged(id, before));
    }

    fn note_taints(&mut self, id: NodeId) {
        self.has_soft_taints |= self.node(id).taints.iter().any(|taint| !taint.effect.repels());
        self.matches.invalidate(id);
    }

    /// The pod of that slot, if it is the next to be bound.
    pub(super) fn next_replica(&self, template: TemplateId, slot: &Slot) -> Replica {
        Replica::new(slot, self.by_template[template].len(), PodId(self.pods.len() as u32))
    }

    /// How many pods, from the first of the batch on, have claims that stand alike. None unless each has its own.
    pub(super) fn pods_with_like_claims(&self, batch: &Batch) -> Option<u32> {
        let (storage, workload) = (&self.admitted.storage, self.templates.all[batch.template].workload.id);
        let Slot::Ordinal(first) = batch.first else { return None };
        let alike =
            |distinct: Option<u32>| distinct.map_or(batch.count, |ordinal| (ordinal - first).clamp(1, batch.count));
        storage.distinct_ordinals(workload, first).map(|mut ordinals| alike(ordinals.next())).min()
    }

    /// The claim of the pod whose volume one node at a time can attach, and a pod on another node has.
    pub fn claim_attached_elsewhere(&self, pod: PodId, others: &[PodId]) -> Option<&'a AdmittedClaim<'a>> {
        let (storage, claims) = (&self.admitted.storage, &self.volumes.of_pod(pod)?.claims);
        let elsewhere = others.iter().filter(|&&other| self.node_of(other) != self.node_of(pod));
        let held = elsewhere.filter_map(|&other| self.volumes.of_pod(other)).flat_map(|volumes| &volumes.claims);
        held.filter(|key| claims.contains(key) && !storage.is_unused(self.workload_of(pod).id, key.id))
            .map(|key| storage.claim(key.id))
            .find(|claim| storage.serves_one_node(claim))
    }

    /// Of the pods with the batch's template that are on a node, the one that came last.
    pub fn newest_pod_of(&self, batch: &Batch) -> Option<PodId> {
        self.by_template[batch.template].last().copied()
    }

    /// Binds the first pod of the batch, and with it those of its claims that are unbound.
    pub(super) fn bind(&mut self, batch: &Batch, node: NodeId, life: Lifecycle) {
        self.bind_replica(batch, self.next_replica(batch.template, &batch.first), node, life);
    }

    /// As [`bind`](Self::bind), for a pod that is on its node from the start.
    pub(super) fn bind_existing(&mut self, batch: &Batch, node: NodeId, life: Lifecycle) {
        self.bind_replica(
            batch,
            Replica { is_existing: true, ..self.next_replica(batch.template, &batch.first) },
            node,
            life,
        );
    }

    fn bind_claims(&mut self, template: &Template<'a>, replica: Replica, node: NodeId) {
        let storage = &self.admitted.storage;
        let plugin = VolumeBinding::new(self, self.volumes.claims_of(storage, template, replica));
        for (claim, binding) in plugin.bindings(self.node(node)) {
            self.volumes.bind_claim(&storage.volumes, claim, binding);
            self.record(Undo::ClaimBound(claim));
        }
        let mounted = self.volumes.claims_of(storage, template, replica);
        let (claims, disks) =
            (mounted.iter().map(|it| it.key).collect(), VolumeState::disks_of(storage, template, &mounted));
        self.volumes.add_pod(replica.id, PodVolumes { claims, disks });
    }

    fn bind_replica(&mut self, batch: &Batch, replica: Replica, node: NodeId, life: Lifecycle) {
        let pod = replica.id;
        if !self.templates.all[batch.template].pod.spec.volumes.is_empty() {
            self.bind_claims(&Arc::clone(&self.templates).all[batch.template], replica, node);
        }
        self.pods.push(PodState { template: batch.template, slot: batch.first.clone(), node, life: Lifecycle::Gone });
        self.record(Undo::PodAdded);
        self.set_lifecycle(pod, life);
    }

    pub fn set_lifecycle(&mut self, pod: PodId, life: Lifecycle) {
        self.record(Undo::PodChanged(pod, self.state(pod).life));
        self.apply_lifecycle(pod, life);
    }

    /// The one place that keeps every total in step with a pod.
    fn apply_lifecycle(&mut self, pod: PodId, life: Lifecycle) {
        let before = std::mem::replace(&mut self.pods[pod.0 as usize].life, life);
        let PodState { template: id, node, .. } = *self.state(pod);
        let templates = Arc::clone(&self.templates);
        let template = &templates.all[id];
        let change = |counts: fn(Lifecycle) -> bool| i32::from(counts(life)) - i32::from(counts(before));
        let presence = change(|life| life != Lifecycle::Gone);
        let health = change(|life| life == Lifecycle::Ready);
        self.budgets.shift(id, health);
        if let Some(readiness) = &mut self.readiness {
            readiness.shift(template.workload.id, health);
        }
        let liveness = change(|life| matches!(life, Lifecycle::Ready | Lifecycle::NotReady));
        self.shift_tallies(&template.feeds_while_live, node, liveness);
        self.shift_tallies(&template.feeds, node, presence);
        if presence == 0 {
            return;
        }
        self.nodes[node.index()].resources.shift(&template.requests, presence.into());
        self.resource_scores.invalidate(node);
        self.volumes.shift(pod, node, presence);
        for list in [&mut self.nodes[node.index()].pods, &mut self.by_template[id]] {
            match list.binary_search(&pod) {
                Ok(index) => drop(list.remove(index)),
                Err(index) => list.insert(index, pod),
            }
        }
        let state = &mut self.nodes[node.index()];
        state.evictable.take();
        let arrivals = if presence > 0 { std::slice::from_ref(&pod) } else { state.pods.as_slice() };
        if presence < 0 {
            (state.ports, state.lowest_priority) = (Vec::new(), i32::MAX);
        }
        for template in arrivals.iter().map(|pod| &templates.all[self.pods[pod.0 as usize].template]) {
            state.ports.extend_from_slice(&template.ports);
            state.lowest_priority = state.lowest_priority.min(template.priority);
        }
    }

    fn shift_tallies(&mut self, tallies: &[TallyId], node: NodeId, change: i32) {
        if change == 0 {
            return;
        }
        for &tally in tallies {
            let pods = self.tallies[tally].entry(node).or_default();
            *pods = pods.saturating_add_signed(change);
            if *pods == 0 {
                self.tallies[tally].remove(&node);
            }
        }
    }
}
