//! The near misses of the rules on Jobs, agents and autoscalers.

use serde_json::json;

use crate::manifests::{class, object, project, requesting, workload};
use crate::support::{Scratch, columns};

/// How many findings the rule makes.
fn count(rule: &str, config: &str, objects: &[String]) -> usize {
    let folder = project(config, objects);
    folder.run(&format!("--format json --advice --select {rule}")).rules().len()
}

/// Each pool is given by its count, and then its further entries.
fn pools(each: &[&str]) -> String {
    let pool = |(index, pool)| format!("  - {{name: p{index}, allocatable: {{cpu: 4, memory: 8Gi}}, count: {pool}}}\n");
    format!("pools:\n{}", each.iter().enumerate().map(pool).collect::<String>())
}

fn annotated(workload: &str, annotations: &str) -> String {
    workload.replace("{metadata: {labels:", &format!("{{metadata: {{annotations: {{{annotations}}}, labels:"))
}

#[test]
fn a_job_is_stuck_only_behind_pods_that_stay() {
    let job = |name, pod| requesting("Job", name, 1, "cpu: 3", pod);
    let web = requesting("Deployment", "web", 1, "cpu: 3", "");
    let cases = [
        ("1", vec![web.clone(), job("a", "")], 1),
        (
            "1",
            vec![web.clone(), job("a", "").replace("{name: a}", "{name: a, annotations: {helm.sh/hook: pre-install}}")],
            0,
        ),
        ("1", vec![job("a", ""), job("b", "")], 0),
        ("1", vec![requesting("Job", "a", 5, "cpu: 3", "")], 0),
        ("{min: 1, max: 2}", vec![web.clone(), job("a", "")], 0),
        ("1", vec![web.clone(), job("a", "").replace("parallelism", "suspend: true, parallelism")], 0),
        (
            "1",
            vec![web.clone(), job("a", "").replace("{name: a}", "{name: a, annotations: {helm.sh/hook: pre-upgrade}}")],
            1,
        ),
        (
            "1",
            vec![
                web,
                class("high", 10, ""),
                job("a", "priorityClassName: high,")
                    .replace("{name: a}", "{name: a, annotations: {helm.sh/hook: pre-upgrade}}"),
            ],
            0,
        ),
    ];
    for (nodes, objects, expected) in cases {
        assert_eq!(count("job-cannot-be-placed", &pools(&[nodes]), &objects), expected, "{nodes} {objects:?}");
    }
    assert_eq!(count("fit", &pools(&["1"]), &[requesting("Job", "a", 1, "cpu: 9", "")]), 1);
}

#[test]
fn only_a_selector_or_a_taint_chooses_the_operating_system() {
    let windows = "1, labels: {kubernetes.io/os: windows}";
    let both = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: \
        [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}";
    let tainted = format!("{windows}, taints: ['os=windows:NoSchedule']");
    for (pool, pod, expected) in [
        (windows, "os: {name: linux}", 1),
        (windows, "nodeSelector: {kubernetes.io/os: windows}", 0),
        (windows, "runtimeClassName: unseen", 0),
        (windows, both, 0),
        (&tainted, "", 0),
        (&tainted, "tolerations: [{operator: Exists}]", 1),
    ] {
        let agent = [workload("DaemonSet", "agent", 1, pod)];
        assert_eq!(count("os-not-selected", &pools(&["1", pool]), &agent), expected, "{pool} {pod}");
    }
}

