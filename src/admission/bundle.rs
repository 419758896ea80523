//! One bundle, after admission.

use std::ops::Index;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::admit::{AdmissionResult, Policies};
use super::injection::PresetDefaults;
use super::nearness::ByVicinity;
use super::node_agents::DaemonSetNames;
use super::selection::LabelIndex;
use super::storage::Storage;
use super::{AdmittedWorkload, Catalog, Part, QuotaUsage, Scale, WorkloadId, daemon_set_targets};
use crate::manifest::{Autoscaler, Budget, Hook, Identity, Meta, Object, Service, Stored, VerticalAutoscaler};
use crate::project::Bundle;
use crate::source::Span;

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
    pub(super) exported_pods: FxHashMap<WorkloadId, Vec<WorkloadId>>,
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
}
