//! The targets among the charts of the input.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Finder;
use super::releases::Releases;
use crate::project::render::{CHART_FILE, Chart};
use crate::project::{InputRole, Target};
use crate::source::InputError;

/// A chart that the input leads to.
struct Wanted {
    role: InputRole,
    /// The templates and folders that were named. None if the whole chart is to be checked.
    only: Option<Vec<PathBuf>>,
}

impl Finder<'_> {
    pub(super) fn find_charts(&mut self) -> Result<(), InputError> {
        let releases = Releases::read(self.config, self.inputs, self.sources)?;
        for &file in releases.all_values() {
            self.files.take_walked(&self.sources[file].path);
        }
        let mut charts = Vec::new();
        for (folder, Wanted { role, only }) in self.wanted_charts() {
            let Some(file) = self.sources.read(&folder.join(CHART_FILE)) else { continue };
            let chart = Chart::read(file, self.sources);
            let is_sample =
                role == InputRole::Checked && only.is_none() && self.samples.contain(&self.sources[file].path);
            if !chart.is_library {
                let targets = releases.of(&chart, role, self.sources).into_iter();
                let targets = targets.map(|target| Target {
                    is_sample: is_sample && target.declared_at.is_none(),
                    only: only.clone(),
                    ..target
                });
                charts.push((chart, targets.collect::<Vec<_>>()));
            }
        }
        if charts.is_empty() && !self.inputs.values.is_empty() {
            return Err(InputError::new("`--values` was given, and the input has no chart")
                .help("name the folder that holds Chart.yaml, or one above it"));
        }

        // A chart that another depends on is checked as that one uses it, unless the user says how it is installed.
        let users = charts
            .iter()
            .filter(|(_, targets)| targets.iter().any(|target| !target.is_sample && target.only.is_none()));
        let used: FxHashSet<_> = users.flat_map(|(chart, _)| chart.local_dependencies.clone()).collect();
        for (chart, mut targets) in charts {
            let is_dependency = used.contains(&chart.folder) && !self.files.folders.contains(&chart.folder);
            if is_dependency && let Some(target) = targets.pop_if(|target| target.declared_at.is_none()) {
                self.found.fallbacks.insert(chart.file, target);
            }
            self.found.targets.append(&mut targets);
        }
        Ok(())
    }

    /// The outermost charts by their folders. Their files are taken out of those that are read as they stand.
    fn wanted_charts(&mut self) -> BTreeMap<PathBuf, Wanted> {
        let mut wanted: BTreeMap<PathBuf, Wanted> = BTreeMap::new();
        let mut owners = Owners::default();
        let files: Vec<_> = self.files.by_path.iter().map(|(path, file)| (path.clone(), *file)).collect();
        for (path, file) in files {
            let Some(own) = owners.chart_of(&path) else { continue };
            let is_template = path.starts_with(own.join("templates"));
            // A named file that Helm would print unchanged needs no Helm.
            if file.is_named
                && is_template
                && !self.sources.read(&path).is_some_and(|id| self.sources[id].text.contains("{{"))
            {
                continue;
            }
            self.files.by_path.remove(&path);
            let outermost = outermost_chart(own);
            let is_whole = own == outermost && !is_template;
            let chart =
                wanted.entry(outermost.to_owned()).or_insert(Wanted { role: file.role, only: Some(Vec::new()) });
            match &mut chart.only {
                _ if is_whole => {
                    *chart =
                        Wanted { role: if path.ends_with(CHART_FILE) { file.role } else { chart.role }, only: None }
                }
                Some(only) => only.push(if is_template { path.clone() } else { own.to_owned() }),
                None => {}
            }
        }
        // The walk may have come upon a part of a chart whose `Chart.yaml` is excluded.
        wanted.retain(|folder, _| {
            !self.config.settings.exclude.matches(&self.config.relative(&folder.join(CHART_FILE)))
                || self.files.folders.iter().all(|named| !folder.starts_with(named))
        });
        wanted
    }
}

/// Remembers which folders hold a chart.
#[derive(Default)]
struct Owners(BTreeMap<PathBuf, bool>);

impl Owners {
    /// The folder of the chart of which the file is `Chart.yaml`, `values.yaml` or a template.
    fn chart_of<'p>(&mut self, file: &'p Path) -> Option<&'p Path> {
        let is_at_top = file.file_name().is_some_and(|name| name == CHART_FILE || name == "values.yaml");
        let templates = file.ancestors().filter(|part| part.file_name().is_some_and(|name| name == "templates"));
        let mut folders = is_at_top.then_some(file).into_iter().chain(templates).filter_map(Path::parent);
        folders.find(|folder| *self.0.entry(folder.to_path_buf()).or_insert_with(|| folder.join(CHART_FILE).is_file()))
    }
}

/// A subchart is rendered only with its parent.
fn outermost_chart(mut folder: &Path) -> &Path {
    while let Some(parent) = folder.parent().filter(|charts| charts.ends_with("charts")).and_then(Path::parent)
        && parent.join(CHART_FILE).is_file()
    {
        folder = parent;
    }
    folder
}
