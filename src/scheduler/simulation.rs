//! A whole bundle placed on its inventory: the steady state that what-ifs start from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cluster::Life;
use super::{Batch, Cluster, Pending, Settlement, Slot};
use crate::admission::{Subject, SubjectId, World, daemon_set_targets};
use crate::manifest::PodStatus;
use crate::project::Standing;
use crate::source::Str;

#[derive(Debug)]
pub struct Simulation<'a> {
    pub cluster: Cluster<'a>,
    pub settlement: Settlement<'a>,
    /// Pods that are bound to a node that the inventory does not have.
    pub astray: Vec<&'a Subject<'a>>,
    /// Indexes into the settlement's `pending`.
    pending: FxHashMap<SubjectId, Vec<usize>>,
}

impl<'a> Simulation<'a> {
    /// With `is_tracing`, each placement records its feasible nodes.
    pub fn run(world: &'a World<'a>, is_tracing: bool) -> Self {
        let mut cluster = Cluster::empty(world, is_tracing);
        // Hooks come and go around a release, and are no part of the steady state.
        let lasting = world.applied().filter(|subject| subject.running().is_some() && subject.workload.hook.is_none());
        let (bound, unbound): (Vec<_>, Vec<_>) = lasting.partition(|subject| subject.is_bound());
        let astray = cluster.bind_existing(bound);
        let mut settlement = Settlement::default();
        let (running, new): (Vec<_>, Vec<_>) = unbound.into_iter().partition(|s| s.standing == Standing::Running);
        for wave in [running, new] {
            // What the first wave left Pending competes with the second.
            let batches: Vec<_> = wave.into_iter().flat_map(|subject| cluster.initial_pods(subject)).collect();
            cluster.settle_further(&mut settlement, batches);
        }
        settlement.pending.sort_by(|a, b| (a.subject().id, &a.first.slot).cmp(&(b.subject().id, &b.first.slot)));
        let mut pending: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, batch) in settlement.pending.iter().enumerate() {
            pending.entry(batch.subject().id).or_default().push(index);
        }
        Self { cluster, settlement, astray, pending }
    }

    /// The workload's pods that are left without a node, judged or not.
    pub fn pending_of(&self, subject: &Subject<'_>) -> impl Iterator<Item = &Pending<'a>> + Clone {
        self.pending.get(&subject.id).into_iter().flatten().map(|&index| &self.settlement.pending[index])
    }

    /// Whether every pod that the workload asks for is admitted and has a node.
    pub fn is_whole(&self, subject: &Subject<'_>) -> bool {
        subject.quota_cap.is_none()
            && !self.pending.contains_key(&subject.id)
            && !self.cluster.pods_of(subject.id).is_empty()
    }
}

impl<'a> Cluster<'a> {
    /// Returns the pods whose node is unknown.
    fn bind_existing(&mut self, mut pods: Vec<&'a Subject<'a>>) -> Vec<&'a Subject<'a>> {
        // A pod that has not started counts as starting now.
        pods.sort_by_key(|&subject| {
            subject.workload.status.as_ref().and_then(|status| status.start_time.as_ref()).ok_or(())
        });
        pods.retain(|subject| {
            let node = subject.pod.spec.node_name.as_ref().and_then(|name| self.find_node(name));
            let life = match subject.workload.status {
                Some(PodStatus { is_terminating: true, .. }) => Life::Terminating,
                Some(PodStatus { is_ready: false, .. }) => Life::NotReady,
                _ => Life::Ready,
            };
            let placed = self.templates.current(subject.id).zip(node);
            placed.map(|(template, node)| self.bind(template, Slot::Only, node, life)).is_none()
        });
        pods
    }

    fn initial_pods(&self, subject: &Subject<'_>) -> Vec<Batch> {
        let admitted = subject.quota_cap.unwrap_or(u32::MAX);
        if !subject.workload.is_daemon_set() {
            return self.replicas(subject, 0, subject.scale.usual().unwrap_or(1).min(admitted)).into_iter().collect();
        }
        let targeted =
            self.node_ids().map(|node| self.node(node)).filter(|node| daemon_set_targets(subject.workload, node));
        let pod = |name: &Str| {
            Some(Batch { template: self.templates.current(subject.id)?, first: Slot::Node(name.clone()), count: 1 })
        };
        // A node that a pool added during the first wave has its pod already.
        let served: FxHashSet<_> =
            self.pods_of(subject.id).iter().map(|&pod| &self.node(self.node_of(pod)).name).collect();
        targeted
            .filter(|node| !served.contains(&node.name))
            .take(admitted as usize)
            .filter_map(|node| pod(&node.name))
            .collect()
    }
}
