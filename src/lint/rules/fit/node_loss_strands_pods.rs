use super::explain;
use super::stranded::{self, Stranded};
use crate::lint::rules::prelude::*;
use crate::sizing::Goal;

pub const RULE: Rule = rule!("node-loss-strands-pods", Fit, Warning, Bundle(check)).nodes(Nodes::Required);

fn check(model: &Model<'_>, report: &mut Report) {
    for Stranded { workload, loss, pods, why } in stranded::worst(model, model.node_losses()).into_values() {
        let message = format!("losing node `{}` leaves {} Pending", loss.name, explain::some_of(workload, pods));
        // A StatefulSet replaces nothing while the dead node exists, and a drain shows what follows then.
        let flag = if loss.held_by_disks.iter().any(|held| std::ptr::eq(&held.why, why)) { "drain" } else { "fail" };
        let cure = explain::cure_with_count(workload, why, Goal::SurviveNode, model);
        report
            .add(workload.meta, explain::replicas_span(workload), message)
            .pods(pods)
            .label(format!("for the replacement, {}", explain::verdict(why)))
            .also_each(explain::obstacles(workload, why))
            .also(loss.span, format!("if `{}` fails", loss.name))
            .help(format!("{cure}. `podfit simulate --{flag} {}` shows every pod's fate.", loss.name));
    }
}
