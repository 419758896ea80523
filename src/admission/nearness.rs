//! Which definitions of a name an object relates to: its own file's, else its folder's, else all.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::source::{FileId, Sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Vicinity<'a> {
    File(FileId),
    Folder(&'a Path),
}

impl<'a> Vicinity<'a> {
    /// The narrower first.
    pub fn around(sources: &'a Sources, file: FileId) -> [Self; 2] {
        [Self::File(file), Self::Folder(sources[file].folder())]
    }
}

/// What the definitions of one name amount to: all of them, and those of each file and folder that has only some.
#[derive(Debug)]
pub(super) struct ByVicinity<'a, V> {
    pub all: V,
    pub narrower: FxHashMap<Vicinity<'a>, V>,
}

impl<'a, V> ByVicinity<'a, V> {
    /// `sum_up` is given each group of definitions, in their order.
    pub fn of<T: Copy>(
        sources: &'a Sources,
        all: &[T],
        file: impl Fn(T) -> FileId,
        sum_up: impl Fn(&[T]) -> V,
    ) -> Self {
        let mut narrower = FxHashMap::default();
        if all.len() > 1 {
            let mut groups: FxHashMap<_, Vec<T>> = FxHashMap::default();
            for &definition in all {
                for vicinity in Vicinity::around(sources, file(definition)) {
                    groups.entry(vicinity).or_default().push(definition);
                }
            }
            for (&vicinity, group) in &groups {
                let wider = match vicinity {
                    Vicinity::File(file) => groups[&Vicinity::Folder(sources[file].folder())].len(),
                    Vicinity::Folder(_) => all.len(),
                };
                if group.len() < wider {
                    narrower.insert(vicinity, sum_up(group));
                }
            }
        }
        Self { all: sum_up(all), narrower }
    }

    /// What those amount to that are nearest to the file.
    pub fn nearest(&self, sources: &'a Sources, file: FileId) -> &V {
        if self.narrower.is_empty() {
            return &self.all;
        }
        Vicinity::around(sources, file).iter().find_map(|vicinity| self.narrower.get(vicinity)).unwrap_or(&self.all)
    }
}
