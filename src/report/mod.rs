//! Results as text. Nothing here decides anything.

pub mod findings;
pub mod json;
pub mod nodes;
pub mod pods;
pub mod rules;
pub mod simulation;
mod snippet;
mod style;

pub use snippet::input_error;
pub use style::Style;
