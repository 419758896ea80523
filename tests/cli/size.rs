//! `podfit size`, and the numbers that it gives to findings.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::manifests::{HOST, ZONE};
use crate::support::{Scratch, array, columns, text};

const NUMBERS: &str = "fit surviveNode surviveZone limitedBy";

fn pool(count: impl std::fmt::Display) -> String {
    format!("{{name: general, count: {count}, allocatable: {{cpu: 4, memory: 16Gi}}, zones: [a, b, c]}}")
}

/// `fields` are added to the pod's spec.
fn deployment(name: &str, replicas: u64, requests: Value, mut fields: Value) -> Value {
    fields["containers"] = json!([{"name": "app", "image": "app:1", "resources": {"requests": requests}}]);
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": fields});
    let spec = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn web(replicas: u64, fields: Value) -> Value {
    deployment("web", replicas, json!({"cpu": 1}), fields)
}

fn apart(name: &str, key: &str) -> Value {
    let term = json!({"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}});
    json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}})
}

fn project(pools: &str, items: &[Value]) -> Scratch {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    Scratch::new().with("podfit.yaml", format!("pools: [{pools}]")).with("all.json", list.to_string())
}

fn sizes(scratch: &Scratch, options: &str, pointers: &str) -> Value {
    columns(&scratch.run(&format!("size --format json {options}")).json()["sizes"], pointers)
}

#[test]
fn the_limit_is_the_resource_or_constraint_that_runs_out() {
    let cases = [
        (deployment("web", 9, json!({"cpu": "100m", "memory": "7Gi"}), json!({})), json!([5, 6, 8, "memory"])),
        (deployment("web", 221, json!({"cpu": "1m"}), json!({})), json!([3, 4, 5, "pods"])),
        (web(5, apart("web", HOST)), json!([5, 6, 8, "podAntiAffinity"])),
        (web(2, json!({})), json!([1, 2, 2, "cpu"])),
    ];
    for (workload, expected) in cases {
        // Neither today's count nor an autoscaler's range has a part in the answer.
        for count in ["0", "40", "{min: 1, max: 3}"] {
            assert_eq!(sizes(&project(&pool(count), std::slice::from_ref(&workload)), "", NUMBERS), json!([expected]));
        }
    }
}

#[test]
fn where_no_number_helps_the_workload_is_named() {
    let giant = deployment("giant", 1, json!({"cpu": 6}), json!({}));
    let scratch = project(&pool(3), &[web(10, json!({})), giant]);
    let pointers = format!("{NUMBERS} details/fit/nodes details/fit/causes/0/name");
    assert_eq!(sizes(&scratch, "", &pointers), json!([[null, null, null, "cpu", 3, "giant"]]));
    snapshot!("size-no-number", scratch.run("size"));

    let scratch = project(&pool(3), &[web(3, apart("web", ZONE))]);
    assert_eq!(sizes(&scratch, "", NUMBERS), json!([[3, null, null, "podAntiAffinity"]]));
    assert_eq!(scratch.run("size").code, 0);

    let scratch = project(&pool(3), &[web(1, json!({"nodeSelector": {"disk": "ssd"}}))]);
    assert_eq!(sizes(&scratch, "", "fit limitedBy"), json!([[null, "nodeAffinity"]]));
}

