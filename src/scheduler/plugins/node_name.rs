//! A pod that names its node never meets the scheduler. The kubelet's own checks are all that it passes.

use super::node_ports;
use crate::manifest::Effect;
use crate::scheduler::template::Template;
use crate::scheduler::{Cluster, NodeId, Unfit};

/// Follows `predicateAdmitHandler`.
pub(in crate::scheduler) fn kubelet_admits(
    cluster: &Cluster<'_>,
    template: &Template<'_>,
    id: NodeId,
) -> Result<(), Unfit> {
    let (node, spec) = (cluster.node(id), &template.pod.spec);
    let mut short =
        cluster.loads[id.index()].shortages(&template.demand).map(|short| &cluster.templates.resources[short]);
    // A device that the node does not list at all is ignored.
    if let Some(name) = short.find(|name| !name.is_extended() || node.allocatable.get(name).is_some()) {
        return Err(Unfit::Short(name.clone()));
    }
    if !node.is_selected_by(spec) {
        return Err(Unfit::NotSelected);
    }
    node_ports::filter(&template.ports, &cluster.nodes[id.index()].ports)?;
    if node.untolerated_taints(spec).any(|taint| taint.effect == Effect::NoExecute) {
        Err(Unfit::Tainted)
    } else {
        Ok(())
    }
}
