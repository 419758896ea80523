//! The ways in which charts are installed.

use std::path::PathBuf;

use super::Shelf;
use super::helm::{CHART_FILE, Chart};
use crate::config::Config;
use crate::project::Inputs;
use crate::project::wanted::cannot_read;
use crate::source::{FileId, InputError, Sources, paths};

/// Helm's own default, for a chart whose name is not one that a release may have.
const FALLBACK_RELEASE: &str = "release-name";
const RELEASE_NAME_BYTES: usize = 53;

#[derive(Clone)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub values: Vec<FileId>,
    pub cluster: Option<String>,
}

/// What the flags and the config say of charts, checked against the disk.
pub struct Releases {
    /// The folder, the entry and the values files of each entry of `charts:`.
    configured: Vec<(PathBuf, usize, Vec<FileId>)>,
    flagged_values: Vec<FileId>,
}

impl Releases {
    pub fn read(
        config: &Config,
        inputs: &Inputs,
        shelf: &mut Shelf,
        sources: &mut Sources,
    ) -> Result<Self, InputError> {
        let mut load = |path: PathBuf, sources: &mut Sources| {
            shelf.read(&path, sources).ok_or_else(|| {
                let error = path.metadata().err().unwrap_or_else(|| std::io::Error::other("it is not a readable file"));
                cannot_read(&paths::relative(&sources.cwd, &path), &path, &error)
            })
        };
        inputs.release.as_deref().map_or(Ok(()), check_release_name)?;
        let flagged = inputs.values.iter().map(|path| load(paths::absolute(&sources.cwd, path), sources));
        let mut releases = Self { flagged_values: flagged.collect::<Result<_, _>>()?, configured: Vec::new() };
        for (index, entry) in config.settings.charts.iter().enumerate() {
            let at = |key, sources: &Sources, error| InputError {
                span: config.place(sources, "charts", index, key),
                ..error
            };
            let folder = config.path(&entry.path);
            load(folder.join(CHART_FILE), sources)
                .map_err(|error| at("path", sources, error.help("`path` is the folder that holds Chart.yaml")))?;
            entry
                .release
                .as_deref()
                .map_or(Ok(()), check_release_name)
                .map_err(|error| at("release", sources, error))?;
            let mut values = Vec::new();
            for path in &entry.values {
                let loaded = load(config.path(path), sources);
                values.push(loaded.map_err(|error| config.blame(sources, &path.to_string_lossy(), error))?);
            }
            releases.configured.push((folder, index, values));
        }
        Ok(releases)
    }

    pub fn values_files(&self) -> impl Iterator<Item = FileId> {
        self.configured.iter().flat_map(|(.., values)| values).chain(&self.flagged_values).copied()
    }

    /// A flag takes the place of what the config says.
    pub fn of(&self, chart: &Chart, config: &Config, inputs: &Inputs, namespace: &str) -> Vec<Release> {
        let own_name = if is_release_name(&chart.name) { &chart.name } else { FALLBACK_RELEASE };
        let plain = Release {
            name: inputs.release.as_deref().unwrap_or(own_name).to_owned(),
            namespace: namespace.to_owned(),
            values: self.flagged_values.clone(),
            cluster: None,
        };
        let own = self.configured.iter().filter(|(folder, ..)| *folder == chart.folder && plain.values.is_empty());
        let release = |(_, index, values): &(_, usize, Vec<FileId>)| {
            let entry = &config.settings.charts[*index];
            Release {
                name: entry.release.as_ref().filter(|_| inputs.release.is_none()).unwrap_or(&plain.name).clone(),
                namespace: entry
                    .namespace
                    .as_ref()
                    .filter(|_| inputs.namespace.is_none())
                    .unwrap_or(&plain.namespace)
                    .clone(),
                values: values.clone(),
                cluster: entry.cluster.clone(),
            }
        };
        let releases: Vec<_> = own.map(release).collect();
        if releases.is_empty() { vec![plain] } else { releases }
    }
}

fn check_release_name(name: &str) -> Result<(), InputError> {
    if is_release_name(name) {
        return Ok(());
    }
    Err(InputError::new(format!("`{name}` cannot be the name of a release"))
        .help(format!("use up to {RELEASE_NAME_BYTES} lower-case letters, digits, `-` and `.`")))
}

fn is_release_name(name: &str) -> bool {
    let is_label = |label: &str| {
        label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
            && !label.is_empty()
            && label.trim_matches('-') == label
    };
    name.len() <= RELEASE_NAME_BYTES && name.split('.').all(is_label)
}
