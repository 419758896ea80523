//! The exemptions of the rules on budgets, rollouts and failover.

use crate::manifests::{class, object, project, requesting, workload};

const POOL: &str = "pools: [{name: a, count: 1, allocatable: {cpu: 1, memory: 1Gi}}]\n";

fn found(config: &str, objects: &[String]) -> Vec<String> {
    let folder = project(config, objects);
    folder.run("--format json --select disruption").rules()
}

fn budget(amount: &str, selector: &str) -> String {
    object("policy/v1", "PodDisruptionBudget", "web", &format!("spec: {{{amount}, selector: {selector}}}"))
}

#[test]
fn a_budget_is_judged_on_all_the_pods_that_stay() {
    let web = |kind, replicas| workload(kind, "web", replicas, "");
    let scaled = "spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 1, maxReplicas: 5}";
    let (one, own) = ("minAvailable: 1", "{matchLabels: {app: web}}");
    let cases: [(&[String], &[&str]); 9] = [
        (&[web("Deployment", 1), workload("StatefulSet", "db", 1, ""), budget(one, "{}")], &[]),
        (&[web("Deployment", 0), budget(one, own)], &[]),
        (&[web("DaemonSet", 1), budget(one, own)], &[]),
        (&[budget(one, own)], &[]),
        (&[budget("maxUnavailable: 0", own)], &["pdb-blocks-all-evictions"]),
        (&[web("Deployment", 3), budget("minAvailable: 66%", own)], &[]),
        (
            &[
                web("Deployment", 3),
                object("autoscaling/v2", "HorizontalPodAutoscaler", "web", scaled),
                budget(one, own),
            ],
            &["replicas-fight-autoscaler", "pdb-blocks-all-evictions"],
        ),
        (
            &[web("Deployment", 2), budget(one, "{matchLabels: {app: db}}"), object("x.io/v1", "Database", "db", "")],
            &[],
        ),
        (&[web("StatefulSet", 2), budget(one, "{matchLabels: {statefulset.kubernetes.io/pod-name: web-0}}")], &[]),
    ];
    for (objects, expected) in cases {
        assert_eq!(found("", objects), expected, "{}", objects.concat());
    }
}

#[test]
fn only_a_pod_that_would_be_replaced_may_not_tolerate_a_dead_node_for_ever() {
    let toleration = "tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]";
    for (kind, count) in [("Deployment", 1), ("StatefulSet", 0), ("DaemonSet", 0)] {
        assert_eq!(found("", &[workload(kind, "web", 1, toleration)]).len(), count, "{kind}");
    }
}

#[test]
fn a_rollout_that_finds_room_is_no_deadlock() {
    let large = |pod: &str| requesting("Deployment", "web", 1, "cpu: 600m", pod);
    assert_eq!(found(POOL, &[large("")]), ["rollout-deadlock"]);
    assert!(found(&POOL.replace("count: 1", "count: {min: 1, max: 2}"), &[large("")]).is_empty());
    assert!(found(POOL, &[large("").replace("replicas: 1", "strategy: {type: Recreate}")]).is_empty());
    assert!(found(POOL, &[class("spare", -1, ""), large("priorityClassName: spare,")]).is_empty());
}
