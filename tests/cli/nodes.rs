//! `podfit nodes`.

use serde_json::json;

use crate::manifests::requesting;
use crate::support::{Scratch, columns};

const GPU: &str = "{name: gpu, count: {min: 0, max: 4}, taints: ['gpu=yes:NoSchedule'], \
    allocatable: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}}";

#[test]
fn an_inventory_is_all_that_it_needs() {
    let pool = "pools: [{name: a, count: 1, taints: ['k:NoExecute'], allocatable: {cpu: 2, memory: 1Ki}}]";
    let output = Scratch::new().with("podfit.yaml", pool).run("nodes --format json");
    assert_eq!(
        columns(&output.json()["nodes"], "name pool taints allocatable/cpu capacity/memory"),
        json!([["a-1", "a", [{"key": "k", "value": "", "effect": "NoExecute"}], 2000, 1024]])
    );
}

#[test]
fn without_an_inventory_it_says_how_to_get_one() {
    let output = Scratch::new().run("nodes");
    assert!(output.code == 2 && output.stderr.contains("kubectl get nodes -o yaml"), "{output}");
}

#[test]
fn pools_at_zero_are_an_inventory() {
    let output = Scratch::new().with("podfit.yaml", format!("pools: [{GPU}]")).run("nodes --format json");
    assert_eq!((output.code, &output.json()["nodes"]), (0, &json!([])));
    assert_eq!(columns(&output.json()["pools"], "name min max template/allocatable/cpu"), json!([["gpu", 0, 4, 8000]]));
}

#[test]
fn alike_nodes_share_a_row_with_what_daemon_sets_leave() {
    let general = "{name: general, count: 5000, zones: [a, b], allocatable: {cpu: 3920m, memory: 14Gi}}";
    let folder = Scratch::new()
        .with("podfit.yaml", format!("pools: [{general}, {GPU}]"))
        .with("logs.yaml", requesting("DaemonSet", "logs", 1, "cpu: 200m, memory: 512Mi", ""));
    snapshot!("nodes-by-pool", folder.run("nodes"));
}

#[test]
fn a_cluster_has_its_own_nodes() {
    let cluster = |name| format!("{{name: {name}, files: [{name}/**], inventory: [{name}.pools]}}");
    let folder = Scratch::new().with("podfit.yaml", format!("clusters: [{}, {}]", cluster("dev"), cluster("prod")));
    for name in ["dev", "prod"] {
        folder.write(
            &format!("{name}.pools"),
            format!("pools: [{{name: {name}, count: 1, allocatable: {{cpu: 1, memory: 1Gi}}}}]"),
        );
    }
    assert_eq!(columns(&folder.run("nodes --cluster prod --format json").json()["nodes"], "name"), json!([["prod-1"]]));
    let output = folder.run("nodes");
    assert!(output.code == 2 && output.stderr.contains("--cluster"), "{output}");
}
