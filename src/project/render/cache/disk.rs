//! The renders that are kept between runs, a file for each.
//!
//! A render may hold Secrets, so it is encrypted with the digest of its inputs, which is stored nowhere: only who has
//! the inputs can read it. The cipher's tag shows up any damage. A file appears whole, by a rename, so no run waits for
//! another.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use chacha20poly1305::ChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit};
use sha2::{Digest as _, Sha256};

use super::Digest;
use crate::limits;

/// Only files that end in this are ever removed.
const SUFFIX: &str = ".render";
const NONCE_BYTES: usize = 12;

#[derive(Debug)]
pub(super) struct Disk {
    folder: PathBuf,
    most_bytes: u64,
    most_entries: usize,
    is_private: OnceLock<bool>,
    has_grown: AtomicBool,
}

impl Disk {
    pub fn new(folder: PathBuf) -> Self {
        let (most_bytes, most_entries) = (limits::CACHED_BYTES, limits::CACHED_RENDERS);
        Self { folder, most_bytes, most_entries, is_private: OnceLock::new(), has_grown: AtomicBool::new(false) }
    }

    /// Makes the folder at the first call.
    pub fn is_usable(&self) -> bool {
        *self.is_private.get_or_init(|| make_private(&self.folder).is_ok())
    }

    pub fn read(&self, key: &Digest) -> Option<Vec<u8>> {
        let path = self.path_of(key);
        path.metadata().ok().filter(|file| file.is_file() && file.len() <= self.most_bytes)?;
        let entry = fs::read(&path).ok()?;
        let (nonce, encrypted) = entry.split_first_chunk::<NONCE_BYTES>()?;
        let bytes = ChaCha20Poly1305::new(key.into()).decrypt(nonce.into(), encrypted).ok()?;
        // What was used last is pruned last.
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    /// An entry that would push out most others is not kept.
    pub fn write(&self, key: &Digest, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() as u64 > self.most_bytes / 2 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // A chart that draws random values prints other bytes for the same key, and those need another nonce.
        let mut nonce = [0; NONCE_BYTES];
        nonce.copy_from_slice(&Sha256::new_with_prefix(key).chain_update(bytes).finalize()[..NONCE_BYTES]);
        let encrypted = ChaCha20Poly1305::new(key.into()).encrypt(&nonce.into(), bytes);
        self.publish(&self.path_of(key), &[&nonce, &encrypted.map_err(|_| io::ErrorKind::FileTooLarge)?])?;
        if !self.has_grown.swap(true, Ordering::Relaxed) {
            // Some CI systems save only folders of the checkout.
            let ignore_file = self.folder.join(".gitignore");
            if !ignore_file.exists() {
                self.publish(&ignore_file, &[b"*\n"])?;
            }
        }
        Ok(())
    }

    /// Removes the entries that were used longest ago, until the rest is within the limits.
    pub fn prune(&self) {
        if !self.has_grown.swap(false, Ordering::Relaxed) {
            return;
        }
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        let mut entries: Vec<_> = files
            .filter(|file| file.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes()))
            .filter_map(|file| file.metadata().and_then(|it| Ok((it.modified()?, it.len(), file.path()))).ok())
            .collect();
        entries.sort_unstable();
        let mut total = 0_u64;
        for (newer, (_, bytes, path)) in entries.into_iter().rev().enumerate() {
            total = total.saturating_add(bytes);
            if total > self.most_bytes || newer >= self.most_entries {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// The draft is the user's alone. If a killed run leaves one, it is pruned as an entry would be.
    fn publish(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let mut draft = tempfile::Builder::new().prefix("draft-").suffix(SUFFIX).tempfile_in(&self.folder)?;
        parts.iter().try_for_each(|part| draft.write_all(part))?;
        draft.persist(path)?;
        Ok(())
    }

    fn path_of(&self, key: &Digest) -> PathBuf {
        self.folder.join(format!("{:x}{SUFFIX}", Sha256::digest(key)))
    }
}

/// Another user's folder is refused: whoever can write there, and knows the inputs, could forge a render.
#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let found = folder.metadata()?;
    if found.uid() != rustix::process::geteuid().as_raw() {
        Err(io::ErrorKind::PermissionDenied.into())
    } else if found.mode() & 0o077 == 0 {
        Ok(())
    } else {
        fs::set_permissions(folder, fs::Permissions::from_mode(found.mode() & 0o700))
    }
}

/// The folder inherits the access list of the user's profile.
#[cfg(not(unix))]
fn make_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(folder)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Writes entries 0 to 4, each an hour newer than the last, reads the oldest, and says which outlive pruning.
    fn kept(most_bytes: u64, most_entries: usize) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk { most_bytes, most_entries, ..Disk::new(folder.path().to_owned()) };
        fs::write(folder.path().join("notes.txt"), [0; 9000]).unwrap();
        for index in 0..5 {
            disk.write(&[index; 32], &[index; 1000]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(3600 * u64::from(index));
            File::options().write(true).open(disk.path_of(&[index; 32])).unwrap().set_modified(time).unwrap();
        }
        assert_eq!(disk.read(&[0; 32]), Some(vec![0; 1000]));
        disk.prune();
        assert!(folder.path().join("notes.txt").exists());
        (0..5).filter(|&index| disk.read(&[index; 32]).is_some()).collect()
    }

    #[test]
    fn what_was_used_longest_ago_is_pruned() {
        assert_eq!(kept(3500, 10), [0, 3, 4]);
        assert_eq!(kept(9000, 2), [0, 4]);
        assert_eq!(kept(9000, 10), [0, 1, 2, 3, 4]);
    }

    #[test]
    fn an_entry_opens_only_with_its_own_key() {
        let folder = tempfile::tempdir().unwrap();
        let disk = Disk::new(folder.path().to_owned());
        disk.write(&[1; 32], b"kind: Secret").unwrap();
        fs::copy(disk.path_of(&[1; 32]), disk.path_of(&[2; 32])).unwrap();
        assert_eq!((disk.read(&[1; 32]), disk.read(&[2; 32])), (Some(b"kind: Secret".to_vec()), None));
    }
}
