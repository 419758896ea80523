use super::quota::{ceiling, excess, share, show};
use crate::admission::{Excess, Part, Reason, Size};
use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{refused, with_symptom};
use crate::source::Span;

pub const RULE: Rule =
    rule!("quota-exceeded", Admission, Error, Workload(check)).replaces(&["hpa-maximum-does-not-fit"]);

/// How a workload runs into a quota.
struct Case<'a> {
    excess: Excess<'a>,
    /// The start of the message.
    outcome: String,
    place: (Span, String),
    /// When the total is reached.
    when: &'static str,
    level: Level,
}

fn check<'a>(subject: &'a Subject<'a>, model: &Model<'a>, report: &mut Report) {
    let Some(size) = subject.pod.size.as_ref().filter(|_| !subject.accounts.is_empty()) else { return };
    let case = oversized(subject).or_else(|| crowded(subject, model, size)).or_else(|| at_peak(subject, model, size));
    let Some(Case { excess, outcome, place: (span, label), when, level }) = case else { return };
    let (Excess { quota, hard, total, .. }, name) = (excess, &excess.hard.name);
    let help = format!("ask for less, or raise the quota's `{name}` to {}", show(hard, total));
    report
        .add(subject.meta, span, format!("{outcome}: ResourceQuota `{}` caps `{name}` at {hard}", quota.meta.id.name))
        .label(label)
        .also_each(share(subject, size, &excess))
        .also_each([ceiling(&excess, when)])
        .help(match subject.rejection() {
            Some(objection) => with_symptom(&help, objection.stage),
            None => format!("{help}. The pods that are refused are never Pending: look for `FailedCreate` events."),
        })
        .level(level);
}

/// A single pod is more than the whole quota.
fn oversized<'a>(subject: &Subject<'a>) -> Option<Case<'a>> {
    subject.objections.iter().find_map(|objection| {
        let Reason::QuotaExceeded(overrun) = &objection.reason else { return None };
        let &(hard, each, _) = overrun.entries.iter().find(|(hard, each, _)| *each > *hard.quantity)?;
        Some(Case {
            excess: Excess { quota: overrun.quota, hard, each, total: each },
            outcome: refused(subject.meta, objection.stage),
            place: (subject.meta.span, "one pod is more than the whole quota".to_owned()),
            when: "with one pod alone",
            level: Level::Error,
        })
    })
}

/// The quota runs out before the workload has all its pods.
fn crowded<'a>(subject: &Subject<'a>, model: &Model<'a>, size: &Size) -> Option<Case<'a>> {
    // A hook may well run before the others exist.
    let (admitted, wanted) =
        (subject.quota_cap.filter(|_| subject.workload.hook.is_none())?, model.world.wanted(subject)?);
    let is_transient = subject.workload.is_transient();
    let outcome = match (subject.rejection(), admitted) {
        (Some(objection), _) => refused(subject.meta, objection.stage),
        (None, 0) => format!("{subject} finds no room beside the long-lived pods"),
        (None, _) => format!("{subject} gets only {admitted} of its {wanted} pods"),
    };
    Some(Case {
        excess: excess(subject, model, size, if is_transient { wanted } else { 0 })?,
        outcome,
        place: (subject.scale.span().unwrap_or(subject.meta.span), format!("asks for {}", words::count(wanted, "pod"))),
        when: if is_transient { "while these pods run" } else { "over all long-lived pods" },
        level: if is_transient { Level::Warning } else { Level::Error },
    })
}

/// The quota holds the usual count, and not the autoscaler's maximum.
fn at_peak<'a>(subject: &Subject<'a>, model: &Model<'a>, size: &Size) -> Option<Case<'a>> {
    let (usual, peak) = (subject.scale.usual()?, subject.scale.peak()?);
    if subject.part == Part::Alternative || subject.running().is_none() || excess(subject, model, size, 0).is_some() {
        return None;
    }
    let room = subject.accounts.iter().map(|&account| model.world.accounts[account].room(size)).min()?;
    Some(Case {
        excess: excess(subject, model, size, peak.saturating_sub(usual))?,
        outcome: format!("{subject} can scale to only {} of {peak} pods", room.saturating_add(usual.into())),
        place: (peak.span, format!("the autoscaler may ask for {peak}")),
        when: "at that maximum",
        level: Level::Warning,
    })
}
