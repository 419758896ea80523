//! Sizes for people: a table of the numbers, and then the reason for each.

use std::collections::BTreeSet;

use super::gaps;
use crate::admission::{AdmittedBundle, WorkloadId};
use crate::limits;
use crate::manifest::{ResourceName, keys};
use crate::report::figures::rounded;
use crate::report::left_out::LeftOut;
use crate::report::page::{Page, Table, Tone};
use crate::sizing::{self, Answer, Count, Goal, Limit, PoolSize, Shortfall};
use crate::words;

const ROWS: usize = 30;
/// The workloads that are named for one answer.
const CAUSES: usize = 5;

pub fn draw<'a>(page: &mut Page<'_>, sizes: &[PoolSize<'_>], admitted: &'a AdmittedBundle<'a>, left_out: &LeftOut<'_>) {
    page.heading("The fewest nodes that hold every pod, and that still do if a node or zone fails");
    page.gap();
    let mut table = Table::new(["POOL", "TYPE", "NOW", "FIT", "NODE LOSS", "ZONE LOSS", "LIMITED BY"]);
    for size in sizes {
        let pool = &size.sizer.pool;
        let [fit, node, zone] = size.answers().map(|(_, answer)| cell(answer));
        let is_as_now = pool.members.iter().all(|node| pool.is_of_its_type(node));
        let now = if is_as_now { pool.members.len().to_string() } else { String::new() };
        let limit = size.limited_by().map(|limit| limit.to_string()).unwrap_or_default();
        let instance_type = pool.instance_type().unwrap_or_default().to_owned();
        let tone = if size.fit.nodes().is_some() { Tone::Plain } else { Tone::Bad };
        table.row(tone, [pool.name.to_string(), instance_type, now, fit, node, zone, limit]);
    }
    page.table(0, &table);
    sizes.iter().for_each(|size| reasons(page, size, admitted));
    not_judged(page, admitted);
    page.gap();
    let elsewhere = words::list(sizing::uncounted(sizes, admitted));
    if !elsewhere.is_empty() {
        page.line(0, Tone::Wary, format!("Left to other pools: {elsewhere}."));
    }
    if sizes.iter().any(|size| size.sizer.shares_pods()) {
        page.line(
            0,
            Tone::Wary,
            "Pools share some pods. Each is sized while the others keep the nodes that `podfit simulate` gives them.",
        );
    }
    if admitted.applied().any(|workload| workload.scale.peak().is_some()) {
        page.line(0, Tone::Wary, "Autoscaled workloads count with their usual replicas, not their maximum.");
    }
    if sizes.iter().flat_map(|size| &size.sizer.pool.shapes).any(|node| node.is_estimated) {
        page.line(0, Tone::Faint, "~ marks an estimate from the instance type.");
    }
    page.line(0, Tone::Faint, "Each number was simulated. Pods that arrive in another order may need more.");
    left_out.draw_summary(page);
}

fn cell(answer: &Answer) -> String {
    match answer {
        Answer::Found(count) if count.causes.is_empty() => count.nodes.to_string(),
        Answer::Found(_) => "no number".to_owned(),
        Answer::PastLimit => "too many".to_owned(),
        Answer::OneZone => "-".to_owned(),
    }
}

fn reasons(page: &mut Page<'_>, size: &PoolSize<'_>, admitted: &AdmittedBundle<'_>) {
    let pool = &size.sizer.pool;
    let Some(shape) = pool.shapes.first() else { return };
    let mark = if shape.is_estimated { "~" } else { "" };
    let [cpu, memory] = ResourceName::COMPUTE.map(|name| rounded(&name, shape.allocatable.count(&name)));
    let of_type = pool.instance_type().map(|name| format!(" as {name}")).unwrap_or_default();
    page.heading(format!("Pool {}{of_type}: {mark}{cpu} CPU and {mark}{memory} of memory on a node", pool.name));
    let mut named = BTreeSet::new();
    for (goal, answer) in size.answers() {
        match answer {
            Answer::Found(count) => explain(page, goal, count, admitted, &mut named),
            Answer::OneZone => page.line(1, Tone::Faint, "Zone loss: the cluster has no second zone."),
            Answer::PastLimit => {
                let limit = format!("podfit's limit of {} nodes or {} pods", limits::NODES, limits::PODS);
                page.line(1, Tone::Bad, format!("{}: the search stopped at {limit}.", title(goal)));
                if goal == Goal::Fit {
                    break;
                }
            }
        }
    }
    let counts = || size.answers().into_iter().filter_map(|(_, answer)| answer.count());
    let most = counts().map(|count| count.nodes).max().unwrap_or(0);
    if let Some(declared) = pool.declared.filter(|declared| declared.can_grow() && declared.max < most) {
        page.line(1, Tone::Wary, format!("The pool grows only to {}.", words::count(declared.max, "node")));
    }
    if pool.chooses_sizes() {
        page.line(1, Tone::Wary, "The pool chooses its own sizes. `--instance-type` compares others.");
    }
    if most > 0 && shape.unknown_labels.is_guessed(keys::ZONE) {
        let zones = words::count(size.sizer.zones().len(), "zone");
        page.line(1, Tone::Wary, format!("The pool names no zones, so podfit assumed {zones}."));
    }
}

