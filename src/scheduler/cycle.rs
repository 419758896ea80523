//! One pod's pass through the filters and the scores.

use super::framework::{Filter, Incoming, Score};
use super::node_info::{NO_FIT, NodeInfo};
use super::plugins::{self, FILTERS, SCORERS, node_resources_fit};
use super::template::TemplateId;
use super::{Cluster, FilterReason, FitError, NodeId, PodRef, Slot};
use crate::manifest::{HostPort, ResourceName};

pub(super) struct Cycle<'c> {
    pub pod: Incoming<'c>,
    pub filters: Vec<Box<dyn Filter + 'c>>,
}

impl<'c> Cycle<'c> {
    /// Brings the cluster's caches up to date for the template, and runs each PreFilter.
    pub fn start(cluster: &'c mut Cluster<'_>, template: TemplateId, slot: &Slot, pinned: Option<NodeId>) -> Self {
        let (own, nodes) = (&cluster.templates.all[template], &cluster.nodes);
        let (scoring, features) = (cluster.admitted.bundle.settings.scoring, cluster.features());
        let score =
            |id: NodeId| node_resources_fit::score(&nodes[id.index()].resources, &own.requests, scoring, features);
        cluster.resource_scores.refresh(own.size, nodes.len(), score);
        Self::start_unscored(cluster, template, slot, pinned)
    }

    /// As [`start`](Self::start), for a caller that tries nodes one by one, and asks for no [`feasible`](Self::feasible) or
    /// [`best`](Self::best).
    pub fn start_unscored(
        cluster: &'c mut Cluster<'_>,
        template: TemplateId,
        slot: &Slot,
        pinned: Option<NodeId>,
    ) -> Self {
        let replica = cluster.next_replica(template, slot);
        let (own, nodes) = (&cluster.templates.all[template], &cluster.nodes);
        cluster.matches.refresh(own.class, nodes.len(), |id| plugins::match_node(&own.pod.spec, &nodes[id.index()]));
        Self::new(Incoming { cluster, template: own, replica, pinned, matches: cluster.matches.row(own.class) })
    }

    fn new(pod: Incoming<'c>) -> Self {
        Self { pod, filters: FILTERS.iter().filter_map(|pre_filter| pre_filter(pod)).collect() }
    }

