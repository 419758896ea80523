//! Cloud pools, eksctl and Karpenter files, and what is refused in an inventory.

use serde_json::{Value, json};

use crate::manifests::ZONE;
use crate::support::{Scratch, array, text};

const MI: i64 = 1 << 20;
const EKSCTL: &str = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop, region: eu-west-1}\n";

/// `template` goes into `spec.template.spec`, and `rest` into `spec`.
fn node_pool(template: &str, rest: &str) -> String {
    format!(
        "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {{name: auto}}\n\
         spec: {{template: {{spec: {{nodeClassRef: {{kind: EC2NodeClass, name: main}}, {template}}}}}, {rest}}}\n"
    )
}

fn deployment(replicas: u32, requests: &str, spec: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: app}}\nspec:\n  replicas: {replicas}\n  \
         selector: {{matchLabels: {{app: a}}}}\n  template:\n    metadata: {{labels: {{app: a}}}}\n    \
         spec: {{containers: [{{name: app, image: app, resources: {{limits: {{{requests}}}}}}}], {spec}}}\n"
    )
}

fn nodes(inventory: &str) -> Vec<Value> {
    let output = Scratch::new().with("nodes.yaml", inventory).run("nodes --inventory nodes.yaml --format json");
    array(&output.json()["nodes"]).to_vec()
}

fn simulate(inventory: &str, workload: &str) -> Value {
    let scratch = Scratch::new().with("nodes.yaml", inventory).with("app.yaml", workload);
    scratch.run("simulate app.yaml --inventory nodes.yaml --format json").json()
}

fn placed(inventory: &str, workload: &str) -> usize {
    array(&simulate(inventory, workload)["pods"]).iter().filter(|pod| !pod["node"].is_null()).count()
}

fn taints(node: &Value) -> Vec<String> {
    array(&node["taints"]).iter().map(|taint| format!("{}={}", text(&taint["key"]), text(&taint["value"]))).collect()
}

#[test]
fn an_instance_type_gives_the_size_and_the_labels() {
    let node = &nodes(
        "pools: [{name: gpu, count: 1, provider: eks, instanceType: g5g.xlarge, spot: true, zones: [eu-west-1a]}]",
    )[0];
    assert_eq!(node["estimated"], true);
    assert_eq!(node["allocatable"], json!({"cpu": 3920, "memory": 6702 * MI, "nvidia.com/gpu": 1, "pods": 58}));
    for (key, value) in [
        ("kubernetes.io/arch", "arm64"),
        ("node.kubernetes.io/instance-type", "g5g.xlarge"),
        ("topology.kubernetes.io/region", "eu-west-1"),
        ("eks.amazonaws.com/nodegroup", "gpu"),
        ("eks.amazonaws.com/capacityType", "SPOT"),
    ] {
        assert_eq!(node["labels"][key], value, "{key}");
    }
}

#[test]
fn written_figures_win_over_the_estimate() {
    let all = nodes(
        "pools:
- {name: a, count: 1, provider: eks, instanceType: m5.large, maxPods: 110,
   allocatable: {memory: 5Gi, example.com/fpga: 2}}
- {name: b, count: 1, provider: gke, instanceType: z9-huge-4, allocatable: {cpu: 4, memory: 1Gi}}",
    );
    assert_eq!(all[0]["allocatable"], json!({"cpu": 1930, "memory": 5120 * MI, "example.com/fpga": 2, "pods": 110}));
    assert_eq!(all[1]["allocatable"]["cpu"], 4000);
    assert_eq!(all[1]["labels"]["node.kubernetes.io/instance-type"], "z9-huge-4");
}

#[test]
fn platforms_add_their_taints() {
    let gpu = "{name: a, count: 1, provider: gke, instanceType: g2-standard-4}";
    let cases = [
        (
            format!("{gpu}, {{name: b, count: 1, provider: gke, instanceType: e2-medium}}"),
            vec!["nvidia.com/gpu=present"],
        ),
        (gpu.to_owned(), vec![]),
        (
            "{name: a, count: 1, provider: gke, instanceType: t2a-standard-4, spot: true}".into(),
            vec!["kubernetes.io/arch=arm64"],
        ),
        (
            "{name: a, count: 1, provider: aks, instanceType: Standard_D4s_v5, spot: true}".into(),
            vec!["kubernetes.azure.com/scalesetpriority=spot"],
        ),
        ("{name: a, count: 1, provider: eks, instanceType: g5.xlarge, spot: true}".into(), vec![]),
    ];
    for (pools, expected) in cases {
        assert_eq!(taints(&nodes(&format!("pools: [{pools}]"))[0]), expected, "{pools}");
    }
}

