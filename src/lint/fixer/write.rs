//! Writes keys and values, in the style of the text around them.

use super::locator::{EditTarget, Locator, end, start};
use super::splice::Splice;
use crate::lint::fix::Value;
use crate::source::{FileId, Str};
use crate::yaml::{self, Depth, Entry, Node};

/// What is to be set: a string, some other value as JSON, or some keys of a mapping.
#[derive(Debug)]
pub(super) enum NewValue<'a> {
    Text(&'a str),
    Json(&'a str),
    Keys(Vec<(&'a str, NewValue<'a>)>),
}

type Pair<'w> = (&'w str, NewValue<'w>);

impl<'a> NewValue<'a> {
    /// None if the path leads through a string that is wanted too.
    pub fn add(&mut self, path: &'a [Str], value: &'a Value) -> Option<()> {
        let Self::Keys(keys) = self else { return None };
        let Some((key, rest)) = path.split_first() else {
            let leaf = match value {
                Value::Text(text) => Self::Text(text),
                Value::Json(json) => Self::Json(json),
            };
            if !keys.is_empty() {
                return None;
            }
            *self = leaf;
            return Some(());
        };
        let index = keys.iter().position(|(known, _)| known == key).unwrap_or_else(|| {
            keys.push((key, Self::Keys(Vec::new())));
            keys.len() - 1
        });
        keys[index].1.add(rest, value)
    }
}

pub(super) struct Writer<'a> {
    pub locator: Locator<'a>,
    pub is_json: bool,
}

/// How new lines are laid out.
#[derive(Clone, Copy)]
struct Layout<'a> {
    /// A line end, and the indentation of a key.
    margin: &'a str,
    /// What each level adds to that.
    step: &'a str,
}

impl<'a> Writer<'a> {
    pub fn set(&self, mapping: Node<'a>, wanted: &NewValue<'_>) -> Option<Vec<Splice>> {
        let NewValue::Keys(keys) = wanted else { return None };
        if !mapping.is_mapping() || self.locator.is_shared(mapping) {
            return None;
        }
        let (mut splices, mut missing) = (Vec::new(), Vec::new());
        for pair @ (key, wanted) in keys {
            match mapping.entries().find(|entry| entry.name() == *key) {
                Some(entry) => splices.extend(self.change(mapping, entry, wanted)?),
                None => missing.push(pair),
            }
        }
        if !missing.is_empty() {
            let append = if self.locator.is_flow(mapping) { Self::append_flow } else { Self::append };
            splices.extend(append(self, mapping, &missing)?);
        }
        Some(splices)
    }

    fn change(&self, mapping: Node<'a>, entry: Entry<'a>, wanted: &NewValue<'_>) -> Option<Vec<Splice>> {
        let (locator, value) = (self.locator, entry.value);
        match wanted {
            _ if locator.is_shared(entry.key) || locator.is_shared(value) => None,
            _ if value.is_null() && locator.is_flow(mapping) => {
                let is_written = !locator.source(value).is_empty();
                is_written.then(|| vec![Splice::new(value.span().range(), self.flow_value(wanted, None))])
            }
            _ if value.is_null() => self.fill(mapping, entry, wanted),
            NewValue::Keys(_) => self.set(value, wanted),
            // It only fills a gap: what is written there is the author's to change.
            NewValue::Json(_) => None,
            NewValue::Text(text) if value.as_str() == Some(text) => Some(Vec::new()),
            NewValue::Text(text) => {
                let target = EditTarget { node: value, parent: mapping, entry: Some(entry), is_json: self.is_json };
                value.scalar().and(replace(locator, target, &string(text, self.is_json))).map(|splice| vec![splice])
            }
        }
    }

