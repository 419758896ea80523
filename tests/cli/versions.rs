//! Where a cluster's version comes from, and the differences that no recorded case covers.

use serde_json::{Value, json};

use crate::manifests::{object, requesting, workload};
use crate::support::{Output, Scratch, array, columns, text};
use crate::tools::{lacks, lacks_renderers};

/// Guaranteed from 1.34, and BestEffort before.
fn pod_level(name: &str) -> String {
    workload("Deployment", name, 1, "resources: {limits: {cpu: 1, memory: 1Gi}}")
}

fn node(name: &str, version: &str, cpu: u32, memory: &str) -> String {
    let status = format!("allocatable: {{cpu: {cpu}, memory: {memory}}}, nodeInfo: {{kubeletVersion: {version}}}");
    object("v1", "Node", name, &format!("status: {{{status}}}"))
}

fn pods(folder: &Scratch, options: &str, fields: &str) -> Value {
    columns(&folder.run(&format!("pods --format json {options}")).json()["workloads"], fields)
}

fn levels(output: &Output, rule: &str) -> Vec<String> {
    let report = output.json();
    let findings = array(&report["findings"]).iter().filter(|finding| finding["rule"] == rule);
    findings.map(|finding| text(&finding["level"]).to_owned()).collect()
}

fn check(folder: &Scratch, options: &str) -> Output {
    folder.run(&format!("check --format json {options}"))
}

#[test]
fn the_flag_beats_the_key_which_beats_the_newest_kubelet() {
    let nodes = node("a", "v1.32.9", 4, "8Gi") + &node("b", "v1.33.4-eks-99d6cc0", 4, "8Gi");
    let folder = Scratch::new().with("web.yaml", pod_level("web")).with("nodes.yaml", &nodes);
    assert_eq!(pods(&folder, "", "qosClass"), json!([["BestEffort"]]));
    folder.write("nodes.yaml", nodes.clone() + &node("c", "v1.34.1+k3s1", 4, "8Gi"));
    assert_eq!(pods(&folder, "", "qosClass"), json!([["Guaranteed"]]));
    folder.write("podfit.yaml", "kubernetesVersion: 1.33");
    assert_eq!(pods(&folder, "", "qosClass"), json!([["BestEffort"]]));
    assert_eq!(pods(&folder, "--kubernetes-version v1.35.2", "qosClass"), json!([["Guaranteed"]]));
}

#[test]
fn each_cluster_has_its_own_version() {
    let clusters = "[{name: old, files: [old], kubernetesVersion: 1.33}, {name: new, files: [new]}]";
    let folder = Scratch::new().with("old/a.yaml", pod_level("a")).with("new/b.yaml", pod_level("b"));
    folder.write("podfit.yaml", format!("kubernetesVersion: 1.36\nclusters: {clusters}"));
    assert_eq!(pods(&folder, "--cluster old", "qosClass"), json!([["BestEffort"]]));
    assert_eq!(pods(&folder, "--cluster new", "qosClass"), json!([["Guaranteed"]]));
    assert!(folder.run("check").stdout.contains("pod-level resources need Kubernetes 1.34 or later"));
    assert!(folder.run("pods --why a").stdout.contains("Kubernetes 1.33 has no pod-level resources"));

    folder.write("podfit.yaml", "clusters: [{name: odl, kubernetesVersion: 1.33}]");
    assert!(folder.run("check").stdout.contains("nothing in the input is for the cluster `odl`"));
}

#[test]
fn init_keeps_the_version_of_the_nodes_that_it_condenses() {
    let folder = Scratch::new().with("web.yaml", pod_level("web")).with("nodes.yaml", node("a", "v1.33.4", 4, "8Gi"));
    assert_eq!(folder.run("init --inventory nodes.yaml").code, 0);
    std::fs::remove_file(folder.path("nodes.yaml")).unwrap();
    assert_eq!(pods(&folder, "", "qosClass"), json!([["BestEffort"]]));
}

