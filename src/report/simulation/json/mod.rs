//! A simulation for programs.

mod pods;
mod what_ifs;

use serde::Serialize;

use self::pods::PodEntry;
use self::what_ifs::{AvailabilityEntry, DisruptedEntry, PressureEntry, RolloutEntry, ScaledEntry, UpgradeEntry};
use super::refusal;
use crate::admission::{AdmittedWorkload, BudgetDemand};
use crate::disruption::{EvictionHalt, RefusedWorkload, Scenario};
use crate::manifest::{Identity, ResourceName};
use crate::report::json::{Amounts, NotJudgedEntry, Object, VERSION, amounts};
use crate::report::left_out::LeftOut;
use crate::report::not_checked;
use crate::scheduler::BudgetStatus;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SimulationReport<'a> {
    version: u32,
    pods: Vec<PodEntry<'a>>,
    /// Pods without a node that `pods` leaves out.
    more_pending: u64,
    nodes: Vec<NodeEntry<'a>>,
    refused: Vec<RefusedEntry<'a>>,
    astray: Vec<AstrayEntry<'a>>,
    budgets: Vec<BudgetEntry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unknown_budgets: Vec<Object<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    volumes_not_judged: Vec<NotJudgedEntry<'a>>,
    not_checked: &'a [not_checked::Entry<'a>],
    disrupted: Vec<DisruptedEntry<'a>>,
    halt: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rollouts: Option<Vec<RolloutEntry<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rollouts_not_judged: Vec<Object<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pressure: Option<PressureEntry<'a>>,
    availability: Vec<AvailabilityEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upgrade: Option<UpgradeEntry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    scaled: Vec<ScaledEntry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_scaled: Vec<Object<'a>>,
}

#[derive(Debug, Serialize)]
struct NodeEntry<'a> {
    name: &'a str,
    pool: Option<&'a str>,
    allocatable: Amounts<'a>,
    requested: Amounts<'a>,
}

#[derive(Debug, Serialize)]
struct RefusedEntry<'a> {
    #[serde(flatten)]
    object: Object<'a>,
    replicas: Option<u32>,
    admitted: u32,
    reason: String,
}

#[derive(Debug, Serialize)]
struct AstrayEntry<'a> {
    namespace: &'a str,
    name: &'a str,
    node: Option<&'a str>,
}

impl<'a> SimulationReport<'a> {
    pub fn of(scenario: &'a Scenario<'a>, left_out: &'a LeftOut<'a>) -> Self {
        let cluster = &scenario.cluster;
        let always = [(&ResourceName::Cpu, 0), (&ResourceName::Memory, 0)];
        let node = |id| NodeEntry {
            name: &cluster.node(id).name,
            pool: cluster.node(id).pool.as_deref(),
            allocatable: amounts(&cluster.node(id).allocatable),
            requested: always.into_iter().chain(cluster.requests_on(id)).map(|(name, n)| (name.as_str(), n)).collect(),
        };
        let refused = |one: &RefusedWorkload<'a>| RefusedEntry {
            object: Object::of(one.workload.meta),
            replicas: one.wanted,
            admitted: one.admitted,
            reason: refusal(one, cluster.admitted),
        };
        let astray = |pod: &&'a AdmittedWorkload<'a>| AstrayEntry {
            namespace: pod.namespace(),
            name: &pod.meta.id.name,
            node: pod.pod.spec.node_name.as_ref().map(|name| name.as_str()),
        };
        let (pods, more_pending) = pods::entries(scenario);
        Self {
            version: VERSION,
            pods,
            more_pending,
            nodes: cluster.present_nodes().map(node).collect(),
            refused: scenario.refused.iter().map(refused).collect(),
            astray: scenario.astray.iter().map(astray).collect(),
            budgets: scenario.budgets.iter().map(BudgetEntry::of).collect(),
            unknown_budgets: scenario.unknown_budgets().map(|budget| Object::of(budget.meta)).collect(),
            volumes_not_judged: (scenario.volumes_not_judged())
                .map(|(workload, doubt)| NotJudgedEntry {
                    workload: Object::of(workload.meta),
                    reason: doubt.to_string(),
                })
                .collect(),
            not_checked: left_out.entries(),
            disrupted: scenario.disrupted().map(DisruptedEntry::of).collect(),
            halt: scenario.events.iter().find_map(|(_, disruption)| disruption.halt).map(|halt| match halt {
                EvictionHalt::EveryNodeIsDown => "every-node-is-down",
                EvictionHalt::MostOfAZoneIsDown => "most-of-a-zone-is-down",
            }),
            rollouts: scenario.rollouts.as_ref().map(|all| all.iter().map(RolloutEntry::of).collect()),
            rollouts_not_judged: (scenario.rollouts_not_judged.iter())
                .map(|&(namespace, name)| Object { kind: "Deployment", namespace, name })
                .collect(),
            pressure: scenario.pressure.as_ref().map(PressureEntry::of),
            availability: scenario.availability.iter().map(AvailabilityEntry::of).collect(),
            upgrade: scenario.upgrade.as_ref().map(|upgrade| UpgradeEntry::of(upgrade, scenario)),
            scaled: scenario.scalings.iter().map(|scaling| ScaledEntry::of(scaling, scenario)).collect(),
            not_scaled: scenario.not_scaled.iter().map(|workload| Object::of(workload.meta)).collect(),
        }
    }
}

#[derive(Debug, Serialize)]
struct BudgetEntry<'a> {
    namespace: &'a str,
    name: &'a str,
    expected: u32,
    healthy: u32,
    desired: u32,
    allowed: u32,
}

impl<'a> BudgetEntry<'a> {
    fn of(status: &BudgetStatus<'a>) -> Self {
        let (expected, healthy, desired) = match status.demand {
            BudgetDemand::Computed { expected, desired } => (expected, status.healthy, desired),
            BudgetDemand::Unscalable(_) => (0, 0, 0),
        };
        let Identity { namespace, name, .. } = &status.budget.meta.id;
        Self { namespace, name, expected, healthy, desired, allowed: status.allowed() }
    }
}
