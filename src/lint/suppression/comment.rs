//! Finds the suppression comments of a file, and how far each reaches.

use std::ops::Range;

use memchr::memmem;

use crate::lint::lines::SourceLine;
use crate::source::{FileId, Span, Spanned};
use crate::words;
use crate::yaml::{self, Depth, Document, Node};

const MARK: &str = "podfit:";
/// After the mark, a word like one of these is an attempt at a suppression. Anything else is prose.
const VERBS: [&str; 5] = ["ignore", "disable", "skip", "suppress", "noqa"];

#[derive(Debug)]
pub(super) struct Comment<'a> {
    /// From the `#` to the end of the line.
    pub span: Span,
    /// The rule ids in its brackets; empty if it is malformed.
    pub names: Vec<Spanned<&'a str>>,
    pub scope: Scope,
    /// The nearest comment whose scope holds this one's.
    outer: Option<usize>,
}

/// How far a comment reaches.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    /// Whole lines. Empty if nothing follows the comment.
    pub range: Range<usize>,
    pub is_document: bool,
}

impl Scope {
    /// The scope of the comment that starts at `hash` on `line`. `previous` is the scope of the comment before it.
    fn of(text: &str, line: SourceLine<'_>, hash: usize, previous: Option<&Self>) -> Self {
        let before = text[line.start..hash].trim();
        if !before.is_empty() && !line.is_separator() {
            return Self { range: line.start..line.next, is_document: false };
        }
        // Comments in a row are about the same node.
        if let Some(previous) = previous.filter(|previous| previous.range.start > hash) {
            return previous.clone();
        }
        let Some(first) = line.below(text).find(|line| line.has_content() && !line.is_separator()) else {
            return Self { range: text.len()..text.len(), is_document: false };
        };
        let is_document = first.above(text).find(|line| line.has_content()).is_none_or(SourceLine::is_separator);
        let end = if is_document {
            first.below(text).find(|line| line.is_separator()).map_or(text.len(), |line| line.start)
        } else {
            first.last_of_node(text, first.indent().len()).next
        };
        Self { range: first.start..end, is_document }
    }
}

pub(super) fn has_mark(text: &str) -> bool {
    text.contains(MARK)
}

/// In order of their scopes, of which any two are nested or apart.
#[derive(Debug, Default)]
pub(super) struct Comments<'a>(pub Vec<Comment<'a>>);

impl<'a> Comments<'a> {
    pub fn of(file: FileId, text: &'a str) -> Self {
        if !has_mark(text) {
            return Self::default();
        }
        let (strings, mut comments) = (Strings::of(file, text), Vec::<Comment<'a>>::new());
        let mut line = SourceLine::at(text, 0);
        for mark in memmem::find_iter(text.as_bytes(), MARK) {
            if mark >= line.next {
                line = SourceLine::at(text, mark);
            }
            let Some(hash) = hash_before(line, mark).filter(|&hash| !strings.contain(line, hash)) else { continue };
            let Some(names) = names(file, text, mark + MARK.len(), line.end()) else { continue };
            let scope = Scope::of(text, line, hash, comments.last().map(|previous| &previous.scope));
            comments.push(Comment { span: Span::new(file, hash..line.end()), names, scope, outer: None });
        }
        comments.sort_by_key(|comment| (comment.scope.range.start, std::cmp::Reverse(comment.scope.range.end)));
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, comment) in comments.iter_mut().enumerate() {
            while open.pop_if(|(_, end)| *end <= comment.scope.range.start).is_some() {}
            comment.outer = open.last().map(|&(outer, _)| outer);
            open.push((index, comment.scope.range.end));
        }
        Self(comments)
    }

    /// Those whose scope holds `offset`.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &Comment<'a>> {
        let nearest = self.0.partition_point(|comment| comment.scope.range.start <= offset).checked_sub(1);
        let outward = std::iter::successors(nearest, |&index| self.0[index].outer).map(|index| &self.0[index]);
        outward.filter(move |comment| comment.scope.range.contains(&offset))
    }
}

/// The `#` that the mark directly follows, unless the line as a whole has been commented out.
fn hash_before(line: SourceLine<'_>, mark: usize) -> Option<usize> {
    let before = line.text.get(..mark - line.start)?.trim_end().strip_suffix('#')?.trim_end_matches('#');
    let is_comment = before.is_empty() || before.ends_with([' ', '\t']);
    (is_comment && !before.trim_start().starts_with('#')).then_some(line.start + before.len())
}

/// The rule ids between `start` and `end`. The list is empty for a malformed suppression, and None for mere prose.
fn names(file: FileId, text: &str, start: usize, end: usize) -> Option<Vec<Spanned<&str>>> {
    let rest = text.get(start..end)?.trim_start();
    let (verb, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
    let bracketed = rest.trim_start().strip_prefix('[');
    let ("ignore", Some((list, reason))) = (verb, bracketed.and_then(|rest| rest.split_once(']'))) else {
        return (bracketed.is_some() || words::nearest(verb, VERBS).is_some()).then(Vec::new);
    };
    let mut next = end - reason.len() - "]".len() - list.len();
    let names = list.split(',').map(|padded| {
        let (start, name) = (next + padded.len() - padded.trim_start().len(), padded.trim());
        next += padded.len() + ",".len();
        Span::new(file, start..start + name.len()).with(name)
    });
    Some(names.filter(|name| !name.is_empty()).collect())
}

/// Tells a comment from a string that looks like one.
#[derive(Default)]
struct Strings {
    /// The scalars that contain the mark, in order.
    scalars: Vec<Span>,
    /// The documents that do not parse, such as templates, in order.
    unparsed: Vec<Span>,
}

impl Strings {
    fn of(file: FileId, text: &str) -> Self {
        let mut strings = Self::default();
        for piece in yaml::pieces(file, text).into_iter().filter(|piece| piece.text().contains(MARK)) {
            match piece.parse(Depth::Whole) {
                Ok(document) => {
                    let marked = document.iter().flat_map(Document::nodes).filter(|node| node.text().contains(MARK));
                    strings.scalars.extend(marked.map(Node::span));
                }
                Err(_) => strings.unparsed.push(piece.span),
            }
        }
        strings
    }

    fn contain(&self, line: SourceLine<'_>, offset: usize) -> bool {
        let is_in = |spans: &[Span]| {
            let next = spans.partition_point(|span| span.end as usize <= offset);
            spans.get(next).is_some_and(|span| span.range().contains(&offset))
        };
        // In a template only a quote that is open on the same line can be seen.
        is_in(&self.scalars)
            || (is_in(&self.unparsed) && line.text[..offset - line.start].matches('"').count() % 2 == 1)
    }
}
