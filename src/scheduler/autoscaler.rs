//! Grows a pool by one node for a pod that nothing else can take.

use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::cycle::Cycle;
use super::intern::Interner;
use super::resources::NodeResources;
use super::template::{Template, TemplateId};
use super::{Batch, Cluster, FilterReason, Lifecycle, NodeId, is_eligible, shortages};
use crate::admission::Size;
use crate::held::Held;
use crate::inventory::{Node, Pool, Shape};
use crate::limits;
use crate::manifest::{Amount, NodeTerm, ResourceName, keys};
use crate::memo::Memo;
use crate::quantity::Quantity;

/// Which size a pool with limits launches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Growth {
    Smallest,
    /// The one that holds the most such pods, and so loses least of the limits to reservations and leftovers.
    Roomiest,
}

pub(super) struct NewNode {
    pub id: NodeId,
    /// The DaemonSets' pods that are bound to it, and those that did not fit.
    pub daemon_pods: (Vec<Batch>, Vec<Batch>),
}

/// One shape of one pool.
#[derive(Clone, Copy, Debug)]
struct Choice {
    pool: usize,
    shape: usize,
    /// Its rank, and then its cores.
    size: (u32, i64),
    /// Shared by the shapes of its pool that are in the same domain for every key that pods use.
    domains: usize,
    /// Shared by the shapes of its pool in the same zone.
    zone: usize,
}

/// The shapes of all pools.
#[derive(Debug)]
pub(super) struct Shapes {
    /// The smallest first.
    choices: Vec<Choice>,
    /// For each template, how many of those come before the first that suits it.
    unsuitable: Memo<TemplateId, usize>,
    /// By pool and shape, what a new node has left beside its DaemonSets' pods, once one has been tried. None if that
    /// can differ from one new node to the next.
    room: Option<Vec<Vec<OnceLock<NodeResources>>>>,
}

impl Shapes {
    fn of(cluster: &Cluster<'_>) -> Self {
        let (mut choices, mut domains, mut zones) = (Vec::new(), Interner::default(), Interner::default());
        let pools = &cluster.admitted.bundle.inventory.pools;
        for (pool, spec) in pools.iter().enumerate() {
            for (shape, Shape { node, rank }) in spec.shapes.iter().enumerate() {
                let values: Vec<_> = cluster.templates.keys.iter().map(|key| node.labels.get(key)).collect();
                choices.push(Choice {
                    pool,
                    shape,
                    size: (*rank, node.allocatable.count(&ResourceName::Cpu)),
                    domains: domains.id((pool, values)),
                    zone: zones.id((pool, node.labels.get(keys::ZONE))),
                });
            }
        }
        choices.sort_by_key(|choice| choice.size);
        let is_steady =
            cluster.templates.daemon_sets.iter().all(|&id| goes_by_shape(cluster, &cluster.templates.all[id]));
        let room = is_steady.then(|| pools.iter().map(|pool| vec![OnceLock::new(); pool.shapes.len()]).collect());
        Self { choices, unsuitable: Memo::default(), room }
    }

    fn room(&self, choice: &Choice) -> Option<&OnceLock<NodeResources>> {
        Some(&self.room.as_ref()?[choice.pool][choice.shape])
    }
}

/// Whether the shape of a new node, and neither its name nor other nodes' pods, decides if it takes the pod.
fn goes_by_shape(cluster: &Cluster<'_>, Template { workload, pod, affinity, hard_spread, .. }: &Template<'_>) -> bool {
    let names_hosts =
        |term: &NodeTerm| !term.fields.is_empty() || term.expressions.iter().any(|it| *it.key == keys::HOSTNAME);
    hard_spread.is_empty()
        && [&affinity.required, &affinity.forbids, &affinity.forbidden_by].iter().all(|terms| terms.is_empty())
        && cluster.admitted.storage.claims_of(workload.id).is_empty()
        && pod.spec.node_selector.find(keys::HOSTNAME).is_none()
        && !pod.spec.node_affinity.required_terms().iter().any(|term| names_hosts(term))
}

