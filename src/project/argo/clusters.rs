//! Names the cluster that an Application deploys to.
//!
//! `in-cluster` is another cluster for each installation of Argo CD, so a name starts with that of the root: the
//! folder, file, kustomization or chart whose Applications no other Application reaches.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Application;
use crate::config::Config;
use crate::project::remote::without_credentials;
use crate::project::{Declaration, Source, Unit, group};
use crate::source::{FileId, Provenance, Sources, paths};

const IN_CLUSTER: &str = "in-cluster";
const IN_CLUSTER_HOSTS: [&str; 3] =
    ["kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"];

#[derive(Default)]
pub(super) struct Clusters {
    /// For each name, the roots that would have it. The plain files of a folder are one root, which is None.
    roots: FxHashMap<String, Vec<Option<FileId>>>,
    /// By folder, the plain files that hold an app of apps. Where there are several, each is a root, since
    /// `production.yaml` and `staging.yaml` do not reach one cluster.
    apps_of_apps: FxHashMap<PathBuf, FxHashSet<FileId>>,
}

impl Clusters {
    /// Takes note of a unit that holds Applications.
    pub fn add(&mut self, unit: &Unit, sources: &Sources) {
        if let Some(file) = plain_app_of_apps(unit) {
            self.apps_of_apps.entry(sources[file].folder().to_owned()).or_default().insert(file);
        }
    }

    /// Where an Application of `unit` puts what it makes of `files`. The config may list that for several clusters.
    pub fn of(
        &mut self,
        application: &Application,
        unit: &Unit,
        files: &[PathBuf],
        sources: &Sources,
        config: &Config,
    ) -> Vec<String> {
        let names = match destination(application) {
            Some(name) if is_configured(&name, config) => vec![name],
            Some(name) => vec![self.root(unit, sources, config).map_or(name.clone(), |root| format!("{root}:{name}"))],
            None => self.holding(unit, sources, config),
        };
        if names.iter().any(|name| is_configured(name, config)) {
            return names;
        }
        let listing = |path: &PathBuf| -> Vec<_> {
            config.clusters_listing(path).into_iter().map(|cluster| cluster.name.clone()).collect()
        };
        files.iter().rev().map(listing).find(|listed| !listed.is_empty()).unwrap_or(names)
    }

    /// The clusters that hold the objects of `unit`.
    pub fn holding(&mut self, unit: &Unit, sources: &Sources, config: &Config) -> Vec<String> {
        let folder = paths::relative(&sources.repository, sources[unit.root_file()].folder());
        let is_folder = |home: &str| home == if folder == "." { IN_CLUSTER } else { &folder };
        match group::homes(unit, sources, config).as_slice() {
            [] => vec![self.root(unit, sources, config).unwrap_or(IN_CLUSTER.to_owned())],
            [home] if self.is_root(unit.root_file(), sources) && is_folder(home) && !is_configured(home, config) => {
                Vec::from_iter(self.root(unit, sources, config))
            }
            homes => homes.iter().map(|&home| home.to_owned()).collect(),
        }
    }

    /// Whether a plain file is a root by itself.
    fn is_root(&self, file: FileId, sources: &Sources) -> bool {
        self.apps_of_apps.get(sources[file].folder()).is_some_and(|files| files.len() > 1 && files.contains(&file))
    }

    /// None for the top of the repository, and for standard input.
    fn root(&mut self, unit: &Unit, sources: &Sources, config: &Config) -> Option<String> {
        let (target, file) = (unit.target.root(), unit.root_file());
        if target.cluster.is_some() || matches!(target.source, Source::Stdin) {
            return target.cluster.clone();
        }
        if self.is_root(file, sources) {
            return Some(paths::relative(&sources.repository, &sources[file].path.with_extension("")));
        }
        let folder = sources[file].folder();
        let mut name = paths::relative(&sources.repository, folder);
        let entries = config.settings.charts.iter().filter(|entry| config.path(&entry.path) == folder);
        if let (2.., Some(&values)) = (entries.count(), target.values().last()) {
            let values = sources[values].path.with_extension("");
            let base = if values.starts_with(folder) { folder } else { &sources.repository };
            name = format!("{name}:{}", paths::relative(base, &values));
        }
        let root = (sources[file].provenance == Provenance::Rendered).then_some(file);
        let rivals = self.roots.entry(name.clone()).or_default();
        if !rivals.contains(&root) {
            rivals.push(root);
        }
        match rivals.iter().position(|rival| *rival == root) {
            Some(index @ 1..) => Some(format!("{name}:{}", index + 1)),
            _ => (name != ".").then_some(name),
        }
    }
}

fn is_configured(name: &str, config: &Config) -> bool {
    config.settings.clusters.iter().any(|cluster| cluster.name == name)
}

/// The plain file whose Application applies `unit`, if nothing else applies that file.
fn plain_app_of_apps(unit: &Unit) -> Option<FileId> {
    let Declaration { file, parent, .. } = unit.target.declaration.as_deref()?;
    let is_plain = matches!(parent.source, Source::File { .. }) && parent.declaration.is_none();
    is_plain.then_some(*file)
}

/// The name of the destination, or the host of its server. None for the cluster that holds the Application.
fn destination(application: &Application) -> Option<String> {
    if let Some(name) = application.spec.text_at("destination.name") {
        return (name != IN_CLUSTER).then(|| name.to_owned());
    }
    let server = without_credentials(application.spec.text_at("destination.server")?);
    let host = server.rsplit("://").next().unwrap_or_default().trim_end_matches('/').trim_end_matches(":443");
    (!IN_CLUSTER_HOSTS.contains(&host)).then(|| host.to_owned())
}
