//! One bundle, after admission.

use std::ops::Index;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::admit::{AdmissionResult, Policies, pod_stage};
use super::catalog::Alternatives;
use super::injection::PresetDefaults;
use super::nearness::ByVicinity;
use super::node_agents::DaemonSetNames;
use super::selection::LabelIndex;
use super::storage::Storage;
use super::{
    AdmittedWorkload, Catalog, Part, QuotaUsage, Reason, Rejection, Resolved, Scale, WorkloadId, daemon_set_targets,
};
use crate::manifest::{
    Autoscaler, Budget, Controller, Hook, Identity, Meta, Object, Replicas, Service, Stored, VerticalAutoscaler, keys,
};
use crate::project::{Bundle, InputRole};
use crate::source::Span;

const ROLLOUT_HASH: &str = "rollouts-pod-template-hash";

#[derive(Debug)]
pub struct AdmittedBundle<'a> {
    pub bundle: &'a Bundle<'a>,
    pub policies: Policies<'a>,
    pub budgets: Catalog<'a, Budget>,
    pub services: Catalog<'a, Service>,
    pub autoscalers: Catalog<'a, Autoscaler>,
    pub vertical_autoscalers: Catalog<'a, VerticalAutoscaler>,
    /// In order of path and position.
    pub workloads: Vec<AdmittedWorkload<'a>>,
    pub quota_usage: Vec<QuotaUsage<'a>>,
    pub storage: Storage<'a>,
    /// The definitions of each workload.
    pub(super) definitions: FxHashMap<&'a Identity, ByVicinity<'a, Vec<WorkloadId>>>,
    pub(super) index: LabelIndex,
    pub(super) daemon_set_names: DaemonSetNames<'a>,
    /// The nodes on which a snapshot has pods.
    pub(super) nodes_with_pods: FxHashSet<&'a str>,
    /// The snapshot's pods that stand for each exported workload.
    exported_pods: FxHashMap<WorkloadId, Vec<WorkloadId>>,
}

impl<'a> Index<WorkloadId> for AdmittedBundle<'a> {
    type Output = AdmittedWorkload<'a>;

    fn index(&self, id: WorkloadId) -> &AdmittedWorkload<'a> {
        &self.workloads[id.index()]
    }
}

impl<'a> AdmittedBundle<'a> {
    pub fn admit(bundle: &'a Bundle<'a>) -> Self {
        Self::admit_with(bundle, PresetDefaults::Assumed)
    }

    /// With injected containers counted only as far as annotations or the config size them.
    pub fn without_preset_defaults(bundle: &'a Bundle<'a>) -> Self {
        Self::admit_with(bundle, PresetDefaults::LeftOut)
    }

    fn admit_with(bundle: &'a Bundle<'a>, presets: PresetDefaults) -> Self {
        let policies = Policies::of(bundle);
        let members = bundle.members.iter().filter_map(|member| Some((member.object.workload()?, member.role)));
        let workloads: Vec<_> = members.filter(|(workload, _)| workload.hook != Some(Hook::Test)).collect();
        let quota_usage: Vec<_> = policies.quotas.all().map(QuotaUsage::new).collect();
        let usage_at: FxHashMap<Span, usize> = quota_usage.iter().map(|usage| usage.quota.meta.span).zip(0..).collect();
        let workload = |(index, &(workload, role)): (usize, &(Stored<'a, _>, _))| {
            let AdmissionResult { pod, rejections, limit_ranges, quotas } = policies.admit(workload, presets);
            AdmittedWorkload {
                id: WorkloadId(index as u32),
                meta: workload.meta,
                written: workload.body,
                pod,
                rejections,
                scale: Scale { declared: workload.replicas, autoscaler: None, in_snapshot: None },
                role,
                part: Part::Applied,
                owner: None,
                limit_ranges,
                quota_usage: quotas.iter().filter_map(|quota| usage_at.get(&quota.meta.span).copied()).collect(),
                quota_cap: None,
            }
        };
        let workloads: Vec<_> = workloads.par_iter().with_min_len(256).enumerate().map(workload).collect();
        let live = workloads.iter().map(|workload| workload.written).filter(|pod| pod.status.is_some());
        let nodes_with_pods = live.filter_map(|pod| Some(pod.spec.node_name.as_ref()?.as_str())).collect();
        let mut admitted = Self {
            bundle,
            policies,
            budgets: Catalog::of(bundle, Object::budget),
            services: Catalog::of(bundle, Object::service),
            autoscalers: Catalog::of(bundle, Object::autoscaler),
            vertical_autoscalers: Catalog::of(bundle, Object::vertical_autoscaler),
            index: LabelIndex::of(bundle, &workloads),
            workloads,
            quota_usage,
            storage: Storage::default(),
            definitions: FxHashMap::default(),
            daemon_set_names: DaemonSetNames::default(),
            nodes_with_pods,
            exported_pods: FxHashMap::default(),
        };
        admitted.choose_among_alternatives();
        admitted.count_snapshot_replicas();
        admitted.link_owners();
        admitted.link_autoscalers();
        admitted.charge_quotas();
        admitted.admit_claims();
        admitted.daemon_set_names = DaemonSetNames::of(&admitted);
        admitted
    }

    /// The workloads that rules report on.
    pub fn checked(&self) -> impl Iterator<Item = &AdmittedWorkload<'a>> {
        self.workloads.iter().filter(|workload| workload.is_checked())
    }

