//! The two tables of a diff, in words that a terminal and Markdown share.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::change::{Change, ChangeKind, Field, FieldChange, PoolChange, PoolLoad, Usage, Value, WorkloadChange};
use crate::manifest::{Identity, ResourceName};
use crate::report::figures::{percent, rounded};
use crate::words;

pub struct WorkloadRow<'a> {
    pub id: &'a Identity,
    pub kind: ChangeKind,
    /// Those in which it changes in this very way.
    pub bundles: Vec<&'a str>,
    /// As in "replicas 3 → 5".
    pub changes: Vec<String>,
}

pub fn workloads(change: &Change) -> Vec<WorkloadRow<'_>> {
    let (mut rows, mut positions) = (Vec::new(), FxHashMap::default());
    for workload @ WorkloadChange { bundle, id, kind, fields } in &change.workloads {
        let changes = match kind {
            ChangeKind::Changed => fields.iter().flat_map(|(field, change)| phrases(field, change)).collect(),
            ChangeKind::Added => vec![format!("added: {}", outline(workload))],
            ChangeKind::Removed => vec![format!("removed: {}", outline(workload))],
        };
        let position = *positions.entry((id, changes.clone())).or_insert(rows.len());
        if position == rows.len() {
            rows.push(WorkloadRow { id, kind: *kind, bundles: Vec::new(), changes });
        }
        rows[position].bundles.extend(bundle.as_deref());
    }
    rows
}

fn phrases(field: &Field, FieldChange { from, to }: &FieldChange) -> Vec<String> {
    let name = name_of(field);
    match (field, constraints(from).zip(constraints(to))) {
        (Field::Admitted, _) if *to == Some(Value::Flag(true)) => vec!["its pods are no longer refused".to_owned()],
        (Field::Admitted, _) => vec!["its pods are now refused".to_owned()],
        (Field::DisruptionBudgets, _) | (_, None) => {
            vec![format!("{name} {} → {}", show(field, from.as_ref()), show(field, to.as_ref()))]
        }
        (_, Some((old, new))) => {
            let dropped = old.difference(&new).map(|constraint| format!("{name} loses {constraint}"));
            dropped.chain(new.difference(&old).map(|constraint| format!("{name} gains {constraint}"))).collect()
        }
    }
}

fn constraints(value: &Option<Value>) -> Option<BTreeSet<&String>> {
    match value {
        None => Some(BTreeSet::new()),
        Some(Value::Constraints(all)) => Some(all.iter().collect()),
        Some(_) => None,
    }
}

/// As in "3 pods, Burstable, CPU 500m, memory 1Gi".
fn outline(workload: &WorkloadChange) -> String {
    let (mut parts, mut requests) = (Vec::new(), Vec::new());
    for (field, FieldChange { from, to }) in &workload.fields {
        let value = from.as_ref().or(to.as_ref());
        match (field, value) {
            (_, Some(Value::Unknown)) | (Field::Priority | Field::Request(_), Some(Value::Number(0))) => {}
            (Field::Admitted, _) => parts.push("refused".to_owned()),
            (Field::Replicas, Some(&Value::Number(count))) => parts.push(words::count(count, "pod")),
            (Field::QosClass, _) => parts.push(show(field, value)),
            (Field::Priority, _) => parts.push(format!("priority {}", show(field, value))),
            (Field::Request(name), _) => requests.push(format!("{} {}", name.noun(), show(field, value))),
            _ => {}
        }
    }
    parts.append(&mut requests);
    if parts.is_empty() { "its pods are not known".to_owned() } else { parts.join(", ") }
}

fn name_of(field: &Field) -> String {
    match field {
        Field::QosClass => "QoS class".to_owned(),
        Field::EligibleNodes => "eligible nodes".to_owned(),
        Field::DisruptionBudgets => "PodDisruptionBudget".to_owned(),
        Field::Request(name) => format!("{} request", name.noun()),
        Field::Limit(name) => format!("{} limit", name.noun()),
        _ => key_of(field),
    }
}

/// Its name in JSON, which for most is Kubernetes' own.
pub fn key_of(field: &Field) -> String {
    let key = match field {
        Field::Admitted => "admitted",
        Field::Replicas => "replicas",
        Field::MinReplicas => "minReplicas",
        Field::MaxReplicas => "maxReplicas",
        Field::Strategy => "strategy",
        Field::DisruptionBudgets => "podDisruptionBudgets",
        Field::SchedulerName => "schedulerName",
        Field::RuntimeClassName => "runtimeClassName",
        Field::NodeName => "nodeName",
        Field::QosClass => "qosClass",
        Field::Priority => "priority",
        Field::PriorityClassName => "priorityClassName",
        Field::PreemptionPolicy => "preemptionPolicy",
        Field::Request(name) => name.as_str(),
        Field::Limit(name) => return format!("{name}Limit"),
        Field::EligibleNodes => "eligibleNodes",
        Field::NodeSelector => "nodeSelector",
        Field::NodeAffinity => "nodeAffinity",
        Field::Tolerations => "tolerations",
        Field::PodAffinity => "podAffinity",
        Field::PodAntiAffinity => "podAntiAffinity",
        Field::TopologySpreadConstraints => "topologySpreadConstraints",
    };
    key.to_owned()
}

fn show(field: &Field, value: Option<&Value>) -> String {
    match (field, value) {
        (_, None) | (Field::Request(_), Some(Value::Number(0))) => "none".to_owned(),
        (Field::Request(name) | Field::Limit(name), Some(&Value::Number(count))) => rounded(name, count),
        (_, Some(Value::Number(number))) => number.to_string(),
        (_, Some(Value::Flag(flag))) => flag.to_string(),
        (_, Some(Value::QosClass(class))) => class.to_string(),
        (_, Some(Value::Policy(policy))) => policy.to_string(),
        (_, Some(Value::Name(name))) => name.clone(),
        (_, Some(Value::Constraints(all))) => words::list(all),
        (_, Some(Value::Unknown)) => "unknown".to_owned(),
    }
}

/// The nodes, and the shares of CPU and of memory that are requested.
pub fn pool(PoolChange { from, to, .. }: &PoolChange) -> [String; 3] {
    let both = |text: &dyn Fn(&PoolLoad) -> String| match (from.as_ref().map(text), to.as_ref().map(text)) {
        (from, to) if from == to => to.unwrap_or_default(),
        (from, to) => format!("{} → {}", from.as_deref().unwrap_or("none"), to.as_deref().unwrap_or("none")),
    };
    let usage = |name: ResourceName, of: fn(&PoolLoad) -> Usage| {
        let share = |load: &PoolLoad| format!("{}%", percent(of(load).requested, of(load).allocatable).unwrap_or(0));
        let size = |load: &PoolLoad| rounded(&name, of(load).allocatable);
        match from.zip(*to) {
            Some((from, to)) if of(&from).allocatable != of(&to).allocatable => {
                both(&|load| format!("{} of {}", share(load), size(load)))
            }
            _ => format!("{} of {}", both(&share), to.or(*from).as_ref().map(size).unwrap_or_default()),
        }
    };
    [
        both(&|load| load.nodes.to_string()),
        usage(ResourceName::Cpu, |it| it.cpu),
        usage(ResourceName::Memory, |it| it.memory),
    ]
}
