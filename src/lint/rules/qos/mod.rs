//! The QoS class, and what follows from it.

crate::lint::rule::registry! {}
