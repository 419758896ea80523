use compact_str::format_compact;

use super::Node;
use crate::manifest::{ResourceList, keys};
use crate::source::{Span, Str};

/// One kind of node that a pool can hold: an instance type in a zone.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Without a name or a hostname.
    pub node: Node,
    /// A pool grows by the lowest rank that will do.
    pub rank: u32,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: Str,
    pub span: Span,
    /// Sorted by rank. The first nodes are dealt round those of the lowest.
    pub shapes: Vec<Shape>,
    /// How many nodes it starts with.
    pub min: u32,
    pub max: u32,
    /// A ceiling on the summed capacity of its nodes.
    pub limits: ResourceList,
}

impl Pool {
    pub fn can_grow(&self) -> bool {
        self.max > self.min
    }

    /// The shape of each node that the pool starts with.
    pub fn initial_shapes(&self) -> impl Iterator<Item = usize> + use<> {
        let lowest = self.shapes.partition_point(|shape| shape.rank == self.shapes[0].rank);
        (0..lowest).cycle().take(self.min as usize)
    }

    /// Ordinals count from 1.
    pub fn node_name(&self, ordinal: usize) -> Str {
        format_compact!("{}-{ordinal}", self.name)
    }

    pub fn node(&self, shape: usize, ordinal: usize) -> Node {
        self.name(self.shapes[shape].node.clone(), ordinal)
    }

    pub(super) fn name(&self, unnamed: Node, ordinal: usize) -> Node {
        let mut node = Node { name: self.node_name(ordinal), pool: Some(self.name.clone()), ..unnamed };
        node.labels.set_default(keys::HOSTNAME, &node.name, self.span);
        node
    }
}
