//! Per-node answers that are kept from one pod to the next, and worked out again only for nodes that changed.

use super::NodeId;

/// A row for each kind of pod, and a cell for each node.
#[derive(Clone, Debug)]
pub(super) struct Table<T> {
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

impl<T: Clone> Table<T> {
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