#[test]
fn an_agent_is_missed_only_where_workloads_run() {
    let by_name = |key: &str| format!("tolerations: [{{key: {key}, operator: Exists}}]");
    for (key, resident, agent, expected) in [
        ("gpu", by_name("gpu"), "", 1),
        ("gpu", "nodeSelector: {own: pool}, tolerations: [{operator: Exists}]".to_owned(), "", 1),
        ("gpu", String::new(), "", 0),
        ("gpu", by_name("gpu"), "nodeSelector: {other: pool}", 0),
        ("kubernetes.io/arch", by_name("kubernetes.io/arch"), "", 0),
        ("node-role.kubernetes.io/control-plane", by_name("node-role.kubernetes.io/control-plane"), "", 0),
        ("virtual-kubelet.io/provider", by_name("virtual-kubelet.io/provider"), "", 0),
        ("node.cilium.io/agent-not-ready", by_name("node.cilium.io/agent-not-ready"), "", 0),
    ] {
        let tainted = format!("1, labels: {{own: pool}}, taints: ['{key}:NoSchedule']");
        let config = pools(&["1, labels: {other: pool}", &tainted]);
        let objects = [workload("Deployment", "web", 1, &resident), workload("DaemonSet", "agent", 1, agent)];
        assert_eq!(count("daemonset-skips-tainted-nodes", &config, &objects), expected, "{key} {resident} {agent}");
    }
}

#[test]
fn replicas_fight_only_an_autoscaler_that_has_a_say() {
    let scaled = |range: &str| {
        let spec = format!("spec: {{scaleTargetRef: {{kind: Deployment, name: web}}, {range}}}");
        object("autoscaling/v2", "HorizontalPodAutoscaler", "web", &spec)
    };
    let ignoring = |entry: &str| {
        object("argoproj.io/v1alpha1", "Application", "shop", &format!("spec: {{ignoreDifferences: [{{{entry}}}]}}"))
    };
    let settings =
        "data: {resource.customizations.ignoreDifferences.apps_Deployment: 'jsonPointers: [/spec/replicas]'}";
    let (web, wide) = (workload("Deployment", "web", 2, ""), scaled("maxReplicas: 5"));
    let cases = [
        (
            vec![web.clone(), object("keda.sh/v1alpha1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}}")],
            1,
        ),
        (vec![web.clone(), scaled("minReplicas: 2, maxReplicas: 2")], 0),
        (vec![workload("Deployment", "web", 1, ""), scaled("minReplicas: 0, maxReplicas: 1")], 0),
        (vec![workload("Deployment", "web", 0, ""), wide.clone()], 0),
        (vec![web.replace("{name: web}", "{name: web, uid: u}"), wide.clone()], 0),
        (vec![web.clone(), wide.clone(), ignoring("kind: Deployment, jsonPointers: [/spec/replicas]")], 0),
        (vec![web.clone(), wide.clone(), ignoring("kind: '*', managedFieldsManagers: [kube-controller-manager]")], 0),
        (vec![web.clone(), wide.clone(), ignoring("kind: Deployment, name: db, jsonPointers: [/spec/replicas]")], 1),
        (vec![web.clone(), wide.clone(), ignoring("kind: Deployment, jsonPointers: [/metadata]")], 1),
        (vec![web, wide, object("v1", "ConfigMap", "argocd-cm", settings)], 0),
    ];
    for (objects, expected) in cases {
        assert_eq!(count("replicas-fight-autoscaler", "", &objects), expected, "{}", objects.concat());
    }
}

#[test]
fn each_autoscaler_has_its_own_reasons_to_keep_a_node() {
    let web = |pod| workload("Deployment", "web", 2, pod);
    let (disk, memory) = ("volumes: [{name: v, emptyDir: {}}]", "volumes: [{name: v, emptyDir: {medium: Memory}}]");
    let autoscaler = |flag: &str| {
        workload(
            "Deployment",
            "ca",
            1,
            &format!("containers: [{{name: a, image: k/cluster-autoscaler, args: [{flag}]}}]"),
        )
    };
    let pinned = annotated(&web(""), "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'");
    let undisrupted = annotated(&web(""), "karpenter.sh/do-not-disrupt: 'true'");
    let (fixed, growing) = (pools(&["2"]), pools(&["{min: 1, max: 3}"]));
    let karpenter = pools(&["{min: 1, max: 3}, labels: {karpenter.sh/nodepool: p0}"]);
    let cases = [
        ("", vec![web(disk)], 0),
        ("", vec![web(disk), autoscaler("")], 1),
        ("", vec![web(disk), autoscaler("--skip-nodes-with-local-storage=false")], 0),
        ("", vec![web(memory), autoscaler("")], 0),
        ("", vec![pinned.clone()], 1),
        ("", vec![annotated(&web(""), "karpenter.sh/do-not-disrupt: 30m")], 0),
        (&growing, vec![web(disk)], 1),
        (&karpenter, vec![web(disk)], 0),
        (&karpenter, vec![pinned.clone()], 0),
        (&karpenter, vec![undisrupted.clone()], 1),
        (&fixed, vec![undisrupted], 0),
        (&fixed, vec![pinned], 0),
    ];
    for (config, objects, expected) in cases {
        assert_eq!(count("blocks-scale-down", config, &objects), expected, "{config}{}", objects.concat());
    }
}

