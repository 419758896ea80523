//! What a what-if comes to, in a few lines, and each workload's Ready pods through it.

use std::collections::BTreeSet;

use super::{ROWS, family};
use crate::disruption::{Availability, Downtime, Event, EvictionRefusal, PodOutcome, Scenario, Unplaced, Upgrade};
use crate::report::page::{Page, Table, Tone};
use crate::scheduler::NodeId;
use crate::words;

pub fn draw(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    let mut sentences: Vec<_> = scenario.events.iter().filter_map(|(event, _)| of_event(event, scenario)).collect();
    sentences
        .extend([outages(scenario), left_over(scenario), rollouts(scenario), pressure(scenario)].into_iter().flatten());
    sentences.extend(not_judged(scenario));
    sentences.into_iter().for_each(|(tone, sentence)| page.line(0, tone, sentence));
    if !scenario.events.is_empty() {
        ready_pods(page, scenario);
        placement(page, scenario);
    }
}

fn of_event(event: &Event, scenario: &Scenario<'_>) -> Option<(Tone, String)> {
    match event {
        Event::Failure(_) | Event::Taint(_) => None,
        Event::Scale => Some(scale(scenario)),
        Event::Drain(_) => Some(match blockers(scenario, None) {
            Some(cause) => (Tone::Bad, format!("The drain hangs: {cause}.")),
            None => finishes("The drain finishes", scenario),
        }),
        Event::Upgrade(_) => scenario.upgrade.as_ref().map(|one| upgrade(one, scenario)),
    }
}

fn upgrade(Upgrade { plan, replaced, hanging }: &Upgrade, scenario: &Scenario<'_>) -> (Tone, String) {
    let (pool, nodes) = (&plan.pool, words::count(plan.nodes.len(), "node"));
    let Some(&first) = hanging.first() else {
        return finishes(&format!("The upgrade of {pool} finishes, with {nodes} replaced"), scenario);
    };
    let (node, cause) = (&scenario.cluster.node(first).name, blockers(scenario, Some(first)).unwrap_or_default());
    (Tone::Bad, format!("The upgrade of {pool} hangs at {node}, with {replaced} of {nodes} replaced: {cause}."))
}

fn finishes(claim: &str, scenario: &Scenario<'_>) -> (Tone, String) {
    match scenario.disrupted().find(|one| matches!(one.outcome, PodOutcome::LeftToOperator)) {
        Some(one) => {
            (Tone::Wary, format!("{claim}, unless a budget that an operator makes holds {}.", family(one.pod.workload)))
        }
        None => (Tone::Good, format!("{claim}.")),
    }
}

/// What refuses the evictions from one node, or from any.
fn blockers(scenario: &Scenario<'_>, node: Option<NodeId>) -> Option<String> {
    let refusals: Vec<_> = scenario.refusals(node).collect();
    let names = scenario.blocking_budgets(node);
    if refusals.iter().any(|refusal| matches!(refusal, EvictionRefusal::Overlap(_))) {
        return Some(format!("PodDisruptionBudgets {} refuse evictions", words::quoted_list(names)));
    }
    let is_waiting = |refusal: &&EvictionRefusal<'_>| refusal.waits_for_pods();
    match names.len() {
        0 => None,
        1 if refusals.iter().all(is_waiting) => {
            Some(format!("PodDisruptionBudget {} waits for a pod that is not Ready", words::quoted_list(names)))
        }
        1 => Some(format!("PodDisruptionBudget {} allows no eviction", words::quoted_list(names))),
        _ => Some(format!("PodDisruptionBudgets {} allow no eviction", words::quoted_list(names))),
    }
}

