//! What-ifs on a simulated cluster: lost nodes, drains, taints, rollouts and pressure.

mod drain;
mod failure;
mod fate;
mod obstacle;
mod pressure;
mod rehearsal;
mod rollout;
mod taint;

pub use drain::{Refusal, drain};
pub use failure::{Failover, Halt, fail};
pub use fate::{Disruption, Fate, Outcome};
pub use obstacle::{Obstacle, Room, obstacles, requested};
pub use pressure::{Pressure, Resident, Tier, Usage};
pub use rehearsal::{Event, Refused, Rehearsal};
pub use rollout::{Pace, Progress, Rollout, quota_refusal, roll_out};
use taint::{Stay, taint};
