//! A fast reader for the block YAML that most manifests are written in.
//!
//! It reports no errors. Each function returns None for what it is not sure of, such as anchors, tags and tabs, and the
//! event parser then reads the whole document. Whatever it does take must give the event parser's tree and spans.

use std::iter::{RepeatN, repeat_n};
use std::ops::Range;

use memchr::{memchr2, memchr3};

use super::Piece;
use super::build::{Builder, Depth};
use super::tree::Shape;

/// YAML allows 1,024 characters from the start of a key to its colon.
const KEY_BYTES: usize = 1000;
/// Stands for the byte after the last. A text that has it is declined.
const END: u8 = 0;
const ALL: usize = usize::MAX;

/// The builder with the whole document in it, or None if the document is declined.
pub(super) fn document(piece: Piece<'_>, depth: Depth) -> Option<Builder<'_>> {
    require(!piece.is_json && !has_rare_characters(piece.text()))?;
    let Range { start, end } = piece.span.range();
    let (text, builder) = (piece.source.get(..end)?, Builder::new(piece, depth));
    // YAML that follows JSON or a byte order mark starts within a line.
    require(start == 0 || text.get(..start)?.ends_with('\n'))?;
    let mut scanner = Scanner { text, at: start, line_start: start, builder, value: String::new() };
    scanner.skip_gap();
    if scanner.is_at_dash() {
        scanner.sequence(false)?;
    } else if scanner.byte() != END {
        scanner.mapping(scanner.key()?)?;
    }
    (scanner.byte() == END).then_some(scanner.builder)
}

/// Tabs, lone CRs and what YAML does not print. Anchors are found here too, so that no time is spent before them.
fn has_rare_characters(text: &str) -> bool {
    let is_suspect = |byte: u8| (byte < b' ' && byte != b'\n') | (byte > b'~') | (byte == b'&');
    let is_rare = |(at, character): (usize, char)| match character {
        '&' => text[..at].ends_with(": ") || text[..at].ends_with("- "),
        '\r' => !text[at..].starts_with("\r\n"),
        '\n' => false,
        _ => character.is_control() || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}'),
    };
    // The fold has no early exit, which lets it be vectorised.
    text.bytes().fold(false, |found, byte| found | is_suspect(byte)) && text.char_indices().any(is_rare)
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\r' | b'\n' | END)
}

/// One line break becomes a space. Of several, the first is dropped.
fn folded(breaks: usize) -> RepeatN<char> {
    if breaks == 1 { repeat_n(' ', 1) } else { repeat_n('\n', breaks.saturating_sub(1)) }
}

/// A key on one line, without escapes.
struct Key {
    written: Range<usize>,
    is_plain: bool,
    colon: usize,
}

/// A method that reads a block value leaves the cursor at the first content of a later line. Its `parent` is the column
/// of the block collection that holds the value.
struct Scanner<'a> {
    /// The file, up to the end of the document.
    text: &'a str,
    at: usize,
    line_start: usize,
    builder: Builder<'a>,
    /// The scalar being read, if it may differ from what is written.
    value: String,
}

