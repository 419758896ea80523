//! Snapshots of a running cluster, and what `init` keeps of them.

use serde_json::{Value, json};

use crate::manifests::{class, list, object, requesting};
use crate::support::{Scratch, array, columns, command, finish};

fn node(name: &str) -> Value {
    let allocatable = json!({"cpu": "4", "memory": "8Gi", "pods": "110"});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"allocatable": allocatable}})
}

/// A running pod. `owner` is as in `apps/v1 DaemonSet agent`, and `id` as in `shop/web-1`.
fn pod(id: &str, owner: &str, node: &str, cpu: &str) -> Value {
    let (namespace, name) = id.split_once('/').unwrap();
    let owner: Vec<_> = owner.split(' ').collect();
    let mut metadata = json!({
        "name": name, "namespace": namespace, "labels": {"pod-template-hash": "abc"},
        "ownerReferences": [{"apiVersion": owner[0], "kind": owner[1], "name": owner[2], "controller": true}],
    });
    if owner[1] == "Node" {
        metadata["annotations"] = json!({"kubernetes.io/config.mirror": "0"});
    }
    let container = json!({"name": "app", "image": "app", "resources": {"requests": {"cpu": cpu}}});
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": metadata,
        "spec": {"nodeName": node, "containers": [container]}, "status": {"phase": "Running"},
    })
}

fn web_pod(index: u32) -> Value {
    pod(&format!("default/web-abc-{index}"), "apps/v1 ReplicaSet web-abc", "n1", "100m")
}

fn of_class(mut pod: Value, name: &str, value: i32) -> Value {
    pod["spec"]["priorityClassName"] = name.into();
    pod["spec"]["priority"] = value.into();
    pod
}

/// What `pods` says of the one workload in `manifest`.
fn applied_to(snapshot: &str, manifest: &str) -> Value {
    let folder = Scratch::new().with("live.json", snapshot).with("app.yaml", manifest);
    folder.run("pods app.yaml --inventory live.json --format json").json()["workloads"][0].take()
}

#[test]
fn an_apply_keeps_the_replicas_that_it_does_not_set() {
    let mut leaving = web_pod(9);
    leaving["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:00Z".into();
    let snapshot = list((0..6).map(web_pod).chain([node("n1"), leaving]));
    let web = |replicas| requesting("Deployment", "web", replicas, "cpu: 100m", "");
    let unset = web(1).replace("replicas: 1, ", "");
    let autoscaler = |min: u32, max: u32| {
        let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}";
        let spec = format!("spec: {{minReplicas: {min}, maxReplicas: {max}, {target}}}");
        object("autoscaling/v2", "HorizontalPodAutoscaler", "web", &spec)
    };
    let cases = [
        (unset.clone(), 6),
        (web(2), 2),
        (web(2) + &autoscaler(1, 10), 6),
        (web(0) + &autoscaler(1, 10), 0),
        (unset.clone() + &autoscaler(1, 4), 4),
        (unset.clone() + &autoscaler(8, 10), 8),
    ];
    for (manifest, replicas) in cases {
        assert_eq!(applied_to(&snapshot, &manifest)["replicas"], replicas, "{manifest}");
    }
    let exported = web(5).replace("metadata: {name: web}", "metadata: {name: web, uid: u}");
    assert_eq!(applied_to(&format!("{snapshot}\n{exported}"), &unset)["replicas"], 5);
}

#[test]
fn a_rollout_replaces_its_own_pods() {
    let pods = (0..3).map(|index| {
        let mut pod = web_pod(index);
        pod["metadata"]["labels"] = json!({"rollouts-pod-template-hash": "abc"});
        pod
    });
    let rollout = requesting("Rollout", "web", 1, "cpu: 100m", "").replace("apps/v1", "argoproj.io/v1alpha1");
    assert_eq!(applied_to(&list(pods.chain([node("n1")])), &rollout.replace("replicas: 1, ", ""))["replicas"], 3);
}