fn title(goal: Goal) -> &'static str {
    match goal {
        Goal::Fit => "Fit",
        Goal::SurviveNode => "Node loss",
        Goal::SurviveZone => "Zone loss",
    }
}

/// `named` has the causes that an earlier answer has explained.
fn explain(
    page: &mut Page<'_>,
    goal: Goal,
    count: &Count,
    admitted: &AdmittedBundle<'_>,
    named: &mut BTreeSet<WorkloadId>,
) {
    let (title, nodes) = (title(goal), words::count(count.nodes, "node"));
    let mut causes: Vec<_> = count.causes.iter().map(|cause| (&admitted[cause.shortfall.workload], cause)).collect();
    causes.retain(|(workload, _)| named.insert(workload.id));
    if !causes.is_empty() {
        let workloads = words::list(causes.iter().map(|(workload, _)| workload));
        page.line(1, Tone::Bad, format!("{title}: no number of nodes helps {workloads}."));
    }
    for (workload, cause) in causes.iter().take(CAUSES) {
        let place = page.place(workload.meta.span);
        let when = cause.shortfall.loss.as_ref().map(|name| format!("if {} fails, ", lost(goal, name)));
        page.line(2, Tone::Plain, format!("{workload}  {place}"));
        page.line(3, Tone::Plain, format!("{}{}", when.unwrap_or_default(), cause.message));
    }
    page.rest(2, causes.len(), CAUSES);
    match &count.one_fewer {
        Some(_) if count.causes.is_empty() && count.nodes == 1 => {
            page.line(1, Tone::Plain, format!("{title}: {nodes}."))
        }
        Some(shortfall) if count.causes.is_empty() => {
            let reason = failure(goal, shortfall, admitted);
            page.line(1, Tone::Plain, format!("{title}: {nodes}. With {}, {reason}.", count.nodes - 1));
        }
        Some(_) => page.line(1, Tone::Plain, format!("{title}: no number, but {nodes} without the pods named above.")),
        None if count.causes.is_empty() && goal == Goal::Fit => {
            page.line(1, Tone::Plain, "Fit: 0 nodes. No pod depends on this pool.");
        }
        None => {}
    }
    if !count.held_by_volumes.is_empty() {
        let workloads = words::list(count.held_by_volumes.iter().map(|&id| &admitted[id]));
        page.line(2, Tone::Wary, format!("Not counted: replicas of {workloads} whose volumes are lost too."));
    }
}

fn lost(goal: Goal, name: &str) -> String {
    if goal == Goal::SurviveZone { format!("zone {name}") } else { name.to_owned() }
}

/// As in "Deployment web lacks cpu if general-1 fails".
fn failure(goal: Goal, shortfall: &Shortfall, admitted: &AdmittedBundle<'_>) -> String {
    let problem = match &shortfall.limit {
        Limit::Resource(ResourceName::Pods) => "finds the nodes at their limit of pods".to_owned(),
        Limit::Resource(name) => format!("lacks {name}"),
        Limit::NoNode => "has no node".to_owned(),
        constraint => format!("is kept out by {constraint}"),
    };
    let when = shortfall.loss.as_ref().map(|name| format!(" if {} fails", lost(goal, name)));
    format!("{} {problem}{}", admitted[shortfall.workload], when.unwrap_or_default())
}

fn not_judged<'a>(page: &mut Page<'_>, admitted: &'a AdmittedBundle<'a>) {
    let (gaps, mut table) = (gaps(admitted), Table::untitled());
    if gaps.is_empty() {
        return;
    }
    for (workload, reason) in gaps {
        table.row(Tone::Wary, [workload.to_string(), reason, page.place(workload.meta.span)]);
    }
    page.heading("Not judged");
    page.table(1, &table.cut(ROWS));
}
