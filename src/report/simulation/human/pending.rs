//! Pods without a node: what would cure it, each pool's reason, and the event.

use std::collections::{BTreeMap, BTreeSet};

use super::{ROWS, STORIES, family};
use crate::admission::AdmittedWorkload;
use crate::inventory::Pool;
use crate::manifest::{PodSpec, ResourceName, Taint, keys};
use crate::project::InputRole;
use crate::report::figures::rounded;
use crate::report::page::{Page, Table, Tone};
use crate::scheduler::{
    Cluster, FilterReason, FitError, FreeCapacity, NodeDiagnosis, Pending, PendingReason, Shortage, diagnose,
    is_eligible,
};
use crate::words;

/// Without the cluster as it was then, there is only the event to show.
pub fn draw(page: &mut Page<'_>, title: &str, pending: &[Pending<'_>], cluster: Option<&Cluster<'_>>) {
    let mut workloads: BTreeMap<String, (&Pending<'_>, u64)> = BTreeMap::new();
    for batch in pending.iter().filter(|batch| batch.is_judged()) {
        workloads.entry(family(batch.workload())).or_insert((batch, 0)).1 += u64::from(batch.count);
    }
    let mut rest = Table::untitled();
    for (index, (name, (first, count))) in workloads.into_iter().enumerate() {
        let (pods, place) = (words::count(count, "pod"), page.place(first.workload().meta.span));
        if index == 0 {
            page.heading(title);
        } else if index < STORIES {
            page.gap();
        } else {
            let reasons = first.why.fit_error().map(|error| words::list(error.entries().iter().map(|(text, _)| text)));
            rest.row(Tone::Bad, [name, pods, reasons.or_else(|| first.why.message()).unwrap_or_default()]);
            continue;
        }
        page.line(1, Tone::Bad, format!("{name}: {pods}  {place}"));
        if let Some((cluster, fit_error)) = cluster.zip(first.why.fit_error()) {
            explain(page, first, fit_error, cluster);
            page.line(2, Tone::Faint, format!("Event: {}", first.why.message().unwrap_or_default()));
        } else {
            page.line(2, Tone::Plain, first.why.message().unwrap_or_default());
        }
    }
    page.gap();
    page.table(1, &rest.cut(ROWS));
}

fn explain(page: &mut Page<'_>, pending: &Pending<'_>, fit_error: &FitError, cluster: &Cluster<'_>) {
    let (spec, nodes) = (&pending.workload().pod.spec, diagnose(cluster, &pending.first));
    let mut reasons: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for found in &nodes {
        let node = cluster.node(found.id);
        if let Some(reason) = reason(found, node.repelling_taint(spec).map(|taint| &taint.value)) {
            reasons.entry((node.pool.as_deref(), reason)).or_default().push(&node.name);
        }
    }
    let mut table = Table::untitled();
    for ((pool, reason), nodes) in reasons {
        let who = pool.map_or_else(
            || words::list(&nodes),
            |pool| format!("{} of pool {pool}", words::count(nodes.len(), "node")),
        );
        table.row(Tone::Faint, [who, reason]);
    }
    let cures =
        [room(pending, &nodes, cluster), taints(spec, &nodes, cluster), rules(pending, fit_error, &nodes, cluster)];
    let cures = cures.into_iter().flatten().chain(pools(pending, cluster)).chain(outranked(pending, &nodes, cluster));
    cures.for_each(|cure| page.line(2, Tone::Plain, format!("→ {cure}")));
    page.table(2, &table.cut(STORIES));
}

