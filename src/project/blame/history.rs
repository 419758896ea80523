//! Follows each object from the file that defines it, through the kustomizations that rename and patch it.
//!
//! This only narrows the search: a field is blamed only if it holds the value that Kustomize put out.

use rustc_hash::FxHashMap;

use super::ParsedFiles;
use crate::project::render::{Graph, Part, Patch};
use crate::source::{FileId, Span, Str};
use crate::yaml::Node;

/// How deep kustomizations may include one another.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Transformer {
    /// One document of a patch.
    Patch { patch: Patch, document: Span, selectors: [Option<Span>; 2] },
    /// What a kustomization sets by itself: the namespace, labels, replica counts.
    Fields(FileId),
}

pub(super) struct History {
    kind: Str,
    /// Every name that the object has had, oldest first. A patch may use any of them.
    pub names: Vec<Str>,
    namespaces: Vec<Str>,
    pub definition: Span,
    /// Whether its definition is an entry of `configMapGenerator`.
    pub is_generated: bool,
    /// In the order in which they are applied.
    pub transformers: Vec<Transformer>,
}

/// The objects of one root kustomization.
pub(super) struct Histories {
    all: Vec<History>,
    by_name: FxHashMap<Str, Vec<usize>>,
}

impl Histories {
    pub fn of(root: FileId, graph: &Graph, files: &ParsedFiles<'_>) -> Self {
        let mut all = Vec::new();
        accumulate(root, &mut all, graph, files, MAX_DEPTH);
        Self { by_name: by_name(&all), all }
    }

    pub fn find(&self, rendered: Node<'_>) -> Option<&History> {
        let (kind, name) = (text(rendered, "kind"), text(rendered, "metadata.name"));
        let namespace = text(rendered, "metadata.namespace");
        let named = self.by_name.get(name).into_iter().flatten().map(|&index| &self.all[index]);
        let fit = |own: &&History| (latest(&own.names) == name, latest(&own.namespaces) == namespace);
        // A generator adds a hash to the name.
        let unhashed = name.rsplit_once('-').and_then(|(name, _)| self.by_name.get(name)).into_iter().flatten();
        let generated = unhashed.map(|&index| &self.all[index]).filter(|own| own.is_generated);
        named.chain(generated).filter(|own| own.kind == kind).max_by_key(fit).or_else(|| {
            // A transformer or a replacement renamed it. Accept a similar name if only one object has it.
            super::only(self.all.iter().filter(|own| own.kind == kind && name.contains(latest(&own.names))))
        })
    }
}

fn text<'a>(holder: Node<'a>, dotted: &str) -> &'a str {
    holder.at(dotted).map_or("", Node::text)
}

fn latest(history: &[Str]) -> &str {
    history.last().map_or("", Str::as_str)
}

fn by_name(all: &[History]) -> FxHashMap<Str, Vec<usize>> {
    let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (position, history) in all.iter().enumerate() {
        history.names.iter().for_each(|name| index.entry(name.clone()).or_default().push(position));
    }
    index
}

/// Adds a kustomization's objects. A Component also transforms those that were gathered before it.
fn accumulate(file: FileId, objects: &mut Vec<History>, graph: &Graph, files: &ParsedFiles<'_>, depth: usize) {
    let (Some(kustomization), Some(depth)) = (graph.get(file), depth.checked_sub(1)) else { return };
    let is_list = |root| text(root, "kind").ends_with("List");
    for part in &kustomization.parts {
        match *part {
            Part::File(resource) => {
                for root in files.roots(resource) {
                    match root.get("items") {
                        Some(items) if is_list(root) => objects.extend(items.items().map(History::new)),
                        _ => objects.push(History::new(root)),
                    }
                }
            }
            Part::Kustomization(inner) if graph.get(inner).is_some_and(|inner| inner.is_component) => {
                accumulate(inner, objects, graph, files, depth);
            }
            Part::Kustomization(inner) => {
                let mut own = Vec::new();
                accumulate(inner, &mut own, graph, files, depth);
                objects.append(&mut own);
            }
        }
    }
    let Some(fields) = files.roots(file).next() else { return };
    objects.extend(fields.items_at("configMapGenerator").map(History::generated));
    let index = if kustomization.patches.is_empty() { FxHashMap::default() } else { by_name(objects) };
    let mut deleted = Vec::new();
    for &patch in &kustomization.patches {
        let target = patch.target.and_then(|span| node_at(span, files));
        for document in files.roots(patch.text) {
            let wanted = PatchTarget::of(target, document);
            let candidates = index.get(wanted.name).cloned().unwrap_or_else(|| (0..objects.len()).collect());
            let selectors = ["labelSelector", "annotationSelector"].map(|key| Some(target?.get(key)?.span()));
            for position in candidates {
                let object = &mut objects[position];
                if wanted.selects(object, fields) {
                    object.transformers.push(Transformer::Patch { patch, document: document.span(), selectors });
                    object.follow_renames(document);
                    if text(document, "$patch") == "delete" && selectors == [None; 2] {
                        deleted.push(position);
                    }
                }
            }
        }
    }
    // A deleted object loses its kind, so that no lookup matches it.
    deleted.into_iter().for_each(|position| objects[position].kind.clear());
    objects.iter_mut().for_each(|object| object.apply_fields(fields));
}

/// The value that was written at `span`.
pub(super) fn node_at<'a>(span: Span, files: &'a ParsedFiles<'_>) -> Option<Node<'a>> {
    let mut node = files.object_at(span)?;
    while node.span() != span {
        node = node.items().chain(node.entries().map(|entry| entry.value)).find(|child| child.span().contains(span))?;
    }
    Some(node)
}

impl History {
    fn new(root: Node<'_>) -> Self {
        Self {
            kind: text(root, "kind").into(),
            names: vec![text(root, "metadata.name").into()],
            namespaces: vec![text(root, "metadata.namespace").into()],
            definition: root.span(),
            is_generated: false,
            transformers: Vec::new(),
        }
    }

    fn generated(entry: Node<'_>) -> Self {
        let (names, namespaces) = (vec![text(entry, "name").into()], vec![text(entry, "namespace").into()]);
        Self { kind: "ConfigMap".into(), names, namespaces, is_generated: true, ..Self::new(entry) }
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

    fn apply_fields(&mut self, kustomization: Node<'_>) {
        let name = self.name_under(kustomization);
        if name != latest(&self.names) {
            self.names.push(name);
        }
        self.namespaces.extend(kustomization.str_at("namespace").map(Str::from));
        self.transformers.push(Transformer::Fields(kustomization.span().file));
    }
}

/// The objects that a patch is for. An empty field allows any.
struct PatchTarget<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
}

impl<'a> PatchTarget<'a> {
    fn of(target: Option<Node<'a>>, patch: Node<'a>) -> Self {
        let named = target.or(patch.get("metadata")).unwrap_or(patch);
        Self {
            kind: text(target.unwrap_or(patch), "kind"),
            name: text(named, "name"),
            namespace: text(named, "namespace"),
        }
    }

    /// `patchesJson6902` come after the kustomization's own prefix and namespace, and may use them.
    fn selects(&self, object: &History, kustomization: Node<'_>) -> bool {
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
        || bare.split('|').any(|choice| super::fits(&choice.split(".*").collect::<Vec<_>>(), name))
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
