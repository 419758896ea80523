//! Writes the kustomization that Flux builds (`GenerateManifest` of fluxcd/pkg/kustomize).
//!
//! Flux edits the folder's own kustomization. An overlay on top of it would differ: prefixes would add up, and Flux's
//! patches and components would come after the folder's labels and replicas, not before.

use std::path::{Path, PathBuf};

use super::tree::{self, Tree};
use crate::project::derived::DerivedText;
use crate::project::render::{find_kustomization, is_remote};
use crate::project::{Reason, remote};
use crate::source::{FileId, Sources, Span};
use crate::yaml::{self, Depth, Node};

/// The fields of a Flux Kustomization that change what is built.
pub(super) const OVERLAY: [&str; 6] =
    ["targetNamespace", "namePrefix", "nameSuffix", "components", "patches", "commonMetadata"];

/// The keys of a kustomization under which files are named: by its items, or by these keys of them.
const NAME_FILES: [&str; 12] = [
    "bases",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "resources",
    "secretGenerator",
];
const FILE_KEYS: [&str; 4] = ["path", "files", "envs", "env"];

/// What these name looks for files beside the kustomization, which must therefore stay where it is.
const IMMOVABLE: [&str; 5] = ["generators", "helmChartInflationGenerator", "helmCharts", "transformers", "validators"];

/// A folder of a source that is to be built.
pub(super) struct Folder<'a> {
    pub tree: &'a Tree,
    pub path: &'a Path,
    /// How far down manifests are looked for, if it has no kustomization.
    pub depth: Option<usize>,
}

pub(super) struct Generated {
    pub file: FileId,
    /// The folder's own kustomization.
    pub replaces: Option<FileId>,
}

/// `spec` is that of the Flux Kustomization. None if there is nothing to build.
pub(super) fn generate(
    folder: &Folder<'_>,
    spec: Option<Node<'_>>,
    sources: &mut Sources,
) -> Result<Option<Generated>, Reason> {
    let replaces = folder.tree.kustomization_in(folder.path)?.and_then(|path| sources.read(&path));
    let text = replaces.map(|file| sources[file].text.clone()).unwrap_or_default();
    let pieces = replaces.into_iter().flat_map(|file| yaml::pieces(file, &text));
    let document = pieces.filter_map(|piece| piece.parse(Depth::Whole).transpose()).next().and_then(Result::ok);
    let is_movable = |own: &Node<'_>| !own.entries().any(|entry| is_among(entry.name(), &IMMOVABLE));
    let own = document.as_ref().map(yaml::Document::root).filter(is_movable);
    let resources = match (replaces, own) {
        (Some(_), Some(_)) => Vec::new(),
        (Some(file), None) => vec![sources[file].folder().to_owned()],
        (None, _) => folder.tree.manifests_in(folder.path, folder.depth)?,
    };
    let top = |file| Span::new(file, 0..0);
    let whole = own.map(Node::head).or(replaces.map(top)).or(spec.map(Node::head));
    let mut file_at = |path: &PathBuf| sources.read(path).or_else(|| find_kustomization(path, sources));
    let Some(whole) = whole.or_else(|| resources.iter().find_map(&mut file_at).map(top)) else { return Ok(None) };

    let mut writer = Writer { text: DerivedText::new(whole), folder: Some(folder), real: sources[whole.file].folder() };
    writer.kustomization(own, &resources, spec, whole)?;
    let text = writer.text;
    Ok(Some(Generated { file: text.add_to(sources), replaces }))
}

/// The kustomization that applies a release's post-renderers to the manifests at `rendered`.
pub(super) fn post_renderers(release: Node<'_>, rendered: &Path) -> DerivedText {
    let mut writer = Writer { text: DerivedText::new(release.head()), folder: None, real: rendered };
    writer.text.push("{resources: [");
    writer.item(&rendered.to_string_lossy(), release.head());
    writer.text.push("], patches: [");
    for patch in release.items_at("postRenderers").flat_map(|renderer| renderer.items_at("kustomize.patches")) {
        writer.flux_patch(patch);
    }
    writer.common_metadata(release);
    writer.text.push("]}");
    writer.text
}

fn is_among(key: &str, keys: &[&str]) -> bool {
    keys.iter().any(|known| known.eq_ignore_ascii_case(key))
}

/// Writes flow YAML, with a comma after each entry and item.
struct Writer<'a> {
    text: DerivedText,
    folder: Option<&'a Folder<'a>>,
    /// Where the folder's own kustomization is on disk.
    real: &'a Path,
}

