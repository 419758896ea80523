//! Assembles a document from parser events: aliases, merge keys and duplicate keys.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::tree::{NodeId, Shape, Slice, Stored};
use super::{Document, DropCause, Dropped, Piece, SyntaxError, scalar};
use crate::limits;
use crate::source::Span;

/// How much of a document to keep. All of it is checked either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Depth {
    #[default]
    Whole,
    /// Two levels, which is enough for `kind` and `metadata.name`.
    Header,
}

/// The parser's number for an anchor; 0 is none.
type AnchorId = usize;

struct Open {
    shape: Shape,
    start: usize,
    anchor: AnchorId,
    first_child: usize,
    size_before: u64,
    /// The deepest nesting reached before this collection opened.
    deepest_before: usize,
}

#[derive(Clone, Copy)]
struct Anchored {
    node: NodeId,
    /// Values below it, and levels of nesting, with aliases expanded.
    size: u64,
    height: usize,
}

#[derive(Default)]
pub(super) struct Builder<'a> {
    document: Document<'a>,
    kept: Depth,
    open: Vec<Open>,
    /// How many collections are open below those that are kept.
    skipped: usize,
    /// The children of every open collection.
    pending: Vec<NodeId>,
    anchors: FxHashMap<AnchorId, Anchored>,
    size: u64,
    deepest: usize,
    expansion: u64,
}

impl<'a> Builder<'a> {
    pub fn new(Piece { source: text, span, has_text_keys, .. }: Piece<'a>, kept: Depth) -> Self {
        let expected = (span.range().len() / 8).min(4096);
        let (nodes, children) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        let document = Document { file: span.file, text, nodes, children, has_text_keys, ..Document::default() };
        Self { document, kept, open: Vec::with_capacity(16), pending: Vec::with_capacity(64), ..Self::default() }
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Whether a collection that opens now is left out. An empty value stands in its place.
    pub fn skips_collections(&self) -> bool {
        self.kept == Depth::Header && self.depth() >= 2
    }

    pub fn is_skipping(&self) -> bool {
        self.skipped > 0
    }

    pub fn finish(mut self) -> Option<Document<'a>> {
        self.document.root = *self.pending.first()?;
        self.document.aliased.sort_unstable();
        self.document.aliased.dedup();
        Some(self.document)
    }

    fn error(&self, range: Range<usize>, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(Span::new(self.document.file, range), message)
    }

    fn push(&mut self, stored: Stored, anchor: AnchorId, size: u64, height: usize) {
        let node = self.document.nodes.len() as NodeId;
        self.document.nodes.push(stored);
        self.pending.push(node);
        if anchor != 0 {
            self.anchors.insert(anchor, Anchored { node, size, height });
        }
    }

    /// A long string counts for more, since whoever reads the tree may copy it for each alias.
    fn push_scalar(&mut self, stored: Stored, anchor: AnchorId) {
        let size = 1 + (stored.content.range().len() / limits::BYTES_PER_VALUE) as u64;
        self.size += size;
        self.push(stored, anchor, size, 0);
    }

    pub fn scalar(&mut self, value: &str, plain: bool, at: Range<usize>, anchor: AnchorId) -> Result<(), SyntaxError> {
        if self.is_skipping() {
            return Ok(());
        }
        self.require_finite(value, plain, &at)?;
        let document = &mut self.document;
        let start = at.start + usize::from(!plain);
        let copied = document.text.get(start..start + value.len()) != Some(value);
        let start = if copied { document.copied.len() } else { start };
        if copied {
            document.copied.push_str(value);
        }
        let (span, content) = (Slice::new(at.start, at.end), Slice::new(start, start + value.len()));
        self.push_scalar(Stored { shape: Shape::Scalar { plain, copied }, span, content }, anchor);
        Ok(())
    }

    /// A scalar whose value is what is written at `at`, less the quotes if it is not plain.
    pub fn verbatim(&mut self, at: Range<usize>, plain: bool) -> Result<(), SyntaxError> {
        if self.is_skipping() {
            return Ok(());
        }
        let content = if plain { Slice::new(at.start, at.end) } else { Slice::new(at.start + 1, at.end - 1) };
        self.require_finite(self.document.text.get(content.range()).unwrap_or_default(), plain, &at)?;
        let shape = Shape::Scalar { plain, copied: false };
        self.push_scalar(Stored { shape, span: Slice::new(at.start, at.end), content }, 0);
        Ok(())
    }

    fn require_finite(&self, value: &str, plain: bool, at: &Range<usize>) -> Result<(), SyntaxError> {
        if plain && scalar::is_not_finite(value) {
            return Err(self.error(at.clone(), format!("`{value}` is a number that JSON cannot hold; quote it")));
        }
        Ok(())
    }

    pub fn alias(&mut self, anchor: AnchorId, at: Range<usize>) -> Result<(), SyntaxError> {
        let Some(&Anchored { node, size, height }) = self.anchors.get(&anchor) else {
            return Err(self.error(at, "this alias stands inside the value that it names"));
        };
        self.document.aliased.push(self.document.node(node).span());
        self.size += size;
        self.expansion += size;
        if self.expansion > limits::ALIAS_EXPANSION {
            let limit = limits::ALIAS_EXPANSION;
            return Err(self.error(at, format!("aliases expand past podfit's limit of {limit} values a document")));
        }
        self.reach(self.depth() + height, at)?;
        self.pending.push(node);
        Ok(())
    }

