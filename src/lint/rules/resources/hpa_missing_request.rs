use crate::admission::{Pod, Size};
use crate::lint::rules::injected::sizing_help;
use crate::lint::rules::prelude::*;
use crate::manifest::{Side, UtilizationMetric};

pub const RULE: Rule =
    rule!("hpa-missing-request", Resources, Warning, Workload(check)).replaces(&["cpu-request-missing"]);

fn check(workload: &AdmittedWorkload<'_>, _: &Model<'_>, report: &mut Report) {
    let (Some((pod, size)), Some(autoscaler)) = (workload.sized(), workload.scale.autoscaler) else { return };
    let metrics = autoscaler.utilization.iter().map(|metric| (&metric.resource, spoilers(metric, pod, size)));
    let broken: Vec<_> = metrics.filter(|(_, containers)| !containers.is_empty()).collect();
    let Some((name, _)) = broken.first() else { return };
    let places = broken.iter().flat_map(|(name, containers)| {
        containers.iter().map(move |container| (container.resources_span(), format!("{container} requests no {name}")))
    });
    let targets = broken.iter().map(|(name, _)| (name.span, format!("{name} is measured as a share of the request")));
    let message = || format!("autoscaler `{}` cannot scale {workload} on {name}", autoscaler.meta.id.name);
    if let Some(finding) = report.each(workload.meta, places, message) {
        let gaps = broken
            .iter()
            .flat_map(|(name, containers)| containers.iter().map(|&c| (c, name.value.clone(), Side::Request)));
        let cure = sizing_help(gaps).unwrap_or_else(|| format!("set `resources.requests.{name}`"));
        finding.also_each(targets).help(format!("{cure}, or use an `AverageValue` target"));
    }
}

/// The containers that keep the metric from being computed.
fn spoilers<'p>(metric: &UtilizationMetric, pod: &'p Pod<'_>, size: &Size) -> Vec<&'p Container> {
    let name = &*metric.resource;
    let has_shared_requests = pod.spec.resources.as_ref().is_some_and(|shared| !shared.requests.is_empty());
    if metric.container.is_none() && has_shared_requests && size.requests.non_zero(name).is_some() {
        return Vec::new();
    }
    let is_measured = |container: &&Container| metric.container.as_ref().is_none_or(|only| *only == container.name);
    let measured = pod.spec.long_running_containers().filter(is_measured);
    let is_all_zero = measured.clone().all(|container| container.resources.requests.non_zero(name).is_none());
    measured.filter(|container| is_all_zero || container.resources.requests.get(name).is_none()).collect()
}
