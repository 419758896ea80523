//! `podfit.yaml`.

mod globs;
mod index;
mod inject;
mod level;
mod model;
mod policy;
mod render;
mod settings;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use globs::Globs;
pub use inject::{InjectedResources, Injector, Preset, When};
pub use level::{FailOn, Level, RuleSetting};
pub use model::{Known, NodeFailure, Scoring};
pub use policy::{Policy, PriorityClasses, WorkloadMatch};
pub use render::{LoadRestrictor, Release, Render};
pub use settings::{Cluster, Override, Settings};

use self::index::Index;
use crate::manifest::Identity;
use crate::source::{FileId, InputError, Sources, Span, paths};
use crate::words;
use crate::yaml::{self, Outline, Step};

pub const FILE_NAMES: [&str; 2] = ["podfit.yaml", ".podfit.yaml"];

/// The settings of a run, and where they were written.
#[derive(Debug)]
pub struct Config {
    pub settings: Settings,
    /// None when there is no config file.
    pub file: Option<FileId>,
    /// The absolute folder from which its paths and globs are read.
    pub root: PathBuf,
    indices: Indices,
}

/// Each is made when it is first needed, after which its list must not change.
#[derive(Debug, Default)]
struct Indices {
    overrides: OnceLock<Index>,
    policies: OnceLock<Index>,
    clusters: OnceLock<Index>,
}

/// What an override or a policy can know an object, or a finding, by.
#[derive(Default)]
pub struct Scope<'a> {
    /// Its file and those that it was built through, as the config's globs see them.
    pub files: Vec<String>,
    pub cluster: Option<&'a str>,
    pub object: Option<&'a Identity>,
}

impl Scope<'_> {
    fn candidates(&self, index: &Index, label_values: &[&str]) -> Vec<usize> {
        let names = self.object.map(globs::object_names);
        let texts = self.files.iter().chain(names.iter().flatten()).map(String::as_str);
        index.candidates(texts.chain(self.cluster).chain(label_values.iter().copied()))
    }
}

impl Config {
    /// What holds when there is no config file.
    pub fn absent(root: PathBuf) -> Self {
        Self { settings: Settings::default(), file: None, root, indices: Indices::default() }
    }

    /// In order, the overrides that may apply in the scope. Those that are left out do not.
    pub fn overrides_near(&self, scope: &Scope<'_>) -> impl DoubleEndedIterator<Item = &Override> {
        let index = self.indices.overrides.get_or_init(|| Index::of_overrides(&self.settings));
        scope.candidates(index, &[]).into_iter().map(|entry| &self.settings.overrides[entry])
    }