    fn reach(&mut self, depth: usize, at: Range<usize>) -> Result<(), SyntaxError> {
        self.deepest = self.deepest.max(depth);
        self.require_shallow(depth, at)
    }

    fn require_shallow(&self, depth: usize, at: Range<usize>) -> Result<(), SyntaxError> {
        if depth > limits::NESTING { Err(self.error(at, too_deep())) } else { Ok(()) }
    }

    pub fn open(&mut self, shape: Shape, start: usize, anchor: AnchorId) -> Result<(), SyntaxError> {
        if self.skips_collections() {
            self.skipped += 1;
            return self.require_shallow(self.depth() + self.skipped, start..start);
        }
        let (first_child, size_before) = (self.pending.len(), self.size);
        let deepest_before = std::mem::take(&mut self.deepest);
        self.open.push(Open { shape, start, anchor, first_child, size_before, deepest_before });
        self.size += 1;
        self.reach(self.depth(), start..start)
    }

    /// `closer` is the closing bracket, which is empty in block style.
    pub fn close(&mut self, closer: Range<usize>) -> Result<(), SyntaxError> {
        if self.is_skipping() {
            self.skipped -= 1;
            return self.verbatim(closer.start..closer.start, true);
        }
        let Some(open) = self.open.pop() else { return Ok(()) };
        let written = &self.pending[open.first_child..];
        let last_end = written.iter().rev().take(2).map(|&id| self.document.node(id).span().end as usize).max();
        let end = if closer.is_empty() { last_end.unwrap_or(open.start).max(open.start) } else { closer.end };
        let first = self.document.children.len();
        if open.shape == Shape::Mapping && !self.has_simple_keys(written) {
            let entries = self.resolve_keys(open.first_child)?;
            self.document.children.extend(entries.into_iter().flatten());
        } else {
            self.document.children.extend_from_slice(written);
        }
        self.pending.truncate(open.first_child);
        let content = Slice::new(first, self.document.children.len());
        let height = self.deepest - self.depth();
        self.deepest = self.deepest.max(open.deepest_before);
        let stored = Stored { shape: open.shape, span: Slice::new(open.start, end), content };
        self.push(stored, open.anchor, self.size - open.size_before, height);
        Ok(())
    }

    /// The usual mapping: a few distinct words for keys, and no merge.
    fn has_simple_keys(&self, written: &[NodeId]) -> bool {
        let mut names = [""; 24];
        for (index, &key) in written.iter().step_by(2).enumerate() {
            let name = self.document.node(key).key_name();
            if index == names.len() || name.is_empty() || name == "<<" || names[..index].contains(&name) {
                return false;
            }
            names[index] = name;
        }
        true
    }

    /// The last key of a name wins, and `<<` applies where it stands.
    fn resolve_keys(&mut self, first_child: usize) -> Result<Vec<[NodeId; 2]>, SyntaxError> {
        let document = &self.document;
        let mut entries: Vec<[NodeId; 2]> = Vec::new();
        let mut known: FxHashMap<&str, (usize, bool)> = FxHashMap::default();
        let mut dropped = Vec::new();
        let mut set = |[key, value]: [NodeId; 2], merge: Option<Span>| {
            let name = document.node(key).key_name();
            let index = known.get(name).map_or(entries.len(), |&(index, _)| index);
            let Some((_, was_merged)) = known.insert(name, (index, merge.is_some())) else {
                return entries.push([key, value]);
            };
            let [old_key, old_value] = std::mem::replace(&mut entries[index], [key, value]);
            if !was_merged && !document.node(old_value).same_as(document.node(value)) {
                let cause = if merge.is_some() { DropCause::Merge } else { DropCause::DuplicateKey };
                let winner = merge.or(Some(document.node(key).span()));
                dropped.push(Dropped { cause, span: document.node(old_key).span(), winner });
            }
        };
        for &[key_id, value_id] in self.pending[first_child..].as_chunks().0 {
            let (key, value) = (document.node(key_id), document.node(value_id));
            if key.scalar().is_none() {
                return Err(SyntaxError::new(key.span(), "a key must be a string, not a collection"));
            }
            if document.text.get(key.span().range()) != Some("<<") {
                set([key_id, value_id], None);
                continue;
            }
            let sources: Vec<_> = if value.is_sequence() { value.items().collect() } else { vec![value] };
            if !sources.iter().all(|source| source.is_mapping()) {
                return Err(SyntaxError::new(key.span(), "`<<` needs a mapping, or a list of mappings"));
            }
            for entry in sources.iter().rev().flat_map(|source| source.entries()) {
                set([entry.key.id, entry.value.id], Some(key.span()));
            }
        }
        self.document.dropped.extend(dropped);
        Ok(entries)
    }
}

pub(super) fn too_deep() -> String {
    format!("values are nested deeper than podfit's limit of {} levels", limits::NESTING)
}
