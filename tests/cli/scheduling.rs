//! What the recorded cases cannot cover: the config's settings, snapshots and autoscaled pools.

use crate::manifests::{object, project, requesting};
use crate::support::{array, text};

const POOL: &str = "pools: [{name: a, count: 2, allocatable: {cpu: 4, memory: 8Gi}}]\n";

fn simulate(config: &str, objects: &[String], options: &str) -> serde_json::Value {
    let folder = project(config, objects);
    folder.run(&format!("simulate --format json {options}")).json()
}

/// `name node` of each pod.
fn placed(config: &str, objects: &[String]) -> Vec<String> {
    let row = |pod: &serde_json::Value| format!("{} {}", text(&pod["name"]), pod["node"].as_str().unwrap_or("-"));
    array(&simulate(config, objects, "")["pods"]).iter().map(row).collect()
}

#[test]
fn most_allocated_packs_a_node() {
    let job = [requesting("Job", "j", 2, "cpu: 1, memory: 2Gi", "")];
    assert_eq!(placed(POOL, &job), ["j-0 a-1", "j-1 a-2"]);
    assert_eq!(placed(&format!("{POOL}scoring: MostAllocated"), &job), ["j-0 a-1", "j-1 a-1"]);
}

#[test]
fn a_node_that_holds_the_image_is_preferred() {
    let node =
        |name, images| object("v1", "Node", name, &format!("status: {{allocatable: {{cpu: 4}}, images: [{images}]}}"));
    let objects = [
        node("a", ""),
        node("b", "{names: ['app:latest'], sizeBytes: 900000000}"),
        requesting("Job", "j", 1, "cpu: 1", ""),
    ];
    assert_eq!(placed("", &objects), ["j-0 b"]);
}

#[test]
fn the_timing_of_a_failure_comes_from_the_config() {
    let config = format!("{POOL}nodeFailure: {{graceSeconds: 40, tolerationSeconds: 20}}");
    let report = simulate(&config, &[requesting("Deployment", "web", 1, "cpu: 1", "")], "--fail a-1");
    assert_eq!(report["disrupted"][0]["afterSeconds"], 60);
}

#[test]
fn a_pool_grows_round_its_zones_to_its_maximum_and_gets_its_daemon_sets() {
    let config = "pools: [{name: a, count: {min: 0, max: 2}, zones: [x, y], allocatable: {cpu: 4, memory: 8Gi}}]";
    let objects = [requesting("DaemonSet", "agent", 1, "cpu: 1", ""), requesting("Deployment", "web", 3, "cpu: 2", "")];
    assert_eq!(placed(config, &objects), ["agent-a-1 a-1", "agent-a-2 a-2", "web-0 a-1", "web-1 a-2", "web-2 -"]);
}

#[test]
fn a_manifest_replaces_the_snapshots_pods_and_an_export_leaves_them() {
    let owner = "ownerReferences: [{kind: ReplicaSet, name: web-5d4f8, controller: true}]";
    let metadata = format!("name: web-5d4f8-x, labels: {{app: web, pod-template-hash: 5d4f8}}, {owner}");
    let pod = requesting("Pod", "old", 1, "cpu: 3", "nodeName: a-2,").replace("name: old", &metadata)
        + "status: {phase: Running}\n";
    let manifest = requesting("Deployment", "web", 1, "cpu: 1", "");
    let cpu = |workload: String| {
        let report = simulate(POOL, &[pod.clone(), workload], "");
        array(&report["nodes"]).iter().map(|node| node["requested"]["cpu"].as_i64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(cpu(manifest.clone()), [1000, 0]);
    assert_eq!(cpu(manifest + "status: {observedGeneration: 1}\n"), [0, 3000]);
}
