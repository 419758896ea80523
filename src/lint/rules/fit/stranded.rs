//! Which replicated workloads have Pending pods after nodes fail.

use std::collections::BTreeMap;

use crate::admission::WorkloadId;
use crate::lint::rules::prelude::*;
use crate::model::Outage;
use crate::scheduler::{FilterReason, Pending, PendingReason};

/// The replicas of one workload that have no node after a loss.
pub struct Stranded<'m, 'a> {
    pub workload: &'a AdmittedWorkload<'a>,
    pub loss: &'m Outage<'a>,
    pub pods: u32,
    pub why: &'m PendingReason,
}

/// The replicated workload that a pod belongs to, if it should survive an outage and had all its pods before.
pub fn replicated_owner<'a>(model: &Model<'a>, pod: &'a AdmittedWorkload<'a>) -> Option<&'a AdmittedWorkload<'a>> {
    let owner = model.checked_owner(pod)?;
    (owner.written.is_replicated() && !owner.only_holds_room() && !model.lacks_pods(owner)).then_some(owner)
}

/// Left out are the pods that their author has tied to the lost node, by a local volume or a claim for one pod, and
/// those that lack only that node's share of attached volumes.
fn lacks_a_node(model: &Model<'_>, pending: &Pending<'_>) -> bool {
    let Some(error) = pending.why.fit_error() else { return false };
    !error.has(FilterReason::MaxVolumeCount)
        && !error.has(FilterReason::ClaimInUse)
        && !model.admitted.storage.has_node_local_volume(pending.workload().id)
}

/// For each workload, the first of the losses that strand the most of it. Replacements of preempted pods count too.
pub fn worst<'m, 'a>(model: &Model<'a>, losses: &'m [Outage<'a>]) -> BTreeMap<WorkloadId, Stranded<'m, 'a>> {
    let mut worst: BTreeMap<_, Stranded<'_, '_>> = BTreeMap::new();
    for loss in losses {
        let mut here = BTreeMap::new();
        let pending = loss.disruption.scheduling.pending.iter().chain(&loss.held_by_disks);
        for pending in pending.filter(|pending| lacks_a_node(model, pending)) {
            if let Some(workload) = replicated_owner(model, pending.workload()) {
                let nothing_yet = Stranded { workload, loss, pods: 0, why: &pending.why };
                here.entry(workload.id).or_insert(nothing_yet).pods += pending.count;
            }
        }
        here.retain(|id, stranded| worst.get(id).is_none_or(|known| known.pods < stranded.pods));
        worst.extend(here);
    }
    worst
}