#[test]
fn running_pods_show_the_value_of_their_class() {
    let mut patient = of_class(web_pod(0), "patient", 500);
    patient["spec"]["preemptionPolicy"] = "Never".into();
    let snapshot = list([node("n1"), patient, of_class(web_pod(1), "remade", 1), of_class(web_pod(2), "remade", 2)]);
    let priority = |class: &str, more: &str| {
        let manifest = requesting("Deployment", "new", 1, "cpu: 1", &format!("priorityClassName: {class},")) + more;
        let workload = applied_to(&snapshot, &manifest);
        json!([workload["priority"], workload["preemptionPolicy"]])
    };
    assert_eq!(priority("patient", ""), json!([500, "Never"]));
    assert_eq!(priority("remade", ""), json!([null, null]));
    assert_eq!(priority("patient", &class("patient", 7, "")), json!([7, "PreemptLowerPriority"]));
}

/// Two nodes with a DaemonSet of 1 CPU. One has two static pods as well, and a pod of an operator.
fn cluster() -> Vec<Value> {
    vec![
        node("n1"),
        node("n2"),
        pod("kube-system/agent-a", "apps/v1 DaemonSet agent", "n1", "1"),
        pod("kube-system/agent-b", "apps/v1 DaemonSet agent", "n2", "1"),
        pod("kube-system/etcd-n1", "v1 Node n1", "n1", "500m"),
        pod("kube-system/kube-apiserver-n1", "v1 Node n1", "n1", "500m"),
        of_class(pod("test/db-1", "postgresql.cnpg.io/v1 Cluster db", "n1", "250m"), "high", 1000),
    ]
}

/// The lists of a dump by path, in kubectl's order. JSON is YAML too, so they serve for both.
fn dump_lists() -> Vec<(String, String)> {
    let typed = |kind: &str, namespace: Option<&str>| {
        let is_in = |item: &Value| item["kind"] == kind && item["metadata"]["namespace"].as_str() == namespace;
        let items: Vec<_> = cluster().into_iter().filter(is_in).collect();
        let items = if items.is_empty() { Value::Null } else { items.into() };
        json!({"apiVersion": "v1", "kind": format!("{kind}List"), "metadata": {}, "items": items}).to_string()
    };
    let mut lists = vec![("nodes".to_owned(), typed("Node", None))];
    for namespace in ["default", "kube-system", "test"] {
        let kinds = [
            ("replication-controllers", "ReplicationController"),
            ("services", "Service"),
            ("daemonsets", "DaemonSet"),
            ("deployments", "Deployment"),
            ("replicasets", "ReplicaSet"),
            ("pods", "Pod"),
        ];
        lists.extend(kinds.map(|(name, kind)| (format!("{namespace}/{name}"), typed(kind, Some(namespace)))));
    }
    lists
}

fn requested(report: &Value) -> Value {
    columns(&report["nodes"], "requested/cpu")
}

#[test]
fn a_dump_is_read_past_its_logs() {
    let log = "==== START logs for container a of pod b/c ====\n---\n{\"kind\":\n\x1b[0m\tno line break\
        ==== END logs for container a of pod b/c ====\n";
    for separator in ["", "---\n"] {
        let dump: String = dump_lists().iter().map(|(_, list)| format!("{separator}{list}\n{log}{log}")).collect();
        let folder = Scratch::new().with("dump.txt", &dump);
        let piped = finish(command(folder.root()).args(["simulate", "-", "--format=json"]), dump.as_bytes());
        for output in [piped, folder.run("simulate dump.txt --format json")] {
            assert_eq!((output.code, requested(&output.json())), (0, json!([[2250], [1000]])), "{output}");
        }
        folder.write("cut.txt", &dump[..dump.len() - 20]);
        assert_eq!(folder.run("simulate cut.txt").code, 1);
    }
}

