//! How much a node has free, and whether a pod's requests fit in it.
//!
//! [`free`] and [`shortages`] are the plain answer. [`NodeResources`] gives the same answer by index, for speed.

use std::cmp::Ordering;

use crate::admission::{DeviceClasses, Pod, Size, aggregate};
use crate::inventory::{Agent, Node};
use crate::manifest::{Amount, ResourceList, ResourceName};
use crate::quantity::Quantity;

/// How far an estimate of a node's allocatable memory may fall short of the real figure.
const MEMORY_MARGIN: f64 = 0.075;

/// What a node has left of a resource once `taken` is gone, in the scheduler's unit. None if its size is unknown.
pub fn free(node: &Node, name: &ResourceName, taken: i64) -> Option<i64> {
    Some(node.offers(name)?.saturating_sub(taken).max(0))
}

/// How much of a resource is free on a set of nodes, in the scheduler's unit.
#[derive(Clone, Copy, Debug, Default)]
pub struct FreeCapacity {
    pub total: i64,
    pub most_on_one_node: i64,
    pub largest_allocatable: i64,
}

/// A request that is more than a node has to give.
#[derive(Clone, Copy, Debug)]
pub struct Shortage<'a> {
    pub node: &'a Node,
    pub request: &'a Amount,
    pub available: Quantity,
}

impl<'a> Shortage<'a> {
    /// The clearest reason why the empty node cannot hold the pod.
    pub fn on(node: &'a Node, size: &'a Size) -> Option<Self> {
        Self::beside(node, size, &ResourceList::default())
    }

    /// As [`on`](Self::on), when `load` is on the node already.
    pub fn beside(node: &'a Node, size: &'a Size, load: &ResourceList) -> Option<Self> {
        shortages(size, node, |name| load.count(name)).max_by(Self::compare)
    }

    /// Whether the node's pool has several instance types, of which a larger one has enough.
    pub fn depends_on_type(&self) -> bool {
        self.node.unknown_labels.may_hold(&self.request.name, *self.request.quantity)
    }

    /// False if the node's size is an estimate, and the real node may have enough.
    pub fn is_certain(&self) -> bool {
        if self.depends_on_type() {
            return false;
        }
        !self.node.is_estimated
            || match &*self.request.name {
                ResourceName::Cpu => true,
                ResourceName::Memory => self.share_met() * (1.0 + MEMORY_MARGIN) < 1.0,
                // An instance type settles its GPUs, but not its disk, its huge pages or what a plugin adds.
                other => other.as_str().ends_with("/gpu"),
            }
    }

    /// A certain shortage is greater than one in doubt. Otherwise the one that meets less of the request is.
    pub fn compare(&self, other: &Self) -> Ordering {
        self.is_certain().cmp(&other.is_certain()).then(other.share_met().total_cmp(&self.share_met()))
    }

    fn share_met(&self) -> f64 {
        self.available.ratio_to(*self.request.quantity)
    }
}

/// The requests that exceed what `node` offers once `taken` of each resource, in the scheduler's unit, is gone.
pub fn shortages<'s>(
    size: &'s Size,
    node: &'s Node,
    taken: impl Fn(&ResourceName) -> i64,
) -> impl Iterator<Item = Shortage<'s>> {
    size.requests.iter().filter_map(move |request| {
        let name = &request.name;
        if size.from_device_classes.contains(name) && node.allocatable.count(name) == 0 {
            return None;
        }
        let available = free(node, name, taken(name))?;
        (name.count(*request.quantity) > available).then(|| Shortage {
            node,
            request,
            available: name.quantity(available),
        })
    })
}

/// An index into the cluster's resource names.
type ResourceId = usize;

pub const CPU: ResourceId = 0;
pub const MEMORY: ResourceId = 1;
const FIXED: usize = 3;
/// A pebibyte. Amounts are capped here so that sums and percentages of them fit in 64 bits.
const MAX_AMOUNT: i64 = 1 << 50;
/// What a container without a request counts for in the score of NodeResourcesFit.
const DEFAULT_REQUESTS: [Quantity; 2] = [Quantity::from_milli(100), Quantity::mebibytes(200)];

