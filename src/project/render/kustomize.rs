//! How Kustomize is run on a root, and what that depends on.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_yaml::Value;

use super::cache::{Digest, Job, RenderKey, digest_of_file};
use super::kustomization::{KUSTOMIZATION_FILES, Kustomization};
use super::mirror::Mirror;
use super::tool::Program;
use super::{Cause, Graph};
use crate::config::LoadRestrictor;
use crate::memo::Memo;
use crate::source::{FileId, Sources, paths};

/// The digest of each kustomization that a load has come to. Many roots share their bases.
pub(super) type Digests = Memo<FileId, Option<Digest>>;

pub(super) struct Build<'a> {
    pub program: &'a Program,
    pub root: FileId,
    pub restrictor: LoadRestrictor,
    pub graph: &'a Graph,
    pub sources: &'a Sources,
    pub repository: &'a Path,
    pub digests: &'a Digests,
}

impl Job for Build<'_> {
    fn key(&self) -> Option<RenderKey> {
        self.key_from(|file| self.digests.get(file, || self.digest(file)))
    }

    fn current_key(&self) -> Option<RenderKey> {
        self.key_from(|file| self.digest(file))
    }

    fn run(&self) -> Result<Vec<u8>, Cause> {
        if self.graph.needs_copy(self.root) {
            self.run_on_copy()
        } else if self.is_derived(self.root) {
            self.run_on_derived()
        } else {
            self.program.run(arguments(self.sources[self.root].folder(), self.restrictor), &[])
        }
    }
}

impl Build<'_> {
    fn key_from(&self, digest: impl Fn(FileId) -> Option<Digest>) -> Option<RenderKey> {
        let mut key = RenderKey::default();
        key.add(format!("kustomize {:?}", self.restrictor));
        key.add(digest(self.root)?);
        let reached: Option<BTreeSet<_>> = self.graph.reach([self.root]).into_iter().map(digest).collect();
        reached?.iter().for_each(|digest| key.add(digest));
        Some(key)
    }

    /// Of one kustomization and the files that it names, without those of its bases.
    fn digest(&self, file: FileId) -> Option<Digest> {
        let kustomization = self.graph.get(file).filter(|it| !it.may_read_more())?;
        let (mut key, source) = (RenderKey::default(), &self.sources[file]);
        if self.is_derived(file) {
            key.add(self.without_places(&source.text, kustomization));
        } else {
            key.add(&source.text);
            self.add_named(source.folder(), &mut key)?;
        }
        kustomization.named.iter().try_for_each(|path| self.add_named(path, &mut key))?;
        for chart in &kustomization.charts {
            key.add(&self.sources[chart.output?].text);
        }
        Some(key.digest())
    }

    /// None if it is missing: should the build succeed, then Kustomize took the name for another file.
    fn add_named(&self, path: &Path, key: &mut RenderKey) -> Option<()> {
        if !self.is_temporary(path) {
            key.add_path(path.strip_prefix(self.repository).unwrap_or(path));
        }
        if path.is_file() {
            key.add(digest_of_file(path).ok()?);
            return Some(());
        }
        // Kustomize refuses a folder that has two of these.
        let mut present = KUSTOMIZATION_FILES.iter().filter(|name| path.join(name).exists());
        let (Some(name), None) = (present.next(), present.next()) else { return None };
        key.add(name);
        self.add_named(&path.join(name), key)
    }

    /// A derived kustomization names files by their absolute paths, and Helm's output by a temporary one.
    fn without_places(&self, text: &str, kustomization: &Kustomization) -> String {
        let temporary = kustomization.named.iter().map(PathBuf::as_path).filter(|path| self.is_temporary(path));
        let without = |text: String, path: &Path| text.replace(&*path.to_string_lossy(), "\0");
        temporary.chain([self.repository]).fold(text.to_owned(), without)
    }

    fn is_derived(&self, file: FileId) -> bool {
        self.sources[file].source_map.is_some()
    }

    fn is_temporary(&self, path: &Path) -> bool {
        self.sources.find(path).is_some_and(|file| self.is_derived(file))
    }

    /// Builds a root that has remote bases, remote files or `helmCharts`.
    fn run_on_copy(&self) -> Result<Vec<u8>, Cause> {
        let scratch = self.program.scratch_folder()?;
        let mirror = Mirror { scratch: &scratch.path().canonicalize()?, sources: self.sources };
        let restrictor = if self.is_derived(self.root) { LoadRestrictor::None } else { self.restrictor };
        let copies = [(mirror.prefix().to_string_lossy().into_owned(), String::new())];
        self.program.run(arguments(&mirror.write(self.root, self.graph)?, restrictor), &copies)
    }

    /// Builds a kustomization that is not on disk. Kustomize takes no absolute path for a folder, so those become
    /// relative.
    fn run_on_derived(&self) -> Result<Vec<u8>, Cause> {
        let scratch = self.program.scratch_folder()?;
        let folder = scratch.path().canonicalize()?;
        let mut fields: Value = serde_yaml::from_str(&self.sources[self.root].text).map_err(io::Error::other)?;
        let mut spellings = Vec::new();
        for key in ["bases", "resources", "components"] {
            for entry in fields.get_mut(key).and_then(Value::as_sequence_mut).into_iter().flatten() {
                if let Some(path) = entry.as_str().map(Path::new).filter(|path| path.is_absolute()) {
                    let relative = paths::relative(&folder, path);
                    spellings.push((relative.clone(), path.display().to_string()));
                    *entry = relative.into();
                }
            }
        }
        fs::write(folder.join(KUSTOMIZATION_FILES[0]), serde_json::to_vec(&fields).map_err(io::Error::other)?)?;
        self.program.run(arguments(&folder, LoadRestrictor::None), &spellings)
    }
}

/// `folder` is absolute, so it is taken for neither a flag nor a URL.
fn arguments(folder: &Path, restrictor: LoadRestrictor) -> impl Iterator<Item = OsString> {
    let unrestricted = (restrictor == LoadRestrictor::None).then(|| "--load-restrictor=LoadRestrictionsNone".into());
    unrestricted.into_iter().chain([OsString::from(folder)])
}