#[test]
fn the_folder_of_a_dump_is_one_snapshot() {
    for extension in ["json", "yaml"] {
        let folder = Scratch::new().with("app.yaml", requesting("Deployment", "web", 0, "cpu: 1", ""));
        dump_lists().iter().for_each(|(name, list)| folder.write(&format!("dump/{name}.{extension}"), list));
        for arguments in ["dump", "app.yaml --inventory dump"] {
            let output = folder.run(&format!("simulate {arguments} --format json"));
            assert_eq!(requested(&output.json()), json!([[2250], [1000]]), "{output}");
        }
        assert_eq!(folder.run("init dump").code, 0);
        assert_eq!(requested(&folder.run("simulate --format json").json()), json!([[1000], [2000]]));
    }
}

#[test]
fn a_drain_does_not_speak_for_an_operator() {
    let folder = Scratch::new().with("live.json", list(cluster()));
    snapshot!("live-drain", folder.run("simulate --drain n1"));
    let report = folder.run("simulate --fail n1 --format json").json();
    let fates = columns(&report["disrupted"], "name outcome to");
    assert!(array(&fates).contains(&json!(["db-1", "unknown", null])), "{fates}");
}

#[test]
fn nodes_counts_the_agents_of_a_snapshot() {
    let report = Scratch::new().with("live.json", list(cluster())).run("nodes --format json").json();
    assert_eq!(
        columns(&report["nodes"], "afterDaemonSets/cpu afterDaemonSets/pods"),
        json!([[2000, 107], [3000, 109]])
    );
}

#[test]
fn init_keeps_what_the_nodes_carry() {
    let folder = Scratch::new().with("web.yaml", requesting("Deployment", "web", 8, "cpu: 1", ""));
    let output = finish(command(folder.root()).args(["init", "-"]), list(cluster()).as_bytes());
    snapshot!("init-snapshot", format!("{output}{}", folder.read("podfit.yaml")));
    let placed = || {
        let report = folder.run("simulate --format json").json();
        array(&report["pods"]).iter().filter(|pod| pod["owner"]["name"] == "web" && !pod["node"].is_null()).count()
    };
    assert_eq!(placed(), 5);
    let agent = |cpu: &str, namespace: &str| {
        let metadata = format!("metadata: {{name: agent, namespace: {namespace}}}");
        requesting("DaemonSet", "agent", 0, &format!("cpu: {cpu}"), "").replace("metadata: {name: agent}", &metadata)
    };
    let cases = [
        ("1", "kube-system", 5),
        ("2", "kube-system", 3),
        ("1", "default", 5),
        ("1", "other", 3),
        ("$CPU", "default", 5),
    ];
    for (cpu, namespace, expected) in cases {
        folder.write("agent.yaml", agent(cpu, namespace));
        assert_eq!(placed(), expected, "{cpu} in {namespace}");
    }
}

#[test]
fn a_node_that_a_pool_adds_carries_its_agents() {
    let pools = "pools: [{name: a, count: {min: 0, max: 9}, allocatable: {cpu: 4, memory: 8Gi}, \
        daemonSets: {kube-system/agent: {cpu: 1500m}}}]";
    let folder =
        Scratch::new().with("podfit.yaml", pools).with("web.yaml", requesting("Deployment", "web", 4, "cpu: 1", ""));
    assert_eq!(requested(&folder.run("simulate --format json").json()), json!([[3500], [3500]]));
    assert!(folder.run("simulate").stdout.contains("4 pods on 2 nodes"));
    assert!(!folder.run("check").stdout.contains("0 nodes"));
    folder.write("web.yaml", requesting("Deployment", "web", 1, "cpu: 3", ""));
    let output = folder.run("check --select request-exceeds-every-node");
    assert!(output.stdout.contains("`agent` takes 1500m"), "{output}");
}

fn labelled(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["labels"][key] = value.into();
    object
}

