//! How much the nodes have room for: when empty, beside their DaemonSets, and in the steady state.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Model;
use crate::admission::{AdmittedWorkload, daemon_set_targets};
use crate::inventory::Node;
use crate::manifest::ResourceName::{self, Memory};
use crate::manifest::{Amount, ResourceList};
use crate::quantity::Quantity;
use crate::scheduler::{Cluster, FreeCapacity, NodeId, Shortage, is_eligible, shortages};

/// A node, standing for all that have its size and its load of DaemonSets.
#[derive(Clone, Debug)]
pub struct NodeProfile<'a> {
    pub node: &'a Node,
    /// How many nodes it stands for.
    pub count: usize,
    /// What the DaemonSet pods that fit on it request.
    pub daemon_load: ResourceList,
}

/// How much memory the pods on a node are allowed to use.
#[derive(Debug)]
pub struct MemoryCommitment<'m, 'a> {
    pub node: &'m Node,
    pub limits: Quantity,
    /// Pods with a container that has no limit, and so is missing from the sum.
    pub unlimited_pods: usize,
    /// The checked workload with the pod whose limit is furthest above its request.
    pub widest: Option<&'a AdmittedWorkload<'a>>,
}

impl MemoryCommitment<'_, '_> {
    /// The limits as a multiple of the node's allocatable memory.
    pub fn ratio(&self) -> f64 {
        self.limits.ratio_to(self.node.allocatable.quantity(&Memory))
    }
}

impl<'a> Model<'a> {
    /// One of each kind of eligible node, those with the most memory first.
    pub fn profiles(&self, workload: &AdmittedWorkload<'_>) -> Arc<[NodeProfile<'a>]> {
        let Some(nodes) = self.eligibility(workload) else { return Arc::default() };
        let kinds = self.cache.node_kinds.get_or_init(|| self.kinds_of_node());
        self.cache.profiles.get(nodes.class, || {
            let mut distinct = FxHashMap::default();
            for &node in &nodes.eligible {
                let Some((kind, load)) = kinds.get(node.name.as_str()) else { continue };
                let first = || NodeProfile { node, count: 0, daemon_load: load.clone() };
                distinct.entry(kind).or_insert_with(first).count += 1;
            }
            let mut profiles: Vec<_> = distinct.into_values().collect();
            profiles.sort_by_key(|profile| (Reverse(profile.node.allocatable.count(&Memory)), &profile.node.name));
            profiles.into()
        })
    }

