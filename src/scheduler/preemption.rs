//! The DefaultPreemption plugin.

use std::cmp::Reverse;

use super::budgets::{BudgetId, Drawn, GroupId};
use super::cycle::Cycle;
use super::evictable::Evictable;
use super::framework::Incoming;
use super::node_info::NodeInfo;
use super::template::Template;
use super::{FilterReason, FitError, NodeId, PendingReason, PodId};
use crate::held::Held;
use crate::manifest::PreemptionPolicy;

/// A pod of lower priority, and the budget that evicting it would break.
pub(super) type PotentialVictim = (PodId, Option<BudgetId>);

#[derive(Debug)]
pub(super) struct Candidate {
    pub node: NodeId,
    /// The most important first.
    pub victims: Vec<PotentialVictim>,
    pub reprieved: Vec<PotentialVictim>,
}

/// A pod on the node that is being tried.
struct Resident<'c> {
    id: PodId,
    template: &'c Template<'c>,
    /// The budget that evicting it would break.
    breaks: Option<BudgetId>,
}

/// The best candidate has the least. Follows `pickOneNodeForPreemption`: each field breaks the ties of the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Harm {
    violations: usize,
    highest_priority: Option<i32>,
    summed_priority: i64,
    victims: usize,
    /// The most important victim, which had best be one that started late.
    foremost: Reverse<Option<PodId>>,
}

/// Shifted so that each victim adds to a sum.
fn weight(priority: i32) -> i64 {
    i64::from(priority) + (1 << 31)
}

impl<'c> Cycle<'c> {
    fn priority_of(&self, pod: PodId) -> i32 {
        self.pod.cluster.template_of(pod).priority
    }

    fn own_priority(&self) -> i32 {
        self.pod.template.pod.priority_value().unwrap_or(i32::MIN)
    }

    fn never_preempts(&self) -> bool {
        self.pod.template.pod.priority.is_some_and(|priority| priority.policy == PreemptionPolicy::Never)
    }

    /// For a pod that no node takes as it is: the node on which to make room.
    pub fn preempt(&mut self) -> Option<Candidate> {
        let (priority, features) = (self.own_priority(), self.pod.cluster.features());
        let has_victims = |node: &&NodeInfo<'_>| node.lowest_priority < priority;
        if self.never_preempts() || !self.nodes().iter().any(|node| has_victims(&node)) {
            return None;
        }
        let is_resolvable =
            |node: &&NodeInfo<'_>| !node.is_deleted && self.filter(node).is_err_and(|it| it.is_resolvable(features));
        let mut resolvable: Vec<_> = self.nodes().iter().filter(is_resolvable).collect();
        // Upstream stops at this many candidates, from a random start. Ours moves on with each pod.
        let enough = (resolvable.len() / 10).max(100);
        if resolvable.len() > enough {
            let start = self.pod.cluster.pods_bound().wrapping_mul(enough) % resolvable.len();
            resolvable.rotate_left(start);
        }
        let (mut best, mut candidates): (Option<(Harm, Candidate)>, _) = (None, 0);
        for node in resolvable.into_iter().filter(has_victims) {
            let least = best.as_ref().map(|&(harm, _)| harm);
            if least.is_some_and(|harm| harm.violations == 0) && candidates >= enough {
                break;
            }
            if least.is_some_and(|harm| !self.may_do_less(harm, node)) {
                candidates += usize::from(self.is_candidate(node));
                continue;
            }
            let (copy, lower) = self.without_lower_pods(node);
            if self.filter(&copy).is_err() {
                self.restore(&lower);
                continue;
            }
            candidates += 1;
            let candidate = self.select_victims(copy, lower);
            let harm = self.harm(&candidate);
            if least.is_none_or(|least| harm < least) {
                best = Some((harm, candidate));
            }
        }
        best.map(|(_, candidate)| candidate)
    }