#[test]
fn a_version_out_of_range_is_taken_as_the_nearest() {
    let folder = Scratch::new().with("web.yaml", pod_level("web"));
    for (version, nearest, class) in [("1.40", "1.37", "Guaranteed"), ("1.9", "1.31", "BestEffort")] {
        folder.write("podfit.yaml", format!("kubernetesVersion: {version}"));
        assert_eq!(pods(&folder, "", "qosClass"), json!([[class]]));
        let note = format!("{version} is taken as {nearest}");
        assert!(folder.run("check").stdout.contains(&note) && folder.run("pods").stderr.contains(&note));
    }
}

#[test]
fn what_is_no_version_is_refused_at_its_place() {
    let folder = Scratch::new().with("web.yaml", pod_level("web"));
    assert_eq!(folder.run("check --kubernetes-version latest").code, 2);
    folder.write("podfit.yaml", "failOn: error\nkubernetesVersion: 34\n");
    let output = folder.run("check");
    assert!(output.code == 2 && output.stderr.contains("podfit.yaml:2"), "{output}");
}

#[test]
fn an_error_of_only_some_versions_needs_the_version() {
    const RULE: &str = "request-exceeds-limit";
    let block = "resources: {requests: {cpu: 2}, limits: {cpu: 1}}";
    let folder = Scratch::new().with("web.yaml", workload("Deployment", "web", 1, block));
    assert_eq!(levels(&check(&folder, ""), RULE), ["warning"]);
    assert!(check(&folder, "").stdout.contains("and not on 1.31"));
    assert_eq!(levels(&check(&folder, "--kubernetes-version 1.34"), RULE), ["error"]);
    assert!(levels(&check(&folder, "--kubernetes-version 1.33"), RULE).is_empty());
    folder.write("nodes.yaml", node("a", "v1.34.3", 4, "8Gi"));
    assert_eq!(levels(&check(&folder, ""), RULE), ["error"]);

    let container = format!("containers: [{{name: app, image: app, {block}}}]");
    let folder = Scratch::new().with("web.yaml", workload("Deployment", "web", 1, &container));
    assert_eq!(levels(&check(&folder, ""), RULE), ["error"]);
}

#[test]
fn a_comparing_toleration_is_an_error_where_no_gate_can_allow_it() {
    let pod = workload("Pod", "web", 1, "tolerations: [{key: tier, operator: Gt, value: '3'}]");
    let folder = Scratch::new().with("web.yaml", pod);
    for (options, level) in
        [("", "warning"), ("--kubernetes-version 1.34", "error"), ("--kubernetes-version 1.35", "warning")]
    {
        assert_eq!(levels(&check(&folder, options), "invalid-scheduling-field"), [level], "{options}");
    }
}

#[test]
fn failover_and_sidecars_differ_on_1_31() {
    let sidecar = "initContainers: [{name: proxy, image: proxy, restartPolicy: Always}],";
    let web = requesting("Deployment", "web", 1, "memory: 4Gi", sidecar);
    let folder = Scratch::new().with("all.yaml", web + &node("a", "v1.31.4", 4, "8Gi"));
    let fields = "failoverSeconds containers/1/oomScoreAdj/min";
    assert_eq!(pods(&folder, "", fields), json!([[340, 999]]));
    assert_eq!(pods(&folder, "--kubernetes-version 1.32", fields), json!([[350, 500]]));
    folder.write("podfit.yaml", "nodeFailure: {graceSeconds: 20}");
    assert_eq!(pods(&folder, "", "failoverSeconds"), json!([[320]]));
}

#[test]
fn the_first_patches_of_1_34_name_the_taint() {
    let tainted = node("a", "v1.34.1", 4, "8Gi") + "spec: {taints: [{key: k, value: v, effect: NoSchedule}]}\n";
    let folder = Scratch::new().with("all.yaml", tainted + &workload("Pod", "web", 1, ""));
    assert!(folder.run("simulate").stdout.contains("untolerated taint {k: v}"));
    assert!(folder.run("simulate --kubernetes-version 1.34").stdout.contains("untolerated taint(s)"));
}

