//! Counts of pods by topology domain, which spread and inter-pod affinity both rest on.
//!
//! The cluster keeps a *tally* for each distinct selector: how many matching pods each node holds. A *gauge*
//! sums some tallies by the domains of one key. Reading it costs as much as there are nodes with such pods,
//! however many pods there are.

use super::topology::{NO_DOMAIN, Topology};
use super::{Cluster, NodeId};

pub(super) type TallyId = usize;
pub(super) type KeyId = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Gauge {
    pub key: KeyId,
    /// Each tally with the weight of one pod in it.
    pub sources: Vec<(TallyId, i32)>,
}

impl Gauge {
    /// Adds a source to the gauge of its key.
    pub fn add(gauges: &mut Vec<Self>, key: KeyId, tally: TallyId, weight: i32) {
        match gauges.iter_mut().find(|gauge| gauge.key == key) {
            Some(gauge) => gauge.sources.push((tally, weight)),
            None => gauges.push(Self { key, sources: vec![(tally, weight)] }),
        }
    }

    pub fn read<'c>(&'c self, cluster: &'c Cluster<'_>, is_counted: impl Fn(NodeId) -> bool) -> Reading<'c> {
        let topology = cluster.topology(self.key);
        let mut reading = Reading { gauge: self, topology, counts: vec![0; topology.size()], total: 0 };
        for &(tally, weight) in &self.sources {
            for (node, pods) in cluster.tally(tally).filter(|&(node, _)| is_counted(node)) {
                reading.add(node, i64::from(weight) * i64::from(pods));
            }
        }
        reading
    }
}

#[derive(Debug)]
pub(super) struct Reading<'c> {
    gauge: &'c Gauge,
    pub topology: &'c Topology,
    /// By domain. That of the nodes without the key stays zero.
    pub counts: Vec<i64>,
    pub total: i64,
}

impl Reading<'_> {
    /// None if the node lacks the key.
    pub fn domain(&self, node: NodeId) -> Option<usize> {
        Some(self.topology.domain(node)).filter(|&domain| domain != NO_DOMAIN)
    }

    /// The count of the node's domain; zero if the node lacks the key.
    pub fn at(&self, node: NodeId) -> i64 {
        self.counts[self.topology.domain(node)]
    }

    fn add(&mut self, node: NodeId, amount: i64) {
        if let Some(domain) = self.domain(node) {
            self.counts[domain] += amount;
            self.total += amount;
        }
    }

    /// Reckons with a pod that feeds these tallies arriving on the node (`sign` 1) or leaving it (-1).
    pub fn shift(&mut self, feeds: &[TallyId], node: NodeId, sign: i64) {
        for &(_, weight) in self.gauge.sources.iter().filter(|(tally, _)| feeds.contains(tally)) {
            self.add(node, sign * i64::from(weight));
        }
    }
}
