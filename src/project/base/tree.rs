//! A scratch copy of the repository as it was.
//!
//! What has not changed is copied from the work tree, so that git's filters and a sparse checkout make no difference.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::{env, fs, io};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::revision::{Entry, EntryKind, Revision};
use crate::interrupt;
use crate::project::render::{CHART_FILE, Cause, ScratchFolder};
use crate::source::{Provenance, Sources};

/// A partial clone may lack a changed file of any other kind, such as a program's source.
const INPUT_EXTENSIONS: [&str; 6] = ["json", "lock", "tgz", "tpl", "yaml", "yml"];

pub(super) struct Tree {
    /// Each file lies at its absolute path below this, so that the way between any two stays the same.
    root: PathBuf,
    scratch: ScratchFolder,
    /// The absolute paths in the work tree that differ from it, or that only one of the two has.
    pub changed: BTreeSet<PathBuf>,
}

impl Tree {
    /// `read` holds the files that loading the work tree has read.
    pub fn write(revision: &Revision, read: &Sources) -> Result<Self, Cause> {
        let scratch = ScratchFolder::new_in(&env::temp_dir())?;
        let mut tree = Self { root: scratch.path().canonicalize()?.join("base"), scratch, changed: BTreeSet::new() };
        let (git, repository) = (&revision.git, &revision.git.repository);
        fs::create_dir_all(tree.place_of(&read.cwd))?;
        fs::create_dir_all(tree.place_of(repository))?;
        // The copy has the same remotes.
        let git_folder = git.line(&["rev-parse", "--absolute-git-dir"])?;
        fs::write(tree.place_of(repository).join(".git"), format!("gitdir: {git_folder}\n"))?;

        let files = || revision.entries.iter().filter(|entry| entry.kind != EntryKind::Submodule);
        let mut unchanged: Vec<_> = files().filter(|it| !it.may_differ).map(|it| repository.join(&it.path)).collect();
        unchanged.extend(untracked_inputs(revision, read)?);
        let (links, unchanged): (Vec<_>, Vec<_>) = unchanged.into_par_iter().partition(|path| path.is_symlink());
        unchanged.par_iter().filter(|path| path.is_file()).try_for_each(|path| {
            interrupt::check()?;
            // A file that cannot be read is as absent from the one as from the other.
            fs::copy(path, tree.prepared(path)?)
                .map(drop)
                .or_else(|error| fs::File::open(path).map_or(Ok(()), |_| Err(error)))
        })?;

        let mut links: Vec<_> = links.into_iter().filter_map(|path| Some((path.read_link().ok()?, path))).collect();
        let differing = at_hand(revision, files().filter(|entry| entry.may_differ).collect())?;
        let blobs = git.blobs(differing.iter().map(|entry| entry.id.as_str()), tree.scratch.path())?;
        for (entry, blob) in differing.iter().zip(blobs) {
            let path = repository.join(&entry.path);
            if entry.kind == EntryKind::Link {
                links.push((String::from_utf8_lossy(&blob).into_owned().into(), path.clone()));
            } else {
                fs::write(tree.prepared(&path)?, &blob)?;
            }
            if !fs::read(&path).is_ok_and(|now| without_returns(&now).eq(without_returns(&blob))) {
                tree.changed.insert(path);
            }
        }
        // Links come last, and their folders before them, so that nothing is written through one.
        let places = links.iter().map(|(_, path)| tree.prepared(path)).collect::<io::Result<Vec<_>>>()?;
        links.iter().zip(places).try_for_each(|((target, _), place)| link(target, &place))?;

        let old: FxHashSet<_> = revision.entries.iter().map(|entry| entry.path.as_path()).collect();
        let now = git.records(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        tree.changed.extend(now.iter().filter(|name| !old.contains(Path::new(name))).map(|name| repository.join(name)));
        Ok(tree)
    }

    /// Where the absolute `path` of the work tree is in the copy.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        self.root.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
    }

    /// As [`place_of`](Self::place_of), or `path` itself if the copy lacks it.
    pub fn either(&self, path: PathBuf) -> PathBuf {
        Some(self.place_of(&path)).filter(|place| place.exists()).unwrap_or(path)
    }

    fn prepared(&self, path: &Path) -> io::Result<PathBuf> {
        let place = self.place_of(path);
        fs::create_dir_all(place.parent().unwrap_or(&self.root))?;
        Ok(place)
    }
}

/// Git has no history of what it ignores, such as a chart's downloaded dependencies, nor of what is in a submodule.
/// As far as the work tree uses such files, they stand in the base as they are now.
fn untracked_inputs(revision: &Revision, read: &Sources) -> Result<Vec<PathBuf>, Cause> {
    let (git, repository) = (&revision.git, &revision.git.repository);
    let ignored = git.records(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let submodules = revision.entries.iter().filter(|entry| entry.kind == EntryKind::Submodule);
    let tops = ignored.iter().map(Path::new).chain(submodules.map(|entry| &*entry.path));

    let inputs = || read.ids().map(|file| &read[file]).filter(|file| file.provenance == Provenance::Disk);
    let used: FxHashSet<_> = inputs().flat_map(|file| file.path.ancestors()).collect();
    let charts: FxHashSet<_> = inputs().filter(|file| file.path.ends_with(CHART_FILE)).map(|it| it.folder()).collect();
    let is_in_chart = |top: &Path| {
        top.ancestors().any(|it| it.ends_with("charts") && it.parent().is_some_and(|chart| charts.contains(chart)))
    };
    let tops = tops.map(|top| repository.join(top)).filter(|top| used.contains(top.as_path()) || is_in_chart(top));

    let walk =
        |top| WalkDir::new(top).follow_root_links(false).into_iter().filter_entry(|entry| entry.file_name() != ".git");
    let files: BTreeSet<_> = tops.flat_map(walk).flatten().map(walkdir::DirEntry::into_path).collect();
    let tracked: FxHashSet<_> = revision.entries.iter().map(|entry| repository.join(&entry.path)).collect();
    Ok(files.into_iter().filter(|path| !tracked.contains(path)).collect())
}

/// Leaves out the files that a partial clone lacks. It is an error if one may be an input.
fn at_hand<'a>(revision: &Revision, mut entries: Vec<&'a Entry>) -> Result<Vec<&'a Entry>, Cause> {
    let Some(commit) = revision.commit.as_deref() else { return Ok(entries) };
    if entries.is_empty() {
        return Ok(entries);
    }
    let listed = revision.git.line(&["rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", commit])?;
    let missing: FxHashSet<_> = listed.lines().filter_map(|line| line.strip_prefix('?')).collect();
    for entry in entries.extract_if(.., |entry| missing.contains(entry.id.as_str())) {
        if entry.path.extension().is_some_and(|own| INPUT_EXTENSIONS.iter().any(|known| own == *known)) {
            return Err(Cause::Complaint(format!("this clone lacks its {}", entry.path.display())));
        }
    }
    Ok(entries)
}

fn without_returns(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.iter().filter(|&&byte| byte != b'\r')
}

#[cfg(unix)]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// As git does where there are no links.
#[cfg(not(unix))]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    fs::write(place, target.as_os_str().as_encoded_bytes())
}
