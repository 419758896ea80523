//! The entries that only a what-if gives.

use serde::Serialize;

use super::pods::Pod;
use crate::disruption::{
    Availability, DisruptedPod, Downtime, EvictionTier, PodOutcome, Pressure, RankedPod, Rollout, Scaling, Scenario,
    Upgrade,
};
use crate::quantity::Quantity;
use crate::report::json::Object;
use crate::report::simulation::{outcome, progress, room_limit};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DisruptedEntry<'a> {
    #[serde(flatten)]
    pod: Pod<'a>,
    from: &'a str,
    to: Option<&'a str>,
    outcome: &'static str,
    after_seconds: Option<u64>,
    blocked_by: Vec<&'a str>,
}

impl<'a> DisruptedEntry<'a> {
    pub fn of(fate: &'a DisruptedPod<'a>) -> Self {
        let budgets = match &fate.outcome {
            PodOutcome::Blocked(refusal) => refusal.budgets(),
            _ => &[],
        };
        let to = fate.outcome.new_node();
        Self {
            pod: Pod::of(&fate.pod),
            from: &fate.from,
            to,
            outcome: outcome(&fate.outcome),
            after_seconds: if to.is_some() || fate.outcome.has_waiting_replacement() {
                fate.deleted_after
            } else {
                None
            },
            blocked_by: budgets.iter().map(|budget| budget.meta.id.name.as_str()).collect(),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RolloutEntry<'a> {
    #[serde(flatten)]
    object: Object<'a>,
    max_surge: Option<u32>,
    max_unavailable: Option<u32>,
    outcome: &'static str,
    message: Option<String>,
}

impl<'a> RolloutEntry<'a> {
    pub fn of(rollout: &Rollout<'a>) -> Self {
        let (outcome, message) = progress(&rollout.progress);
        Self {
            object: Object::of(rollout.workload.meta),
            max_surge: rollout.pace.map(|pace| pace.surge),
            max_unavailable: rollout.pace.map(|pace| pace.unavailable),
            outcome,
            message,
        }
    }
}

#[derive(Debug, Serialize)]
pub(super) struct PressureEntry<'a> {
    node: &'a str,
    resource: &'a str,
    exact: bool,
    pods: Vec<RankedEntry<'a>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct RankedEntry<'a> {
    #[serde(flatten)]
    pod: Pod<'a>,
    rank: Option<usize>,
    tier: Option<EvictionTier>,
    priority: Option<i32>,
    request: Option<i64>,
    usage: Option<i64>,
    memory_limit: Option<i64>,
    measured_as: Option<&'a str>,
    oom_score_adj: Option<i32>,
}

impl<'a> PressureEntry<'a> {
    pub fn of(pressure: &'a Pressure<'a>) -> Self {
        let entry = |resident: &'a RankedPod<'a>| RankedEntry {
            pod: Pod::of(&resident.pod),
            rank: resident.rank,
            tier: resident.tier,
            priority: resident.priority(),
            request: resident.request.map(Quantity::units),
            usage: resident.measure.as_ref().map(|measure| measure.memory.units()),
            memory_limit: resident.memory_limit().map(Quantity::units),
            measured_as: resident.measure.as_ref().map(|measure| measure.pod.as_str()),
            oom_score_adj: resident.oom_score_adj,
        };
        let Pressure { node, resource, is_measured, residents } = pressure;
        Self { node, resource: resource.as_str(), exact: *is_measured, pods: residents.iter().map(entry).collect() }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AvailabilityEntry<'a> {
    #[serde(flatten)]
    object: Object<'a>,
    before: u32,
    least: u32,
    after: u32,
    outage: Option<&'static str>,
    outage_seconds: Option<u64>,
    rests_on_placement: bool,
}

impl<'a> AvailabilityEntry<'a> {
    pub fn of(availability: &Availability<'a>) -> Self {
        let &Availability { before, least, after, downtime, rests_on_placement, .. } = availability;
        let (kind, namespace, name) = availability.name();
        let outage = downtime.map(|downtime| match downtime {
            Downtime::StartUp => "start-up",
            Downtime::NewNode => "new-node",
            Downtime::Seconds(_) => "failover",
            Downtime::Unknown => "unknown",
            Downtime::Lasting => "lasting",
        });
        let outage_seconds = if let Some(Downtime::Seconds(seconds)) = downtime { Some(seconds) } else { None };
        Self {
            object: Object { kind, namespace, name },
            before,
            least,
            after,
            outage,
            outage_seconds,
            rests_on_placement,
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct UpgradeEntry<'a> {
    pool: &'a str,
    surge: u32,
    unavailable: u32,
    nodes: usize,
    replaced: usize,
    outcome: &'static str,
    node: Option<&'a str>,
    blocked_by: Vec<&'a str>,
}

impl<'a> UpgradeEntry<'a> {
    pub fn of(Upgrade { plan, replaced, hanging }: &'a Upgrade, scenario: &'a Scenario<'a>) -> Self {
        let first = hanging.first().copied();
        Self {
            pool: &plan.pool,
            surge: plan.surge,
            unavailable: plan.unavailable,
            nodes: plan.nodes.len(),
            replaced: *replaced,
            outcome: if first.is_some() { "hangs" } else { "finishes" },
            node: first.map(|node| scenario.cluster.node(node).name.as_str()),
            blocked_by: scenario.blocking_budgets(first).into_iter().collect(),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScaledEntry<'a> {
    #[serde(flatten)]
    object: Object<'a>,
    from: u32,
    to: u32,
    placed: u32,
    room: Option<u32>,
    room_limited_by: Option<String>,
}

impl<'a> ScaledEntry<'a> {
    pub fn of(Scaling { workload, from, to, room, .. }: &Scaling<'a>, scenario: &Scenario<'_>) -> Self {
        Self {
            object: Object::of(workload.meta),
            from: *from,
            to: *to,
            placed: scenario.placed_replicas(workload),
            room: room.as_ref().map(|room| room.replicas),
            room_limited_by: room.as_ref().and_then(|room| room_limit(&room.limit)),
        }
    }
}
