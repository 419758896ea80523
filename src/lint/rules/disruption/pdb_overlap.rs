use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("pdb-overlap", Disruption, Warning, Bundle(check));

fn check(model: &Model<'_>, report: &mut Report) {
    let scopes = model.budget_scopes();
    let (mut first_scope, mut rivals, mut reported) =
        (FxHashMap::default(), FxHashMap::default(), FxHashSet::default());
    for (index, scope) in scopes.iter().enumerate() {
        // Each budget that is the first to select one of these workloads, with the first such workload.
        let rivals: &Vec<_> = rivals.entry(Arc::as_ptr(&scope.covered)).or_insert_with(|| {
            let mut seen = FxHashSet::default();
            let each = scope.covered.lasting().map(|it| (*first_scope.entry(it.id).or_insert(index), it));
            each.filter(|&(first, _)| seen.insert(first)).collect()
        });
        for &(first, workload) in rivals {
            let (own, other) = if scope.is_checked { (scope, &scopes[first]) } else { (&scopes[first], scope) };
            let (meta, twin) = (own.budget.meta, other.budget.meta);
            if meta.id != twin.id && own.is_checked && reported.insert(meta.span) {
                let message = format!("two budgets select {workload}, so its pods cannot be evicted at all");
                report
                    .add(meta, own.selector_span(), message)
                    .label(format!("`{}` selects them", meta.id.name))
                    .also(other.selector_span(), format!("and so does `{}`", twin.id.name))
                    .help(
                        "narrow one selector, or remove one budget. The eviction API answers 500, whatever they allow.",
                    );
                if scope.is_checked {
                    break;
                }
            }
        }
    }
}
