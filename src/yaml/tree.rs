//! One parsed document, stored flat, and what can be wrong with it. An alias shares the nodes of its anchor.

use super::scalar::{self, Scalar};
use crate::source::{FileId, InputError, Span};

pub(super) type NodeId = u32;

/// A range of the document's text, of its unescaped strings, or of its children.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Slice {
    pub start: u32,
    pub end: u32,
}

impl Slice {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// `plain` scalars take their type from their spelling; `copied` ones are not in the text as they stand.
    Scalar {
        plain: bool,
        copied: bool,
    },
    Sequence,
    /// Children alternate between key and value.
    Mapping,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stored {
    pub shape: Shape,
    pub span: Slice,
    pub content: Slice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropCause {
    DuplicateKey,
    /// A later `<<` supplied the same key.
    Merge,
    /// Text after the end of the document's first root.
    AfterRoot,
}

/// Something written that kubectl never sends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropped {
    pub cause: DropCause,
    pub span: Span,
    /// The key that took its place.
    pub winner: Option<Span>,
}

/// Why kubectl, or podfit at one of its limits, stops at a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    /// Whether podfit has read the document all the same.
    pub is_readable: bool,
}

impl SyntaxError {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), is_readable: false }
    }
}

impl From<SyntaxError> for InputError {
    fn from(error: SyntaxError) -> Self {
        Self::at(error.span, error.message)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Document<'a> {
    pub(super) file: FileId,
    /// The whole file, which spans index.
    pub(super) text: &'a str,
    pub(super) copied: String,
    pub(super) nodes: Vec<Stored>,
    pub(super) children: Vec<NodeId>,
    pub(super) root: NodeId,
    pub(super) has_text_keys: bool,
    /// Why kubectl refuses a document whose meaning is clear. It matters only if the document is meant for kubectl.
    pub refusal: Option<SyntaxError>,
    pub dropped: Vec<Dropped>,
    /// Anchored values that some alias repeats: an edit there changes every use.
    pub aliased: Vec<Span>,
}

impl Document<'_> {
    pub fn root(&self) -> Node<'_> {
        self.node(self.root)
    }

    /// Every node once. Scalars come in the order of the text.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.nodes.len() as NodeId).map(|id| self.node(id))
    }

    pub(super) fn node(&self, id: NodeId) -> Node<'_> {
        Node { document: self, id }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document<'a>,
    pub(super) id: NodeId,
}

/// A key of a mapping, with its value.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub key: Node<'a>,
    pub value: Node<'a>,
}

impl<'a> Entry<'a> {
    /// The key as it reaches the server, where `on` has become `true`.
    pub fn name(self) -> &'a str {
        self.key.key_name()
    }
}

