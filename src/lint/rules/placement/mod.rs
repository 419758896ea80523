//! Taints, selectors, affinity and spread.

crate::lint::rule::registry! {}
