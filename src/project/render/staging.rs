//! What a chart needs before Helm renders it as a cluster would and offline, and the scratch copy that has it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde_yaml::Value;
use walkdir::{DirEntry, WalkDir};

use super::cache::RenderKey;
use super::chart::{CHART_FILE, is_packed_chart};
use super::dependencies::{self, Found, LISTINGS, Missing, read, read_yaml};
use super::helm_ignore::HelmIgnore;
use super::{capabilities, schema};
use crate::features::Features;
use crate::project::Remotes;
use crate::project::remote::OtherVersion;
use crate::project::templates::holds_workload;

/// The one template of the chart that stands in for a missing dependency. Helm prints its name only if no condition
/// or tag switches the dependency off.
pub(super) const STAND_IN_TEMPLATE: &str = "templates/missing-dependency.yaml";

const GIT_FOLDER: &str = ".git";

/// Links and `file://` dependencies can make a chart hold itself.
const MOST_CHARTS: usize = 1000;
const DEEPEST_CHART: usize = 16;

#[derive(Default)]
pub(super) struct Staging {
    /// In order. Their paths are relative to the chart.
    edits: Vec<Edit>,
    charts: usize,
    features: Features,
    /// The dependencies that have a stand-in, each with the name or alias that Helm prints.
    pub missing: Vec<(String, Missing)>,
    /// The first dependency that is not of the version asked for.
    pub other_version: Option<OtherVersion>,
    /// The folders of the chart and of the dependencies that are put in place.
    folders: Vec<PathBuf>,
    /// What the copy does without.
    left_out: Vec<PathBuf>,
    /// Whether a subchart is an archive, whose files are not looked at.
    pub has_packed_subchart: bool,
    /// The templates of the chart itself that hold a workload which is no test.
    pub workload_templates: Vec<PathBuf>,
}

enum Edit {
    CopyChart { from: PathBuf, to: PathBuf },
    Write(PathBuf, String),
    Remove(PathBuf),
}

impl Staging {
    pub fn of(folder: &Path, features: Features, remotes: &Remotes) -> io::Result<Self> {
        let mut staging = Self { folders: vec![folder.to_owned()], features, ..Self::default() };
        // Helm would load the history of a chart that is a whole repository, and fail on a large pack.
        let history = folder.join(GIT_FOLDER);
        if history.exists() && !HelmIgnore::of(folder).has(&history, history.is_dir()) {
            staging.left_out.push(history);
        }
        staging.inspect(folder, Path::new(""), 0, remotes)?;
        Ok(staging)
    }

    /// Keeps Helm from reading what no declaration may. A link that leads there, as a `LICENSE` often does, is left
    /// out of the copy. The error is a link or a `file://` dependency that the chart cannot do without.
    pub fn confine(&mut self, remotes: &Remotes) -> Result<(), PathBuf> {
        for folder in &self.folders {
            let mut walk = WalkDir::new(folder).follow_links(true).into_iter();
            while let Some(entry) = walk.by_ref().flatten().next() {
                if (entry.depth() > 0 && !entry.path_is_symlink()) || remotes.allow(entry.path()) {
                    continue;
                }
                if entry.depth() == 0 || entry.path().strip_prefix(folder).is_ok_and(shapes_output) {
                    return Err(entry.into_path());
                }
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                self.left_out.push(entry.into_path());
            }
        }
        Ok(())
    }

    pub fn needs_copy(&self) -> bool {
        !self.edits.is_empty() || !self.left_out.is_empty()
    }

    pub fn write_copy(&self, folder: &Path, copy: &Path) -> io::Result<()> {
        self.copy_chart(folder, copy)?;
        for edit in &self.edits {
            match edit {
                Edit::CopyChart { from, to } => self.copy_chart(from, &copy.join(to))?,
                Edit::Write(path, text) => write(&copy.join(path), text.as_bytes())?,
                Edit::Remove(path) if copy.join(path).exists() => fs::remove_file(copy.join(path))?,
                Edit::Remove(_) => {}
            }
        }
        Ok(())
    }

    /// A key of all that Helm will be shown, as it is on disk now.
    pub fn key(&self, folder: &Path) -> io::Result<RenderKey> {
        let mut key = RenderKey::default();
        let add_chart = |from: &Path, to: &Path, key: &mut RenderKey| {
            for name in self.entries_of(from) {
                // Helm fails on a broken link or a pipe, so its name counts.
                let is_file = from.join(&name).is_file();
                key.add_path(&to.join(&name));
                key.add([u8::from(is_file)]);
                if is_file {
                    key.add_chart_file(&from.join(name))?;
                }
            }
            io::Result::Ok(())
        };
        add_chart(folder, Path::new(""), &mut key)?;
        for edit in &self.edits {
            match edit {
                Edit::CopyChart { from, to } => add_chart(from, to, &mut key)?,
                Edit::Write(path, text) => key.add(format!("write {}: {text}", path.display())),
                Edit::Remove(path) => key.add(format!("remove {}", path.display())),
            }
        }
        Ok(key)
    }

    fn copy_chart(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut files = self.entries_of(from).into_iter().filter(|name| from.join(name).is_file());
        files.try_for_each(|name| write(&to.join(&name), &fs::read(from.join(name))?))
    }