impl Writer<'_> {
    fn kustomization(
        &mut self,
        own: Option<Node<'_>>,
        resources: &[PathBuf],
        spec: Option<Node<'_>>,
        whole: Span,
    ) -> Result<(), Reason> {
        let renames = [("namespace", "targetNamespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")];
        let given: Vec<_> = renames.into_iter().filter_map(|(key, field)| Some((key, spec?.entry(field)?))).collect();
        let mut rewritten = vec!["resources", "components", "patches"];
        rewritten.extend(given.iter().map(|(key, _)| key));
        let own_entries = || own.into_iter().flat_map(Node::entries);

        self.text.push("{");
        for entry in own_entries().filter(|entry| !is_among(entry.name(), &rewritten)) {
            self.key(entry.name(), entry.key.span());
            self.value(entry.value, is_among(entry.name(), &NAME_FILES), entry.name().ends_with("Generator"))?;
        }
        for (key, entry) in given {
            self.key(key, entry.key.span());
            self.value(entry.value, false, false)?;
        }
        for list in ["resources", "components", "patches"] {
            self.key(list, whole);
            self.text.push("[");
            for item in own_entries().filter(|entry| is_among(entry.name(), &[list])).flat_map(|it| it.value.items()) {
                self.value(item, true, false)?;
            }
            match (list, spec) {
                ("resources", _) => resources.iter().for_each(|path| self.item(&path.to_string_lossy(), whole)),
                ("components", Some(spec)) => self.flux_components(spec)?,
                (_, Some(spec)) => {
                    spec.items_at("patches").for_each(|patch| self.flux_patch(patch));
                    self.common_metadata(spec);
                }
                (_, None) => {}
            }
            self.text.push("],\n ");
        }
        self.text.push("}");
        Ok(())
    }

    fn key(&mut self, name: &str, origin: Span) {
        self.text.string(name, origin);
        self.text.push(": ");
    }

    fn item(&mut self, text: &str, origin: Span) {
        self.text.string(text, origin);
        self.text.push(",\n ");
    }

    /// Writes a node, with the files that it names made absolute. A generator may give a file as `key=path`.
    fn value(&mut self, node: Node<'_>, names_files: bool, is_generator: bool) -> Result<(), Reason> {
        let text = node.text();
        let is_inline = text.contains('\n') || text.contains(": ") || text.starts_with(['{', '[']);
        if names_files && node.is_sequence() {
            self.text.push("[");
            node.items().try_for_each(|item| self.value(item, true, is_generator))?;
            self.text.push("]");
        } else if names_files && node.is_mapping() {
            self.text.write("{", node.head());
            for entry in node.entries() {
                self.key(entry.name(), entry.key.span());
                self.value(entry.value, is_among(entry.name(), &FILE_KEYS), is_generator)?;
            }
            self.text.write("}", node.head());
        } else if names_files && !node.is_null() && !text.is_empty() && !is_inline && !is_remote(text) {
            let key_length = if is_generator { text.find('=').map_or(0, |at| at + 1) } else { 0 };
            let (key, name) = text.split_at(key_length);
            // For a file that is missing, Kustomize has the better message.
            let path = self.find(name)?.unwrap_or_else(|| path_clean::clean(self.real.join(name)));
            self.text.string(&format!("{key}{}", path.display()), node.span());
        } else {
            self.text.node(node);
        }
        self.text.push(",\n ");
        Ok(())
    }

    fn find(&self, name: &str) -> Result<Option<PathBuf>, Reason> {
        self.folder.map_or(Ok(None), |folder| folder.tree.find(&tree::inside(folder.path, name)?))
    }

    fn flux_components(&mut self, spec: Node<'_>) -> Result<(), Reason> {
        for component in spec.items_at("components") {
            let name = super::unknown::known(component.text())?;
            match self.find(name)? {
                Some(path) => self.item(&path.to_string_lossy(), component.span()),
                None if spec.is_true("ignoreMissingComponents") => {}
                None => return Err(remote::Fault::NoSuchPath(name.to_owned()).into()),
            }
        }
        Ok(())
    }

    /// Flux takes no `path` for a patch.
    fn flux_patch(&mut self, patch: Node<'_>) {
        self.text.write("{", patch.head());
        for entry in ["patch", "target"].into_iter().filter_map(|key| patch.entry(key)) {
            self.key(entry.name(), entry.key.span());
            self.text.node(entry.value);
            self.text.push(",\n ");
        }
        self.text.push("},\n ");
    }

    /// Kustomize's `commonAnnotations` would reach pod templates too, and Flux's do not.
    fn common_metadata(&mut self, spec: Node<'_>) {
        let Some(common) = spec.get("commonMetadata") else { return };
        let mut patch = DerivedText::new(common.head());
        patch.push("{apiVersion: v1, kind: Any, metadata: {name: any");
        for entry in ["labels", "annotations"].into_iter().filter_map(|key| common.entry(key)) {
            patch.push(&format!(", {}: ", entry.name()));
            patch.node(entry.value);
        }
        patch.push("}}");
        self.text.push("{target: {name: \".*\"}, patch: ");
        self.text.string(patch.text(), common.head());
        self.text.push("},\n ");
    }
}