#[test]
fn each_pool_is_sized_for_the_pods_that_can_use_it() {
    let gpu =
        "{name: gpu, count: 0, allocatable: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}, taints: ['gpu:NoSchedule']}";
    let mut model = deployment("model", 2, json!({}), json!({"tolerations": [{"key": "gpu", "operator": "Exists"}]}));
    model["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"limits": {"nvidia.com/gpu": 1}});
    let scratch = project(&format!("{}, {gpu}", pool(1)), &[web(10, json!({})), model]);
    assert_eq!(
        sizes(&scratch, "", "pool fit surviveNode limitedBy"),
        json!([["general", 3, 4, "cpu"], ["gpu", 2, 3, "nvidia.com/gpu"]])
    );
    assert_eq!(sizes(&scratch, "--pool gpu", "pool"), json!([["gpu"]]));
    assert!(scratch.run("size --pool gpu").stdout.contains("Left to other pools: Deployment web."));
}

#[test]
fn a_pod_that_no_pool_holds_beside_its_daemon_sets_is_not_passed_between_them() {
    let pool = |name| {
        format!("{{name: {name}, count: 1, allocatable: {{cpu: 4, memory: 8Gi}}, daemonSets: {{a/b: {{cpu: 1}}}}}}")
    };
    let scratch =
        project(&format!("{}, {}", pool("a"), pool("b")), &[deployment("big", 1, json!({"cpu": 4}), json!({}))]);
    assert_eq!(sizes(&scratch, "", "fit"), json!([[null], [null]]));
}

#[test]
fn a_pool_does_not_shrink_at_the_cost_of_another() {
    let other = |count| {
        format!(
            "{}, {{name: other, count: {count}, allocatable: {{cpu: 4, memory: 16Gi}}, zones: [a], labels: {{role: other}}}}",
            pool(3)
        )
    };
    let growing = project(&other("{min: 0, max: 9}"), &[web(10, json!({}))]);
    assert_eq!(sizes(&growing, "--pool general", "fit"), json!([[3]]));

    // With one node fewer, `web` spills into the other pool and leaves too little there.
    let tied = deployment("tied", 1, json!({"cpu": 2}), json!({"nodeSelector": {"role": "other"}}));
    let crowded = project(&other("1"), &[web(8, json!({})), tied]);
    assert_eq!(sizes(&crowded, "--pool general", "fit details/fit/oneFewer/name"), json!([[2, "tied"]]));
}

#[test]
fn a_stateful_set_needs_room_where_its_disks_are() {
    let mut db = deployment("db", 3, json!({"cpu": 3}), json!({}));
    db["kind"] = json!("StatefulSet");
    assert_eq!(sizes(&project(&pool(3), &[db.clone()]), "", NUMBERS), json!([[3, 4, 5, "cpu"]]));

    let claim = json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    db["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
    let class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "disk"},
        "provisioner": "ebs.csi.aws.com", "volumeBindingMode": "WaitForFirstConsumer"});
    let pointers = "fit surviveNode surviveZone details/surviveZone/heldByVolumes/0/name";
    assert_eq!(sizes(&project(&pool(3), &[db, class]), "", pointers), json!([[3, 6, 3, "db"]]));
}

#[test]
fn a_snapshots_pods_move_and_its_daemon_sets_follow() {
    let pod = |name: String, kind: &str, node: usize, cpu: u32| {
        let owner =
            json!({"apiVersion": "apps/v1", "kind": kind, "name": kind.to_lowercase(), "uid": "1", "controller": true});
        let containers = json!([{"name": "app", "image": "app:1", "resources": {"requests": {"cpu": cpu}}}]);
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "ownerReferences": [owner]},
            "spec": {"nodeName": format!("n{node}"), "containers": containers}, "status": {"phase": "Running"}})
    };
    let mut items = Vec::new();
    for n in 0..3 {
        let status = json!({"allocatable": {"cpu": 4, "memory": "16Gi", "pods": 110}});
        let metadata = json!({"name": format!("n{n}"), "labels": {ZONE: format!("z{}", n % 2)}});
        items.push(json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}));
        items.push(pod(format!("agent-{n}"), "DaemonSet", n, 2));
        items.extend((0..2 - n / 2).map(|k| pod(format!("web-{n}-{k}"), "ReplicaSet", n, 1)));
    }
    assert_eq!(sizes(&project("", &items), "", &format!("pool {NUMBERS}")), json!([["nodes", 3, 4, 6, "cpu"]]));
}

#[test]
fn another_instance_type_gives_what_writing_it_in_the_pool_would() {
    let types = [
        ("eks", "m6i.large", "c7g.2xlarge"),
        ("gke", "e2-standard-2", "n2-standard-8"),
        ("aks", "Standard_D2s_v5", "Standard_D8s_v5"),
    ];
    for (provider, own, other) in types {
        for more in ["", ", maxPods: 12"] {
            let with = |name: &str| {
                let pool = format!("{{name: general, count: 2, provider: {provider}, instanceType: {name}{more}}}");
                project(&pool, &[deployment("web", 70, json!({"cpu": "300m"}), json!({}))])
            };
            let pointers = format!("instanceType allocatable {NUMBERS}");
            let compared = sizes(&with(own), &format!("--instance-type {own},{other}"), &pointers);
            assert_eq!(compared, json!([sizes(&with(own), "", &pointers)[0], sizes(&with(other), "", &pointers)[0]]));
        }
    }
}

