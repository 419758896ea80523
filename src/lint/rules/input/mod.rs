//! What kubectl cannot read, or reads otherwise than it was meant.

crate::lint::rule::registry! {
    invalid_yaml,
    render_failed,
    unused_suppression,
}