/// Adds a node that takes the first pod of the batch, if some pool can. The pod itself is not bound yet.
///
/// The shapes that waste no device are tried first, of those the smallest, and of those the rarest.
pub(super) fn grow(cluster: &mut Cluster<'_>, pod: &Batch, growth: Growth) -> Option<NewNode> {
    let inventory = cluster.admitted.bundle.inventory;
    if !inventory.can_grow() || cluster.nodes.len() >= limits::NODES as usize {
        return None;
    }
    let templates = Arc::clone(&cluster.templates);
    let (pools, admitted) = (&inventory.pools, &templates.all[pod.template].workload.pod);
    let (size, shapes) = (admitted.size.as_ref()?, Arc::clone(&cluster.shapes));
    let shapes @ Shapes { choices, unsuitable, .. } = shapes.get_or_init(|| Shapes::of(cluster));
    let Template { requests, ports, .. } = &templates.all[pod.template];
    // Ports are filtered before resources, and a clash rules out more than one shape.
    let may_fit = |choice: &Choice| {
        !ports.is_empty() || shapes.room(choice).and_then(OnceLock::get).is_none_or(|room| room.fits(requests))
    };
    let node = |choice: &Choice| &pools[choice.pool].shapes[choice.shape].node;
    let suits =
        |it: &Choice| shortages(size, node(it), |_| 0).next().is_none() && is_eligible(&admitted.spec, node(it));
    let first = unsuitable.get(pod.template, || choices.iter().take_while(|choice| !suits(choice)).count());
    let headroom: Vec<_> = pools.iter().zip(&cluster.pool_nodes).map(|(pool, nodes)| headroom(pool, nodes)).collect();
    let is_allowed = |choice: &Choice| {
        let is_within = |(limit, left): &(&Amount, Quantity)| Pool::share(&node(choice).capacity, limit) <= *left;
        headroom[choice.pool].as_ref().is_some_and(|limits| limits.iter().all(is_within))
    };
    let place = |choice: &Choice| match &pools[choice.pool] {
        pool if growth == Growth::Roomiest && pool.has_limits() => {
            (pool.shapes[0].rank, Reverse(copies(size, node(choice))))
        }
        _ => (choice.size.0, Reverse(0)),
    };
    let (mut failures, mut wasteful) = (Failures::default(), Vec::new());
    let mut try_best = |failures: &mut Failures, mut options: Vec<Choice>| {
        let existing = |choice: &Choice| cluster.pool_nodes[choice.pool].get(&choice.shape).copied();
        options.sort_by_cached_key(|it| (place(it), it.size, existing(it), it.pool, it.shape));
        options.into_iter().find_map(|choice| failures.attempt(cluster, pod, choice))
    };
    // Most often one of the smallest will do, and the rest are never looked at.
    for equals in choices[first..].chunk_by(|a, b| growth == Growth::Roomiest || a.size == b.size) {
        let open = equals.iter().filter(|it| !failures.rule_out(it) && may_fit(it) && is_allowed(it) && suits(it));
        let mut options: Vec<_> = open.copied().collect();
        wasteful.extend(options.extract_if(.., |choice| wastes_devices(size, node(choice))));
        if let Some(node) = try_best(&mut failures, options) {
            return Some(node);
        }
    }
    try_best(&mut failures, wasteful)
}

/// What is left of each limit of a pool with these nodes. None if it has all the nodes that it may have.
fn headroom<'p>(pool: &'p Pool, nodes: &FxHashMap<usize, u32>) -> Option<Vec<(&'p Amount, Quantity)>> {
    let is_full = nodes.values().sum::<u32>() + pool.real_nodes.len() as u32 >= pool.max;
    let added = || nodes.iter().map(|(&shape, &nodes)| (shape, nodes)).collect::<Vec<_>>();
    (!is_full).then(|| pool.limits.iter().map(|limit| (limit, pool.headroom(limit, &added()))).collect())
}

fn wastes_devices(size: &Size, node: &Node) -> bool {
    node.allocatable.iter().any(|offer| offer.name.is_extended() && size.requests.get(&offer.name).is_none())
}

/// If a shape fails a pod for anything but its size, so do the other shapes of its pool in the same domains.
#[derive(Default)]
struct Failures {
    domains: FxHashSet<usize>,
    zones: FxHashSet<usize>,
}

impl Failures {
    fn rule_out(&self, choice: &Choice) -> bool {
        self.domains.contains(&choice.domains) || self.zones.contains(&choice.zone)
    }

    fn attempt(&mut self, cluster: &mut Cluster<'_>, pod: &Batch, choice: Choice) -> Option<NewNode> {
        if self.rule_out(&choice) {
            return None;
        }
        match cluster.trial(|cluster| try_shape(cluster, pod, choice), Result::is_ok) {
            Ok(node) => return Some(node),
            Err(FilterReason::Insufficient { .. }) => {}
            // The zone is not among the keys of `domains` unless some pod spreads over it.
            Err(FilterReason::VolumeNodeAffinity | FilterReason::NoVolumeToBind | FilterReason::VolumeZone) => {
                self.zones.insert(choice.zone);
            }
            Err(_) => drop(self.domains.insert(choice.domains)),
        }
        None
    }
}

/// Adds the node with its DaemonSets' pods, and sees whether the pod then fits on it.
fn try_shape(cluster: &mut Cluster<'_>, pod: &Batch, choice: Choice) -> Result<NewNode, FilterReason> {
    let Choice { pool, shape, .. } = choice;
    let spec = &cluster.admitted.bundle.inventory.pools[pool];
    let size = cluster.pool_nodes[pool].values().sum::<u32>() as usize;
    let ordinal =
        (size + spec.real_nodes.len() + 1..).find(|&ordinal| cluster.find_node(&spec.node_name(ordinal)).is_none());
    let id = cluster.add_node(Held::Own(spec.node(shape, ordinal.unwrap_or_default()).into()), Some((pool, shape)));
    let filter = |cluster: &mut Cluster<'_>, pod: &Batch, pinned| {
        let cycle = Cycle::start_unscored(cluster, pod.template, &pod.first, pinned);
        cycle.filter(&cycle.pod.cluster.nodes[id.index()])
    };
    let daemon_pods = cluster
        .daemon_pods(cluster.node(id))
        .into_iter()
        .partition(|pod| filter(cluster, pod, Some(id)).map(|()| cluster.bind(pod, id, Lifecycle::Ready)).is_ok());
    if let Some(room) = cluster.shapes.get().and_then(|shapes| shapes.room(&choice)) {
        room.get_or_init(|| cluster.nodes[id.index()].resources.clone());
    }
    filter(cluster, pod, None).map(|()| NewNode { id, daemon_pods })
}

/// How many such pods the empty node has room for.
fn copies(size: &Size, node: &Node) -> i64 {
    let of = |name: &ResourceName| node.offers(name)?.checked_div(size.requests.count(name));
    size.requests
        .iter()
        .filter_map(|request| of(&request.name))
        .chain(node.offers(&ResourceName::Pods))
        .min()
        .unwrap_or(0)
}
