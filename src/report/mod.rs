//! Results as text. Nothing here decides anything.

pub mod diff;
mod figures;
pub mod findings;
mod grid;
mod inert;
pub mod json;
pub mod left_out;
pub mod nodes;
pub mod not_checked;
mod not_judged;
mod page;
mod place;
pub mod pods;
pub mod rules;
pub mod simulation;
pub mod size;
mod snippet;
mod style;
mod wrap;

pub use inert::Escapes;
pub use page::Page;
pub use snippet::input_error;
pub use style::Style;
