//! Whether a further node would take a pod that is Pending.

use super::cycle::Cycle;
use super::{Cluster, FitError, Lifecycle, NodeId, PodRef};
use crate::held::Held;
use crate::inventory::Node;

/// Adds the node, with those of its DaemonSets' pods that fit on it.
pub fn add_spare_node(cluster: &mut Cluster<'_>, node: Node) -> NodeId {
    let id = cluster.add_node(Held::Own(node.into()), None);
    for pod in cluster.daemon_pods(cluster.node(id)) {
        let fits = !Cycle::start(cluster, pod.template, &pod.first, Some(id)).feasible().is_empty();
        if fits {
            cluster.bind(&pod, id, Lifecycle::Ready);
        }
    }
    id
}

/// Why each of the nodes turns the pod away. None if one of them takes it.
pub fn rejection_by(cluster: &mut Cluster<'_>, pod: &PodRef<'_>, nodes: &[NodeId]) -> Option<FitError> {
    let mut error = FitError::default();
    if let Some(template) = cluster.templates.current(pod.workload.id) {
        let cycle = Cycle::start_unscored(cluster, template, &pod.slot, None);
        for node in nodes {
            cycle.record(&cycle.pod.cluster.nodes[node.index()], &mut error)?;
        }
    }
    Some(error)
}
