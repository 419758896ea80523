use rustc_hash::FxHashSet;

use crate::admission::{Namespaces, is_controller_label};
use crate::lint::rules::prelude::*;
use crate::manifest::decode::is_placeholder;
use crate::manifest::{Body, Object, Selector};

pub const RULE: Rule = rule!("pdb-selects-nothing", Disruption, Warning, Bundle(check))
    .replaces(&["pdb-blocks-all-evictions", "pdb-blocks-unhealthy-pods"]);

/// Common custom resources that make no pods.
const PODLESS: [&str; 12] = [
    "Certificate",
    "ClusterIssuer",
    "DestinationRule",
    "ExternalSecret",
    "Gateway",
    "IngressRoute",
    "Issuer",
    "PodMonitor",
    "PrometheusRule",
    "SealedSecret",
    "ServiceMonitor",
    "VirtualService",
];

fn check(model: &Model<'_>, report: &mut Report) {
    let unmatched: Vec<_> = model.checked_budget_scopes().filter(|scope| scope.covered.all.is_empty()).collect();
    if unmatched.is_empty() {
        return;
    }
    let admitted = model.admitted;
    let objects = admitted.bundle.members.iter().map(|member| member.object);
    let open: FxHashSet<_> =
        objects.filter(|o| may_make_unseen_pods(o)).map(|o| o.meta.id.namespace.as_str()).collect();
    let inhabited: FxHashSet<_> = admitted.workloads.iter().map(AdmittedWorkload::namespace).collect();
    for scope in unmatched {
        let (meta, namespace) = (scope.budget.meta, scope.budget.meta.id.namespace.as_str());
        let label = match scope.budget.selector.as_deref() {
            None => "a budget without a selector selects no pod".to_owned(),
            Some(_) if admitted.bundle.may_lack_pods_in(namespace) => continue,
            Some(_) if open.contains(namespace) || !inhabited.contains(namespace) => continue,
            Some(selector)
                if !admitted.select(&Namespaces::only(namespace), &as_written(selector, model)).is_empty() =>
            {
                continue;
            }
            Some(selector) => format!("no pod in `{namespace}` matches `{selector}`"),
        };
        report.add(meta, scope.selector_span(), format!("{meta} protects nothing")).label(label).help(
            "copy the workload's own `selector`. A budget matches the labels of pods, not those of their workload.",
        );
    }
}

/// Without the labels that only a controller or a node sets.
fn as_written(selector: &Selector, model: &Model<'_>) -> Selector {
    let is_added = |key: &str| is_controller_label(key) || model.admitted.is_copied_from_node(key);
    Selector { requirements: selector.requirements.iter().filter(|r| !is_added(&r.key)).cloned().collect() }
}

/// Whether an operator may make pods from it, or give its pods labels of its own.
fn may_make_unseen_pods(object: &Object) -> bool {
    const BUILT_IN: [&str; 8] =
        ["Pod", "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "CronJob"];
    let (group, kind) = (&object.meta.id.group, object.meta.id.kind.as_str());
    match &object.body {
        Body::Other => group.contains('.') && !group.ends_with(".k8s.io") && !PODLESS.contains(&kind),
        Body::Workload(workload) => {
            !BUILT_IN.contains(&kind) || workload.labels.iter().any(|label| is_placeholder(&label.value))
        }
        Body::Partial | Body::Reference(_) => true,
        _ => false,
    }
}
