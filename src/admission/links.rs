//! Links each workload to its other definitions, its owner, its pods in a snapshot and its autoscaler.

use rustc_hash::FxHashMap;

use super::catalog::Alternatives;
use super::nearness::ByVicinity;
use super::{AdmittedBundle, AdmittedWorkload, Part, Resolved, WorkloadId};
use crate::manifest::{Autoscaler, Controller, Identity, Replicas, Stored, keys};

const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";

impl<'a> AdmittedBundle<'a> {
    /// A manifest is applied in place of an export, and then the first by path.
    pub(super) fn choose_among_alternatives(&mut self) {
        let mut definitions: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for workload in self.workloads.iter().filter(|workload| !workload.meta.is_generated) {
            definitions.entry(&workload.meta.id).or_default().push(workload.id);
        }
        for all in definitions.values().filter(|all| all.len() > 1) {
            let rank =
                |id: &&WorkloadId| (self.workloads[id.index()].written.is_exported, self.workloads[id.index()].role);
            let applied = all.iter().min_by_key(rank);
            for id in all.iter().filter(|&id| Some(id) != applied) {
                self.workloads[id.index()].part = Part::Alternative;
            }
        }
        let index = |all: &[_]| ByVicinity::of(self.bundle.sources, all, |id| self[id].meta.file(), <[_]>::to_vec);
        self.definitions = definitions.into_iter().map(|(id, all)| (id, index(&all))).collect();
    }

    /// The exported workload's own count wins over that of its pods, of which a rollout has extra ones.
    pub(super) fn count_snapshot_replicas(&mut self) {
        let mut revisions: FxHashMap<WorkloadId, FxHashMap<Option<&str>, u32>> = FxHashMap::default();
        let live = self.applied().filter(|pod| pod.written.status.is_some() && !pod.written.is_leaving());
        for (owner, labels) in live.filter_map(|pod| Some((self.applied_owner(pod)?, &pod.meta.labels))) {
            let revision = labels.get(keys::POD_TEMPLATE_HASH).or(labels.get(ROLLOUT_HASH));
            *revisions.entry(owner).or_default().entry(revision).or_default() += 1;
        }
        let count =
            |(id, pods): (WorkloadId, FxHashMap<_, _>)| (id, without_surge(&self[id], pods.into_values().collect()));
        let mut counts: FxHashMap<_, _> = revisions.into_iter().map(count).collect();
        for ByVicinity { all, .. } in self.definitions.values() {
            let exported = all.iter().map(|&id| self[id].written).find(|workload| workload.is_exported);
            if let Some(Replicas::Count(count)) = exported.map(|workload| workload.replicas) {
                counts.extend(all.iter().map(|&id| (id, *count)));
            }
        }
        for (id, count) in counts {
            let workload = &mut self.workloads[id.index()];
            if workload.written.is_replicated() && !workload.written.is_exported {
                workload.scale.in_snapshot = Some(count);
            }
        }
    }

    /// A manifest replaces the snapshot's pods of its workload; an exported workload leaves them standing.
    pub(super) fn link_owners(&mut self) {
        for index in 0..self.workloads.len() {
            let Some(owner) = self.applied_owner(&self.workloads[index]) else { continue };
            self.workloads[index].owner = Some(owner);
            let is_pod = self.workloads[index].written.controller == Controller::None;
            if is_pod && self[owner].written.is_exported {
                self.workloads[owner.index()].part = Part::Owner;
                self.exported_pods.entry(owner).or_default().push(WorkloadId(index as u32));
            } else if self.workloads[index].part == Part::Applied {
                self.workloads[index].part =
                    if self[owner].written.is_exported { Part::Owner } else { Part::Alternative };
            }
        }
    }

    fn applied_owner(&self, workload: &AdmittedWorkload<'_>) -> Option<WorkloadId> {
        let owner = workload.written.owner.as_ref()?;
        if let Some(resource) = self.operator_resource_of(workload) {
            return Some(resource);
        }
        let find = |group: &str, kind: &str, name: &str| {
            let id = Identity {
                kind: kind.into(),
                namespace: workload.namespace().into(),
                name: name.into(),
                group: group.into(),
            };
            let all = &self.definitions.get(&id)?.all;
            all.iter().copied().find(|&id| self[id].part != Part::Alternative && id != workload.id)
        };
        // A CronJob names its Jobs after itself and the minute.
        let scheduled =
            || owner.name.rsplit_once('-').filter(|(_, minute)| owner.kind == "Job" && minute.parse::<u64>().is_ok());
        // An Argo Rollout names its ReplicaSets after itself and a hash.
        let rollout = || owner.name.strip_suffix(workload.meta.labels.get(ROLLOUT_HASH)?)?.strip_suffix('-');
        rollout()
            .and_then(|name| find("argoproj.io", "Rollout", name))
            .or_else(|| find(&owner.group, &owner.kind, &owner.name))
            .or_else(|| find(&owner.group, "CronJob", scheduled()?.0))
    }

    pub(super) fn link_autoscalers(&mut self) {
        let mut by_target: FxHashMap<Identity, Vec<Stored<'a, Autoscaler>>> = FxHashMap::default();
        for autoscaler in self.autoscalers.all() {
            let target = autoscaler.target.in_namespace(&autoscaler.meta.id.namespace);
            by_target.entry(target).or_default().push(autoscaler);
        }
        let by_target: FxHashMap<_, _> =
            by_target.into_iter().map(|(id, all)| (id, Alternatives::new(self.bundle.sources, all))).collect();
        for workload in &mut self.workloads {
            let Some(all) = by_target.get(&workload.meta.id) else { continue };
            match all.resolve(workload.meta) {
                Resolved::One(autoscaler) => workload.scale.autoscaler = Some(autoscaler),
                Resolved::Ambiguous => workload.scale.declared = Replicas::Unknown,
            }
        }
    }
}

/// The count of replicas, from the number of pods of each revision. During an update a Deployment's controller keeps
/// `maxSurge` pods more than that.
fn without_surge(workload: &AdmittedWorkload<'_>, revisions: Vec<u32>) -> u32 {
    let (largest, total) = (revisions.iter().copied().max().unwrap_or(0), revisions.iter().sum());
    match workload.written.controller {
        Controller::Deployment(Some(update)) if workload.meta.id.kind == "Deployment" => {
            (largest..total).find(|&count| count.saturating_add(update.surge(count)) >= total).unwrap_or(total)
        }
        _ => largest,
    }
}
