use super::{MAX_SCORE, Score, balanced_allocation};
use crate::admission::{Pod, aggregate};
use crate::config::Scoring;
use crate::inventory::Node;
use crate::manifest::{Amount, ResourceList, ResourceName};
use crate::quantity::Quantity;

/// An index into the cluster's resource names.
type ResourceId = usize;

const CPU: ResourceId = 0;
const MEMORY: ResourceId = 1;
const FIXED: usize = 3;
/// A pebibyte. Amounts are capped here so that sums and percentages of them fit in 64 bits.
const VAST: i64 = 1 << 50;
/// What a container without a request counts for in this plugin's score.
const STAND_INS: [Quantity; 2] = [Quantity::from_milli(100), Quantity::mebibytes(200)];

/// What one pod takes, in the scheduler's units.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Demand {
    fixed: [i64; FIXED],
    others: Vec<(ResourceId, i64)>,
    /// CPU and memory with stand-ins, as an incoming pod and as one that is on the node.
    incoming: [i64; 2],
    resident: [i64; 2],
}

impl Demand {
    /// The resources with the first ids, which nearly every pod takes.
    pub const FIXED: [ResourceName; FIXED] = [ResourceName::Cpu, ResourceName::Memory, ResourceName::Pods];

    pub fn of(pod: &Pod<'_>, mut id: impl FnMut(&ResourceName) -> ResourceId) -> Self {
        let none = ResourceList::default();
        let requests = pod.size.as_ref().map_or(&none, |size| &size.requests);
        let count = |name: &ResourceName| requests.count(name).min(VAST + 1);
        let others = requests.iter().filter(|a| !Self::FIXED.contains(&a.name) && !a.quantity.is_zero());
        let incoming = [CPU, MEMORY].map(|resource| with_stand_ins(pod, resource));
        let has_shared = pod.spec.resources.as_ref().is_some_and(|shared| !shared.requests.is_empty());
        let is_stated = |resource: ResourceId| has_shared && requests.get(&Self::FIXED[resource]).is_some();
        Self {
            fixed: [count(&ResourceName::Cpu), count(&ResourceName::Memory), 1],
            others: others.map(|amount| (id(&amount.name), count(&amount.name))).collect(),
            incoming,
            resident: [CPU, MEMORY].map(|at| if is_stated(at) { count(&Self::FIXED[at]) } else { incoming[at] }),
        }
    }

    fn amounts(&self) -> impl Iterator<Item = (ResourceId, i64)> {
        self.fixed.into_iter().enumerate().filter(|(_, amount)| *amount > 0).chain(self.others.iter().copied())
    }
}

fn with_stand_ins(pod: &Pod<'_>, resource: ResourceId) -> i64 {
    let (spec, name) = (&pod.spec, &Demand::FIXED[resource]);
    let stand_in = ResourceList::from_iter([Amount::derived(name.clone(), STAND_INS[resource], spec.span)]);
    let own = aggregate(&spec.containers, |container| {
        let requests = &container.resources.requests;
        if requests.get(name).is_some() { requests } else { &stand_in }
    });
    let shared = spec.resources.as_ref().and_then(|shared| shared.requests.get(name));
    let overhead = spec.overhead.as_ref().map_or(Quantity::ZERO, |overhead| overhead.quantity(name));
    name.count(shared.map_or(own.quantity(name), |shared| *shared.quantity) + overhead).min(VAST + 1)
}

#[derive(Clone, Copy, Debug, Default)]
struct Meter {
    allocatable: i64,
    used: i64,
}

impl Meter {
    fn fits(self, amount: i64) -> bool {
        (amount == 0) | (amount <= self.allocatable.wrapping_sub(self.used))
    }
}

/// What a node offers, and what its pods take.
#[derive(Clone, Debug, Default)]
pub struct Load {
    fixed: [Meter; FIXED],
    others: Vec<Meter>,
    with_stand_ins: [i64; 2],
}

impl Load {
    pub fn of(node: &Node, resources: &[ResourceName]) -> Self {
        let meter = |name| Meter { allocatable: node.offers(name).unwrap_or(VAST).min(VAST), used: 0 };
        let others = resources[FIXED..].iter().map(meter).collect();
        Self { fixed: std::array::from_fn(|id| meter(&resources[id])), others, ..Self::default() }
    }

    fn meter(&self, id: ResourceId) -> Meter {
        if id < FIXED { self.fixed[id] } else { self.others[id - FIXED] }
    }

    pub fn used(&self, id: ResourceId) -> i64 {
        self.meter(id).used
    }

    #[inline]
    pub fn fits(&self, demand: &Demand) -> bool {
        let fixed = self.fixed.iter().zip(demand.fixed).fold(true, |fits, (meter, amount)| fits & meter.fits(amount));
        fixed && demand.others.iter().all(|&(id, amount)| self.meter(id).fits(amount))
    }

    pub fn shortages(&self, demand: &Demand) -> impl Iterator<Item = ResourceId> {
        demand.amounts().filter(|&(id, amount)| !self.meter(id).fits(amount)).map(|(id, _)| id)
    }

    /// Whether the requests would fit the empty node. The count of pods is not one of them.
    pub fn could_ever_fit(&self, demand: &Demand) -> bool {
        demand.amounts().all(|(id, amount)| id == FIXED - 1 || amount <= self.meter(id).allocatable)
    }

    /// A pod arrives (`sign` 1) or leaves (-1). Wrapping keeps the two exact inverses.
    pub fn shift(&mut self, demand: &Demand, sign: i64) {
        for (id, amount) in demand.amounts() {
            let meter = if id < FIXED { &mut self.fixed[id] } else { &mut self.others[id - FIXED] };
            meter.used = meter.used.wrapping_add(sign * amount);
        }
        for (used, amount) in self.with_stand_ins.iter_mut().zip(demand.resident) {
            *used = used.wrapping_add(sign * amount);
        }
    }

    /// Both plugins have weight 1.
    fn score(&self, demand: &Demand, scoring: Scoring) -> Score {
        let (mut sum, mut counted) = (0, 0);
        for id in [CPU, MEMORY].into_iter().filter(|&id| self.fixed[id].allocatable > 0) {
            let allocatable = self.fixed[id].allocatable;
            let used = self.with_stand_ins[id].saturating_add(demand.incoming[id]).clamp(0, allocatable);
            let share = if scoring == Scoring::MostAllocated { used } else { allocatable - used };
            (sum, counted) = (sum + share * i64::from(MAX_SCORE) / allocatable, counted + 1);
        }
        let after = |id: ResourceId| (self.fixed[id].used.saturating_add(demand.fixed[id]), self.fixed[id].allocatable);
        let is_balanced = demand.fixed[CPU] > 0 || demand.fixed[MEMORY] > 0;
        (sum / counted.max(1)) as Score
            + if is_balanced { balanced_allocation::score(after(CPU), after(MEMORY)) } else { 0 }
    }
}

/// Whether a demand fits a node and, if it does, this plugin's score there plus BalancedAllocation's.
#[derive(Clone, Copy, Debug)]
pub struct Room(u8);

impl Room {
    const NONE: Self = Self(u8::MAX);

    pub fn of(load: &Load, demand: &Demand, scoring: Scoring) -> Self {
        if load.fits(demand) { Self(load.score(demand, scoring) as u8) } else { Self::NONE }
    }

    pub fn fits(self) -> bool {
        self.0 != Self::NONE.0
    }

    pub fn score(self) -> Score {
        self.0.into()
    }
}
