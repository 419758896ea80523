//! How many pods of each workload are Ready before a what-if, at its worst, and after it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::failure::is_unreachable;
use super::{DisruptedPod, Disruption, Event, PodOutcome, UpgradePlan};
use crate::admission::AdmittedWorkload;
use crate::inventory::Node;
use crate::manifest::{Controller, Taint};
use crate::scheduler::{Cluster, Lifecycle, NodeId, Readiness, is_eligible};

#[derive(Clone, Debug)]
pub struct Availability<'a> {
    /// For the pods of a snapshot that share an owner, one of them.
    pub workload: &'a AdmittedWorkload<'a>,
    pub before: u32,
    pub least: u32,
    pub after: u32,
    /// Set if a workload that is meant to keep running has no Ready pod at some time.
    pub downtime: Option<Downtime>,
    /// Whether it might go down, or stay up, had the scheduler chosen other nodes than podfit did.
    pub rests_on_placement: bool,
}

/// How long a workload has no Ready pod, the shortest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Downtime {
    /// Until a replacement has started.
    StartUp,
    /// Likewise, and the replacement has to wait for a new node.
    NewNode,
    /// Likewise, and the replacement is made only this many seconds after the failure.
    Seconds(u64),
    /// Its operator decides.
    Unknown,
    /// Nothing that was simulated ends it.
    Lasting,
}

impl<'a> Availability<'a> {
    /// The kind, namespace and name of the workload.
    pub fn name(&self) -> (&'a str, &'a str, &'a str) {
        name_of(self.workload)
    }
}

fn name_of<'a>(workload: &AdmittedWorkload<'a>) -> (&'a str, &'a str, &'a str) {
    let owner = if workload.controller() == Controller::None { None } else { workload.owner_name() };
    let (kind, name) = owner.unwrap_or((&workload.meta.id.kind, &workload.meta.id.name));
    (kind, workload.namespace(), name)
}

/// Counts the Ready pods, and has the cluster keep track of them from now on.
pub(super) fn watch<'a>(cluster: &mut Cluster<'a>) -> Vec<Availability<'a>> {
    let (mut all, mut groups, mut group_of) = (Vec::new(), FxHashMap::default(), Vec::new());
    for workload in &cluster.admitted.workloads {
        let group = *groups.entry(name_of(workload)).or_insert(all.len());
        if group == all.len() {
            all.push(Availability {
                workload,
                before: 0,
                least: 0,
                after: 0,
                downtime: None,
                rests_on_placement: false,
            });
        }
        if let ready @ 1.. = ready_pods(cluster, workload) {
            all[group].before += ready;
            all[group].workload = workload;
        }
        group_of.push(group);
    }
    cluster.readiness = Some(Readiness::new(group_of, all.iter().map(|one| one.before).collect()));
    all
}

fn ready_pods(cluster: &Cluster<'_>, workload: &AdmittedWorkload<'_>) -> u32 {
    // A replacement that is bound to a dead node never starts.
    let is_ready =
        |&&pod: &&_| cluster.lifecycle(pod) == Lifecycle::Ready && !is_unreachable(cluster, cluster.node_of(pod));
    cluster.pods_of(workload.id).iter().filter(is_ready).count() as u32
}

