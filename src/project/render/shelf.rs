//! The files that rendering is planned from and traced to, each read once.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::source::{FileId, SourceFile, Sources};

#[derive(Default)]
pub struct Shelf(FxHashMap<PathBuf, FileId>);

impl Shelf {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &Path) -> Option<FileId> {
        self.0.get(path).copied()
    }

    /// None for what is not a regular file that can be read; the tool will say so in its own words.
    pub fn read(&mut self, path: &Path, sources: &mut Sources) -> Option<FileId> {
        self.get(path).or_else(|| {
            let text = path.is_file().then(|| SourceFile::read(&sources.cwd, path))?.ok()?;
            Some(*self.0.entry(path.to_owned()).or_insert(sources.add(text)))
        })
    }
}