    /// The names of all in a chart but its folders, in order. It follows links, as Helm does.
    fn entries_of(&self, chart: &Path) -> Vec<PathBuf> {
        let ignored = HelmIgnore::of(chart);
        let is_wanted = |entry: &DirEntry| {
            (entry.depth() > 1 || entry.file_name() != GIT_FOLDER)
                && !self.left_out.iter().any(|link| link == entry.path())
                && !ignored.has(entry.path(), entry.file_type().is_dir())
        };
        let walk = WalkDir::new(chart).min_depth(1).follow_links(true).sort_by_file_name();
        let paths = walk.into_iter().filter_entry(is_wanted).filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir()).then(|| entry.into_path()),
            Err(error) => error.path().map(Path::to_owned),
        });
        paths.filter_map(|path| Some(path.strip_prefix(chart).ok()?.to_owned())).collect()
    }

    /// Looks at the chart in `folder`, whose place in the copy is `at`, and at its subcharts.
    fn inspect(&mut self, folder: &Path, at: &Path, depth: usize, remotes: &Remotes) -> io::Result<()> {
        self.charts += 1;
        if depth > DEEPEST_CHART || self.charts > MOST_CHARTS {
            let limits = format!("{MOST_CHARTS} subcharts, {DEEPEST_CHART} deep");
            return Err(io::Error::other(format!("it depends on itself, or passes podfit's limit of {limits}")));
        }
        let schema = folder.join(schema::FILE);
        if schema.exists() && read(&schema).is_none_or(|text| schema::may_be_fetched(&text)) {
            self.edits.push(Edit::Remove(at.join(schema::FILE)));
        }
        for entry in WalkDir::new(folder.join("templates")).follow_links(true).into_iter().flatten() {
            let (Some(text), Ok(name)) = (read(entry.path()), entry.path().strip_prefix(folder)) else { continue };
            let is_test = name.starts_with("templates/tests")
                || text.lines().any(|line| line.contains("helm.sh/hook") && line.contains("test"));
            if depth == 0 && !is_test && holds_workload(&text) {
                self.workload_templates.push(name.to_owned());
            }
            let changed = capabilities::without_unserved_versions(&text, self.features);
            self.edits.extend(changed.map(|text| Edit::Write(at.join(name), text)));
        }

        for entry in folder.join("charts").read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if is_packed_chart(&path) {
                self.has_packed_subchart = true;
            } else if path.is_dir() {
                self.inspect(&path, &at.join("charts").join(entry.file_name()), depth + 1, remotes)?;
            }
        }
        LISTINGS.into_iter().try_for_each(|listing| self.add_dependencies(folder, at, listing, depth, remotes))
    }

    fn add_dependencies(
        &mut self,
        folder: &Path,
        at: &Path,
        (file, lock): (&str, &str),
        depth: usize,
        remotes: &Remotes,
    ) -> io::Result<()> {
        let Some(mut listing) = read_yaml(&folder.join(file)) else { return Ok(()) };
        let entries = listing.get_mut("dependencies").and_then(Value::as_sequence_mut);
        let (present, mut added) = (dependencies::present(folder), Vec::new());
        for dependency in entries.into_iter().flatten() {
            let Some(name) = dependency["name"].as_str().map(str::to_owned) else { continue };
            if present.contains(&name) {
                continue;
            }
            let found = dependencies::locate(dependency, folder, lock, remotes);
            if let Err(missing) = &found {
                self.missing.push((dependency["alias"].as_str().unwrap_or(&name).to_owned(), missing.clone()));
            }
            // Helm leaves an alias out if the chart at hand is not of the version asked for.
            dependency["version"] = ">=0.0.0-0".into();
            if added.contains(&name) {
                continue;
            }
            // The name is the user's text, so it is no part of a path.
            let to = at.join("charts").join(format!("added-{}", self.edits.len()));
            if let Ok(Found { folder: from, other_version }) = found {
                self.other_version = self.other_version.take().or(other_version);
                self.edits.push(Edit::CopyChart { from: from.clone(), to: to.clone() });
                self.inspect(&from, &to, depth + 1, remotes)?;
                self.folders.push(from);
            } else {
                let chart = serde_json::json!({"apiVersion": "v2", "name": name, "version": "0.0.0"});
                self.edits.push(Edit::Write(to.join(CHART_FILE), chart.to_string()));
                self.edits
                    .push(Edit::Write(to.join(STAND_IN_TEMPLATE), "# This dependency is not at hand.\n".to_owned()));
            }
            added.push(name);
        }
        if !added.is_empty() {
            self.edits.push(Edit::Write(at.join(file), serde_yaml::to_string(&listing).map_err(io::Error::other)?));
        }
        Ok(())
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, bytes)
}

/// Whether a path in a chart is a template, a subchart, or a file that Helm takes values or dependencies from.
fn shapes_output(path: &Path) -> bool {
    path.iter().any(|part| part == "templates")
        || path.ancestors().take(2).any(|folder| folder.ends_with("charts"))
        || LISTINGS.iter().any(|(file, _)| path.ends_with(file))
        || path.ends_with("values.yaml")
}
