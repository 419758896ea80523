//! Charges the pods of a bundle to its quotas.

use super::admit::pod_stage;
use super::{AdmittedBundle, AdmittedWorkload, Part, QuotaUsage, Reason, Rejection};
use crate::project::InputRole;

impl AdmittedBundle<'_> {
    /// Pods that exist draw first, then long-lived ones. Transient pods get what is left, each by itself.
    pub(super) fn charge_quotas(&mut self) {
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
