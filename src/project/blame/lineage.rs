//! Follows each object from the file that defines it, through the kustomizations that rename and patch it.
//!
//! This decides only where to look. A place is blamed when it holds the value that Kustomize put out.

use rustc_hash::FxHashMap;

use super::Outlines;
use crate::project::render::{Graph, Part, Patch};
use crate::source::{FileId, Span, Str};
use crate::yaml::Node;

/// Kustomizations within kustomizations.
const DEPTH: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Layer {
    /// One document of a patch.
    Patch { patch: Patch, document: Span, selectors: [Option<Span>; 2] },
    /// What a kustomization sets by itself: the namespace, labels, replica counts.
    Fields(FileId),
}

pub(super) struct Lineage {
    kind: Str,
    /// Each that it has had, the latest last. A patch may use any of them.
    pub names: Vec<Str>,
    namespaces: Vec<Str>,
    pub definition: Span,
    /// In the order in which they are applied.
    pub layers: Vec<Layer>,
}

/// The objects of one root kustomization.
pub(super) struct Lineages {
    all: Vec<Lineage>,
    by_name: FxHashMap<Str, Vec<usize>>,
}

impl Lineages {
    pub fn of(root: FileId, graph: &Graph, outlines: &Outlines<'_>) -> Self {
        let mut all = Vec::new();
        accumulate(root, &mut all, graph, outlines, DEPTH);
        Self { by_name: by_name(&all), all }
    }

    pub fn find(&self, rendered: Node<'_>) -> Option<&Lineage> {
        let (kind, name) = (text(rendered, "kind"), text(rendered, "metadata.name"));
        let namespace = text(rendered, "metadata.namespace");
        let named = self.by_name.get(name).into_iter().flatten().map(|&index| &self.all[index]);
        let fit = |own: &&Lineage| (latest(&own.names) == name, latest(&own.namespaces) == namespace);
        named.filter(|own| own.kind == kind).max_by_key(fit).or_else(|| {
            // A transformer or a replacement renamed it. That is plain only if one object can be meant.
            let mut alike = self.all.iter().filter(|own| own.kind == kind && name.contains(latest(&own.names)));
            alike.next().filter(|_| alike.next().is_none())
        })
    }
}

fn text<'a>(holder: Node<'a>, dotted: &str) -> &'a str {
    holder.at(dotted).map_or("", Node::text)
}

fn latest(history: &[Str]) -> &str {
    history.last().map_or("", Str::as_str)
}

fn by_name(all: &[Lineage]) -> FxHashMap<Str, Vec<usize>> {
    let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (position, lineage) in all.iter().enumerate() {
        lineage.names.iter().for_each(|name| index.entry(name.clone()).or_default().push(position));
    }
    index
}

/// A Component is given the objects gathered so far, and any other kustomization none.
fn accumulate(file: FileId, objects: &mut Vec<Lineage>, graph: &Graph, outlines: &Outlines<'_>, depth: usize) {
    let (Some(kustomization), Some(depth)) = (graph.get(file), depth.checked_sub(1)) else { return };
    for part in &kustomization.parts {
        match *part {
            Part::File(resource) => {
                for root in outlines.roots(resource) {
                    match root.get("items").filter(|_| text(root, "kind").ends_with("List")) {
                        Some(items) => objects.extend(items.items().map(Lineage::new)),
                        None => objects.push(Lineage::new(root)),
                    }
                }
            }
            Part::Kustomization(inner) if graph.get(inner).is_some_and(|inner| inner.is_component) => {
                accumulate(inner, objects, graph, outlines, depth);
            }
            Part::Kustomization(inner) => {
                let mut own = Vec::new();
                accumulate(inner, &mut own, graph, outlines, depth);
                objects.append(&mut own);
            }
        }
    }
    let Some(fields) = outlines.roots(file).next() else { return };
    let index = if kustomization.patches.is_empty() { FxHashMap::default() } else { by_name(objects) };
    let mut deleted = Vec::new();
    for &patch in &kustomization.patches {
        let target = patch.target.and_then(|span| node_at(span, outlines));
        for document in outlines.roots(patch.text) {
            let wanted = Target::of(target, document);
            let candidates = index.get(wanted.name).cloned().unwrap_or_else(|| (0..objects.len()).collect());
            let selectors = ["labelSelector", "annotationSelector"].map(|key| Some(target?.get(key)?.span()));
            for position in candidates {
                let object = &mut objects[position];
                if wanted.selects(object, fields) {
                    object.layers.push(Layer::Patch { patch, document: document.span(), selectors });
                    object.follow_renames(document);
                    deleted
                        .extend((text(document, "$patch") == "delete" && selectors == [None; 2]).then_some(position));
                }
            }
        }
    }
    // Without a kind it is found by nothing.
    deleted.into_iter().for_each(|position| objects[position].kind.clear());
    objects.iter_mut().for_each(|object| object.pass_through(fields));
}

