//! What a controller adds to its template when it makes a pod.

use std::hash::BuildHasher;

use compact_str::format_compact;
use rustc_hash::FxBuildHasher;

use super::Pod;
use crate::held::Held;
use crate::inventory::Node;
use crate::manifest::{Controller, Effect, Labels, Meta, Origin, PodSpec, Taint, Toleration, Workload, keys};

const JOB_NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];

/// Whether controllers set this label, so that a selector can match it although no template has it.
pub fn is_controller_label(key: &str) -> bool {
    const PREFIXES: [&str; 3] = ["statefulset.kubernetes.io/", "apps.kubernetes.io/", "batch.kubernetes.io/"];
    const KEYS: [&str; 3] = ["job-name", "controller-uid", "pod-template-generation"];
    key.ends_with("-hash") || KEYS.contains(&key) || PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

pub(super) fn labels(meta: &Meta, workload: &Workload) -> Labels {
    let mut labels = workload.labels.clone();
    // The real hash is not knowable. What matters is that no two workloads share one.
    let hash = || format_compact!("{:x}", FxBuildHasher.hash_one((&meta.id, meta.span.start)));
    match workload.controller {
        Controller::Deployment(_) => labels.set(keys::POD_TEMPLATE_HASH, &hash(), meta.span),
        Controller::StatefulSet | Controller::DaemonSet(_) => {
            labels.set(keys::CONTROLLER_REVISION_HASH, &hash(), meta.span)
        }
        Controller::Job { .. } => {
            JOB_NAME_LABELS.iter().for_each(|key| labels.set_default(key, &meta.id.name, meta.span))
        }
        Controller::None | Controller::ReplicaSet => {}
    }
    labels
}

/// The node conditions that a DaemonSet's pods tolerate. Follows `AddOrUpdateDaemonPodTolerations`.
fn daemon_tolerations(spec: &PodSpec) -> impl Iterator<Item = Toleration> + use<> {
    const CONDITIONS: [(&str, Effect); 7] = [
        (keys::NOT_READY, Effect::NoExecute),
        (keys::UNREACHABLE, Effect::NoExecute),
        ("node.kubernetes.io/disk-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/memory-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/pid-pressure", Effect::NoSchedule),
        (keys::UNSCHEDULABLE, Effect::NoSchedule),
        ("node.kubernetes.io/network-unavailable", Effect::NoSchedule),
    ];
    let count = CONDITIONS.len() - usize::from(!spec.host_network);
    CONDITIONS.into_iter().take(count).map(|(key, effect)| Toleration::exists(key, effect, Origin::Kubernetes))
}

pub(super) fn add_daemon_tolerations(spec: &mut PodSpec) {
    for added in daemon_tolerations(spec) {
        match spec.tolerations.iter_mut().find(|written| written.is_like(&added)) {
            Some(written) => written.value.seconds = None,
            None => spec.tolerations.push(spec.span.with(added)),
        }
    }
}

/// Whether the DaemonSet makes a pod for the node. Its controller sees the template, not the admitted pod.
pub fn daemon_set_targets(workload: &Workload, node: &Node) -> bool {
    let spec = &workload.spec;
    let is_excused = |taint: &Taint| !taint.effect.repels() || daemon_tolerations(spec).any(|t| t.tolerates(taint));
    spec.node_name.as_ref().is_none_or(|name| **name == node.name)
        && node.is_selected_by(spec)
        && node.untolerated_taints(spec).all(|taint| is_excused(taint))
}

impl Pod<'_> {
    /// The pod of a Deployment's next revision: the same, but for its `pod-template-hash`.
    pub fn revised(&self) -> Self {
        let mut next = self.clone();
        let Some(current) = self.labels.find(keys::POD_TEMPLATE_HASH) else { return next };
        let hash = format_compact!("{}-next", current.value);
        next.labels.set(keys::POD_TEMPLATE_HASH, &hash, current.value.span);
        let mut spec = PodSpec::clone(&self.spec);
        let terms =
            spec.pod_affinity.terms_mut().chain(spec.pod_anti_affinity.terms_mut()).map(|term| &mut term.selector);
        let selectors = terms.chain(spec.spread.iter_mut().map(|spread| &mut spread.value.selector)).flatten();
        let values = selectors.flat_map(|selector| &mut selector.value.requirements).flat_map(|r| &mut r.values);
        values.filter(|value| **value == current.value).for_each(|value| value.value = hash.clone());
        Self { spec: Held::Own(Box::new(spec)), ..next }
    }
}