/// What one pod takes, in the scheduler's units.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodRequests {
    pub fixed: [i64; FIXED],
    others: Vec<(ResourceId, i64)>,
    /// CPU and memory as scored, with defaults for missing requests: while it is placed, and once it is on a node.
    pub incoming: [i64; 2],
    resident: [i64; 2],
}

impl PodRequests {
    /// The resources with the first ids, which nearly every pod takes.
    pub const FIXED: [ResourceName; FIXED] = [ResourceName::Cpu, ResourceName::Memory, ResourceName::Pods];

    pub fn of(pod: &Pod<'_>, mut id: impl FnMut(&ResourceName) -> ResourceId) -> Self {
        let none = ResourceList::default();
        let requests = pod.size.as_ref().map_or(&none, |size| &size.requests);
        let count = |name: &ResourceName| requests.count(name).min(MAX_AMOUNT + 1);
        let others = requests.iter().filter(|a| !Self::FIXED.contains(&a.name) && !a.quantity.is_zero());
        let incoming = [CPU, MEMORY].map(|resource| non_zero_requests(pod, resource));
        let has_shared = pod.spec.resources.as_ref().is_some_and(|shared| !shared.requests.is_empty());
        let is_stated = |resource: ResourceId| has_shared && requests.get(&Self::FIXED[resource]).is_some();
        Self {
            fixed: [count(&ResourceName::Cpu), count(&ResourceName::Memory), 1],
            others: others.map(|amount| (id(&amount.name), count(&amount.name))).collect(),
            incoming,
            resident: [CPU, MEMORY].map(|at| if is_stated(at) { count(&Self::FIXED[at]) } else { incoming[at] }),
        }
    }

    /// Resources that are not among `resources` are left out, since no pod asks for them.
    pub fn of_agent(agent: &Agent, resources: &[ResourceName]) -> Self {
        let count = |name| agent.requests.count(name).min(MAX_AMOUNT + 1);
        let scored = [CPU, MEMORY].map(|at| match agent.requests.get(&resources[at]) {
            Some(_) => count(&resources[at]),
            None => resources[at].count(DEFAULT_REQUESTS[at]),
        });
        Self {
            fixed: [count(&resources[CPU]), count(&resources[MEMORY]), 1],
            others: resources.iter().map(count).enumerate().skip(FIXED).collect(),
            incoming: scored,
            resident: scored,
        }
    }

    fn amounts(&self) -> impl Iterator<Item = (ResourceId, i64)> {
        self.fixed.into_iter().enumerate().filter(|(_, amount)| *amount > 0).chain(self.others.iter().copied())
    }
}

