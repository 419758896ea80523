use rustc_hash::FxHashSet;

use super::explain;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("hpa-maximum-does-not-fit", Fit, Warning, Bundle(check)).nodes(Nodes::Required);

fn check(model: &Model<'_>, report: &mut Report) {
    let checked: FxHashSet<_> = model.world.autoscalers.checked().map(|autoscaler| autoscaler.meta.span).collect();
    for subject in model.world.checked().filter(|subject| !subject.only_holds_room()) {
        let Some((autoscaler, maximum)) = subject.scale.autoscaler.zip(subject.scale.peak()) else { continue };
        let pending = model.peak(subject).into_iter().flat_map(|peak| &peak.pending);
        let mut own = pending.filter(|pending| pending.subject().id == subject.id && pending.is_judged()).peekable();
        let Some(why) = own.peek().map(|&pending| &pending.why) else { continue };
        let fitting = own.fold(*maximum, |left, pending| left.saturating_sub(pending.count));
        let mut places = vec![(maximum.span, format!("beyond {fitting}, {}", explain::verdict(why)))];
        if !checked.contains(&autoscaler.meta.span) {
            places.insert(0, (subject.meta.span, format!("{} scales it", autoscaler.meta)));
        }
        places.extend(explain::obstacles(subject, why));
        let message = || format!("{subject} can scale to only {fitting} of its {maximum} replicas");
        if let Some(finding) = report.each(subject.meta, places, message) {
            finding.help(format!("{}. Otherwise set `maxReplicas` to {fitting}.", explain::cure(why)));
        }
    }
}
