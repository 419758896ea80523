//! The pods that an operator builds from its own resource.

use serde_json::{Value, json};

use crate::manifests::{object, project, requesting};
use crate::support::{array, columns};

const POOLS: &str = "pools:
  - {name: a, count: 2, allocatable: {cpu: 4, memory: 16Gi}}
  - {name: db, count: 1, allocatable: {cpu: 4, memory: 16Gi}, labels: {pool: db}, taints: ['db:NoSchedule']}
";
const ON_DB: &str = "nodeSelector: {pool: db}, tolerations: [{key: db, operator: Exists}]";
const MI: u64 = 1 << 20;

fn pods(config: &str, objects: &[String], pointers: &str) -> Value {
    columns(&project(config, objects).run("pods --format json").json()["workloads"], pointers)
}

fn found(objects: &[String], options: &str) -> Vec<String> {
    project(POOLS, objects).run(&format!("--format json {options}")).rules()
}

fn resource(group: &str, kind: &str, spec: &str) -> String {
    object(&format!("{group}/v1"), kind, "x", &format!("spec: {{{spec}}}"))
}

fn monitoring(kind: &str, spec: &str) -> String {
    resource("monitoring.coreos.com", kind, spec)
}

fn postgres(spec: &str) -> String {
    resource("postgresql.cnpg.io", "Cluster", spec)
}

fn strimzi(kind: &str, spec: &str) -> String {
    resource("kafka.strimzi.io", kind, spec)
}

fn node_pool(name: &str, spec: &str) -> String {
    let name = format!("{name}, labels: {{strimzi.io/cluster: x}}");
    object("kafka.strimzi.io/v1beta2", "KafkaNodePool", &name, &format!("spec: {{{spec}}}"))
}

fn elasticsearch(node_set: &str) -> String {
    resource("elasticsearch.k8s.elastic.co", "Elasticsearch", &format!("nodeSets: [{{name: d, {node_set}}}]"))
}

#[test]
fn counts_and_requests_are_the_operators_own() {
    let (small, large) = ("resources: {requests: {memory: 10Mi}}", "resources: {requests: {memory: 100Mi}}");
    let template =
        |container: &str| format!("podTemplate: {{spec: {{containers: [{{name: elasticsearch, {container}}}]}}}}");
    let cases = [
        (monitoring("Prometheus", &format!("replicas: 2, shards: 3, {large}")), 6, 100),
        (monitoring("Prometheus", &format!("shards: 0, {large}, thanos: {{{small}}}")), 1, 110),
        (monitoring("Prometheus", &format!("{large}, containers: [{{name: prometheus, {small}}}]")), 1, 10),
        (monitoring("Prometheus", &format!("{large}, containers: [{{name: proxy, {small}}}]")), 1, 110),
        (monitoring("Alertmanager", "replicas: 3"), 3, 200),
        (monitoring("ThanosRuler", "resources: {limits: {memory: 1Gi}}"), 1, 200),
        (postgres(large), 1, 100),
        (postgres(large).replace("{name: x}", "{name: x, annotations: {cnpg.io/hibernation: 'on'}}"), 0, 100),
        (strimzi("KafkaConnect", large), 3, 100),
        (strimzi("Kafka", &format!("kafka: {{replicas: 5, {large}}}")), 5, 100),
        (
            strimzi("Kafka", &format!("entityOperator: {{topicOperator: {{{small}}}, userOperator: {{{small}}}}}")),
            1,
            20,
        ),
        (elasticsearch("count: 3"), 3, 2048),
        (elasticsearch(&template("image: own")), 0, 2048),
        (elasticsearch(&format!("count: 1, {}", template("resources: {limits: {memory: 4Gi}}"))), 1, 4096),
        (elasticsearch(&format!("count: 1, {small}, {}", template(large))), 1, 10),
    ];
    for (manifest, replicas, memory) in cases {
        let rows = pods("", std::slice::from_ref(&manifest), "replicas requests/memory");
        assert_eq!(rows, json!([[replicas, memory * MI]]), "{manifest}");
    }
}

