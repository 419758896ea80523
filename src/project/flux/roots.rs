//! Finds the folders at which clusters start.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::Reference;
use super::{BOOTSTRAP, KUSTOMIZE_GROUP, tree};
use crate::project::controller::Loaded;
use crate::project::render::{KUSTOMIZATION_FILES, find_kustomization};
use crate::source::{FileId, paths};
use crate::yaml::{Node, Outline};

#[derive(Clone)]
pub(super) struct Root {
    pub name: String,
    /// Absolute.
    pub folder: PathBuf,
    /// The folder of this repository from which its paths start. That is the top, except in an example or a vendored copy.
    pub base: PathBuf,
    /// How far down manifests are looked for, if the folder has no kustomization.
    pub depth: Option<usize>,
    /// The source of the Kustomization that applies the folder itself, once that is known.
    pub source: Option<Reference>,
    /// For a root that is only inferred, the files whose Kustomizations suggest it.
    pub inferred_from: Vec<PathBuf>,
}

/// A `path` of this repository that a walked file has Flux apply.
struct Applied {
    file: PathBuf,
    /// None for a path inside an artifact.
    folder: Option<PathBuf>,
    base: PathBuf,
    is_bootstrap: bool,
}

/// The roots in the order in which they are to be tried. One of a later group may turn out to be part of an earlier one.
pub(super) fn find(loaded: &mut Loaded<'_>) -> Vec<Vec<Root>> {
    let applied = applied_paths(loaded);
    let root = |folder: &Path, base: &Path| Root {
        name: String::new(),
        folder: folder.to_owned(),
        base: base.to_owned(),
        depth: None,
        source: None,
        inferred_from: Vec::new(),
    };
    let mut roots = BTreeMap::new();
    for Applied { folder, base, .. } in applied.iter().filter(|applied| applied.is_bootstrap) {
        roots.extend(folder.iter().map(|folder| (folder.clone(), root(folder, base))));
    }
    for cluster in &loaded.config.settings.clusters {
        let Some(folder) = cluster.flux.as_ref().map(|path| loaded.config.path(path)) else { continue };
        if loaded.walked_files().any(|file| file.starts_with(&folder)) {
            let within = applied.iter().find(|applied| applied.file.starts_with(&folder) && applied.folder.is_some());
            let base = within.map_or(Path::new(""), |applied| &applied.base);
            roots.entry(folder.clone()).or_insert_with(|| root(&folder, base)).name.clone_from(&cluster.name);
        }
    }
    for (folder, applied_here) in unreached(&applied, loaded) {
        if folder.ancestors().any(|above| roots.get(above).is_some_and(|root: &Root| root.depth.is_none())) {
            continue;
        }
        // A folder that also holds what its Kustomizations apply is not all meant for the cluster as it stands.
        let is_below = |path: &PathBuf| path.starts_with(&folder) && *path != folder;
        let is_mixed = applied_here.iter().any(|applied| applied.folder.as_ref().is_some_and(is_below));
        let inferred_from = applied_here.iter().map(|applied| applied.file.clone()).collect();
        let inferred = Root { inferred_from, depth: is_mixed.then_some(1), ..root(&folder, &applied_here[0].base) };
        roots.entry(folder).or_insert(inferred);
    }

    let mut roots: Vec<_> = roots.into_values().collect();
    name(&mut roots, loaded.remotes.repository());
    let (certain, inferred): (Vec<_>, Vec<_>) = roots.into_iter().partition(|root| root.inferred_from.is_empty());
    let (likely, rest) = inferred.into_iter().partition(|root| root.folder.iter().any(|part| part == "clusters"));
    vec![certain, likely, rest]
}

fn applied_paths(loaded: &mut Loaded<'_>) -> Vec<Applied> {
    let words = [KUSTOMIZE_GROUP, "FluxInstance"].map(Finder::new);
    let mentions_flux = |text: &str| words.iter().any(|word| word.find(text.as_bytes()).is_some());
    let walked: Vec<_> = loaded.walked.iter().map(PathBuf::as_path).filter(|path| !loaded.is_sample(path)).collect();
    let paths = loaded.sources.search(&walked, mentions_flux);
    let files: Vec<_> = paths.iter().filter_map(|path| loaded.sources.read(path)).collect();
    let (sources, repository) = (&*loaded.sources, loaded.remotes.repository());
    let in_file = |&file: &FileId| {
        let outline = Outline::of(sources, file);
        let applied = |object: Node<'_>| Applied::of(object, &sources[file].path, repository);
        outline.documents().filter_map(|document| applied(document.root())).collect::<Vec<_>>()
    };
    files.par_iter().flat_map(in_file).collect()
}

