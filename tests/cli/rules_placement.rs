//! The exemptions and levels of the placement rules that their pages do not show.

use crate::manifests::{HOST, ZONE, workload};
use crate::support::{Scratch, array, text};

const SILENT: &str = "";
const ADVICE: &str = "advice";
const WARNING: &str = "warning";
const ERROR: &str = "error";

const TOLERATION: &str = "tolerations: [{key: tier, value: premium, effect: NoSchedule}]";
const PREMIUM: &str = "count: 1, labels: {tier: premium}, taints: ['tier=premium:NoSchedule']";

fn web(replicas: u32, spec: &str) -> String {
    workload("Deployment", "web", replicas, spec)
}

fn agent(spec: &str) -> String {
    workload("DaemonSet", "agent", 0, spec)
}

fn scaled_to(most: u32) -> String {
    format!(
        "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {{name: web}}\n\
         spec: {{maxReplicas: {most}, scaleTargetRef: {{kind: Deployment, name: web}}}}\n"
    )
}

fn node(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: Node\nmetadata: {{name: {name}}}\nspec: {{{spec}}}\n\
         status: {{allocatable: {{cpu: 4, memory: 14Gi}}}}\n"
    )
}

fn container(fields: &str) -> String {
    format!("containers: [{{name: app, image: app, {fields}}}]")
}

/// Each term as its `matchExpressions`.
fn node_affinity(terms: &[&str]) -> String {
    let terms: Vec<_> = terms.iter().map(|term| format!("{{matchExpressions: [{term}]}}")).collect();
    let required =
        format!("requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{}]}}", terms.join(", "));
    format!("affinity: {{nodeAffinity: {{{required}}}}}")
}

fn selecting(app: &str) -> String {
    format!("labelSelector: {{matchLabels: {{app: {app}}}}}")
}

fn pod_term(side: &str, key: &str, rest: &str) -> String {
    format!(
        "affinity: {{{side}: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: {key}, {rest}}}]}}}}"
    )
}

fn apart(key: &str) -> String {
    pod_term("podAntiAffinity", key, &selecting("web"))
}

fn constraint(key: &str, rest: &str) -> String {
    format!("topologySpreadConstraints: [{{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, topologyKey: {key}, {rest}}}]")
}

fn spread(key: &str, rest: &str) -> String {
    constraint(key, &format!("{}, {rest}", selecting("web")))
}

/// The pools are named `p0`, `p1` and so on.
fn folder(pools: &[&str], manifest: &str) -> Scratch {
    let pool = |(index, rest): (usize, &&str)| {
        let size = if rest.contains("instanceType") { "" } else { "allocatable: {cpu: 4, memory: 14Gi}, " };
        format!("{{name: p{index}, {size}{rest}}}")
    };
    let pools: Vec<_> = pools.iter().enumerate().map(pool).collect();
    Scratch::new().with("podfit.yaml", format!("pools: [{}]", pools.join(", "))).with("app.yaml", manifest)
}

/// Each case is some pools, a manifest, and the levels of the rule's findings.
#[track_caller]
fn check(rule: &str, cases: &[(&[&str], String, &str)]) {
    for (pools, manifest, expected) in cases {
        let folder = folder(pools, manifest);
        let workloads = folder.run("pods --format json").json();
        assert!(array(&workloads["workloads"]).iter().all(|w| w["rejection"].is_null()), "refused: {workloads}");
        let report = folder.run(&format!("check --format json --select {rule}")).json();
        let levels: Vec<_> = array(&report["findings"]).iter().map(|finding| text(&finding["level"])).collect();
        assert_eq!(levels.join(" "), *expected, "on {pools:?}:\n{manifest}\n{report:#}");
    }
}