#[test]
fn pods_have_the_zone_of_their_node_from_1_35() {
    let selector = |app| format!("{{matchLabels: {{app: {app}, topology.kubernetes.io/zone: east}}}}");
    let budget =
        |app| object("policy/v1", "PodDisruptionBudget", app, &format!("spec: {{selector: {}}}", selector(app)));
    let term = format!("[{{topologyKey: kubernetes.io/hostname, labelSelector: {}}}]", selector("web"));
    let affinity = format!("affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {term}}}}}");
    let all = [pod_level("web"), workload("Deployment", "cache", 1, &affinity), budget("web"), budget("wbe")];
    let folder = Scratch::new().with("all.yaml", all.concat());
    for (version, budgets, affinities) in [("1.34", 2, 1), ("1.35", 1, 0)] {
        let output = check(&folder, &format!("--complete --kubernetes-version {version}"));
        assert_eq!(levels(&output, "pdb-selects-nothing").len(), budgets, "{output}");
        assert_eq!(levels(&output, "pod-affinity-unsatisfiable").len(), affinities, "{output}");
    }
}

#[test]
fn balance_is_scored_by_what_the_pod_changes_from_1_36() {
    // Node `a` is lopsided and emptier; `b` is even. The pod changes the balance of neither.
    let all = [
        node("a", "v1.35.0", 10, "10Gi"),
        node("b", "v1.35.0", 10, "10Gi"),
        requesting("Pod", "on-a", 1, "cpu: 6, memory: 0", "nodeName: a,"),
        requesting("Pod", "on-b", 1, "cpu: 4, memory: 4Gi", "nodeName: b,"),
        requesting("Pod", "probe", 1, "cpu: 1, memory: 1Gi", ""),
    ];
    let folder = Scratch::new().with("all.yaml", all.concat());
    let placed = |options| columns(&folder.run(&format!("simulate --format json {options}")).json()["pods"], "node");
    assert_eq!((placed(""), placed("--kubernetes-version 1.36")), (json!([["b"]]), json!([["a"]])));
}

#[test]
fn a_device_class_supplies_only_its_own_resource() {
    const RULE: &str = "request-exceeds-every-node";
    let class = |name: &str| {
        object("resource.k8s.io/v1beta2", "DeviceClass", "gpu", &format!("spec: {{extendedResourceName: {name}}}"))
    };
    let containers = "containers: [{name: app, image: app, resources: {limits: {example.com/gpu: 1}}}]";
    let rest = node("a", "v1.36.1", 4, "8Gi") + &workload("Deployment", "web", 1, containers);
    let folder = Scratch::new().with("all.yaml", rest.clone() + &class("example.com/gpu"));
    let output = check(&folder, "");
    assert!(levels(&output, RULE).is_empty() && levels(&output, "kind-not-served").is_empty(), "{output}");
    folder.write("all.yaml", rest + &class("example.com/fpga"));
    assert_eq!(levels(&check(&folder, ""), RULE), ["warning"]);
    assert_eq!(levels(&check(&folder, "--complete"), RULE), ["error"]);
}

#[test]
fn pod_level_defaults_differ_on_1_37() {
    let container = |limits| format!("containers: [{{name: app, image: app, resources: {{limits: {{{limits}}}}}}}]");
    let block = "resources: {requests: {cpu: 2, memory: 2Gi}}";
    let all = [
        workload("Pod", "a-empty", 1, &format!("resources: {{}}, {}", container("cpu: 1, memory: 1Gi"))),
        workload("Pod", "b-bounded", 1, &format!("{block}, {}", container("cpu: 1, memory: 1Gi"))),
        workload("Pod", "c-unbounded", 1, &format!("{block}, {}", container("memory: 1Gi"))),
    ];
    let folder = Scratch::new().with("all.yaml", all.concat());
    let classes = |version| pods(&folder, &format!("--kubernetes-version {version}"), "qosClass");
    assert_eq!(classes("1.36"), json!([["BestEffort"], ["Burstable"], ["Burstable"]]));
    assert_eq!(classes("1.37"), json!([["Guaranteed"], ["Guaranteed"], ["Burstable"]]));
}

