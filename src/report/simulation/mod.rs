//! The formats of `podfit simulate`, and the words that they share.

pub mod human;
pub mod json;

use crate::admission::AdmittedBundle;
use crate::disruption::{PodOutcome, Progress, RefusedWorkload, RoomLimit, quota_refusal};

fn outcome(outcome: &PodOutcome<'_>) -> &'static str {
    match outcome {
        PodOutcome::Moved(_) => "moved",
        PodOutcome::Pending | PodOutcome::OnDeadNode => "pending",
        PodOutcome::LeftToOperator => "unknown",
        PodOutcome::Stuck => "stuck",
        PodOutcome::Lost => "lost",
        PodOutcome::Stays => "stays",
        PodOutcome::Blocked(_) => "blocked",
    }
}

/// A rollout's outcome, with the event that says why it stalls.
fn progress(progress: &Progress<'_>) -> (&'static str, Option<String>) {
    match progress {
        Progress::Proceeds(_) => ("proceeds", None),
        Progress::Refused(overrun) => ("refused", Some(overrun.to_string())),
        Progress::Pending(why) => ("pending", why.message()),
        Progress::WaitsForVolume(claim) => (
            "pending",
            Some(format!("Multi-Attach error: an old pod on another node keeps the volume of claim \"{claim}\"")),
        ),
    }
}

/// What becomes of the first replica for which there is no room.
fn room_limit(limit: &RoomLimit<'_>) -> Option<String> {
    match limit {
        RoomLimit::Quota(overrun) => Some(overrun.to_string()),
        RoomLimit::Nodes(why) => why.fit_error().map(ToString::to_string).or_else(|| why.message()),
        RoomLimit::Preemption => Some("it would preempt pods of lower priority".to_owned()),
        RoomLimit::NotReached => None,
    }
}

/// What the API server answers to the first pod that it refuses.
fn refusal<'a>(refused: &RefusedWorkload<'a>, admitted: &AdmittedBundle<'a>) -> String {
    let rejection = refused.workload.rejection().map(|rejection| rejection.reason.to_string());
    let overrun = || quota_refusal(admitted, refused.workload).map(|overrun| overrun.to_string());
    let of_claim =
        || admitted.storage.mounted_by(refused.workload.id).find_map(|claim| Some(claim.refusal.as_ref()?.to_string()));
    rejection
        .or_else(overrun)
        .or_else(of_claim)
        .unwrap_or_else(|| "a ResourceQuota has no room for the rest".to_owned())
}
