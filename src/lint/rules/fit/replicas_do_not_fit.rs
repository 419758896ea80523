use super::explain;
use crate::lint::rules::prelude::*;
use crate::scheduler::{FilterReason, PendingReason};
use crate::sizing::Goal;

pub const RULE: Rule = rule!("replicas-do-not-fit", Fit, Warning, Workload(check)).nodes(Nodes::Required);

fn check(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) {
    if workload.written.is_transient() || workload.controller().is_daemon_set() || workload.only_holds_room() {
        return;
    }
    let unplaced = model.unplaced(workload);
    let Some(why) = unplaced.first().map(|pending| &pending.why) else { return };
    if model.eligibility(workload).is_none_or(|nodes| nodes.eligible.is_empty()) {
        return;
    }
    // A bound pod lacks a node only once it is preempted, which is the preemptor's finding.
    let bundle = model.admitted.bundle;
    let sees_all_pods = bundle.shows_every_object() && !bundle.may_lack_pods_in(workload.namespace());
    if workload.is_bound() || (waits_for_company(why) && !sees_all_pods) {
        return;
    }
    if has_claim_with_finding(workload, why, model) {
        return;
    }
    let count = unplaced.iter().fold(0, |sum, pending| pending.count.saturating_add(sum));
    let pods = explain::some_of(workload, count);
    let fate = if matches!(why, PendingReason::KubeletRejects(_)) { "fail to start" } else { "stay Pending" };
    let cure = explain::cure_with_count(workload, why, Goal::Fit, model);
    report
        .add(workload.meta, explain::replicas_span(workload), format!("{pods} will {fate}"))
        .pods(count)
        .label(explain::verdict(why))
        .also_each(explain::short_requests(workload, why).filter_map(|request| spare_place(workload, model, request)))
        .also_each(explain::constraints(workload, why))
        .help(format!("{cure}. `podfit simulate` shows what each node holds."));
}

/// A claim that is refused, or that cannot bind, is reported by itself.
fn has_claim_with_finding(workload: &AdmittedWorkload<'_>, why: &PendingReason, model: &Model<'_>) -> bool {
    let mut claims = model.admitted.storage.mounted_by(workload.id);
    claims.any(|claim| {
        let is_refused = claim.refusal.is_some() && why.claim_rejection().is_some();
        claim.is_checked && (is_refused || claim.failure.is_some_and(|failure| failure.is_certain))
    })
}

/// Whether the nodes that it may use lack only a pod that its affinity wants, which may be missing from the input.
fn waits_for_company(why: &PendingReason) -> bool {
    use FilterReason::{NodeAffinity, NotNamed, PodAffinity, Unschedulable, UntoleratedTaint};
    let is_no_obstacle =
        |reason: &_| matches!(reason, PodAffinity | NotNamed | Unschedulable | UntoleratedTaint | NodeAffinity);
    why.fit_error().is_some_and(|error| error.has(PodAffinity) && error.reasons.keys().all(is_no_obstacle))
}

fn spare_place(workload: &AdmittedWorkload<'_>, model: &Model<'_>, request: &Amount) -> Option<(Span, String)> {
    let capacity = model.free_capacity(workload, &request.name)?;
    let show = |count| request.name.show(request.name.quantity(count));
    let free = match (capacity.total, capacity.most_on_one_node) {
        (0, _) => "none is free".to_owned(),
        (total, most) if total == most => format!("its nodes have {} free", show(total)),
        (total, most) => format!("its nodes have {} free in all, and at most {} on one", show(total), show(most)),
    };
    Some((request.span(), format!("a pod needs {}; {free}", explain::amount_of(request))))
}
