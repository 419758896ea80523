//! What preemption could free on a node. It is kept until the node's pods change, since most nodes are tried for many
//! pods and chosen for few.

use std::borrow::Cow;

use super::budgets::GroupId;
use super::node_info::NodeInfo;
use super::resources::{NodeResources, PodRequests};
use super::{Cluster, PodId};

/// The pods on a node whose priority is below some value.
#[derive(Clone, Debug)]
pub(super) struct Evictable {
    /// The highest priority among them, and the lowest among the other pods.
    between: (i32, i32),
    /// In order of start, each with one of the groups of budgets that protect it.
    pub pods: Vec<(PodId, Option<GroupId>)>,
    /// The node's resources once they have all gone.
    pub without: NodeResources,
    /// The most that one of them takes of each of the resources in [`PodRequests::FIXED`].
    pub largest: [i64; PodRequests::FIXED.len()],
}

impl Evictable {
    pub fn on<'n>(node: &'n NodeInfo<'_>, priority: i32, cluster: &Cluster<'_>) -> Cow<'n, Self> {
        let kept: &Self = node.evictable.get_or_init(|| Self::of(node, priority, cluster).into());
        if kept.between.0 < priority && priority <= kept.between.1 {
            Cow::Borrowed(kept)
        } else {
            Cow::Owned(Self::of(node, priority, cluster))
        }
    }

    fn of(node: &NodeInfo<'_>, priority: i32, cluster: &Cluster<'_>) -> Self {
        let (mut between, mut without) = ((i32::MIN, i32::MAX), node.resources.clone());
        let (mut pods, mut largest) = (Vec::with_capacity(node.pods.len()), [0; PodRequests::FIXED.len()]);
        for &pod in &node.pods {
            let template = cluster.template_of(pod);
            if template.priority >= priority {
                between.1 = between.1.min(template.priority);
                continue;
            }
            between.0 = between.0.max(template.priority);
            without.shift(&template.requests, -1);
            largest = std::array::from_fn(|id| template.requests.fixed[id].max(largest[id]));
            let group = if template.has_labels { cluster.budgets.first_group(cluster.template_id(pod)) } else { None };
            pods.push((pod, group));
        }
        Self { between, pods, without, largest }
    }
}