#[test]
fn the_nodes_of_a_snapshot_stand_for_the_pools_made_from_them() {
    for key in [None, Some("eks.amazonaws.com/nodegroup"), Some("team"), Some("topology.kubernetes.io/zone")] {
        let label = |item: Value| match key {
            Some(key) if item["kind"] == "Node" => labelled(item, key, "a"),
            _ => item,
        };
        let items: Vec<_> = cluster().into_iter().map(label).collect();
        let folder =
            Scratch::new().with("live.json", list(items.clone())).with("nodes.json", list(items[..2].to_vec()));
        assert_eq!(folder.run("init live.json").code, 0);
        let report = folder.run("simulate live.json --format json").json();
        assert_eq!(columns(&report["nodes"], "name requested/cpu"), json!([["n1", 2250], ["n2", 1000]]), "{key:?}");
        // Without their pods, the nodes carry the agents of a pool.
        let report = folder.run("nodes nodes.json --format json").json();
        let left = columns(&report["nodes"], "afterDaemonSets/cpu");
        assert!(array(&left).len() == 2 && !array(&left).contains(&json!([4000])), "{left}");
    }
}

#[test]
fn a_pool_grows_from_its_real_nodes_and_another_adds_to_them() {
    let nodes = ["a-3", "n2"].map(|name| labelled(node(name), "cloud.google.com/gke-nodepool", "a"));
    let folder = Scratch::new()
        .with("live.json", list(nodes))
        .with("web.yaml", requesting("Deployment", "web", 9, "cpu: 3", ""));
    for (name, count, expected) in [("a", "5", 2), ("a", "{min: 1, max: 3}", 3), ("more", "2", 4)] {
        folder.write(
            "podfit.yaml",
            format!("pools: [{{name: {name}, count: {count}, allocatable: {{cpu: 4, memory: 8Gi}}}}]"),
        );
        let output = folder.run("simulate --format json");
        assert_eq!(array(&output.json()["nodes"]).len(), expected, "{name} {count}");
        assert_eq!(output.stderr.contains("adds 2 nodes"), name == "more", "{output}");
    }
}

#[test]
fn the_surge_of_an_update_is_no_replica() {
    let unset = requesting("Deployment", "web", 1, "cpu: 100m", "").replace("replicas: 1, ", "");
    let new = |index| {
        labelled(
            pod(&format!("default/web-def-{index}"), "apps/v1 ReplicaSet web-def", "n1", "100m"),
            "pod-template-hash",
            "def",
        )
    };
    for (old_pods, new_pods, replicas) in [(3, 1, 3), (2, 2, 3), (8, 5, 10), (4, 0, 4)] {
        let pods = (0..old_pods).map(web_pod).chain((0..new_pods).map(new));
        assert_eq!(applied_to(&list(pods.chain([node("n1")])), &unset)["replicas"], replicas);
    }
}

#[test]
fn a_snapshot_is_rolled_out_if_it_has_the_deployments() {
    let snapshot = |cpu: &str| {
        let pods =
            (0..3).map(|index| pod(&format!("default/web-abc-{index}"), "apps/v1 ReplicaSet web-abc", "n1", cpu));
        Scratch::new().with("live.json", list(pods.chain([node("n1")])))
    };
    for (cpu, outcome, code) in [("1", "proceeds", 0), ("1100m", "pending", 1)] {
        let web = requesting("Deployment", "web", 3, &format!("cpu: {cpu}"), "");
        let folder = snapshot(cpu).with("web.yaml", web.replace("{name: web}", "{name: web, uid: u}"));
        let output = folder.run("simulate --rollout --format json");
        assert_eq!((output.code, columns(&output.json()["rollouts"], "outcome")), (code, json!([[outcome]])));
        assert_eq!(folder.run("--select rollout-deadlock").code, code);
    }
    let folder = snapshot("1");
    let report = folder.run("simulate --rollout --format json").json();
    assert_eq!(columns(&report["rolloutsNotJudged"], "name"), json!([["web"]]));
    assert!(folder.run("simulate --rollout").stdout.contains("1 rollout not judged"));
    assert!(folder.run("check").stdout.contains("not checked (1 workload): the snapshot has only their pods"));
}
