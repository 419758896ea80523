//! Drives the event parser. No other module knows which parser it is.

use std::ops::Range;

use base64::engine::general_purpose::{GeneralPurpose, PAD};
use base64::{Engine, alphabet};
use granit_parser::{ErrorKind, Event, Options, Parser, ScanError, StructureStyle};

use super::build::{self, Builder, Depth};
use super::tabs::{self, Token};
use super::tree::Shape;
use super::{Document, DropCause, Dropped, Piece, SyntaxError, scan};
use crate::limits;
use crate::source::Span;

/// Each repair costs a new parse, so together they may read only this many bytes.
const REPAIR_BUDGET: usize = 64 << 20;

enum ParseError {
    Refused(SyntaxError),
    Scan { error: ScanError, in_flow: bool },
}

impl From<SyntaxError> for ParseError {
    fn from(error: SyntaxError) -> Self {
        Self::Refused(error)
    }
}

/// A copy of the text, of the same length, in which forms that kubectl takes and the parser refuses are
/// replaced. Spans therefore hold for the original.
#[derive(Default)]
struct Repaired {
    text: Option<String>,
    /// Scalars to take from the original, by the offset of the byte that was swapped.
    swapped: Vec<usize>,
}

pub(super) fn document(piece: Piece<'_>, depth: Depth) -> Result<Option<Document<'_>>, SyntaxError> {
    match scan::document(piece, depth) {
        Some(builder) => Ok(builder.finish()),
        None => from_events(piece, depth),
    }
}

pub(super) fn from_events(piece: Piece<'_>, depth: Depth) -> Result<Option<Document<'_>>, SyntaxError> {
    let original = piece.text();
    let refuse = |offset: usize, message: String| {
        let offset = (0..=offset.min(original.len())).rfind(|&at| original.is_char_boundary(at)).unwrap_or(0);
        let width = original[offset..].chars().next().filter(|c| !matches!(c, '\r' | '\n')).map_or(0, char::len_utf8);
        let start = piece.span.start as usize + offset;
        SyntaxError::new(Span::new(piece.span.file, start..start + width), message)
    };
    if let Some((offset, byte)) = control_character(original) {
        return Err(refuse(offset, format!("control characters are not allowed, and this is U+{byte:04X}")));
    }
    let mut repaired = Repaired::default();
    let mut attempts = (REPAIR_BUDGET / original.len().max(1)).clamp(2, 1000);
    loop {
        let (error, in_flow) = match read(piece, &repaired, depth) {
            Ok(Some(mut document)) if !piece.is_json => {
                let text = repaired.text.as_deref().unwrap_or(original);
                let tab = tabs::first_refused(original, || tokens(text));
                document.refusal = tab.map(|(at, why)| SyntaxError { is_readable: true, ..refuse(at, why.into()) });
                return Ok(Some(document));
            }
            Ok(document) => return Ok(document),
            Err(ParseError::Refused(error)) => return Err(error),
            Err(ParseError::Scan { error, in_flow }) => (error, in_flow),
        };
        let offset = error.marker().byte_offset().unwrap_or(0);
        attempts -= 1;
        if attempts == 0 || repaired.mend(original, error.kind(), offset, in_flow).is_none() {
            let (offset, message) = explain(&error, repaired.text.as_deref().unwrap_or(original), offset);
            return Err(refuse(offset, message));
        }
    }
}

/// The place and the cause of an error at `offset`. The parser often stops lines after the slip that a person made.
fn explain(error: &ScanError, text: &str, offset: usize) -> (usize, String) {
    let content = text.trim_start();
    if content.starts_with("```") {
        return (text.len() - content.len(), "this is the fence of a Markdown code block; remove both fences".into());
    }
    if let Some((at, found)) = false_space(text, offset) {
        let name = if found == '\u{a0}' { "a no-break space" } else { "another kind" };
        return (at, format!("YAML needs a plain space here, and this is {name} (U+{:04X})", u32::from(found)));
    }
    let message = match error.kind() {
        ErrorKind::RecursionLimitExceeded => build::too_deep(),
        ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation | ErrorKind::TabInPlainScalar => {
            tabs::INDENT_WITH_SPACES.into()
        }
        _ => error.info().to_string(),
    };
    (offset, message)
}

fn control_character(text: &str) -> Option<(usize, u8)> {
    let is_control = |byte: u8| (byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r')) | (byte == 0x7f);
    // The fold has no early exit, which lets it be vectorised for the clean file.
    let any = text.bytes().fold(false, |found, byte| found | is_control(byte));
    if any { text.bytes().enumerate().find(|&(_, byte)| is_control(byte)) } else { None }
}

fn options() -> Options {
    granit_parser::options! {
        emit_comments: false,
        flow_nesting_limit: limits::NESTING + 1,
        block_nesting_limit: limits::NESTING + 1,
    }
}

fn read<'a>(piece: Piece<'a>, repaired: &Repaired, depth: Depth) -> Result<Option<Document<'a>>, ParseError> {
    let original = piece.text();
    let mut parser = Parser::new_from_str_with_options(repaired.text.as_deref().unwrap_or(original), options());
    let mut builder = Builder::new(piece, depth);
    let base = piece.span.start as usize;
    let mut flow_depth = 0_usize;
    while let Some(next) = parser.next_event() {
        let (event, span) = next.map_err(|error| ParseError::Scan { error, in_flow: flow_depth > 0 })?;
        let local = span.byte_range().unwrap_or(0..0);
        let at = base + local.start..base + local.end;
        match event {
            Event::MappingStart { style, anchor_id, .. } | Event::SequenceStart { style, anchor_id, .. } => {
                let shape = if matches!(event, Event::MappingStart { .. }) { Shape::Mapping } else { Shape::Sequence };
                flow_depth += usize::from(flow_depth > 0 || style == StructureStyle::Flow);
                if anchor_id != 0 && builder.skips_collections() {
                    return read(piece, repaired, Depth::Whole);
                }
                builder.open(shape, at.start, anchor_id)?;
                continue;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let closer = if flow_depth > 0 { at.clone() } else { at.start..at.start };
                flow_depth = flow_depth.saturating_sub(1);
                builder.close(closer)?;
            }
            Event::Scalar { anchor_id: 1.., .. } if builder.is_skipping() => {
                return read(piece, repaired, Depth::Whole);
            }
            Event::Scalar { .. } | Event::Alias { .. } if builder.is_skipping() => {}
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = match tag.as_ref().map(|tag| tag.core_suffix()) {
                    Some(suffix) => matches!(suffix, Some("int" | "float" | "bool" | "null")),
                    None => style.is_plain() || style.is_omitted(),
                };
                let fault = match original.get(local.clone()) {
                    _ if piece.is_json => None,
                    Some(written) if style.is_double_quoted() => foreign_escape(written),
                    Some(written) if style.is_plain() && flow_depth > 0 => bad_in_flow(written),
                    _ => None,
                };
                if let Some(message) = fault {
                    return Err(SyntaxError::new(Span::new(piece.span.file, at), message).into());
                }
                let is_swapped = repaired.swapped.iter().any(|offset| local.contains(offset));
                let value = if is_swapped { original.get(local.clone()).unwrap_or(&value) } else { &value };
                let (value, at) = if style.is_omitted() { ("", at.start..at.start) } else { (value, at.clone()) };
                if tag.is_some_and(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() == Some("binary")) {
                    let span = Span::new(piece.span.file, at.clone());
                    let decoded = binary(value).ok_or(SyntaxError::new(span, "a `!!binary` value must be base64"))?;
                    builder.scalar(&decoded, false, at, anchor_id)?;
                } else {
                    builder.scalar(value, plain, at, anchor_id)?;
                }
                // Keep reading even if this is the root: it may be the start of text that does not parse.
                continue;
            }
            Event::DocumentEnd { .. } => break,
            Event::Alias { anchor_id, .. } => builder.alias(anchor_id, at.clone())?,
            _ => continue,
        }
        if builder.depth() == 0 {
            break;
        }
    }
    Ok(builder.finish().map(|mut document| {
        let rest = after_root(piece, &document);
        let dropped = rest.map(|range| Span::new(piece.span.file, range));
        document.dropped.extend(dropped.map(|span| Dropped { cause: DropCause::AfterRoot, span, winner: None }));
        document
    }))
}

