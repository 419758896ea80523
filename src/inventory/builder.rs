//! Gathers nodes and pools from wherever they are written into one inventory.

use super::{Inventory, InventoryFile, Node, Pool, PoolSpec};
use crate::limits;
use crate::manifest::{NodeObject, ResourceName, Stored};
use crate::source::{FileId, InputError, Sources, Span};
use crate::yaml::{self, Outline};

#[derive(Clone, Debug, Default)]
pub struct Builder {
    nodes: Vec<Node>,
    pools: Vec<Pool>,
}

impl Builder {
    pub fn len(&self) -> usize {
        self.nodes.len() + self.pools.len()
    }

    /// A Node with neither capacity nor allocatable is not inventory, and is passed over.
    pub fn add_node(&mut self, object: Stored<'_, NodeObject>) {
        if !object.capacity.is_empty() || !object.allocatable.is_empty() {
            self.nodes.push(Node::of(object));
        }
    }

    /// Reads a file in the short form.
    pub fn add_short_form(&mut self, sources: &Sources, file: FileId) -> Result<(), InputError> {
        let InventoryFile { pools } = yaml::typed::read(sources, file)?;
        let outline = Outline::of(sources, file);
        let written = outline.documents().next().and_then(|document| document.root().get("pools"));
        written.map_or(Ok(()), |written| self.add_pools(&pools, written))
    }

    /// `written` is the same list as the span reader sees it.
    pub fn add_pools(&mut self, specs: &[PoolSpec], written: yaml::Node<'_>) -> Result<(), InputError> {
        for (spec, written) in specs.iter().zip(written.items()) {
            self.add_pool(spec.pool(written)?)?;
        }
        Ok(())
    }

    fn add_pool(&mut self, mut pool: Pool) -> Result<(), InputError> {
        if self.pools.iter().any(|known| known.name == pool.name) {
            return Err(InputError::at(pool.span, format!("two pools are named `{}`", pool.name)));
        }
        pool.shapes.iter_mut().for_each(|shape| shape.node.add_kubelet_labels());
        self.pools.push(pool);
        Ok(())
    }

    pub fn finish(self) -> Result<Inventory, InputError> {
        let Self { mut nodes, mut pools } = self;
        mark_unstated(&mut nodes);
        pools.sort_by(|a, b| a.name.cmp(&b.name));
        let mut prospects = Vec::new();
        for pool in &pools {
            if nodes.len() + pool.min as usize > limits::NODES as usize {
                return Err(too_many_nodes(pool.span));
            }
            nodes.extend(pool.initial_shapes().zip(1..).map(|(shape, ordinal)| pool.node(shape, ordinal)));
            if pool.can_grow() {
                let represented = pool.initial_shapes().max().map_or(0, |last| last + 1);
                let ordinals = pool.min as usize + 1..;
                prospects.extend((represented..pool.shapes.len()).zip(ordinals).map(|(shape, n)| pool.node(shape, n)));
            }
        }
        if let Some(surplus) = nodes.get(limits::NODES as usize) {
            return Err(too_many_nodes(surplus.span));
        }
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some([_, twin]) = nodes.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(InputError::at(twin.span, format!("two nodes are named `{}`", twin.name)).help(
                "remove one; if they are of different clusters, tell those apart with `clusters:` in podfit.yaml",
            ));
        }
        Ok(Inventory { nodes, pools, prospects })
    }
}

fn too_many_nodes(span: Span) -> InputError {
    InputError::at(span, format!("the inventory passes podfit's limit of {} nodes", limits::NODES))
}

/// A real Node always states these, so where none does, they were left out by hand and are not zero.
fn mark_unstated(nodes: &mut [Node]) {
    for name in [ResourceName::EphemeralStorage, ResourceName::Pods] {
        if nodes.iter().all(|node| node.allocatable.get(&name).is_none()) {
            nodes.iter_mut().for_each(|node| node.unstated.push(name.clone()));
        }
    }
}