#[test]
fn a_pod_that_asks_for_a_gpu_tolerates_its_taint() {
    let pools = "pools: [{name: a, count: 1, provider: eks, instanceType: g5.xlarge, \
        taints: ['nvidia.com/gpu=present:NoSchedule']}]";
    assert_eq!(placed(pools, &deployment(1, "nvidia.com/gpu: 1", "")), 1);
    assert_eq!(placed(pools, &deployment(1, "cpu: 1", "")), 0);
}

#[test]
fn a_guessed_zone_leaves_no_pod_pending() {
    let guessed = "pools: [{name: a, count: 3, provider: gke, instanceType: e2-standard-4}]";
    let spread = format!(
        "topologySpreadConstraints: [{{maxSkew: 1, minDomains: 3, topologyKey: {ZONE}, \
         whenUnsatisfiable: DoNotSchedule, \
         labelSelector: {{matchLabels: {{app: a}}}}}}]"
    );
    let pinned = deployment(1, "cpu: 1", &format!("nodeSelector: {{{ZONE}: europe-west4-b}}"));
    assert_eq!(placed(guessed, &deployment(6, "cpu: 1", &spread)), 6);
    assert_eq!(placed(guessed, &pinned), 1);
    assert_eq!(placed(&guessed.replace("count", "zones: [europe-west4-a], count"), &pinned), 0);
}

#[test]
fn a_pool_without_zones_borrows_those_of_the_others() {
    let all = nodes(
        "pools:
- {name: a, count: 3, provider: eks, instanceType: m5.large}
- {name: b, count: 0, provider: eks, instanceType: m5.large, zones: [eu-west-1a, eu-west-1c]}",
    );
    let zones: Vec<_> = all.iter().map(|node| text(&node["labels"][ZONE])).collect();
    assert_eq!(zones, ["eu-west-1a", "eu-west-1c", "eu-west-1a"]);
}

#[test]
fn eksctl_groups_become_pools() {
    let all = nodes(&format!(
        "{EKSCTL}nodeGroups:
- name: a
  instancesDistribution: {{instanceTypes: [m5.xlarge, m5.large]}}
  minSize: 1
  availabilityZones: [eu-west-1c]
  taints: {{db: 'yes:NoSchedule', cache: NoExecute}}
  kubeletExtraConfig: {{kubeReserved: {{cpu: 300m}}, systemReserved: {{cpu: 200m}}}}
managedNodeGroups:
- {{name: b, instanceType: m5.4xlarge, desiredCapacity: 1, maxSize: 9, labels: {{public: true}}}}
- {{name: c, instanceSelector: {{vCPUs: 2, memory: 4GiB, cpuArchitecture: arm64}}, spot: true}}"
    ));
    let column = |pointer: &str| Value::from_iter(all.iter().map(|node| node.pointer(pointer).cloned()));
    assert_eq!(column("/name"), json!(["a-1", "b-1", "c-1", "c-2"]));
    assert_eq!(column("/allocatable/cpu"), json!([1500, 15890, 1930, 1930]));
    assert_eq!(column("/labels/public"), json!([null, "true", null, null]));
    assert_eq!(column("/labels/eks.amazonaws.com~1capacityType"), json!([null, "ON_DEMAND", "SPOT", "SPOT"]));
    assert_eq!(column("/labels/topology.kubernetes.io~1zone"), json!(vec!["eu-west-1c"; 4]));
    assert_eq!(all[1]["allocatable"]["pods"], 110);
    assert_eq!(taints(&all[0]), ["db=yes", "cache="]);
}

#[test]
fn auto_mode_keeps_its_system_pool_for_add_ons() {
    let cluster = format!("{EKSCTL}autoModeConfig: {{enabled: true}}");
    let on_arm = "nodeSelector: {kubernetes.io/arch: arm64}";
    let tolerant = format!("{on_arm}, tolerations: [{{key: CriticalAddonsOnly, operator: Exists}}]");
    assert_eq!(placed(&cluster, &deployment(1, "cpu: 1", "")), 1);
    assert_eq!(placed(&cluster, &deployment(1, "cpu: 1", on_arm)), 0);
    assert_eq!(placed(&cluster, &deployment(1, "cpu: 1", &tolerant)), 1);
}

