//! What some operators do to their pods, beyond what the table's paths can say.

use compact_str::format_compact;

use super::custom_kind::{KnownOperator, find};
use super::custom_pod::Group;
use super::{Decoder, is_placeholder};
use crate::manifest::{
    Controller, NodePoolLink, ObjectRef, PodSpec, PodTerm, Replicas, Requirement, Resources, Role, Selector, Weighted,
    Workload, keys,
};
use crate::source::{Span, Spanned};
use crate::yaml::Node;

const SHARD_LABEL: &str = "operator.prometheus.io/shard";

impl Decoder {
    pub(super) fn finish_as(
        &mut self,
        operator: KnownOperator,
        workload: &mut Workload,
        root: Node<'_>,
        group: &Group<'_>,
    ) {
        match operator {
            KnownOperator::CloudNativePg => self.cloud_native_pg(workload, root),
            KnownOperator::Elastic => elastic(workload, root, group),
            KnownOperator::Prometheus => prometheus(workload, root),
            KnownOperator::Strimzi => strimzi(workload, root, group),
        }
    }

    /// Follows `CreateAffinitySection`. A Cluster's `affinity` is not a pod's.
    fn cloud_native_pg(&mut self, workload: &mut Workload, root: Node<'_>) {
        let (spec, field) = (&mut workload.spec, |name| root.at("spec.affinity")?.get(name));
        let scheduler = root.at("spec.schedulerName").and_then(|name| self.name(name));
        spec.scheduler_name = scheduler.filter(|name| **name != "default-scheduler");
        let mut is_unresolved = false;
        self.watching(&mut is_unresolved, |d| {
            spec.node_affinity = field("nodeAffinity").map(|node| d.node_affinity(node)).unwrap_or_default();
            spec.pod_affinity = field("additionalPodAffinity").map(|node| d.pod_affinity(node)).unwrap_or_default();
            spec.pod_anti_affinity =
                field("additionalPodAntiAffinity").map(|node| d.pod_affinity(node)).unwrap_or_default();
        });
        let [switch, kind, key] = ["enablePodAntiAffinity", "podAntiAffinityType", "topologyKey"].map(field);
        is_unresolved |= [switch, kind, key].into_iter().flatten().any(|node| is_placeholder(node.text()));
        spec.unresolved.placement |= is_unresolved;
        let Some(selector) = &workload.selector else { return };
        if switch.is_some_and(|switch| switch.text() == "false") {
            return;
        }
        let span = kind.map_or(spec.span, Node::span);
        let mut term = one_to_a_node(selector, span);
        if let Some(key) = key.filter(|key| !key.text().is_empty()) {
            term.value.topology_key = key.span().with(key.text().into());
        }
        match kind.map_or("", Node::text) {
            "required" => {
                spec.pod_anti_affinity.required.value.insert(0, term);
                spec.pod_anti_affinity.required.span = span;
            }
            "" | "preferred" => spec.pod_anti_affinity.preferred.push(Weighted { weight: span.with(100), term }),
            _ => {}
        }
    }
}

/// Follows CloudNativePG's `GetEnablePDB`, and Elastic's `IsDisabled`.
pub(super) fn turns_budget_off(operator: KnownOperator, root: Node<'_>) -> bool {
    match operator {
        KnownOperator::CloudNativePg => root.at("spec.enablePDB").is_some_and(|flag| flag.text() == "false"),
        KnownOperator::Elastic => {
            root.at("spec.podDisruptionBudget").is_some_and(|budget| budget.entries().next().is_none())
        }
        KnownOperator::Prometheus | KnownOperator::Strimzi => false,
    }
}

/// Follows `BuildPodTemplateSpec` and `WithInitContainerDefaults`.
fn elastic(workload: &mut Workload, root: Node<'_>, group: &Group<'_>) {
    let spec = &mut workload.spec;
    let main = spec.main_containers().find(|container| Some(container.name.as_str()) == group.set.container.as_deref());
    let inherited = main.map(|container| container.resources.clone()).unwrap_or_default();
    for container in spec.containers.iter_mut().filter(|container| container.role != Role::Main) {
        if container.resources == Resources::default() {
            container.resources = inherited.clone();
        }
    }
    if root.str_at("kind") != Some("Elasticsearch") {
        return;
    }
    // With zone awareness the operator fills in a selector that is left out.
    if group.entry.get("zoneAwareness").is_some() {
        spec.spread.retain(|spread| spread.counting_selector().is_some());
    }
    if group.entry.at("podTemplate.spec.affinity").is_none()
        && let Some(selector) = &workload.selector
    {
        let mut cluster = selector.value.clone();
        cluster.requirements.retain(|requirement| requirement.key.ends_with("/cluster-name"));
        let term = one_to_a_node(&cluster, spec.span);
        spec.pod_anti_affinity.preferred.push(Weighted { weight: spec.span.with(100), term });
    }
}

