//! A steady state with the what-ifs of one `simulate` run played on it.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::scaling::scale;
use super::taint::taint;
use super::upgrade::upgrade;
use super::{
    Availability, DisruptedPod, Disruption, EvictionRefusal, PodOutcome, Pressure, Rollout, Scaling, Upgrade,
    UpgradePlan, availability, drain, fail, roll_out,
};
use crate::admission::storage::VolumeDoubt;
use crate::admission::{AdmittedWorkload, Part, QuotaUsage, Stage, WorkloadId};
use crate::manifest::{Budget, Controller, Effect, Stored, Taint};
use crate::project::InputRole;
use crate::scheduler::{
    BudgetStatus, Cluster, NodeId, NotJudged, Pending, PendingReason, PodRef, SchedulingResult, Simulation, Victim,
};

/// Something that is done to the cluster.
#[derive(Clone, Debug)]
pub enum Event {
    Failure(Vec<NodeId>),
    Taint(Vec<(NodeId, Taint)>),
    Drain(Vec<NodeId>),
    Upgrade(Vec<NodeId>),
    /// Of the workloads in [`Scenario::scalings`].
    Scale,
}

impl Event {
    /// The nodes that it affects, each once.
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Self::Failure(nodes) | Self::Drain(nodes) | Self::Upgrade(nodes) => nodes.clone(),
            Self::Scale => Vec::new(),
            Self::Taint(taints) => Vec::from_iter(taints.iter().map(|(node, _)| *node).collect::<BTreeSet<_>>()),
        }
    }

    /// Whether it takes the pods off all its nodes together.
    pub(super) fn removes_pods_at_once(&self) -> bool {
        match self {
            Self::Failure(_) | Self::Drain(_) => true,
            Self::Taint(taints) => taints.iter().any(|(_, taint)| taint.effect == Effect::NoExecute),
            Self::Upgrade(_) | Self::Scale => false,
        }
    }
}

/// A workload of whose pods the API server refuses some or all.
#[derive(Clone, Copy, Debug)]
pub struct RefusedWorkload<'a> {
    pub workload: &'a AdmittedWorkload<'a>,
    /// None if the count is unknown.
    pub wanted: Option<u32>,
    pub admitted: u32,
}

/// How many pods have no node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unplaced {
    pub pending: u64,
    pub not_judged: u64,
}

impl Unplaced {
    fn among<'p, 'a: 'p>(all: impl Iterator<Item = &'p Pending<'a>>) -> Self {
        let mut unplaced = Self::default();
        for pods in all {
            if pods.is_judged() {
                unplaced.pending += u64::from(pods.count);
            } else {
                unplaced.not_judged += u64::from(pods.count);
            }
        }
        unplaced
    }
}

#[derive(Debug)]
pub struct Scenario<'a> {
    /// As the last event leaves it.
    pub cluster: Cluster<'a>,
    /// What the scheduler did before any event.
    pub steady: SchedulingResult<'a>,
    /// As they stood before any event.
    pub budgets: Vec<BudgetStatus<'a>>,
    pub refused: Vec<RefusedWorkload<'a>>,
    /// Pods that are bound to a node that the inventory does not have.
    pub astray: Vec<&'a AdmittedWorkload<'a>>,
    /// None unless they were asked for.
    pub rollouts: Option<Vec<Rollout<'a>>>,
    /// The namespace and name of each Deployment with pods whose update was asked for, and could not be tried.
    pub rollouts_not_judged: BTreeSet<(&'a str, &'a str)>,
    pub pressure: Option<Pressure<'a>>,
    pub events: Vec<(Event, Disruption<'a>)>,
    pub scalings: Vec<Scaling<'a>>,
    /// Workloads with an autoscaler that could not be brought to its maximum.
    pub not_scaled: Vec<&'a AdmittedWorkload<'a>>,
    /// Of the scaled workloads, before any further event.
    pub unplaced_replicas: Unplaced,
    pub upgrade: Option<Upgrade>,
    /// Empty without an event.
    pub availability: Vec<Availability<'a>>,
    /// How many pods found no node before any event.
    pub pending_before: u64,
    /// As the scaling leaves them.
    quotas: Vec<QuotaUsage<'a>>,
}

impl<'a> RefusedWorkload<'a> {
    /// How many pods are refused. An unknown count is taken for one.
    fn pods(&self) -> u32 {
        self.wanted.unwrap_or(1).saturating_sub(self.admitted)
    }

    fn of(workload: &'a AdmittedWorkload<'a>, cluster: &Cluster<'a>) -> Option<Self> {
        let stage = workload.rejection().map(|rejection| rejection.stage);
        let admitted = stage.map(|_| 0).or(workload.quota_cap)?;
        let wanted = cluster.admitted.wanted(workload);
        (wanted != Some(0) || stage == Some(Stage::Object)).then_some(Self { workload, wanted, admitted })
    }
}