    /// Why the pod stays Pending, once [`preempt`](Self::preempt) has found no node.
    pub fn pending_reason(&mut self) -> PendingReason {
        let (cluster, priority) = (self.pod.cluster, self.own_priority());
        let (mut filter, mut preemption, mut could_preempt) = (FitError::default(), FitError::default(), false);
        if self.pod.pinned.is_some() {
            filter.add(cluster.node_count() - 1, FilterReason::NotNamed);
        }
        let (mut resolvable, mut without_victims) = (0, 0);
        for (node, reason) in self.record_all(&mut filter) {
            if !reason.is_resolvable(cluster.features()) {
                continue;
            }
            resolvable += 1;
            if node.lowest_priority >= priority {
                without_victims += 1;
                continue;
            }
            let (copy, lower) = self.without_lower_pods(node);
            could_preempt |= self.record(&copy, &mut preemption).is_none();
            self.restore(&lower);
        }
        if self.never_preempts() {
            return PendingReason::NeverPreempts { filter, could_preempt };
        }
        preemption.add(cluster.node_count() - resolvable, FilterReason::PreemptionNotHelpful);
        preemption.add(without_victims, FilterReason::NoVictims);
        PendingReason::NoNode { filter, preemption }
    }

    fn harm(&self, candidate: &Candidate) -> Harm {
        let victims = &candidate.victims;
        let foremost = victims.first().map(|&(pod, _)| pod);
        // Unsorted, the victims that break a budget come first, and the first is taken for the most important.
        let breaking = victims.iter().find(|(_, budget)| budget.is_some()).map(|&(pod, _)| pod);
        let first = if self.pod.cluster.features().sorts_victims() { foremost } else { breaking.or(foremost) };
        Harm {
            violations: victims.iter().filter(|(_, budget)| budget.is_some()).count(),
            highest_priority: first.map(|pod| self.priority_of(pod)),
            summed_priority: victims.iter().map(|&(pod, _)| weight(self.priority_of(pod))).sum(),
            victims: victims.len(),
            foremost: Reverse(foremost),
        }
    }

    /// False if no victims on the node can do less than `harm`. That spares choosing them.
    fn may_do_less(&self, harm: Harm, node: &NodeInfo<'_>) -> bool {
        let Incoming { cluster, template, .. } = self.pod;
        let lower = Evictable::on(node, self.own_priority(), cluster);
        let victims = node.resources.fewest_to_evict(&template.requests, lower.largest);
        let (lowest, Reverse(foremost)) = (node.lowest_priority, harm.foremost);
        let summed_priority = weight(lowest).saturating_mul(victims as i64);
        let is_free = |group: Option<GroupId>| !group.is_some_and(|group| cluster.budgets.is_broken_by(group, 1));
        let violations = victims - lower.pods.iter().filter(|&&(_, group)| is_free(group)).take(victims).count();
        let least = Harm { violations, highest_priority: Some(lowest), summed_priority, victims, ..harm };
        if victims == 0 || least != harm {
            return victims == 0 || least < harm;
        }
        let later = lower.pods.iter().rev().take_while(|&&(pod, _)| Some(pod) > foremost);
        later.filter(|&&(_, group)| violations > 0 || is_free(group)).nth(victims - 1).is_some()
    }

    /// Whether a node that passes the static filters takes the pod once those of lower priority have gone.
    fn is_candidate(&mut self, node: &'c NodeInfo<'c>) -> bool {
        // NodeResourcesFit is the one filter that every pod has.
        if self.filters.len() == 1 {
            return Evictable::on(node, self.own_priority(), self.pod.cluster)
                .without
                .fits(&self.pod.template.requests);
        }
        let (copy, lower) = self.without_lower_pods(node);
        let fits = self.filter(&copy).is_ok();
        self.restore(&lower);
        fits
    }