/// The value that was written at `span`.
pub(super) fn node_at<'a>(span: Span, outlines: &'a Outlines<'_>) -> Option<Node<'a>> {
    let mut node = outlines.object_at(span)?;
    while node.span() != span {
        node = node.items().chain(node.entries().map(|entry| entry.value)).find(|child| child.span().contains(span))?;
    }
    Some(node)
}

impl Lineage {
    fn new(root: Node<'_>) -> Self {
        Self {
            kind: text(root, "kind").into(),
            names: vec![text(root, "metadata.name").into()],
            namespaces: vec![text(root, "metadata.namespace").into()],
            definition: root.span(),
            layers: Vec::new(),
        }
    }

    fn follow_renames(&mut self, patch: Node<'_>) {
        for operation in patch.items().filter(|operation| matches!(text(*operation, "op"), "add" | "replace")) {
            match text(operation, "path") {
                "/metadata/name" => self.names.push(text(operation, "value").into()),
                "/metadata/namespace" => self.namespaces.push(text(operation, "value").into()),
                _ => {}
            }
        }
    }

    fn name_under(&self, kustomization: Node<'_>) -> Str {
        [text(kustomization, "namePrefix"), latest(&self.names), text(kustomization, "nameSuffix")].concat().into()
    }

    fn pass_through(&mut self, kustomization: Node<'_>) {
        let name = self.name_under(kustomization);
        if name != latest(&self.names) {
            self.names.push(name);
        }
        self.namespaces.extend(kustomization.str_at("namespace").map(Str::from));
        self.layers.push(Layer::Fields(kustomization.span().file));
    }
}

/// The objects that a patch is for. An empty field allows any.
struct Target<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
}

impl<'a> Target<'a> {
    fn of(target: Option<Node<'a>>, patch: Node<'a>) -> Self {
        let named = target.or(patch.get("metadata")).unwrap_or(patch);
        Self {
            kind: text(target.unwrap_or(patch), "kind"),
            name: text(named, "name"),
            namespace: text(named, "namespace"),
        }
    }

    /// `patchesJson6902` come after the kustomization's own prefix and namespace, and may use them.
    fn selects(&self, object: &Lineage, kustomization: Node<'_>) -> bool {
        let own = object.namespaces.iter().map(|namespace| if namespace.is_empty() { "default" } else { namespace });
        allows(self.kind, &object.kind)
            && own.chain([text(kustomization, "namespace")]).any(|namespace| allows(self.namespace, namespace))
            && object.names.iter().chain([&object.name_under(kustomization)]).any(|name| allows(self.name, name))
    }
}

/// A target's field is a regular expression. One with more than `|` and `.*` is taken to match.
fn allows(pattern: &str, name: &str) -> bool {
    let bare = pattern.trim_start_matches(['^', '(']).trim_end_matches(['$', ')']);
    bare.is_empty()
        || bare.contains(['(', ')', '[', '\\', '+', '?', '{'])
        || bare.split('|').any(|choice| super::template::fits(&choice.split(".*").collect::<Vec<_>>(), name))
}

#[cfg(test)]
mod tests {
    use super::allows;

    #[test]
    fn targets_are_matched_whole() {
        assert!(
            allows("", "web") && allows("web", "web") && allows("^(api|w.*)$", "web") && allows("web-[0-9]", "web-1")
        );
        assert!(!allows("web", "web-1") && !allows("api|.*-worker", "web"));
    }
}