impl<'a> Scenario<'a> {
    pub fn new(Simulation { cluster, scheduling, astray, .. }: Simulation<'a>) -> Self {
        let given = cluster.admitted.applied().filter(|workload| workload.role != InputRole::Context);
        Self {
            budgets: cluster.budgets(),
            refused: given.filter_map(|workload| RefusedWorkload::of(workload, &cluster)).collect(),
            pending_before: Unplaced::among(scheduling.pending.iter()).pending,
            quotas: cluster.admitted.quota_usage.clone(),
            cluster,
            steady: scheduling,
            astray,
            rollouts: None,
            rollouts_not_judged: BTreeSet::new(),
            pressure: None,
            events: Vec::new(),
            scalings: Vec::new(),
            not_scaled: Vec::new(),
            unplaced_replicas: Unplaced::default(),
            upgrade: None,
            availability: Vec::new(),
        }
    }

    /// Tries an update of each Deployment by itself.
    pub fn roll_out(&mut self) {
        let (admitted, mut rollouts) = (self.cluster.admitted, Vec::new());
        for workload in &admitted.workloads {
            let is_given = workload.role != InputRole::Context && workload.owner.is_none();
            let is_due = workload.part == Part::Applied || (workload.part == Part::Owner && is_given);
            if !is_due || !matches!(workload.controller(), Controller::Deployment(_)) {
                continue;
            }
            if let Some(rollout) = roll_out(&mut self.cluster, workload) {
                rollouts.push(rollout);
            } else if is_given && !self.cluster.replicas_of(workload).is_empty() {
                self.rollouts_not_judged.extend(workload.owner_name().map(|(_, name)| (workload.namespace(), name)));
            }
        }
        self.rollouts = Some(rollouts);
    }

    pub fn fail(&mut self, nodes: Vec<NodeId>) {
        self.watch();
        let disruption = fail(&mut self.cluster, &nodes);
        self.events.push((Event::Failure(nodes), disruption));
    }

    pub fn taint(&mut self, taints: Vec<(NodeId, Taint)>) {
        self.watch();
        let event = Event::Taint(taints.clone());
        let disruption = taint(&mut self.cluster, &taints, &event.nodes());
        self.events.push((event, disruption));
    }

    pub fn drain(&mut self, nodes: Vec<NodeId>) {
        self.watch();
        let disruption = drain(&mut self.cluster, &nodes);
        self.events.push((Event::Drain(nodes), disruption));
    }

    /// No other event may follow it. `begin` hears of each node's turn, counted from 1.
    pub fn upgrade(&mut self, plan: UpgradePlan, begin: impl FnMut(usize)) {
        self.watch();
        let (event, waiting) = (Event::Upgrade(plan.nodes.clone()), self.take_pending());
        let (outcome, disruption) = upgrade(&mut self.cluster, plan, waiting, begin);
        self.upgrade = Some(outcome);
        self.events.push((event, disruption));
    }

    pub fn scale(&mut self, mut scalings: Vec<Scaling<'a>>) {
        self.watch();
        let waiting = self.take_pending();
        let disruption = scale(&mut self.cluster, &mut scalings, &mut self.quotas, waiting);
        let scaled: FxHashSet<_> = scalings.iter().map(|one| one.workload.id).collect();
        self.refused.retain(|one| !scaled.contains(&one.workload.id));
        for &Scaling { workload, to, admitted, .. } in scalings.iter().filter(|one| one.admitted < one.to) {
            self.refused.push(RefusedWorkload { workload, wanted: Some(to), admitted });
        }
        self.scalings = scalings;
        self.events.push((Event::Scale, disruption));
        let is_scaled = |one: &&Pending<'_>| scaled.contains(&one.workload().owner.unwrap_or(one.workload().id));
        self.unplaced_replicas = Unplaced::among(self.pending().filter(is_scaled));
    }

    /// An event that follows scaling is held against the scaled workloads.
    fn watch(&mut self) {
        if self.events.iter().all(|(event, _)| matches!(event, Event::Scale)) {
            self.availability = availability::watch(&mut self.cluster);
        }
    }

