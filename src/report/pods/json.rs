use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::ListedWorkload;
use crate::admission::QosClass;
use crate::disruption::EvictionTier;
use crate::inventory::Node;
use crate::manifest::{Container, Effect, PreemptionPolicy, Toleration, TolerationOperator};
use crate::report::json::{Amounts, Object, VERSION, amounts};
use crate::report::left_out::LeftOut;
use crate::report::not_checked;
use crate::report::place::Place;
use crate::source::Sources;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PodsReport<'a> {
    version: u32,
    workloads: Vec<Entry<'a>>,
    not_checked: &'a [not_checked::Entry<'a>],
}

impl<'a> PodsReport<'a> {
    pub fn of(workloads: &'a [ListedWorkload<'a>], sources: &'a Sources, left_out: &'a LeftOut<'a>) -> Self {
        let entry = |listed: &'a ListedWorkload<'a>| {
            let (place, verdict) = (Place::of(listed.location, sources), Verdict::of(listed));
            Entry {
                workload: Object::of(listed.workload.meta),
                place,
                bundles: &listed.bundles,
                labels: &listed.labels,
                verdict,
                eviction_rank: listed.rank,
            }
        };
        Self { version: VERSION, workloads: workloads.iter().map(entry).collect(), not_checked: left_out.entries() }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(flatten)]
    workload: Object<'a>,
    #[serde(flatten)]
    place: Place<'a>,
    bundles: &'a [&'a str],
    labels: &'a BTreeMap<&'a str, &'a str>,
    #[serde(flatten)]
    verdict: Verdict<'a>,
    eviction_rank: Option<usize>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Verdict<'a> {
    replicas: Option<u32>,
    rejection: Option<String>,
    qos_class: Option<QosClass>,
    priority: Option<i32>,
    priority_class_name: Option<&'a str>,
    preemption_policy: Option<PreemptionPolicy>,
    tolerations: Vec<TolerationEntry<'a>>,
    requests: Option<Amounts<'a>>,
    limits: Option<Amounts<'a>>,
    containers: Vec<ContainerEntry<'a>>,
    eligible_nodes: Option<Names<'a>>,
    eviction_tier: Option<EvictionTier>,
    failover_seconds: Option<u64>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct TolerationEntry<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    key: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    operator: Option<TolerationOperator>,
    #[serde(skip_serializing_if = "str::is_empty")]
    value: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<Effect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    toleration_seconds: Option<i64>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct ContainerEntry<'a> {
    name: &'a str,
    oom_score_adj: Option<Range>,
    exclusive_cpus: Option<i64>,
    /// The name of the preset, or `config`.
    #[serde(skip_serializing_if = "Option::is_none")]
    injected_by: Option<&'static str>,
}

#[derive(PartialEq, Serialize)]
struct Range {
    min: i32,
    max: i32,
}

/// Borrowed, since thousands of workloads may each have thousands of nodes.
struct Names<'a>(&'a [&'a Node]);

impl Names<'_> {
    fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|node| node.name.as_str())
    }
}

impl PartialEq for Names<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Serialize for Names<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'a> Verdict<'a> {
    pub fn of(listed: &ListedWorkload<'a>) -> Self {
        let (workload, model, pod) = (listed.workload, listed.model, &listed.workload.pod);
        let toleration = |Toleration { key, operator, value, effect, seconds, .. }: &'a Toleration| TolerationEntry {
            key,
            operator: *operator,
            value,
            effect: *effect,
            toleration_seconds: seconds.map(|seconds| *seconds),
        };
        let container = |container: &'a Container| ContainerEntry {
            name: &container.name,
            oom_score_adj: model.oom_score_adj(workload, container).map(|(min, max)| Range { min, max }),
            exclusive_cpus: pod.exclusive_cpus(container),
            injected_by: container.injection.as_ref().map(|injection| injection.injector.unwrap_or("config")),
        };
        let first_main = pod.spec.containers.len() - pod.spec.main_containers().count();
        let (inits, mains) = pod.spec.containers.split_at(first_main);
        Self {
            replicas: model.admitted.wanted(workload),
            rejection: workload.rejection().map(|rejection| rejection.reason.to_string()),
            qos_class: pod.qos(),
            priority: pod.priority_value(),
            priority_class_name: workload.priority_class_name(),
            preemption_policy: pod.priority.map(|priority| priority.policy),
            tolerations: pod.spec.tolerations.iter().map(|written| toleration(written)).collect(),
            requests: pod.size.as_ref().map(|size| amounts(&size.requests)),
            limits: pod.size.as_ref().map(|size| amounts(&size.limits)),
            containers: mains.iter().chain(inits).map(container).collect(),
            eligible_nodes: model.eligibility(workload).map(|nodes| Names(&nodes.eligible)),
            eviction_tier: listed.tier(),
            failover_seconds: listed.failover().seconds(),
        }
    }
}