#[test]
fn toleration_without_selector() {
    let with = |rest: &str| web(1, &format!("{TOLERATION}, {rest}"));
    let tolerating = |fields: &str| web(1, &format!("tolerations: [{{{fields}}}]"));
    check(
        "toleration-without-selector",
        &[
            (&[], with(""), WARNING),
            (&[], with("nodeSelector: {kubernetes.io/os: linux}"), WARNING),
            (&[], with(&node_affinity(&["{key: tier, operator: NotIn, values: [cheap]}"])), WARNING),
            (&[], with(&node_affinity(&["{key: tier, operator: Exists}"])), SILENT),
            (&[], with(&pod_term("podAffinity", HOST, &selecting("db"))), SILENT),
            (&[], with(&container("resources: {limits: {nvidia.com/gpu: 1}}")), SILENT),
            (&[], with("runtimeClassName: gvisor"), SILENT),
            (&[], with("nodeSelector: {tier: '${TIER}'}"), SILENT),
            (&[], agent(TOLERATION), SILENT),
            (&[], tolerating("key: hotspot, operator: Exists"), WARNING),
            (&[], tolerating("key: cloud.google.com/gke-spot, operator: Exists"), SILENT),
            (&[], tolerating("key: node-role.kubernetes.io/control-plane, operator: Exists"), SILENT),
            (&[], tolerating("key: kubernetes.io/arch, value: arm64"), SILENT),
            (&[], tolerating("key: CriticalAddonsOnly, operator: Exists"), SILENT),
            (&[], tolerating("key: node.cilium.io/agent-not-ready, operator: Exists"), SILENT),
            (&[], tolerating("key: tier, operator: Exists, effect: PreferNoSchedule"), SILENT),
            (&["count: 2"], with(""), SILENT),
            (&[PREMIUM], with(""), SILENT),
        ],
    );
}

#[test]
fn tolerates_everything() {
    let blanket = |fields: &str| format!("tolerations: [{{operator: Exists, {fields}}}]");
    check(
        "tolerates-everything",
        &[
            (&[], web(1, &blanket("effect: NoSchedule")), WARNING),
            (&[], web(1, &blanket("effect: NoExecute")), WARNING),
            (&[], web(1, &blanket("effect: NoExecute, tolerationSeconds: 60")), ADVICE),
            (&[], web(1, &(blanket("") + ", priorityClassName: system-cluster-critical")), ADVICE),
            (&[], web(1, &blanket("effect: PreferNoSchedule")), SILENT),
            (&[], web(0, &blanket("")), SILENT),
            (&[], agent(&blanket("")), SILENT),
        ],
    );
}

#[test]
fn no_node_matches_selector() {
    let class = "---\napiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: kata}\nhandler: kata\n\
                 scheduling: {nodeSelector: {kata: 'yes'}}\n";
    let (ssd, gpu) = ("count: 1, labels: {disk: ssd}", "count: 1, labels: {gpu: a10}");
    check(
        "no-node-matches-selector",
        &[
            (&[ssd, gpu], web(1, "nodeSelector: {disk: ssd, gpu: a10}"), ERROR),
            (&[ssd], web(1, &node_affinity(&["{key: disk, operator: DoesNotExist}"])), ERROR),
            (&[ssd], web(1, "runtimeClassName: kata") + class, ERROR),
            (&[ssd], agent("nodeSelector: {gpu: a10}"), ADVICE),
            (&[ssd], web(1, "nodeSelector: {beta.kubernetes.io/os: linux}"), SILENT),
            (&[ssd], web(1, "nodeSelector: {gpu: a10}, schedulerName: volcano"), SILENT),
            (&[ssd, "count: {min: 0, max: 2}, labels: {gpu: a10}"], web(1, "nodeSelector: {gpu: a10}"), SILENT),
            (&[], web(1, "nodeSelector: {gpu: a10}"), SILENT),
        ],
    );
}

#[test]
fn all_matching_nodes_tainted() {
    let gpu = container("resources: {limits: {nvidia.com/gpu: 1}}");
    check(
        "all-matching-nodes-tainted",
        &[
            (&[PREMIUM], web(1, ""), ERROR),
            (&[PREMIUM], web(1, "runtimeClassName: gvisor"), WARNING),
            (&[PREMIUM], web(1, "") + &node("spare", "unschedulable: true"), WARNING),
            (&["count: 1, taints: ['node.kubernetes.io/not-ready:NoSchedule']"], web(1, ""), WARNING),
            (&["count: 1, taints: ['nvidia.com/gpu:NoSchedule']"], web(1, &gpu), WARNING),
            (&["count: 1, taints: ['tier:PreferNoSchedule']"], web(1, ""), SILENT),
            (&[PREMIUM], agent(""), SILENT),
        ],
    );
}

#[test]
fn node_affinity_contradiction() {
    let requiring = |terms: &[&str]| web(1, &node_affinity(terms));
    let between = |low, high| {
        format!("{{key: a, operator: Gt, values: ['{low}']}}, {{key: a, operator: Lt, values: ['{high}']}}")
    };
    let (present, absent) = ("{key: a, operator: Exists}", "{key: a, operator: DoesNotExist}");
    check(
        "node-affinity-contradiction",
        &[
            (&[], requiring(&[""]), ERROR),
            (&[], requiring(&[&format!("{present}, {absent}")]), ERROR),
            (&[], requiring(&[&between(1, 2)]), ERROR),
            (&[], requiring(&["{key: a, operator: Gt, values: [many]}"]), ERROR),
            (&[], web(1, &(node_affinity(&[absent]) + ", nodeSelector: {a: b}")), ERROR),
            (&[], agent(&node_affinity(&[""])), ADVICE),
            (&[], requiring(&[&between(1, 3)]), SILENT),
            (&[], requiring(&["", present]), SILENT),
            (&[], requiring(&[&format!("{absent}, {{key: a, operator: NotIn, values: [b]}}")]), SILENT),
        ],
    );
}

