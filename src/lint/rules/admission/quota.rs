//! What the rules on a quota's totals share.

use crate::admission::{Excess, Size};
use crate::lint::rules::prelude::*;
use crate::manifest::Side;

/// The first entry of the workload's quotas that is passed if it has `further` pods beside all long-lived ones.
pub fn excess<'a>(workload: &AdmittedWorkload<'_>, model: &Model<'a>, size: &Size, further: u32) -> Option<Excess<'a>> {
    workload.quota_usage.iter().find_map(|&usage| model.admitted.quota_usage[usage].excess(size, further))
}

/// The resource that an entry of `hard` is about, and whether it counts requests or limits.
pub fn resource(hard: &Amount) -> (ResourceName, Side) {
    let name = hard.name.as_str();
    match name.strip_prefix("limits.") {
        Some(name) => (name.into(), Side::Limit),
        None => (name.strip_prefix("requests.").unwrap_or(name).into(), Side::Request),
    }
}

pub fn show(hard: &Amount, quantity: Quantity) -> String {
    resource(hard).0.show(quantity)
}

/// Where the workload writes what the entry counts.
pub fn share(
    workload: &AdmittedWorkload<'_>,
    size: &Size,
    Excess { hard, each, .. }: &Excess<'_>,
) -> Option<(Span, String)> {
    let (name, side) = resource(hard);
    let amount = match side {
        Side::Request => size.requests.get(&name)?,
        Side::Limit => size.limits.get(&name)?,
    };
    let label = format!("each pod counts for {}", show(hard, *each));
    workload.meta.extent.contains(amount.span()).then_some((amount.span(), label))
}

/// The entry of the quota, with what is asked of it `when`.
pub fn ceiling(Excess { hard, total, .. }: &Excess<'_>, when: &str) -> (Span, String) {
    (hard.span(), format!("`{}` comes to {} {when}", hard.name, show(hard, *total)))
}
