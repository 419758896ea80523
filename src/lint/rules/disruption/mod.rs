//! Drains, lost nodes and rollouts.

mod guard;

crate::lint::rule::registry! {
    bare_pod,
    node_failure_toleration_misset,
    pdb_blocks_all_evictions,
    pdb_blocks_unhealthy_pods,
    pdb_missing,
    pdb_needs_scalable_owner,
    pdb_overlap,
    pdb_selects_nothing,
    rollout_deadlock,
    single_replica,
}
