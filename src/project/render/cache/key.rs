//! What a render is known by.

use std::path::Path;
use std::{fs, io};

use sha2::{Digest as _, Sha256};

use super::clock;
use crate::project::render::chart::is_packed_chart;

pub type Digest = [u8; 32];

/// A digest of the arguments of a render and of the content of its inputs. It does not depend on where the
/// repository lies, so that two trees share what they have in common.
#[derive(Clone, Default)]
pub struct RenderKey {
    hash: Sha256,
    /// Such a render is not kept for a later run.
    pub reads_clock: bool,
}

impl RenderKey {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        self.hash.update((part.as_ref().len() as u64).to_le_bytes());
        self.hash.update(part);
    }

    pub fn add_path(&mut self, path: &Path) {
        self.add(path.as_os_str().as_encoded_bytes());
    }

    /// Adds text that Helm may run as a template. Through `tpl`, that is any values file too.
    pub fn add_template(&mut self, text: &[u8]) {
        self.reads_clock |= clock::is_read_by(text);
        self.add(text);
    }

    /// Adds a file of a chart, which may be a packed subchart.
    pub fn add_chart_file(&mut self, path: &Path) -> io::Result<()> {
        let bytes = fs::read(path)?;
        if is_packed_chart(path) {
            self.reads_clock |= clock::is_read_by_packed_chart(&bytes);
            self.add(bytes);
        } else {
            self.add_template(&bytes);
        }
        Ok(())
    }

    pub fn digest(&self) -> Digest {
        self.hash.clone().finalize().into()
    }
}

/// The digest of a file's bytes, and of where it leads if it is a link.
pub fn digest_of_file(path: &Path) -> io::Result<Digest> {
    let mut key = RenderKey::default();
    key.add_path(&path.read_link().unwrap_or_default());
    key.add(fs::read(path)?);
    Ok(key.digest())
}
