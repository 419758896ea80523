use rustc_hash::FxHashSet;

use super::explain;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("hpa-maximum-does-not-fit", Fit, Warning, Bundle(check)).nodes(Nodes::Required);

fn check(model: &Model<'_>, report: &mut Report) {
    let checked: FxHashSet<_> = model.admitted.autoscalers.checked().map(|autoscaler| autoscaler.meta.span).collect();
    for workload in model.admitted.checked().filter(|workload| !workload.only_holds_room()) {
        let Some((autoscaler, maximum)) = workload.scale.autoscaler.zip(workload.scale.peak()) else { continue };
        let pending = model.pending_at_peak(workload).iter();
        let mut own = pending.filter(|pending| pending.workload().id == workload.id && pending.is_judged()).peekable();
        let Some(why) = own.peek().map(|&pending| &pending.why) else { continue };
        let fitting = own.fold(*maximum, |left, pending| left.saturating_sub(pending.count));
        let mut places = vec![(maximum.span, format!("beyond {fitting}, {}", explain::verdict(why)))];
        if !checked.contains(&autoscaler.meta.span) {
            places.insert(0, (workload.meta.span, format!("{} scales it", autoscaler.meta)));
        }
        places.extend(explain::obstacles(workload, why));
        let message = || format!("{workload} can scale to only {fitting} of its {maximum} replicas");
        if let Some(finding) = report.each(workload.meta, places, message) {
            let field = if autoscaler.meta.id.kind == "ScaledObject" { "maxReplicaCount" } else { "maxReplicas" };
            finding
                .pods(*maximum - fitting)
                .help(format!("{}. Otherwise set `{field}` to {fitting}.", explain::cure(why)));
        }
    }
}
