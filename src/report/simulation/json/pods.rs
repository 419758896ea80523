//! Each pod that the scheduler took up, and where it ended.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::admission::WorkloadId;
use crate::disruption::Scenario;
use crate::report::not_judged;
use crate::scheduler::{PendingReason, PodRef, Slot};
use crate::source::Str;

/// Pending pods that are listed one by one.
const PENDING_OF_A_WORKLOAD: u32 = 10_000;
const PENDING_IN_ALL: u32 = 200_000;

#[derive(Debug, Serialize)]
struct Owner<'a> {
    kind: &'a str,
    name: &'a str,
}

#[derive(Debug, Serialize)]
pub(super) struct Pod<'a> {
    namespace: &'a str,
    name: Str,
    owner: Option<Owner<'a>>,
}

impl<'a> Pod<'a> {
    pub fn of(pod: &PodRef<'a>) -> Self {
        let owner = pod.workload.owner_name().map(|(kind, name)| Owner { kind, name });
        Self { namespace: pod.workload.namespace(), name: pod.name(), owner }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct PodEntry<'a> {
    #[serde(flatten)]
    pod: Pod<'a>,
    node: Option<&'a str>,
    victims: Vec<String>,
    message: Option<String>,
    feasible_nodes: &'a [Str],
    not_judged: Option<&'static str>,
}

#[derive(Default)]
struct Pods<'a>(BTreeMap<(WorkloadId, Slot), PodEntry<'a>>);

impl<'a> Pods<'a> {
    fn entry(&mut self, pod: &PodRef<'a>) -> &mut PodEntry<'a> {
        self.0.entry((pod.workload.id, pod.slot.clone())).or_insert_with(|| PodEntry {
            pod: Pod::of(pod),
            node: None,
            victims: Vec::new(),
            message: None,
            feasible_nodes: &[],
            not_judged: None,
        })
    }
}

/// Every pod that went through the queue, in its final state, and how many more there are.
pub(super) fn entries<'a>(scenario: &'a Scenario<'a>) -> (Vec<PodEntry<'a>>, u64) {
    let (mut pods, cluster) = (Pods::default(), &scenario.cluster);
    for scheduling in scenario.results() {
        for placement in &scheduling.placements {
            pods.entry(&placement.pod).feasible_nodes = &placement.feasible;
        }
        for preemption in &scheduling.preemptions {
            let victims = preemption.victims.iter().map(|victim| victim.pod.to_string());
            pods.entry(&preemption.preemptor).victims.extend(victims);
        }
    }
    for pod in scenario.events.iter().flat_map(|(_, disruption)| &disruption.removed) {
        pods.0.remove(&(pod.workload.id, pod.slot.clone()));
    }
    for &pod in cluster.node_ids().flat_map(|node| cluster.pods_on(node)).filter(|&&pod| cluster.is_live(pod)) {
        let PodRef { workload, slot } = cluster.pod_ref(pod);
        if let Some(entry) = pods.0.get_mut(&(workload.id, slot)) {
            entry.node = Some(&cluster.node(cluster.node_of(pod)).name);
        }
    }
    let (mut room, mut more) = (PENDING_IN_ALL, 0);
    for pending in scenario.pending() {
        let (listed, message) = (pending.count.min(PENDING_OF_A_WORKLOAD).min(room.max(1)), pending.why.message());
        room = room.saturating_sub(listed);
        more += u64::from(pending.count - listed);
        for step in 0..listed {
            let entry = pods.entry(&PodRef { workload: pending.workload(), slot: pending.first.slot.plus(step) });
            (entry.message, entry.feasible_nodes) = (message.clone(), &[]);
            entry.not_judged = if let PendingReason::NotJudged(reason) = pending.why {
                Some(not_judged::reason(reason))
            } else {
                None
            };
        }
    }
    (pods.0.into_values().collect(), more)
}