#[test]
fn anti_affinity_exceeds_domains() {
    check(
        "anti-affinity-exceeds-domains",
        &[
            (&["count: 2", PREMIUM], web(3, &apart(HOST)), ERROR),
            (&["count: {min: 0, max: 2}"], web(3, &apart(HOST)), ERROR),
            (&["count: 2"], web(2, &apart(HOST)) + &scaled_to(5), WARNING),
            (&["count: {min: 1, max: 3}"], web(3, &apart(HOST)), SILENT),
            (&["count: 2, zones: [a, b]", "count: 1"], web(5, &apart(ZONE)), SILENT),
            (&["count: 2"], workload("Job", "web", 3, &apart(HOST)), SILENT),
        ],
    );
}

#[test]
fn anti_affinity_no_spare_domain() {
    check(
        "anti-affinity-no-spare-domain",
        &[
            (&["count: 3"], web(3, &apart(HOST)), WARNING),
            (&["count: {min: 3, max: 4}"], web(3, &apart(HOST)), SILENT),
            (&["count: 3"], workload("StatefulSet", "web", 3, &apart(HOST)), SILENT),
            (&["count: 3"], web(4, &apart(HOST)), SILENT),
            (&["count: 1"], web(1, &apart(HOST)), SILENT),
        ],
    );
}

#[test]
fn anti_affinity_ineffective() {
    let avoiding = |rest: &str| pod_term("podAntiAffinity", HOST, rest);
    check(
        "anti-affinity-ineffective",
        &[
            (&[], web(2, &avoiding("")), WARNING),
            (&[], web(1, &avoiding("")) + &scaled_to(3), WARNING),
            (&[], web(1, &avoiding("")), SILENT),
            (&[], web(2, &avoiding(&selecting("db"))) + &workload("Deployment", "db", 1, ""), SILENT),
            (&[], web(2, &avoiding(&(selecting("db") + ", namespaces: [data]"))), SILENT),
            (&[], web(2, &avoiding("labelSelector: {matchLabels: {role: db}}")), SILENT),
            (&[], web(2, &avoiding("labelSelector: {}, mismatchLabelKeys: [app]")), SILENT),
        ],
    );
}

#[test]
fn spread_key_missing() {
    check(
        "spread-key-missing",
        &[
            (&["count: 2"], web(1, &spread(ZONE, "")), ERROR),
            (&["count: 2", "count: 1, zones: [a]"], web(1, &spread(ZONE, "")), ADVICE),
            (&["count: 2"], web(1, &spread(ZONE, "").replace("DoNotSchedule", "ScheduleAnyway")), SILENT),
            (&[PREMIUM], web(1, &spread(ZONE, "")), SILENT),
        ],
    );
}

#[test]
fn spread_counts_unusable_domain() {
    let ssd = "count: 2, labels: {disk: ssd}";
    let on_ssd = |rest: &str| web(3, &(spread(HOST, rest) + ", nodeSelector: {disk: ssd}"));
    check(
        "spread-counts-unusable-domain",
        &[
            (&[ssd, "count: 1"], on_ssd("nodeAffinityPolicy: Ignore"), ERROR),
            (&[ssd], web(3, &spread(HOST, "")) + &node("spare", "unschedulable: true"), WARNING),
            (&[ssd, PREMIUM], web(2, &spread(HOST, "")) + &scaled_to(5), WARNING),
            (&[ssd, PREMIUM], web(2, &spread(HOST, "")), SILENT),
            (&[ssd, PREMIUM], on_ssd(""), SILENT),
            (&["count: {min: 1, max: 3}", PREMIUM], web(3, &spread(HOST, "")), SILENT),
            (&[ssd, &PREMIUM.replace("count: 1", "count: {min: 0, max: 1}")], web(3, &spread(HOST, "")), SILENT),
        ],
    );
}

