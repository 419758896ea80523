//! Rules read the model and return findings.

mod baseline;
mod coverage;
mod documents;
mod draft;
mod engine;
mod finding;
mod fingerprint;
mod fix;
mod fixer;
mod injection;
mod key;
mod lines;
mod lowering;
mod merge;
mod policies;
mod resolve;
mod routes;
mod rule;
mod rules;
mod selection;
mod since_base;
mod suppression;
mod updates;

pub use baseline::Baseline;
use coverage::Coverage;
pub use engine::{LintResult, RawFindings};
pub use finding::{Finding, Related};
pub use fingerprint::fingerprints;
pub use fix::Safety;
pub use fixer::{FixResult, FixedFile};
use key::FindingKey;
use rule::Category;
pub use rule::{Nodes, Rule};
pub use rules::{all as all_rules, find as find_rule};
pub use selection::Selection;
pub use since_base::SinceBase;