#[test]
fn karpenter_launches_the_smallest_type_that_fits() {
    let pool = node_pool("requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}]", "");
    let class = "---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: main}\n\
        spec: {kubelet: {maxPods: 42, systemReserved: {cpu: 1}}}";
    let launched =
        |inventory: &str| simulate(inventory, &deployment(1, "cpu: 3", ""))["nodes"][0]["allocatable"].clone();
    assert_eq!(launched(&pool)["cpu"], 3920);
    let with_class = launched(&format!("{pool}{class}"));
    assert_eq!((&with_class["cpu"], &with_class["pods"]), (&json!(6910), &json!(42)));
}

#[test]
fn karpenter_stops_at_its_limits() {
    assert_eq!(placed(&node_pool("", "limits: {cpu: 8}"), &deployment(5, "cpu: 3", "")), 2);
    assert_eq!(placed(&node_pool("", "limits: {cpu: 0}"), &deployment(1, "cpu: 1", "")), 0);
}

#[test]
fn a_pod_may_select_anything_that_a_node_pool_allows() {
    let pool = node_pool(
        "startupTaints: [{key: starting, effect: NoSchedule}], requirements: [
           {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]},
           {key: karpenter.k8s.aws/instance-generation, operator: Gte, values: ['5']},
           {key: team, operator: In, values: [red, blue]}, {key: tenant, operator: Exists}]",
        "",
    );
    for (selector, is_allowed) in [
        ("node.kubernetes.io/instance-type: r7i.2xlarge", true),
        ("karpenter.k8s.aws/instance-family: c6gd, karpenter.sh/capacity-type: spot", true),
        ("karpenter.k8s.aws/instance-generation: '5', team: blue, tenant: anyone", true),
        ("karpenter.k8s.aws/instance-generation: '4'", false),
        ("karpenter.k8s.aws/instance-family: c6g, kubernetes.io/arch: amd64", false),
        ("node.kubernetes.io/instance-type: t3.large", false),
        ("team: green", false),
    ] {
        let workload = deployment(1, "cpu: 1, memory: 1Gi", &format!("nodeSelector: {{{selector}}}"));
        assert_eq!(placed(&pool, &workload), usize::from(is_allowed), "{selector}");
        let scratch = Scratch::new().with("nodes.yaml", &pool).with("app.yaml", workload);
        let check = scratch.run("app.yaml --inventory nodes.yaml --select no-node-matches-selector --format json");
        assert_eq!(check.rules().is_empty(), is_allowed, "{selector}");
    }
}

fn node_class(spec: &str) -> String {
    format!("---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: main}}\nspec: {spec}\n")
}

fn node_pool_of(types: &str) -> String {
    node_pool(
        &format!("requirements: [{{key: node.kubernetes.io/instance-type, operator: In, values: [{types}]}}]"),
        "",
    )
}

fn pool_of(provider: &str, instance_type: &str) -> String {
    format!("pools: [{{name: a, count: 1, provider: {provider}, instanceType: {instance_type}}}]")
}

#[test]
fn a_label_in_the_platforms_domain_is_unknown_unless_podfit_knows_better() {
    let [eks, gke, gpu, tpu, aks] = [
        ("eks", "m5.large"),
        ("gke", "n2-standard-4"),
        ("gke", "a3-ultragpu-8g"),
        ("gke", "ct6e-standard-4t"),
        ("aks", "Standard_D4s_v5"),
    ]
    .map(|(provider, name)| pool_of(provider, name));
    let karpenter = node_pool_of("m5.large");
    let cases = [
        (&eks, "eks.amazonaws.com/sourceLaunchTemplateId: lt-1", true),
        (&eks, "vpc.amazonaws.com/has-trunk-attached: 'true'", true),
        (&eks, "eks.amazonaws.com/capacity-type: ON_DEMAND", false),
        (&eks, "eks.amazonaws.com/capacityType: SPOT", false),
        (&eks, "eks.amazonaws.com/compute-type: auto", false),
        (&eks, "cloud.google.com/private-node: 'true'", false),
        (&eks, "nvidia.com/gpu.present: 'true'", false),
        (&karpenter, "karpenter.k8s.aws/placement-group-id: pg-1", true),
        (&karpenter, "karpenter.k8s.aws/instance-famly: m5", false),
        (&karpenter, "eks.amazonaws.com/nodegroup: a", false),
        (&gke, "cloud.google.com/private-node: 'true'", true),
        (&gke, "disk-type.gke.io/pd-ssd: 'true'", true),
        (&gke, "cloud.google.com/nodepool: a", false),
        (&gke, "cloud.google.com/gke-spot: 'true'", false),
        (&gke, "cloud.google.com/gke-gpu-driver-version: latest", false),
        (&gpu, "cloud.google.com/gke-gpu-driver-version: latest, cloud.google.com/gke-gpu: 'true'", true),
        (&gpu, "cloud.google.com/gke-accelerator: nvidia-h200-141gb", true),
        (&gpu, "cloud.google.com/gke-accelerator: nvidia-l4", false),
        (&tpu, "cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice, cloud.google.com/gke-tpu-topology: 2x2", true),
        (&aks, "kubernetes.azure.com/ebpf-dataplane: cilium, storageprofile: managed", true),
        (&aks, "kubernetes.azure.com/agent-pool: a", false),
        (&aks, "kubernetes.azure.com/scalesetpriority: spot", false),
    ];
    for (inventory, selector, is_placed) in cases {
        let spec = format!("nodeSelector: {{{selector}}}, tolerations: [{{operator: Exists}}]");
        assert_eq!(placed(inventory, &deployment(1, "cpu: 1", &spec)), usize::from(is_placed), "{selector}");
    }
}

