//! A large value that is mostly the same as one that exists already.

use std::ops::Deref;

/// As `Cow`, but the size of two pointers: a snapshot has one for each of 150,000 pods.
#[derive(Clone, Debug)]
pub enum Held<'a, T> {
    Shared(&'a T),
    Own(Box<T>),
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Shared(value) => value,
            Self::Own(value) => value,
        }
    }
}