#[test]
fn spread_blocks_failover() {
    check(
        "spread-blocks-failover",
        &[
            (&["count: 3, zones: [a, b, c]"], web(3, &spread(ZONE, "")), WARNING),
            (&["count: 3"], web(3, &spread(HOST, "nodeTaintsPolicy: Honor, minDomains: 3")), WARNING),
            (&["count: 6, zones: [a, b, c]"], web(3, &spread(ZONE, "")), SILENT),
            (&["count: 3"], web(2, &spread(HOST, "")), SILENT),
            (&["count: {min: 3, max: 4}"], web(3, &spread(HOST, "")), SILENT),
            (&["count: 3"], workload("StatefulSet", "web", 3, &spread(HOST, "")), SILENT),
        ],
    );
}

#[test]
fn spread_selector_mismatch() {
    check(
        "spread-selector-mismatch",
        &[
            (&[], web(2, &constraint(HOST, "")), WARNING),
            (&[], web(2, &constraint(HOST, "labelSelector: {}")), WARNING),
            (&[], web(2, &constraint(HOST, &selecting("db"))) + &workload("Deployment", "db", 1, ""), ADVICE),
            (&[], web(2, &constraint(HOST, "labelSelector: {}, matchLabelKeys: [pod-template-hash]")), SILENT),
        ],
    );
}

#[test]
fn pod_affinity_unsatisfiable() {
    let needing =
        |name: &str, other: &str| workload("Deployment", name, 1, &pod_term("podAffinity", HOST, &selecting(other)));
    check(
        "pod-affinity-unsatisfiable",
        &[
            (&["count: 1"], web(1, &pod_term("podAffinity", ZONE, &selecting("web"))), ERROR),
            (&[], web(1, &pod_term("podAffinity", HOST, "")), ERROR),
            (&[], needing("a", "b") + &needing("b", "absent"), WARNING),
            (&[], needing("a", "b") + &needing("b", "a") + &needing("c", "a"), "warning warning"),
            (&[], needing("a", "b") + &needing("b", "c") + &needing("c", "c"), SILENT),
            (&[], web(1, &pod_term("podAffinity", HOST, &(selecting("db") + ", namespaces: [data]"))), SILENT),
        ],
    );
    let complete = folder(&[], &needing("a", "absent")).run("check --complete --format json --select placement").json();
    assert_eq!(complete["findings"][0]["level"], ERROR);
}

#[test]
fn host_port_limits_replicas() {
    let port = |rest: &str| container(&format!("ports: [{{containerPort: 80, hostPort: 80, {rest}}}]"));
    check(
        "host-port-limits-replicas",
        &[
            (&["count: 2"], web(3, &(container("ports: [{containerPort: 80}]") + ", hostNetwork: true")), ERROR),
            (&["count: 2"], web(1, &port("")) + &agent(&port("")), ERROR),
            (&["count: 2"], web(2, &port("")) + &scaled_to(3), WARNING),
            (&["count: 2"], web(2, &port("")) + &agent(&port("protocol: UDP")), SILENT),
            (&["count: 2"], web(2, &port("hostIP: 10.0.0.1")) + &agent(&port("hostIP: 10.0.0.2")), SILENT),
            (&["count: {min: 1, max: 3}"], web(3, &port("")), SILENT),
            (&["count: 2"], workload("Job", "web", 3, &port("")), SILENT),
        ],
    );
}

#[test]
fn node_name_pinned() {
    let asking = |cpu: u32| container(&format!("resources: {{requests: {{cpu: {cpu}}}}}")) + ", nodeName: p0-1";
    let pod =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {nodeName: p0-1, containers: [{name: a, image: a}]}\n";
    check(
        "node-name-pinned",
        &[
            (&["count: 1"], web(1, "nodeName: gone"), ERROR),
            (&["count: 1"], web(1, &asking(5)), ERROR),
            (&["count: 1"], web(2, &asking(3)), ERROR),
            (&["count: 1"], web(1, "nodeName: p0-1, nodeSelector: {disk: ssd}"), ERROR),
            (&["count: {min: 1, max: 2}"], web(1, "nodeName: p0-2"), WARNING),
            (&[PREMIUM], web(1, "nodeName: p0-1"), WARNING),
            (&[], pod.to_owned(), WARNING),
            (&[], format!("{pod}status: {{phase: Running}}"), SILENT),
            (&[], agent("nodeName: p0-1"), SILENT),
        ],
    );
}

