//! What a chart's own files say of it.

use std::path::{Path, PathBuf};

use crate::source::{FileId, Sources, paths};
use crate::yaml::{Node, Outline};

pub const CHART_FILE: &str = "Chart.yaml";

pub struct Chart {
    /// Its `Chart.yaml`.
    pub file: FileId,
    pub folder: PathBuf,
    pub name: String,
    pub is_library: bool,
    /// The folders of its `file://` dependencies.
    pub local_dependencies: Vec<PathBuf>,
}

impl Chart {
    pub fn read(file: FileId, sources: &Sources) -> Self {
        let (outline, folder) = (Outline::of(sources, file), sources[file].folder());
        let root = outline.documents().next().map(|document| document.root());
        let dependencies = root.and_then(|root| root.get("dependencies")).into_iter().flat_map(Node::items);
        Self {
            file,
            folder: folder.to_owned(),
            name: root.and_then(|root| root.str_at("name")).unwrap_or_default().to_owned(),
            is_library: root.and_then(|root| root.str_at("type")) == Some("library"),
            local_dependencies: dependencies.filter_map(|it| local_folder(folder, it.str_at("repository")?)).collect(),
        }
    }

    /// The first values file of the chart's own tests, as chart-testing finds them.
    pub fn ci_values(&self) -> Option<PathBuf> {
        let files = self.folder.join("ci").read_dir().ok()?.flatten().map(|entry| entry.path());
        files.filter(|path| path.to_string_lossy().ends_with("values.yaml")).min()
    }
}

/// Where the `repository` of a dependency of the chart in `folder` is, if it is on disk.
pub(super) fn local_folder(folder: &Path, repository: &str) -> Option<PathBuf> {
    Some(paths::absolute(folder, Path::new(repository.strip_prefix("file://")?)))
}

pub(super) fn is_packed_chart(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "tgz")
}
