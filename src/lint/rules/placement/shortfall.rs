//! Replicas that a constraint leaves without a node, as the simulation confirms it.

use rustc_hash::FxHashSet;

use crate::lint::rules::prelude::*;
use crate::model::Outage;
use crate::scheduler::{FilterReason, Pending};

/// The general rules that are silenced by one that says exactly why replicas stay Pending.
pub const GENERAL_FIT_RULES: &[&str] = &["replicas-do-not-fit", "hpa-maximum-does-not-fit", "job-cannot-be-placed"];

/// A workload that wants more replicas than a constraint has room for.
pub struct Surplus<'s> {
    workload: &'s AdmittedWorkload<'s>,
    room: u32,
    wanted: u32,
    span: Option<Span>,
    is_at_peak: bool,
    is_certain: bool,
}

impl<'s> Surplus<'s> {
    /// None for Jobs, which queue, and for DaemonSets, which have no count.
    pub fn of(workload: &'s AdmittedWorkload<'s>, model: &Model<'_>, room: u32) -> Option<Self> {
        if workload.written.is_transient() || workload.controller().is_daemon_set() {
            return None;
        }
        let usual = workload.scale.usual()?;
        if usual > room {
            let is_certain = model.simulation()?.pending_of(workload).any(Pending::is_judged)
                && !workload.pod.has_unseen_runtime_class
                && !rests_on_guessed_zones(workload, model);
            let span = workload.scale.span();
            let surplus = Self { workload, room, wanted: usual, span, is_at_peak: false, is_certain };
            return if model.has_all_pods(workload) { None } else { Some(surplus) };
        }
        let peak = workload.scale.peak().filter(|peak| **peak > room)?;
        let surplus =
            Self { workload, room, wanted: *peak, span: Some(peak.span), is_at_peak: true, is_certain: false };
        model.pending_at_peak(workload).iter().any(Pending::is_judged).then_some(surplus)
    }

    /// `cause` completes the message.
    pub fn report<'r>(&self, report: &'r mut Report, span: Span, cause: &str) -> &'r mut Draft {
        let Self { workload, room, wanted, .. } = *self;
        let outcome = match (self.is_at_peak, room) {
            (true, _) => format!("{workload} cannot scale past {}", words::count(room, "replica")),
            (false, 0) => format!("{workload} will stay Pending"),
            (false, _) => format!("{} of the {wanted} replicas of {workload} will stay Pending", wanted - room),
        };
        let demand = format!("{} {wanted}", if self.is_at_peak { "scales up to" } else { "asks for" });
        report
            .add(workload.meta, span, format!("{outcome}: {cause}"))
            .pods(wanted - room)
            .also_each(self.span.map(|span| (span, demand)))
            .level_if(!self.is_certain, Level::Warning)
    }
}

fn rests_on_guessed_zones(workload: &AdmittedWorkload<'_>, model: &Model<'_>) -> bool {
    let spec = &workload.pod.spec;
    let repelled = spec.pod_anti_affinity.required.iter().map(|term| &term.topology_key);
    let nodes = model.eligibility(workload).map_or(&[][..], |nodes| &nodes.eligible);
    repelled
        .chain(spec.spread.iter().map(|spread| &spread.topology_key))
        .any(|key| nodes.iter().any(|n| n.unknown_labels.is_guessed(key)))
}

/// Calls `explain` for each node whose failure leaves a replica of a suspect Pending, with `reason` among the
/// scheduler's, until it returns something for that workload.
pub fn explain_stranded<'a>(
    model: &Model<'a>,
    is_suspect: impl Fn(&AdmittedWorkload<'_>) -> bool,
    reason: FilterReason,
    mut explain: impl FnMut(&'a AdmittedWorkload<'a>, &Outage<'a>) -> Option<()>,
) {
    let suspects = model.admitted.checked().filter(|one| one.written.is_replicated() && is_suspect(one));
    let mut suspects: FxHashSet<_> = suspects.filter(|one| model.has_all_pods(one)).map(|one| one.id).collect();
    if suspects.is_empty() {
        return;
    }
    for loss in model.node_losses() {
        let pending = loss.disruption.scheduling.pending.iter();
        let stranded = pending.filter(|pending| pending.why.fit_error().is_some_and(|fit_error| fit_error.has(reason)));
        for workload in stranded.map(Pending::workload) {
            if suspects.contains(&workload.id) && explain(workload, loss).is_some() {
                suspects.remove(&workload.id);
            }
        }
    }
}
