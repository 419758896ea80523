//! Topology domains as numbers, and counts of pods in them, which spread and inter-pod affinity both rest on.
//!
//! The cluster keeps a *tally* for each distinct selector: how many matching pods each node holds. Summing tallies
//! by domain takes a step for each node with such pods, however many pods there are.

use super::NodeId;
use super::intern::Interner;
use crate::source::Str;

pub(super) type TallyId = usize;
pub(super) type KeyId = usize;

/// The domain of nodes that lack the key. With a domain for them, the hot loops need no branch.
pub(super) const NO_DOMAIN: usize = 0;

/// The domain of each node, for one topology key.
#[derive(Clone, Debug, Default)]
pub(super) struct Topology {
    values: Interner<Str>,
    domains: Vec<u32>,
    /// How many nodes each domain has.
    members: Vec<u32>,
    /// How many domains have a node.
    inhabited: usize,
    /// Whether some node may lack the key. It stays set when a what-if removes its nodes again.
    pub has_gaps: bool,
}

impl Topology {
    pub fn add_node(&mut self, value: Option<&str>) {
        let domain = value.map_or(NO_DOMAIN, |value| self.values.id(value.into()) + 1);
        self.domains.push(domain as u32);
        self.join(domain);
    }

    /// The node keeps its number, and belongs to no domain from now on.
    pub fn forget_node(&mut self, node: NodeId) {
        self.leave(self.domain(node));
        self.domains[node.index()] = NO_DOMAIN as u32;
        self.join(NO_DOMAIN);
    }

    pub fn remove_last_node(&mut self) {
        if let Some(domain) = self.domains.pop() {
            self.leave(domain as usize);
        }
    }

    fn join(&mut self, domain: usize) {
        self.members.resize(self.size(), 0);
        self.inhabited += usize::from(self.members[domain] == 0);
        self.members[domain] += 1;
        self.has_gaps |= domain == NO_DOMAIN;
    }

    fn leave(&mut self, domain: usize) {
        self.members[domain] -= 1;
        self.inhabited -= usize::from(self.members[domain] == 0);
    }

    /// Whether two nodes have the same value, or both lack the key.
    pub fn has_shared_domains(&self) -> bool {
        self.inhabited < self.domains.len()
    }

    pub fn domain(&self, node: NodeId) -> usize {
        self.domains[node.index()] as usize
    }

    /// None if no node has had that value.
    pub fn domain_named(&self, value: &Str) -> Option<usize> {
        self.values.find(value).map(|id| id + 1)
    }

    /// Domains are numbered below this, [`NO_DOMAIN`] included.
    pub fn size(&self) -> usize {
        self.values.len() + 1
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
        if !self.has_shared_domains() {
            return nodes.len();
        }
        self.domains_of(nodes.iter().copied()).into_iter().filter(|&is_held| is_held).count()
    }
}

/// Says which tallies to sum by the domains of one key.
#[derive(Clone, Debug, Default)]
pub(super) struct DomainCounter {
    pub key: KeyId,
    /// Each tally with the weight of one pod in it.
    pub sources: Vec<(TallyId, i32)>,
}

impl DomainCounter {
    /// Adds a source to the counter of its key.
    pub fn add(counters: &mut Vec<Self>, key: KeyId, tally: TallyId, weight: i32) {
        match counters.iter_mut().find(|counter| counter.key == key) {
            Some(counter) => counter.sources.push((tally, weight)),
            None => counters.push(Self { key, sources: vec![(tally, weight)] }),
        }
    }
}

#[derive(Debug)]
pub(super) struct DomainCounts<'c> {
    pub counter: &'c DomainCounter,
    pub topology: &'c Topology,
    /// By domain. That of the nodes without the key stays zero.
    pub counts: Vec<i64>,
    pub total: i64,
}

impl DomainCounts<'_> {
    /// None if the node lacks the key.
    pub fn domain(&self, node: NodeId) -> Option<usize> {
        Some(self.topology.domain(node)).filter(|&domain| domain != NO_DOMAIN)
    }

    /// The count of the node's domain; zero if the node lacks the key.
    pub fn at(&self, node: NodeId) -> i64 {
        self.counts[self.topology.domain(node)]
    }

    pub fn add(&mut self, node: NodeId, amount: i64) {
        if let Some(domain) = self.domain(node) {
            self.counts[domain] += amount;
            self.total += amount;
        }
    }

    /// Adds a pod to the node (`sign` 1) or removes it (-1). `feeds` are the tallies that count that pod.
    pub fn shift(&mut self, feeds: &[TallyId], node: NodeId, sign: i64) {
        for &(_, weight) in self.counter.sources.iter().filter(|(tally, _)| feeds.contains(tally)) {
            self.add(node, sign * i64::from(weight));
        }
    }
}
