//! How full the nodes are, and where the pods are.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::ROWS;
use crate::disruption::{Event, Scenario};
use crate::manifest::ResourceName;
use crate::report::figures::{bar, percent, rounded};
use crate::report::page::{Page, Table, Tone};
use crate::scheduler::NodeId;
use crate::words;

/// Beyond this many nodes, a pool has one row.
const ONE_BY_ONE: usize = 20;

pub fn nodes(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    let cluster = &scenario.cluster;
    let mut states = FxHashMap::default();
    for (event, _) in scenario.events.iter().rev() {
        let state = match event {
            Event::Failure(_) => "down",
            Event::Taint(_) => "tainted",
            Event::Drain(_) => "cordoned",
            Event::Upgrade(_) | Event::Scale => continue,
        };
        states.extend(event.nodes().into_iter().map(|node| (node, state)));
    }
    let is_by_pool = cluster.node_count() > ONE_BY_ONE;
    let mut groups: BTreeMap<_, Vec<NodeId>> = BTreeMap::new();
    for id in cluster.present_nodes() {
        let node = cluster.node(id);
        let is_new = cluster.admitted.bundle.inventory.position(&node.name).is_none();
        let trouble = states.get(&id).copied().or(node.cordon.map(|_| "cordoned"));
        let state = trouble.or(is_new.then_some("added"));
        let name = if is_by_pool { node.pool.as_deref().unwrap_or("(no pool)") } else { &node.name };
        groups.entry((name, state, if trouble.is_some() { Tone::Wary } else { Tone::Plain })).or_default().push(id);
    }
    let first = if is_by_pool { "POOL" } else { "NODE" };
    let mut table =
        Table::new([first, "NODES", "CPU REQUESTED", "MEMORY REQUESTED", "PODS", "LOAD", ""]).optional(&["LOAD"]);
    let mut rows: Vec<_> = groups.into_iter().map(|((name, state, tone), nodes)| (name, state, tone, nodes)).collect();
    rows.sort_by(|a, b| alphanumeric_sort::compare_str(a.0, b.0));
    if rows.len() > 1 {
        let is_usable = |id: &NodeId| states.get(id) != Some(&"down") && cluster.node(*id).cordon.is_none();
        let usable: Vec<_> = cluster.present_nodes().filter(is_usable).collect();
        let name = if usable.len() < cluster.node_count() { "in service" } else { "total" };
        rows.push((name, None, Tone::Strong, usable));
    }
    for (name, state, tone, nodes) in rows {
        let sum = |each: &dyn Fn(NodeId) -> i64| nodes.iter().copied().map(each).fold(0, i64::saturating_add);
        let mark = if nodes.iter().any(|&id| cluster.node(id).is_estimated) { "~" } else { "" };
        let [(cpu_load, cpu), (memory_load, memory)] = ResourceName::COMPUTE.map(|name| {
            let used = sum(&|id| cluster.requested(id, &name));
            let total = sum(&|id| cluster.node(id).allocatable.count(&name));
            let percent = percent(used, total);
            let share = percent.map(|percent| format!(" ({percent}%)")).unwrap_or_default();
            ((percent, used, total), format!("{}/{mark}{}{share}", rounded(&name, used), rounded(&name, total)))
        });
        // The bar is that of the scarcer resource.
        let (_, used, total) = cpu_load.max(memory_load);
        let pods = sum(&|id| cluster.requested(id, &ResourceName::Pods)).to_string();
        let count = if is_by_pool { nodes.len().to_string() } else { String::new() };
        let state = state.unwrap_or_default().to_owned();
        table.row(tone, [name.to_owned(), count, cpu, memory, pods, bar(used, total), state]);
    }
    // After an event the table stands under a heading.
    let depth = usize::from(!scenario.events.is_empty());
    page.table(depth, &table.cut(ROWS));
    if cluster.node_ids().any(|id| cluster.admitted.agents_on(cluster.node(id)).next().is_some()) {
        let note = "These figures include the `daemonSets` and `staticPods` of the pools.";
        page.line(depth, Tone::Faint, note);
    }
}

/// Pods that were on a node from the start are left out.
pub fn placements(page: &mut Page<'_>, scenario: &Scenario<'_>) {
    let cluster = &scenario.cluster;
    let mut firsts = BTreeMap::new();
    for placement in &scenario.steady.placements {
        firsts.entry(placement.pod.workload.id).or_insert(placement);
    }
    firsts.retain(|&id, _| !cluster.pods_of(id).is_empty());
    let mut table = Table::new(["WORKLOAD", "PODS", "PLACED ON", "FIRST POD FITS"]);
    for (&id, first) in firsts.iter().take(ROWS) {
        let mut homes: BTreeMap<&str, usize> = BTreeMap::new();
        for &pod in cluster.pods_of(id) {
            *homes.entry(&cluster.node(cluster.node_of(pod)).name).or_default() += 1;
        }
        let mut homes = Vec::from_iter(homes);
        homes.sort_by(|a, b| alphanumeric_sort::compare_str(a.0, b.0));
        let home = |(node, pods): (&str, usize)| {
            if pods > 1 { format!("{node} ×{pods}") } else { node.to_owned() }
        };
        let (pods, homes) = (cluster.pods_of(id).len().to_string(), words::list(homes.into_iter().map(home)));
        table.row(Tone::Plain, [first.pod.workload.to_string(), pods, homes, words::list(&first.feasible)]);
    }
    page.gap();
    page.table(0, &table);
    page.rest(0, firsts.len(), ROWS);
}
