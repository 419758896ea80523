//! The formats of `podfit pods`.

pub mod json;
