//! A simulation for people: a what-if's verdict, a section for each thing that happened, and a last line that sums up.

mod event;
mod load;
mod pending;
mod preemption;
mod pressure;
mod rollout;
mod scaling;
mod verdict;

use std::collections::BTreeMap;

use super::refusal;
use crate::admission::AdmittedWorkload;
use crate::disruption::{Event, PodOutcome, Scenario};
use crate::manifest::Controller;
use crate::report::left_out::LeftOut;
use crate::report::not_judged;
use crate::report::page::{Page, Table, Tone};
use crate::scheduler::PendingReason;
use crate::words;

/// Rows in a table, and entries that are told in full.
const ROWS: usize = 30;
const STORIES: usize = 8;

pub fn draw(page: &mut Page<'_>, scenario: &Scenario<'_>, left_out: &LeftOut<'_>) {
    let Scenario { cluster, steady, events, .. } = scenario;
    let is_what_if = !events.is_empty() || scenario.pressure.is_some() || scenario.rollouts.is_some();
    if is_what_if {
        verdict::draw(page, scenario);
    } else {
        load::nodes(page, scenario);
        load::placements(page, scenario);
    }
    refused(page, scenario);
    // Only the last state of the cluster is kept, so only the pods that are Pending in it get an explanation.
    let before = if events.is_empty() { "" } else { " beforehand" };
    pending::draw(page, &format!("Pending{before}"), &steady.pending, events.is_empty().then_some(cluster));
    preemption::draw(page, &format!("Preemption{before}"), &steady.preemptions, cluster);
    if let Some(rollouts) = &scenario.rollouts {
        rollout::draw(page, rollouts, &scenario.rollouts_not_judged);
    }
    for ((event, disruption), number) in events.iter().zip(1..) {
        match event {
            Event::Scale => scaling::draw(page, scenario),
            _ => event::draw(page, event, disruption, scenario),
        }
        let scheduling = &disruption.scheduling;
        pending::draw(page, "Pending", &scheduling.pending, (number == events.len()).then_some(cluster));
        preemption::draw(page, "Preemption", &scheduling.preemptions, cluster);
    }
    if !events.is_empty() {
        page.heading("Afterwards");
        load::nodes(page, scenario);
    }
    if let Some(pressure) = &scenario.pressure {
        pressure::draw(page, pressure);
    }
    gaps(page, scenario);
    page.gap();
    let tone = if scenario.has_failed() || left_out.has_broken_input() { Tone::Bad } else { Tone::Good };
    page.line(0, tone, summary(scenario));
    left_out.draw_summary(page);
}

/// The workload that a pod belongs to, which for a snapshot's pod is its owner. A static pod stands alone.
fn family(workload: &AdmittedWorkload<'_>) -> String {
    let owner = if workload.controller() == Controller::None { None } else { workload.owner_name() };
    owner.map_or_else(|| workload.to_string(), |(kind, name)| format!("{kind} {}/{name}", workload.namespace()))
}

fn refused(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    if !scenario.refused.is_empty() {
        page.heading("Refused by the API server");
    }
    for refused in scenario.refused.iter().take(ROWS) {
        let share = match refused.wanted {
            Some(wanted) if refused.admitted > 0 => format!("{} of {wanted} pods", wanted - refused.admitted),
            _ => "every pod".to_owned(),
        };
        let place = page.place(refused.workload.meta.span);
        page.line(1, Tone::Bad, format!("{}: {share}  {place}", refused.workload));
        page.line(2, Tone::Plain, refusal(refused, scenario.cluster.admitted));
    }
    page.rest(1, scenario.refused.len(), ROWS);
}

/// Lists what the simulation left out, and what it had to guess at.
fn gaps(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    let mut table = Table::untitled();
    for pod in &scenario.astray {
        let node = pod.pod.spec.node_name.as_ref().map_or("", |name| name.as_str());
        let tone = if pod.written.status.is_none() { Tone::Bad } else { Tone::Wary };
        let text = not_judged::missing_node(node);
        table.row(tone, [pod.to_string(), text, page.place(pod.meta.span)]);
    }
    let mut rest = BTreeMap::new();
    for pending in scenario.pending() {
        if let PendingReason::NotJudged(reason) = pending.why {
            rest.insert(pending.workload().id, (pending.workload(), not_judged::reason(reason)));
        }
    }
    for workload in scenario.cluster.admitted.applied().filter(|workload| workload.running().is_some()) {
        let gap = if workload.written.hook.is_some() {
            not_judged::HOOK
        } else if workload.pod.priority.is_none() {
            "its priority is unknown: it is placed last, and never preempted"
        } else if workload.pod.has_unseen_runtime_class {
            not_judged::RUNTIME_CLASS
        } else {
            continue;
        };
        rest.entry(workload.id).or_insert((workload, gap));
    }
    for &workload in &scenario.not_scaled {
        rest.insert(workload.id, (workload, "it is not scaled: its maximum or its template is unknown, or refused"));
    }
    let volumes: Vec<_> = scenario.volumes_not_judged().collect();
    if rest.is_empty()
        && volumes.is_empty()
        && scenario.astray.is_empty()
        && scenario.unknown_budgets().next().is_none()
    {
        return;
    }
    for budget in scenario.unknown_budgets() {
        let text = "a placeholder hides this budget, which may block a drain or change who is preempted";
        table.row(Tone::Wary, [budget.meta.to_string(), text.to_owned(), page.place(budget.meta.span)]);
    }
    for (workload, doubt) in volumes {
        table.row(Tone::Wary, [workload.to_string(), not_judged::volumes(doubt), page.place(workload.meta.span)]);
    }
    for (workload, gap) in rest.into_values() {
        table.row(Tone::Plain, [workload.to_string(), gap.to_owned(), page.place(workload.meta.span)]);
    }
    page.heading("Not judged");
    page.table(1, &table.cut(ROWS));
}

fn summary(scenario: &Scenario<'_>) -> String {
    let (cluster, unplaced) = (&scenario.cluster, scenario.unplaced());
    let stalled = scenario.rollouts.iter().flatten().filter(|rollout| rollout.stalls());
    let counts = [
        (scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::Moved(_))), "moved"),
        (scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::LeftToOperator)), "left to an operator"),
        (unplaced.pending, "Pending"),
        (scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::Stuck)), "stuck"),
        (scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::Lost)), "lost"),
        (scenario.count_disrupted(|outcome| matches!(outcome, PodOutcome::Blocked(_))), "blocked"),
        (scenario.victims().count() as u64, "preempted"),
        (scenario.refused_pods(), "refused"),
        (stalled.count() as u64, "stalled in a rollout"),
        (unplaced.not_judged + scenario.astray.len() as u64, "not judged"),
    ];
    let placed = cluster.node_ids().flat_map(|node| cluster.pods_on(node)).filter(|&&pod| cluster.is_live(pod));
    let lead = format!("{} on {}", words::count(placed.count(), "pod"), words::count(cluster.node_count(), "node"));
    let mut parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if !scenario.rollouts_not_judged.is_empty() {
        parts.push(format!("{} not judged", words::count(scenario.rollouts_not_judged.len(), "rollout")));
    }
    if let unknown @ 1.. = scenario.volumes_not_judged().count() {
        parts.push(format!("the volumes of {} not judged", words::count(unknown, "workload")));
    }
    if parts.is_empty() { format!("{lead}.") } else { format!("{lead}; {}.", parts.join(", ")) }
}