impl<'a> Scanner<'a> {
    fn byte_at(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    fn byte(&self) -> u8 {
        self.byte_at(self.at)
    }

    fn bytes_from(&self, at: usize) -> &'a [u8] {
        self.text.as_bytes().get(at..).unwrap_or_default()
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn is_in_column(&self, column: usize) -> bool {
        self.column() == column && self.byte() != END
    }

    fn is_right_of(&self, column: usize) -> bool {
        self.column() > column && self.byte() != END
    }

    fn is_at_dash(&self) -> bool {
        self.byte() == b'-' && is_blank(self.byte_at(self.at + 1))
    }

    fn skip_spaces(&mut self, most: usize) {
        self.at += self.bytes_from(self.at).iter().take(most).take_while(|&&byte| byte == b' ').count();
    }

    fn skip_to_line_end(&mut self) {
        let rest = self.bytes_from(self.at);
        self.at += memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
    }

    fn skip_spaces_and_comment(&mut self) {
        self.skip_spaces(ALL);
        if self.byte() == b'#' && (self.at == self.line_start || self.byte_at(self.at - 1) == b' ') {
            self.skip_to_line_end();
        }
    }

    /// Skips line breaks, each with up to `indent` spaces after it, and counts them.
    fn skip_breaks(&mut self, indent: usize) -> usize {
        let mut breaks = 0;
        while let first @ (b'\r' | b'\n') = self.byte() {
            self.at += if first == b'\r' { 2 } else { 1 };
            (self.line_start, breaks) = (self.at, breaks + 1);
            self.skip_spaces(indent);
        }
        breaks
    }

    /// Skips spaces, comments and line breaks.
    fn skip_gap(&mut self) {
        self.skip_spaces_and_comment();
        while self.skip_breaks(ALL) > 0 {
            self.skip_spaces_and_comment();
        }
    }

    /// Only a comment may be left on the line.
    fn finish_line(&mut self) -> Option<()> {
        let line = self.line_start;
        self.skip_gap();
        require(self.line_start > line || self.byte() == END)
    }

    /// Whether a plain scalar starts at the cursor. `---` and `...` at the start of a line do not start one.
    fn is_at_plain(&self) -> bool {
        match self.byte() {
            b'-' => self.column() > 0 && !self.is_at_dash(),
            b'.' => self.column() > 0,
            b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!' | b'|' | b'>' => false,
            b'\'' | b'"' | b'%' | b'@' | b'`' => false,
            byte => !is_blank(byte),
        }
    }

    /// The plain text from the cursor on, and the offset of the colon, comment or line break that stops it.
    fn plain_line(&self) -> (Range<usize>, usize) {
        let mut stop = self.at;
        loop {
            let rest = self.bytes_from(stop);
            stop += memchr3(b':', b'#', b'\n', rest).unwrap_or(rest.len());
            match self.byte_at(stop) {
                b':' if !is_blank(self.byte_at(stop + 1)) => stop += 1,
                b'#' if stop > self.at && self.byte_at(stop - 1) != b' ' => stop += 1,
                _ => return (self.trimmed(self.at..stop), stop),
            }
        }
    }

    fn trimmed(&self, mut range: Range<usize>) -> Range<usize> {
        while !range.is_empty() && is_blank(self.byte_at(range.end - 1)) {
            range.end -= 1;
        }
        range
    }

    /// The key of a block mapping, if the cursor is at one.
    fn key(&self) -> Option<Key> {
        if !self.is_at_plain() {
            return self.quoted_key();
        }
        let (written, colon) = self.plain_line();
        self.key_before(colon, written, true)
    }

    fn quoted_key(&self) -> Option<Key> {
        let quote = self.byte();
        require(matches!(quote, b'"' | b'\''))?;
        let last = self.at + 1 + memchr3(quote, b'\\', b'\n', self.bytes_from(self.at + 1))?;
        require(self.byte_at(last) == quote)?;
        self.key_before(last + 1, self.at..last + 1, false)
    }

    fn key_before(&self, colon: usize, written: Range<usize>, is_plain: bool) -> Option<Key> {
        require(self.byte_at(colon) == b':' && is_blank(self.byte_at(colon + 1)) && colon - self.at < KEY_BYTES)?;
        Some(Key { written, is_plain, colon })
    }

    fn add_key(&mut self, key: &Key) -> Option<()> {
        self.at = key.colon + 1;
        self.skip_gap();
        self.builder.verbatim(key.written.clone(), key.is_plain).ok()
    }

    /// A value that starts its line or follows a dash, and so may be a block collection.
    fn node(&mut self, parent: usize) -> Option<()> {
        if self.is_at_dash() {
            self.sequence(false)
        } else if let Some(key) = self.key() {
            self.mapping(key)
        } else {
            self.inline(parent)
        }
    }

    /// A value that is no block collection.
    fn inline(&mut self, parent: usize) -> Option<()> {
        match self.byte() {
            b'|' | b'>' => self.block_scalar(parent),
            b'"' | b'\'' => self.quoted(parent).and_then(|()| self.finish_line()),
            b'[' | b'{' => self.flow_collection(parent).and_then(|()| self.finish_line()),
            _ => self.plain(parent),
        }
    }

    fn mapping(&mut self, mut key: Key) -> Option<()> {
        let column = self.column();
        self.builder.open(Shape::Mapping, self.at, 0).ok()?;
        loop {
            self.add_key(&key)?;
            if self.line_start <= key.colon && self.byte() != END {
                self.inline(column)?;
            } else if self.is_right_of(column) {
                self.node(column)?;
            } else if self.is_in_column(column) && self.is_at_dash() {
                self.sequence(true)?;
            } else {
                self.builder.verbatim(key.colon..key.colon, true).ok()?;
            }
            if !self.is_in_column(column) {
                return self.close_block(column);
            }
            key = self.key()?;
        }
    }

    /// An indentless sequence has its dashes in the column of its key. The event parser starts it after the first dash.
    fn sequence(&mut self, is_indentless: bool) -> Option<()> {
        let (column, first_dash) = (self.column(), self.at);
        while self.is_in_column(column) && self.is_at_dash() {
            let is_first = self.at == first_dash;
            self.at += 1;
            self.skip_spaces_and_comment();
            let item = self.at;
            if is_first {
                self.builder.open(Shape::Sequence, if is_indentless { item } else { first_dash }, 0).ok()?;
            }
            self.skip_gap();
            if self.is_right_of(column) { self.node(column)? } else { self.builder.verbatim(item..item, true).ok()? }
        }
        self.close_block(column)
    }

    fn close_block(&mut self, column: usize) -> Option<()> {
        require(!self.is_right_of(column))?;
        self.builder.close(self.at..self.at).ok()
    }

    fn plain(&mut self, parent: usize) -> Option<()> {
        require(self.is_at_plain())?;
        let (first, _) = self.plain_line();
        self.at = first.end;
        self.finish_line()?;
        if !self.is_right_of(parent) {
            return self.builder.verbatim(first, true).ok();
        }
        self.text[first.clone()].clone_into(&mut self.value);
        let mut end = first.end;
        while self.is_right_of(parent) {
            let gap = &self.text[end..self.at];
            require(!gap.contains('#'))?;
            self.value.extend(folded(gap.matches('\n').count()));
            let (line, _) = self.plain_line();
            (self.at, end) = (line.end, line.end);
            self.value.push_str(&self.text[line]);
            self.finish_line()?;
        }
        self.builder.scalar(&self.value, true, first.start..end, 0).ok()
    }

    /// Leaves the cursor after the closing quote.
    fn quoted(&mut self, parent: usize) -> Option<()> {
        let (start, quote) = (self.at, self.byte());
        let escape = if quote == b'"' { b'\\' } else { quote };
        self.value.clear();
        self.at += 1;
        loop {
            let stop = self.at + memchr3(quote, escape, b'\n', self.bytes_from(self.at))?;
            let part = if self.byte_at(stop) == b'\n' { self.trimmed(self.at..stop) } else { self.at..stop };
            self.value.push_str(&self.text[part]);
            self.at = stop;
            let character = match (self.byte(), self.byte_at(stop + 1)) {
                (b'\n', _) => {
                    let breaks = self.skip_breaks(ALL);
                    self.value.extend(folded(breaks));
                    require(self.is_right_of(parent))?;
                    continue;
                }
                (b'\\', b'\r' | b'\n') => {
                    self.at += 1;
                    require(self.skip_breaks(ALL) == 1 && self.is_right_of(parent))?;
                    continue;
                }
                (b'\'', b'\'') => '\'',
                (b'\\', same @ (b'"' | b'\\' | b' ')) => char::from(same),
                (b'\\', b'n') => '\n',
                (b'\\', b't') => '\t',
                (b'\\', _) => return None,
                _ => break,
            };
            self.value.push(character);
            self.at += 2;
        }
        self.at += 1;
        self.builder.scalar(&self.value, false, start..self.at, 0).ok()
    }

    /// A `|` or `>` scalar whose first line has text, and so sets its indentation.
    fn block_scalar(&mut self, parent: usize) -> Option<()> {
        let (is_folded, chomping) = (self.byte() == b'>', self.byte_at(self.at + 1));
        self.at += if matches!(chomping, b'-' | b'+') { 2 } else { 1 };
        self.skip_spaces_and_comment();
        require(self.skip_breaks(ALL) == 1 && self.is_right_of(parent))?;
        let (start, indent) = (self.at, self.column());
        let (mut breaks, mut was_flush) = (0, false);
        self.value.clear();
        while self.is_in_column(indent) {
            let (line, is_flush) = (self.at, self.byte() != b' ');
            let folds = is_folded && was_flush && is_flush;
            self.value.extend(if folds { folded(breaks) } else { repeat_n('\n', breaks) });
            self.skip_to_line_end();
            self.value.push_str(&self.text[line..self.at]);
            (breaks, was_flush) = (self.skip_breaks(indent), is_flush);
        }
        let kept = if chomping == b'+' { breaks.max(1) } else { usize::from(chomping != b'-') };
        self.value.extend(repeat_n('\n', kept));
        self.builder.scalar(&self.value, false, start..self.at, 0).ok()?;
        self.skip_gap();
        Some(())
    }

    /// Leaves the cursor after the closing bracket.
    fn flow_collection(&mut self, parent: usize) -> Option<()> {
        let (shape, closer) = if self.byte() == b'{' { (Shape::Mapping, b'}') } else { (Shape::Sequence, b']') };
        self.builder.open(shape, self.at, 0).ok()?;
        // Each round starts at the opening bracket, or at a comma.
        while self.byte() != closer {
            require(self.column() >= parent)?;
            self.at += 1;
            self.skip_gap();
            if self.byte() == closer {
                break;
            }
            if shape == Shape::Mapping {
                require(self.is_right_of(parent))?;
                let key = match self.flow_plain() {
                    Some(written) => self.key_before(written.end, written, true),
                    None => self.quoted_key(),
                };
                self.add_key(&key?)?;
            }
            require(self.is_right_of(parent))?;
            match self.byte() {
                b'"' | b'\'' => self.quoted(parent)?,
                b'[' | b'{' => self.flow_collection(parent)?,
                _ => {
                    let written = self.flow_plain()?;
                    self.at = written.end;
                    self.builder.verbatim(written, true).ok()?;
                }
            }
            self.skip_gap();
            require(self.byte() == b',' || self.byte() == closer)?;
        }
        require(self.column() >= parent)?;
        self.at += 1;
        self.builder.close(self.at - 1..self.at).ok()
    }

    /// The plain scalar at the cursor, inside brackets. It stops early at whatever may have a meaning there.
    fn flow_plain(&self) -> Option<Range<usize>> {
        let is_text =
            |at: usize| !matches!(self.byte_at(at), b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'?' | b'\n' | END);
        let is_word = |at: usize| is_text(at) && !is_blank(self.byte_at(at));
        require(self.is_at_plain() && (self.byte() != b'-' || is_word(self.at + 1)))?;
        let stop = (self.at..).find(|&at| !is_text(at) || (self.byte_at(at) == b':' && !is_word(at + 1)))?;
        Some(self.trimmed(self.at..stop))
    }
}