#[test]
fn a_label_that_one_pool_states_is_absent_from_the_others() {
    let pools = "pools:
- {name: a, count: 1, provider: gke, instanceType: n2-standard-4}
- {name: b, count: 0, provider: gke, instanceType: n2-standard-4, labels: {sandbox.gke.io/runtime: gvisor}}";
    assert_eq!(placed(pools, &deployment(1, "cpu: 1", "nodeSelector: {sandbox.gke.io/runtime: gvisor}")), 0);
}

#[test]
fn network_devices_follow_from_the_type() {
    let (efa, pod_eni) = ("vpc.amazonaws.com/efa: 1", "vpc.amazonaws.com/pod-eni: 1");
    let address = "vpc.amazonaws.com/PrivateIPv4Address: 1";
    let group = |fields: &str| format!("{EKSCTL}managedNodeGroups: [{{name: a, {fields}}}]");
    let cases = [
        (node_pool_of("m5.24xlarge, m5n.24xlarge"), efa, true),
        (node_pool_of("m5.24xlarge"), efa, false),
        (node_pool_of("t3.2xlarge, m5.2xlarge"), pod_eni, true),
        (pool_of("eks", "t3.large"), pod_eni, false),
        (pool_of("eks", "p4d.24xlarge"), "vpc.amazonaws.com/efa: 5", false),
        (group("instanceType: c5n.18xlarge, efaEnabled: true"), efa, true),
        (group("instanceType: c5n.18xlarge"), efa, false),
        (group("amiFamily: WindowsServer2022CoreContainer"), address, true),
        (node_pool_of("m5.large") + &node_class("{amiSelectorTerms: [{alias: windows2022@latest}]}"), address, true),
        (node_pool_of("m5.large"), address, false),
    ];
    for (inventory, request, is_placed) in cases {
        assert_eq!(placed(&inventory, &deployment(1, request, "")), usize::from(is_placed), "{request} on {inventory}");
    }
}

#[test]
fn bottlerocket_reserves_memory_by_the_configured_max_pods() {
    let reserved_mib = |node: &Value| {
        (node["capacity"]["memory"].as_i64().unwrap() - node["allocatable"]["memory"].as_i64().unwrap()) / MI
    };
    for (alias, family, pods) in [("al2023", "AmazonLinux2023", 29), ("bottlerocket", "Bottlerocket", 110)] {
        let class =
            node_class(&format!("{{amiSelectorTerms: [{{alias: {alias}@latest}}], kubelet: {{maxPods: 110}}}}"));
        let pool = node_pool_of("m5.large").replace("}}, }", "}}, replicas: 1}") + &class;
        let group = format!("{EKSCTL}nodeGroups: [{{name: a, amiFamily: {family}, maxPodsPerNode: 110}}]");
        for inventory in [pool, group] {
            assert_eq!(reserved_mib(&nodes(&inventory)[0]), 11 * pods + 255 + 100, "{inventory}");
        }
    }
}

#[test]
fn an_expression_in_max_pods_sets_no_limit() {
    let pool = node_pool_of("m5.large") + &node_class("{kubelet: {maxPods: 'max_pods * 2'}}");
    assert_eq!(array(&simulate(&pool, &deployment(40, "cpu: 1m", ""))["nodes"]).len(), 1);
}

