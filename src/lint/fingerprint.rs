//! Names each finding in a way that lasts when lines move.

use rustc_hash::FxHashMap;

use super::{Finding, FindingKey, documents};
use crate::source::Sources;

/// One for each finding, in order: a hash of its key, of its field, and of how many earlier findings share both.
pub fn fingerprints(sources: &Sources, findings: &[Finding]) -> Vec<String> {
    let spans: Vec<_> = findings.iter().map(|finding| finding.location.span()).collect();
    let mut seen: FxHashMap<String, u32> = FxHashMap::default();
    let fingerprint = |(finding, field)| {
        let key = FindingKey::of(finding, sources);
        let object = key.object.as_ref().map(ToString::to_string).unwrap_or_default();
        let text = format!("{}\n{}\n{object}\n{field}", key.rule, key.file.name_from(&sources.repository));
        let occurrence = seen.entry(text.clone()).and_modify(|count| *count += 1).or_default();
        format!("{:016x}", fnv1a(&format!("{text}\n{occurrence}")))
    };
    findings.iter().zip(documents::key_paths(sources, &spans)).map(fingerprint).collect()
}

/// The standard library's hasher may change between releases, and a fingerprint may not.
fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
