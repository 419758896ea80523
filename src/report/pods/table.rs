//! A row for each workload.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ListedWorkload;
use crate::disruption::Failover;
use crate::manifest::{PreemptionPolicy, ResourceName};
use crate::report::figures::{or_unknown, others};
use crate::report::page::{Page, Table, Tone};
use crate::words;

const TITLES: [&str; 11] =
    ["WORKLOAD", "PODS", "QOS", "PRIORITY", "CPU", "MEMORY", "OTHER", "NODES", "EVICTED", "ON NODE FAILURE", "IN"];
const OPTIONAL: &[&str] = &["ON NODE FAILURE", "EVICTED", "OTHER", "PRIORITY"];

pub fn draw(page: &mut Page<'_>, workloads: &[ListedWorkload<'_>]) {
    let mut namesakes: FxHashMap<_, usize> = FxHashMap::default();
    workloads.iter().for_each(|listed| *namesakes.entry(&listed.workload.meta.id).or_default() += 1);
    let clusters: FxHashSet<_> = workloads.iter().flat_map(|listed| &listed.clusters).collect();
    let is_in_some_clusters = |listed: &ListedWorkload<'_>| (1..clusters.len()).contains(&listed.clusters.len());
    let mut table = Table::new(TITLES).optional(OPTIONAL);
    for listed in workloads {
        let home = match listed.bundles.as_slice() {
            _ if namesakes.get(&listed.workload.meta.id) == Some(&1) && !is_in_some_clusters(listed) => String::new(),
            [] => page.place(listed.workload.meta.span),
            bundles => words::list(bundles),
        };
        row(&mut table, listed, home);
    }
    page.table(0, &table);
    let refused: Vec<_> = workloads.iter().filter_map(|one| Some((one.workload, one.workload.rejection()?))).collect();
    if !refused.is_empty() {
        page.heading("Refused");
    }
    for (workload, rejection) in &refused {
        let place = page.place(workload.meta.span);
        page.line(1, Tone::Bad, format!("{workload}  {place}"));
        page.line(2, Tone::Plain, &rejection.reason);
    }
    page.gap();
    let total = words::count(workloads.len(), "workload");
    page.line(0, Tone::Strong, format!("{total}, {} refused. `--why NAME` explains one.", refused.len()));
    let priorities = || workloads.iter().filter_map(|listed| listed.workload.admitted()?.priority);
    if priorities().any(|priority| priority.policy == PreemptionPolicy::Never) {
        page.legend("PRIORITY", "* marks `preemptionPolicy: Never`.");
    }
    page.legend("CPU, MEMORY", "the requests of one pod.");
    if workloads.iter().any(|listed| !listed.model.inventory().is_empty()) {
        page.legend("NODES", "those that could run the pod if they were empty.");
    }
    if workloads.iter().any(|listed| listed.rank.is_some()) {
        page.legend("EVICTED", "the likely order when a node runs out of memory.");
    }
    if workloads.iter().any(|listed| listed.model.inventory().is_empty()) {
        page.line(0, Tone::Faint, "Eligible nodes are unknown without an inventory (`--inventory FILE`).");
    }
}

fn row(table: &mut Table<11>, listed: &ListedWorkload<'_>, home: String) {
    let ListedWorkload { workload, model, .. } = listed;
    let pods = match (model.admitted.wanted(workload), workload.quota_cap) {
        (None, _) if workload.written.is_daemon_set() => "1/node".to_owned(),
        (Some(wanted), Some(admitted)) => format!("{admitted} of {wanted}"),
        (wanted, _) => or_unknown(wanted),
    };
    let Some(pod) = workload.admitted() else {
        let mut cells: [String; 11] = Default::default();
        [cells[0], cells[1], cells[2], cells[10]] = [workload.to_string(), pods, "refused".to_owned(), home];
        table.row(Tone::Bad, cells);
        return;
    };
    let requests = pod.size.as_ref().map(|size| &size.requests);
    let [cpu, memory] = ResourceName::COMPUTE.map(|name| {
        or_unknown(requests.map(|all| all.non_zero(&name).map_or("-".to_owned(), |amount| name.show(*amount.quantity))))
    });
    let priority = or_unknown(pod.priority.map(|priority| match priority.policy {
        PreemptionPolicy::Never => format!("{}*", priority.value),
        _ => priority.value.to_string(),
    }));
    let eligible = model.eligibility(workload).map(|_| listed.usable_nodes().0);
    let nodes = if model.inventory().is_empty() {
        String::new()
    } else {
        or_unknown(eligible.map(|_| listed.share_of_nodes()))
    };
    let eviction = listed.eviction_order();
    let failover = match listed.failover() {
        Failover::Replaced(seconds) => format!("replaced in {seconds} s"),
        Failover::Unknown => "?".to_owned(),
        Failover::Stuck => "stays Terminating".to_owned(),
        Failover::Lost => "not replaced".to_owned(),
        Failover::Stays => "not evicted".to_owned(),
    };
    let tone = if eligible == Some(0) || workload.quota_cap.is_some() { Tone::Wary } else { Tone::Plain };
    let (name, qos, other) = (workload.to_string(), or_unknown(pod.qos()), requests.map(others).unwrap_or_default());
    table.row(tone, [name, pods, qos, priority, cpu, memory, other, nodes, eviction, failover, home]);
}
