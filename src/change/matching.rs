//! Pairs the items of an old list with those of a new one, by keys that get ever looser.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashMap;

pub struct Matching<'a, T> {
    old: &'a [T],
    new: &'a [T],
    /// For each new item, the index of its old one.
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'a, T> Matching<'a, T> {
    pub fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self { old, new, partners: vec![None; new.len()], is_taken: vec![false; old.len()] }
    }

    /// Pairs, in order, those that are left and have the same key. One without a key is left.
    pub fn by<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> Option<K>) {
        self.by_if(key, |_, _| true);
    }

    /// As [`by`](Self::by), where `fits` holds of the old item and the new one.
    pub fn by_if<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> Option<K>, fits: impl Fn(&T, &T) -> bool) {
        let mut left: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
        for (index, item) in self.old.iter().enumerate().filter(|&(index, _)| !self.is_taken[index]) {
            if let Some(key) = key(item) {
                left.entry(key).or_default().push_back(index);
            }
        }
        for (item, partner) in self.new.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none()) {
            let Some(candidates) = key(item).and_then(|key| left.get_mut(&key)) else { continue };
            let position = candidates.iter().position(|&old| fits(&self.old[old], item));
            *partner = position.and_then(|position| candidates.remove(position));
            if let Some(old) = *partner {
                self.is_taken[old] = true;
            }
        }
    }

    /// Each new item, after its old one.
    pub fn pairs(&self) -> impl Iterator<Item = (Option<&'a T>, &'a T)> {
        self.partners.iter().map(|partner| partner.map(|old| &self.old[old])).zip(self.new)
    }

    /// The old items that have no new one.
    pub fn gone(&self) -> impl Iterator<Item = &'a T> {
        self.old.iter().zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken).map(|(item, _)| item)
    }
}
