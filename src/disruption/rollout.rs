//! The first step of a Deployment's update. Follows the Deployment controller.

use crate::admission::{AdmittedBundle, AdmittedWorkload, Overrun, Part};
use crate::manifest::{Controller, RollingUpdate};
use crate::scheduler::{Cluster, Lifecycle, PendingReason, Preemption, SchedulingResult, schedule};
use crate::source::Str;

/// How many pods a rolling update may add, and take away, at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RolloutLimits {
    pub surge: u32,
    pub unavailable: u32,
}

impl RolloutLimits {
    /// None unless it is a Deployment with a rolling update and a known count. Follows `ResolveFenceposts`.
    pub fn of(workload: &AdmittedWorkload<'_>) -> Option<Self> {
        let Controller::Deployment(Some(update)) = workload.written.controller else { return None };
        let replicas = workload.scale.usual()?;
        let surge = update.surge(replicas);
        let unavailable =
            update.max_unavailable.map_or(RollingUpdate::DEFAULT, |unavailable| *unavailable).rounded_down(replicas);
        Some(Self { surge, unavailable: unavailable.max((surge == 0).into()).min(replicas) })
    }
}

#[derive(Clone, Debug)]
pub enum Progress<'a> {
    /// The first new pod gets a node, perhaps only by preempting.
    Proceeds(Vec<Preemption<'a>>),
    Refused(Overrun<'a>),
    Pending(PendingReason),
    /// It gets a node, and an old pod on another node keeps the volume of the claim with this name.
    WaitsForVolume(Str),
}

#[derive(Clone, Debug)]
pub struct Rollout<'a> {
    pub workload: &'a AdmittedWorkload<'a>,
    /// None for `Recreate`.
    pub pace: Option<RolloutLimits>,
    pub progress: Progress<'a>,
}

impl Rollout<'_> {
    pub fn stalls(&self) -> bool {
        !matches!(self.progress, Progress::Proceeds(_))
    }
}

/// The quota that has no room for one more pod beside the steady state.
pub fn quota_refusal<'a>(admitted: &AdmittedBundle<'a>, workload: &AdmittedWorkload<'_>) -> Option<Overrun<'a>> {
    let size = workload.pod.size.as_ref()?;
    workload.quota_usage.iter().find_map(|&usage| admitted.quota_usage[usage].overrun(size))
}

/// Whether the first pod of a new revision gets a node. The cluster is left as it was.
/// None unless the workload is a Deployment that has pods, and the answer is known.
pub fn roll_out<'a>(cluster: &mut Cluster<'a>, workload: &'a AdmittedWorkload<'a>) -> Option<Rollout<'a>> {
    let pods = cluster.replicas_of(workload).len();
    // A snapshot with more or fewer pods was taken in the middle of a change.
    let is_changing = workload.part == Part::Owner && workload.scale.usual() != Some(pods as u32);
    if !matches!(workload.written.controller, Controller::Deployment(_)) || pods == 0 || is_changing {
        return None;
    }
    let Some(pace) = RolloutLimits::of(workload) else {
        return Some(Rollout { workload, pace: None, progress: Progress::Proceeds(Vec::new()) });
    };
    // The surge pod is made before any old pod goes, so it is the one that may preempt.
    let surged = (pace.surge > 0).then(|| first_pod(cluster, workload, 0)).flatten();
    let progress = match surged {
        Some(progress) if pace.unavailable == 0 || matches!(progress, Progress::Proceeds(_)) => progress,
        _ => first_pod(cluster, workload, pace.unavailable)?,
    };
    Some(Rollout { workload, pace: Some(pace), progress })
}

/// Tries a new pod once the `freed` newest of the old ones have gone.
fn first_pod<'a>(cluster: &mut Cluster<'a>, workload: &AdmittedWorkload<'_>, freed: u32) -> Option<Progress<'a>> {
    if freed == 0
        && let Some(overrun) = quota_refusal(cluster.admitted, workload)
    {
        return Some(Progress::Refused(overrun));
    }
    let (batch, mut scheduling) = (cluster.surge_pod(workload)?, SchedulingResult::default());
    let held = cluster.what_if(|cluster| {
        let old: Vec<_> = cluster.replicas_of(workload).into_iter().rev().take(freed as usize).collect();
        old.into_iter().for_each(|pod| cluster.set_lifecycle(pod, Lifecycle::Gone));
        schedule(cluster, &mut scheduling, vec![batch.clone()]);
        cluster.claim_attached_elsewhere(cluster.newest_pod_of(&batch)?, &cluster.replicas_of(workload))
    });
    Some(match scheduling.pending.into_iter().find(|pending| pending.workload().id == workload.id) {
        Some(pending) if !pending.is_judged() => return None,
        Some(pending) => Progress::Pending(pending.why),
        None => held
            .map_or(Progress::Proceeds(scheduling.preemptions), |claim| Progress::WaitsForVolume(claim.name.clone())),
    })
}
