//! What Helm and Kustomize printed, by all that went into it, so that nothing is rendered twice.

mod clock;
mod disk;
mod key;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use self::disk::Disk;
pub(super) use self::key::{Digest, RenderKey, digest_of_file};
use super::Cause;
use super::tool::Program;
use crate::memo::Memo;
use crate::project::cache_folder;

/// Its number goes up when podfit gives a tool other input for the same key, or stores entries in another way.
const FORMAT: &str = concat!("podfit ", env!("CARGO_PKG_VERSION"), ", renders 1");

/// One run of a tool.
pub(super) trait Job {
    /// None if podfit cannot tell all that the tool will read.
    fn key(&self) -> Option<RenderKey>;

    /// As [`key`](Self::key), from the files as they are now and not as this load first saw them.
    fn current_key(&self) -> Option<RenderKey>;

    fn run(&self) -> Result<Vec<u8>, Cause>;

    /// Whether the inputs alone bring this complaint about, in words that do not say where the repository lies.
    fn always_fails_with(&self, _complaint: &str) -> bool {
        false
    }
}

/// The default one lasts for a run.
#[derive(Debug, Default)]
pub struct RenderCache {
    memory: Memo<Digest, Arc<Mutex<Option<Entry>>>>,
    disk: Option<Disk>,
}

impl RenderCache {
    /// One that also keeps renders for later runs, in the user's cache folder.
    pub fn of_user(cwd: &Path) -> Self {
        Self { disk: cache_folder::of_user(cwd).map(|folder| Disk::new(folder.join("renders"))), ..Self::default() }
    }

    pub(super) fn get(&self, program: &Program, job: &impl Job) -> Result<Vec<u8>, Cause> {
        let Some(key) = job.key() else { return job.run() };
        // A second job with the same key waits here for the first.
        let slot = self.memory.get(key.digest(), Arc::default);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = &*slot {
            return entry.to_result();
        }
        let on_disk = self.place_on_disk(program, &key);
        if let Some(entry) = on_disk.and_then(|(disk, key)| Entry::from_bytes(disk.read(&key)?)) {
            return slot.insert(entry).to_result();
        }
        let entry = match job.run() {
            Ok(output) => Entry::Output(output),
            Err(Cause::Complaint(complaint)) if job.always_fails_with(&complaint) => Entry::Complaint(complaint),
            Err(cause) => return Err(cause),
        };
        // If a file was saved meanwhile, the tool may have read what the key does not say.
        if job.current_key().is_none_or(|now| now.digest() != key.digest()) {
            return entry.to_result();
        }
        if let Some((disk, key)) = on_disk {
            // A full or read-only folder costs only time.
            let _ = disk.write(&key, &entry.to_bytes());
        }
        slot.insert(entry).to_result()
    }

    pub(in crate::project) fn prune(&self) {
        self.disk.iter().for_each(Disk::prune);
    }

    /// Between runs the tool may change as well, and so may podfit.
    fn place_on_disk(&self, program: &Program, key: &RenderKey) -> Option<(&Disk, Digest)> {
        let disk = self.disk.as_ref().filter(|disk| !key.reads_clock && disk.is_usable())?;
        let mut key = key.clone();
        key.add(program.identity()?);
        key.add(FORMAT);
        Some((disk, key.digest()))
    }
}

#[derive(Debug)]
enum Entry {
    Output(Vec<u8>),
    Complaint(String),
}

impl Entry {
    const OUTPUT: u8 = 0;
    const COMPLAINT: u8 = 1;

    fn to_result(&self) -> Result<Vec<u8>, Cause> {
        match self {
            Self::Output(output) => Ok(output.clone()),
            Self::Complaint(complaint) => Err(Cause::Complaint(complaint.clone())),
        }
    }

    /// The last byte says which of the two it is.
    fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Output(output) => [output, &[Self::OUTPUT][..]].concat(),
            Self::Complaint(complaint) => [complaint.as_bytes(), &[Self::COMPLAINT]].concat(),
        }
    }

    fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        match bytes.pop()? {
            Self::OUTPUT => Some(Self::Output(bytes)),
            Self::COMPLAINT => String::from_utf8(bytes).ok().map(Self::Complaint),
            _ => None,
        }
    }
}
