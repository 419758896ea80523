//! The formats of `podfit simulate`.

pub mod json;
