//! The documents of a file, for looking places up after the fact.

use std::sync::OnceLock;

use super::path::item_holding;
use super::{Depth, Document, Node, Piece, pieces};
use crate::source::{FileId, Sources, Span};

/// A document is parsed when it is first asked for. Rendered text has many, and findings lead to few.
pub struct Outline<'a> {
    pieces: Vec<(Piece<'a>, OnceLock<Option<Document<'a>>>)>,
}

impl<'a> Outline<'a> {
    pub fn of(sources: &'a Sources, file: FileId) -> Self {
        Self { pieces: pieces(file, &sources[file].text).into_iter().map(|piece| (piece, OnceLock::new())).collect() }
    }

    /// Those that parse.
    pub fn documents(&self) -> impl Iterator<Item = &Document<'a>> {
        (0..self.pieces.len()).filter_map(|index| self.document(index))
    }

    /// The root of the object that holds `span`: its document, or its item of a `List`.
    pub fn object_at(&self, span: Span) -> Option<Node<'_>> {
        let index = self.pieces.partition_point(|(piece, _)| piece.span.start <= span.start).checked_sub(1)?;
        let root = self.document(index)?.root();
        Some(root.get("items").and_then(|items| item_holding(items, span)).map_or(root, |(_, item)| item))
    }

    fn document(&self, index: usize) -> Option<&Document<'a>> {
        let (piece, parsed) = self.pieces.get(index)?;
        parsed.get_or_init(|| piece.parse(Depth::Whole).ok().flatten()).as_ref()
    }
}
