//! The QoS class, and what follows from it.

crate::lint::rule::registry! {
    best_effort_pod,
    fractional_cpu_not_pinned,
    guaranteed_near_miss,
    limit_range_changes_pod,
    pod_level_resources_mask_qos,
}
