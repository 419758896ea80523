//! Taints, selectors, affinity and spread.

mod constraints;
mod pods;
mod shortfall;

crate::lint::rule::registry! {
    all_matching_nodes_tainted,
    anti_affinity_exceeds_domains,
    anti_affinity_ineffective,
    anti_affinity_no_spare_domain,
    deprecated_node_label,
    host_port_limits_replicas,
    no_node_matches_selector,
    node_affinity_contradiction,
    node_name_pinned,
    not_scheduled_by_default,
    pod_affinity_unsatisfiable,
    preference_matches_nothing,
    replicas_not_spread,
    spread_blocks_failover,
    spread_counts_unusable_domain,
    spread_key_missing,
    spread_selector_mismatch,
    toleration_without_selector,
    tolerates_everything,
}
