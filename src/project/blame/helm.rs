//! Finds the line of a template that gave a value, and the line of a values file behind it.
//!
//! Helm keeps no record of either. A line is named only if it alone can have given what came out.

use rustc_hash::FxHashMap;

use super::template::{Line, Shape, Template, references};
use super::trail::{Place, Trail};
use super::{Location, Outlines, Trace};
use crate::project::render::{Section, Templates};
use crate::source::{FileId, Span};
use crate::yaml::{Node, Step};

pub(super) fn trace<'a>(
    span: Span,
    trail: Option<&Trail<'_>>,
    origin: &Templates,
    templates: &mut FxHashMap<FileId, Template<'a>>,
    outlines: &Outlines<'a>,
) -> Trace {
    let section = origin.section_at(span.start);
    let Some((section, file)) = section.and_then(|section| Some((section, section.template?))) else {
        let file = origin.chart.unwrap_or(span.file);
        let supplier = section.map(|section| (Location::File(file), format!("from the template {}", section.name)));
        return Trace { location: origin.chart.map_or(Location::Exact(span), Location::File), supplier };
    };
    let template = templates.entry(file).or_insert_with(|| Template::read(file, &outlines.sources[file].text));
    let (line, value) = trail.map_or((None, None), |trail| Search { template, section, trail, outlines }.run());
    let piped = origin.chart.is_none().then(|| (Location::Exact(span), "as it was rendered".to_owned()));
    Trace {
        location: line.map_or(Location::File(file), Location::Exact),
        supplier: value.map(|span| (Location::Exact(span), "the value comes from here".to_owned())).or(piped),
    }
}

struct Search<'s, 'a> {
    template: &'s Template<'a>,
    section: &'s Section,
    trail: &'s Trail<'s>,
    outlines: &'s Outlines<'a>,
}