    /// Gives a value to a key of a block mapping that has none.
    fn fill(&self, mapping: Node<'a>, entry: Entry<'a>, wanted: &NewValue<'_>) -> Option<Vec<Splice>> {
        let line = self.locator.line(start(entry.key));
        let after_colon = end(entry.key) + self.locator.text.get(end(entry.key)..line.end())?.find(':')? + 1;
        let null_end = if self.locator.source(entry.value).is_empty() { after_colon } else { end(entry.value) };
        let rest = self.locator.text.get(null_end..line.end())?.trim_start();
        if !rest.is_empty() && !rest.starts_with('#') {
            return None;
        }
        let (margin, step) = (self.margin(entry.key), self.step(mapping));
        let text = block_value(wanted, Layout { margin: &margin, step: &step });
        Some(match wanted {
            NewValue::Text(_) | NewValue::Json(_) => vec![Splice::new(after_colon..null_end, text)],
            NewValue::Keys(_) => vec![Splice::delete(after_colon..null_end), Splice::insert(line.end(), text)],
        })
    }

    fn append(&self, mapping: Node<'a>, pairs: &[&Pair<'_>]) -> Option<Vec<Splice>> {
        let locator = self.locator;
        // A merge key brings entries that stand elsewhere.
        let is_own = |entry: &Entry<'_>| {
            start(entry.key) >= start(mapping) && locator.column(entry.key) == locator.column(mapping)
        };
        let last = mapping.entries().filter(is_own).max_by_key(|entry| start(entry.key))?;
        let (margin, step) = (self.margin(last.key), self.step(mapping));
        let text: String =
            pairs.iter().map(|pair| block_entry(pair, Layout { margin: &margin, step: &step })).collect();
        // The line ends after a block scalar are part of its value.
        if locator.is_block_scalar(last_leaf(last.value)) {
            return Some(vec![Splice::insert(start(last.key), format!("{}{margin}", text.trim_start()))]);
        }
        Some(vec![Splice::insert(locator.last_line(last).end(), text)])
    }

    fn append_flow(&self, mapping: Node<'a>, pairs: &[&Pair<'_>]) -> Option<Vec<Splice>> {
        let locator = self.locator;
        let inline = || self.flow_entries(pairs.iter().copied(), None);
        let Some(last) = mapping.entries().max_by_key(|entry| start(entry.key)) else {
            return Some(vec![Splice::insert(start(mapping) + 1, inline())]);
        };
        if locator.is_shared(last.key) || locator.is_shared(last.value) || locator.source(last.value).is_empty() {
            return Some(vec![Splice::insert(start(mapping) + 1, format!("{}, ", inline()))]);
        }
        let after = end(last.value);
        let rest = locator.text.get(after..)?.trim_start_matches([' ', '\t']);
        let has_comma = rest.starts_with(',');
        let ends_line = rest.trim_start_matches([',', ' ', '\t']).starts_with(['#', '\r', '\n']);
        if !ends_line || !locator.is_first_on_line(start(last.key)) {
            return Some(vec![Splice::insert(after, format!(", {}", inline()))]);
        }
        let (line, indent) = (locator.line(after), locator.line(start(last.key)).indent());
        let margin = [locator.line_end(line), indent].concat();
        let step = indent.strip_prefix(locator.line(start(mapping)).indent()).unwrap_or("  ");
        let lines = self.flow_entries(pairs.iter().copied(), Some(Layout { margin: &margin, step }));
        if has_comma {
            return Some(vec![Splice::insert(line.end(), lines + ",")]);
        }
        Some(vec![Splice::insert(after, ","), Splice::insert(line.end(), lines)])
    }

    /// With no layout, on one line.
    fn flow_entries<'w>(&self, pairs: impl Iterator<Item = &'w Pair<'w>>, layout: Option<Layout<'_>>) -> String {
        let margin = layout.map_or("", |layout| layout.margin);
        let entry = |(key, wanted): &Pair<'_>| {
            format!("{margin}{}: {}", string(key, self.is_json), self.flow_value(wanted, layout))
        };
        pairs.map(entry).collect::<Vec<_>>().join(if layout.is_some() { "," } else { ", " })
    }

    fn flow_value(&self, wanted: &NewValue<'_>, layout: Option<Layout<'_>>) -> String {
        match (wanted, layout) {
            (NewValue::Text(text), _) => string(text, self.is_json),
            (NewValue::Json(json), _) => (*json).to_owned(),
            (NewValue::Keys(pairs), None) => format!("{{{}}}", self.flow_entries(pairs.iter(), None)),
            (NewValue::Keys(pairs), Some(Layout { margin, step })) => {
                let inner = Layout { margin: &[margin, step].concat(), step };
                format!("{{{}{margin}}}", self.flow_entries(pairs.iter(), Some(inner)))
            }
        }
    }

    /// What starts a new line at the depth of `key`.
    fn margin(&self, key: Node<'_>) -> String {
        self.locator.line_end(self.locator.line(start(key))).to_owned() + &" ".repeat(self.locator.column(key))
    }

    /// By how much the mapping, or else its document, indents a nested mapping.
    fn step(&self, mapping: Node<'a>) -> String {
        let locator = self.locator;
        let entries = mapping.entries().chain(locator.document.root().entries());
        let mut nested =
            entries.filter(|e| e.value.is_mapping() && !locator.is_flow(e.value) && !locator.is_shared(e.value));
        let step = nested.find_map(|entry| locator.column(entry.value).checked_sub(locator.column(entry.key)));
        " ".repeat(step.filter(|&step| step > 0).unwrap_or(2))
    }
}