/// Of the containers alone: NodeResourcesFit scores the incoming pod without its pod-level requests.
fn non_zero_requests(pod: &Pod<'_>, resource: ResourceId) -> i64 {
    let (spec, name) = (pod.resized.as_deref().unwrap_or(&pod.spec), &PodRequests::FIXED[resource]);
    let default = ResourceList::from_iter([Amount::derived(name.clone(), DEFAULT_REQUESTS[resource], spec.span)]);
    let own = aggregate(&spec.containers, |container| {
        let requests = &container.resources.requests;
        if requests.get(name).is_some() { requests } else { &default }
    });
    let overhead = spec.overhead.as_ref().map_or(Quantity::ZERO, |overhead| overhead.quantity(name));
    name.count(own.quantity(name) + overhead).min(MAX_AMOUNT + 1)
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Meter {
    pub allocatable: i64,
    pub used: i64,
}

impl Meter {
    fn fits(self, amount: i64) -> bool {
        (amount == 0) | (amount <= self.allocatable.wrapping_sub(self.used))
    }
}

/// What a node offers, and what its pods take.
#[derive(Clone, Debug, Default)]
pub struct NodeResources {
    fixed: [Meter; FIXED],
    others: Vec<Meter>,
    pub non_zero_requests: [i64; 2],
}

impl NodeResources {
    pub fn of(node: &Node, resources: &[ResourceName], device_classes: &DeviceClasses<'_>) -> Self {
        let meter = |name| match node.offers(name) {
            Some(0) if device_classes.supplies(name) => Meter { allocatable: MAX_AMOUNT, used: 0 },
            offer => Meter { allocatable: offer.unwrap_or(MAX_AMOUNT).min(MAX_AMOUNT), used: 0 },
        };
        let others = resources[FIXED..].iter().map(meter).collect();
        Self { fixed: std::array::from_fn(|id| meter(&resources[id])), others, ..Self::default() }
    }

    pub fn meter(&self, id: ResourceId) -> Meter {
        if id < FIXED { self.fixed[id] } else { self.others[id - FIXED] }
    }

    #[inline]
    pub fn fits(&self, requests: &PodRequests) -> bool {
        let fixed = self.fixed.iter().zip(requests.fixed).fold(true, |fits, (meter, amount)| fits & meter.fits(amount));
        fixed && requests.others.iter().all(|&(id, amount)| self.meter(id).fits(amount))
    }

    pub fn shortages(&self, requests: &PodRequests) -> impl Iterator<Item = ResourceId> {
        requests.amounts().filter(|&(id, amount)| !self.meter(id).fits(amount)).map(|(id, _)| id)
    }

    /// Whether the requests would fit the empty node. The count of pods is not one of them.
    pub fn could_ever_fit(&self, requests: &PodRequests) -> bool {
        requests.amounts().all(|(id, amount)| id == FIXED - 1 || amount <= self.meter(id).allocatable)
    }

    /// No fewer pods than this make room for the requests, if none takes more than `largest`.
    pub fn fewest_to_evict(&self, requests: &PodRequests, largest: [i64; FIXED]) -> usize {
        let needed = |id: ResourceId| {
            let Meter { allocatable, used } = self.fixed[id];
            let lacking = requests.fixed[id].saturating_add(used).saturating_sub(allocatable).max(0);
            lacking.unsigned_abs().div_ceil(largest[id].max(1).unsigned_abs()) as usize
        };
        let for_others = usize::from(!self.fits(requests));
        (0..FIXED).filter(|&id| requests.fixed[id] > 0).map(needed).fold(for_others, usize::max)
    }

    /// A pod arrives (`sign` 1) or leaves (-1). Wrapping keeps the two exact inverses.
    pub fn shift(&mut self, requests: &PodRequests, sign: i64) {
        for (meter, amount) in self.fixed.iter_mut().zip(requests.fixed) {
            meter.used = meter.used.wrapping_add(sign * amount.max(0));
        }
        for &(id, amount) in &requests.others {
            let meter = &mut self.others[id - FIXED];
            meter.used = meter.used.wrapping_add(sign * amount);
        }
        for (used, amount) in self.non_zero_requests.iter_mut().zip(requests.resident) {
            *used = used.wrapping_add(sign * amount);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::admission::QosClass;
    use crate::source::Span;

    fn list(amounts: &[(&str, &str)]) -> ResourceList {
        let amount = |name: &str, size: &str| Amount::derived(name.into(), size.parse().unwrap(), Span::default());
        amounts.iter().map(|(name, size)| amount(name, size)).collect()
    }

    #[test]
    fn an_estimate_leaves_near_misses_in_doubt() {
        let node =
            Node { allocatable: list(&[("cpu", "2"), ("memory", "1000Mi")]), is_estimated: true, ..Node::default() };
        let is_certain = |requests: &[(&str, &str)]| {
            let size = Size {
                qos: QosClass::Burstable,
                requests: list(requests),
                limits: ResourceList::default(),
                from_device_classes: Vec::new(),
            };
            Shortage::on(&node, &size).map(|shortage| shortage.is_certain())
        };
        assert_eq!(is_certain(&[("memory", "1000Mi")]), None);
        assert_eq!(is_certain(&[("memory", "1074Mi")]), Some(false));
        assert_eq!(is_certain(&[("memory", "1076Mi")]), Some(true));
        assert_eq!(is_certain(&[("memory", "1074Mi"), ("cpu", "2001m")]), Some(true));
        assert_eq!(is_certain(&[("nvidia.com/gpu", "1")]), Some(true));
        assert_eq!(is_certain(&[("hugepages-2Mi", "2Mi")]), Some(false));
    }
}
