//! Where downloads are kept.
//!
//! A folder of `trees` appears whole, by a rename, and never changes. A file of `refs` says which tree a request was
//! resolved to, and is replaced by a rename. So no run waits for another, or sees half of its work. No path is stored,
//! so the cache can be moved.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Remote, archive};
use crate::project::cache_folder;
use crate::project::render::ScratchFolder;

#[derive(Clone, Debug)]
pub(super) struct Cache {
    /// None for a user without a home.
    root: Option<PathBuf>,
}

pub(super) struct Entry {
    pub folder: PathBuf,
    /// The version of a chart, or a commit.
    pub resolved: String,
}

#[derive(Deserialize, Serialize)]
struct Reference {
    /// For whoever looks into the cache.
    remote: String,
    resolved: String,
    tree: String,
}

impl Cache {
    pub fn of_user(cwd: &Path) -> Self {
        Self { root: cache_folder::of_user(cwd) }
    }

    pub fn find(&self, remote: &Remote) -> Option<Entry> {
        let Reference { resolved, tree, .. } =
            serde_json::from_slice(&fs::read(self.reference(remote).ok()?).ok()?).ok()?;
        let folder = self.trees().ok()?.join(Path::new(&tree).file_name()?);
        folder.is_dir().then_some(Entry { folder, resolved })
    }

    /// The folder of an archive on disk.
    pub fn unpacked(&self, archive: &Path) -> io::Result<PathBuf> {
        let mut hash = Sha256::new();
        io::copy(&mut File::open(archive)?, &mut hash)?;
        let folder = self.trees()?.join(name(&archive.file_stem().unwrap_or_default().to_string_lossy(), hash));
        if !folder.is_dir() {
            let scratch = self.scratch_folder()?;
            let made = scratch.path().join("chart");
            archive::unpack(archive, &made)?;
            self.publish(&made, &folder)?;
        }
        Ok(folder)
    }

    /// Moves the files of a commit into the cache.
    pub fn add_commit(&self, remote: &Remote, commit: &str, made: &Path) -> io::Result<PathBuf> {
        let folder = self
            .trees()?
            .join(name(&remote.identity(), Sha256::new_with_prefix(remote.identity()).chain_update(commit)));
        self.publish(made, &folder)?;
        Ok(folder)
    }

    pub fn record(&self, remote: &Remote, Entry { folder, resolved }: &Entry) -> io::Result<()> {
        let tree = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let reference = Reference { remote: remote.to_string(), resolved: resolved.clone(), tree };
        self.write(&self.reference(remote)?, &serde_json::to_vec_pretty(&reference)?)
    }

    /// On the cache's own file system, so that what is made in it can be renamed into place.
    pub fn scratch_folder(&self) -> io::Result<ScratchFolder> {
        fs::create_dir_all(self.root()?)?;
        ScratchFolder::new_in(self.root()?)
    }

    fn publish(&self, made: &Path, folder: &Path) -> io::Result<()> {
        // Some CI systems save only folders of the checkout, where a walk would take these trees for the user's.
        self.write(&self.trees()?.join(".gitignore"), b"*\n")?;
        // Another run may have been first with the same content.
        fs::rename(made, folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let scratch = self.scratch_folder()?;
        let draft = scratch.path().join("draft");
        fs::write(&draft, bytes)?;
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::rename(draft, path)
    }

    fn reference(&self, remote: &Remote) -> io::Result<PathBuf> {
        let name = name(&remote.identity(), Sha256::new_with_prefix(remote.request()));
        Ok(self.root()?.join("refs").join(name + ".json"))
    }

    pub fn trees(&self) -> io::Result<PathBuf> {
        Ok(self.root()?.join("trees"))
    }

    fn root(&self) -> io::Result<&Path> {
        self.root.as_deref().ok_or_else(|| io::Error::other("there is no cache folder; set PODFIT_CACHE_DIR"))
    }
}

/// A file name that people can read, and that no other content has.
fn name(label: &str, hash: Sha256) -> String {
    let letters = label.rsplit('/').next().unwrap_or(label).trim_start_matches('.').chars();
    let label: String = letters.filter(|it| it.is_ascii_alphanumeric() || ".-_".contains(*it)).take(60).collect();
    format!("{label}-{:.32x}", hash.finalize())
}
