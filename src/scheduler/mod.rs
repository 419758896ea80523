//! kube-scheduler over an inventory: filter, score, preempt; and the autoscaler behind it.

mod autoscaler;
mod budgets;
mod cluster;
mod cycle;
mod eligibility;
mod gauge;
mod intern;
mod marks;
mod outcome;
mod placing;
mod plugins;
mod preemption;
mod queue;
mod simulation;
mod table;
mod template;
mod topology;
mod unfit;

pub use budgets::{BudgetId, BudgetStatus};
pub use cluster::{Cluster, NodeId, PodId};
pub use eligibility::{Eligibilities, Eligibility, Shortage, shortages};
pub use outcome::{NotJudged, Pending, Placement, PodRef, Preemption, Settlement, Slot, Victim, Why};
pub use queue::Batch;
pub use simulation::Simulation;
pub use unfit::{Census, Unfit};
