//! Names a place by its keys instead of its offset, so that it can be found in another text.

use std::fmt;

use super::{Entry, Node};
use crate::source::{Span, Str};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(Str),
    /// An item of a list. One with a `name` is known by that, as a strategic merge knows it.
    Item {
        index: usize,
        name: Option<Str>,
    },
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Item { index, name: None }
    }
}

/// The way from the root of an object to one of its values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyPath(pub Vec<Step>);

impl KeyPath {
    /// The path to the innermost key or value of `root` that holds `span`.
    pub fn to(root: Node<'_>, span: Span) -> Self {
        let mut steps = Vec::new();
        let mut node = root;
        loop {
            let holds = |entry: &Entry<'_>| entry.key.span().contains(span) || entry.value.span().contains(span);
            let starts = |entry: &Entry<'_>| entry.key.span().start == span.start;
            if let Some(entry) = node.entries().find(holds).or_else(|| node.entries().find(starts)) {
                steps.push(Step::Key(entry.name().into()));
                if starts(&entry) {
                    return Self(steps);
                }
                node = entry.value;
            } else if let Some((index, item)) = item_holding(node, span) {
                steps.push(Step::Item { index, name: item.str_at("name").map(Str::from) });
                node = item;
            } else {
                return Self(steps);
            }
        }
    }
}

pub(super) fn item_holding(list: Node<'_>, span: Span) -> Option<(usize, Node<'_>)> {
    let holds = |(_, item): &(usize, Node<'_>)| item.span().contains(span);
    // Items are in the order of the text unless one of them is an alias.
    list.item_at(span.start).filter(holds).or_else(|| list.items().enumerate().find(holds))
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => write!(f, "{key}")?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Item { name: Some(name), .. } => write!(f, "[{name}]")?,
                Step::Item { index, name: None } => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