/// The node's first reason, in a few words. None if it takes the pod.
fn reason(node: &NodeDiagnosis<'_>, taint: Option<&Taint>) -> Option<String> {
    use FilterReason::*;
    Some(match node.reasons.first()? {
        Unschedulable => "cordoned".to_owned(),
        UntoleratedTaint if taint?.key == keys::UNREACHABLE => "down".to_owned(),
        UntoleratedTaint => format!("tainted {}", taint?),
        NotNamed | NodeAffinity => "ruled out by its node selector or affinity".to_owned(),
        HostPortTaken => format!("host port {} is taken", node.taken_port?.number),
        Insufficient { .. } if node.shortages == [&ResourceName::Pods] => "at the limit of pods".to_owned(),
        Insufficient { .. } => format!("short of {}", words::list(node.shortages.iter().map(|name| name.noun()))),
        DiskConflict => "another pod there has its disk".to_owned(),
        ClaimInUse => "another pod has its claim".to_owned(),
        MaxVolumeCount => "at the limit of attached volumes".to_owned(),
        VolumeNodeAffinity | VolumeZone => "out of its volume's reach".to_owned(),
        NoVolumeToBind => "no volume for its claim".to_owned(),
        NoFreeStorage => "short of storage".to_owned(),
        MissingTopologyKey | MaxSkew | PodAffinity | PodAntiAffinity | ExistingAntiAffinity => {
            "ruled out by topology spread or pod affinity".to_owned()
        }
        other => other.to_string(),
    })
}

fn is_short(node: &NodeDiagnosis<'_>) -> bool {
    matches!(node.reasons.first(), Some(FilterReason::Insufficient { .. }))
}

fn room(pending: &Pending<'_>, nodes: &[NodeDiagnosis<'_>], cluster: &Cluster<'_>) -> Vec<String> {
    let short = nodes.iter().filter(|node| is_short(node));
    let names: BTreeSet<_> = short.clone().flat_map(|node| node.shortages.iter().copied()).collect();
    let mut others = short.clone().flat_map(|node| cluster.pods_on(node.id)).map(|&pod| cluster.workload_of(pod));
    let is_placed_here =
        others.any(|other| !other.is_bound() && other.id != pending.workload().id && !other.written.is_daemon_set());
    let cure = |name: &ResourceName| {
        if *name == ResourceName::Pods {
            return Some("raise the nodes' limit of pods, or add a node".to_owned());
        }
        let wanted = pending.workload().pod.size.as_ref()?.requests.count(name);
        let FreeCapacity { total, most_on_one_node: most, largest_allocatable } =
            cluster.free_capacity(short.clone().map(|node| node.id), name);
        let show = |count| rounded(name, count);
        let supply = match largest_allocatable {
            _ if most >= wanted => "the nodes that have it are short of something else".to_owned(),
            0 => "the nodes open to it have none".to_owned(),
            size if size < wanted => format!("the nodes open to it have at most {}, even when empty", show(size)),
            _ if total == 0 => "none is free".to_owned(),
            _ if total >= wanted && is_placed_here => format!(
                "{} free in all, at most {} on one node, as podfit placed the other pods",
                show(total),
                show(most)
            ),
            _ => format!("{} free in all, at most {} on one node", show(total), show(most)),
        };
        Some(format!("it requests {} {}; {supply}", show(wanted), name.noun()))
    };
    names.into_iter().filter_map(cure).collect()
}

/// Pods that arrive together are placed by priority, so none preempts another.
fn outranked(pending: &Pending<'_>, nodes: &[NodeDiagnosis<'_>], cluster: &Cluster<'_>) -> Option<String> {
    let own = pending.workload();
    let priority = own.pod.priority_value()?;
    let full = nodes
        .iter()
        .filter(|node| matches!(node.reasons[..], [FilterReason::Insufficient { exceeds_allocatable: false }]));
    let mut others = full.flat_map(|node| cluster.pods_on(node.id)).map(|&pod| cluster.workload_of(pod));
    let is_new = |workload: &AdmittedWorkload<'_>| workload.role == InputRole::Checked && !workload.is_bound();
    let higher = others.find(|other| {
        is_new(other)
            && !other.written.is_daemon_set()
            && other.pod.priority_value().is_some_and(|theirs| theirs > priority)
    })?;
    is_new(own).then(|| format!("{higher} outranks it and was placed first; to see a preemption, give what already runs with `--running PATH`"))
}

