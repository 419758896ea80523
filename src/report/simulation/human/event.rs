//! What a failure, a taint, a drain or an upgrade does to each pod, and when.

use std::collections::{BTreeMap, BTreeSet};

use super::{ROWS, family};
use crate::admission::BudgetDemand;
use crate::disruption::{
    DisruptedPod, Disruption, Event, EvictionHalt, EvictionRefusal, PodOutcome, Scenario, Upgrade,
};
use crate::manifest::{Controller, Effect, ObjectRef};
use crate::report::page::{Page, Table, Tone};
use crate::report::simulation::outcome;
use crate::scheduler::{BudgetStatus, Cluster};
use crate::words;

pub fn draw(page: &mut Page<'_>, event: &Event, disruption: &Disruption<'_>, scenario: &Scenario<'_>) {
    let (cluster, mut nodes) = (&scenario.cluster, event.nodes());
    nodes.sort_by(|&a, &b| alphanumeric_sort::compare_str(&cluster.node(a).name, &cluster.node(b).name));
    let names = words::list(nodes.iter().map(|&id| &cluster.node(id).name));
    let mut table = Table::new(["AFTER", "POD", "OUTCOME", ""]);
    page.heading(match event {
        Event::Failure(_) => {
            let noticed = format!("{} s", cluster.admitted.bundle.grace_seconds());
            let what = "the control plane notices; the pods leave their Services".to_owned();
            table.row(Tone::Strong, [noticed, "(all)".to_owned(), "not Ready".to_owned(), what]);
            format!("Failure of {names}")
        }
        Event::Taint(taints) => {
            let taints: BTreeSet<_> = taints.iter().map(|(_, taint)| taint.to_string()).collect();
            format!("Taint {} on {names}", words::list(taints))
        }
        Event::Drain(_) => format!("Drain of {names}"),
        Event::Upgrade(_) => format!("Upgrade of {names}"),
        Event::Scale => return,
    });
    if let Some(upgrade) = &scenario.upgrade {
        pace(page, upgrade, cluster);
    }
    if disruption.pods.is_empty() {
        page.line(1, Tone::Plain, "No pod has to leave.");
        return;
    }
    let mut alike: BTreeMap<_, Vec<&DisruptedPod<'_>>> = BTreeMap::new();
    for fate in &disruption.pods {
        let stays = matches!(fate.outcome, PodOutcome::Stays);
        // Those that are never deleted come last.
        let key = (
            fate.deleted_after.is_none(),
            fate.deleted_after,
            stays,
            family(fate.pod.workload),
            outcome(&fate.outcome),
        );
        alike.entry(key).or_default().push(fate);
    }
    for ((_, seconds, _, family, word), pods) in alike {
        let never = if matches!(event, Event::Drain(_) | Event::Upgrade(_)) { "" } else { "never" };
        let when = seconds.map_or(never.to_owned(), |seconds| format!("{seconds} s"));
        let who =
            if let [only] = pods.as_slice() { only.pod.to_string() } else { format!("{family} ×{}", pods.len()) };
        if let Some((tone, detail)) = detail(&pods, event, disruption.halt) {
            table.row(tone, [when, who, word.to_owned(), detail]);
        }
    }
    page.table(1, &table.cut(ROWS));
    budgets(page, disruption, cluster);
    page.gap();
    if let Some(halt) = disruption.halt {
        let cause = match halt {
            EvictionHalt::EveryNodeIsDown => "Every node is down",
            EvictionHalt::MostOfAZoneIsDown => "At least 55% of a zone of 50 nodes or fewer is down",
        };
        page.line(
            1,
            Tone::Bad,
            format!("{cause}: the control plane takes this for a network fault, and evicts nothing there."),
        );
    }
    notes(event, disruption).iter().for_each(|note| page.line(1, Tone::Faint, note));
}

fn pace(page: &mut Page<'_>, Upgrade { plan, hanging, .. }: &Upgrade, cluster: &Cluster<'_>) {
    let pace = format!(
        "Surge {}, unavailable {}. Each node is replaced in its zone, as NAME-new.",
        plan.surge, plan.unavailable
    );
    page.line(1, Tone::Plain, pace);
    if hanging.len() > 1 {
        page.line(
            1,
            Tone::Bad,
            format!("It hangs at {}.", words::list(hanging.iter().map(|&id| &cluster.node(id).name))),
        );
    }
    page.gap();
}

