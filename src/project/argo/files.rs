//! Finds the files of a checkout by the patterns of Argo CD.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use super::Unfollowed;
use super::value::Value;
use crate::project::Reason;
use crate::source::{FileId, Sources, Span, paths};
use crate::{limits, words};

const WILDCARDS: [char; 3] = ['*', '?', '['];
/// How much of an overlong pattern a message shows.
const SHOWN_BYTES: usize = 60;

pub(super) fn is_pattern(path: &str) -> bool {
    path.contains(WILDCARDS)
}

/// The part of a path before the first segment that has a wildcard.
pub(super) fn fixed_part(pattern: &str) -> &str {
    let Some(wildcard) = pattern.find(WILDCARDS) else { return pattern };
    pattern[..wildcard].rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A pattern whose `*` stays within one segment.
pub(super) fn glob(pattern: &str) -> Result<GlobMatcher, Reason> {
    compile(pattern, true)
}

/// A pattern whose `*` also matches `/`, so that `**` means no more.
pub(super) fn greedy_glob(pattern: &str) -> Result<GlobMatcher, Reason> {
    compile(&pattern.replace("**", "*"), false)
}

fn compile(pattern: &str, stops_at_slash: bool) -> Result<GlobMatcher, Reason> {
    if pattern.len() > limits::PATTERN_BYTES {
        return Err(Unfollowed::Malformed(words::clipped(pattern, SHOWN_BYTES)).into());
    }
    let glob = GlobBuilder::new(pattern).literal_separator(stops_at_slash).backslash_escape(true).build();
    Ok(glob.map_err(|_| Unfollowed::Malformed(pattern.to_owned()))?.compile_matcher())
}

/// The files and folders at and below `start`, in order, down to `depth`. No link to a folder is followed.
pub(super) fn walk(start: &Path, depth: usize) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(start).max_depth(depth).sort_by_file_name().into_iter();
    walk.filter_entry(|entry| entry.file_name() != ".git").flatten().map(walkdir::DirEntry::into_path)
}

pub(super) fn read(path: &Path, sources: &mut Sources) -> Result<FileId, Reason> {
    sources.read(path).ok_or_else(|| unreadable(path, sources))
}

pub(super) fn read_yaml(path: &Path, sources: &mut Sources) -> Result<Value, Reason> {
    let file = read(path, sources)?;
    let is_blank = |line: &str| matches!(line.trim(), "" | "---") || line.trim().starts_with('#');
    match Value::of_file(file, sources) {
        Some(value) => Ok(value),
        None if sources[file].text.lines().all(is_blank) => Ok(Value::map(Span::new(file, 0..0))),
        None => Err(unreadable(path, sources)),
    }
}

fn unreadable(path: &Path, sources: &Sources) -> Reason {
    Unfollowed::Unreadable(paths::relative(&sources.cwd, path)).into()
}

#[cfg(test)]
#[test]
fn a_pattern_too_large_to_compile_is_refused() {
    assert!(glob(&"?".repeat(400_000)).is_err());
}