    /// For an event that may make room: the pods that are Pending so far, which queue again and become its own.
    fn take_pending(&mut self) -> SchedulingResult<'a> {
        let earlier = self.events.iter_mut().map(|(_, disruption)| &mut disruption.scheduling);
        let pending = std::iter::once(&mut self.steady).chain(earlier).flat_map(|result| result.pending.drain(..));
        SchedulingResult { pending: pending.collect(), ..SchedulingResult::default() }
    }

    /// After the last event: sums up who went down, and finds the room for more replicas of the scaled `workloads`.
    pub fn conclude(&mut self, workloads: &[WorkloadId]) {
        let stopped = self.scalings.iter().filter(|one| one.to == 0).map(|one| one.workload);
        availability::conclude(
            &mut self.cluster,
            &mut self.availability,
            &self.events,
            self.upgrade.as_ref().map(|upgrade| &upgrade.plan),
            stopped,
        );
        for scaling in self.scalings.iter_mut().filter(|one| workloads.contains(&one.workload.id)) {
            scaling.room = scaling.find_room(&mut self.cluster, &self.quotas);
        }
    }

    /// How many pods of a workload are on a node at the end, those of a snapshot included.
    pub fn placed_replicas(&self, workload: &AdmittedWorkload<'_>) -> u32 {
        let own = self.cluster.admitted.exported_pods(workload.id).iter().chain([&workload.id]);
        own.flat_map(|&id| self.cluster.pods_of(id)).filter(|&&pod| self.cluster.is_live(pod)).count() as u32
    }

    /// The pods of every event, each with what became of it.
    pub fn disrupted(&self) -> impl Iterator<Item = &DisruptedPod<'a>> {
        self.events.iter().flat_map(|(_, disruption)| &disruption.pods)
    }

    pub fn count_disrupted(&self, has_outcome: fn(&PodOutcome<'_>) -> bool) -> u64 {
        self.disrupted().filter(|pod| has_outcome(&pod.outcome)).count() as u64
    }

    /// As the last event leaves them.
    pub fn unplaced(&self) -> Unplaced {
        Unplaced::among(self.pending())
    }

    pub fn refused_pods(&self) -> u64 {
        self.refused.iter().map(|one| u64::from(one.pods())).sum()
    }

    /// Why evictions are refused, from one node or from any.
    pub fn refusals(&self, node: Option<NodeId>) -> impl Iterator<Item = &EvictionRefusal<'a>> {
        let there =
            self.disrupted().filter(move |one| node.is_none_or(|node| self.cluster.node(node).name == one.from));
        there.filter_map(|one| if let PodOutcome::Blocked(refusal) = &one.outcome { Some(refusal) } else { None })
    }

    /// The names of the budgets behind those refusals.
    pub fn blocking_budgets(&self, node: Option<NodeId>) -> BTreeSet<&'a str> {
        self.refusals(node).flat_map(EvictionRefusal::budgets).map(|budget| budget.meta.id.name.as_str()).collect()
    }

    /// The steady state's, then each event's.
    pub fn results(&self) -> impl Iterator<Item = &SchedulingResult<'a>> {
        std::iter::once(&self.steady).chain(self.events.iter().map(|(_, disruption)| &disruption.scheduling))
    }

    pub fn pending(&self) -> impl Iterator<Item = &Pending<'a>> {
        self.results().flat_map(|scheduling| &scheduling.pending)
    }

    /// The budgets that the simulation leaves out, because a placeholder hides one of their values.
    pub fn unknown_budgets(&self) -> impl Iterator<Item = Stored<'a, Budget>> {
        self.cluster.admitted.budgets.applied().filter(|budget| budget.is_unresolved)
    }

    /// The workloads whose pods were placed without knowing where their volumes hold them.
    pub fn volumes_not_judged(&self) -> impl Iterator<Item = (&'a AdmittedWorkload<'a>, VolumeDoubt)> {
        let admitted = self.cluster.admitted;
        // A pod that is on its node from the start is placed only if something displaces it.
        let disrupted = self.disrupted().map(|it| &it.pod);
        let displaced: FxHashSet<_> =
            disrupted.chain(self.victims().map(|it| &it.pod)).map(|pod| pod.workload.id).collect();
        let placed = admitted
            .applied()
            .filter(move |it| it.running().is_some() && (!it.is_bound() || displaced.contains(&it.id)));
        placed.filter_map(|workload| Some((workload, admitted.storage.doubt(workload)?)))
    }

    pub fn victims(&self) -> impl Iterator<Item = &Victim<'a>> {
        self.results().flat_map(|result| &result.preemptions).flat_map(|preemption| &preemption.victims)
    }

    /// The first pods that the simulation's limit kept from being tried.
    pub fn past_limit(&self) -> Option<&Pending<'a>> {
        self.pending().find(|pending| matches!(pending.why, PendingReason::NotJudged(NotJudged::PastLimit)))
    }

    /// Whether a bare pod was placed here and then preempted, so that nothing brings it back.
    fn has_lost_a_bare_pod(&self) -> bool {
        let is_bare = |pod: &&PodRef<'a>| pod.workload.controller() == Controller::None;
        let placed = self.steady.placements.iter().map(|placement| &placement.pod).filter(is_bare);
        let placed: FxHashSet<_> = placed.map(|pod| pod.workload.id).collect();
        self.victims().any(|victim| placed.contains(&victim.pod.workload.id))
    }

    /// Whether some pod is certain to be refused, left without a node, or blocked.
    pub fn has_failed(&self) -> bool {
        let is_harmful =
            |event: &Disruption<'_>| event.halt.is_some() || event.pods.iter().any(|pod| pod.outcome.is_failure());
        !self.refused.is_empty()
            || self.pending().any(Pending::is_judged)
            || self.astray.iter().any(|pod| pod.written.status.is_none())
            || self.events.iter().any(|(_, disruption)| is_harmful(disruption))
            || self.rollouts.iter().flatten().any(Rollout::stalls)
            || self.has_lost_a_bare_pod()
    }
}
