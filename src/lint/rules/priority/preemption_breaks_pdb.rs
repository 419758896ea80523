use super::preemptions::incidents;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("preemption-breaks-pdb", Priority, Warning, Bundle(check))
    .nodes(Nodes::Required)
    .replaces(&["preemption-expected"]);

fn check(model: &Model<'_>, report: &mut Report) {
    for incident in incidents(model, |victim| victim.budget.is_some()) {
        let Some(budget) = incident.victims.iter().find_map(|victim| victim.budget) else { continue };
        let bound = budget.min_available.or(budget.max_unavailable).map_or(budget.meta.span, |bound| bound.span);
        incident
            .add_to(report, &format!("preempt {} against its budget", words::list(incident.losers())))
            .also(bound, format!("{} does not allow that", budget.meta))
            .help("give the protected pods a higher priority, or add nodes. A budget cannot stop preemption.");
    }
}
