//! Requests and limits.

mod unrequested;
mod written;

crate::lint::rule::registry! {
    cpu_limit_set,
    cpu_request_missing,
    ephemeral_storage_unrequested,
    heap_above_memory_limit,
    hpa_missing_request,
    invalid_quantity,
    invalid_resource,
    limit_becomes_request,
    memory_emptydir_unbounded,
    memory_in_millibytes,
    memory_limit_missing,
    memory_request_far_below_limit,
    memory_request_missing,
    quantity_magnitude_suspect,
    request_exceeds_limit,
}