/// The first line of content that kubectl does not read, because the root has ended before it.
fn after_root(piece: Piece<'_>, document: &Document<'_>) -> Option<Range<usize>> {
    let root = document.root().span();
    let column = |offset: usize| offset - piece.source[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let is_flow = piece.source.get(root.range())?.starts_with('{');
    let mut start = root.end as usize;
    let mut ended = is_flow;
    for line in piece.source.get(start..piece.span.end as usize)?.split_inclusive('\n') {
        let content = line.trim();
        let first = start + line.len() - line.trim_start().len();
        start += line.len();
        if line.starts_with("...") {
            ended = true;
        } else if !content.is_empty()
            && !content.starts_with('#')
            && (ended || column(first) < column(root.start as usize))
        {
            return Some(first..first + content.len());
        }
    }
    None
}

impl Repaired {
    /// Mends the form that the parser refused at `offset`, if it is one that kubectl takes.
    fn mend(&mut self, original: &str, kind: &ErrorKind, offset: usize, in_flow: bool) -> Option<()> {
        let text = self.text.get_or_insert_with(|| original.to_owned());
        let line_start = text.get(..offset)?.rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length);
        let (range, filler) = match kind {
            ErrorKind::PlainScalarStartsWithDashFlowIndicator => {
                let dash = offset + text[offset..line_end].find('-')?;
                self.swapped.push(dash);
                (dash..dash + 1, "x")
            }
            // At the start of a line it is the mark of a file that was joined to another, and the error says so.
            ErrorKind::BomInsideDocument if offset > line_start => {
                self.swapped.push(offset);
                (offset..offset + '\u{feff}'.len_utf8(), "x")
            }
            ErrorKind::CommentNotSeparated | ErrorKind::InvalidBlockScalarHeader => {
                (offset + text[offset..line_end].find('#')?..line_end, " ")
            }
            ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation | ErrorKind::TabInPlainScalar => {
                let line = &text[line_start..line_end];
                let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
                let is_allowed = in_flow || indent == line.len() || is_inside_quotes_or_brackets(&text[..line_start]);
                (is_allowed && line[..indent].contains('\t')).then_some((line_start..line_start + indent, " "))?
            }
            // No value that podfit reads has `\'`, so it does not matter that the quote comes out doubled.
            ErrorKind::UnknownQuotedScalarEscape => {
                let backslash = offset + text[offset..].find("\\'")?;
                (backslash..backslash + 1, "'")
            }
            _ => return None,
        };
        text.replace_range(range.clone(), &filler.repeat(range.len()));
        Some(())
    }
}

