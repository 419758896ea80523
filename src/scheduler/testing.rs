//! A small cluster on which the plugins are tested.

use proptest::strategy::Strategy;
use serde_json::{Value, json};

use super::{FilterReason, PodRef, Simulation, Slot, diagnose};
use crate::admission::AdmittedBundle;
use crate::config::Config;
use crate::project::{Inputs, Project};
use crate::source::Sources;

/// Node `a` runs a pod, `b` is tainted, and `c` is small, cordoned and in no zone.
const CLUSTER: &str = "[
{kind: Node, metadata: {name: a, labels: {zone: east, topology.kubernetes.io/region: east}}, status: {allocatable: {cpu: 4}}},
{kind: Node, metadata: {name: b, labels: {zone: west, topology.kubernetes.io/region: west}}, status: {allocatable: {cpu: 4}},
 spec: {taints: [{key: k, value: v, effect: NoSchedule}]}},
{kind: Node, metadata: {name: c}, status: {allocatable: {cpu: 1}}, spec: {unschedulable: true}}]";
/// Node `a` can attach one disk, and its pod has that.
const STORAGE: &str = "[
{kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner,
 volumeBindingMode: WaitForFirstConsumer},
{kind: StorageClass, metadata: {name: disk}, provisioner: disk, volumeBindingMode: WaitForFirstConsumer,
 allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [east, west]}]}]},
{kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: disk, allocatable: {count: 1}}]}},
{kind: PersistentVolume, metadata: {name: on-c}, spec: {storageClassName: local, nodeAffinity: {required:
 {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [c]}]}]}}}},
{kind: PersistentVolume, metadata: {name: in-west}, spec: {nodeAffinity: {required:
 {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [west]}]}]}}}},
{kind: PersistentVolume, metadata: {name: labelled, labels: {topology.kubernetes.io/region: north__west}}},
{kind: PersistentVolumeClaim, metadata: {name: in-west}, spec: {volumeName: in-west}},
{kind: PersistentVolumeClaim, metadata: {name: labelled-west}, spec: {volumeName: labelled}},
{kind: PersistentVolumeClaim, metadata: {name: waits-for-local}, spec: {storageClassName: local}},
{kind: PersistentVolumeClaim, metadata: {name: waits-for-disk}, spec: {storageClassName: disk}},
{kind: PersistentVolumeClaim, metadata: {name: exclusive}, spec: {storageClassName: disk,
 accessModes: [ReadWriteOncePod]}}]";
const RESIDENT: &str = "volumes: [{name: v, persistentVolumeClaim: {claimName: exclusive}}, \
    {name: w, gcePersistentDisk: {pdName: data, readOnly: true}}], \
    nodeName: a, labels: {app: db}, resources: {requests: {cpu: 3}}, ports: [{containerPort: 1, \
    hostPort: 80}], antiTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: rival}}}";

/// A Pod from the fields of its spec. The keys that are matched below stand for fields that lie deeper.
fn pod(index: usize, fields: &str) -> Value {
    let (mut labels, mut spec) = (json!({"app": "web"}), json!({"containers": [{"name": "app", "image": "app"}]}));
    let required = |terms| json!({"requiredDuringSchedulingIgnoredDuringExecution": terms});
    for (key, value) in serde_yaml::from_str::<serde_json::Map<_, _>>(&format!("{{{fields}}}")).unwrap() {
        match key.as_str() {
            "labels" => labels = value,
            "resources" | "ports" => spec["containers"][0][key] = value,
            "claim" => spec["volumes"] = json!([{"name": "v", "persistentVolumeClaim": {"claimName": value}}]),
            "nodeTerm" => spec["affinity"]["nodeAffinity"] = required(json!({"nodeSelectorTerms": [value]})),
            "podTerm" => spec["affinity"]["podAffinity"] = required(json!([value])),
            "antiTerm" => spec["affinity"]["podAntiAffinity"] = required(json!([value])),
            "spread" => {
                let mut spread = json!({"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"});
                spread["labelSelector"] = json!({"matchExpressions": [{"key": "app", "operator": "Exists"}]});
                value.as_object().unwrap().iter().for_each(|(key, value)| spread[key] = value.clone());
                spec["topologySpreadConstraints"] = json!([spread]);
            }
            _ => spec[key] = value,
        }
    }
    json!({"kind": "Pod", "metadata": {"name": format!("pod-{index}"), "labels": labels}, "spec": spec})
}

/// An object of [`STORAGE`], with the fields that the tests have no use for.
fn storage(mut object: Value) -> Value {
    let size = json!({"storage": "1Gi"});
    match object["kind"].as_str().unwrap() {
        "PersistentVolume" => object["spec"]["capacity"] = size,
        "PersistentVolumeClaim" => object["spec"]["resources"]["requests"] = size,
        _ => {
            object["apiVersion"] = json!("storage.k8s.io/v1");
            return object;
        }
    }
    object["apiVersion"] = json!("v1");
    object["spec"].as_object_mut().unwrap().entry("accessModes").or_insert(json!(["ReadWriteOnce"]));
    object
}