    /// If no eligible node can hold the pod even when empty, the one that comes closest.
    pub fn shortage_alone(&self, workload: &'a AdmittedWorkload<'a>) -> Option<Shortage<'a>> {
        closest(
            self.profiles(workload).iter().map(|one| self.shortage_on(workload, one.node, &ResourceList::default())),
        )
    }

    /// If no eligible node can hold the pod beside its DaemonSets, the one that comes closest.
    pub fn shortage_beside_daemon_sets(&self, workload: &'a AdmittedWorkload<'a>) -> Option<Shortage<'a>> {
        closest(self.profiles(workload).iter().map(|one| self.shortage_on(workload, one.node, &one.daemon_load)))
    }

    /// Why the node cannot hold the pod beside `load`, as any of the instance types that the pod selects.
    pub fn shortage_on(
        &self,
        workload: &'a AdmittedWorkload<'a>,
        node: &'a Node,
        load: &ResourceList,
    ) -> Option<Shortage<'a>> {
        let size = workload.pod.size.as_ref()?;
        match self.eligibility(workload)?.sizes_in_place_of(node) {
            Some(sizes) => closest(sizes.iter().map(|node| Shortage::beside(node, size, load))),
            None => Shortage::beside(node, size, load),
        }
    }

    fn kinds_of_node(&self) -> FxHashMap<&'a str, (usize, ResourceList)> {
        let figures = |list: &ResourceList| -> Vec<_> {
            list.iter().map(|amount| (amount.name.value.clone(), *amount.quantity)).collect()
        };
        let mut ids = FxHashMap::default();
        let kind = |node: &'a Node| {
            let (load, next) = (self.daemon_sets_on(node).1, ids.len());
            // Nodes of one size can stand for different instance types.
            let types = node.unknown_labels.has_types().then(|| node.group());
            let key = (figures(&node.allocatable), figures(&load), &node.unstated, node.is_estimated, types);
            (node.name.as_str(), (*ids.entry(key).or_insert(next), load))
        };
        self.inventory().candidates().map(kind).collect()
    }

    /// The DaemonSets whose pods run on the node, and what those request, with their number as `pods`.
    /// Static pods and the agents of its pool count too. A pod that is left Pending, for its size or for a host port, takes no room.
    pub fn daemon_sets_on(&self, node: &Node) -> (Vec<&'a AdmittedWorkload<'a>>, ResourceList) {
        let mut running = self.bound_agents().get(node.name.as_str()).cloned().unwrap_or_default();
        let mut load = ResourceList::default();
        let bound = running.iter().filter_map(|pod| Some(&pod.pod.size.as_ref()?.requests));
        for requests in bound.chain(self.admitted.agents_on(node).map(|agent| &agent.requests)) {
            add_pod(&mut load, requests, node);
        }
        let mut queue: Vec<_> = self.daemon_sets.iter().filter(|one| daemon_set_targets(one.written, node)).collect();
        queue.sort_by_key(|workload| Reverse(workload.pod.priority_value()));
        for (workload, size) in queue.into_iter().filter_map(|&one| Some((one, one.pod.size.as_ref()?))) {
            let held = || running.iter().flat_map(|other| other.pod.spec.host_ports());
            let is_port_taken =
                workload.pod.spec.host_ports().any(|port| held().any(|held| held.conflicts_with(&port)));
            if !is_port_taken && shortages(size, node, |name| load.count(name)).next().is_none() {
                add_pod(&mut load, &size.requests, node);
                running.push(workload);
            }
        }
        (running, load)
    }

    fn bound_agents(&self) -> &FxHashMap<&'a str, Vec<&'a AdmittedWorkload<'a>>> {
        self.cache.bound_agents.get_or_init(|| {
            let mut by_node: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for pod in self.admitted.applied().filter(|pod| pod.is_bound() && !pod.written.is_leaving()) {
                if let Some(node) = &pod.pod.spec.node_name
                    && pod.belongs_to_its_node()
                {
                    by_node.entry(node.as_str()).or_default().push(pod);
                }
            }
            by_node
        })
    }

    /// What the steady state leaves free on the nodes that a workload may use, those that pools have added included.
    pub fn free_capacity(&self, workload: &AdmittedWorkload<'_>, name: &ResourceName) -> Option<FreeCapacity> {
        let (cluster, class) = (&self.simulation()?.cluster, self.eligibility(workload)?.class);
        let nodes = cluster.node_ids().filter(|&id| is_eligible(&workload.pod.spec, cluster.node(id)));
        Some(self.cache.free.get((class, name.clone()), || cluster.free_capacity(nodes, name)))
    }

    /// One for each node that has memory to give.
    pub fn memory_commitments(&self) -> impl Iterator<Item = MemoryCommitment<'_, 'a>> {
        let clusters = self.simulation().into_iter().map(|steady| &steady.cluster);
        let all = clusters.flat_map(move |cluster| cluster.node_ids().map(move |id| self.commitment(cluster, id)));
        all.filter(|commitment| commitment.node.allocatable.non_zero(&Memory).is_some())
    }

    fn commitment<'m>(&self, cluster: &'m Cluster<'a>, node: NodeId) -> MemoryCommitment<'m, 'a> {
        let residents = cluster.pods_on(node).iter().map(|&pod| cluster.workload_of(pod));
        let sized = residents.clone().filter_map(|workload| Some((workload, workload.pod.size.as_ref()?)));
        let is_unlimited = |AdmittedWorkload { pod, .. }: &&AdmittedWorkload<'_>| {
            pod.spec.long_running_containers().any(|container| pod.limit_of(container, &Memory).is_none())
        };
        let gaps = sized.clone().filter_map(|(workload, size)| {
            let gap = size.limits.quantity(&Memory).less(size.requests.quantity(&Memory));
            if gap > Quantity::ZERO { Some((self.checked_owner(workload)?, gap)) } else { None }
        });
        MemoryCommitment {
            node: cluster.node(node),
            limits: sized.map(|(_, size)| size.limits.quantity(&Memory)).sum(),
            unlimited_pods: residents.filter(is_unlimited).count(),
            widest: gaps.max_by_key(|&(workload, gap)| (gap, workload.id)).map(|(workload, _)| workload),
        }
    }
}

fn add_pod(load: &mut ResourceList, requests: &ResourceList, node: &Node) {
    load.add_all(requests);
    load.add(&Amount::derived(ResourceName::Pods, Quantity::from_units(1), node.span));
}

/// The least of the shortages. None if some node has none.
fn closest<'a>(found: impl Iterator<Item = Option<Shortage<'a>>>) -> Option<Shortage<'a>> {
    found.collect::<Option<Vec<_>>>()?.into_iter().min_by(Shortage::compare)
}
