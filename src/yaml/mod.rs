//! YAML and JSON in kubectl's dialect, as trees with byte spans.

#[cfg(any(test, fuzzing))]
pub mod agreement;
mod build;
mod frame;
mod logs;
mod outline;
mod parse;
mod path;
mod scalar;
mod scan;
mod tabs;
mod tree;
pub mod typed;

pub use build::Depth;
pub use frame::{Piece, pieces};
pub use outline::Outline;
pub use path::{KeyPath, Step};
pub use scalar::Scalar;
pub use tree::{Document, DropCause, Dropped, Entry, Node, SyntaxError};