#[test]
fn karpenter_reads_an_older_key_as_the_current_one() {
    let pool = node_pool("requirements: [{key: beta.kubernetes.io/os, operator: In, values: [windows]}]", "");
    assert_eq!(placed(&pool, &deployment(1, "cpu: 1", "nodeSelector: {kubernetes.io/os: linux}")), 0);
    assert_eq!(placed(&pool, &deployment(1, "cpu: 1", "nodeSelector: {kubernetes.io/os: windows}")), 1);
}

#[test]
fn eksctl_leaves_out_the_types_that_are_denied() {
    let group = "nodeGroups: [{name: a, instanceSelector: {vCPUs: 4, allow: '^[cr]6i[.]', deny: ^c}}]";
    assert_eq!(nodes(&format!("{EKSCTL}{group}"))[0]["labels"]["node.kubernetes.io/instance-type"], "r6i.xlarge");
}

#[test]
fn a_placeholder_in_an_eksctl_zone_leaves_the_zones_unknown() {
    let cluster = format!("{EKSCTL}availabilityZones: ['${{AWS_REGION}}a']\nnodeGroups: [{{name: a}}]");
    assert_eq!(placed(&cluster, &deployment(1, "cpu: 1", &format!("nodeSelector: {{{ZONE}: eu-west-1d}}"))), 1);
}

#[test]
fn a_walk_takes_no_other_tools_file_for_inventory() {
    let scratch = Scratch::new()
        .with("pool.yaml", node_pool("", ""))
        .with("cluster.yaml", format!("{EKSCTL}nodeGroups: [{{name: a}}]"))
        .with("app.yaml", deployment(1, "cpu: 2000", ""));
    assert_eq!(scratch.run("--select fit").code, 0);
    assert_eq!(scratch.run("--select fit --inventory pool.yaml").code, 1);
}

#[test]
fn a_pool_may_have_any_ceiling() {
    assert_eq!(
        nodes("pools: [{name: a, count: {min: 2, max: 99999999999}, allocatable: {cpu: 1, memory: 1Gi}}]").len(),
        2
    );
}

#[test]
fn bad_inventories_are_refused_at_the_place() {
    let pool = |fields: &str| format!("pools:\n- {{{fields}}}\n");
    let sized = |fields: &str| pool(&format!("{fields}, allocatable: {{cpu: 1, memory: 1Gi}}"));
    let group = |fields: &str| format!("{EKSCTL}nodeGroups:\n- {{name: a, {fields}}}\n");
    let cases = [
        pool("name: a, count: 1, provider: eks, instanceType: m5.xlarg"),
        pool("name: a, count: 1, provider: aks, instanceType: n2-standard-4"),
        pool("name: a, count: 1, instanceType: Standard_D4s_v5"),
        sized("name: a, count: 1, spot: true"),
        sized("name: a, count: -1"),
        sized("name: a, count: 1000000000"),
        sized("name: a, count: 1, maxPods: 0"),
        sized("name: my pool, count: 1"),
        sized("name: a, count: 1, labels: {a/b/c: d}"),
        sized("name: a, count: 1, labels: {team: red team}"),
        sized("name: a, count: 1, zones: ['']"),
        "- not an inventory\n".to_owned(),
        EKSCTL.to_owned(),
        group("instanceType: m5.huge"),
        group("minSize: 3, maxSize: 2"),
        group("desiredCapacity: -2"),
        group("taints: [{key: a, effect: Never}]"),
        group("launchTemplate: {id: lt-1}"),
        group("instanceSelector: {allow: '(m5'}"),
        group("kubeletExtraConfig: {kubeReserved: {cpu: vcpus * 30}}"),
        node_pool("requirements: [{key: a, operator: in}]", ""),
        node_pool("requirements: [{key: kubernetes.io/arch, operator: In, values: [x86]}]", ""),
        node_pool("", "").replace("EC2NodeClass", "AKSNodeClass"),
    ];
    let refusals = cases.map(|inventory| {
        let output = Scratch::new().with("nodes.yaml", inventory).run("nodes --inventory nodes.yaml");
        assert!(output.code == 2 && output.stderr.contains("nodes.yaml"), "{output}");
        output.stderr
    });
    snapshot!("inventory-refusals", refusals.join("\n"));
}

#[test]
fn an_inventory_opens_whole_even_where_kubectl_would_stop() {
    let node = |name: &str| json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": {"allocatable": {"cpu": 1}}});
    let text = format!("{}\n{}\n---\n{}\n", node("a"), node("b"), node("c"));
    let output = Scratch::new().with("nodes.txt", text).run("nodes --inventory nodes.txt --format json");
    assert_eq!(crate::support::array(&output.json()["nodes"]).len(), 3);
}
