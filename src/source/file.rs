use std::fs::File;
use std::io::{self, Read};
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Encoding, FileId, InputError, SourceMap, Span, paths};
use crate::{limits, words};

/// Where a text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    Disk,
    Stdin,
    /// Made by a tool, or cut out of another file. Its path and name are those of the file that it came from, and
    /// its lines are not.
    Rendered,
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct SourceFile {
    /// Absolute.
    pub path: PathBuf,
    /// As shown: relative to the working directory.
    pub name: String,
    pub text: String,
    pub encoding: Encoding,
    pub provenance: Provenance,
    /// For text that podfit put together from other texts, where its parts came from.
    pub source_map: Option<SourceMap>,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn new(path: PathBuf, name: String, bytes: Vec<u8>, provenance: Provenance) -> Self {
        let (text, encoding) = Encoding::decode(bytes);
        Self { path, name, text, encoding, provenance, source_map: None, line_starts: OnceLock::new() }
    }

    /// Reads the file at the absolute `path`, and names it as seen from `cwd`.
    pub fn read(cwd: &Path, path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Ok(Self::new(path.to_owned(), paths::relative(cwd, path), read_limited(file, size)?, Provenance::Disk))
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Text that was made from this file.
    pub fn rendered(&self, bytes: Vec<u8>) -> Self {
        Self::new(self.path.clone(), self.name.clone(), bytes, Provenance::Rendered)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|offset| offset as u32 + 1)).collect()
        })
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line, without its line end.
    pub fn line_range(&self, line: u32) -> Option<Range<usize>> {
        let starts = self.line_starts();
        let start = *starts.get(line.checked_sub(1)? as usize)? as usize;
        let end = starts.get(line as usize).map_or(self.text.len(), |&next| next as usize);
        Some(start..start + self.text.get(start..end)?.trim_end_matches(['\r', '\n']).len())
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let start = self.line_range(line).map_or(0, |range| range.start);
        let before = self.text.get(start..offset as usize).map_or(0, |text| text.chars().count());
        Position { line, column: before as u32 + 1 }
    }
}

fn read_limited(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        let message = format!("it is larger than podfit's limit of {} MiB a file", limits::FILE_BYTES >> 20);
        io::Error::new(io::ErrorKind::FileTooLarge, message)
    };
    if expected > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Every text that a run has read.
#[derive(Debug, Default)]
pub struct Sources {
    /// The absolute working directory, from which files are named.
    pub cwd: PathBuf,
    /// The root of the git repository that holds it, or else the same.
    pub repository: PathBuf,
    files: Vec<SourceFile>,
    /// Each file on disk, as it was first read.
    by_path: FxHashMap<PathBuf, FileId>,
    /// Files that were searched, and are kept so that loading them does not read them again.
    searched: FxHashMap<PathBuf, io::Result<SourceFile>>,
}

impl Sources {
    pub fn new(cwd: PathBuf) -> Self {
        // Without git, GitHub's checkout unpacks an archive into the workspace.
        let workspace = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from).filter(|root| cwd.starts_with(root));
        let checkout = cwd.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
        let repository = checkout.or(workspace).unwrap_or_else(|| cwd.clone());
        Self { cwd, repository, ..Self::default() }
    }

    /// Whether podfit runs in a git repository, and the absolute `path` is no part of it.
    pub fn is_outside_checkout(&self, path: &Path) -> bool {
        !path.starts_with(&self.repository) && self.repository.join(".git").exists()
    }

    /// A file's path from the root of the repository, which is the same wherever podfit is run.
    pub fn repository_path(&self, file: FileId) -> String {
        match self[file].provenance {
            Provenance::Stdin => self[file].name.clone(),
            _ => paths::relative(&self.repository, &self[file].path),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn add(&mut self, file: SourceFile) -> FileId {
        let id = FileId(self.files.len() as u32);
        if file.provenance == Provenance::Disk {
            self.by_path.entry(file.path.clone()).or_insert(id);
        }
        self.files.push(file);
        id
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    /// Reads a file that the run cannot do without.
    pub fn load(&mut self, path: &Path) -> Result<FileId, InputError> {
        let path = paths::absolute(&self.cwd, path);
        let file = SourceFile::read(&self.cwd, &path).map_err(|error| self.cannot_read(&path, &error))?;
        Ok(self.add(file))
    }

    /// As [`load`](Self::load), unless it has been read before: a place in it is one place, however it is reached.
    pub fn load_once(&mut self, path: &Path) -> Result<FileId, InputError> {
        self.find(&paths::absolute(&self.cwd, path)).map_or_else(|| self.load(path), Ok)
    }

    /// As [`load_once`](Self::load_once), for a file that may well not be there.
    pub fn read(&mut self, path: &Path) -> Option<FileId> {
        if path.is_file() { self.load_once(path).ok() } else { None }
    }

    /// Those of the absolute `paths` whose text passes `test`. None of them is added.
    pub fn search<'p>(&mut self, paths: &[&'p Path], test: impl Fn(&str) -> bool + Sync) -> Vec<&'p Path> {
        let try_file = |&path: &&'p Path| match self.find(path) {
            Some(file) => (test(&self[file].text), None),
            None => {
                let file = SourceFile::read(&self.cwd, path);
                (file.as_ref().is_ok_and(|file| test(&file.text)), Some((path.to_owned(), file)))
            }
        };
        let (passes, files): (Vec<_>, Vec<_>) = paths.par_iter().map(try_file).unzip();
        self.searched.reserve(files.len());
        self.searched.extend(files.into_iter().flatten());
        paths.iter().zip(passes).filter(|&(_, passes)| passes).map(|(&path, _)| path).collect()
    }

    /// What a [`search`](Self::search) has read at `path`.
    pub fn take_searched(&mut self, path: &Path) -> Option<io::Result<SourceFile>> {
        self.searched.remove(path)
    }

    pub fn load_stdin(&mut self) -> Result<FileId, InputError> {
        let bytes = read_limited(io::stdin().lock(), 0);
        let bytes = bytes.map_err(|error| InputError::new(format!("cannot read standard input: {error}")))?;
        Ok(self.add(SourceFile::new(self.cwd.join("-"), "<stdin>".to_owned(), bytes, Provenance::Stdin)))
    }

    /// Suggests a file of a similar name, if there is none of this one.
    pub fn cannot_read(&self, path: &Path, error: &io::Error) -> InputError {
        let failure = InputError::new(format!("cannot read {}: {error}", paths::relative(&self.cwd, path)));
        let (io::ErrorKind::NotFound, Some(typed), Some(folder)) = (error.kind(), path.file_name(), path.parent())
        else {
            return failure;
        };
        let siblings = folder.read_dir().into_iter().flatten().flatten();
        let names: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        // A shared extension does not make two names alike.
        let typed = typed.to_string_lossy();
        let near = names.iter().map(String::as_str).filter(|name| strsim::osa_distance(&typed, name) < 2);
        failure.maybe_help(words::did_you_mean(&typed, near))
    }

    pub fn text(&self, span: Span) -> &str {
        self[span.file].text.get(span.range()).unwrap_or_default()
    }
}

impl Index<FileId> for Sources {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let file = SourceFile::new("a".into(), "a".into(), "a: 1\r\né: 2\r\n".into(), Provenance::Disk);
        assert_eq!(file.position(10), Position { line: 2, column: 4 });
        assert_eq!(file.line_range(2), Some(6..11));
    }
}
