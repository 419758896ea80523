//! `podfit init`.

use serde_json::{Value, json};

use crate::manifests::list;
use crate::support::{Scratch, array, command, finish};

const POD: &str =
    "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}], priorityClassName: ";

fn node(name: &str, zone: &str, mut labels: Value, taints: Value, memory: &str) -> Value {
    labels["kubernetes.io/hostname"] = name.into();
    labels["topology.kubernetes.io/zone"] = zone.into();
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {"taints": taints},
        "status": {
            "capacity": {"cpu": "4", "memory": "16Gi", "pods": "58"},
            "allocatable": {"cpu": "3920m", "memory": memory, "pods": "58"},
        },
    })
}

/// Each node without its name, sorted.
fn anonymous(scratch: &Scratch) -> Vec<String> {
    let describe = |node: &Value| {
        let mut labels = node["labels"].clone();
        labels["kubernetes.io/hostname"].take();
        json!([labels, node["taints"], node["capacity"], node["allocatable"]]).to_string()
    };
    let mut nodes: Vec<_> = array(&scratch.run("nodes --format json").json()["nodes"]).iter().map(describe).collect();
    nodes.sort();
    nodes
}

#[test]
fn it_suggests_what_it_finds() {
    let scratch = Scratch::new()
        .with("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n")
        .with("chart/values-prod.yaml", "replicas: 3\n")
        .with("chart/charts/inner/Chart.yaml", "apiVersion: v2\nname: inner\nversion: 1.0.0\n")
        .with("base/kustomization.yaml", "resources: [pod.yaml]\n")
        .with("base/pod.yaml", format!("{POD}platform-high}}\n---\n{POD}system-node-critical}}\n---\n{POD}low}}\n"))
        .with("low.yaml", "apiVersion: scheduling.k8s.io/v1\nkind: PriorityClass\nmetadata: {name: low}\nvalue: 1\n")
        .with("envs/prod/kustomization.yaml", "resources: [../../base]\n")
        .with("envs/test/kustomization.yaml", "resources: [../../base/]\n")
        .with("cluster/nodes.yaml", "pools: [{name: a, count: 2, provider: eks, instanceType: m5.large}]\n");
    let output = scratch.run("init");
    snapshot!("init-project", format!("{output}{}", scratch.read("podfit.yaml")));
    assert_eq!(array(&scratch.run("nodes low.yaml --format json").json()["nodes"]).len(), 2);
}

#[test]
fn its_suggestions_load_once_they_are_uncommented() {
    let scratch = Scratch::new().with("pod.yaml", format!("{POD}high}}\n"));
    let draft = scratch.run("init --stdout").stdout;
    let is_setting = |line: &&str| line.starts_with("  ") && !line.contains('|') || line.ends_with(':');
    let lines = draft.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    scratch.write("podfit.yaml", lines.collect::<Vec<_>>().join("\n"));
    let workload = &scratch.run("pods --format json").json()["workloads"][0];
    assert_eq!((&workload["priority"], array(&workload["eligibleNodes"]).len()), (&json!(0), 3));
}

#[test]
fn of_several_inventories_none_is_chosen() {
    let pools = "pools: [{name: a, count: 1, allocatable: {cpu: 1, memory: 1Gi}}]\n";
    let draft = Scratch::new().with("prod.yaml", pools).with("test.yaml", pools).run("init --stdout").stdout;
    assert!(
        draft.contains("# inventory:\n#   - prod.yaml\n#   - test.yaml\n") && !draft.contains("\ninventory"),
        "{draft}"
    );
}

#[test]
fn it_overwrites_only_when_asked() {
    for name in ["podfit.yaml", ".podfit.yaml"] {
        let scratch = Scratch::new().with(name, "mine");
        let read = || scratch.read(name);
        let refusal = scratch.run("init");
        assert!(refusal.code == 2 && refusal.stderr.contains("--force"), "{refusal}");
        let printed = scratch.run("init --stdout").stdout;
        assert_eq!(scratch.run("init --force missing.yaml").code, 2);
        assert_eq!(read(), "mine");
        assert_eq!(scratch.run("init --force").code, 0);
        assert_eq!(read(), printed);
    }
}

#[test]
fn nodes_become_pools_that_load_back() {
    let web =
        |(index, zone)| node(&format!("w{index}"), zone, json!({"team": "web", "public": "true"}), json!([]), "14Gi");
    let taint = json!([{"key": "db", "value": "yes", "effect": "NoSchedule"}]);
    let role = json!({"node-role.kubernetes.io/db": ""});
    let db = |(index, zone)| node(&format!("d{index}"), zone, role.clone(), taint.clone(), "15000000Ki");
    let nodes =
        ["a", "b", "b"].into_iter().enumerate().map(web).chain(["a", "a", "a", "c"].into_iter().enumerate().map(db));
    let scratch = Scratch::new().with("nodes[1].json", list(nodes));
    let before = anonymous(&scratch);
    let output = scratch.run("init nodes[1].json");
    assert_eq!(anonymous(&scratch), before);
    snapshot!("init-nodes", format!("{output}{}", scratch.read("podfit.yaml")));
}

#[test]
fn nearly_equal_sizes_share_a_pool() {
    let sized = |(name, memory)| node(name, "a", json!({"eks.amazonaws.com/nodegroup": "web"}), json!([]), memory);
    let nodes = list([("a", "15000012Ki"), ("b", "15000004Ki"), ("c", "7Gi")].map(sized));
    let scratch = Scratch::new();
    let output = finish(command(scratch.root()).args(["init", "-"]), nodes.as_bytes());
    assert!(output.stdout.contains("3 nodes in 2 pools"), "{output}");
    assert!(
        scratch
            .read("podfit.yaml")
            .contains("count: 2\n    zones: [a]\n    allocatable: {cpu: 3920m, memory: 15000004Ki,")
    );
}

#[test]
fn what_it_writes_loads_whatever_the_nodes_hold() {
    let texts =
        ["a: b\n- c", "\u{1b}[2J\u{85}\u{2028}", "\"'#{", "null", "on", "1e3", "-", "é\u{ffff}", &"x".repeat(300)];
    let nodes = texts.iter().enumerate().map(|(index, text)| {
        let labels = json!({*text: text, "karpenter.sh/nodepool": text});
        let mut node = node(&format!("n{index}"), text, labels, json!([{"key": text, "effect": "NoSchedule"}]), "1Gi");
        node["status"]["allocatable"][*text] = "1".into();
        node
    });
    let nodes = list(nodes).replace('\u{85}', "\\u0085").replace('\u{2028}', "\\u2028").replace('\u{ffff}', "\\uffff");
    let scratch = Scratch::new().with("nodes.json", nodes);
    let output = scratch.run("init --inventory nodes.json");
    assert_eq!(output.code, 0, "{output}");
    assert_eq!(anonymous(&scratch).len(), texts.len());
    assert!(!scratch.read("podfit.yaml").contains('\u{1b}'));
}

#[test]
fn init_finds_what_check_would() {
    let chart = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
    let folder = Scratch::new()
        .with(".git/HEAD", "")
        .with(".gitignore", "build/\n")
        .with("apps/web/Chart.yaml", chart)
        .with("apps/build/Chart.yaml", chart)
        .with("apps/base/kustomization.yaml", "resources: []\n")
        .with("apps/prod/kustomization.yaml", "Bases: [../base]\n");
    let config = folder.run("init apps --stdout").stdout;
    assert!(config.contains("apps/web") && config.contains("apps/prod"), "{config}");
    assert!(!config.contains("apps/build") && !config.contains("apps/base"), "{config}");
}