    /// The nodes that are filtered at all.
    pub fn nodes(&self) -> &'c [NodeInfo<'c>] {
        let all = self.pod.cluster.nodes.as_slice();
        self.pod.pinned.map_or(all, |only| std::slice::from_ref(&all[only.index()]))
    }

    /// Runs the filters in order, up to the first that fails.
    #[inline]
    pub fn filter(&self, node: &NodeInfo<'_>) -> Result<(), FilterReason> {
        match self.pod.matches[node.id.index()].rejection {
            Some(reason) => Err(reason),
            None => self.filters.iter().try_for_each(|filter| filter.filter(&self.pod.template.pod.spec, node)),
        }
    }

    /// The nodes that pass [`filter`](Self::filter), found a filter at a time, which is several times faster.
    pub fn feasible(&self) -> Vec<NodeId> {
        if let [only] = self.nodes() {
            return Vec::from_iter(self.filter(only).is_ok().then_some(only.id));
        }
        let Incoming { cluster, template, matches, .. } = self.pod;
        let (mut nodes, mut found) = (vec![NodeId::new(0); matches.len()], 0);
        for (index, (node, &score)) in matches.iter().zip(cluster.resource_scores.row(template.size)).enumerate() {
            // Written without a branch, since which nodes pass is hard to predict.
            nodes[found] = NodeId::new(index);
            found += usize::from(node.rejection.is_none() & (score != NO_FIT));
        }
        nodes.truncate(found);
        self.filters.iter().for_each(|filter| filter.retain(self.pod, &mut nodes));
        nodes
    }

    /// Counts the node in `error` if it rejects the pod, and returns the reason.
    pub fn record(&self, node: &NodeInfo<'_>, error: &mut FitError) -> Option<FilterReason> {
        if node.is_deleted {
            return None;
        }
        let reason = self.filter(node).err()?;
        self.count(node, reason, error);
        Some(reason)
    }

    fn count(&self, node: &NodeInfo<'_>, reason: FilterReason, error: &mut FitError) {
        error.add(1, reason);
        if let Some(further) = self.filters.iter().find_map(|filter| filter.further_reason(reason, node)) {
            error.add_further(further);
        }
        if let FilterReason::Insufficient { .. } = reason {
            self.pod.cluster.shortages(self.pod.template, node).for_each(|name| error.add_shortage(1, name));
        }
        let features = self.pod.cluster.features();
        if let Some(words) = reason.older_wording(features) {
            error.add_older_wording(reason, words);
        }
        if reason == FilterReason::UntoleratedTaint
            && features.names_untolerated_taints()
            && let Some(taint) = node.node.repelling_taint(&self.pod.template.pod.spec)
        {
            error.add_taint(taint);
        }
    }

    /// As [`record`](Self::record) for every node. Those that are merely full, which most are, are counted in bulk.
    pub fn record_all(&self, error: &mut FitError) -> Vec<(&'c NodeInfo<'c>, FilterReason)> {
        const FULL: FilterReason = FilterReason::Insufficient { exceeds_allocatable: false };
        let names = &self.pod.cluster.templates.resources;
        let (mut rejecting, mut full, mut short) = (Vec::with_capacity(self.nodes().len()), 0, vec![0; names.len()]);
        for node in self.nodes().iter().filter(|node| !node.is_deleted) {
            let Err(reason) = self.filter(node) else { continue };
            rejecting.push((node, reason));
            if reason == FULL {
                full += 1;
                node.resources.shortages(&self.pod.template.requests).for_each(|id| short[id] += 1);
            } else {
                self.count(node, reason, error);
            }
        }
        error.add(full, FULL);
        names.iter().zip(short).for_each(|(name, nodes)| error.add_shortage(nodes, name));
        rejecting
    }

    /// The node with the highest score. Of equals it is the first by name, where Kubernetes draws lots.
    pub fn best(&self, feasible: &[NodeId]) -> Option<NodeId> {
        if let [] | [_] = feasible {
            return feasible.first().copied();
        }
        let Incoming { cluster, template, .. } = self.pod;
        let scores = cluster.resource_scores.row(template.size);
        let mut totals: Vec<_> = feasible.iter().map(|node| Score::from(scores[node.index()])).collect();
        SCORERS.iter().for_each(|score| score(self.pod, feasible, &mut totals));
        let highest = totals.iter().copied().max()?;
        let mut equals = feasible.iter().zip(&totals).filter(|(_, total)| **total == highest).map(|(node, _)| *node);
        // Only the nodes that a pool has added are out of order.
        let first = equals.next()?;
        let sorted = cluster.admitted.bundle.inventory.nodes.len();
        let added = equals.rev().take_while(|node| node.index() >= sorted);
        if feasible.last()?.index() < sorted {
            Some(first)
        } else {
            added.chain([first]).min_by_key(|&node| &cluster.node(node).name)
        }
    }
}

/// All that keeps a pod off one node. The scheduler's event gives only the first reason.
#[derive(Debug)]
pub struct NodeDiagnosis<'c> {
    pub id: NodeId,
    /// In the order of the filters. Empty if the node takes the pod.
    pub reasons: Vec<FilterReason>,
    pub shortages: Vec<&'c ResourceName>,
    pub taken_port: Option<&'c HostPort>,
}

