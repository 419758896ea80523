//! A PodDisruptionBudget together with the workloads that it selects.

use std::sync::Arc;

use crate::admission::{BudgetDemand, Covered, validate};
use crate::manifest::{Budget, ProblemKind, Stored};
use crate::model::Model;
use crate::source::Span;

pub struct BudgetScope<'a> {
    pub budget: Stored<'a, Budget>,
    pub covered: Arc<Covered<'a>>,
}

impl<'a> BudgetScope<'a> {
    /// None if the budget is refused, or if what it selects is unknown.
    pub fn of(budget: Stored<'a, Budget>, model: &Model<'a>) -> Option<Self> {
        // One of a removed API version is judged as it will be once that is mended.
        let is_misread = budget.meta.problems.iter().any(|problem| problem.kind != ProblemKind::NotServed);
        if budget.is_unresolved || is_misread || !validate::budget(&budget).is_empty() {
            return None;
        }
        Some(Self { budget, covered: model.budget_coverage.of(budget)? })
    }

    /// The scope of each budget that is reported on.
    pub fn checked(model: &Model<'a>) -> impl Iterator<Item = Self> {
        model.admitted.budgets.checked().filter_map(|budget| Self::of(budget, model))
    }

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
