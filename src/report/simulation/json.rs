use std::collections::BTreeMap;

use serde::Serialize;

use crate::report::json::{Amounts, VERSION, amounts};
use crate::scheduler::{Cluster, PodRef, Settlement};
use crate::source::Str;

/// Pending pods of one workload that are listed one by one.
const PENDING_LISTED: u32 = 10_000;

#[derive(Debug, Serialize)]
pub struct SimulationReport<'a> {
    version: u32,
    pods: Vec<PodEntry<'a>>,
    nodes: Vec<NodeEntry<'a>>,
}

#[derive(Debug, Serialize)]
struct Owner<'a> {
    kind: &'a str,
    name: &'a str,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct PodEntry<'a> {
    namespace: &'a str,
    name: Str,
    owner: Option<Owner<'a>>,
    node: Option<&'a str>,
    victims: Vec<String>,
    message: Option<String>,
    feasible_nodes: &'a [Str],
}

#[derive(Debug, Serialize)]
struct NodeEntry<'a> {
    name: &'a str,
    allocatable: Amounts<'a>,
    requested: Amounts<'a>,
}

impl<'a> SimulationReport<'a> {
    pub fn of(cluster: &'a Cluster<'a>, settlement: &'a Settlement<'a>) -> Self {
        let mut pods = BTreeMap::new();
        fn entry<'m, 'a>(
            pods: &'m mut BTreeMap<(usize, crate::scheduler::Slot), PodEntry<'a>>,
            pod: &PodRef<'a>,
        ) -> &'m mut PodEntry<'a> {
            pods.entry((pod.subject.id.index(), pod.slot.clone())).or_insert_with(|| PodEntry {
                namespace: pod.subject.namespace(),
                name: pod.name(),
                owner: pod.subject.owner_name().map(|(kind, name)| Owner { kind, name }),
                node: None,
                victims: Vec::new(),
                message: None,
                feasible_nodes: &[],
            })
        }
        for placement in &settlement.placements {
            let entry = entry(&mut pods, &placement.pod);
            (entry.node, entry.feasible_nodes) = (Some(placement.node.as_str()), &placement.feasible);
        }
        for preemption in &settlement.preemptions {
            entry(&mut pods, &preemption.preemptor)
                .victims
                .extend(preemption.victims.iter().map(|v| v.pod.to_string()));
        }
        for pending in &settlement.pending {
            for step in 0..pending.count.min(PENDING_LISTED) {
                let entry =
                    entry(&mut pods, &PodRef { subject: pending.subject(), slot: pending.first.slot.plus(step) });
                (entry.node, entry.message) = (None, pending.why.message());
            }
        }
        let node = |id| NodeEntry {
            name: &cluster.node(id).name,
            allocatable: amounts(&cluster.node(id).allocatable),
            requested: cluster.requested(id).map(|(name, used)| (name.as_str(), used)).collect(),
        };
        Self { version: VERSION, pods: pods.into_values().collect(), nodes: cluster.node_ids().map(node).collect() }
    }
}
