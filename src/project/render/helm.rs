//! A chart, and how Helm is run on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::release::Release;
use crate::source::{FileId, SourceFile, Sources};
use crate::yaml::Outline;

pub const CHART_FILE: &str = "Chart.yaml";

/// The version that podfit models.
const KUBERNETES_VERSION: &str = "1.34.0";
pub struct Chart {
    pub folder: PathBuf,
    pub name: String,
    pub is_library: bool,
}

impl Chart {
    pub fn read(file: FileId, sources: &Sources) -> Self {
        let outline = Outline::of(sources, file);
        let field = |key| outline.documents().next().and_then(|document| document.root().str_at(key));
        Self {
            folder: sources[file].path.parent().map_or_else(PathBuf::new, Path::to_owned),
            name: field("name").unwrap_or_default().to_owned(),
            is_library: field("type") == Some("library"),
        }
    }

    pub fn is_subchart(&self) -> bool {
        let charts = self.folder.parent().filter(|parent| parent.ends_with("charts"));
        charts.is_some_and(|charts| charts.with_file_name(CHART_FILE).is_file())
    }

    /// Every value follows an `=` and every path is absolute, so nothing is taken for a flag or a URL.
    pub fn arguments(&self, release: &Release, sources: &Sources) -> Vec<OsString> {
        let mut flags =
            vec![format!("--kube-version={KUBERNETES_VERSION}"), format!("--namespace={}", release.namespace)];
        flags.push("--skip-tests".to_owned());
        flags.extend(self.may_fetch_schemas().then(|| "--skip-schema-validation".to_owned()));
        // Helm reads this flag's value as a line of CSV.
        let quoted = |&file: &FileId| sources[file].path.to_string_lossy().replace('"', "\"\"");
        flags.extend(release.values.iter().map(|file| format!("--values=\"{}\"", quoted(file))));
        flags.extend(["--".to_owned(), release.name.clone()]);
        flags.into_iter().map(OsString::from).chain([self.folder.clone().into()]).collect()
    }

    /// Helm downloads what a schema's `$ref` points to. What a packed subchart holds is not known.
    fn may_fetch_schemas(&self) -> bool {
        let refers_afar = |schema: SourceFile| {
            let mut references = schema.text.split("\"$ref\"").skip(1);
            references.any(|rest| rest.split('"').nth(1).is_some_and(|target| !target.starts_with('#')))
        };
        let subcharts = WalkDir::new(self.folder.join("charts")).follow_links(true).into_iter().flatten();
        let mut files = subcharts.map(walkdir::DirEntry::into_path).chain([self.folder.join("values.schema.json")]);
        files.any(|path| {
            let is_schema = path.ends_with("values.schema.json") && path.is_file();
            path.extension().is_some_and(|extension| extension == "tgz")
                || (is_schema && SourceFile::read(&self.folder, &path).is_ok_and(refers_afar))
        })
    }
}
