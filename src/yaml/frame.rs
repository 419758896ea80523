//! Cuts a file into documents before parsing, as kubectl does.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::IgnoredAny;

use super::build::Depth;
use super::logs::outside_logs;
use super::{Document, SyntaxError, parse};
use crate::source::{FileId, Span};

static DASHES: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("---"));

/// The text of one document. Pieces are independent, so they can be parsed in any order.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// The file, from its start.
    pub(super) source: &'a str,
    pub span: Span,
    /// Whether kubectl reads it as JSON, and not as YAML.
    pub(super) is_json: bool,
    /// Whether keys such as `on` and `y` stay apart, as podfit's own files have them, instead of both being `true`.
    pub(super) has_text_keys: bool,
    pub(super) fault: Option<Fault>,
}

/// Why kubectl stops at a piece without parsing it as YAML.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    /// The `---` line that ends the piece, with more than a comment on it.
    Separator(Span),
    /// After two JSON objects kubectl no longer falls back to YAML, which would forgive a trailing comma.
    NotJson,
}

impl<'a> Piece<'a> {
    /// The piece that [`pieces`] has found at `span`, read as YAML.
    pub fn at(source: &'a str, span: Span) -> Self {
        Self { source, span, is_json: false, has_text_keys: false, fault: None }
    }

    pub fn text(self) -> &'a str {
        self.source.get(self.span.range()).unwrap_or_default()
    }

    /// `None` for an empty, comment-only or `null` document.
    pub fn parse(self, depth: Depth) -> Result<Option<Document<'a>>, SyntaxError> {
        match self.fault {
            Some(Fault::Separator(span)) => {
                let has_lone_return = self.source[span.range()].contains('\r');
                let why = if has_lone_return { ", and a CR without an LF does not end the line" } else { "" };
                Err(SyntaxError::new(span, format!("only a comment may follow `---` on its line{why}")))
            }
            Some(Fault::NotJson) => Err(self.json_error()),
            None => Ok(parse::document(self, depth)?.filter(|document| !document.root().is_null())),
        }
    }

    fn json_error(self) -> SyntaxError {
        let text = self.text();
        let error = serde_json::from_str::<IgnoredAny>(text).err();
        let lines_before = text.split_inclusive('\n').take(error.map_or(0, |error| error.line().saturating_sub(1)));
        let rest = text[lines_before.map(str::len).sum()..].trim_start();
        let start = self.span.end as usize - rest.len();
        let span = Span::new(self.span.file, start..start + rest.lines().next().map_or(0, str::len));
        let message = "after two JSON objects kubectl takes only JSON objects: no trailing comma, and no YAML";
        // Further pieces hold the same text as YAML.
        SyntaxError { is_readable: true, ..SyntaxError::new(span, message) }
    }
}

pub fn pieces(file: FileId, source: &str) -> Vec<Piece<'_>> {
    outside_logs(source).into_iter().flat_map(|range| pieces_from(file, &source[..range.end], range.start)).collect()
}

fn pieces_from(file: FileId, source: &str, from: usize) -> Vec<Piece<'_>> {
    let piece = |range: Range<usize>, fault| {
        let bom = if source[range.clone()].starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
        let span = Span::new(file, range.start + bom..range.end);
        Piece { source, span, is_json: false, has_text_keys: false, fault }
    };
    let mut pieces: Vec<_> =
        json_values(source, from).into_iter().map(|range| Piece { is_json: true, ..piece(range, None) }).collect();
    let yaml = pieces.last().map_or(from, |last| last.span.end as usize);
    if pieces.len() >= 2 && !source[yaml..].trim_start().is_empty() {
        pieces.push(piece(yaml..source.len(), Some(Fault::NotJson)));
    }
    let mut start = yaml;
    for dashes in DASHES.find_iter(&source.as_bytes()[yaml..]).map(|offset| yaml + offset) {
        if dashes < start || (dashes > yaml && source.as_bytes()[dashes - 1] != b'\n') {
            continue;
        }
        let line = source[dashes..].split_inclusive('\n').next().unwrap_or_default();
        let rest = line["---".len()..].trim();
        let is_bad = !rest.is_empty() && !rest.starts_with('#');
        let separator = Span::new(file, dashes..dashes + line.trim_end().len());
        pieces.push(piece(start..dashes, is_bad.then_some(Fault::Separator(separator))));
        start = dashes + line.len();
    }
    pieces.push(piece(start..source.len(), None));
    pieces.retain(|piece| piece.fault.is_some() || !piece.text().trim_start().is_empty());
    pieces
}

/// The JSON objects that the text has at `start`. Whatever follows them is read as YAML.
fn json_values(source: &str, mut start: usize) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    loop {
        let rest = source[start..].trim_start_matches([' ', '\t', '\r', '\n']);
        start = source.len() - rest.len();
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if !rest.starts_with('{') || !matches!(stream.next(), Some(Ok(_))) {
            return values;
        }
        values.push(start..start + stream.byte_offset());
        start += stream.byte_offset();
    }
}
