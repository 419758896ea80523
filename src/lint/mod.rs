//! Rules read the model and return findings.

mod coverage;
mod draft;
mod engine;
mod finding;
mod fingerprint;
mod fix;
mod rule;
mod rules;
mod selection;

pub use coverage::Coverage;
pub use engine::{Outcome, check};
pub use finding::{Finding, Related};
pub use fingerprint::fingerprints;
pub use rule::{Category, Nodes, Rule};
pub use rules::{all as all_rules, find as find_rule};
pub use selection::Selection;
