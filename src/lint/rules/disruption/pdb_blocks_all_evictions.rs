use crate::admission::BudgetDemand;
use crate::lint::rules::prelude::*;
use crate::manifest::IntOrPercent;
use crate::model::BudgetScope;

pub const RULE: Rule =
    rule!("pdb-blocks-all-evictions", Disruption, Warning, Bundle(check)).replaces(&["pdb-blocks-unhealthy-pods"]);

fn check(model: &Model<'_>, report: &mut Report) {
    for scope in model.checked_budget_scopes().filter(|scope| scope.budget.selector.is_some()) {
        let Some(label) = why_blocked(scope) else { continue };
        let replicas = scope.covered.lasting().filter_map(|workload| {
            let least = workload.scale.least()?;
            let minimum = workload.scale.autoscaler.and_then(|autoscaler| autoscaler.min_replicas);
            let span = minimum.map_or(workload.scale_span(), |minimum| minimum.span);
            Some((span, format!("{workload} has {}", words::count(least, "pod"))))
        });
        let meta = scope.budget.meta;
        report
            .add(meta, scope.amount_span(), format!("{meta} allows no eviction, so drains and node upgrades will hang"))
            .label(label)
            .also_each(replicas)
            .help("write `maxUnavailable: 1`, or run more replicas than the budget keeps");
    }
}

fn why_blocked(scope: &BudgetScope<'_>) -> Option<String> {
    let (pods, demand) = scope.at_rest()?;
    if pods == 0 && !scope.covered.all.is_empty() {
        return None;
    }
    match (scope.budget.max_unavailable.as_deref(), scope.budget.min_available.as_deref(), demand) {
        (None, None, _) => Some("sets neither `minAvailable` nor `maxUnavailable`, which allows none".into()),
        (Some(unavailable), ..) => unavailable.is_zero().then(|| "no pod may ever be unavailable".into()),
        (_, Some(IntOrPercent::Percent(100)), _) => Some("every pod must always be available".into()),
        (_, Some(available), BudgetDemand::Computed { expected: 1.., desired }) if demand.allowed(pods) == 0 => {
            Some(match available {
                IntOrPercent::Percent(_) => format!("{available} of {pods} rounds up to {desired}"),
                IntOrPercent::Count(_) => format!("keeps {desired} of {}", words::count(pods, "pod")),
            })
        }
        _ => None,
    }
}
