use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lint::rules::prelude::*;
use crate::manifest::{Budget, Stored, decode::is_placeholder};

pub const RULE: Rule = rule!("pdb-missing", Disruption, Advice, Bundle(check));

fn check(model: &Model<'_>, report: &mut Report) {
    // For each selected workload, the place of a budget that lets all its pods go; none if any holds some back.
    let mut lax = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for scope in model.budget_scopes() {
        let lets_all_go = scope.at_rest().is_some_and(|(pods, demand)| demand.allowed(pods) >= pods);
        if scope.covered.all.is_empty() || !seen.insert((Arc::as_ptr(&scope.covered), lets_all_go)) {
            continue;
        }
        for workload in &scope.covered.all {
            let span = lax.entry(workload.id).or_insert(Some(scope.amount_span()));
            if !lets_all_go {
                *span = None;
            }
        }
    }
    let unknown: Vec<_> = model.admitted.budgets.all().filter(|budget| budget.is_unresolved).collect();
    for workload in model.admitted.checked().filter(|workload| workload.written.is_replicated()) {
        let is_expendable = workload.running().is_none() || workload.only_holds_room();
        if workload.pod.spec.has_unseen_budget {
            continue;
        }
        let budget = lax.get(&workload.id);
        let Some(pods @ 2..) = workload.scale.least() else { continue };
        if is_expendable || budget == Some(&None) || unknown.iter().any(|budget| may_select(budget, workload)) {
            continue;
        }
        report
            .add(workload.meta, workload.meta.span, format!("a drain can evict all {pods} pods of {workload} at once"))
            .label("no budget holds any of them back")
            .also_each(budget.copied().flatten().map(|span| (span, "this lets all of them go".to_owned())))
            .help("give it a PodDisruptionBudget with `maxUnavailable: 1`");
    }
}

/// Whether a budget selects the workload, or would with some values for its placeholders.
fn may_select(budget: &Stored<'_, Budget>, workload: &AdmittedWorkload<'_>) -> bool {
    let mut requirements = budget.selector.iter().flat_map(|selector| &selector.requirements);
    budget.meta.id.namespace == workload.namespace()
        && requirements.all(|one| one.matches(&workload.pod.labels) || one.values.iter().any(|v| is_placeholder(v)))
}