fn prometheus(workload: &mut Workload, root: Node<'_>) {
    let spec = &mut workload.spec;
    // These entries patch containers whose size is set by the operator's own flags.
    spec.containers.retain(|container| !matches!(container.name.as_str(), "config-reloader" | "init-config-reloader"));
    if root.str_at("spec.mode") == Some("DaemonSet") {
        (workload.controller, workload.replicas) = (Controller::DaemonSet(None), Replicas::Unset);
    }
    // Follows `MakeK8sTopologySpreadConstraint`.
    let mut is_by_shard = false;
    for written in root.items_at("spec.topologySpreadConstraints") {
        let Some(scope) = written.get("additionalLabelSelectors") else { continue };
        let Some(spread) = spec.spread.iter_mut().find(|spread| spread.span == written.head()) else { continue };
        is_by_shard |= scope.text() == "OnShard";
        let selector = spread.value.selector.get_or_insert(scope.span().with(Selector::default()));
        selector.value.requirements.extend(workload.selector.iter().flat_map(|own| own.requirements.iter().cloned()));
    }
    // The shards are one workload here, so what holds within each of them is not known.
    let is_sharded = root.at("spec.shards").is_some_and(|shards| shards.as_int().is_none_or(|count| count > 1));
    if is_sharded {
        spec.unresolved.placement |= is_by_shard || selects_by(spec, SHARD_LABEL);
    } else if matches!(root.str_at("kind"), Some("Prometheus" | "PrometheusAgent")) {
        workload.labels.set(SHARD_LABEL, "0", spec.span);
    }
}

/// Follows `KafkaPool.fromCrd`. What a pool inherits stays unknown until it is linked to its Kafka.
fn strimzi(workload: &mut Workload, root: Node<'_>, group: &Group<'_>) {
    add_jvm_options(&mut workload.spec, group);
    let link = if root.str_at("kind") == Some("KafkaNodePool") {
        let (inherits_resources, inherits_pod) = (group.resources().is_none(), group.pod_fields().is_none());
        let unresolved = &mut workload.spec.unresolved;
        unresolved.resources |= inherits_resources;
        unresolved.placement |= inherits_pod;
        unresolved.priority |= inherits_pod;
        let Some(cluster) = find(root, "metadata.labels.strimzi.io/cluster") else { return };
        let name = format_compact!("{}-kafka", cluster.text());
        let brokers = ObjectRef { group: "kafka.strimzi.io".into(), kind: "Kafka".into(), name };
        let inherits_jvm_options = group.entry.get("jvmOptions").is_none();
        NodePoolLink::Pool { brokers, inherits_resources, inherits_pod, inherits_jvm_options }
    } else if group.role.as_deref() == Some("kafka") {
        let switch = find(root, "metadata.annotations.strimzi.io/node-pools");
        let needs_pools = group.entry.get("replicas").is_none() || switch.is_some_and(|it| it.text() == "enabled");
        NodePoolLink::Brokers { needs_pools }
    } else {
        return;
    };
    workload.node_pools = Some(Box::new(link));
}

/// Each of Strimzi's containers has its `jvmOptions` beside its `resources`.
fn add_jvm_options(spec: &mut PodSpec, group: &Group<'_>) {
    for container in &mut spec.containers {
        let holder = match group.set.optional_containers.get(container.name.as_str()) {
            Some(path) => find(group.entry, path),
            None => Some(group.entry),
        };
        let size = holder.and_then(|holder| holder.at("jvmOptions.-Xmx"));
        container.heap_settings.extend(size.map(|size| size.span().with(format_compact!("-Xmx{}", size.text()))));
    }
}

fn one_to_a_node(selector: &Selector, span: Span) -> Spanned<PodTerm> {
    let (selector, topology_key) = (Some(span.with(selector.clone())), span.with(keys::HOSTNAME.into()));
    span.with(PodTerm { selector, topology_key, ..PodTerm::default() })
}

/// Whether some affinity or spread constraint tells pods apart by that label.
fn selects_by(spec: &PodSpec, key: &str) -> bool {
    let terms = spec.pod_affinity.terms().chain(spec.pod_anti_affinity.terms());
    let terms = terms.map(|term| (&term.selector, &term.match_label_keys));
    let spreads = spec.spread.iter().map(|spread| (&spread.selector, &spread.match_label_keys));
    terms.chain(spreads).any(|(selector, keys)| {
        let requirements = selector.iter().flat_map(|selector| &selector.requirements);
        requirements.map(|Requirement { key, .. }| key).chain(keys).any(|own| **own == key)
    })
}
