//! What the API server refuses.

mod quota;
pub(super) mod refusal;

crate::lint::rule::registry! {
    invalid_scheduling_field,
    limit_range_default_below_request,
    limit_range_violation,
    quota_blocks_rollout,
    quota_exceeded,
    quota_requires_resources,
    runtime_class_unusable,
}