/// Completes what [`watch`] began. Workloads that never have a Ready pod are left out.
pub(super) fn conclude<'a>(
    cluster: &mut Cluster<'a>,
    all: &mut Vec<Availability<'a>>,
    events: &[(Event, Disruption<'a>)],
    upgrade: Option<&UpgradePlan>,
    scaled_to_zero: impl Iterator<Item = &'a AdmittedWorkload<'a>>,
) {
    let Some(readiness) = cluster.readiness.take() else { return };
    for workload in &cluster.admitted.workloads {
        all[readiness.group_of(workload.id)].after += ready_pods(cluster, workload);
    }
    let mut fates = vec![Vec::new(); all.len()];
    for (event, disruption) in events {
        disruption.pods.iter().for_each(|fate| fates[readiness.group_of(fate.pod.workload.id)].push((event, fate)));
    }
    let stopped: FxHashSet<_> = scaled_to_zero.map(|workload| readiness.group_of(workload.id)).collect();
    let hit = HitNodes::of(cluster, events);
    let is_upgraded_in_turn =
        upgrade.is_some_and(|plan| plan.nodes.len() as u64 > u64::from(plan.surge) + u64::from(plan.unavailable));
    for (group, one) in all.iter_mut().enumerate() {
        one.least = readiness.least(group).min(one.after);
        let is_passing = one.workload.written.is_transient() || one.workload.only_holds_room();
        if one.before == 0 || is_passing || one.workload.belongs_to_its_node() || stopped.contains(&group) {
            continue;
        }
        one.downtime = (one.least == 0).then(|| downtime(one, &fates[group]));
        let shared_a_node = is_upgraded_in_turn && one.before > 1 && one.least == 0;
        one.rests_on_placement = !one.workload.is_bound() && (shared_a_node || hit.is_left_to_chance(one));
    }
    all.retain(|one| one.before > 0 || one.after > 0);
}

fn downtime(availability: &Availability<'_>, fates: &[(&Event, &DisruptedPod<'_>)]) -> Downtime {
    let until_replaced = |(event, fate): &(&Event, &DisruptedPod<'_>)| match (&fate.outcome, fate.deleted_after) {
        (PodOutcome::LeftToOperator, _) => Some(Downtime::Unknown),
        (PodOutcome::Moved(_), Some(seconds)) if matches!(event, Event::Failure(_)) => Some(Downtime::Seconds(seconds)),
        (PodOutcome::Moved(_), _) if fate.waited_for_node => Some(Downtime::NewNode),
        (PodOutcome::Moved(_), _) => Some(Downtime::StartUp),
        _ => None,
    };
    if availability.after == 0 {
        return Downtime::Lasting;
    }
    // A pod without a fate was preempted.
    fates.iter().filter_map(until_replaced).min().unwrap_or(Downtime::StartUp)
}

/// The nodes that failed, were drained or were tainted, and the others.
struct HitNodes<'c> {
    /// As they were before the events.
    hit: Vec<Node>,
    spared: Vec<&'c Node>,
}

impl<'c> HitNodes<'c> {
    fn of(cluster: &'c Cluster<'_>, events: &[(Event, Disruption<'_>)]) -> Self {
        let events = || events.iter().map(|(event, _)| event).filter(|event| event.removes_pods_at_once());
        let ids: FxHashSet<_> = events().flat_map(Event::nodes).collect();
        let taints = events().flat_map(|event| if let Event::Taint(taints) = event { taints.as_slice() } else { &[] });
        let added: FxHashSet<_> = taints.map(|(_, taint)| &taint.key).collect();
        let restored = |id: NodeId| {
            let mut node = Node { cordon: None, ..cluster.node(id).clone() };
            node.taints.retain(|taint| !Taint::is_node_condition(&taint.key) && !added.contains(&taint.key));
            node
        };
        let (hit, spared): (Vec<_>, Vec<_>) = cluster.present_nodes().partition(|id| ids.contains(id));
        Self {
            hit: hit.into_iter().map(restored).collect(),
            spared: spared.into_iter().map(|id| cluster.node(id)).collect(),
        }
    }

    /// Whether one pod on the other side would decide if the workload goes down, and nothing keeps it from there.
    fn is_left_to_chance(&self, &Availability { workload, before, least, .. }: &Availability<'_>) -> bool {
        let spec = &workload.pod.spec;
        let is_open = |node: &Node| is_eligible(spec, node);
        if least > 1 || !self.hit.iter().any(is_open) || !self.spared.iter().copied().any(is_open) {
            return false;
        }
        let spread = spec.spread.iter().filter(|rule| rule.is_hard() && i64::from(*rule.max_skew) < before.into());
        let anti_affinity = spec.pod_anti_affinity.required.iter().map(|term| &term.topology_key);
        let is_kept_apart = spread.map(|rule| &rule.topology_key).chain(anti_affinity).any(|key| {
            let domains: FxHashSet<_> = self.hit.iter().map(|node| node.labels.get(key)).collect();
            domains.len() < before as usize
        });
        least == 0 || !is_kept_apart
    }
}
