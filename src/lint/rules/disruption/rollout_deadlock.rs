use crate::disruption::{Progress, Rollout};
use crate::lint::rules::prelude::*;
use crate::manifest::RollingUpdate;
use crate::scheduler::{FilterReason, FitError};

pub const RULE: Rule = rule!("rollout-deadlock", Disruption, Warning, Workload(check)).nodes(Nodes::Helpful);

fn check<'a>(workload: &'a AdmittedWorkload<'a>, model: &Model<'a>, report: &mut Report) {
    match workload.written.controller {
        Controller::Deployment(Some(update)) => check_deployment(workload, update, model, report),
        Controller::DaemonSet(Some(update)) => check_daemon_set(workload, update, report),
        _ => {}
    }
}

fn check_deployment(workload: &AdmittedWorkload<'_>, update: RollingUpdate, model: &Model<'_>, report: &mut Report) {
    let Some(Rollout { pace: Some(pace), progress: Progress::Pending(why), .. }) = model.rollout(workload) else {
        return;
    };
    let Some(error) = why.fit_error() else { return };
    if pace.unavailable > 0 || workload.only_holds_room() {
        return;
    }
    let (span, label, cure) = obstacle(workload, error);
    let rounding = match update.max_unavailable {
        Some(written) if written.is_zero() => (written.span, "and no old pod may go first".to_owned()),
        Some(written) => (written.span, format!("and {written} rounds down to 0, so no old pod may go first")),
        None => {
            let span = workload.scale_span();
            (span, "the default `maxUnavailable` of 25% rounds down to 0, so no old pod may go first".to_owned())
        }
    };
    report
        .add(workload.meta, span, format!("the first update of {workload} will hang, with its new pod Pending"))
        .label(label)
        .also_each([rounding])
        .help(format!("set `strategy.rollingUpdate.maxUnavailable: 1`, or {cure}"));
}

/// What keeps the surge pod off the nodes that it could otherwise use, and the other way to cure that.
fn obstacle(workload: &AdmittedWorkload<'_>, error: &FitError) -> (Span, String, &'static str) {
    const ADD_A_NODE: &str = "add a node";
    let spec: &PodSpec = &workload.pod.spec;
    let repelled = &spec.pod_anti_affinity.required;
    let request = error.shortages().find_map(|name| workload.pod.size.as_ref()?.requests.get(name));
    if error.has(FilterReason::PodAntiAffinity) && !repelled.is_empty() {
        let cure = "add `matchLabelKeys: [pod-template-hash]` to the term";
        (repelled.span, "the old pods repel the new one from every node".into(), cure)
    } else if error.has(FilterReason::HostPortTaken)
        && let Some(port) = spec.host_ports().next()
    {
        (port.span, format!("host port {} is taken on every node", port.number), ADD_A_NODE)
    } else if let Some(spread) = spec.spread.iter().find(|spread| spread.is_hard() && error.has(FilterReason::MaxSkew))
    {
        (spread.when_unsatisfiable.span, "one more pod fits nowhere within this skew".into(), ADD_A_NODE)
    } else if let Some(request) = request {
        (request.span(), format!("no node has {request} of {} to spare for one more pod", request.name), ADD_A_NODE)
    } else {
        (workload.meta.span, format!("for one more pod, {error}"), ADD_A_NODE)
    }
}

fn check_daemon_set(workload: &AdmittedWorkload<'_>, update: RollingUpdate, report: &mut Report) {
    let port = workload.running().and_then(|pod| pod.spec.host_ports().next());
    if let Some((surge, port)) = update.max_surge.filter(|surge| !surge.is_zero()).zip(port) {
        let message = format!("the first update of {workload} will hang, with its new pod Pending");
        report
            .add(workload.meta, surge.span, message)
            .label("the new pod must start beside the old one")
            .also(port.span, format!("which holds host port {}", port.number))
            .help("set `maxSurge: 0` and `maxUnavailable: 1`");
    }
}
