use super::preemptions::incidents;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("preemption-expected", Priority, Warning, Bundle(check)).nodes(Nodes::Required);

fn check(model: &Model<'_>, report: &mut Report) {
    for incident in incidents(model, |_| true) {
        incident
            .add_to(report, &format!("preempt {}", words::list(incident.losers())))
            .help("add nodes or lower requests. If these pods are meant to give way, give them a negative priority.");
    }
}
