//! What kubectl cannot read, or reads otherwise than it was meant.

crate::lint::rule::registry! {
    ignored_content,
    invalid_yaml,
    render_failed,
    unknown_field,
    unused_suppression,
}