fn scale(scenario: &Scenario<'_>) -> (Tone, String) {
    let wanted: u64 = scenario.scalings.iter().map(|one| u64::from(one.to)).sum();
    let subject = match scenario.scalings.as_slice() {
        [] if scenario.not_scaled.is_empty() => return (Tone::Wary, no_autoscaler(scenario)),
        [] => return (Tone::Wary, "No workload could be scaled.".to_owned()),
        [only] => format!("{} at {}", only.workload, words::count(wanted, "replica")),
        all => format!("{} workloads at {} in all", all.len(), words::count(wanted, "replica")),
    };
    let refused: u64 = scenario.scalings.iter().map(|one| u64::from(one.to - one.admitted)).sum();
    let Unplaced { pending, not_judged } = scenario.unplaced_replicas;
    match refused + pending {
        0 if not_judged > 0 => (Tone::Wary, format!("{subject}: {} not judged.", words::count(not_judged, "pod"))),
        0 => (Tone::Good, format!("{subject}: every pod fits.")),
        lacking => (Tone::Bad, format!("{subject}: no room for {}.", words::count(lacking, "pod"))),
    }
}

fn no_autoscaler(scenario: &Scenario<'_>) -> String {
    match words::list(scenario.cluster.admitted.autoscalers.all().map(|autoscaler| autoscaler.meta)) {
        idle if idle.is_empty() => "No workload has an autoscaler.".to_owned(),
        idle => format!("No workload has an autoscaler: the input lacks the target of {idle}."),
    }
}

fn outages(scenario: &Scenario<'_>) -> Option<(Tone, String)> {
    let down: Vec<_> = scenario.availability.iter().filter_map(|one| Some((one.downtime?, one))).collect();
    let Some(&(longest, worst)) = down.iter().rev().max_by_key(|(downtime, _)| *downtime) else {
        let is_disruptive = scenario.events.iter().any(|(event, _)| !matches!(event, Event::Scale));
        return is_disruptive.then(|| (Tone::Good, "No workload goes down.".to_owned()));
    };
    let length = match longest {
        Downtime::StartUp => "until a new pod has started".to_owned(),
        Downtime::NewNode => "until a new node has joined".to_owned(),
        Downtime::Seconds(seconds) => format!("for at least {seconds} s"),
        Downtime::Unknown => "until its operator acts".to_owned(),
        Downtime::Lasting => "and stays down".to_owned(),
    };
    let name = family(worst.workload);
    let sentence = match down.len() {
        1 => format!("{name} goes down {length}."),
        count => format!("{count} workloads go down. At worst, {name} goes down {length}."),
    };
    Some((Tone::Bad, sentence))
}

/// The pods that do not run at the end, and should.
fn left_over(scenario: &Scenario<'_>) -> Option<(Tone, String)> {
    let on_dead_nodes = scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::OnDeadNode));
    let earlier = match scenario.pending_before {
        0 => String::new(),
        count => format!(" ({count} beforehand)"),
    };
    let counts = [
        (scenario.unplaced().pending + on_dead_nodes, format!("Pending{earlier}")),
        (scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::Stuck)), "stuck Terminating".to_owned()),
        (
            scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::Lost)),
            "deleted and not replaced".to_owned(),
        ),
        (scenario.refused_pods(), "refused by the API server".to_owned()),
    ];
    let part = |(count, what): &(u64, String)| {
        format!("{} {} {what}", words::count(*count, "pod"), if *count == 1 { "is" } else { "are" })
    };
    let parts: Vec<_> = counts.iter().filter(|(count, _)| *count > 0).map(part).collect();
    (!parts.is_empty()).then(|| (Tone::Bad, format!("In the end {}.", words::list(parts))))
}

/// The verdict does not cover pods that were never placed.
fn not_judged(scenario: &Scenario<'_>) -> Option<(Tone, String)> {
    let unplaced = scenario.pending().filter(|one| !one.is_judged()).map(|one| one.workload());
    let unsure = unplaced.chain(scenario.astray.iter().copied()).chain(scenario.not_scaled.iter().copied());
    let workloads: BTreeSet<_> =
        unsure.chain(scenario.volumes_not_judged().map(|(one, _)| one)).map(|one| one.id).collect();
    let counts = [(workloads.len(), "workload"), (scenario.unknown_budgets().count(), "PodDisruptionBudget")];
    let parts: Vec<_> =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| words::count(count, noun)).collect();
    let sentence = format!("{} could not be judged in full; see \"Not judged\" below.", words::list(&parts));
    (!parts.is_empty() && !scenario.events.is_empty()).then_some((Tone::Wary, sentence))
}