impl<'s, 'a> Search<'s, 'a> {
    /// The place in the template, and the place in a values file.
    fn run(&self) -> (Option<Span>, Option<Span>) {
        let documents = self.template.lines.iter().skip(1).filter(|line| line.shape == Shape::Document);
        let is_own = |document: &&'s Line<'a>| {
            let named = self
                .keys(document, "metadata")
                .all(|it| self.trail.root.get("metadata").is_none_or(|own| self.allows(it, own, "name")));
            named && self.allows(document, self.trail.root, "kind")
        };
        let mut lines: Vec<_> = documents.filter(is_own).collect();
        let (mut insertions, mut in_flow) = (Vec::new(), Vec::new());
        for (taken, hop) in self.trail.hops.iter().enumerate() {
            for &line in &lines {
                let own = self.template.children(line).filter(|child| child.shape == Shape::Insertion);
                insertions.extend(own.chain((!line.is_literal()).then_some(line)).map(|line| (line, taken)));
            }
            if let Some(key) = hop.key() {
                in_flow = lines.iter().copied().chain(&in_flow).filter_map(|line| line.flow_entry(key)).collect();
            }
            lines = match &hop.step {
                Step::Key(key) => lines.iter().flat_map(|line| self.keys(line, key)).collect(),
                Step::Item { index, .. } => lines.iter().flat_map(|line| self.items(line, taken, *index)).collect(),
            };
        }
        let (end, all) = (self.trail.end().value, self.trail.hops.len());
        let mut lines: Vec<&Line<'_>> = lines.into_iter().chain(&in_flow).collect();
        lines.retain(|line| {
            end.scalar().is_none() || end.is_null() || line.shape == Shape::Item || line.can_give(end.text())
        });
        let supplied = |line: &Line<'_>| {
            let inserted = self.template.children(line).filter(|child| child.shape == Shape::Insertion);
            inserted.chain([line]).find_map(|line| self.value(line, all))
        };
        let spelt = match lines.as_slice() {
            [only] => Some((*only, supplied(only))),
            several => one(several.iter().filter_map(|&line| Some((line, Some(supplied(line)?))))),
        };
        let inserted = one(insertions.iter().filter_map(|&(line, taken)| Some((line, self.value(line, taken)?))));
        match (spelt, inserted) {
            (Some((line, value)), None) | (Some((line, value @ Some(_))), _) => {
                let is_key = self.trail.starts_at_key() || line.value.is_empty();
                (Some(if is_key { line.head } else { line.value_span }), value)
            }
            (None, Some((line, value))) => (Some(line.value_span), Some(value)),
            // Either of two branches can have been taken, or none is known.
            _ => (None, None),
        }
    }

    fn keys(&self, parent: &'s Line<'a>, key: &'s str) -> impl Iterator<Item = &'s Line<'a>> + Clone + use<'s, 'a> {
        self.template.children(parent).filter(move |child| child.shape == Shape::Key(key))
    }

    /// Whether the template's mapping can have given that key of the rendered one.
    fn allows(&self, mapping: &'s Line<'a>, rendered: Node<'_>, key: &'s str) -> bool {
        let mut written = self.keys(mapping, key).peekable();
        let value = rendered.get(key).filter(|value| value.scalar().is_some());
        written.peek().is_none()
            || value.is_none_or(|value| written.any(|line| line.value.is_empty() || line.can_give(value.text())))
    }

    /// The dashes under `list` that can have given an item of the list that is reached after `taken` hops.
    fn items(&self, list: &'s Line<'a>, taken: usize, index: usize) -> Vec<&'s Line<'a>> {
        let (rendered, item) = (self.trail.place_after(taken).value, self.trail.place_after(taken + 1).value);
        let gives = |dash: &'s Line<'a>, item: Node<'_>| {
            let agrees =
                |line: &'s Line<'a>| if let Shape::Key(key) = line.shape { self.allows(dash, item, key) } else { true };
            self.template.children(dash).all(agrees)
        };
        let all = self.template.children(list);
        let dashes: Vec<_> = all.clone().filter(|line| line.shape == Shape::Item).collect();
        let mut fitting: Vec<_> = dashes.iter().copied().filter(|dash| gives(dash, item)).collect();
        if dashes.len() < list.children.len() {
            // The item may be one of those that are inserted, unless only it fits, or it stands before them all.
            let leading = all.take_while(|line| line.shape == Shape::Item).nth(index);
            let is_sole = |dash| rendered.items().filter(|&other| gives(dash, other)).count() == 1;
            fitting.retain(|&dash| is_sole(dash) || leading.is_some_and(|leading| leading.head == dash.head));
        } else if fitting.len() > 1 && dashes.len() == rendered.items().len() {
            fitting.retain(|dash| dash.head == dashes[index].head);
        }
        fitting
    }

    /// Where a values file holds what came out, given that `line` put out all that lies beyond `taken` hops.
    fn value(&self, line: &Line<'_>, taken: usize) -> Option<Span> {
        let uses_scope = !line.is_literal() && !line.value.contains(".Values.");
        let named = references(if uses_scope { line.scope } else { line.value });
        let inner = line.value.split([' ', '(']).find_map(|word| word.strip_prefix('.').filter(|_| uses_scope));
        let inner = inner.into_iter().flat_map(|keys| keys.split('.')).filter(|key| !key.is_empty());
        named.map(|keys| keys.into_iter().chain(inner.clone()).collect::<Vec<_>>()).find_map(|keys| {
            // The first file that sets it is the one that counts.
            let place = self.section.values.iter().find_map(|(file, scope)| {
                let root = Place::of(self.outlines.roots(*file).next()?);
                let scope = scope.iter().map(|key| key.as_str()).filter(|_| keys.first() != Some(&"global"));
                scope.chain(keys.iter().copied()).try_fold(root, Place::child)?.descend(&self.trail.hops[taken..])
            })?;
            let end = self.trail.end();
            // Helm merges mappings, so the file that wins may hold only a part of one.
            (place.agrees_with(end) || (place.value.is_mapping() && end.value.is_mapping()))
                .then(|| self.trail.span_in(place))
        })
    }
}

fn one<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
