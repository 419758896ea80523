//! Identities for findings that survive moved lines.

use rustc_hash::FxHashMap;

use super::Finding;
use crate::project::Project;
use crate::yaml::{KeyPath, Outline};

/// One for each finding, in order: a hash of its rule, path, object and field, and of how often those came before.
pub fn fingerprints(project: &Project, findings: &[Finding]) -> Vec<String> {
    let mut outlines = FxHashMap::default();
    let mut seen: FxHashMap<String, u32> = FxHashMap::default();
    let fingerprint = |finding: &Finding| {
        let file = finding.location.file();
        let outline = outlines.entry(file).or_insert_with(|| Outline::of(&project.sources, file));
        let field = finding.location.span().and_then(|span| Some(KeyPath::to(outline.object_at(span)?, span)));
        let object = finding.object().map(ToString::to_string).unwrap_or_default();
        let key = format!(
            "{}\n{}\n{object}\n{}",
            finding.rule.id,
            project.sources.repository_path(file),
            field.unwrap_or_default()
        );
        let occurrence = seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        format!("{:016x}", fnv1a(&format!("{key}\n{occurrence}")))
    };
    findings.iter().map(fingerprint).collect()
}

/// Fixed for good, which the standard library's hasher is not.
fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
