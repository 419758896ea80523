use std::collections::BTreeMap;

use super::quota::resource;
use crate::admission::Reason;
use crate::lint::rules::injected::sizing_help;
use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{refused, with_symptom};

pub const RULE: Rule = rule!("quota-requires-resources", Admission, Error, Workload(check)).replaces(&[
    "best-effort-pod",
    "cpu-request-missing",
    "memory-limit-missing",
    "memory-request-missing",
]);

fn check(workload: &AdmittedWorkload<'_>, _: &Model<'_>, report: &mut Report) {
    let mut lacks: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let (mut demands, mut gaps, mut first) = (Vec::new(), Vec::new(), None);
    for rejection in &workload.rejections {
        let Reason::QuotaNeedsResources { quota, missing } = &rejection.reason else { continue };
        first = first.or(Some((rejection, quota.meta)));
        for (hard, containers) in missing {
            demands.push((hard.name.span, format!("ResourceQuota `{}` counts this", quota.meta.id.name)));
            containers.iter().for_each(|(index, _)| lacks.entry(*index).or_default().push(field(hard)));
            let (name, side) = resource(hard);
            let lacking = containers.iter().filter_map(|(index, _)| workload.pod.spec.containers.get(*index));
            gaps.extend(lacking.map(|container| (container, name.clone(), side)));
        }
    }
    let Some((rejection, quota)) = first else { return };
    let containers =
        || lacks.iter().filter_map(|(&index, fields)| Some((workload.pod.spec.containers.get(index)?, fields)));
    let places = containers().map(|(container, fields)| {
        let mut fields = fields.clone();
        fields.sort_unstable();
        fields.dedup();
        (container.name.span, format!("{container} does not set {}", words::quoted_list(fields)))
    });
    let blocks = containers().filter_map(|(container, _)| Some((container.resources_key?, "missing here".to_owned())));
    let (outcome, name) = (refused(workload.meta, rejection.stage), &quota.id.name);
    let (message, help) = if rejection.is_certain {
        let help =
            with_symptom("set what the quota counts in every container, init containers included", rejection.stage);
        (format!("{outcome}: it lacks a value that ResourceQuota `{name}` demands"), help)
    } else {
        let help = "set what the quota counts in every container, or add the LimitRange's file to `context`".to_owned();
        (format!("{outcome} by ResourceQuota `{name}`, unless a LimitRange supplies what it lacks"), help)
    };
    let help = sizing_help(gaps).unwrap_or(help);
    if let Some(finding) = report.each(workload.meta, places, || message) {
        finding.also_each(blocks).also_each(demands).help(help).level_if(!rejection.is_certain, Level::Warning);
    }
}

/// In a quota, a bare `cpu` means `requests.cpu`.
fn field(hard: &Amount) -> String {
    if hard.name.as_str().contains('.') { hard.name.to_string() } else { format!("requests.{}", hard.name) }
}
