//! How the command line and the config say that charts are installed.

use std::collections::BTreeSet;
use std::path::Path;

use crate::config::Config;
use crate::project::render::{CHART_FILE, Chart};
use crate::project::{InputRole, Inputs, Release, Source, Target};
use crate::source::{FileId, InputError, Sources, Span, paths};
use crate::yaml::{Node, Outline};

/// Helm's own default, for a chart whose name is not one that a release may have.
const FALLBACK_RELEASE: &str = "release-name";
const RELEASE_NAME_BYTES: usize = 53;

pub(super) struct Releases<'a> {
    config: &'a Config,
    inputs: &'a Inputs,
    /// The `Chart.yaml`, the values and the place of each entry of `charts:`.
    configured: Vec<(FileId, Vec<FileId>, Option<Span>)>,
    /// Those of `--values`.
    given_values: Vec<FileId>,
}

impl<'a> Releases<'a> {
    pub fn read(config: &'a Config, inputs: &'a Inputs, sources: &mut Sources) -> Result<Self, InputError> {
        let layer = |path: &Path, sources: &mut Sources| sources.load_once(path);
        check_release_name(inputs.release.as_deref())?;
        let given_values = inputs.values.iter().map(|path| layer(path, sources)).collect::<Result<_, _>>()?;
        let mut configured = Vec::new();
        for (entry, spans) in config.settings.charts.iter().zip(entry_spans(config, sources)) {
            let chart = sources.load_once(&config.path(&entry.path).join(CHART_FILE));
            let chart = chart.map_err(|error| InputError {
                span: spans.path,
                ..error.help("`path` is the folder that holds Chart.yaml")
            })?;
            check_release_name(entry.release.as_deref())
                .map_err(|error| InputError { span: spans.release, ..error })?;
            let mut values = Vec::new();
            for (index, path) in entry.values.iter().enumerate() {
                let span = spans.values.get(index).copied();
                values.push(layer(&config.path(path), sources).map_err(|error| InputError { span, ..error })?);
            }
            configured.push((chart, values, spans.path));
        }
        Ok(Self { config, inputs, configured, given_values })
    }

    pub fn all_values(&self) -> impl Iterator<Item = &FileId> {
        self.configured.iter().flat_map(|(_, values, _)| values).chain(&self.given_values)
    }

    /// A target for each way in which the chart is installed. An option takes the place of what the config says.
    pub fn of(&self, chart: &Chart, role: InputRole, sources: &Sources) -> Vec<Target> {
        let Self { config, inputs, .. } = self;
        let own_name = if is_release_name(&chart.name) { &chart.name } else { FALLBACK_RELEASE };
        let target = |name: Option<&str>, namespace: Option<&str>, values: &[FileId]| {
            let name = inputs.release.as_deref().or(name).unwrap_or(own_name).to_owned();
            let namespace = inputs.namespace.as_deref().or(namespace).unwrap_or(inputs.namespace(config));
            Target::new(Source::Chart(Release::new(chart.file, name, values.to_vec())), role, namespace)
        };
        let mut targets = Vec::new();
        for (entry, &(file, ref values, declared_at)) in config.settings.charts.iter().zip(&self.configured) {
            if file == chart.file && self.given_values.is_empty() {
                let target = target(entry.release.as_deref(), entry.namespace.as_deref(), values);
                targets.push(Target { cluster: entry.cluster.clone(), declared_at, ..target });
            }
        }
        if targets.is_empty() {
            targets.push(target(None, None, &self.given_values));
        }
        name_bundles(&mut targets, &paths::relative(&sources.cwd, &chart.folder), sources);
        targets
    }
}

/// Where the keys of an entry of `charts:` are written.
struct EntrySpans {
    path: Option<Span>,
    release: Option<Span>,
    values: Vec<Span>,
}

fn entry_spans(config: &Config, sources: &Sources) -> Vec<EntrySpans> {
    let Some(file) = config.file else { return Vec::new() };
    let spans = |entry: Node<'_>| EntrySpans {
        path: entry.get("path").map(Node::span),
        release: entry.get("release").map(Node::span),
        values: entry.items_at("values").map(Node::span).collect(),
    };
    let outline = Outline::of(sources, file);
    outline.documents().filter_map(|document| document.root().get("charts")).flat_map(Node::items).map(spans).collect()
}

/// Names each after the chart's folder and, if there are several, after the first thing that tells them apart.
fn name_bundles(targets: &mut [Target], folder: &str, sources: &Sources) {
    if let [only] = targets {
        only.name = Some(folder.to_owned());
        return;
    }
    let release = |target: &Target| {
        if let Source::Chart(release) = &target.source { release.name.clone() } else { String::new() }
    };
    let values = |target: &Target| target.values().last().map_or("defaults", |&file| &sources[file].name).to_owned();
    let choices: [Vec<String>; 3] = [
        targets.iter().map(release).collect(),
        targets.iter().map(values).collect(),
        targets.iter().map(|target| target.namespace.to_string()).collect(),
    ];
    let distinct = choices.into_iter().find(|suffixes| BTreeSet::from_iter(suffixes).len() == suffixes.len());
    let suffixes = distinct.unwrap_or_else(|| (1..=targets.len()).map(|number| number.to_string()).collect());
    for (target, suffix) in targets.iter_mut().zip(suffixes) {
        target.name = Some(format!("{folder}:{suffix}"));
    }
}

fn check_release_name(name: Option<&str>) -> Result<(), InputError> {
    let Some(name) = name.filter(|name| !is_release_name(name)) else { return Ok(()) };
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