#[test]
fn what_a_resize_holds_depends_on_the_version() {
    let asks = |cpu: u32| format!("resources: {{requests: {{cpu: {cpu}}}}}");
    let containers = format!("containers: [{{name: a, image: a, {}}}, {{name: b, image: b, {}}}]", asks(1), asks(3));
    let statuses = format!("containerStatuses: [{{name: a, {}}}, {{name: b, {}}}]", asks(3), asks(1));
    let all = [
        workload("Pod", "a-swaps", 1, &containers) + &format!("status: {{phase: Running, {statuses}}}\n"),
        workload("Pod", "b-shrinks", 1, &asks(1)) + &format!("status: {{phase: Running, {}}}\n", asks(2)),
    ];
    let folder = Scratch::new().with("all.yaml", all.concat());
    for (version, swaps, shrinks) in [("1.35", 6000, 1000), ("1.36", 6000, 2000), ("1.37", 4000, 2000)] {
        let held = pods(&folder, &format!("--kubernetes-version {version}"), "requests/cpu");
        assert_eq!(held, json!([[swaps], [shrinks]]), "{version}");
    }
}

/// The chart `web`, whose Deployment is named after what Helm knows of the cluster.
fn with_chart(folder: Scratch, fields: &str) -> Scratch {
    let name = "v{{ .Capabilities.KubeVersion.Minor }}\
        {{ if .Capabilities.APIVersions.Has \"resource.k8s.io/v1\" }}-devices{{ end }}\
        {{ if .Capabilities.APIVersions.Has \"networking.k8s.io/v1/ServiceCIDR\" }}-cidrs{{ end }}";
    folder
        .with("web/Chart.yaml", format!("apiVersion: v2\nname: web\nversion: 1.0.0\n{fields}"))
        .with("web/templates/web.yaml", workload("Deployment", "NAME", 1, "").replace("NAME", &format!(" {name} ")))
}

#[test]
fn helm_is_told_the_version_and_its_kinds() {
    if lacks("helm") {
        return;
    }
    let folder = with_chart(Scratch::new(), "");
    assert_eq!(pods(&folder, "", "name"), json!([["v34-devices-cidrs"]]));
    folder.write("nodes.yaml", node("a", "v1.33.4", 4, "8Gi"));
    assert_eq!(pods(&folder, "", "name"), json!([["v33-cidrs"]]));
    assert_eq!(pods(&folder, "web --inventory nodes.yaml", "name"), json!([["v33-cidrs"]]));

    let clusters = "[{name: old, files: [web], kubernetesVersion: 1.31}, {name: new, files: [web]}]";
    folder.write("podfit.yaml", format!("clusters: {clusters}"));
    assert_eq!(pods(&folder, "--cluster old", "name"), json!([["v31"]]));
    assert_eq!(pods(&folder, "--cluster new", "name"), json!([["v33-cidrs"]]));
}

#[test]
fn a_release_of_flux_gets_the_version_of_its_cluster_and_fails_only_on_a_known_one() {
    if lacks_renderers() {
        return;
    }
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let flux = |version, kind, name, spec| object(version, kind, &format!("{name}, namespace: flux-system"), spec);
    let (sync, release) = (
        format!("spec: {{path: ./clusters/prod, {source}}}"),
        format!("spec: {{chart: {{spec: {{chart: ./web, {source}}}}}}}"),
    );
    let all = flux("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system", &sync)
        + &flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", &release);
    let folder = with_chart(Scratch::new().with("clusters/prod/all.yaml", all), "kubeVersion: '>=1.35.0-0'");
    let output = check(&folder, "");
    assert!(output.rules() == ["not-checked"] && output.stdout.contains("kubernetesVersion"), "{output}");
    assert_eq!(levels(&check(&folder, "--kubernetes-version 1.34"), "render-failed"), ["warning"]);
    folder.write("podfit.yaml", "clusters: [{name: prod, kubernetesVersion: 1.36}]");
    assert_eq!(pods(&folder, "", "name"), json!([["v36-devices-cidrs"]]));
}

#[test]
fn an_application_gets_the_version_of_its_cluster() {
    if lacks("helm") {
        return;
    }
    let spec = "spec: {source: {repoURL: 'https://git.example/fleet.git', path: web}, destination: {name: prod}}";
    let folder =
        with_chart(Scratch::new().with("app.yaml", object("argoproj.io/v1alpha1", "Application", "web", spec)), "");
    let cluster = text(&pods(&folder, "", "bundles/0")[0][0]).to_owned();
    folder.write("podfit.yaml", format!("clusters: [{{name: '{cluster}', kubernetesVersion: 1.32}}]"));
    assert_eq!(pods(&folder, "", "name"), json!([["v32"]]));
}
