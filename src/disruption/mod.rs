//! What-ifs on a simulated cluster: lost nodes, drains, taints, upgrades, scaling, rollouts and pressure.

mod availability;
mod drain;
mod failure;
mod outcome;
mod pressure;
mod rollout;
mod scaling;
mod scenario;
mod taint;
mod upgrade;

pub use availability::{Availability, Downtime};
pub use drain::{EvictionRefusal, drain};
pub use failure::{EvictionHalt, Failover, fail, held_by_disks};
pub use outcome::{DisruptedPod, Disruption, PodOutcome};
pub use pressure::{EvictionTier, Pressure, RankedPod, Usage};
pub use rollout::{Progress, Rollout, RolloutLimits, quota_refusal, roll_out};
pub use scaling::{Room, RoomLimit, Scaling};
pub use scenario::{Event, RefusedWorkload, Scenario, Unplaced};
pub use upgrade::{Upgrade, UpgradePlan};