#[test]
fn placement_is_read_from_where_each_operator_keeps_it() {
    for manifest in [
        monitoring("Prometheus", ON_DB),
        postgres(&format!("affinity: {{{ON_DB}}}")),
        strimzi("KafkaBridge", &format!("template: {{pod: {{{ON_DB}}}}}")),
        elasticsearch(&format!("count: 1, podTemplate: {{spec: {{{ON_DB}}}}}")),
    ] {
        assert_eq!(pods(POOLS, std::slice::from_ref(&manifest), "eligibleNodes qosClass"), json!([[["db-1"], null]]));
        assert!(found(&[manifest], "--advice --select best-effort-pod,unknown-field").is_empty());
    }
}

#[test]
fn a_database_keeps_its_instances_apart_only_as_strictly_as_it_says() {
    for (affinity, expected) in [
        ("podAntiAffinityType: required", &["anti-affinity-exceeds-domains"][..]),
        ("podAntiAffinityType: required, enablePodAntiAffinity: false", &["replicas-not-spread"]),
        ("", &[]),
    ] {
        let cluster = postgres(&format!("instances: 3, affinity: {{{affinity}}}"));
        assert_eq!(found(&[cluster], "--advice --select placement,disruption"), expected, "{affinity}");
    }
}

#[test]
fn a_selector_may_rest_on_the_operators_labels() {
    let apart = |selector: &str| {
        let term = format!("{{topologyKey: kubernetes.io/hostname, {selector}}}");
        format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
    };
    let own = "labelSelector: {matchLabels: {prometheus: x}}";
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, \
        whenUnsatisfiable: ScheduleAnyway, additionalLabelSelectors: OnResource}]";
    for (spec, expected) in [
        (format!("replicas: 3, {}", apart(own)), &["anti-affinity-exceeds-domains"][..]),
        (format!("replicas: 3, {}", apart("labelSelector: {matchLabels: {unseen: x}}")), &[]),
        (format!("shards: 3, {}", apart(&format!("{own}, matchLabelKeys: [operator.prometheus.io/shard]"))), &[]),
        (format!("replicas: 2, {spread}"), &[]),
    ] {
        assert_eq!(found(&[monitoring("Prometheus", &spec)], "--select placement"), expected, "{spec}");
    }
}

#[test]
fn a_node_pool_inherits_what_it_leaves_out() {
    let kafka = strimzi(
        "Kafka",
        &format!("kafka: {{replicas: 9, resources: {{requests: {{cpu: 1}}}}, template: {{pod: {{{ON_DB}}}}}}}"),
    );
    let own = node_pool("own", "replicas: 1, resources: {requests: {cpu: 2}}, template: {pod: {}}");
    let rows = pods(POOLS, &[kafka, node_pool("heir", "replicas: 2"), own], "name replicas requests/cpu eligibleNodes");
    assert_eq!(rows, json!([["heir", 2, 1000, ["db-1"]], ["own", 1, 2000, ["a-1", "a-2"]]]));
}

#[test]
fn half_of_a_kafka_is_not_judged() {
    let pool = node_pool("heir", "replicas: 2, resources: {requests: {cpu: 99}}");
    assert!(found(&[pool], "--select fit").is_empty());
    let output = project("", &[strimzi("Kafka", "kafka: {version: 4.0.0}")]).run("check");
    assert!(output.stdout.contains("none of its KafkaNodePools is in the input"), "{output}");
}

#[test]
fn a_finding_that_rests_on_an_operators_default_says_so() {
    let small = "pools: [{name: a, count: 1, allocatable: {cpu: 4, memory: 1Gi}}]";
    let report = project(small, &[elasticsearch("count: 1")]).run("--format json --select fit").json();
    let label = "container `elasticsearch` requests 2Gi of memory by its operator's default";
    assert_eq!(columns(&report["findings"], "level label"), json!([["warning", label]]));
    let output = project("", &[monitoring("Alertmanager", "resources: {limits: {memory: 100Mi}}")]).run("check");
    assert!(output.stdout.contains("its operator adds a request above the limit"), "{output}");
}

#[test]
fn init_containers_of_elasticsearch_take_its_resources() {
    let quota = object("v1", "ResourceQuota", "q", "spec: {hard: {limits.memory: 10Gi}}");
    let cluster = elasticsearch("count: 1, podTemplate: {spec: {initContainers: [{name: sysctl}]}}");
    assert!(found(&[quota, cluster], "--select admission").is_empty());
}

