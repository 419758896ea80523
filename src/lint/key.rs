//! When two findings are the same one.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Finding;
use crate::config::Config;
use crate::manifest::Identity;
use crate::project::{Bundle, Project, Source, Target};
use crate::source::{Provenance, SourceFile, Sources, paths};

/// What a finding is, apart from its line, its level and its wording. Fingerprints, baselines, the merging of
/// bundles and the fixer all know a finding by this key. Each adds only what tells two findings of one key apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FindingKey {
    pub rule: &'static str,
    pub file: FileKey,
    /// None for a finding about a whole file.
    pub object: Option<Identity>,
}

impl FindingKey {
    pub fn of(finding: &Finding, sources: &Sources) -> Self {
        let file = FileKey::of(&sources[finding.location.file()]);
        Self { rule: finding.rule.id, file, object: finding.object().cloned() }
    }

    /// The part that all findings about one object share.
    pub fn into_object(self) -> Option<(FileKey, Identity)> {
        Some((self.file, self.object?))
    }
}

/// A file by its absolute path, which it keeps when a fix changes its text. None is standard input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileKey(Option<PathBuf>);

impl FileKey {
    pub fn of(file: &SourceFile) -> Self {
        Self((file.provenance != Provenance::Stdin).then(|| file.path.clone()))
    }

    pub fn name_from(&self, root: &Path) -> String {
        self.0.as_ref().map_or_else(|| "<stdin>".to_owned(), |path| paths::relative(root, path))
    }
}

/// A bundle, in terms that depend neither on the working directory nor on what else a run reads.
#[derive(Clone, Debug)]
pub(super) enum BundleKey {
    /// Files that are read as they stand, samples included, and what is found outside any bundle.
    Plain,
    Cluster(String),
    /// By its absolute folder.
    Kustomization(PathBuf),
    /// A chart's folder, and the values files that it is given.
    Release(PathBuf, Vec<PathBuf>),
}

impl BundleKey {
    pub fn of_each(project: &Project, bundles: &[Bundle<'_>]) -> Vec<Self> {
        let targets: FxHashMap<_, _> = project.checked_units().map(|unit| (unit.file, &unit.target)).collect();
        let key = |bundle: &Bundle<'_>| {
            if let Some(name) = bundle.cluster() {
                return Self::Cluster(name.to_owned());
            }
            let own = bundle.members.iter().find_map(|member| targets.get(&member.object.meta.file()));
            own.map_or(Self::Plain, |target| Self::of_target(target.root(), &project.sources))
        };
        bundles.iter().map(key).collect()
    }

    /// The bundle that a target makes by itself.
    pub fn of_target(target: &Target, sources: &Sources) -> Self {
        match &target.source {
            Source::Stdin | Source::File { .. } | Source::Patch(_) | Source::Text(_) => Self::Plain,
            &Source::Kustomization(file) => Self::Kustomization(sources[file].folder().to_owned()),
            Source::Chart(release) => {
                let given = if release.has_ci_values { &[] } else { release.values.as_slice() };
                let values = given.iter().map(|&file| sources[file].path.clone());
                // A file that a pipeline makes elsewhere may have another name in each run.
                let values = values.filter(|path| !sources.is_outside_checkout(path));
                Self::Release(sources[release.chart].folder().to_owned(), values.collect())
            }
        }
    }

    pub fn cluster(&self) -> Option<&str> {
        if let Self::Cluster(name) = self { Some(name) } else { None }
    }

    /// Whether it is the kustomization, or the chart with its own values, in whose folder the file lies.
    pub fn is_home_of(&self, file: &Path) -> bool {
        match self {
            Self::Plain | Self::Cluster(_) => false,
            Self::Kustomization(folder) => file.starts_with(folder),
            Self::Release(folder, values) => values.is_empty() && file.starts_with(folder),
        }
    }

    /// As in `prod`, `overlays/prod` or `charts/web:common.yaml,prod.yaml`.
    pub fn name_from(&self, root: &Path) -> Option<String> {
        let name = |path: &PathBuf| paths::relative(root, path);
        match self {
            Self::Plain => None,
            Self::Cluster(name) => Some(name.clone()),
            Self::Release(folder, values) if !values.is_empty() => {
                Some(format!("{}:{}", name(folder), values.iter().map(name).collect::<Vec<_>>().join(",")))
            }
            Self::Kustomization(folder) | Self::Release(folder, _) => Some(name(folder)),
        }
    }

    /// Whether what [`name_from`](Self::name_from) once named is still there.
    pub fn exists(name: &str, root: &Path, config: &Config) -> bool {
        let is_there = |path: &str| root.join(path).exists();
        config.settings.clusters.iter().any(|cluster| cluster.name == name)
            || is_there(name)
            || name.split([':', ',']).all(is_there)
    }
}
