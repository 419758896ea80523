//! The files of a chart and its subcharts, whether they lie on disk or in an archive under `charts/`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use walkdir::WalkDir;

use super::chart::{CHART_FILE, is_packed_chart};
use super::dependencies;
use crate::limits;
use crate::project::Remotes;
use crate::source::{FileId, Provenance, SourceFile, Sources, paths};

/// By `Chart.yaml`. Many releases use one chart, whose folders are walked and whose archives are unpacked once.
pub type ChartIndexes = BTreeMap<FileId, ChartIndex>;

#[derive(Default)]
pub struct ChartIndex {
    /// An archive stands for the chart's folder in these paths, as in `charts/cache-1.0.0.tgz/values.yaml`.
    packed: BTreeMap<PathBuf, FileId>,
    /// The files that define named templates.
    helpers: Vec<PathBuf>,
    /// For the folder of each chart, those of the dependencies that its `charts` folder lacks.
    added: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The added folders that lie in the cache or outside the repository. Their files are no more the user's than those of an archive.
    downloads: Vec<PathBuf>,
}

pub(super) struct ChartFiles<'a> {
    pub sources: &'a mut Sources,
    index: &'a mut ChartIndex,
}

impl<'a> ChartFiles<'a> {
    pub fn of(chart: FileId, indexes: &'a mut ChartIndexes, sources: &'a mut Sources, remotes: &Remotes) -> Self {
        let mut unread = vec![sources[chart].folder().to_owned()];
        let mut files = Self { sources, index: indexes.entry(chart).or_default() };
        while let Some(folder) = unread.pop() {
            if !files.index.added.contains_key(&folder) {
                files.add_folder(&folder);
                let added = dependencies::folders(&folder, remotes);
                let downloads = added.iter().filter(|folder| remotes.allow(folder) && !remotes.is_own(folder));
                files.index.downloads.extend(downloads.cloned());
                unread.extend(added.iter().cloned());
                files.index.added.insert(folder, added);
            }
        }
        files
    }

    fn add_folder(&mut self, chart: &Path) {
        let folders = ["templates", "charts"].map(|name| chart.join(name));
        for entry in folders.into_iter().flat_map(|folder| WalkDir::new(folder).follow_links(true)).flatten() {
            let path = entry.path();
            let is_subchart = path.parent().is_some_and(|folder| folder.ends_with("charts"));
            if is_subchart && entry.file_type().is_file() && is_packed_chart(path) {
                // Helm has read the archive already. If podfit cannot, its findings only lack their values keys.
                let _ = self.unpack(path);
            } else if is_helper(path) {
                self.index.helpers.push(entry.into_path());
            }
        }
    }

    pub fn read(&mut self, path: &Path) -> Option<FileId> {
        if !self.index.packed.contains_key(path) && self.index.downloads.iter().any(|folder| path.starts_with(folder)) {
            let mut file = SourceFile::read(&self.sources.cwd, path).ok()?;
            file.provenance = Provenance::Rendered;
            self.index.packed.insert(path.to_owned(), self.sources.add(file));
        }
        self.index.packed.get(path).copied().or_else(|| self.sources.read(path))
    }

    /// The folders and archives in the `charts` folder of a chart, in order, and then those that podfit adds.
    pub fn subcharts_of(&self, folder: &Path) -> Vec<PathBuf> {
        let charts = folder.join("charts");
        let on_disk = charts.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let packed =
            self.index.packed.keys().filter(|path| path.ends_with(CHART_FILE)).filter_map(|path| path.parent());
        let packed = packed.filter(|folder| folder.parent() == Some(&charts)).map(Path::to_owned);
        let mut all: Vec<_> = on_disk.chain(packed).collect();
        all.sort();
        all.extend(self.index.added.get(folder).into_iter().flatten().cloned());
        all
    }

    /// Of two definitions of a name, Helm takes the one in the shallower file, and then the first by path.
    pub fn helpers(&mut self) -> Vec<FileId> {
        let mut helpers = self.index.helpers.clone();
        helpers.sort_by_cached_key(|path| (path.components().count(), path.clone()));
        helpers.iter().filter_map(|path| self.read(path)).collect()
    }

    /// Reads into memory only, so that no name in the archive can lead anywhere on disk.
    fn unpack(&mut self, archive: &Path) -> io::Result<()> {
        let mut tar = tar::Archive::new(GzDecoder::new(File::open(archive)?).take(limits::FILE_BYTES));
        for entry in tar.entries()? {
            let mut entry = entry?;
            let inner: PathBuf = entry.path()?.components().skip(1).collect();
            let is_wanted = inner.iter().any(|part| part == "templates")
                || inner.ends_with(CHART_FILE)
                || inner.ends_with("values.yaml");
            if is_wanted && entry.header().entry_type().is_file() {
                let (path, mut bytes) = (archive.join(inner), Vec::new());
                entry.read_to_end(&mut bytes)?;
                let name = paths::relative(&self.sources.cwd, &path);
                let file = self.sources.add(SourceFile::new(path.clone(), name, bytes, Provenance::Rendered));
                if is_helper(&path) {
                    self.index.helpers.push(path.clone());
                }
                self.index.packed.insert(path, file);
            }
        }
        Ok(())
    }
}

/// Whether a template only defines named templates, and prints nothing itself.
pub fn is_helper(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('_'))
}
