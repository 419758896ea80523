use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// Answers that are worked out when first asked for, and kept.
#[derive(Debug)]
pub(super) struct Memo<Q, A>(Mutex<FxHashMap<Q, A>>);

impl<Q, A> Default for Memo<Q, A> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Q: Eq + Hash, A: Clone> Memo<Q, A> {
    /// `answer` must not ask the same memo.
    pub fn get(&self, question: Q, answer: impl FnOnce(&Q) -> A) -> A {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(question).or_insert_with_key(answer).clone()
    }
}
