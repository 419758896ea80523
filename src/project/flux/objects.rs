//! Finds the objects that a declaration refers to: its source, and the ConfigMaps and Secrets that give it values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::manifest::{Identity, Meta};
use crate::project::controller::Loaded;
use crate::project::{Reason, Unit};
use crate::source::{FileId, Sources, Span, Str};
use crate::yaml::{self, Depth, Node, Piece};

/// An object's text. It has a copy of its own, so that files can be read while it is looked at.
#[derive(Clone)]
pub(super) struct Written {
    text: Rc<str>,
    document: Span,
    name: Span,
}

impl Written {
    /// The texts of those objects of a unit that are wanted.
    pub fn all<'u>(unit: &'u Unit, sources: &Sources, is_wanted: fn(&Identity) -> bool) -> Vec<(&'u Meta, Self)> {
        let metas = unit.manifest.objects.iter().map(|object| &object.meta);
        let wanted: Vec<_> = metas.filter(|meta| is_wanted(&meta.id)).collect();
        if wanted.is_empty() {
            return Vec::new();
        }
        let text = Rc::<str>::from(sources[unit.file].text.as_str());
        let pieces = yaml::pieces(unit.file, &text);
        let written = |meta: &'u Meta| {
            let index = pieces.partition_point(|piece| piece.span.start <= meta.span.start).checked_sub(1)?;
            Some((meta, Self { text: Rc::clone(&text), document: pieces[index].span, name: meta.span }))
        };
        wanted.into_iter().filter_map(written).collect()
    }

    pub fn read<T, E: From<Reason>>(&self, reader: impl FnOnce(Node<'_>) -> Result<T, E>) -> Result<T, E> {
        let Ok(Some(document)) = Piece::at(&self.text, self.document).parse(Depth::Whole) else {
            return Err(Reason::Release.into());
        };
        let mut items = document.root().items_at("items");
        reader(items.find(|item| item.span().contains(self.name)).unwrap_or(document.root()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reference {
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
}

impl Reference {
    /// Reads a `sourceRef` or the like, of an object in `namespace`.
    pub fn of(node: Node<'_>, namespace: &str) -> Self {
        Self {
            kind: node.str_at("kind").unwrap_or_default().into(),
            namespace: node.str_at("namespace").unwrap_or(namespace).into(),
            name: node.get("name").map_or("", Node::text).into(),
        }
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {} `{}/{}`", self.kind, self.namespace, self.name)
    }
}

struct Entry {
    cluster: Option<String>,
    file: FileId,
    written: Written,
}

/// An ArtifactGenerator is entered as each ExternalArtifact that it makes.
#[derive(Default)]
pub(super) struct Objects(FxHashMap<Reference, Vec<Entry>>);

impl Objects {
    pub fn add(&mut self, unit: &Unit, loaded: &Loaded<'_>) {
        let is_wanted = |id: &Identity| match id.group.as_str() {
            "" => id.kind == "ConfigMap" || id.kind == "Secret",
            group => group == "source.toolkit.fluxcd.io" || group == "source.extensions.fluxcd.io",
        };
        for (Meta { id, .. }, written) in Written::all(unit, loaded.sources, is_wanted) {
            let (kind, names) = if id.kind == "ArtifactGenerator" {
                ("ExternalArtifact".into(), written.read(artifact_names).unwrap_or_default())
            } else {
                (id.kind.clone(), vec![id.name.clone()])
            };
            for name in names {
                let reference = Reference { kind: kind.clone(), namespace: id.namespace.clone(), name };
                let entry = Entry { cluster: loaded.cluster_of(unit), file: unit.file, written: written.clone() };
                self.0.entry(reference).or_default().push(entry);
            }
        }
    }

    /// The one in the text `file`, or else the last of the cluster. Outside a cluster, rival values are all unknown.
    pub fn find(&self, reference: &Reference, cluster: Option<&str>, file: FileId) -> Option<&Written> {
        let all = self.0.get(reference)?;
        let has_values = reference.kind == "ConfigMap" || reference.kind == "Secret";
        let own = all.iter().rfind(|entry| entry.file == file);
        let found = match cluster {
            Some(_) => own.or_else(|| all.iter().rfind(|entry| entry.cluster.as_deref() == cluster)),
            None if has_values && all.len() > 1 => own,
            None => own.or(all.last()),
        };
        found.map(|entry| &entry.written)
    }
}

fn artifact_names(generator: Node<'_>) -> Result<Vec<Str>, Reason> {
    Ok(generator.items_at("spec.artifacts").filter_map(|artifact| artifact.str_at("name")).map(Str::from).collect())
}

/// Whether SOPS has encrypted the text, or a part of it.
pub(super) fn is_encrypted(text: &str) -> bool {
    text.contains("ENC[AES256_GCM,")
}