/// Places the pods on the cluster, and hands over the result.
pub fn simulate(pods: &[String], test: impl FnOnce(Simulation<'_>)) {
    let mut items: Vec<Value> = serde_yaml::from_str(CLUSTER).unwrap();
    items.extend([RESIDENT].into_iter().chain(pods.iter().map(String::as_str)).zip(0..).map(|(own, at)| pod(at, own)));
    items.iter_mut().for_each(|item| item["apiVersion"] = json!("v1"));
    items.extend(serde_yaml::from_str::<Vec<Value>>(STORAGE).unwrap().into_iter().map(storage));
    simulate_objects(items, test);
}

pub fn simulate_objects(items: Vec<Value>, test: impl FnOnce(Simulation<'_>)) {
    let folder = tempfile::tempdir().unwrap();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    std::fs::write(folder.path().join("all.json"), list.to_string()).unwrap();
    let mut sources = Sources::new(folder.path().to_owned());
    let config = Config::load(&mut sources, None).unwrap();
    let inputs = Inputs { paths: vec!["all.json".into()], ..Inputs::default() };
    let project = Project::load(&mut sources, config, &inputs).unwrap();
    test(Simulation::run(&AdmittedBundle::admit(&project.bundles()[0]), false));
}

/// The replicas, the priority, whether a budget keeps all but one pod, and the further fields of a Deployment.
pub type Workload = (u32, u32, bool, String);

/// Deployments that crowd the nodes of [`simulate_crowd`]. `SELF` stands for the selector of their own pods.
pub fn crowd() -> impl Strategy<Value = Vec<Workload>> {
    let constraints = [
        "ports: [{containerPort: 1, hostPort: 80}]",
        "spread: {labelSelector: SELF}",
        "spread: {topologyKey: kubernetes.io/hostname, labelSelector: SELF}",
        "antiTerm: {topologyKey: kubernetes.io/hostname, labelSelector: SELF}",
        "antiTerm: {topologyKey: zone, labelSelector: SELF}",
        "podTerm: {topologyKey: zone, labelSelector: SELF}",
        "antiTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: w0}}}",
    ];
    let fields =
        (1..9, 1..9, proptest::sample::subsequence(constraints.to_vec(), 0..3)).prop_map(|(cpu, memory, own)| {
            format!("resources: {{requests: {{cpu: {cpu}00m, memory: {memory}Mi}}}}, {}", own.join(", "))
        });
    proptest::collection::vec((1..9_u32, 0..3_u32, proptest::bool::ANY, fields), 4..12)
}

/// Places them on seven nodes of unequal sizes in three zones.
pub fn simulate_crowd(workloads: &[Workload], test: impl FnOnce(Simulation<'_>)) {
    let node = |at: u32| {
        let metadata = json!({"name": format!("n{at}"), "labels": {"zone": format!("z{}", at % 3)}});
        let allocatable = json!({"cpu": 1 + at % 2, "memory": "24Mi", "pods": 6});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"allocatable": allocatable}})
    };
    let class = |at: u32| json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": format!("p{at}")}, "value": at});
    let mut items: Vec<_> = (0..7).map(node).chain((0..3).map(class)).collect();
    for (at, (replicas, priority, has_budget, fields)) in workloads.iter().enumerate() {
        let (name, selector) = (format!("w{at}"), json!({"matchLabels": {"app": format!("w{at}")}}));
        let fields = format!("labels: {{app: {name}}}, priorityClassName: p{priority}, {fields}");
        let pod = pod(at, &fields.replace("SELF", &selector.to_string()));
        let template = json!({"metadata": {"labels": pod["metadata"]["labels"]}, "spec": pod["spec"]});
        let spec = json!({"replicas": replicas, "selector": selector, "template": template});
        items.push(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}));
        if *has_budget {
            let spec = json!({"maxUnavailable": 1, "selector": selector});
            items.push(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": name}, "spec": spec}));
        }
    }
    simulate_objects(items, test);
}

/// Each row has the fields of a pod, a reason, and the names of the nodes that give it that reason.
pub fn assert_rejections(rows: &[(&str, FilterReason, &str)]) {
    for &(fields, reason, expected) in rows {
        simulate(&[format!("schedulingGates: [{{name: held}}], {fields}")], |Simulation { cluster, .. }| {
            let nodes = diagnose(&cluster, &PodRef { workload: &cluster.admitted.workloads[1], slot: Slot::Only });
            let rejecting = nodes.iter().filter(|node| node.reasons.contains(&reason));
            let names: String = rejecting.map(|node| cluster.node(node.id).name.as_str()).collect();
            assert_eq!((nodes.len(), names.as_str()), (3, expected), "{fields}");
        });
    }
}