    /// A copy of the node from which the pods of lower priority have gone, and those pods in order of start. The
    /// filters go on without them until they are put back.
    fn without_lower_pods(&mut self, real: &'c NodeInfo<'c>) -> (NodeInfo<'c>, Vec<Resident<'c>>) {
        let (resources, ports, priority) = (real.resources.clone(), real.ports.clone(), self.own_priority());
        let mut copy = NodeInfo { id: real.id, resources, ports, ..NodeInfo::detached(Held::Shared(&real.node)) };
        let resident = |&id: &PodId| Resident { id, template: self.pod.cluster.template_of(id), breaks: None };
        let mut lower: Vec<_> = real.pods.iter().map(resident).collect();
        lower.retain(|pod| pod.template.priority < priority);
        lower.iter().for_each(|pod| self.shift(&mut copy, pod, -1));
        (copy, lower)
    }

    /// Has the filters count the pods again.
    fn restore(&mut self, pods: &[Resident<'_>]) {
        for filter in &mut self.filters {
            pods.iter().for_each(|pod| filter.shift(self.pod.cluster, pod.id, 1));
        }
    }

    /// Follows `SelectVictimsOnNode`, on a node that takes the pod once `lower` have gone.
    fn select_victims(&mut self, mut copy: NodeInfo<'_>, mut lower: Vec<Resident<'_>>) -> Candidate {
        lower.sort_by_key(|pod| Reverse(pod.template.priority));
        let mut drawn = Drawn::default();
        lower.iter_mut().for_each(|pod| pod.breaks = self.draw(pod, &mut drawn));
        lower.sort_by_key(|pod| pod.breaks.is_none());
        let (mut victims, mut reprieved) = (Vec::new(), Vec::with_capacity(lower.len()));
        for pod in lower {
            self.shift(&mut copy, &pod, 1);
            if self.filter(&copy).is_ok() {
                reprieved.push((pod.id, pod.breaks));
            } else {
                self.shift(&mut copy, &pod, -1);
                victims.push(pod);
            }
        }
        self.restore(&victims);
        victims.sort_by_key(|pod| (Reverse(pod.template.priority), pod.id));
        Candidate { node: copy.id, victims: victims.iter().map(|pod| (pod.id, pod.breaks)).collect(), reprieved }
    }

    /// Follows `filterPodsWithPDBViolation`, to which no budget selects a pod without labels.
    fn draw(&self, pod: &Resident<'_>, drawn: &mut Drawn) -> Option<BudgetId> {
        let cluster = self.pod.cluster;
        if pod.template.has_labels { cluster.budgets.draw(cluster.template_id(pod.id), drawn) } else { None }
    }

    /// Puts a pod on the copy of its node (`sign` 1) or takes it off (-1).
    fn shift(&mut self, copy: &mut NodeInfo<'_>, &Resident { id, template, .. }: &Resident<'_>, sign: i64) {
        copy.resources.shift(&template.requests, sign);
        if !template.ports.is_empty() {
            // Upstream keeps a set, so a port that two pods hold is free once either has gone.
            copy.ports.retain(|taken| !template.ports.contains(taken));
            if sign > 0 {
                copy.ports.extend_from_slice(&template.ports);
            }
        }
        self.filters.iter_mut().for_each(|filter| filter.shift(self.pod.cluster, id, sign));
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn no_node_that_is_passed_over_would_do_less_harm(workloads in super::testing::crowd()) {
        super::testing::simulate_crowd(&workloads, |super::Simulation { mut cluster, .. }| {
            for template in 0..cluster.templates.all.len() {
                let mut cycle = Cycle::start(&mut cluster, template, &super::Slot::Only, None);
                let mut all = Vec::new();
                for node in cycle.nodes() {
                    let is_resolvable = cycle.filter(node).is_err_and(|it| it.is_resolvable(cycle.pod.cluster.features()));
                    let is_candidate = is_resolvable && cycle.is_candidate(node);
                    let (copy, lower) = cycle.without_lower_pods(node);
                    assert_eq!(is_candidate, is_resolvable && cycle.filter(&copy).is_ok());
                    if is_candidate {
                        all.push(cycle.select_victims(copy, lower));
                    } else {
                        cycle.restore(&lower);
                    }
                }
                let plain = all.into_iter().min_by_key(|candidate| cycle.harm(candidate));
                assert_eq!(cycle.preempt().map(|it| it.victims), plain.map(|it| it.victims));
            }
        });
    }
}
