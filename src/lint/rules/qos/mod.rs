//! The QoS class, and what follows from it.

mod best_effort_pod;
mod fractional_cpu_not_pinned;
mod guaranteed_near_miss;
mod limit_range_changes_pod;
mod pod_level_resources_mask_qos;

pub const RULES: &[super::Rule] = &[
    best_effort_pod::RULE,
    fractional_cpu_not_pinned::RULE,
    guaranteed_near_miss::RULE,
    limit_range_changes_pod::RULE,
    pod_level_resources_mask_qos::RULE,
];
