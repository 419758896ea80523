//! The files of a source, as a Kustomization or a HelmRelease sees them.

use std::fs;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use ignore::WalkBuilder;

use crate::limits;
use crate::project::Reason;
use crate::project::remote::{Checkout, Fault};
use crate::project::render::KUSTOMIZATION_FILES;
use crate::source::Encoding;

/// A checkout, or the copies that an ArtifactGenerator makes. Of several copies to one place, the last wins.
pub(super) struct Tree(pub Vec<Mount>);

/// A file or a folder of a checkout, at its place in the tree.
pub(super) struct Mount {
    pub checkout: Checkout,
    /// From the root of the checkout.
    pub from: PathBuf,
    pub to: PathBuf,
    pub excluded: GlobSet,
    /// Whether it is laid over the file that is there already, as Helm's values are.
    pub merges: bool,
}

impl Mount {
    pub fn new(checkout: Checkout, from: PathBuf) -> Self {
        Self { checkout, from, to: PathBuf::new(), excluded: GlobSet::empty(), merges: false }
    }

    /// Where a path of the tree is on disk. None if this mount does not hold it.
    fn find(&self, path: &Path) -> Option<Result<PathBuf, Reason>> {
        let real = path_clean::clean(self.from.join(path.strip_prefix(&self.to).ok()?));
        match self.checkout.path(&real.to_string_lossy()) {
            Err(Reason::BadSource(Fault::NoSuchPath(_))) => None,
            Ok(found) if self.excludes(&found) => None,
            found => Some(found),
        }
    }

    fn excludes(&self, real: &Path) -> bool {
        let from_root = real.strip_prefix(self.checkout.root()).unwrap_or(real);
        let spellings = [Some(from_root), from_root.strip_prefix(&self.from).ok(), real.file_name().map(Path::new)];
        spellings.into_iter().flatten().any(|spelling| self.excluded.is_match(spelling))
    }
}

/// A path of a tree without `.` and `..`. The root is the empty path.
pub(super) fn inside(folder: &Path, name: &str) -> Result<PathBuf, Reason> {
    let path = path_clean::clean(folder.join(name));
    if path.has_root() || path.starts_with("..") {
        return Err(Fault::Outside(name.to_owned()).into());
    }
    Ok(if path == Path::new(".") { PathBuf::new() } else { path })
}

/// As [`inside`], from the root of the tree, which a leading `/` stands for too.
pub(super) fn from_root(name: &str) -> Result<PathBuf, Reason> {
    inside(Path::new(""), name.trim_start_matches('/'))
}

impl Tree {
    pub fn of(checkout: Checkout, base: PathBuf) -> Self {
        Self(vec![Mount::new(checkout, base)])
    }

    /// Where a path is on disk. None if the tree lacks it.
    pub fn find(&self, path: &Path) -> Result<Option<PathBuf>, Reason> {
        self.0.iter().rev().filter(|mount| !mount.merges).find_map(|mount| mount.find(path)).transpose()
    }

    pub fn require(&self, path: &Path) -> Result<PathBuf, Reason> {
        self.find(path)?.ok_or_else(|| Fault::NoSuchPath(path.display().to_string()).into())
    }

    /// The files that are merged into the one at `path`.
    pub fn merged_into(&self, path: &Path) -> Result<Vec<PathBuf>, Reason> {
        self.0.iter().filter(|mount| mount.merges).filter_map(|mount| mount.find(path)).collect()
    }

    pub fn kustomization_in(&self, folder: &Path) -> Result<Option<PathBuf>, Reason> {
        KUSTOMIZATION_FILES.iter().find_map(|name| self.find(&folder.join(name)).transpose()).transpose()
    }

    /// What Flux lists for a folder that has no kustomization (`scanManifests`).
    pub fn manifests_in(&self, folder: &Path, depth: Option<usize>) -> Result<Vec<PathBuf>, Reason> {
        let (mut found, mut exists) = (Vec::new(), false);
        for mount in &self.0 {
            let top = if mount.to.starts_with(folder) { &mount.to } else { folder };
            let Some(real) = mount.find(top).transpose()? else { continue };
            exists = true;
            for path in scan(&real, depth) {
                let in_tree = path_clean::clean(top.join(path.strip_prefix(&real).unwrap_or(&path)));
                found.extend(self.find(&in_tree)?.filter(|winner| *winner == path));
            }
        }
        if !exists {
            self.require(folder)?;
        }
        found.sort();
        found.dedup();
        Ok(found)
    }
}

/// The YAML files below `top` that hold objects, and the folders that have a kustomization.
fn scan(top: &Path, depth: Option<usize>) -> Vec<PathBuf> {
    let has_kustomization = |folder: &Path| KUSTOMIZATION_FILES.iter().any(|name| folder.join(name).is_file());
    let holds_objects = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
            && text_of(path).is_some_and(|text| text.contains("apiVersion") && text.contains("metadata"))
    };
    let mut walk = WalkBuilder::new(top);
    walk.standard_filters(false).parents(true).add_custom_ignore_filename(".sourceignore").max_depth(depth);
    walk.filter_entry(move |entry| {
        entry.file_name() != ".git"
            && entry.file_name() != ".github"
            && !entry.path().parent().is_some_and(has_kustomization)
    });
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    paths.filter(|path| has_kustomization(path) || holds_objects(path)).collect()
}

/// For a look at a file that may turn out to be no input. Flux reads UTF-16 too, which is what PowerShell saves.
fn text_of(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > limits::FILE_BYTES {
        return None;
    }
    let (text, _) = Encoding::decode(fs::read(path).ok()?);
    Some(text)
}