    /// Likewise the policies, each after its index, for a workload whose labels have those values.
    pub fn policies_near(
        &self,
        scope: &Scope<'_>,
        label_values: &[&str],
    ) -> impl Iterator<Item = (usize, &Policy)> + use<'_> {
        let index = self.indices.policies.get_or_init(|| Index::of_policies(&self.settings));
        scope.candidates(index, label_values).into_iter().map(|entry| (entry, &self.settings.policies[entry]))
    }

    /// The entries of `clusters:` whose `files` match an absolute path.
    pub fn clusters_listing(&self, path: &Path) -> Vec<&Cluster> {
        let index = self.indices.clusters.get_or_init(|| Index::of_clusters(&self.settings));
        let path = self.relative(path);
        let candidates = index.candidates([path.as_str()]).into_iter().map(|entry| &self.settings.clusters[entry]);
        candidates.filter(|cluster| cluster.files.matches(&path)).collect()
    }

    /// Reads `explicit`, or else the nearest config file in or above the working directory.
    pub fn load(sources: &mut Sources, explicit: Option<&Path>) -> Result<Self, InputError> {
        let in_folder = |folder: &Path| FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        match explicit.map(Path::to_owned).or_else(|| sources.cwd.ancestors().find_map(in_folder)) {
            Some(path) => {
                let file = sources.load(&path)?;
                let root = sources[file].path.parent().unwrap_or(&sources.cwd).to_owned();
                let config =
                    Self { settings: yaml::typed::read(sources, file)?, file: Some(file), ..Self::absent(root) };
                config.check_cluster_names(sources)?;
                config.check_policies(sources)?;
                Ok(config)
            }
            None => Ok(Self::absent(sources.cwd.clone())),
        }
    }

    fn check_cluster_names(&self, sources: &Sources) -> Result<(), InputError> {
        let mut names = BTreeSet::new();
        for (index, Cluster { name, .. }) in self.settings.clusters.iter().enumerate() {
            if !names.insert(name.as_str()) {
                let error = InputError::new(format!("two clusters are named `{name}`"))
                    .help("rename one, or list the files of both in one entry");
                let span = self.span_of(sources, &["clusters".into(), index.into(), "name".into()]);
                return Err(InputError { span, ..error });
            }
        }
        for (index, release) in self.settings.charts.iter().enumerate() {
            if let Some(name) = release.cluster.as_deref().filter(|name| !names.contains(name)) {
                let span = self.span_of(sources, &["charts".into(), index.into(), "cluster".into()]);
                return Err(InputError { span, ..no_such_cluster(name, &names, "add it to `clusters:`") });
            }
        }
        Ok(())
    }

    /// Refuses an override or a policy that names a cluster which is neither listed nor among `declared`.
    pub fn check_clusters_matched(&self, sources: &Sources, declared: &BTreeSet<String>) -> Result<(), InputError> {
        let Settings { clusters, overrides, policies, .. } = &self.settings;
        let names: BTreeSet<_> =
            clusters.iter().map(|cluster| &cluster.name).chain(declared).map(String::as_str).collect();
        let mut lists: Vec<(Vec<Step>, _)> = Vec::new();
        lists.extend(
            (0..).zip(overrides).map(|(index, it)| (vec!["overrides".into(), Step::from(index)], &it.clusters)),
        );
        for (index, policy) in policies.iter().enumerate() {
            let matches = [("match", &policy.matches)].into_iter().chain(policy.except.iter().map(|it| ("except", it)));
            lists.extend(matches.map(|(key, it)| (vec!["policies".into(), index.into(), key.into()], &it.clusters)));
        }
        for (path, list) in lists {
            if let Some((position, name)) =
                list.iter().flatten().enumerate().find(|(_, name)| !names.contains(name.as_str()))
            {
                let span = self.span_of(sources, &[path.as_slice(), &["clusters".into(), position.into()]].concat());
                let help = "add it to the top-level `clusters:`, or match an overlay's folder with `files`";
                return Err(InputError { span, ..no_such_cluster(name, &names, help) });
            }
        }
        Ok(())
    }

    fn check_policies(&self, sources: &Sources) -> Result<(), InputError> {
        for (index, policy) in self.settings.policies.iter().enumerate() {
            let (key, fault, help) = if !policy.demands_something() {
                ("name", "demands nothing", "give it `qos`, `minReplicas`, `priorityClasses` or `maxRequests`")
            } else if policy.except.as_ref().is_some_and(WorkloadMatch::is_empty) {
                ("except", "exempts every workload", "say which under `except`, or remove that key")
            } else {
                continue;
            };
            let span = self.span_of(sources, &["policies".into(), index.into(), key.into()]);
            return Err(InputError {
                span,
                ..InputError::new(format!("the policy `{}` {fault}", policy.name)).help(help)
            });
        }
        Ok(())
    }

    /// Where the value at `path` is written, as in `&["charts".into(), index.into(), "path".into()]`.
    pub fn span_of(&self, sources: &Sources, path: &[Step]) -> Option<Span> {
        Some(node_at(&Outline::of(sources, self.file?), path)?.span())
    }

    /// Where `key` itself is written, in the mapping at `path`.
    pub fn span_of_key(&self, sources: &Sources, path: &[Step], key: &str) -> Option<Span> {
        Some(node_at(&Outline::of(sources, self.file?), path)?.entry(key)?.key.span())
    }

    pub fn path(&self, written: &Path) -> PathBuf {
        paths::absolute(&self.root, written)
    }

    /// An absolute path as the config's globs see it.
    pub fn relative(&self, path: &Path) -> String {
        paths::relative(&self.root, path)
    }
}

fn no_such_cluster(name: &str, names: &BTreeSet<&str>, help: &str) -> InputError {
    let error = InputError::new(format!("no cluster is named `{name}`"));
    error.help(help).maybe_help(words::did_you_mean(name, names.iter().copied()))
}

fn node_at<'a>(outline: &'a Outline<'_>, path: &[Step]) -> Option<yaml::Node<'a>> {
    path.iter().try_fold(outline.documents().next()?.root(), |node, step| match step {
        Step::Key(key) => node.get(key),
        Step::Item { index, .. } => node.items().nth(*index),
    })
}
