//! Finds the suppression comments of a file.

use memchr::memmem;

use super::scope::Scope;
use crate::lint::lines::Line;
use crate::source::{FileId, Span, Spanned};
use crate::words;
use crate::yaml::{self, Depth, Node, Piece};

const MARK: &str = "podfit:";
/// After the mark, a word like one of these is an attempt at a suppression. Anything else is prose.
const VERBS: [&str; 5] = ["ignore", "disable", "skip", "suppress", "noqa"];

#[derive(Debug)]
pub(super) struct Comment<'a> {
    /// From the `#` to the end of the line.
    pub span: Span,
    /// The rule ids in its brackets. None if it is malformed.
    pub names: Vec<Spanned<&'a str>>,
    pub scope: Scope,
    /// The nearest comment whose scope holds this one's.
    outer: Option<usize>,
}

/// In order of their scopes, of which any two are nested or apart.
#[derive(Debug, Default)]
pub(super) struct Comments<'a>(pub Vec<Comment<'a>>);

impl<'a> Comments<'a> {
    pub fn of(file: FileId, text: &'a str) -> Self {
        let mut marks = memmem::find_iter(text.as_bytes(), MARK).peekable();
        if marks.peek().is_none() {
            return Self::default();
        }
        let (mut scalars, mut comments) = (Scalars::new(file, text), Vec::<Comment<'a>>::new());
        let mut line = Line::at(text, 0);
        for mark in marks {
            if mark >= line.next {
                line = Line::at(text, mark);
            }
            let Some(hash) = hash_before(line, mark).filter(|&hash| !scalars.hold(line, hash)) else { continue };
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
fn hash_before(line: Line<'_>, mark: usize) -> Option<usize> {
    let before = line.text.get(..mark - line.start)?.trim_end().strip_suffix('#')?.trim_end_matches('#');
    let is_comment = before.is_empty() || before.ends_with([' ', '\t']);
    (is_comment && !before.trim_start().starts_with('#')).then_some(line.start + before.len())
}

/// The ids that the text between `start` and `end` names: none if it is malformed, and None if it is prose.
fn names(file: FileId, text: &str, start: usize, end: usize) -> Option<Vec<Spanned<&str>>> {
    let rest = text.get(start..end)?.trim_start();
    let (verb, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
    let bracketed = rest.trim_start().strip_prefix('[');
    let Some((list, reason)) = bracketed.and_then(|rest| rest.split_once(']')).filter(|_| verb == "ignore") else {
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

/// Tells a comment from text that looks like one. It is asked in the order of the file.
struct Scalars<'a> {
    pieces: Vec<Piece<'a>>,
    /// The piece last asked about, and its scalars that have the mark: None if it does not parse.
    current: Option<(usize, Option<Vec<Span>>)>,
}

impl<'a> Scalars<'a> {
    fn new(file: FileId, text: &'a str) -> Self {
        Self { pieces: yaml::pieces(file, text), current: None }
    }

    fn hold(&mut self, line: Line<'_>, offset: usize) -> bool {
        let index = self.pieces.partition_point(|piece| piece.span.end as usize <= offset);
        let Some(piece) = self.pieces.get(index) else { return false };
        self.current.take_if(|(known, _)| *known != index);
        match self.current.get_or_insert_with(|| (index, marked_scalars(*piece))) {
            (_, Some(scalars)) => {
                let next = scalars.partition_point(|scalar| scalar.end as usize <= offset);
                scalars.get(next).is_some_and(|scalar| scalar.range().contains(&offset))
            }
            // In a template only a quote that is open on the same line can be seen.
            (_, None) => line.text[..offset - line.start].matches('"').count() % 2 == 1,
        }
    }
}

fn marked_scalars(piece: Piece<'_>) -> Option<Vec<Span>> {
    fn collect(node: Node<'_>, found: &mut Vec<Span>) {
        found.extend(node.text().contains(MARK).then(|| node.span()));
        let children = node.items().chain(node.entries().flat_map(|entry| [entry.key, entry.value]));
        children.for_each(|child| collect(child, found));
    }
    let mut found = Vec::new();
    if let Some(document) = piece.parse(Depth::Whole).ok()? {
        collect(document.root(), &mut found);
    }
    found.sort_unstable();
    Some(found)
}
