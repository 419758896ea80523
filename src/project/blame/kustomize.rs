//! Finds the base or the patch that wrote a value.

use super::lineage::{Layer, Lineage, Lineages, node_at};
use super::trail::{Hop, Place, Trail};
use super::{Location, Outlines, Trace};
use crate::project::render::Patch;
use crate::source::{Sources, Span};
use crate::yaml::{Node, Step};

/// A place that has something to say at the end of the trail.
#[derive(Clone, Copy)]
struct Writer<'a> {
    place: Place<'a>,
    patch: Option<Patch>,
}

pub(super) fn trace(trail: &Trail<'_>, lineages: &Lineages, outlines: &Outlines<'_>) -> Option<Trace> {
    let lineage = lineages.find(trail.root)?;
    let base = Place::of(outlines.object_at(lineage.definition)?).descend(&trail.hops);
    let mut writers = Vec::from_iter(base.map(|place| Writer { place, patch: None }));
    let mut removal = None;
    for layer in &lineage.layers {
        match *layer {
            Layer::Fields(file) => {
                let place = outlines.roots(file).next().and_then(|fields| field(fields, lineage, trail));
                writers.extend(place.map(|place| Writer { place, patch: None }));
            }
            Layer::Patch { patch, document, selectors } if is_selected(trail.root, selectors, outlines) => {
                let Some(document) = outlines.object_at(document) else { continue };
                if takes_over(document, trail) {
                    writers.clear();
                }
                writers.extend(written(document, &trail.hops).map(|place| Writer { place, patch: Some(patch) }));
                removal = removed_resources(document, trail)
                    .map(|span| in_file(span, Some(patch), outlines.sources))
                    .or(removal);
            }
            Layer::Patch { .. } => {}
        }
    }
    let Writer { place, patch } = choose(&writers, trail)?;
    Some(Trace {
        location: Location::Exact(in_file(trail.span_in(place), patch, outlines.sources)),
        supplier: removal.map(|span| (Location::Exact(span), "a patch removes resources here".to_owned())),
    })
}

/// A name belongs to whoever brought the thing in, since a patch only repeats it. A value belongs to the last who
/// wrote it, and so does a collection that one of them wrote whole.
fn choose<'a>(writers: &[Writer<'a>], trail: &Trail<'_>) -> Option<Writer<'a>> {
    let end = trail.end();
    let is_name =
        matches!(trail.hops.as_slice(), [.., item, last] if item.key().is_none() && last.key() == Some("name"));
    if is_name || trail.hops.is_empty() || trail.is(&["metadata", "name"]) || trail.is(&["kind"]) {
        return writers.first().copied();
    }
    // What is said of resources as a whole is that a key is missing, which a patch of the amounts does not change.
    if matches!(trail.hops.last().and_then(Hop::key), Some("resources" | "requests" | "limits"))
        && let Some(first) = writers.iter().find(|writer| has_same_keys(writer.place.value, end.value))
    {
        return Some(*first);
    }
    // A reference gains the prefix and suffix of what it refers to.
    let is_reference = trail.hops.last().and_then(Hop::key).is_some_and(|key| key == "name" || key.ends_with("Name"));
    let is_renamed = |writer: &&Writer<'_>| {
        let written = writer.place.value.text();
        is_reference && !written.is_empty() && end.value.text().contains(written)
    };
    let latest =
        writers.iter().rfind(|writer| writer.place.agrees_with(end)).or_else(|| writers.iter().rfind(is_renamed));
    let is_collection = |writer: &&Writer<'_>| end.value.scalar().is_none() && !writer.place.value.is_null();
    latest.or_else(|| writers.iter().find(is_collection)).copied()
}

/// Whether a patch leaves nothing of a container's `resources` to those before it: it replaces them, or writes the
/// container out in full.
fn takes_over(patch: Node<'_>, trail: &Trail<'_>) -> bool {
    let [container @ .., last] = trail.hops.as_slice() else { return false };
    let rendered = trail.place_after(container.len());
    last.key() == Some("resources")
        && written(patch, &trail.hops).next().is_some()
        && (patch.is_sequence() || written(patch, container).any(|own| own.agrees_with(rendered)))
}

fn has_same_keys(one: Node<'_>, other: Node<'_>) -> bool {
    one.entries().len() == other.entries().len()
        && one.entries().all(|entry| other.get(entry.name()).is_some_and(|twin| has_same_keys(entry.value, twin)))
}

