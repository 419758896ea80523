//! Whether the nodes have room.

mod explain;
mod stranded;

crate::lint::rule::registry! {
    daemonset_does_not_fit,
    hpa_maximum_does_not_fit,
    init_container_dominates,
    node_loss_strands_pods,
    node_memory_overcommitted,
    replicas_do_not_fit,
    request_exceeds_every_node,
    zone_loss_strands_pods,
}

use crate::admission::Subject;

/// Pods of negative priority only hold room for others, and are meant to be the ones left without a node.
fn is_placeholder(subject: &Subject<'_>) -> bool {
    subject.pod.priority_value().is_some_and(|priority| priority < 0)
}