impl<'a> Node<'a> {
    fn stored(self) -> &'a Stored {
        &self.document.nodes[self.id as usize]
    }

    fn children(self, shape: Shape) -> &'a [NodeId] {
        let stored = self.stored();
        if stored.shape == shape { &self.document.children[stored.content.range()] } else { &[] }
    }

    pub fn span(self) -> Span {
        Span::new(self.document.file, self.stored().span.range())
    }

    /// A scalar's text, unquoted and whatever its type; empty for a collection.
    pub fn text(self) -> &'a str {
        let Stored { shape, content, .. } = *self.stored();
        let store = match shape {
            Shape::Scalar { copied: true, .. } => &self.document.copied,
            Shape::Scalar { copied: false, .. } => self.document.text,
            Shape::Sequence | Shape::Mapping => "",
        };
        store.get(content.range()).unwrap_or_default()
    }

    pub fn scalar(self) -> Option<Scalar<'a>> {
        match self.stored().shape {
            Shape::Scalar { plain: true, .. } => Some(Scalar::resolve(self.text())),
            Shape::Scalar { plain: false, .. } => Some(Scalar::Text(self.text())),
            Shape::Sequence | Shape::Mapping => None,
        }
    }

    pub(super) fn key_name(self) -> &'a str {
        let text = self.text();
        if text.len() <= "false".len()
            && !self.document.has_text_keys
            && let Some(Scalar::Bool(value)) = self.scalar()
        {
            return if value { "true" } else { "false" };
        }
        text
    }

    pub fn as_str(self) -> Option<&'a str> {
        if let Scalar::Text(text) = self.scalar()? { Some(text) } else { None }
    }

    pub fn as_int(self) -> Option<i64> {
        if let Scalar::Int(value) = self.scalar()? { Some(value) } else { None }
    }

    pub fn is_null(self) -> bool {
        matches!(self.stored().shape, Shape::Scalar { plain: true, .. }) && scalar::is_null(self.text())
    }

    pub fn is_mapping(self) -> bool {
        self.stored().shape == Shape::Mapping
    }

    pub fn is_sequence(self) -> bool {
        self.stored().shape == Shape::Sequence
    }

    /// The items of a sequence; none for anything else.
    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.children(Shape::Sequence).iter().map(move |&id| self.document.node(id))
    }

    /// The last item of a sequence that starts at or before `offset`.
    pub(super) fn item_at(self, offset: u32) -> Option<(usize, Node<'a>)> {
        let ids = self.children(Shape::Sequence);
        let index = ids.partition_point(|&id| self.document.node(id).span().start <= offset).checked_sub(1)?;
        Some((index, self.document.node(ids[index])))
    }

    /// The entries of a mapping, after merges and without overridden keys; none for anything else.
    pub fn entries(self) -> impl ExactSizeIterator<Item = Entry<'a>> + Clone {
        let entry =
            move |&[key, value]: &[NodeId; 2]| Entry { key: self.document.node(key), value: self.document.node(value) };
        self.children(Shape::Mapping).as_chunks().0.iter().map(entry)
    }

    /// The entry of that name. As on the server, a null value is the same as no entry.
    pub fn entry(self, name: &str) -> Option<Entry<'a>> {
        self.entry_named(name.as_bytes())
    }

    fn entry_named(self, name: &[u8]) -> Option<Entry<'a>> {
        // Most keys differ in length, which is known without a look at the text.
        let is_named =
            |key: Node<'_>| key.stored().content.range().len() == name.len() && key.text().as_bytes() == name;
        self.entries().find(|entry| is_named(entry.key)).filter(|entry| !entry.value.is_null())
    }

    pub fn get(self, name: &str) -> Option<Node<'a>> {
        self.entry(name).map(|entry| entry.value)
    }

    /// Follows keys joined by dots, as in `spec.template.spec`.
    pub fn at(self, dotted: &str) -> Option<Node<'a>> {
        dotted.as_bytes().split(|&byte| byte == b'.').try_fold(self, |node, name| Some(node.entry_named(name)?.value))
    }

    /// The string that [`at`](Self::at) leads to.
    pub fn str_at(self, dotted: &str) -> Option<&'a str> {
        self.at(dotted)?.as_str()
    }

    /// Whether [`at`](Self::at) leads to the boolean `true`.
    pub fn is_true(self, dotted: &str) -> bool {
        self.at(dotted).and_then(Node::scalar) == Some(Scalar::Bool(true))
    }

    /// The items of the list that [`at`](Self::at) leads to, if there is one.
    pub fn items_at(self, dotted: &str) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        self.at(dotted).into_iter().flat_map(Node::items)
    }

    /// A short span that stands for the node: a mapping's first entry, or the first key alone.
    pub fn head(self) -> Span {
        match self.entries().next() {
            Some(Entry { key, value }) if value.scalar().is_some() => key.span().to(value.span()),
            Some(Entry { key, .. }) => key.span(),
            None => self.span(),
        }
    }

    /// Whether both hold the same data, however it is spelt.
    pub fn same_as(self, other: Node<'_>) -> bool {
        let same_entry = |(a, b): (Entry<'_>, Entry<'_>)| {
            let twin = if a.name() == b.name() { Some(b) } else { other.entries().find(|b| a.name() == b.name()) };
            twin.is_some_and(|b| a.value.same_as(b.value))
        };
        self.scalar() == other.scalar()
            && self.is_mapping() == other.is_mapping()
            && self.items().len() == other.items().len()
            && self.entries().len() == other.entries().len()
            && self.items().zip(other.items()).all(|(a, b)| a.same_as(b))
            && self.entries().zip(other.entries()).all(same_entry)
    }
}
