use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// Answers that are worked out once for each key.
#[derive(Debug)]
pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// `work_out` runs under the lock, so it must not ask the same memo.
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(work_out).clone()
    }

    pub fn known(&self, key: &K) -> Option<V> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }
}
