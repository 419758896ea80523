//! Looks through a project for what its config may want to say. It renders only to find the clusters of
//! Flux and Argo CD.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::{Config, FILE_NAMES, Render};
use crate::inventory::{Builder, Foreign};
use crate::manifest::{Manifest, Object, decode};
use crate::project::{Discovery, Inputs, Project, Remotes, Source};
use crate::source::{FileId, InputError, Sources, paths};

/// Paths are as seen from the working directory, and sorted.
#[derive(Debug, Default)]
pub struct Layout {
    pub charts: Vec<Chart>,
    pub inventories: Vec<InventoryFile>,
    /// The folders of the kustomizations that no other includes.
    pub overlays: Vec<String>,
    /// The clusters that Flux and Argo CD objects imply.
    pub clusters: BTreeSet<String>,
    has_declarations: bool,
    named_classes: BTreeSet<String>,
    defined_classes: BTreeSet<String>,
}

#[derive(Debug)]
pub struct Chart {
    pub folder: String,
    /// Files such as `values-prod.yaml`.
    pub values: Vec<String>,
}

#[derive(Debug)]
pub struct InventoryFile {
    pub path: String,
    /// Karpenter itself runs on nodes that it does not manage, so a NodePool is never all of a cluster.
    is_partial: bool,
}

impl Layout {
    /// `condensed` has the files that the config will exclude.
    pub fn of(
        folders: Vec<PathBuf>,
        condensed: &[PathBuf],
        cwd: &Path,
        options: &decode::Options,
    ) -> Result<Self, InputError> {
        let (mut layout, mut sources) = (Self::default(), Sources::new(cwd.to_owned()));
        let config = Config::absent(cwd.to_owned());
        let inputs = Inputs { paths: folders, render: Some(Render::Never), ..Inputs::default() };
        let remotes = Remotes::new(&config, cwd.to_owned(), &sources);
        let found = Discovery::run(&mut sources, &config, &inputs, &remotes)?;
        for target in found.targets.into_iter().chain(found.fallbacks.into_values()) {
            match (target.source, target.name) {
                (Source::Chart(_), Some(folder)) => layout.charts.push(Chart { folder, values: Vec::new() }),
                (Source::Kustomization(_), Some(folder)) => layout.overlays.push(folder),
                (Source::File { path, .. }, _) if !condensed.contains(&path) => layout.add_file(&path, cwd, options),
                _ => {}
            }
        }
        if layout.has_declarations {
            let inputs = Inputs { render: Some(Render::Auto), ..inputs };
            layout.clusters = Project::load(&mut Sources::new(cwd.to_owned()), config, &inputs)?.clusters();
        }
        layout.inventories.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(layout)
    }

    fn add_file(&mut self, path: &Path, cwd: &Path, options: &decode::Options) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("values") && !name.ends_with(".json") {
            let folder = paths::relative(cwd, path.parent().unwrap_or(path));
            if let Some(chart) = self.charts.iter_mut().find(|chart| chart.folder == folder) {
                chart.values.push(paths::relative(cwd, path));
                return;
            }
        }
        // One file at a time, so that a large project is never in memory at once.
        let mut sources = Sources::default();
        sources.cwd = cwd.to_owned();
        if !FILE_NAMES.contains(&&*name)
            && let Some(file) = sources.read(path)
        {
            self.add_manifest(&sources, file, &decode::read(file, &sources[file].text, options));
        }
    }

    fn add_manifest(&mut self, sources: &Sources, file: FileId, manifest: &Manifest) {
        let objects = || manifest.objects.iter();
        self.has_declarations |= objects().any(|object| {
            matches!(&*object.meta.id.group, "kustomize.toolkit.fluxcd.io" | "argoproj.io" | "fluxcd.controlplane.io")
        });
        let named = objects().filter_map(Object::workload).filter_map(|w| w.body.spec.priority_class.as_ref());
        self.named_classes.extend(named.map(|name| name.to_string()));
        self.defined_classes.extend(objects().filter_map(Object::priority_class).map(|c| c.meta.id.name.to_string()));
        // An inventory's objects are not checked, so a file that holds more than nodes is not offered as one.
        let is_only_nodes = objects().all(|object| object.node().is_some() || Foreign::of(object).is_some());
        let may_have_nodes = !manifest.objects.is_empty() || sources[file].text.contains("pools");
        let mut builder = Builder::default();
        if is_only_nodes
            && may_have_nodes
            && builder.add_file(sources, file, manifest).and_then(|()| builder.finish()).is_ok()
        {
            let is_partial = objects().any(|object| Foreign::of(object) == Some(Foreign::NodePool));
            self.inventories.push(InventoryFile { path: sources[file].name.clone(), is_partial });
        }
    }

    /// The file that describes the nodes, if there is no doubt which that is.
    pub fn sole_inventory(&self) -> Option<&str> {
        match self.inventories.as_slice() {
            [InventoryFile { path, is_partial: false }] => Some(path),
            _ => None,
        }
    }

    pub fn defines_class(&self, name: &str) -> bool {
        self.defined_classes.contains(name)
    }

    /// The PriorityClasses that pods name, and that neither the project nor Kubernetes defines.
    pub fn undefined_classes(&self) -> Vec<&str> {
        let undefined = self.named_classes.difference(&self.defined_classes).map(String::as_str);
        undefined
            .filter(|name| !name.is_empty() && !name.starts_with("system-") && !decode::is_placeholder(name))
            .collect()
    }
}
