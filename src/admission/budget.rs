//! The arithmetic of a PodDisruptionBudget. Follows the disruption controller.

use super::{AdmittedWorkload, WorkloadId};
use crate::manifest::{Budget, Controller, IntOrPercent};

/// What a budget demands of the pods that it selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BudgetDemand {
    Computed {
        expected: u32,
        desired: u32,
    },
    /// The budget needs its workloads' scale, and this one has none: the controller fails, and allows nothing.
    Unscalable(WorkloadId),
}

/// The pods that a budget selects.
#[derive(Clone, Copy, Debug, Default)]
pub struct PodCounts {
    pub all: u32,
    /// Those that have a controller.
    controlled: u32,
    /// The first of those controllers that has no count of replicas.
    unscalable: Option<WorkloadId>,
}

impl PodCounts {
    /// `selected` has each workload with its number of pods.
    pub fn of<'s>(selected: impl IntoIterator<Item = (&'s AdmittedWorkload<'s>, u32)>) -> Self {
        let mut counts = Self::default();
        for (workload, pods) in selected {
            counts.all = counts.all.saturating_add(pods);
            if pods > 0 && workload.controller() != Controller::None {
                counts.controlled = counts.controlled.saturating_add(pods);
                if !workload.controller().is_replicated() {
                    counts.unscalable.get_or_insert(workload.id);
                }
            }
        }
        counts
    }
}

impl Budget {
    /// Whether it needs the count of replicas of each selected pod's controller.
    pub fn goes_by_scale(&self) -> bool {
        self.max_unavailable.is_some() || matches!(self.min_available.as_deref(), Some(IntOrPercent::Percent(_)))
    }
}

impl BudgetDemand {
    pub fn of(budget: &Budget, pods: PodCounts) -> Self {
        let scale = pods.controlled;
        let desired = match (budget.max_unavailable.as_deref(), budget.min_available.as_deref()) {
            (Some(unavailable), _) => scale.saturating_sub(unavailable.rounded_up(scale)),
            (None, Some(&IntOrPercent::Count(desired))) => return Self::Computed { expected: pods.all, desired },
            (None, Some(share)) => share.rounded_up(scale),
            (None, None) => return Self::Computed { expected: 0, desired: 0 },
        };
        pods.unscalable.map_or(Self::Computed { expected: scale, desired }, Self::Unscalable)
    }

    /// How many evictions it allows while that many of its pods are healthy.
    pub fn allowed(self, healthy: u32) -> u32 {
        match self {
            Self::Computed { expected: 1.., desired } => healthy.saturating_sub(desired),
            Self::Computed { .. } | Self::Unscalable(_) => 0,
        }
    }
}