/// The lasting taints that alone keep the pod off some nodes.
fn taints(spec: &PodSpec, nodes: &[NodeDiagnosis<'_>], cluster: &Cluster<'_>) -> Vec<String> {
    let mut closed: BTreeMap<String, usize> = BTreeMap::new();
    for node in nodes.iter().filter(|node| node.reasons == [FilterReason::UntoleratedTaint]) {
        if let Some(taint) = cluster.node(node.id).repelling_taint(spec)
            && !Taint::is_node_condition(&taint.key)
        {
            *closed.entry(taint.to_string()).or_default() += 1;
        }
    }
    let cure =
        |(taint, nodes): (String, usize)| format!("`{taint}` keeps it off {} with room", words::count(nodes, "node"));
    closed.into_iter().take(3).map(cure).collect()
}

/// What the pod's own constraints have to do with it.
fn rules(
    pending: &Pending<'_>,
    fit_error: &FitError,
    tried: &[NodeDiagnosis<'_>],
    cluster: &Cluster<'_>,
) -> Vec<String> {
    let nodes = || cluster.admitted.bundle.inventory.candidates();
    let selector = pending.workload().pod.spec.node_selector.iter();
    let absent = selector.filter(|label| nodes().all(|node| !node.could_have(label)));
    let mut cures: Vec<_> =
        absent.map(|label| format!("no node has the label `{}={}`", label.key, label.value)).collect();
    // The event stops at a shortage. What also holds for every node that is short would outlast more room.
    let short: Vec<_> = tried.iter().filter(|node| is_short(node)).collect();
    let further = short.first().into_iter().flat_map(|node| &node.reasons);
    let lasting = further.filter(|reason| short.iter().all(|node| node.reasons.contains(reason)));
    let reasons: BTreeSet<_> = fit_error.reasons.keys().chain(lasting).collect();
    let advice = reasons.into_iter().filter_map(|reason| match reason {
        FilterReason::MissingTopologyKey => Some("its topology spread uses a key that some nodes do not have"),
        FilterReason::MaxSkew => {
            Some("a domain that takes no pod still counts: see `nodeTaintsPolicy: Honor` and `ScheduleAnyway`")
        }
        FilterReason::PodAffinity => Some("its required pod affinity needs a matching pod in a domain that has room"),
        FilterReason::PodAntiAffinity => {
            Some("its required anti-affinity needs one more domain; a preferred one would not")
        }
        FilterReason::ExistingAntiAffinity => Some("the required anti-affinity of other pods selects this one"),
        FilterReason::VolumeNodeAffinity | FilterReason::VolumeZone => {
            Some("its volume holds it to the zone or the node where that was made")
        }
        _ => None,
    });
    cures.extend(advice.map(str::to_owned));
    cures.dedup();
    if matches!(pending.why, PendingReason::NeverPreempts { could_preempt: true, .. }) {
        cures.push("it outranks pods that hold the room, and would preempt but for `preemptionPolicy: Never`".into());
    }
    cures
}

/// Why no pool that is open to the pod grows, or has a larger instance type for it.
fn pools(pending: &Pending<'_>, cluster: &Cluster<'_>) -> Vec<String> {
    let spec = &pending.workload().pod.spec;
    let mut sizes: BTreeMap<&str, u32> = BTreeMap::new();
    cluster.present_nodes().for_each(|id| *sizes.entry(cluster.node(id).group()).or_default() += 1);
    let cure = |pool: &Pool| {
        let (name, size) = (&pool.name, pending.workload().pod.size.as_ref()?);
        let open = pool.shapes.iter().filter(|shape| is_eligible(spec, &shape.node));
        let shortages: Vec<_> = open.map(|shape| Shortage::on(&shape.node, size)).collect();
        if shortages.first()?.is_some_and(|shortage| shortage.depends_on_type()) {
            return Some(format!("pool `{name}` may take it on a larger instance type; podfit counts on the cheapest"));
        }
        if !pool.can_grow() {
            return None;
        }
        Some(match sizes.get(name.as_str()) {
            Some(&size) if size >= pool.max => {
                format!("pool `{name}` is at its maximum of {}", words::count(size, "node"))
            }
            _ if pool.limits.is_empty() => format!("a new node of pool `{name}` would not take it"),
            _ if shortages.iter().all(Option::is_some) => {
                format!("pool `{name}` can add no node that it may use and that is large enough")
            }
            _ => format!("no new node of pool `{name}` would take it within the pool's limits"),
        })
    };
    let cures = cluster.admitted.bundle.inventory.pools.iter().filter(|pool| pool.max > 0).filter_map(cure);
    if pending.workload().controller().is_daemon_set() { Vec::new() } else { cures.take(3).collect() }
}
