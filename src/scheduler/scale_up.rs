//! Many more pods of one workload at once, where all that is asked is how many find a node.
//!
//! Scoring a pod takes a pass over the nodes. If each node has room for a number of such pods, whatever the others
//! hold, the scores change nothing: all the pods fit, or else every node ends up full.

use super::cycle::Cycle;
use super::plugins::node_affinity;
use super::result::named_node;
use super::template::Template;
use super::topology::DomainCounter;
use super::{Batch, Cluster, Lifecycle, NotJudged, Pending, SchedulingResult, schedule};
use crate::limits;

/// What depends on the nodes that are chosen for a workload's pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ChoiceDecides {
    Nothing,
    /// Which nodes are full when the pods stop fitting, though not how many fit. So it is under one hard spread: a pod
    /// in one domain never closes another.
    WhichAreFull,
    HowManyFit,
}

/// The pods that [`schedule`] would leave Pending. Those that fit may be on other nodes than it would choose.
pub fn scale_up<'a>(cluster: &mut Cluster<'a>, batch: Batch) -> Vec<Pending<'a>> {
    let rest = match choice_decides(cluster, &batch) {
        ChoiceDecides::Nothing => fill(cluster, batch),
        ChoiceDecides::WhichAreFull => {
            if cluster.trial(|cluster| fill(cluster, batch.clone()).count == 0, |&all_fit| all_fit) {
                return Vec::new();
            }
            batch
        }
        ChoiceDecides::HowManyFit => batch,
    };
    let mut result = SchedulingResult::default();
    schedule(cluster, &mut result, vec![rest]);
    result.pending
}

fn choice_decides(cluster: &Cluster<'_>, batch: &Batch) -> ChoiceDecides {
    let Template { workload, pod, affinity, feeds, hard_spread, .. } = &cluster.templates.all[batch.template];
    let is_left_to_filters = NotJudged::of(workload, cluster.admitted).is_none()
        && named_node(workload).is_none()
        && !node_affinity::breaks_scoring(&pod.spec)
        && cluster.pods_bound() + (batch.count as usize) < limits::PODS;
    let has_disks = !cluster.admitted.storage.claims_of(workload.id).is_empty()
        || pod.spec.volumes.iter().any(|volume| volume.inline_disk().is_some());
    let counts_itself = |counter: &DomainCounter| counter.sources.iter().any(|(tally, _)| feeds.contains(tally));
    let closes_other_nodes =
        |counter: &DomainCounter| counts_itself(counter) && cluster.topologies[counter.key].has_shared_domains();
    let bears_on_other_nodes = affinity.required.iter().any(counts_itself)
        || affinity.forbids.iter().chain(&affinity.forbidden_by).any(closes_other_nodes);
    if !is_left_to_filters || has_disks || bears_on_other_nodes || hard_spread.len() > 1 {
        ChoiceDecides::HowManyFit
    } else if hard_spread.is_empty() {
        ChoiceDecides::Nothing
    } else {
        ChoiceDecides::WhichAreFull
    }
}

/// Binds each pod to the next node that takes it, and returns those for which there is none.
fn fill(cluster: &mut Cluster<'_>, mut batch: Batch) -> Batch {
    let mut last = 0;
    while batch.count > 0 {
        let cycle = Cycle::start_unscored(cluster, batch.template, &batch.first, None);
        let (before, after) = cycle.nodes().split_at(last);
        let Some(node) = after.iter().chain(before).find(|node| cycle.filter(node).is_ok()).map(|it| it.id) else {
            break;
        };
        drop(cycle);
        cluster.bind(&batch, node, Lifecycle::Ready);
        (batch.first, batch.count, last) = (batch.first.plus(1), batch.count - 1, node.index());
    }
    batch
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn the_same_pods_are_pending_as_if_each_were_scored(workloads in super::testing::crowd(), further in 1..20_u32) {
        let describe = |all: Vec<Pending<'_>>| {
            Vec::from_iter(all.iter().map(|it| (it.workload().id, it.count, format!("{:?}", it.why))))
        };
        super::testing::simulate_crowd(&workloads, |super::Simulation { mut cluster, .. }| {
            for workload in &cluster.admitted.workloads {
                let (batch, mut plain) = (cluster.replicas(workload, 9, further).unwrap(), SchedulingResult::default());
                cluster.what_if(|cluster| schedule(cluster, &mut plain, vec![batch.clone()]));
                assert_eq!(describe(cluster.what_if(|cluster| scale_up(cluster, batch))), describe(plain.pending));
            }
        });
    }
}