#[test]
fn replicas_not_spread() {
    let in_zone = web(2, &(spread(HOST, "") + &format!(", nodeSelector: {{{ZONE}: a}}")));
    check(
        "replicas-not-spread",
        &[
            (&["count: 4, zones: [a, b]"], in_zone.clone(), ADVICE),
            (&["count: 1", PREMIUM], web(2, &spread(HOST, "")), ADVICE),
            (&["count: 4, zones: [a]"], in_zone, SILENT),
            (&["count: 1"], web(2, ""), SILENT),
            (&[], web(2, &apart(HOST)), SILENT),
            (&[], web(2, &container("ports: [{containerPort: 80, hostPort: 80}]")), SILENT),
            (&[], web(1, ""), SILENT),
        ],
    );
}

#[test]
fn deprecated_node_label() {
    let role = |name: &str, operator: &str| format!("{{key: node-role.kubernetes.io/{name}, operator: {operator}}}");
    let old_zone = "failure-domain.beta.kubernetes.io/zone";
    check(
        "deprecated-node-label",
        &[
            (&[], web(1, &apart(old_zone)), WARNING),
            (&[], web(1, &node_affinity(&[&role("master", "Exists")])), WARNING),
            (&[], web(1, "nodeSelector: {beta.kubernetes.io/os: linux}"), ADVICE),
            (&[], web(1, &node_affinity(&[&role("master", "Exists"), &role("control-plane", "Exists")])), SILENT),
            (&[], web(1, &node_affinity(&[&role("master", "DoesNotExist")])), SILENT),
            (&[&format!("count: 1, labels: {{{old_zone}: a}}")], web(1, &apart(old_zone)), SILENT),
        ],
    );
}

#[test]
fn preference_matches_nothing() {
    let soft = web(2, &spread(ZONE, "").replace("DoNotSchedule", "ScheduleAnyway"));
    check(
        "preference-matches-nothing",
        &[(&["count: 2"], soft.clone(), ADVICE), (&["count: 2", "count: {min: 0, max: 1}, zones: [a]"], soft, SILENT)],
    );
}

#[test]
fn not_scheduled_by_default() {
    check(
        "not-scheduled-by-default",
        &[
            (&[], web(1, "schedulingGates: [{name: example.com/quota}]"), ADVICE),
            (&[], web(1, "schedulerName: default-scheduler"), SILENT),
        ],
    );
}

#[test]
fn one_cause_gives_one_finding() {
    let impossible = node_affinity(&["{key: a, operator: Exists}, {key: a, operator: DoesNotExist}"]);
    let cases = [
        (web(1, &impossible), "node-affinity-contradiction"),
        (web(3, &apart(HOST)), "anti-affinity-exceeds-domains"),
        (web(2, &apart(HOST)), "anti-affinity-no-spare-domain"),
        (web(3, &spread(HOST, "")), "spread-counts-unusable-domain"),
        (web(2, &spread(HOST, "")), "spread-blocks-failover"),
        (web(2, &spread(ZONE, "")), "spread-key-missing"),
    ];
    for (manifest, rule) in cases {
        assert_eq!(
            folder(&["count: 2", PREMIUM], &manifest).run("check --format json --select placement,fit").rules(),
            [rule]
        );
    }
}

#[test]
fn estimated_nodes_may_have_labels_that_the_inventory_does_not_show() {
    let eks = "count: 2, provider: eks, instanceType: m5.xlarge";
    check(
        "no-node-matches-selector",
        &[
            (&[eks], web(1, "nodeSelector: {topology.k8s.aws/zone-id: use1-az1}"), SILENT),
            (&[eks], web(1, "nodeSelector: {node.kubernetes.io/lifecycle: normal}"), WARNING),
            (&[eks], web(1, "nodeSelector: {disk: ssd}"), ERROR),
        ],
    );
    check("spread-key-missing", &[(&[eks], web(1, &spread("topology.k8s.aws/zone-id", "")), WARNING)]);
    check("anti-affinity-ineffective", &[(&[eks], web(2, &apart("topology.k8s.aws/zone-id")), SILENT)]);
}

#[test]
fn a_selector_is_suggested_only_where_one_label_marks_the_tainted_nodes() {
    let gold = PREMIUM.replace("premium", "gold");
    let suggests = |pools: &[&str]| {
        let folder = folder(pools, &web(1, "tolerations: [{key: tier, operator: Exists}]"));
        let report = folder.run("check --format json --select toleration-without-selector").json();
        text(&report["findings"][0]["help"]).contains("nodeSelector: {tier:")
    };
    assert!(suggests(&["count: 1", PREMIUM]));
    assert!(!suggests(&["count: 1", PREMIUM, &gold]));
    assert!(!suggests(&["count: 1, labels: {tier: premium}", PREMIUM]));
}
