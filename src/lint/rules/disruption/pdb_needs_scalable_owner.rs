use crate::lint::rules::prelude::*;
use crate::manifest::Hook;

pub const RULE: Rule = rule!("pdb-needs-scalable-owner", Disruption, Warning, Bundle(check));

fn check(model: &Model<'_>, report: &mut Report) {
    for scope in model.checked_budget_scopes().filter(|scope| scope.budget.goes_by_scale()) {
        let covered = &scope.covered;
        // Among others, bare pods are merely not counted. By themselves they leave the budget expecting none.
        let culprits = if covered.are_all_bare { covered.running().collect() } else { covered.unscalable.clone() };
        let Some(first) = culprits.first() else { continue };
        let is_brief = |workload: &&AdmittedWorkload<'_>| {
            workload.written.hook == Some(Hook::Lifecycle { deleted_on_success: true })
        };
        let are_all_agents = covered.running().all(|workload| workload.controller().is_daemon_set());
        let meta = scope.budget.meta;
        report
            .add(meta, scope.amount_span(), format!("{meta} allows no eviction while a pod of {first} exists"))
            .label("this needs the replica count of every selected pod's owner")
            .also(scope.selector_span(), "the selector")
            .also_each(culprits.iter().map(|one| (one.meta.span, format!("{one} matches, and has no such count"))))
            .help("keep those pods out of the selector, or use a whole number for `minAvailable`")
            .level_if(are_all_agents || culprits.iter().all(is_brief), Level::Advice);
    }
}