#[test]
fn a_guard_counts_only_on_the_pods() {
    let guard = "karpenter.sh/do-not-disrupt: 'true'";
    let job = workload("Job", "a", 1, "").replace("{name: a}", &format!("{{name: a, annotations: {{{guard}}}}}"));
    assert_eq!(count("eviction-guard-ineffective", "", &[annotated(&job, guard)]), 0);
    assert_eq!(count("eviction-guard-ineffective", "", &[job]), 1);
    let retired = annotated(&workload("Job", "a", 1, ""), "karpenter.sh/do-not-evict: 'true'");
    let provisioner = object("karpenter.sh/v1alpha5", "Provisioner", "default", "");
    assert_eq!(count("eviction-guard-ineffective", "", &[retired, provisioner]), 0);
}

#[test]
fn runs_pile_up_unless_something_ends_them() {
    for (cron, job, expected) in [
        ("startingDeadlineSeconds: 60,", "", 1),
        ("concurrencyPolicy: Allow,", "", 1),
        ("concurrencyPolicy: Replace,", "", 0),
        ("suspend: true,", "", 0),
        ("", "activeDeadlineSeconds: 60,", 0),
    ] {
        let template = "template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}";
        let spec = format!("spec: {{schedule: '@hourly', {cron} jobTemplate: {{spec: {{{job} {template}}}}}}}");
        assert_eq!(count("cronjob-runs-pile-up", "", &[object("batch/v1", "CronJob", "a", &spec)]), expected, "{spec}");
    }
}

#[test]
fn a_vertical_autoscaler_is_judged_on_what_it_controls() {
    let policy = |fields: &str| format!("resourcePolicy: {{containerPolicies: [{{{fields}}}]}}");
    let range = object("v1", "LimitRange", "r", "spec: {limits: [{type: Container, max: {cpu: 1, memory: 1Gi}}]}");
    for (spec, beside, expected) in [
        (String::new(), "", 1),
        (String::new(), &range, 0),
        ("updatePolicy: {updateMode: 'Off'}".to_owned(), "", 0),
        (policy("containerName: '*', mode: 'Off'"), "", 0),
        (policy("containerName: app, controlledResources: [memory], maxAllowed: {memory: 1Gi}"), "", 0),
        (policy("containerName: app, maxAllowed: {memory: 1Gi}"), "", 1),
        (policy("containerName: other, maxAllowed: {cpu: 1, memory: 1Gi}"), "", 1),
        (policy("containerName: app, maxAllowed: {cpu: $CPU, memory: 1Gi}"), "", 0),
    ] {
        let spec = format!("spec: {{targetRef: {{kind: Deployment, name: web}}, {spec}}}");
        let autoscaler = object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "web", &spec);
        let objects = [workload("Deployment", "web", 1, ""), autoscaler, beside.to_owned()];
        assert_eq!(count("vpa-unbounded", "", &objects), expected, "{spec}");
    }
}

#[test]
fn a_volume_is_held_to_the_sum_of_the_storage_limits() {
    let container =
        |name: &str| format!("{{name: {name}, image: a, resources: {{limits: {{ephemeral-storage: 1Gi}}}}}}");
    for (volume, expected) in [("sizeLimit: 3Gi", 1), ("sizeLimit: 2Gi", 0), ("sizeLimit: 3Gi, medium: Memory", 0)] {
        let pod = format!(
            "volumes: [{{name: v, emptyDir: {{{volume}}}}}], containers: [{}, {}]",
            container("a"),
            container("b")
        );
        assert_eq!(count("emptydir-above-storage-limit", "", &[workload("Pod", "a", 1, &pod)]), expected, "{volume}");
    }
}

