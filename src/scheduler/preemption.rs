//! The DefaultPreemption plugin.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::cycle::{Cycle, Failure, Occupancy};
use super::plugins::node_resources_fit::Load;
use super::{BudgetId, Census, NodeId, PodId, Unfit};
use crate::manifest::HostPort;

/// A pod of lower priority, and the budget that its going would break.
pub(super) type Expendable = (PodId, Option<BudgetId>);

#[derive(Debug)]
pub(super) struct Candidate {
    pub node: NodeId,
    /// The most important first.
    pub victims: Vec<Expendable>,
    pub reprieved: Vec<Expendable>,
}

impl Candidate {
    fn violations(&self) -> usize {
        self.victims.iter().filter(|(_, budget)| budget.is_some()).count()
    }
}

/// A copy of one node, from which pods are taken and put back.
struct Sandbox {
    node: NodeId,
    load: Load,
    ports: Vec<HostPort>,
}

impl Cycle<'_, '_> {
    fn priority_of(&self, pod: PodId) -> i32 {
        // A pod of unknown priority is never a victim.
        self.cluster.template_of(pod).pod.priority_value().unwrap_or(i32::MAX)
    }

    /// The best node on which to make room, or else why there is none.
    pub fn preempt(&mut self) -> Result<Candidate, Census> {
        let priority = self.template.pod.priority_value().unwrap_or(i32::MIN);
        let mut resolvable: Vec<_> = self.nodes().filter(|&node| self.is_resolvable(node)).collect();
        let mut census = Census::default();
        census.add(self.marks.len() - resolvable.len(), [Unfit::PreemptionUnhelpful]);
        // Upstream stops at this many candidates, from a random start. Ours moves on with each pod.
        let enough = (resolvable.len() / 10).max(100);
        if resolvable.len() > enough {
            let start = self.cluster.pods.len().wrapping_mul(enough) % resolvable.len();
            resolvable.rotate_left(start);
        }
        let tried = resolvable.len();
        resolvable.retain(|node| self.cluster.nodes[node.index()].lowest_priority < priority);
        census.add(tried - resolvable.len(), [Unfit::NoVictims]);
        let (mut candidates, mut has_harmless) = (Vec::new(), false);
        for node in resolvable {
            match self.select_victims(node, priority) {
                Ok(candidate) => {
                    has_harmless |= candidate.violations() == 0;
                    candidates.push(candidate);
                }
                Err(reasons) => census.add(1, reasons),
            }
            if has_harmless && candidates.len() >= enough {
                break;
            }
        }
        candidates.into_iter().min_by_key(|candidate| self.harm(candidate)).ok_or(census)
    }

    /// Whether the node fails for a reason that removing pods might lift.
    fn is_resolvable(&self, node: NodeId) -> bool {
        match self.check(node) {
            Err(Failure::Resources) => self.occupancy(node).load.could_ever_fit(&self.template.demand),
            Err(Failure::Other(unfit)) => {
                matches!(unfit, Unfit::PortTaken | Unfit::Skewed | Unfit::AntiAffinity | Unfit::OthersAntiAffinity)
            }
            Ok(()) => false,
        }
    }

    /// Follows `pickOneNodeForPreemption`: each part breaks the ties of the one before.
    fn harm(&self, candidate: &Candidate) -> impl Ord + use<> {
        let victims = &candidate.victims;
        let foremost = victims.first().map(|&(pod, _)| pod);
        let summed: i64 = victims.iter().map(|&(pod, _)| i64::from(self.priority_of(pod)) + (1 << 31)).sum();
        let highest = foremost.map(|pod| self.priority_of(pod));
        (candidate.violations(), highest, summed, victims.len(), Reverse(foremost))
    }

    /// Follows `SelectVictimsOnNode`.
    fn select_victims(&mut self, node: NodeId, priority: i32) -> Result<Candidate, Vec<Unfit>> {
        let Occupancy { load, ports } = self.occupancy(node);
        let mut sandbox = Sandbox { node, load: load.clone(), ports: ports.to_vec() };
        let mut lower: Vec<_> =
            self.cluster.pods_on(node).iter().copied().filter(|&pod| self.priority_of(pod) < priority).collect();
        lower.sort_by_key(|&pod| Reverse(self.priority_of(pod)));
        lower.iter().for_each(|&pod| self.shift(&mut sandbox, pod, -1));
        if let Err(failure) = self.check_in(&sandbox) {
            let reasons = self.reasons(failure, &sandbox.load);
            lower.iter().for_each(|&pod| self.shift(&mut sandbox, pod, 1));
            return Err(reasons);
        }
        let mut order = self.with_broken_budgets(&lower);
        order.sort_by_key(|(_, budget)| budget.is_none());
        let (mut victims, mut reprieved) = (Vec::new(), Vec::new());
        for expendable in order {
            self.shift(&mut sandbox, expendable.0, 1);
            if self.check_in(&sandbox).is_ok() {
                reprieved.push(expendable);
            } else {
                self.shift(&mut sandbox, expendable.0, -1);
                victims.push(expendable);
            }
        }
        victims.iter().for_each(|&(pod, _)| self.shift(&mut sandbox, pod, 1));
        victims.sort_by_key(|&(pod, _)| (Reverse(self.priority_of(pod)), pod));
        Ok(Candidate { node, victims, reprieved })
    }

    /// Follows `filterPodsWithPDBViolation`, to which an empty selector selects nothing.
    fn with_broken_budgets(&self, pods: &[PodId]) -> Vec<Expendable> {
        let mut drawn: FxHashMap<BudgetId, u32> = FxHashMap::default();
        let mut broken_by = |pod: PodId| {
            let mut broken = None;
            for &id in
                self.cluster.budgets_of(pod).iter().filter(|_| !self.cluster.template_of(pod).pod.labels.is_empty())
            {
                let status = self.cluster.budget(id);
                if status.budget.selector.as_ref().is_some_and(|selector| !selector.is_empty()) {
                    let drawn = drawn.entry(id).or_default();
                    *drawn += 1;
                    broken = broken.or((*drawn > status.allowed()).then_some(id));
                }
            }
            broken
        };
        pods.iter().map(|&pod| (pod, broken_by(pod))).collect()
    }

    fn check_in(&self, sandbox: &Sandbox) -> Result<(), Failure> {
        self.filter(sandbox.node, Occupancy { load: &sandbox.load, ports: &sandbox.ports })
    }

    /// Puts a pod into the sandbox (`sign` 1) or takes it out (-1).
    fn shift(&mut self, sandbox: &mut Sandbox, pod: PodId, sign: i64) {
        let template = self.cluster.template_of(pod);
        sandbox.load.shift(&template.demand, sign);
        // Upstream keeps a set, so a port that two pods hold is free once either has gone.
        sandbox.ports.retain(|taken| !template.ports.contains(taken));
        if sign > 0 {
            sandbox.ports.extend_from_slice(&template.ports);
        }
        if self.cluster.is_live(pod) {
            self.spread.shift(&template.feeds_while_live, sandbox.node, sign);
        }
        self.affinity.shift(&template.feeds, sandbox.node, sign);
    }
}