fn block_entry((key, wanted): &Pair<'_>, layout: Layout<'_>) -> String {
    format!("{}{}:{}", layout.margin, string(key, false), block_value(wanted, layout))
}

fn block_value(wanted: &NewValue<'_>, Layout { margin, step }: Layout<'_>) -> String {
    match wanted {
        NewValue::Text(text) => format!(" {}", string(text, false)),
        NewValue::Json(json) => format!(" {json}"),
        NewValue::Keys(pairs) => {
            let inner = Layout { margin: &[margin, step].concat(), step };
            pairs.iter().map(|pair| block_entry(pair, inner)).collect()
        }
    }
}

fn last_leaf(node: Node<'_>) -> Node<'_> {
    let children = node.items().chain(node.entries().map(|entry| entry.value));
    children.max_by_key(|&child| start(child)).map_or(node, last_leaf)
}

/// `value` as a string, in quotes only if it needs them.
fn string(value: &str, is_json: bool) -> String {
    let is_word = value.starts_with(|c: char| c.is_ascii_alphanumeric())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c));
    let reads_back = |piece: &yaml::Piece<'_>| {
        piece.parse(Depth::Whole).ok().flatten().is_some_and(|document| document.root().as_str() == Some(value))
    };
    let is_plain = !is_json && is_word && yaml::pieces(FileId::default(), value).iter().all(reads_back);
    if is_plain { value.to_owned() } else { double_quoted(value) }
}

fn double_quoted(value: &str) -> String {
    serde_json::Value::from(value).to_string()
}

/// Puts the YAML `text` in place of a key or a scalar, in the quotes that it had.
pub(super) fn replace(locator: Locator<'_>, target: EditTarget<'_>, text: &str) -> Option<Splice> {
    let (old, span) = (locator.source(target.node), target.node.span());
    let is_key = target.entry.is_some_and(|entry| entry.key.span() == span);
    let name = text.trim_matches(['"', '\'']);
    if old.is_empty()
        || (!is_key && locator.is_block_scalar(target.node))
        || (is_key && target.parent.entries().any(|entry| entry.name() == name && entry.key.span() != span))
    {
        return None;
    }
    let is_bare = !text.starts_with(['"', '\'', '{', '[']);
    // A fix that gives the same text again is one that removes the quotes.
    let quote = if is_bare && text != target.node.text() { old.chars().next() } else { None };
    let new = match quote {
        Some('"') => double_quoted(text),
        Some('\'') => format!("'{}'", text.replace('\'', "''")),
        _ if target.is_json && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() => double_quoted(name),
        _ => text.to_owned(),
    };
    Some(Splice::new(span.range(), new))
}
