//! Taints, selectors, affinity and spread.

mod all_matching_nodes_tainted;
mod anti_affinity_exceeds_domains;
mod anti_affinity_ineffective;
mod anti_affinity_no_spare_domain;
mod constraints;
mod daemonset_skips_tainted_nodes;
mod deprecated_node_label;
mod explain;
mod host_port_limits_replicas;
mod no_node_matches_selector;
mod node_affinity_contradiction;
mod node_name_pinned;
mod not_scheduled_by_default;
mod os_not_selected;
mod pod_affinity_unsatisfiable;
mod preference_matches_nothing;
mod replicas_not_spread;
mod shortfall;
mod spread_blocks_failover;
mod spread_counts_unusable_domain;
mod spread_key_missing;
mod spread_selector_mismatch;
mod taint_names;
mod tolerates_everything;
mod toleration_without_selector;

pub const RULES: &[super::Rule] = &[
    all_matching_nodes_tainted::RULE,
    anti_affinity_exceeds_domains::RULE,
    anti_affinity_ineffective::RULE,
    anti_affinity_no_spare_domain::RULE,
    daemonset_skips_tainted_nodes::RULE,
    deprecated_node_label::RULE,
    host_port_limits_replicas::RULE,
    no_node_matches_selector::RULE,
    node_affinity_contradiction::RULE,
    node_name_pinned::RULE,
    not_scheduled_by_default::RULE,
    os_not_selected::RULE,
    pod_affinity_unsatisfiable::RULE,
    preference_matches_nothing::RULE,
    replicas_not_spread::RULE,
    spread_blocks_failover::RULE,
    spread_counts_unusable_domain::RULE,
    spread_key_missing::RULE,
    spread_selector_mismatch::RULE,
    toleration_without_selector::RULE,
    tolerates_everything::RULE,
];
