//! Priority and preemption.

crate::lint::rule::registry! {}
