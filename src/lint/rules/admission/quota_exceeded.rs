use super::quota::{ceiling, excess, share, show};
use crate::admission::{Excess, Part, Reason, Size};
use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{refused, with_symptom};
use crate::lint::rules::volumes::refused_claims;

pub const RULE: Rule = rule!("quota-exceeded", Admission, Error, Bundle(check)).replaces(&["hpa-maximum-does-not-fit"]);

/// How a workload runs into a quota.
struct Case<'a> {
    excess: Excess<'a>,
    /// The start of the message.
    outcome: String,
    place: (Span, String),
    /// When the total is reached.
    when: &'static str,
    level: Level,
    /// How many pods are refused.
    pods: u64,
}

fn check(model: &Model<'_>, report: &mut Report) {
    model.admitted.checked().for_each(|workload| check_pods(workload, model, report));
    refused_claims::over_quota(model, report);
}

fn check_pods<'a>(workload: &'a AdmittedWorkload<'a>, model: &Model<'a>, report: &mut Report) {
    let Some(size) = workload.pod.size.as_ref() else { return };
    if workload.quota_usage.is_empty() {
        return;
    }
    let case = oversized(workload, model)
        .or_else(|| crowded(workload, model, size))
        .or_else(|| at_peak(workload, model, size));
    let Some(Case { excess, outcome, place: (span, label), when, level, pods }) = case else { return };
    let (Excess { quota, hard, total, .. }, name) = (excess, &excess.hard.name);
    let help = format!("ask for less, or raise the quota's `{name}` to {}", show(hard, total));
    report
        .add(workload.meta, span, format!("{outcome}: ResourceQuota `{}` caps `{name}` at {hard}", quota.meta.id.name))
        .pods(pods)
        .label(label)
        .also_each(share(workload, size, &excess))
        .also_each([ceiling(&excess, when)])
        .help(match workload.rejection() {
            Some(rejection) => with_symptom(&help, rejection.stage),
            None => format!("{help}. The pods that are refused are never Pending: look for `FailedCreate` events."),
        })
        .level(level);
}

/// A single pod is more than the whole quota.
fn oversized<'a>(workload: &AdmittedWorkload<'a>, model: &Model<'a>) -> Option<Case<'a>> {
    workload.rejections.iter().find_map(|rejection| {
        let Reason::QuotaExceeded(overrun) = &rejection.reason else { return None };
        let &(hard, each, _) = overrun.entries.iter().find(|(hard, each, _)| *each > *hard.quantity)?;
        Some(Case {
            excess: Excess { quota: overrun.quota, hard, each, total: each },
            outcome: refused(workload.meta, rejection.stage),
            place: (workload.meta.span, "one pod is more than the whole quota".to_owned()),
            when: "with one pod alone",
            level: Level::Error,
            pods: model.admitted.wanted(workload).unwrap_or(1).into(),
        })
    })
}

/// The quota runs out before the workload has all its pods.
fn crowded<'a>(workload: &AdmittedWorkload<'a>, model: &Model<'a>, size: &Size) -> Option<Case<'a>> {
    // A hook may well run before the others exist.
    if workload.written.hook.is_some() {
        return None;
    }
    let (admitted, wanted) = (workload.quota_cap?, model.admitted.wanted(workload)?);
    let (is_transient, span) = (workload.written.is_transient(), workload.scale_span());
    let outcome = match (workload.rejection(), admitted) {
        (Some(rejection), _) => refused(workload.meta, rejection.stage),
        (None, 0) => format!("{workload} finds no room beside the long-lived pods"),
        (None, _) => format!("{workload} gets only {admitted} of its {wanted} pods"),
    };
    Some(Case {
        excess: excess(workload, model, size, if is_transient { wanted } else { 0 })?,
        outcome,
        place: (span, format!("asks for {}", words::count(wanted, "pod"))),
        when: if is_transient { "while these pods run" } else { "over all long-lived pods" },
        level: if is_transient { Level::Warning } else { Level::Error },
        pods: wanted.saturating_sub(admitted).into(),
    })
}

/// The quota holds the usual count, and not the autoscaler's maximum.
fn at_peak<'a>(workload: &AdmittedWorkload<'a>, model: &Model<'a>, size: &Size) -> Option<Case<'a>> {
    let (usual, peak) = (workload.scale.usual()?, workload.scale.peak()?);
    if workload.part == Part::Alternative || workload.running().is_none() || excess(workload, model, size, 0).is_some()
    {
        return None;
    }
    let room = workload.quota_usage.iter().map(|&usage| model.admitted.quota_usage[usage].room(size)).min()?;
    let fitting = room.saturating_add(usual.into());
    Some(Case {
        excess: excess(workload, model, size, peak.saturating_sub(usual))?,
        outcome: format!("{workload} can scale to only {fitting} of {peak} pods"),
        place: (peak.span, format!("the autoscaler may ask for {peak}")),
        when: "at that maximum",
        level: Level::Warning,
        pods: u64::from(*peak).saturating_sub(fitting),
    })
}
