//! Which objects are judged together.

use crate::manifests::{class, object};
use crate::support::{Scratch, array};

const POOLS: &str = "pools: [{name: general, count: 1, allocatable: {cpu: 1, memory: 1Gi}}]\n";
const CLUSTERS: &str = "clusters: [{name: prod, files: [prod]}, {name: test, files: [test]}]\n";

/// Two of these do not fit on the node.
fn pod(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec:\n  priorityClassName: high\n  \
         containers: [{{name: app, image: app:1, resources: {{limits: {{memory: 600Mi}}}}}}]\n"
    )
}

fn two_clusters(config: &str) -> Scratch {
    Scratch::new().with("podfit.yaml", config).with("prod/a.yaml", pod("a")).with("test/b.yaml", pod("b"))
}

fn priority_in_prod(folder: &Scratch) -> Option<u64> {
    let report = folder.run("pods --format json").json();
    array(&report["workloads"]).iter().find(|workload| workload["name"] == "a").unwrap()["priority"].as_u64()
}

#[test]
fn one_cluster_never_adds_to_another() {
    assert_eq!(two_clusters(POOLS).run("simulate").code, 1);
    let folder = two_clusters(&format!("{POOLS}{CLUSTERS}"));
    assert_eq!([folder.run("simulate --cluster prod").code, folder.run("simulate test").code], [0, 0]);
    for arguments in ["simulate", "simulate --cluster production"] {
        let refused = folder.run(arguments);
        assert!(refused.code == 2 && refused.stderr.contains("prod, test"), "{refused}");
    }
}

#[test]
fn a_class_serves_every_bundle_while_its_definitions_agree() {
    let folder = two_clusters(CLUSTERS).with("test/class.yaml", class("high", 7, ""));
    assert_eq!(priority_in_prod(&folder), Some(7));
    folder.write("class.yaml", class("high", 8, ""));
    assert_eq!(priority_in_prod(&folder), None);
}

#[test]
fn a_patch_that_its_kustomization_does_not_use_is_no_workload() {
    let patch = object("apps/v1", "Deployment", "web", "spec: {template: {spec: {containers: [{name: a, image: a}]}}}");
    let with = |name: &str, text: &str| Scratch::new().with("kustomization.yaml", "resources: []\n").with(name, text);
    let is_judged = |folder: Scratch, paths: &str| {
        !folder.run(&format!("--render never --select best-effort-pod --format json {paths}")).rules().is_empty()
    };
    assert!(!is_judged(with("image_patch.yaml", &patch), ""));
    assert!(is_judged(with("image_patch.yaml", &patch), "image_patch.yaml"));
    assert!(is_judged(with("dispatcher.yaml", &patch), ""));
    assert!(is_judged(with("elsewhere/patch-manager.yaml", &patch), ""));
    assert!(is_judged(with("patch.yaml", &patch.replace("image: a", "image: a, resorces: {}")), ""));
    assert!(is_judged(with("patch.yaml", &patch).with("kustomization.yaml", "resources: [patch.yaml]\n"), ""));
}

#[test]
fn context_and_nodes_serve_every_bundle() {
    let node =
        "apiVersion: v1\nkind: Node\nmetadata: {name: one}\nstatus: {allocatable: {cpu: 1, memory: 1Gi, pods: 9}}\n";
    let folder = two_clusters(&format!("context: [platform]\n{CLUSTERS}"))
        .with("platform/class.yaml", class("high", 7, ""))
        .with("platform/node.yaml", node);
    assert_eq!(array(&folder.run("pods prod --format json").json()["workloads"])[0]["priority"], 7);
    assert_eq!(folder.run("simulate --cluster test --format json").json()["pods"][0]["node"], "one");
}

#[test]
fn a_file_of_two_clusters_is_reported_once() {
    let config = "clusters: [{name: prod, files: [a.yaml]}, {name: test, files: [a.yaml]}]\n";
    let folder = Scratch::new().with("podfit.yaml", config).with("a.yaml", pod("a").replace("600Mi", "2GB"));
    assert_eq!(folder.run("--format json --select invalid-quantity").rules(), ["invalid-quantity"]);
}

#[test]
fn a_cluster_that_matches_no_file_is_noted() {
    let output = two_clusters(&CLUSTERS.replace("[test]", "[tests]")).run("prod");
    assert!(output.stdout.contains("the `files` of the cluster `test` match no file"), "{output}");
    assert!(!two_clusters(CLUSTERS).run("prod").stdout.contains("match no file"));
}

#[test]
fn two_clusters_of_one_name_are_refused() {
    let output = two_clusters("clusters:\n- {name: prod, files: [prod]}\n- {name: prod, files: [test]}\n").run("");
    assert!(output.code == 2 && output.stderr.contains("podfit.yaml:3:10"), "{output}");
}