/// For pods of one workload that share a fate.
fn detail(pods: &[&DisruptedPod<'_>], event: &Event, halt: Option<EvictionHalt>) -> Option<(Tone, String)> {
    let DisruptedPod { pod, outcome, .. } = pods.first()?;
    let (tone, text) = match outcome {
        PodOutcome::Moved(_) => {
            let is_back = pods.iter().any(|pod| pod.outcome.new_node() == Some(&pod.from));
            let homes = words::list(pods.iter().filter_map(|pod| pod.outcome.new_node()).collect::<BTreeSet<_>>());
            let (tone, aside) =
                if is_back { (Tone::Wary, ": it tolerates the node that it left") } else { (Tone::Plain, "") };
            return Some((tone, format!("to {homes}{aside}")));
        }
        PodOutcome::Blocked(EvictionRefusal::Exhausted(status)) => {
            return Some((Tone::Bad, format!("by PodDisruptionBudget `{}`", status.budget.meta.id.name)));
        }
        PodOutcome::Blocked(EvictionRefusal::Overlap(budgets)) => {
            let names = words::quoted_list(budgets.iter().map(|budget| &budget.meta.id.name));
            return Some((Tone::Bad, format!("{names} select it, and eviction fails under more than one budget")));
        }
        PodOutcome::LeftToOperator => {
            let ObjectRef { kind, name, .. } = pod.workload.unknown_operator()?;
            let text = format!("the operator of {kind} `{name}` decides what follows; there is room for a pod like it");
            return Some((Tone::Wary, text));
        }
        PodOutcome::Pending | PodOutcome::OnDeadNode => (Tone::Bad, "its replacement has no working node"),
        PodOutcome::Stuck => (Tone::Bad, "Terminating until the node is deleted"),
        PodOutcome::Lost if pod.workload.controller() == Controller::None => (Tone::Bad, "it has no controller"),
        PodOutcome::Lost => (Tone::Bad, "its DaemonSet no longer targets the node"),
        PodOutcome::Stays => match event {
            _ if pod.workload.written.is_mirror => (Tone::Faint, "a static pod belongs to its node"),
            Event::Taint(taints) if taints.iter().all(|(_, taint)| taint.effect != Effect::NoExecute) => {
                (Tone::Faint, "only NoExecute evicts")
            }
            Event::Taint(_) => (Tone::Faint, "it tolerates every NoExecute taint there"),
            _ if pod.workload.controller().is_daemon_set() => (Tone::Faint, "a DaemonSet's pod belongs to its node"),
            _ if halt.is_some() => (Tone::Bad, "nothing evicts it"),
            _ => (Tone::Wary, "it tolerates the dead node without limit, and is never replaced"),
        },
    };
    Some((tone, text.to_owned()))
}

fn budgets(page: &mut Page<'_>, disruption: &Disruption<'_>, cluster: &Cluster<'_>) {
    let mut blocking = BTreeMap::new();
    for fate in &disruption.pods {
        if let PodOutcome::Blocked(EvictionRefusal::Exhausted(status)) = &fate.outcome {
            blocking.insert(&status.budget.meta.id, status);
        }
    }
    page.gap();
    for status in blocking.values().take(ROWS) {
        let place = page.place(status.budget.meta.span);
        page.line(1, Tone::Bad, format!("{} allows no eviction  {place}", status.budget.meta));
        page.line(2, Tone::Plain, arithmetic(status, cluster));
    }
    page.rest(1, blocking.len(), ROWS);
}

fn arithmetic(BudgetStatus { budget, demand, healthy }: &BudgetStatus<'_>, cluster: &Cluster<'_>) -> String {
    let field = match (budget.max_unavailable, budget.min_available) {
        (Some(portion), _) => format!("`maxUnavailable: {portion}`"),
        (None, Some(portion)) => format!("`minAvailable: {portion}`"),
        (None, None) => return "it sets neither `minAvailable` nor `maxUnavailable`".to_owned(),
    };
    match *demand {
        BudgetDemand::Unscalable(id) => {
            format!("{field} needs a count of replicas, and {} has none", family(&cluster.admitted[id]))
        }
        BudgetDemand::Computed { expected: 0, .. } => {
            format!("{field} needs a count of replicas, and its pods have no controller")
        }
        BudgetDemand::Computed { expected, desired } if desired >= expected => {
            format!("{field} wants {desired} of {} healthy, so none may ever go", words::count(expected, "pod"))
        }
        BudgetDemand::Computed { expected, desired } => format!(
            "{field} wants {desired} of {expected} pods healthy, and with {healthy} it waits for another to be Ready"
        ),
    }
}

fn notes(event: &Event, disruption: &Disruption<'_>) -> Vec<&'static str> {
    let any = |is: fn(&DisruptedPod<'_>) -> bool| disruption.pods.iter().any(is);
    let is_timed = any(|fate| fate.deleted_after.is_some());
    let (is_failure, is_drain) = (matches!(event, Event::Failure(_)), matches!(event, Event::Drain(_)));
    let is_upgrade = matches!(event, Event::Upgrade(_));
    let is_blocked = any(|fate| matches!(fate.outcome, PodOutcome::Blocked(_)));
    let has_daemons = any(|fate| fate.pod.workload.controller().is_daemon_set());
    let has_bare_pods =
        any(|fate| fate.pod.workload.controller() == Controller::None && !fate.pod.workload.written.is_mirror);
    let loses_data =
        any(|fate| !matches!(fate.outcome, PodOutcome::Stays) && !fate.pod.workload.pod.spec.empty_dirs.is_empty());
    let pace =
        "Times are the earliest: a zone's nodes get their NoExecute taint one every 10 s. Start-up comes on top.";
    let notes = [
        (is_timed && is_failure, pace),
        (is_timed, "These deletions ignore PodDisruptionBudgets."),
        (is_upgrade, "Each replacement that gets a node is taken to be Ready before the next drain."),
        (is_upgrade && is_blocked, "A managed service may time out instead, and then fail or delete the pods."),
        (
            is_drain && event.nodes().len() > 1,
            "These nodes are cordoned together. `--upgrade POOL` takes them in turn.",
        ),
        (is_drain && has_daemons, "`kubectl drain` needs `--ignore-daemonsets`."),
        (is_drain && has_bare_pods, "`kubectl drain` needs `--force` for pods without a controller."),
        (is_drain && loses_data, "`kubectl drain` needs `--delete-emptydir-data`."),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note).collect()
}
