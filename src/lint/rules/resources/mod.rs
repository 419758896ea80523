//! Requests and limits.

crate::lint::rule::registry! {
    memory_limit_missing,
}
