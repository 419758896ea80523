//! The nodes' values of one topology key, as numbers.

use super::NodeId;
use super::intern::Interner;
use crate::source::Str;

/// The domain of nodes that lack the key. Giving them one spares the hot loops a branch.
pub(super) const NO_DOMAIN: usize = 0;

#[derive(Clone, Debug, Default)]
pub(super) struct Topology {
    values: Interner<Str>,
    domains: Vec<u32>,
    /// Both stay set when a what-if takes its nodes back, which only forgoes a short cut.
    has_gaps: bool,
    has_shared_domains: bool,
}

impl Topology {
    pub fn add_node(&mut self, value: Option<&str>) {
        let known = self.values.len();
        let domain = value.map_or(NO_DOMAIN, |value| self.values.id(value.into()) + 1);
        self.has_gaps |= domain == NO_DOMAIN;
        self.has_shared_domains |= self.values.len() == known;
        self.domains.push(domain as u32);
    }

    pub fn remove_last_node(&mut self) {
        self.domains.pop();
    }

    pub fn domain(&self, node: NodeId) -> usize {
        self.domains[node.index()] as usize
    }

    /// Domains are numbered below this, [`NO_DOMAIN`] included.
    pub fn size(&self) -> usize {
        self.values.len() + 1
    }

    /// Whether some node may lack the key.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// Which domains hold one of the nodes. It stops as soon as all do.
    pub fn domains_of(&self, nodes: impl Iterator<Item = NodeId>) -> Vec<bool> {
        let mut is_held = vec![false; self.size()];
        let mut missing = self.size() - usize::from(!self.has_gaps);
        for node in nodes {
            missing -= usize::from(!std::mem::replace(&mut is_held[self.domain(node)], true));
            if missing == 0 {
                break;
            }
        }
        is_held
    }

    /// How many domains the nodes are in. Those without the key make one more.
    pub fn count_domains(&self, nodes: &[NodeId]) -> usize {
        if !self.has_shared_domains {
            return nodes.len();
        }
        self.domains_of(nodes.iter().copied()).into_iter().filter(|&is_held| is_held).count()
    }
}
