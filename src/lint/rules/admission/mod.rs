//! What the API server refuses.

crate::lint::rule::registry! {}
