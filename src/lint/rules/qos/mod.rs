//! The QoS class, and what follows from it.

crate::lint::rule::registry! {
    best_effort_pod,
    pod_level_resources_mask_qos,
}