fn rollouts(scenario: &Scenario<'_>) -> Option<(Tone, String)> {
    let all = scenario.rollouts.as_ref()?;
    let stalled: Vec<_> = all.iter().filter(|one| one.stalls()).collect();
    Some(match stalled.as_slice() {
        [] if all.is_empty() => (Tone::Wary, "No rollout could be tried.".to_owned()),
        [] => (Tone::Good, format!("No rollout stalls, of {} tried.", all.len())),
        [only] => (Tone::Bad, format!("The rollout of {} stalls.", only.workload)),
        _ => (Tone::Bad, format!("{} of {} rollouts stall.", stalled.len(), all.len())),
    })
}

fn pressure(scenario: &Scenario<'_>) -> Option<(Tone, String)> {
    let pressure = scenario.pressure.as_ref()?;
    let first: Vec<_> = pressure.residents.iter().filter(|one| one.rank == Some(1)).collect();
    let names = || words::list(first.iter().map(|one| one.name()));
    let sentence = match first.len() {
        0 => return None,
        1 if pressure.is_measured => format!("The kubelet evicts {} first.", names()),
        _ => format!("The kubelet is likely to begin with {}.", names()),
    };
    Some((Tone::Strong, sentence))
}

fn ready_pods(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    let is_changed = |one: &&Availability<'_>| one.least != one.before || one.after != one.before;
    let all = || scenario.availability.iter().filter(|one| !one.workload.belongs_to_its_node());
    let mut changed: Vec<_> = all().filter(is_changed).collect();
    changed.sort_by_key(|one| (std::cmp::Reverse(one.downtime), one.after >= one.before));
    let mut table = Table::new(["READY PODS", "BEFORE", "AT WORST", "AFTER", "DOWN"]);
    for one in &changed {
        let (tone, length) = match one.downtime {
            Some(Downtime::StartUp) => (Tone::Bad, "while a pod starts".to_owned()),
            Some(Downtime::NewNode) => (Tone::Bad, "until a node joins".to_owned()),
            Some(Downtime::Seconds(seconds)) => (Tone::Bad, format!("at least {seconds} s")),
            Some(Downtime::Unknown) => (Tone::Bad, "up to its operator".to_owned()),
            Some(Downtime::Lasting) => (Tone::Bad, "stays down".to_owned()),
            None if one.after < one.before => (Tone::Wary, String::new()),
            None => (Tone::Plain, String::new()),
        };
        let [before, least, after] = [one.before, one.least, one.after].map(|count| count.to_string());
        table.row(tone, [family(one.workload), before, least, after, length]);
    }
    page.gap();
    page.table(1, &table.cut(ROWS));
    let unchanged = all().count() - changed.len();
    if unchanged > 0 && !changed.is_empty() {
        page.line(1, Tone::Faint, format!("No change for {}.", words::count(unchanged, "other workload")));
    }
}

/// Says which verdicts another placement could turn round.
fn placement(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    let by_chance = scenario.availability.iter().filter(|one| one.rests_on_placement);
    let (down, up): (Vec<_>, Vec<_>) = by_chance.partition(|one| one.downtime.is_some());
    let names = |all: &[&Availability<'_>]| words::quoted_list(all.iter().map(|one| one.name().2));
    let turns = [(down, "could stay up"), (up, "could go down")];
    let turns: Vec<_> =
        turns.iter().filter(|(all, _)| !all.is_empty()).map(|(all, turn)| format!("{} {turn}", names(all))).collect();
    if !turns.is_empty() {
        page.gap();
        let note = format!("This rests on where podfit placed the pods. Placed otherwise, {}.", turns.join("; "));
        page.line(1, Tone::Wary, note);
    }
}
