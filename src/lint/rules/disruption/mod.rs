//! Drains, lost nodes and rollouts.

crate::lint::rule::registry! {}
