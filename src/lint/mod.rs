//! Rules read the model and return findings.

mod baseline;
mod coverage;
mod documents;
mod draft;
mod engine;
mod finding;
mod fingerprint;
mod fix;
mod lines;
mod outcome;
mod publish;
mod repair;
mod rule;
mod rules;
mod selection;
mod suppression;

pub use baseline::Baseline;
use coverage::Coverage;
pub use engine::Survey;
pub use finding::{Finding, Related};
pub use fingerprint::fingerprints;
pub use fix::Safety;
pub use outcome::Outcome;
pub use repair::{Repair, Revision};
use rule::Category;
pub use rule::{Nodes, Rule};
pub use rules::{all as all_rules, find as find_rule};
pub use selection::Selection;
