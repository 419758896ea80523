//! Identities for findings that survive moved lines.

use rustc_hash::FxHashMap;

use super::{Finding, documents};
use crate::project::Project;

/// One for each finding, in order: a hash of its rule, path, object and field, and of how often those came before.
pub fn fingerprints(project: &Project, findings: &[Finding]) -> Vec<String> {
    let spans: Vec<_> = findings.iter().map(|finding| finding.location.span()).collect();
    let mut seen: FxHashMap<String, u32> = FxHashMap::default();
    let fingerprint = |(finding, field): (&Finding, _)| {
        let path = project.sources.repository_path(finding.location.file());
        let object = finding.object().map(ToString::to_string).unwrap_or_default();
        let key = format!("{}\n{path}\n{object}\n{field}", finding.rule.id);
        let occurrence = seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        format!("{:016x}", fnv1a(&format!("{key}\n{occurrence}")))
    };
    findings.iter().zip(documents::key_paths(&project.sources, &spans)).map(fingerprint).collect()
}

/// Fixed for good, which the standard library's hasher is not.
fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
