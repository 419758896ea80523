//! Objects of one kind, looked up as they relate to one another.

use std::collections::BTreeMap;

use super::nearness::ByVicinity;
use crate::manifest::{Meta, Object, Stored};
use crate::project::{Bundle, InputRole};
use crate::source::Sources;

/// What a name means to the object that uses it.
#[derive(Debug)]
pub enum Resolved<'a, T> {
    One(Stored<'a, T>),
    /// The nearest definitions differ.
    Ambiguous,
}

impl<'a, T> Resolved<'a, T> {
    pub fn one(self) -> Option<Stored<'a, T>> {
        match self {
            Self::One(found) => Some(found),
            Self::Ambiguous => None,
        }
    }
}

/// The definitions of one name.
#[derive(Debug)]
pub(super) struct Alternatives<'a, T> {
    sources: &'a Sources,
    /// In order of path and position.
    all: Vec<Stored<'a, T>>,
    /// The first of each group, if the group agrees.
    agreed: ByVicinity<'a, Option<Stored<'a, T>>>,
}

impl<'a, T: PartialEq> Alternatives<'a, T> {
    pub fn new(sources: &'a Sources, all: Vec<Stored<'a, T>>) -> Self {
        let agreed = |group: &[Stored<'a, T>]| {
            let (first, rest) = group.split_first()?;
            rest.iter().all(|other| other.body == first.body).then_some(*first)
        };
        Self { sources, agreed: ByVicinity::of(sources, &all, |object| object.meta.file(), agreed), all }
    }

    /// The nearest to `user`, if the nearest agree.
    pub fn resolve(&self, user: &Meta) -> Resolved<'a, T> {
        self.agreed.nearest(self.sources, user.file()).map_or(Resolved::Ambiguous, Resolved::One)
    }
}

#[derive(Debug)]
pub struct Catalog<'a, T> {
    /// In order of path and position.
    all: Vec<(Stored<'a, T>, InputRole)>,
    /// The alternatives of each name, by namespace.
    named: BTreeMap<&'a str, BTreeMap<&'a str, Alternatives<'a, T>>>,
}

impl<'a, T: PartialEq> Catalog<'a, T> {
    pub(super) fn of(bundle: &Bundle<'a>, view: fn(&'a Object) -> Option<Stored<'a, T>>) -> Self {
        let all: Vec<_> =
            bundle.members.iter().filter_map(|member| Some((view(member.object)?, member.role))).collect();
        let mut named: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for &(object, _) in &all {
            let id = &object.meta.id;
            named.entry(id.namespace.as_str()).or_default().entry(id.name.as_str()).or_default().push(object);
        }
        let index = |names: BTreeMap<_, _>| {
            names.into_iter().map(|(name, all)| (name, Alternatives::new(bundle.sources, all))).collect()
        };
        Self { all, named: named.into_iter().map(|(namespace, names)| (namespace, index(names))).collect() }
    }

    /// Every definition, alternatives included.
    pub fn all(&self) -> impl Iterator<Item = Stored<'a, T>> + Clone {
        self.all.iter().map(|&(object, _)| object)
    }

    pub fn with_roles(&self) -> impl Iterator<Item = (Stored<'a, T>, InputRole)> {
        self.all.iter().copied()
    }

    /// The definitions that are reported on.
    pub fn checked(&self) -> impl Iterator<Item = Stored<'a, T>> {
        self.all.iter().filter(|(_, role)| *role == InputRole::Checked).map(|&(object, _)| object)
    }

    /// The first definition of each name: those that a simulation applies.
    pub fn applied(&self) -> impl Iterator<Item = Stored<'a, T>> {
        self.named.values().flat_map(BTreeMap::values).filter_map(|alternatives| alternatives.all.first().copied())
    }

    /// What `name` means to `user`. The namespace is empty for a cluster-scoped kind.
    pub fn get(&self, namespace: &str, name: &str, user: &Meta) -> Option<Resolved<'a, T>> {
        Some(self.named.get(namespace)?.get(name)?.resolve(user))
    }

    /// Every definition of one name.
    pub fn definitions(&self, namespace: &str, name: &str) -> &[Stored<'a, T>] {
        self.named.get(namespace).and_then(|names| names.get(name)).map_or(&[], |alternatives| &alternatives.all)
    }

    /// Each name of a namespace, as `user` sees it.
    pub fn in_namespace(&self, namespace: &str, user: &Meta) -> impl Iterator<Item = Resolved<'a, T>> {
        self.named.get(namespace).into_iter().flat_map(BTreeMap::values).map(|alternatives| alternatives.resolve(user))
    }
}