#[test]
fn memcached_is_told_its_size_in_several_ways() {
    for (fields, expected) in [
        ("image: memcached, args: ['-m', '2048']", 1),
        ("image: memcached, args: [-m2048]", 1),
        ("image: own, command: [/usr/bin/memcached, --memory-limit=2048]", 1),
        ("image: memcached, command: [sh, -c, 'exec memcached -m 2048 -v']", 1),
        ("image: bitnami/memcached, env: [{name: MEMCACHED_CACHE_SIZE, value: '2048'}]", 1),
        ("image: memcached, args: ['-m 2048', '-m 512']", 0),
        ("image: memcached, args: ['-m $(SIZE)']", 0),
        ("image: memcached-exporter, args: ['-m 2048']", 0),
    ] {
        let pod = format!("containers: [{{name: a, {fields}, resources: {{limits: {{memory: 1Gi}}}}}}]");
        assert_eq!(count("heap-above-memory-limit", "", &[workload("Pod", "a", 1, &pod)]), expected, "{fields}");
    }
}

#[test]
fn an_application_excuses_only_what_it_applies() {
    let scaled = |name: &str| {
        let spec = format!("spec: {{scaleTargetRef: {{kind: Deployment, name: {name}}}, maxReplicas: 5}}");
        workload("Deployment", name, 2, "") + &object("autoscaling/v2", "HorizontalPodAutoscaler", name, &spec)
    };
    let application = |name: &str, ignored: &str| {
        let source = format!("source: {{repoURL: 'https://git.example/shop.git', path: {name}}}");
        object("argoproj.io/v1alpha1", "Application", name, &format!("spec: {{{source}, {ignored}}}"))
    };
    let ignored = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]";
    let mut folder = Scratch::new().with("apps.yaml", application("excused", ignored) + &application("other", ""));
    for name in ["excused", "other", "loose"] {
        folder = folder.with(&format!("{name}/all.yaml"), scaled(name));
    }
    let report = folder.run("--format json --select replicas-fight-autoscaler").json();
    assert_eq!(columns(&report["findings"], "file"), json!([["loose/all.yaml"], ["other/all.yaml"]]));
}

#[test]
fn replicas_fight_nothing_that_is_paused_or_applied_once() {
    for (own, scaler, expected) in [
        ("annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}", "", 0),
        ("labels: {kustomize.toolkit.fluxcd.io/ssa: ignore}", "", 0),
        ("annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}", "", 0),
        ("annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}", "", 1),
        ("", "kustomize.toolkit.fluxcd.io/ssa: IfNotPresent", 1),
        ("", "autoscaling.keda.sh/paused: 'true'", 0),
        ("", "autoscaling.keda.sh/paused-replicas: '2'", 0),
        ("", "autoscaling.keda.sh/paused: 'false'", 1),
    ] {
        let web = workload("Deployment", "web", 2, "").replace("{name: web}", &format!("{{name: web, {own}}}"));
        let name = format!("web, annotations: {{{scaler}}}");
        let scaled = object("keda.sh/v1alpha1", "ScaledObject", &name, "spec: {scaleTargetRef: {name: web}}");
        assert_eq!(count("replicas-fight-autoscaler", "", &[web, scaled]), expected, "{own} / {scaler}");
    }
}

#[test]
fn a_guard_counts_only_as_an_annotation() {
    for guard in ["karpenter.sh/do-not-disrupt: 'true'", "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'"] {
        let job = workload("Job", "a", 1, "").replace("{labels: {", &format!("{{labels: {{{guard}, "));
        assert_eq!(count("eviction-guard-ineffective", "", &[annotated(&job, guard)]), 0, "{guard}");
        assert_eq!(count("eviction-guard-ineffective", "", &[job]), 1, "{guard}");
    }
}
