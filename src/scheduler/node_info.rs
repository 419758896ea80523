//! A node with what runs on it, and the caches that hold an answer for each node.

use std::sync::OnceLock;

use super::FilterReason;
use super::evictable::Evictable;
use super::resources::NodeResources;
use crate::held::Held;
use crate::inventory::Node;
use crate::manifest::HostPort;
use crate::source::Str;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub(super) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Numbered in order of start, which is how preemption ranks pods of equal priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodId(pub(super) u32);

impl PodId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(super) struct NodeInfo<'a> {
    pub id: NodeId,
    pub node: Held<'a, Node>,
    /// The index of its pool, and of its shape in that pool.
    pub shape: Option<(usize, usize)>,
    pub resources: NodeResources,
    pub pods: Vec<PodId>,
    pub ports: Vec<HostPort>,
    /// The lowest known priority of its pods.
    pub lowest_priority: i32,
    pub evictable: OnceLock<Box<Evictable>>,
    /// The node that it was made to replace, whose CSINode stands for its own.
    pub replaces: Option<Str>,
    /// A deleted node keeps its id, takes no pod, and is counted in no event.
    pub is_deleted: bool,
}

impl<'a> NodeInfo<'a> {
    /// A node that is in no cluster, so that only the static filters can judge it.
    pub fn detached(node: Held<'a, Node>) -> Self {
        let (pods, ports, resources) = Default::default();
        Self {
            id: NodeId(u32::MAX),
            node,
            shape: None,
            resources,
            pods,
            ports,
            lowest_priority: i32::MAX,
            evictable: OnceLock::new(),
            replaces: None,
            is_deleted: false,
        }
    }

    /// The first of the ports that a pod on the node holds already.
    pub fn taken_port<'p>(&self, wanted: &'p [HostPort]) -> Option<&'p HostPort> {
        wanted.iter().find(|port| self.ports.iter().any(|taken| port.conflicts_with(taken)))
    }
}

/// What the plugins make of a pod and a node, whatever runs there. Pods with the same constraints share it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NodeMatch {
    /// The reason of the first static filter that fails.
    pub rejection: Option<FilterReason>,
    pub is_tainted: bool,
    pub is_unselected: bool,
    /// Untolerated `PreferNoSchedule` taints.
    pub soft_taints: u8,
    /// The summed weight of the preferred node affinity terms that match.
    pub preference: u16,
}

/// The score of NodeResourcesFit plus that of BalancedAllocation, or [`NO_FIT`].
pub(super) type ResourceScore = u8;

pub(super) const NO_FIT: ResourceScore = u8::MAX;

/// A row for each kind of pod, and a cell for each node. A cell is worked out again only if its node has changed.
#[derive(Clone, Debug)]
pub(super) struct NodeCache<T> {
    rows: Vec<Row<T>>,
    /// Every node that was added, changed or changed back, in order.
    changed: Vec<NodeId>,
}

#[derive(Clone, Debug)]
struct Row<T> {
    cells: Vec<T>,
    /// How much of `changed` it has caught up with.
    seen: usize,
}

impl<T: Clone> NodeCache<T> {
    pub fn new(rows: usize) -> Self {
        Self { rows: vec![Row { cells: Vec::new(), seen: 0 }; rows], changed: Vec::new() }
    }

    pub fn invalidate(&mut self, node: NodeId) {
        self.changed.push(node);
    }

    pub fn refresh(&mut self, row: usize, nodes: usize, work_out: impl Fn(NodeId) -> T) {
        let Row { cells, seen } = &mut self.rows[row];
        let unseen = &self.changed[*seen..];
        let kept = if unseen.len() < nodes { cells.len().min(nodes) } else { 0 };
        cells.truncate(kept);
        for &node in unseen.iter().filter(|node| node.index() < kept) {
            cells[node.index()] = work_out(node);
        }
        cells.extend((kept..nodes).map(|index| work_out(NodeId::new(index))));
        *seen = self.changed.len();
    }

    /// As of the row's last [`refresh`](Self::refresh).
    pub fn row(&self, row: usize) -> &[T] {
        &self.rows[row].cells
    }
}
