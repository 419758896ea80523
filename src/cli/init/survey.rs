//! Looks through a project for what its config may want to say. Nothing is rendered.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::config::FILE_NAMES;
use crate::inventory::{Builder, Foreign};
use crate::manifest::{Manifest, Object, decode};
use crate::project::{CHART_FILE, KUSTOMIZATION_FILES, may_be_manifest};
use crate::source::{FileId, Sources, paths};
use crate::yaml::{self, Outline};

/// Paths are as seen from the working directory, and sorted.
#[derive(Debug, Default)]
pub struct Survey {
    pub charts: Vec<Chart>,
    pub inventories: Vec<InventoryFile>,
    kustomizations: BTreeSet<String>,
    included: BTreeSet<String>,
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

impl Survey {
    pub fn of(folders: &[PathBuf], cwd: &Path, options: &decode::Options) -> Self {
        let mut survey = Self::default();
        let files: BTreeSet<_> = folders.iter().flat_map(|folder| files_in(&paths::absolute(cwd, folder))).collect();
        let is_chart = |folder: &Path| files.contains(&folder.join(CHART_FILE));
        for path in &files {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else {
                continue;
            };
            let chart = folder.ancestors().filter(|folder| is_chart(folder)).last();
            if chart == Some(folder) {
                survey.add_chart_file(name, paths::relative(cwd, folder), paths::relative(cwd, path));
            } else if chart.is_none() && !FILE_NAMES.contains(&name) {
                // One file at a time, so that a large project is never in memory at once.
                let mut sources = Sources::default();
                sources.cwd = cwd.to_owned();
                match sources.load(path) {
                    Ok(file) if KUSTOMIZATION_FILES.contains(&name) => survey.add_kustomization(&sources, file, folder),
                    Ok(file) => survey.add_manifest(&sources, file, &decode::read(file, &sources[file].text, options)),
                    Err(_) => {}
                }
            }
        }
        survey
    }

    /// `Chart.yaml` sorts before the values files.
    fn add_chart_file(&mut self, name: &str, folder: String, path: String) {
        if name == CHART_FILE {
            self.charts.push(Chart { folder, values: Vec::new() });
        } else if name.starts_with("values") && name != "values.yaml" && !name.ends_with(".json") {
            self.charts.last_mut().into_iter().for_each(|chart| chart.values.push(path.clone()));
        }
    }

    fn add_kustomization(&mut self, sources: &Sources, file: FileId, folder: &Path) {
        for root in Outline::of(sources, file).documents().map(yaml::Document::root) {
            if root.str_at("kind") != Some("Component") {
                self.kustomizations.insert(paths::relative(&sources.cwd, folder));
            }
            let entries =
                ["resources", "bases"].into_iter().filter_map(|key| root.get(key)).flat_map(yaml::Node::items);
            let targets = entries.map(|entry| paths::absolute(folder, Path::new(entry.text())));
            self.included.extend(targets.map(|target| paths::relative(&sources.cwd, &target)));
        }
    }

    fn add_manifest(&mut self, sources: &Sources, file: FileId, manifest: &Manifest) {
        let objects = || manifest.objects.iter();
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

    /// The kustomizations that no other includes.
    pub fn overlays(&self) -> Vec<&str> {
        self.kustomizations.difference(&self.included).map(String::as_str).collect()
    }

    /// The PriorityClasses that pods name, and that neither the project nor Kubernetes defines.
    pub fn undefined_classes(&self) -> Vec<&str> {
        let undefined = self.named_classes.difference(&self.defined_classes).map(String::as_str);
        undefined
            .filter(|name| !name.is_empty() && !name.starts_with("system-") && !decode::is_placeholder(name))
            .collect()
    }
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).git_ignore(true).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
    walk.build().flatten().map(ignore::DirEntry::into_path).filter(|path| may_be_manifest(path) && path.is_file())
}