/// What a strategic merge, or each operation of a JSON patch, has at the end of `hops`.
fn written<'a>(patch: Node<'a>, hops: &[Hop<'_>]) -> impl Iterator<Item = Place<'a>> {
    let operations = patch.items().filter(|operation| matches!(operation.str_at("op"), Some("add" | "replace")));
    let by_operation = operations.filter_map(|operation| {
        let (pointer, value) = (pointer(operation)?, Place::of(operation).child("value")?);
        let (taken, rest) = hops.split_at_checked(pointer.len())?;
        let ((token, tokens), (last, before)) = (pointer.split_last()?, taken.split_last()?);
        // A whole item is known by what it holds, wherever later operations have moved it.
        let arrives = if last.key().is_some() { leads_to(token, last) } else { last.may_be(value.value) };
        let is_on_the_way = arrives && tokens.iter().zip(before).all(|(token, hop)| leads_to(token, hop));
        is_on_the_way.then(|| value.descend(rest))?
    });
    Place::of(patch).descend(hops).into_iter().chain(by_operation)
}

fn pointer(operation: Node<'_>) -> Option<Vec<String>> {
    Some(
        operation.str_at("path")?.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~")).collect(),
    )
}

fn leads_to(token: &str, hop: &Hop<'_>) -> bool {
    match &hop.step {
        Step::Key(key) => key == token,
        Step::Item { index, .. } => token.parse() == Ok(*index),
    }
}

/// Where a patch takes requests or limits from the container that the trail goes through.
fn removed_resources(patch: Node<'_>, trail: &Trail<'_>) -> Option<Span> {
    let list = trail.hops.iter().position(|hop| matches!(hop.key(), Some("containers" | "initContainers")))?;
    let (container, rest) = trail.hops.split_at_checked(list + 2)?;
    let is_about_all =
        matches!(rest.last().and_then(Hop::key), None | Some("name" | "resources" | "limits" | "requests"));
    let removes = |operation: &Node<'_>| {
        let pointer = pointer(*operation).filter(|_| operation.str_at("op") == Some("remove")).unwrap_or_default();
        pointer.get(container.len()).is_some_and(|key| key == "resources")
            && pointer.iter().zip(container).all(|(token, hop)| leads_to(token, hop))
    };
    let by_operation = patch.items().find(removes).and_then(|operation| operation.get("path")).map(Node::span);
    by_operation
        .or_else(|| first_null(Place::of(patch).descend(container)?.child("resources")?))
        .filter(|_| is_about_all)
}

fn first_null(place: Place<'_>) -> Option<Span> {
    let mut children = place.value.entries().map(|entry| Place { key: Some(entry.key), value: entry.value });
    if place.value.is_null() { Some(place.head()) } else { children.find_map(first_null) }
}

/// The field of a kustomization that sets what the trail leads to.
fn field<'a>(kustomization: Node<'a>, lineage: &Lineage, trail: &Trail<'_>) -> Option<Place<'a>> {
    let items = |key| kustomization.get(key).into_iter().flat_map(Node::items);
    if trail.is(&["metadata", "namespace"]) {
        return Place::of(kustomization).child("namespace");
    } else if trail.is(&["spec", "replicas"]) {
        let is_own = |item: &Node<'_>| lineage.names.iter().any(|name| item.str_at("name") == Some(name));
        return Place::of(items("replicas").find(is_own)?).child("count");
    }
    let [.., holder, label] = trail.hops.as_slice() else { return None };
    let mut maps: Vec<_> = match holder.key()? {
        "labels" | "matchLabels" | "selector" => {
            items("labels").filter_map(|item| item.get("pairs")).chain(kustomization.get("commonLabels")).collect()
        }
        "annotations" => kustomization.get("commonAnnotations").into_iter().collect(),
        _ => return None,
    };
    maps.retain(|map| label.key().is_some_and(|key| map.get(key).is_some()));
    Place::of(maps.pop()?).child(label.key()?)
}

/// By a target's label and annotation selectors. Only a term of the form `key=value` or `key!=value` can rule out.
fn is_selected(object: Node<'_>, selectors: [Option<Span>; 2], outlines: &Outlines<'_>) -> bool {
    selectors.into_iter().zip(["metadata.labels", "metadata.annotations"]).all(|(selector, map)| {
        let selector = selector.and_then(|span| node_at(span, outlines)).map_or("", Node::text);
        let has = |key: &str, value: &str| {
            object.at(map).and_then(|map| map.get(key.trim())).is_some_and(|own| own.text() == value.trim())
        };
        selector.split(',').all(|term| match (term.split_once("!="), term.split_once('=')) {
            (Some((key, value)), _) => !has(key, value),
            (None, Some((key, value))) => has(key, value.trim_start_matches('=')),
            (None, None) => true,
        })
    })
}

/// Takes a span of an inline patch's copy back into the kustomization: to its line in a block, else to the string.
fn in_file(span: Span, patch: Option<Patch>, sources: &Sources) -> Span {
    let Some(string) = patch.and_then(|patch| patch.inline) else { return span };
    let (copy, file) = (&sources[span.file], &sources[string.file]);
    let number = copy.line_of(span.start);
    let Some(line) = copy.line_range(number) else { return string };
    // Blank lines at the start of the block are lines of the copy too, so the two are aligned at the first word.
    let blank = copy.text.lines().take_while(|line| line.trim().is_empty()).count() as u32;
    let first = file.line_of(string.start) + number.saturating_sub(blank + 1);
    let mut twins = (first..=first + blank + 1).filter_map(|number| file.line_range(number));
    let twin = twins.find(|twin| file.text[twin.clone()].ends_with(&copy.text[line.clone()]));
    let moved = |twin: std::ops::Range<usize>| {
        let back = |offset: u32| twin.end - line.end.saturating_sub(offset as usize);
        Span::new(string.file, back(span.start)..back(span.end))
    };
    twin.map_or(string, moved)
}