#[test]
fn slips_get_a_suggestion() {
    let scratch = project(&pool(3), &[web(1, json!({}))]);
    for (option, guess) in [("--pool genral", "general"), ("--instance-type m6i.large,m6i.xlarg", "m6i.xlarge")] {
        let output = scratch.run(&format!("size {option}"));
        assert!(output.code == 2 && output.stderr.contains(&format!("did you mean `{guess}`?")), "{output}");
    }
}

#[test]
fn a_search_stops_at_the_limit_on_nodes() {
    let scratch = project(&pool(3), &[web(2_000_000_000, json!({}))]);
    let output = scratch.run("size");
    assert!(output.code == 1 && output.stdout.contains("limit of 20000 nodes"), "{output}");
    assert_eq!(sizes(&scratch, "", "fit details/fit/outcome"), json!([[null, "pastLimit"]]));
}

#[test]
fn what_the_numbers_leave_out_is_listed() {
    let other = deployment("other", 50, json!({"cpu": 1}), json!({"schedulerName": "volcano"}));
    let scratch =
        project(&pool(3), &[web(1, json!({})), other]).with("broken.yaml", "apiVersion: v1\nkind: Pod\nspec: [");
    let output = scratch.run("size --format json");
    assert_eq!(columns(&output.json()["notJudged"], "name"), json!([["other"]]));
    assert_eq!((output.code, array(&output.json()["notChecked"]).len()), (1, 1));
}

#[test]
fn findings_say_how_many_more_nodes_would_do() {
    let cases = [
        ("2", "replicas-do-not-fit", "1 more node in pool `general` would make room"),
        ("{min: 0, max: 1}", "replicas-do-not-fit", "2 more nodes than the maximum of pool `general`"),
        ("3", "node-loss-strands-pods", "1 more node in pool `general` would cover the loss of any node"),
        ("3", "zone-loss-strands-pods", "2 more nodes in pool `general` would cover the loss of any zone"),
    ];
    for (count, rule, advice) in cases {
        let output = project(&pool(count), &[web(10, json!({}))]).run(&format!("check --select {rule} --format json"));
        assert!(text(&output.json()["findings"][0]["help"]).contains(advice), "{output}");
    }
    let output =
        project(&pool(3), &[web(4, apart("web", ZONE))]).run("check --select replicas-do-not-fit --format json");
    assert!(!text(&output.json()["findings"][0]["help"]).contains("more node"), "{output}");
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// The judge is `podfit simulate`, on a pool whose count is written down.
    #[test]
    fn this_many_fit_and_one_fewer_does_not(
        asks in prop::collection::vec((1..7_u64, 1..=30_u32, 1..=12_u32, prop::bool::weighted(0.25)), 1..5),
        agent in 0..=8_u32,
    ) {
        let workload = |(index, &(replicas, cpu, memory, is_apart)): (usize, &(u64, u32, u32, bool))| {
            let (name, requests) = (format!("w{index}"), json!({"cpu": format!("{cpu}00m"), "memory": format!("{memory}Gi")}));
            deployment(&name, replicas, requests, if is_apart { apart(&name, HOST) } else { json!({}) })
        };
        let mut daemon_set = deployment("agent", 1, json!({"cpu": format!("{}m", agent * 100)}), json!({}));
        daemon_set["kind"] = json!("DaemonSet");
        daemon_set["spec"].as_object_mut().unwrap().remove("replicas");
        let items: Vec<_> = asks.iter().enumerate().map(workload).chain([daemon_set]).collect();
        let scratch = project(&pool(2), &items);
        let answers = sizes(&scratch, "", NUMBERS);
        for (goal, answer) in array(&answers[0])[..3].iter().enumerate() {
            let passes = |nodes: u64| {
                scratch.write("podfit.yaml", format!("pools: [{}]", pool(nodes)));
                let losses: Vec<_> = match goal {
                    0 => Vec::new(),
                    1 => (1..=nodes).map(|n| format!("--fail general-{n}")).collect(),
                    _ => ["a", "b", "c"].iter().take(nodes as usize).map(|zone| format!("--fail {ZONE}={zone}")).collect(),
                };
                losses.iter().chain([&String::new()]).all(|loss| scratch.run(&format!("simulate {loss}")).code == 0)
            };
            let nodes = answer.as_u64().unwrap();
            prop_assert!(passes(nodes) && !passes(nodes - 1), "answer {} of {}", goal, answers);
        }
    }
}