impl Applied {
    fn of(object: Node<'_>, file: &Path, repository: &Path) -> Option<Self> {
        let (group, _) = object.str_at("apiVersion")?.split_once('/')?;
        let source = object.at("spec.sourceRef");
        let (path, is_bootstrap) = match (group, object.str_at("kind")?) {
            ("fluxcd.controlplane.io", "FluxInstance") => (object.str_at("spec.sync.path")?, true),
            (KUSTOMIZE_GROUP, "Kustomization") if object.str_at("metadata.name") == Some(BOOTSTRAP) => {
                (object.str_at("spec.path").or(source.and(Some(".")))?, true)
            }
            (KUSTOMIZE_GROUP, "Kustomization") if source?.str_at("kind") == Some("ExternalArtifact") => {
                return Some(Self { file: file.to_owned(), folder: None, base: PathBuf::new(), is_bootstrap: false });
            }
            (KUSTOMIZE_GROUP, "Kustomization") => (object.str_at("spec.path").unwrap_or("."), false),
            _ => return None,
        };
        let base = base_of(file, path, repository)?;
        let inside = tree::inside(&base, path.trim_start_matches('/')).ok()?;
        // Every repository has a top, so that path says nothing about which one is meant.
        if inside == base && !is_bootstrap && source?.str_at("name") != Some(BOOTSTRAP) {
            return None;
        }
        let folder = paths::absolute(repository, &inside);
        folder.is_dir().then(|| Self { file: file.to_owned(), folder: Some(folder), base, is_bootstrap })
    }
}

/// The folder from which a `path` that `file` declares exists: the top of the repository, or else one above the file.
pub(super) fn base_of(file: &Path, path: &str, repository: &Path) -> Option<PathBuf> {
    let path = tree::from_root(path).ok()?;
    let above: Vec<_> = file.strip_prefix(repository).ok()?.ancestors().skip(1).collect();
    above.into_iter().rev().find(|base| repository.join(base).join(&path).exists()).map(Path::to_owned)
}

/// The Kustomizations that no other file's reaches, by the folder that applies them.
fn unreached<'a>(applied: &'a [Applied], loaded: &mut Loaded<'_>) -> BTreeMap<PathBuf, Vec<&'a Applied>> {
    let mut unreached: BTreeMap<_, Vec<_>> = BTreeMap::new();
    if applied.is_empty() {
        return unreached;
    }
    let overlays = loaded.walked_files().filter(|file| KUSTOMIZATION_FILES.iter().any(|name| file.ends_with(name)));
    let overlays: Vec<_> = overlays.filter_map(Path::parent).map(Path::to_owned).collect();
    let mut files_of = |folder: &Path| -> Vec<PathBuf> {
        let Some(kustomization) = find_kustomization(folder, loaded.sources) else { return Vec::new() };
        loaded.graph.add(vec![kustomization], loaded.sources, loaded.remotes);
        loaded.graph.consumed(kustomization).into_iter().map(|file| loaded.sources[file].path.clone()).collect()
    };
    // For each file or folder, the files that have it applied.
    let mut users: FxHashMap<PathBuf, FxHashSet<&Path>> = FxHashMap::default();
    for Applied { file, folder, .. } in applied {
        for path in folder.iter().flat_map(|folder| files_of(folder).into_iter().chain([folder.clone()])) {
            users.entry(path).or_default().insert(file);
        }
    }
    let is_reached = |path: &Path, own: &Path| {
        path.ancestors().filter_map(|above| users.get(above)).flatten().any(|&user| user != own)
    };
    let mut includers: FxHashMap<PathBuf, Vec<&Path>> = FxHashMap::default();
    for overlay in &overlays {
        files_of(overlay).into_iter().for_each(|file| includers.entry(file).or_default().push(overlay));
    }
    for own @ Applied { file, folder, .. } in applied.iter().filter(|it| !it.is_bootstrap) {
        let folders = match (folder, includers.get(file)) {
            (Some(folder), _) if file.starts_with(folder) => vec![folder.as_path()],
            (_, Some(overlays)) => overlays.clone(),
            (_, None) => Vec::from_iter(file.parent()),
        };
        for folder in folders.into_iter().filter(|folder| !is_reached(file, file) && !is_reached(folder, file)) {
            unreached.entry(folder.to_owned()).or_default().push(own);
        }
    }
    unreached
}

/// Names each after its folder, and after as many of those above as tell it from the others.
fn name(roots: &mut [Root], repository: &Path) {
    let ending = |folder: &Path, parts: usize| {
        let above = folder.ancestors().nth(parts).unwrap_or(repository);
        paths::relative(above, folder)
    };
    let mut taken: BTreeSet<_> = roots.iter().map(|root| root.name.clone()).collect();
    for parts in 1..=roots.iter().map(|root| root.folder.iter().count()).max().unwrap_or_default() {
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        for root in roots.iter().filter(|root| root.name.is_empty()) {
            *counts.entry((ending(&root.folder, parts), root.inferred_from.is_empty())).or_default() += 1;
        }
        // An inferred root may never start, so it does not lengthen the name of one that is certain.
        for is_certain in [true, false] {
            for root in roots.iter_mut().filter(|it| it.name.is_empty() && it.inferred_from.is_empty() == is_certain) {
                let name = ending(&root.folder, parts);
                if counts.get(&(name.clone(), is_certain)) == Some(&1) && taken.insert(name.clone()) {
                    root.name = name;
                }
            }
        }
    }
}