/// Runs every filter, without the caches, on each node that the pod is tried on.
pub fn diagnose<'c>(cluster: &'c Cluster<'_>, pod: &PodRef<'_>) -> Vec<NodeDiagnosis<'c>> {
    let Some(template) = cluster.templates.current(pod.workload.id) else { return Vec::new() };
    let replica = cluster.next_replica(template, &pod.slot);
    let (template, spec) = (&cluster.templates.all[template], &pod.workload.pod.spec);
    let matches: Vec<_> = cluster.nodes.iter().map(|node| plugins::match_node(spec, node)).collect();
    let pinned = pod.pinned_node().and_then(|name| cluster.find_node(name));
    let cycle = Cycle::new(Incoming { cluster, template, replica, pinned, matches: &matches });
    let diagnosis = |node: &NodeInfo<'_>| {
        let further = cycle.filters.iter().filter_map(|filter| filter.filter(spec, node).err());
        let reasons = plugins::static_reasons(spec, node).chain(further).collect();
        let shortages = cluster.shortages(template, node).collect();
        NodeDiagnosis { id: node.id, reasons, shortages, taken_port: node.taken_port(&template.ports) }
    };
    cycle.nodes().iter().filter(|node| !node.is_deleted).map(diagnosis).collect()
}

#[cfg(test)]
proptest::proptest! {
    /// Each pod is made of a random choice of these fields. Between rounds a node changes, and loses a pod.
    #[test]
    fn the_fast_paths_agree_with_the_plain_ones(pods in proptest::collection::vec(proptest::sample::subsequence(&[
        "tolerations: [{operator: Exists}]",
        "nodeTerm: {matchExpressions: [{key: zone, operator: Exists}]}",
        "resources: {requests: {cpu: 1}}",
        "ports: [{containerPort: 1, hostPort: 80}]",
        "spread: {nodeTaintsPolicy: Honor}",
        "claim: waits-for-disk",
        "podTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web}}}",
        "antiTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: db}}}",
    ], 0..4), 1..8)) {
        let pods: Vec<_> = pods.iter().map(|fields| fields.join(", ")).collect();
        super::testing::simulate(&pods, |super::Simulation { mut cluster, .. }| for changed in cluster.node_ids() {
            for (template, workload) in cluster.admitted.workloads.iter().enumerate() {
                let cycle = Cycle::start(&mut cluster, template, &Slot::Only, None);
                let fast = cycle.feasible();
                let Incoming { cluster: seen, template: own, .. } = cycle.pod;
                let uncached = |node: &NodeId| node_resources_fit::score(&seen.nodes[node.index()].resources, &own.requests, Default::default(), seen.features());
                let mut totals: Vec<_> = fast.iter().map(uncached).map(Score::from).collect();
                SCORERS.iter().for_each(|score| score(cycle.pod, &fast, &mut totals));
                let plain = fast.iter().zip(totals).min_by_key(|&(&node, total)| (-total, &seen.node(node).name));
                assert_eq!(cycle.best(&fast), plain.map(|(&node, _)| node));
                drop(cycle);
                for topology in &cluster.topologies {
                    let domains: rustc_hash::FxHashSet<_> = fast.iter().map(|&node| topology.domain(node)).collect();
                    assert_eq!(topology.count_domains(&fast), domains.len());
                }
                for node in diagnose(&cluster, &PodRef { workload, slot: Slot::Only }) {
                    assert_eq!(fast.contains(&node.id), node.reasons.is_empty(), "{node:?}");
                    let (size, info) = (workload.pod.size.as_ref().unwrap(), cluster.node(node.id));
                    let plain = super::shortages(size, info, |name| cluster.requested(node.id, name));
                    assert!(plain.map(|shortage| &*shortage.request.name).eq(node.shortages));
                }
            }
            cluster.change_node(changed, |node| (node.cordon, node.taints) = (None, Vec::new()));
            let first = cluster.pods_on(changed).first().copied();
            first.into_iter().for_each(|pod| cluster.set_lifecycle(pod, super::Lifecycle::Gone));
        });
    }
}
