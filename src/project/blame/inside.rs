//! Finds a place inside a string that holds YAML, such as an inline patch or the values in a ConfigMap.
//!
//! Tools quote and indent such a string anew, so the place is known by its line.

use crate::source::{Sources, Span};

#[derive(Clone, Copy, Debug)]
pub(super) struct Inside {
    /// In some copy of the string that has its lines.
    span: Span,
    /// How many lines that are not blank come before it.
    lines_before: usize,
}

impl Inside {
    /// `start` is where the string starts in the text that `span` is in.
    pub fn new(span: Span, start: u32, sources: &Sources) -> Self {
        let lines = content_lines(Span { start, ..span }, sources);
        Self { span, lines_before: lines.take_while(|line| line.end < span.start).count() }
    }

    /// The place in the string as the user wrote it, or else the whole of `string`.
    pub fn find(self, string: Span, sources: &Sources) -> Span {
        let copy = &sources[self.span.file];
        let own = copy.line_range(copy.line_of(self.span.start)).unwrap_or_default();
        let Some(line) = content_lines(string, sources).nth(self.lines_before) else { return string };
        let (wanted, found) = (copy.text[own.clone()].trim_start(), sources.text(line));
        let key = |text: &str| text.split_once(':').map(|(key, _)| key.trim().to_owned());
        if found.ends_with(wanted) {
            let back = |offset: u32| line.end - (own.end as u32).saturating_sub(offset).min(wanted.len() as u32);
            Span { start: back(self.span.start), end: back(self.span.end), ..line }
        } else if key(found).is_some() && key(found) == key(wanted) {
            // A variable has changed the line.
            Span { start: line.end - found.trim_start().len() as u32, ..line }
        } else {
            string
        }
    }
}

/// The lines from the start of a string on, without the blank ones and without the header of a block scalar.
fn content_lines(string: Span, sources: &Sources) -> impl Iterator<Item = Span> {
    let file = &sources[string.file];
    let has_header = file.text.get(string.start as usize..).is_some_and(|rest| rest.starts_with(['|', '>']));
    let lines = (file.line_of(string.start) + u32::from(has_header)..).map_while(|line| file.line_range(line));
    lines.filter(|line| !file.text[line.clone()].trim().is_empty()).map(move |line| Span::new(string.file, line))
}
