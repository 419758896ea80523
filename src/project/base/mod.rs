//! The project as it was at another commit, for `podfit diff`.

mod git;
mod revision;
mod tree;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::revision::EntryKind;
pub use self::revision::Revision;
use self::tree::Tree;
use super::{Inputs, Project};
use crate::config::{Config, FILE_NAMES, Render, Settings};
use crate::source::{InputError, Sources, paths};
use crate::words;

pub struct Base {
    /// As in "origin/main (4c65819)".
    pub name: String,
    /// None if it does not load, or has no manifests.
    pub project: Option<Project>,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
    /// Those at another commit. The base has them as they are now.
    pub changed_submodules: Vec<String>,
    tree: Tree,
}

impl Base {
    /// Loads `revision` as the work tree was loaded: by `inputs`, and the `--config` and `--cluster` that were given.
    pub fn load(
        revision: &Revision,
        work_tree: &Project,
        inputs: &Inputs,
        config: Option<&Path>,
        cluster: Option<&str>,
    ) -> Result<Self, InputError> {
        let tree = Tree::write(revision, &work_tree.sources).map_err(revision::cannot_read)?;
        let mut loader = Loader { tree: &tree, work_tree, repository: &revision.git.repository, notes: Vec::new() };
        let submodules = revision.entries.iter().filter(|entry| entry.kind == EntryKind::Submodule && entry.may_differ);
        let changed_submodules = submodules.map(|entry| entry.path.display().to_string()).collect();
        let mut sources = Sources::new(tree.place_of(&work_tree.sources.cwd));
        let project = loader.config(config, &mut sources).and_then(|config| {
            // What cannot be rendered any more is no reason to stop.
            let render = if inputs.render(&work_tree.config) == Render::Never { Render::Never } else { Render::Auto };
            Project::load(&mut sources, config, &Inputs { render: Some(render), ..loader.inputs(inputs) })
        });
        let project = project.map_err(|error| {
            let place = error.span.map(|span| format!("{}: ", sources[span.file].name)).unwrap_or_default();
            format!("does not load ({place}{error})")
        });
        let project = match project.and_then(|project| with_something_to_compare(project, cluster)) {
            Ok(project) => {
                loader.note_broken_files(&project);
                Some(project)
            }
            Err(lack) => {
                loader.notes = vec![format!("the base {lack}, so everything counts as new")];
                None
            }
        };
        Ok(Self { name: revision.name.clone(), project, notes: loader.notes, changed_submodules, tree })
    }

    /// The absolute paths in the work tree that differ from the base, or that only one of the two has.
    pub fn changed_paths(&self) -> &BTreeSet<PathBuf> {
        &self.tree.changed
    }
}

/// The error completes "the base …".
fn with_something_to_compare(mut project: Project, cluster: Option<&str>) -> Result<Project, String> {
    if cluster.is_some_and(|name| project.choose_cluster(name).is_err()) {
        return Err("has no such cluster yet".to_owned());
    }
    if project.checked_units().all(|unit| unit.manifest.is_blank()) && project.each_not_checked().next().is_none() {
        return Err("has no manifests yet".to_owned());
    }
    Ok(project)
}

struct Loader<'a> {
    tree: &'a Tree,
    work_tree: &'a Project,
    repository: &'a Path,
    notes: Vec<String>,
}

impl Loader<'_> {
    fn note_broken_files(&mut self, base: &Project) {
        let broken = base.checked_units().filter(|unit| !unit.manifest.errors.is_empty());
        let was_edited =
            |name: &&String| self.tree.changed.contains(&paths::absolute(&self.work_tree.sources.cwd, Path::new(name)));
        let names = words::list(broken.map(|unit| &base.sources[unit.file].name).filter(was_edited));
        if !names.is_empty() {
            self.notes
                .push(format!("the base's {names} does not parse, so what podfit could not read there counts as new"));
        }
    }

    /// What describes the cluster is taken from the work tree if the base lacks it. What is deployed is not.
    fn inputs(&self, inputs: &Inputs) -> Inputs {
        let absolute = |path: &PathBuf| paths::absolute(&self.work_tree.sources.cwd, path);
        let either = |paths: &[PathBuf]| paths.iter().map(|path| self.tree.either(absolute(path))).collect();
        let deployed = |paths: &[PathBuf]| paths.iter().filter_map(|path| self.as_it_was(absolute(path))).collect();
        Inputs {
            paths: deployed(&inputs.paths),
            values: deployed(&inputs.values),
            running: either(&inputs.running),
            inventory: either(&inputs.inventory),
            ..inputs.clone()
        }
    }

    /// None if the path is the repository's, and was not there yet.
    fn as_it_was(&self, path: PathBuf) -> Option<PathBuf> {
        Some(self.tree.either(path))
            .filter(|path| !path.starts_with(self.repository) || path.starts_with(self.tree.place_of(self.repository)))
    }

    /// The config that the base had, with the work tree's choice of rules.
    fn config(&mut self, given: Option<&Path>, sources: &mut Sources) -> Result<Config, InputError> {
        let Project { config: now, sources: read, .. } = self.work_tree;
        let candidates = match given {
            Some(path) => vec![paths::absolute(&read.cwd, path)],
            None => read.cwd.ancestors().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).collect(),
        };
        let own = candidates.into_iter().find(|path| self.tree.place_of(path).is_file());
        let current = now.file.map(|file| &read[file]);
        if let Some(file) = current.filter(|file| own.is_none() && file.path.starts_with(self.repository)) {
            self.notes.push(format!("the base has no {}, so the work tree's serves both", file.name));
        }
        let Some(path) = own.or(current.map(|file| file.path.clone())) else {
            return Ok(Config::absent(sources.cwd.clone()));
        };
        let root = path.parent().unwrap_or(&path).to_owned();
        let mut config = Config::load(sources, Some(&self.tree.either(path)))?;
        config.root = self.tree.place_of(&root);
        self.move_paths(&mut config.settings, &root);

        let (settings, current) = (&mut config.settings, &now.settings);
        settings.rules.clone_from(&current.rules);
        settings.overrides.clone_from(&current.overrides);
        for (url, folder) in &current.sources {
            settings.sources.entry(url.clone()).or_insert_with(|| self.tree.either(now.path(folder)));
        }
        Ok(config)
    }

    /// Makes the paths of a config, which lay in `root`, lead into the base.
    fn move_paths(&self, settings: &mut Settings, root: &Path) {
        let inventories = settings.clusters.iter_mut().flat_map(|cluster| &mut cluster.inventory);
        for path in inventories.chain(&mut settings.inventory).chain(settings.sources.values_mut()) {
            *path = self.tree.either(paths::absolute(root, path));
        }
        settings.charts.retain_mut(|entry| {
            for path in entry.values.iter_mut().chain([&mut entry.path]) {
                let Some(moved) = self.as_it_was(paths::absolute(root, path)) else { return false };
                *path = moved;
            }
            true
        });
    }
}