/// The scanner reads ahead of the events, so it can fail inside a bracket or quote that no event has shown.
fn is_inside_quotes_or_brackets(before: &str) -> bool {
    let failure = Parser::new_from_str(before).find_map(Result::err);
    failure.is_some_and(|error| {
        matches!(error.kind(), ErrorKind::UnclosedFlowCollection { .. } | ErrorKind::UnclosedQuotedScalar)
    })
}

// The rest finds what the parser takes, as YAML 1.2 does, and kubectl's older parser refuses.

/// `written` is a double-quoted scalar as it stands in the text.
fn foreign_escape(written: &str) -> Option<&'static str> {
    let mut rest = written;
    while let Some((_, escape)) = rest.split_once('\\') {
        match escape.as_bytes() {
            [b'/', ..] => return Some("`\\/` is an escape of JSON, and not of YAML"),
            [b'u', b'd' | b'D', b'8' | b'9' | b'a'..=b'f' | b'A'..=b'F', ..] => {
                return Some(
                    "a surrogate pair is an escape of JSON; in YAML write the character, or `\\U` and 8 digits",
                );
            }
            _ => rest = escape.strip_prefix('\\').unwrap_or(escape),
        }
    }
    None
}

/// `plain` is an unquoted scalar inside `[ ]` or `{ }`.
fn bad_in_flow(plain: &str) -> Option<&'static str> {
    (plain.contains('?') || plain.starts_with(':'))
        .then_some("inside brackets, a value with `?` or a leading `:` needs quotes")
}

/// A second parse, which only a document with a tab at the start of a line pays for.
fn tokens(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for next in Parser::new_from_str_with_options(text, options()) {
        let (event, span) = match next {
            Ok(next) => next,
            Err(error) => {
                tokens.push(Token::End(error.marker().byte_offset().unwrap_or(0)));
                break;
            }
        };
        let range = span.byte_range().unwrap_or(0..0);
        tokens.push(match event {
            Event::MappingStart { style: StructureStyle::Flow, .. }
            | Event::SequenceStart { style: StructureStyle::Flow, .. } => Token::Bracket { start: range.start },
            Event::MappingStart { .. } => Token::BlockMapping { start: range.start },
            Event::SequenceStart { .. } => Token::BlockSequence { start: range.start },
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Token::Close { end: range.end },
            Event::Scalar { style, .. } if style.is_omitted() => continue,
            Event::Scalar { style, .. } if style.is_plain() => Token::Plain(range),
            Event::Scalar { style, .. } if style.is_literal() || style.is_folded() => Token::Block { end: range.end },
            Event::Scalar { .. } => Token::Quoted(range),
            Event::Alias { .. } => Token::Alias { end: range.end },
            Event::DocumentEnd { .. } => {
                tokens.push(Token::End(range.start));
                break;
            }
            _ => continue,
        });
    }
    tokens
}

/// A character that looks like a space, stands where YAML needs one, and is the cause of the error at `offset`.
fn false_space(text: &str, offset: usize) -> Option<(usize, char)> {
    let is_false = |character: char| character.is_whitespace() && !character.is_ascii();
    let line_end = offset + text.get(offset..)?.find('\n').unwrap_or(text.len() - offset);
    let (at, found) = text[..line_end]
        .char_indices()
        .rfind(|&(at, character)| is_false(character) && (at == 0 || text[..at].ends_with([':', '-', ' ', '\n'])))?;
    let mended = text.replace(is_false, " ");
    let line_of = |text: &str, offset: usize| text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let next_error = Parser::new_from_str_with_options(&mended, options()).find_map(Result::err);
    let next_line = next_error.and_then(|error| error.marker().byte_offset()).map(|next| line_of(&mended, next));
    next_line.is_none_or(|line| line > line_of(text, offset)).then_some((at, found))
}

/// The value of a `!!binary` scalar. Go skips line ends in it, and does not look at spare bits.
fn binary(written: &str) -> Option<String> {
    let base64 = GeneralPurpose::new(&alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));
    let bytes = base64.decode(written.replace(['\r', '\n'], "")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
