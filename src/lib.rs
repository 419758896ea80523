//! podfit lints Kubernetes manifests against a model of admission, scheduling and eviction.
//!
//! The command line is the interface. Each module below imports only from those above it.

mod features;
mod held;
mod limits;
mod memo;
mod words;

mod quantity;
mod source;

mod crash;
mod interrupt;

mod save;

mod yaml;

mod manifest;

mod inventory;

mod config;

mod project;

mod admission;

mod scheduler;

mod disruption;

mod sizing;

mod model;

mod change;

mod lint;

mod report;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

#[doc(hidden)]
pub use cli::run;
