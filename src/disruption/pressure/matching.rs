//! Which real pod stands for which simulated one.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{PodUsage, Usage};
use crate::admission::{AdmittedWorkload, WorkloadId};
use crate::manifest::Controller;
use crate::quantity::Quantity;
use crate::scheduler::{Cluster, PodRef};
use crate::source::Str;

/// The length of a generated name's random suffix, and the most that Kubernetes keeps of the part before it.
const SUFFIX: usize = 5;
const LONGEST_STEM: usize = 58;

/// The usage of each of `pods`. The file does not say where a pod runs, so one whose name is not in it is given the
/// highest usage of its workload that is not taken yet.
pub fn measures(cluster: &Cluster<'_>, pods: &[PodRef<'_>], usage: &Usage) -> Vec<Option<PodUsage>> {
    let mut workloads: FxHashMap<&str, Vec<&AdmittedWorkload<'_>>> = FxHashMap::default();
    cluster.admitted.applied().for_each(|workload| workloads.entry(&workload.meta.id.name).or_default().push(workload));
    let namespaces: FxHashSet<_> =
        cluster.admitted.applied().map(AdmittedWorkload::namespace).chain(["kube-system"]).collect();
    let mut totals: BTreeMap<_, Quantity> = BTreeMap::new();
    for (namespace, name, memory) in usage.rows(|name| namespaces.contains(name)) {
        let total = totals.entry((namespace, name)).or_default();
        *total = *total + memory;
    }
    let mut named: FxHashMap<(WorkloadId, Str), PodUsage> = FxHashMap::default();
    let mut generated: FxHashMap<WorkloadId, Vec<PodUsage>> = FxHashMap::default();
    for ((namespace, name), memory) in totals {
        let measure = PodUsage { pod: name.into(), memory };
        match maker(&workloads, namespace, name) {
            Some(workload) if has_lasting_names(workload) => {
                named.insert((workload.id, name.into()), measure);
            }
            Some(workload) => generated.entry(workload.id).or_default().push(measure),
            None => {}
        }
    }
    generated.values_mut().for_each(|measures| measures.sort_by_key(|measure| measure.memory));
    let mut take = |pod: &PodRef<'_>| {
        let Some(spare) = generated.get_mut(&pod.workload.id) else {
            return named.remove(&(pod.workload.id, pod.name()));
        };
        let own = spare.iter().position(|measure| measure.pod == pod.name());
        own.map(|own| spare.remove(own)).or_else(|| spare.pop())
    };
    pods.iter().map(&mut take).collect()
}

fn has_lasting_names(workload: &AdmittedWorkload<'_>) -> bool {
    matches!(workload.written.controller, Controller::None | Controller::StatefulSet)
}

/// The workload whose pod has that name. Where two could, the one with the longer name made it.
fn maker<'w, 'a>(
    workloads: &FxHashMap<&str, Vec<&'w AdmittedWorkload<'a>>>,
    namespace: Option<&str>,
    pod: &str,
) -> Option<&'w AdmittedWorkload<'a>> {
    let stems = pod.rmatch_indices('-').map(|(at, _)| (&pod[..at], &pod[at + 1..]));
    [(pod, "")].into_iter().chain(stems).find_map(|(stem, rest)| {
        let is_maker = |workload: &&&AdmittedWorkload<'_>| {
            namespace.is_none_or(|namespace| workload.namespace() == namespace) && could_end(workload, pod, rest)
        };
        let mut makers = workloads.get(stem)?.iter().filter(is_maker);
        if let (Some(&only), None) = (makers.next(), makers.next()) { Some(only) } else { None }
    })
}

/// Whether the workload names a pod after itself and then `rest`.
fn could_end(workload: &AdmittedWorkload<'_>, pod: &str, rest: &str) -> bool {
    let is_number = |part: &str| part.parse::<u64>().is_ok();
    let parts: Vec<_> = rest.split('-').collect();
    match (workload.written.controller, parts.as_slice()) {
        (Controller::None, _) => rest.is_empty(),
        (_, [ordinal]) if is_number(ordinal) => true,
        (Controller::StatefulSet, _) | (_, [""]) => false,
        (_, [_]) if pod.len() == LONGEST_STEM + SUFFIX => true,
        (Controller::Deployment(_), [_hash, suffix]) => suffix.len() == SUFFIX,
        (Controller::Deployment(_), _) => false,
        // A CronJob adds the minute, and an indexed Job the index.
        (Controller::Job { .. }, [numbers @ .., suffix]) => {
            suffix.len() == SUFFIX && numbers.iter().all(|n| is_number(n))
        }
        (_, [suffix]) => suffix.len() == SUFFIX,
        _ => false,
    }
}
