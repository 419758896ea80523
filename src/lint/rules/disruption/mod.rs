//! Drains, lost nodes and rollouts.

mod bare_pod;
mod blocks_scale_down;
mod eviction_guard_ineffective;
mod node_failure_toleration_misset;
mod pdb_blocks_all_evictions;
mod pdb_blocks_unhealthy_pods;
mod pdb_missing;
mod pdb_needs_scalable_owner;
mod pdb_overlap;
mod pdb_selects_nothing;
mod replicas_fight_autoscaler;
mod rollout_deadlock;
mod single_replica;

pub const RULES: &[super::Rule] = &[
    bare_pod::RULE,
    blocks_scale_down::RULE,
    eviction_guard_ineffective::RULE,
    node_failure_toleration_misset::RULE,
    pdb_blocks_all_evictions::RULE,
    pdb_blocks_unhealthy_pods::RULE,
    pdb_missing::RULE,
    pdb_needs_scalable_owner::RULE,
    pdb_overlap::RULE,
    pdb_selects_nothing::RULE,
    replicas_fight_autoscaler::RULE,
    rollout_deadlock::RULE,
    single_replica::RULE,
];
