use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Numbers distinct values in the order in which they are first seen.
#[derive(Clone, Debug)]
pub(super) struct Interner<T> {
    ids: FxHashMap<T, usize>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { ids: FxHashMap::default() }
    }
}

impl<T: Eq + Hash> Interner<T> {
    pub fn id(&mut self, value: T) -> usize {
        let next = self.ids.len();
        *self.ids.entry(value).or_insert(next)
    }

    pub fn find(&self, value: &T) -> Option<usize> {
        self.ids.get(value).copied()
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The values, each at its number.
    pub fn into_values(self) -> Vec<T> {
        let mut values: Vec<_> = self.ids.into_iter().collect();
        values.sort_unstable_by_key(|(_, id)| *id);
        values.into_iter().map(|(value, _)| value).collect()
    }
}
