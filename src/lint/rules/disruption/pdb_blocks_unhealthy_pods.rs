use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("pdb-blocks-unhealthy-pods", Disruption, Advice, Bundle(check));

fn check(model: &Model<'_>, report: &mut Report) {
    for scope in model.checked_budget_scopes().filter(|scope| !scope.budget.always_evicts_unhealthy) {
        if !scope.covered.has_lasting || scope.covered.has_lasting_stateful_set {
            continue;
        }
        let meta = scope.budget.meta;
        let message = format!("once its pods are failing, {meta} blocks the eviction even of those");
        report
            .add(meta, scope.amount_span(), message)
            .label("below this, not even a crash-looping pod may go")
            .help("set `unhealthyPodEvictionPolicy: AlwaysAllow`");
    }
}
