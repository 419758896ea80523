//! A PodDisruptionBudget together with the workloads that it selects.

use std::sync::Arc;

use super::Model;
use crate::admission::{BudgetDemand, Covered, validate};
use crate::manifest::{Budget, ProblemKind, Stored};
use crate::project::InputRole;
use crate::source::Span;

pub struct BudgetScope<'a> {
    pub budget: Stored<'a, Budget>,
    pub covered: Arc<Covered<'a>>,
    pub is_checked: bool,
}

impl<'a> Model<'a> {
    /// The scope of each budget, but for those that are refused or of which it is unknown what they select.
    pub fn budget_scopes(&self) -> &[BudgetScope<'a>] {
        let scope = |(budget, role): (Stored<'a, Budget>, InputRole)| {
            // One of a removed API version is judged as it will be once that is mended.
            let is_misread = budget.meta.problems.iter().any(|problem| problem.kind != ProblemKind::NotServed);
            if budget.is_unresolved || is_misread || !validate::budget(&budget).is_empty() {
                return None;
            }
            let covered = self.budget_coverage.of(budget)?;
            Some(BudgetScope { budget, covered, is_checked: role == InputRole::Checked })
        };
        self.cache.budget_scopes.get_or_init(|| self.admitted.budgets.with_roles().filter_map(scope).collect())
    }

    /// Those of the budgets that are reported on.
    pub fn checked_budget_scopes(&self) -> impl Iterator<Item = &BudgetScope<'a>> {
        self.budget_scopes().iter().filter(|scope| scope.is_checked)
    }
}

impl BudgetScope<'_> {
    /// The number of lasting pods at their fewest, and what the budget demands of them. None if a count is unknown.
    pub fn at_rest(&self) -> Option<(u32, BudgetDemand)> {
        self.covered.at_rest.map(|pods| (pods.all, BudgetDemand::of(&self.budget, pods)))
    }

    /// The field that sets the budget, or its name if none does.
    pub fn amount_span(&self) -> Span {
        self.budget.max_unavailable.or(self.budget.min_available).map_or(self.budget.meta.span, |amount| amount.span)
    }

    pub fn selector_span(&self) -> Span {
        self.budget.selector.as_ref().map_or(self.budget.meta.span, |selector| selector.span)
    }
}
