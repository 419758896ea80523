//! The way to a span of a rendered object, and the same way through a file that the user wrote.

use crate::source::Span;
use crate::yaml::{KeyPath, Node, Step};

/// Beside `name`, the keys that say which item of a list is meant.
const ITEM_KEYS: [&str; 4] = ["topologyKey", "containerPort", "mountPath", "key"];

/// A value, with its key unless it is an item of a list or a root.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub key: Option<Node<'a>>,
    pub value: Node<'a>,
}

impl<'a> Place<'a> {
    pub fn of(value: Node<'a>) -> Self {
        Self { key: None, value }
    }

    pub fn child(self, name: &str) -> Option<Self> {
        let entry = self.value.entries().find(|entry| entry.name() == name)?;
        Some(Self { key: Some(entry.key), value: entry.value })
    }

    /// Takes the steps that `hops` took through the rendered object.
    pub fn descend(self, hops: &[Hop<'_>]) -> Option<Self> {
        hops.iter().try_fold(self, |place, hop| match &hop.step {
            Step::Key(key) => place.child(key),
            Step::Item { index, .. } => {
                let candidates = place.value.items().enumerate().filter(|(_, item)| hop.may_be(*item));
                let likeness = |&(at, item): &(usize, Node<'_>)| (hop.shares(item), at == *index);
                candidates.max_by_key(likeness).map(|(_, item)| Self::of(item))
            }
        })
    }

    /// Whether both hold the same, however a tool has quoted it.
    pub fn agrees_with(self, other: Place<'_>) -> bool {
        self.value.same_as(other.value) || (!self.value.text().is_empty() && self.value.text() == other.value.text())
    }

    /// The key, or what stands for an item.
    pub fn head(self) -> Span {
        self.key.map_or_else(|| self.value.head(), Node::span)
    }
}

pub(super) struct Hop<'a> {
    pub step: Step,
    /// Where the step leads.
    pub place: Place<'a>,
}

impl Hop<'_> {
    pub fn key(&self) -> Option<&str> {
        if let Step::Key(key) = &self.step { Some(key) } else { None }
    }

    /// Whether a written item can have become this one. Patches add, remove and reorder items.
    pub fn may_be(&self, item: Node<'_>) -> bool {
        let text = |holder: Node<'_>, key| holder.get(key).map(|value| value.text().to_owned());
        let agrees = |key| text(item, key).is_none_or(|written| text(self.place.value, key) == Some(written));
        text(item, "name") == text(self.place.value, "name") && ITEM_KEYS.into_iter().all(agrees)
    }

    fn shares(&self, item: Node<'_>) -> (bool, usize) {
        let rendered = self.place.value;
        let shared =
            item.entries().filter(|entry| rendered.get(entry.name()).is_some_and(|it| it.same_as(entry.value)));
        (item.same_as(rendered), shared.count())
    }
}

pub(super) struct Trail<'a> {
    pub root: Node<'a>,
    pub hops: Vec<Hop<'a>>,
    span: Span,
}

impl<'a> Trail<'a> {
    pub fn to(root: Node<'a>, span: Span) -> Self {
        let mut trail = Self { root, hops: Vec::new(), span };
        for step in KeyPath::to(root, span).0 {
            let from = trail.end();
            // A tool sorts keys, so the first entry of an item stands for the item and not for itself.
            let is_whole = span == from.value.span() || span == from.value.head();
            let place = match &step {
                Step::Key(_) if from.key.is_none() && is_whole && from.value.entries().len() > 1 => None,
                Step::Key(key) => from.child(key),
                Step::Item { index, .. } => from.value.items().nth(*index).map(Place::of),
            };
            let Some(place) = place else { break };
            trail.hops.push(Hop { step, place });
        }
        trail
    }

    pub fn end(&self) -> Place<'a> {
        self.place_after(self.hops.len())
    }

    pub fn place_after(&self, hops: usize) -> Place<'a> {
        self.hops[..hops].last().map_or(Place::of(self.root), |hop| hop.place)
    }

    pub fn is(&self, keys: &[&str]) -> bool {
        self.hops.iter().map(Hop::key).eq(keys.iter().copied().map(Some))
    }

    pub fn starts_at_key(&self) -> bool {
        self.end().key.is_some_and(|key| key.span().start == self.span.start)
    }

    /// The span that is to `written` as this trail's is to its end: the key, the value, or both.
    pub fn span_in(&self, written: Place<'_>) -> Span {
        if written.value.scalar().is_none() {
            return written.head();
        }
        match written.key.filter(|_| self.starts_at_key()) {
            Some(key) if self.end().head() == self.span => key.span(),
            Some(key) => key.span().to(written.value.span()),
            None => written.value.span(),
        }
    }
}
