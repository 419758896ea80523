use serde::Serialize;

use crate::admission::{QosClass, Subject};
use crate::disruption::{Failover, Tier};
use crate::manifest::{Container, Effect, PreemptionPolicy, ResourceName, Toleration, TolerationOperator};
use crate::model::Model;
use crate::report::json::{Amounts, Place, VERSION, amounts};

#[derive(Debug, Serialize)]
pub struct PodsReport<'a> {
    version: u32,
    workloads: Vec<Entry<'a>>,
}

impl<'a> PodsReport<'a> {
    pub fn new(workloads: Vec<Entry<'a>>) -> Self {
        Self { version: VERSION, workloads }
    }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    kind: &'a str,
    namespace: &'a str,
    name: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    replicas: Option<u32>,
    rejection: Option<String>,
    qos_class: Option<QosClass>,
    priority: Option<i32>,
    preemption_policy: Option<PreemptionPolicy>,
    tolerations: Vec<TolerationEntry<'a>>,
    requests: Option<Amounts<'a>>,
    limits: Option<Amounts<'a>>,
    containers: Vec<ContainerEntry<'a>>,
    eligible_nodes: Option<Vec<&'a str>>,
    eviction_tier: Option<Tier>,
    failover_seconds: Option<u64>,
}

#[derive(Debug, Serialize)]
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

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ContainerEntry<'a> {
    name: &'a str,
    oom_score_adj: Option<Range>,
    exclusive_cpus: Option<i64>,
}

#[derive(Debug, Serialize)]
struct Range {
    min: i32,
    max: i32,
}

impl<'a> Entry<'a> {
    pub fn of(subject: &'a Subject<'a>, model: &Model<'a>, place: Place<'a>) -> Self {
        let (id, pod) = (&subject.meta.id, &subject.pod);
        let toleration = |Toleration { key, operator, value, effect, seconds, .. }: &'a Toleration| TolerationEntry {
            key,
            operator: *operator,
            value,
            effect: *effect,
            toleration_seconds: seconds.map(|seconds| *seconds),
        };
        let container = |container: &'a Container| ContainerEntry {
            name: &container.name,
            oom_score_adj: model.oom_score_adj(subject, container).map(|(min, max)| Range { min, max }),
            exclusive_cpus: pod.exclusive_cpus(container),
        };
        let first_main = pod.spec.containers.len() - pod.spec.main_containers().count();
        let (inits, mains) = pod.spec.containers.split_at(first_main);
        Self {
            kind: &id.kind,
            namespace: &id.namespace,
            name: &id.name,
            place,
            replicas: model.world.wanted(subject),
            rejection: subject.rejection().map(|objection| objection.reason.to_string()),
            qos_class: pod.qos(),
            priority: pod.priority_value(),
            preemption_policy: pod.priority.map(|priority| priority.policy),
            tolerations: pod.spec.tolerations.iter().map(|written| toleration(written)).collect(),
            requests: pod.size.as_ref().map(|size| amounts(&size.requests)),
            limits: pod.size.as_ref().map(|size| amounts(&size.limits)),
            containers: mains.iter().chain(inits).map(container).collect(),
            eligible_nodes: model
                .eligibility(subject)
                .map(|nodes| nodes.eligible.iter().map(|n| n.name.as_str()).collect()),
            eviction_tier: Tier::of(subject, &ResourceName::Memory),
            failover_seconds: Failover::of(subject, model.world.bundle.settings.node_failure).seconds(),
        }
    }
}
