//! Deletes entries and comments.

use std::ops::Range;

use super::site::{Page, Site, end, start};
use super::splice::Splice;
use crate::yaml::Entry;

const BLANKS: [char; 2] = [' ', '\t'];

/// Deletes `range`, with its lines if nothing else is on them, and with the blanks that would be left over.
pub(super) fn text(page: Page<'_>, range: Range<usize>) -> Option<Splice> {
    let (before, after) = (page.text.get(..range.start)?, page.text.get(range.end..)?);
    let (first, rest) = (before.trim_end_matches(BLANKS).len(), after.trim_start_matches(BLANKS));
    let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n']);
    Some(Splice::delete(match (page.is_first_on_line(range.start), ends_line) {
        (true, true) => first..page.line(range.end).next,
        (false, true) => first..page.text.len() - rest.len(),
        (true, false) => range.start..page.text.len() - rest.len(),
        (false, false) => range,
    }))
}

/// Deletes a key with its value. A comment at the end of its last line stays.
pub(super) fn entry(page: Page<'_>, site: Site<'_>) -> Option<Vec<Splice>> {
    let entry = site.entry?;
    let has_anchor = page.document.aliased.iter().any(|&aliased| entry.value.span().contains(aliased));
    if has_anchor || page.is_shared(entry.value) {
        return None;
    }
    if page.is_flow(site.parent) {
        flow_entry(page, site, entry)
    } else {
        block_entry(page, site, entry).map(|s| vec![s])
    }
}

fn block_entry(page: Page<'_>, site: Site<'_>, entry: Entry<'_>) -> Option<Splice> {
    let (first, line) = (start(entry.key), page.last_line(entry));
    let value_end = start(entry.value) + page.source(entry.value).trim_end().len();
    let is_on_last_line = !page.source(entry.value).is_empty() && (line.start..=line.end()).contains(&value_end);
    let last = if is_on_last_line { value_end } else { line.end() };
    if site.parent.entries().len() == 1 && !page.is_first_on_line(first) {
        return Some(Splice::new(first..last, "{}"));
    }
    // After a dash, the next key moves up if nothing is in between.
    let gap = page.text.get(last..)?.len() - page.text.get(last..)?.trim_start().len();
    let is_next = |other: Entry<'_>| start(other.key) == last + gap;
    if !page.is_first_on_line(first) && site.parent.entries().any(is_next) {
        return Some(Splice::delete(first..last + gap));
    }
    text(page, first..last)
}

fn flow_entry(page: Page<'_>, site: Site<'_>, entry: Entry<'_>) -> Option<Vec<Splice>> {
    let (first, last) = (start(entry.key), end(entry.value));
    let after = page.text.get(last..).filter(|_| !page.source(entry.value).is_empty())?;
    if let Some(rest) = after.trim_start().strip_prefix(',') {
        return Some(vec![text(page, first..page.text.len() - rest.trim_start_matches(BLANKS).len())?]);
    }
    // The last entry takes the comma before it, which JSON would not allow to stay.
    let previous = site.parent.entries().map(|other| end(other.value)).filter(|&end| end < first).max();
    let Some(previous) = previous else { return Some(vec![text(page, first..last)?]) };
    let between = page.text.get(previous..first)?;
    let comma = first - between.trim_start().strip_prefix(',')?.len() - 1;
    Some(match between.contains('\n') {
        true => vec![Splice::delete(comma..comma + 1), text(page, first..last)?],
        false => vec![Splice::delete(comma..last)],
    })
}