    /// The workloads whose pods are placed and summed.
    pub fn applied(&self) -> impl Iterator<Item = &AdmittedWorkload<'a>> + Clone {
        self.workloads.iter().filter(|workload| workload.part == Part::Applied)
    }

    /// The snapshot's pods that stand for a workload which was exported along with them.
    pub fn exported_pods(&self, owner: WorkloadId) -> &[WorkloadId] {
        self.exported_pods.get(&owner).map_or(&[], Vec::as_slice)
    }

    /// The definition of a workload that `user` relates to: the first in its own file, else in its folder, else of all.
    pub fn definition_near(&self, id: &Identity, user: &Meta) -> Option<&AdmittedWorkload<'a>> {
        Some(&self[*self.definitions.get(id)?.nearest(self.bundle.sources, user.file()).first()?])
    }

    /// Whether some workload is defined more than once.
    pub fn has_alternatives(&self) -> bool {
        self.definitions.values().any(|it| it.all.iter().filter(|&&id| !self[id].written.is_exported).count() > 1)
    }

    /// How many pods a workload asks for; for a DaemonSet, one for each node that it targets at the start.
    pub fn wanted(&self, workload: &AdmittedWorkload<'_>) -> Option<u32> {
        let inventory = self.bundle.inventory;
        if workload.written.is_daemon_set() {
            let targeted = inventory.nodes.iter().filter(|node| daemon_set_targets(workload.written, node));
            (!inventory.is_empty()).then(|| targeted.count() as u32)
        } else {
            workload.scale.usual()
        }
    }

    /// A manifest is applied in place of an export, and then the first by path.
    fn choose_among_alternatives(&mut self) {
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
    fn count_snapshot_replicas(&mut self) {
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
    fn link_owners(&mut self) {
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

    fn link_autoscalers(&mut self) {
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

    /// Pods that exist draw first, then long-lived ones. Transient pods get what is left, each by itself.
    fn charge_quotas(&mut self) {
        let is_charged =
            |workload: &&AdmittedWorkload<'_>| !workload.quota_usage.is_empty() && workload.sized().is_some();
        let mut order: Vec<_> = self.workloads.iter().filter(is_charged).map(|workload| workload.id).collect();
        order.sort_by_key(|&id| {
            let AdmittedWorkload { written, role, meta, .. } = self[id];
            // Under a change, what stays as it is has its share already.
            let kept = self.bundle.running_pods(meta).filter(|pods| !pods.are_replaced && !pods.has_grown);
            let turn = kept.map_or(usize::MAX, |pods| pods.rank);
            (written.status.is_none(), written.is_transient(), role == InputRole::Checked, turn)
        });
        for id in order {
            let pods = self.wanted(&self[id]).unwrap_or(0);
            let workload = &mut self.workloads[id.index()];
            charge(workload, pods, &mut self.quota_usage);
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

fn charge<'a>(workload: &mut AdmittedWorkload<'a>, pods: u32, quota_usage: &mut [QuotaUsage<'a>]) {
    let Some(size) = &workload.pod.size else { return };
    let is_summed = workload.part == Part::Applied;
    let is_lasting = is_summed && !workload.written.is_transient();
    if workload.written.status.is_none() && workload.part != Part::Owner {
        let own = || workload.quota_usage.iter().map(|&index| &quota_usage[index]);
        let room = own().map(|usage| usage.room(size)).min().unwrap_or(u64::MAX);
        workload.quota_cap = (is_summed && room < pods.into()).then_some(room as u32);
        let alone = own().find_map(|usage| QuotaUsage::new(usage.quota).overrun(size));
        let crowded = if is_lasting && pods > 0 { own().find_map(|usage| usage.overrun(size)) } else { None };
        let (stage, overrun) = (pod_stage(workload.written), crowded.or(alone));
        workload.rejections.extend(overrun.map(|o| Rejection {
            reason: Reason::QuotaExceeded(o),
            stage,
            is_certain: true,
        }));
    }
    if is_lasting || (is_summed && workload.written.status.is_some()) {
        for &index in &workload.quota_usage {
            quota_usage[index].draw(size, workload.quota_cap.unwrap_or(pods), pods);
        }
    }
}
