//! kube-scheduler over an inventory: filter, score, preempt; and the autoscaler behind it.

mod autoscaler;
mod budgets;
mod cluster;
mod cycle;
mod domains;
mod eligibility;
mod evictable;
mod framework;
mod intern;
mod kubelet;
mod node_info;
mod packing;
mod plugins;
mod preemption;
mod queue;
mod readiness;
mod reason;
mod resources;
mod result;
mod scale_up;
mod simulation;
mod spare;
mod template;
#[cfg(test)]
mod testing;
mod topology;
mod volumes;

pub use budgets::BudgetStatus;
pub use cluster::{Batch, Cluster, Lifecycle};
pub use cycle::{NodeDiagnosis, diagnose};
pub use eligibility::{Eligibilities, Eligibility, NodeClass};
pub use kubelet::KubeletRejection;
pub use node_info::{NodeId, PodId};
pub use plugins::is_eligible;
pub use queue::schedule;
pub use readiness::Readiness;
pub use reason::{ClaimRejection, FilterReason, FitError, PreFilterReason};
pub use resources::{FreeCapacity, Shortage, free, shortages};
pub use result::{NotJudged, Pending, PendingReason, Placement, PodRef, Preemption, SchedulingResult, Slot, Victim};
pub use scale_up::scale_up;
pub use simulation::Simulation;
pub use spare::{add_spare_node, rejection_by};
