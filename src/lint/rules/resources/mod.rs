//! Requests and limits.

crate::lint::rule::registry! {
    invalid_quantity,
    invalid_resource,
    memory_limit_missing,
    request_exceeds_limit,
}
