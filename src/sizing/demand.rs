//! Which workloads a pool is sized for, and the count that their summed requests call for.

use rustc_hash::FxHashSet;

use crate::admission::{AdmittedBundle, AdmittedWorkload, WorkloadId, daemon_set_targets};
use crate::inventory::{Node, NodeGroup};
use crate::limits;
use crate::manifest::{Amount, ResourceList, ResourceName};
use crate::quantity::Quantity;
use crate::scheduler::{NotJudged, Shortage, free, is_eligible};

pub(super) struct Demand {
    /// Those that the pool could hold, and those that no pool could. DaemonSets are not among them.
    pub workloads: FxHashSet<WorkloadId>,
    pub pods: u64,
    /// Whether another pool could hold one of them.
    pub is_shared: bool,
    /// Where the search starts. It is one above the limit on nodes at most.
    pub least_nodes: u32,
    /// The resource of which the pods ask for the most nodes' worth.
    pub scarcest: ResourceName,
}

/// The workloads whose pods need room, whatever the number of nodes.
pub(super) fn placed<'a>(admitted: &'a AdmittedBundle<'a>) -> impl Iterator<Item = &'a AdmittedWorkload<'a>> {
    admitted.applied().filter(move |workload| {
        let AdmittedWorkload { written, .. } = workload;
        let is_lasting = workload.running().is_some() && written.hook.is_none() && !written.is_leaving();
        is_lasting && !workload.belongs_to_its_node() && NotJudged::of(workload, admitted).is_none()
    })
}

fn may_use(workload: &AdmittedWorkload<'_>, node: &Node) -> bool {
    match &workload.written.spec.node_name {
        Some(name) if !workload.is_bound() => **name == node.name,
        _ => is_eligible(&workload.pod.spec, node),
    }
}

fn add_pods(total: &mut ResourceList, requests: &ResourceList, pods: u32) {
    let slot = Amount::derived(ResourceName::Pods, Quantity::from_units(1), Default::default());
    for amount in requests.iter().chain([&slot]) {
        total.add(&Amount::derived(amount.name.value.clone(), amount.quantity.times(pods.into()), amount.span()));
    }
}

/// What DaemonSets ask of a node.
struct DaemonLoad<'a> {
    admitted: &'a AdmittedBundle<'a>,
    daemon_sets: Vec<&'a AdmittedWorkload<'a>>,
}

impl<'a> DaemonLoad<'a> {
    fn of(admitted: &'a AdmittedBundle<'a>) -> Self {
        Self { admitted, daemon_sets: admitted.applied().filter(|it| it.written.is_daemon_set()).collect() }
    }

    fn on(&self, node: &Node) -> ResourceList {
        let mut load = ResourceList::default();
        self.admitted.agents_on(node).for_each(|agent| add_pods(&mut load, &agent.requests, 1));
        let targeting = self.daemon_sets.iter().filter(|it| daemon_set_targets(it.written, node));
        for (_, size) in targeting.filter_map(|it| it.sized()) {
            if Shortage::beside(node, size, &load).is_none() {
                add_pods(&mut load, &size.requests, 1);
            }
        }
        load
    }
}

/// Some nodes, each with what its DaemonSets take.
struct Nodes<'n>(Vec<(&'n Node, ResourceList)>);

impl<'n> Nodes<'n> {
    fn new(nodes: impl IntoIterator<Item = &'n Node>, load: &DaemonLoad<'_>) -> Self {
        Self(nodes.into_iter().map(|node| (node, load.on(node))).collect())
    }

    fn has_eligible(&self, workload: &AdmittedWorkload<'_>) -> bool {
        self.0.iter().any(|(node, _)| may_use(workload, node))
    }

    /// Whether one of them, with no other pod on it, takes the workload's.
    fn can_hold(&self, workload: &AdmittedWorkload<'_>) -> bool {
        let Some(size) = &workload.pod.size else { return false };
        self.0.iter().any(|(node, load)| Shortage::beside(node, size, load).is_none() && may_use(workload, node))
    }

    fn most_free(&self, name: &ResourceName) -> Option<i64> {
        self.0.iter().filter_map(|(node, load)| free(node, name, load.count(name))).max()
    }
}

/// The first of a pool's sizes that holds as many of the workloads as any does.
pub(super) fn first_adequate_size<'a>(pool: &NodeGroup<'_>, admitted: &'a AdmittedBundle<'a>) -> Option<Vec<Node>> {
    let (workloads, load) = (Vec::from_iter(placed(admitted)), DaemonLoad::of(admitted));
    pool.choices().min_by_key(|shapes| {
        let nodes = Nodes::new(shapes, &load);
        workloads.iter().filter(|workload| !nodes.can_hold(workload)).count()
    })
}

impl Demand {
    pub fn on<'a>(pool: &NodeGroup<'_>, admitted: &'a AdmittedBundle<'a>) -> Self {
        let (mut workloads, mut pods, mut is_shared) = (FxHashSet::default(), 0, false);
        let (mut all, mut exclusive) = (ResourceList::default(), ResourceList::default());
        let (spares, load) = (Vec::from_iter(pool.spare_nodes()), DaemonLoad::of(admitted));
        let new = Nodes::new(&spares, &load);
        let present = Nodes::new(pool.members.iter().copied(), &load);
        let others = Nodes::new(pool.others().chain(pool.shapes_of_empty_pools()), &load);
        for workload in placed(admitted) {
            let (fits_new_node, fits_elsewhere) = (new.can_hold(workload), others.can_hold(workload));
            // What fits nowhere counts for the pools that it may use, or for all if it may use none.
            let may_be_meant =
                || new.has_eligible(workload) || present.has_eligible(workload) || !others.has_eligible(workload);
            if !(fits_new_node || present.can_hold(workload) || (!fits_elsewhere && may_be_meant())) {
                continue;
            }
            workloads.insert(workload.id);
            is_shared |= fits_elsewhere;
            let Some(size) = workload.pod.size.as_ref().filter(|_| fits_new_node) else { continue };
            let count = workload.scale.usual().unwrap_or(1).min(workload.quota_cap.unwrap_or(u32::MAX));
            pods += u64::from(count);
            add_pods(&mut all, &size.requests, count);
            if !fits_elsewhere {
                add_pods(&mut exclusive, &size.requests, count);
            }
        }
        let nodes_for = |name: &ResourceName, count: i64| {
            new.most_free(name).filter(|&room| room > 0).map_or(0.0, |room| count as f64 / room as f64)
        };
        let beyond_others = |name: &ResourceName| {
            let elsewhere =
                pool.others().map(|node| node.offers(name).unwrap_or(i64::MAX)).fold(0, i64::saturating_add);
            let can_grow = admitted.bundle.inventory.pools.iter().any(|it| it.name != pool.name && it.can_grow());
            exclusive.count(name).max(if can_grow { 0 } else { all.count(name).saturating_sub(elsewhere) })
        };
        let names = || all.iter().map(|amount| &amount.name.value);
        let least = names().map(|name| nodes_for(name, beyond_others(name))).fold(0.0, f64::max);
        let share = |name: &ResourceName| nodes_for(name, all.count(name));
        let scarcest = names().min_by(|a, b| share(b).total_cmp(&share(a))).cloned().unwrap_or(ResourceName::Pods);
        Self { workloads, pods, is_shared, least_nodes: (least.ceil() as u32).min(limits::NODES + 1), scarcest }
    }
}