#[test]
fn a_resource_replaces_the_pods_of_its_stateful_set_in_a_snapshot() {
    let pod = |name: &str| {
        json!({
            "apiVersion": "v1", "kind": "Pod", "status": {"phase": "Running"},
            "metadata": {
                "name": format!("prometheus-{name}-0"),
                "labels": {"app.kubernetes.io/name": "prometheus", "app.kubernetes.io/instance": name},
                "ownerReferences": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": format!("prometheus-{name}")}],
            },
            "spec": {"nodeName": "n", "containers": [{"name": "prometheus", "resources": {"requests": {"cpu": "1"}}}]},
        })
    };
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"},
        "status": {"allocatable": {"cpu": "8", "memory": "8Gi", "pods": "110"}},
    });
    let snapshot = json!({"apiVersion": "v1", "kind": "List", "items": [node, pod("x"), pod("other")]});
    let folder = project("", &[monitoring("Prometheus", "resources: {requests: {cpu: 3}}")]);
    let output =
        folder.with("live.json", snapshot.to_string()).run("simulate all.yaml --inventory live.json --format json");
    assert_eq!(columns(&output.json()["nodes"], "requested/cpu"), json!([[4000]]));
}

/// A resource of each operator with one pod and one claim of 10Gi of the class `disk`, and the name of that claim.
fn with_claims() -> [(String, &'static str); 4] {
    let spec = "spec: {storageClassName: disk, resources: {requests: {storage: 10Gi}}";
    let jbod = "{type: jbod, volumes: [{id: 0, type: persistent-claim, size: 10Gi, class: disk}]}";
    let template = format!("{{metadata: {{name: data}}, {spec}, accessModes: [ReadWriteOnce]}}}}");
    [
        (
            monitoring("Prometheus", &format!("storage: {{volumeClaimTemplate: {{{spec}}}}}}}")),
            "prometheus-x-db-prometheus-x-0",
        ),
        (postgres("storage: {size: 10Gi, storageClass: disk}"), "x-4"),
        (strimzi("Kafka", "kafka: {}") + &node_pool("b", &format!("replicas: 1, storage: {jbod}")), "data-0-x-b-3"),
        (elasticsearch(&format!("count: 1, volumeClaimTemplates: [{template}]")), "data-x-es-d-0"),
    ]
}

#[test]
fn the_disk_of_an_operators_pod_holds_it_to_its_zone() {
    let config = "pools: [{name: a, count: 2, zones: [z1, z2], allocatable: {cpu: 4, memory: 16Gi}}]";
    let fields = "provisioner: ebs.csi.aws.com\nvolumeBindingMode: WaitForFirstConsumer";
    let class = object("storage.k8s.io/v1", "StorageClass", "disk", fields);
    for (manifest, _) in with_claims() {
        let output = project(config, &[class.clone(), manifest]).run("simulate --drain a-1 --format json");
        assert_eq!(columns(&output.json()["disrupted"], "outcome"), json!([["pending"]]), "{output}");
    }
}

#[test]
fn an_operators_claim_is_charged_once_under_its_own_name() {
    let quota =
        |most: &str| object("v1", "ResourceQuota", "q", &format!("spec: {{hard: {{requests.storage: {most}}}}}"));
    for (manifest, name) in with_claims() {
        assert_eq!(found(&[quota("5Gi"), manifest.clone()], "--select admission"), ["quota-exceeded"], "{manifest}");
        let spec =
            "spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}";
        let existing = object("v1", "PersistentVolumeClaim", name, spec);
        assert!(found(&[quota("15Gi"), existing, manifest], "--select admission").is_empty(), "{name}");
    }
}

const CACHE: &str = "workloads:
  - group: example.com
    kind: Cache
    pods:
      - replicas: [spec.size]
        resources: spec.compute
        nodeSelector: spec.where.nodeSelector
        tolerations: spec.where.tolerations
        affinity: spec.where.affinity
        priorityClassName: spec.class
";

#[test]
fn an_entry_may_give_paths_in_place_of_a_template() {
    let spec =
        format!("size: 2, class: system-cluster-critical, compute: {{requests: {{cpu: 1}}}}, where: {{{ON_DB}}}");
    let cache = [resource("example.com", "Cache", &spec)];
    let rows = pods(&format!("{POOLS}{CACHE}"), &cache, "replicas requests/cpu priority eligibleNodes");
    assert_eq!(rows, json!([[2, 1000, 2_000_000_000, ["db-1"]]]));
}

#[test]
fn no_fix_writes_a_field_that_the_resource_lacks() {
    let spec = "compute: {requests: {memory: 1Gi}}, where: {tolerations: [{key: db, operator: Exists}]}";
    let folder = project(&format!("{POOLS}{CACHE}"), &[resource("example.com", "Cache", spec)]);
    let before = folder.read("all.yaml");
    let mut rules = folder.run("--format json --fix --unsafe-fixes").rules();
    rules.sort();
    assert_eq!(rules, ["memory-limit-missing", "toleration-without-selector"]);
    assert_eq!(folder.read("all.yaml"), before);
}

#[test]
fn an_entry_that_finds_no_pod_is_said_so() {
    let web = requesting("Deployment", "web", 1, "cpu: 1", "");
    let report =
        project(CACHE, &[web.clone(), resource("example.com", "Cache", "size: 2")]).run("--format json").json();
    let [skipped] = array(&report["notChecked"]) else { panic!("{report:#}") };
    assert!(skipped["reason"].to_string().contains("its entry of `workloads:` finds no pod"), "{skipped}");
    let output = project(CACHE, &[web, resource("cache.example.com", "Cache", "size: 2")]).run("check");
    assert!(output.to_string().contains("the input has `Cache` of `cache.example.com`"), "{output}");
}

#[test]
fn a_default_must_be_a_quantity() {
    let config = format!("{CACHE}        defaultRequests: {{memory: lots}}\n");
    let output = project(&config, &[resource("example.com", "Cache", "size: 2")]).run("check");
    assert!(output.code == 2 && output.stderr.contains("`lots` is not a quantity"), "{output}");
}

#[test]
fn strimzis_heap_is_held_to_the_memory_limit() {
    let limit = "resources: {limits: {memory: 4Gi}}";
    let (large, small) = ("jvmOptions: {-Xmx: 6g}", "jvmOptions: {-Xmx: 2g}");
    let pooled = |kafka: &str, pool: &str| {
        strimzi("Kafka", &format!("kafka: {{{kafka}}}")) + &node_pool("b", &format!("replicas: 1, {pool}"))
    };
    for (manifest, expected) in [
        (pooled("", &format!("{limit}, {large}")), 1),
        (pooled(large, limit), 1),
        (pooled(limit, large), 1),
        (pooled(&format!("{limit}, {large}"), small), 0),
        (pooled(&format!("{limit}, {large}"), "jvmOptions: {-Xms: 1g}"), 0),
        (strimzi("KafkaConnect", &format!("{limit}, {large}")), 1),
        (strimzi("KafkaConnect", &format!("{limit}, {small}")), 0),
        (strimzi("Kafka", &format!("entityOperator: {{topicOperator: {{{limit}, {large}}}}}")), 1),
    ] {
        let findings = found(std::slice::from_ref(&manifest), "--select heap-above-memory-limit");
        assert_eq!(findings.len(), expected, "{manifest}");
    }
}

#[test]
fn a_drain_is_left_to_the_operator_that_makes_the_budget() {
    let config = "pools: [{name: a, count: 2, allocatable: {cpu: 4, memory: 16Gi}}]";
    let spec = "spec: {maxUnavailable: 1, selector: {matchLabels: {cnpg.io/cluster: x}}}";
    let search = elasticsearch("count: 1");
    for (manifest, outcome) in [
        (postgres("instances: 1"), "unknown"),
        (postgres("instances: 1, enablePDB: false"), "moved"),
        (postgres("instances: 1") + &object("policy/v1", "PodDisruptionBudget", "x", spec), "moved"),
        (strimzi("Kafka", "kafka: {replicas: 1}"), "unknown"),
        (search.replace("nodeSets:", "podDisruptionBudget: {}, nodeSets:"), "moved"),
        (search, "unknown"),
        (monitoring("Prometheus", "replicas: 1"), "moved"),
    ] {
        let folder = project(config, std::slice::from_ref(&manifest));
        let answer = folder.run("simulate --drain a-1 --format json").json();
        assert_eq!(columns(&answer["disrupted"], "outcome"), json!([[outcome]]), "{manifest}");
        let output = folder.run("simulate --drain a-1");
        assert_eq!(output.stdout.contains("the operator of"), outcome == "unknown", "{output}");
    }
}
