//! Works through the targets until none is left, and makes a project of what they yield.

mod helm_charts;
mod outputs;
mod work_list;

use std::mem::take;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::controller::Controller;
use super::covered::{self, Covered};
use super::nodes::Declared;
use super::render::{ChartIndexes, Origin, Renderer};
use super::versions::Versions;
use super::{Discovery, InputRole, Inputs, Project, Remotes, Source, Target, Unit, argo, flux, group, self_contained};
use crate::config::{Config, FILE_NAMES};
use crate::manifest::decode;
use crate::source::{FileId, InputError, Provenance, Sources, Span};

impl Project {
    /// On success the project takes `sources`; on failure the caller keeps them, to show the error's place.
    pub fn load(sources: &mut Sources, config: Config, inputs: &Inputs) -> Result<Self, InputError> {
        let options = decode::Options::new(inputs.namespace(&config), &config.settings.workloads);
        let declared = Declared::read(sources, &config, &inputs.inventory, &options)?;
        let remotes = Remotes::new(&config, inputs.repository(sources), sources);
        let versions = Versions::new(inputs.kubernetes_version, &config, &declared);
        let mut loader = Loader::new(sources, &config, inputs, &options, &remotes, versions)?;
        let loaded = loader.load_all();
        inputs.renders.prune();
        loaded?;

        let Loader { work, mut units, origins, declared_texts, covered, mut followed, has_unrendered, .. } = loader;
        let Discovery { mut not_checked, graph, .. } = work;
        covered.retract(&mut units, &mut not_checked, sources);
        for skipped in &not_checked {
            followed.remove(&skipped.span);
        }
        units.sort_by_key(|unit| (sources[unit.file].provenance != Provenance::Stdin, &sources[unit.file].path));
        not_checked.sort_by_key(|skipped| &sources[skipped.span.file].name);
        let mut notes = notes_on_input(&units, &config, sources);
        notes.extend(remotes.notes());
        let is_complete = inputs.complete || config.settings.complete;
        if !is_complete {
            self_contained::name_bundles(&mut units, sources);
        }
        let groups = group::sort(&mut units, declared, sources, &config, &mut notes)?;
        let mut project = Self {
            sources: take(sources),
            is_complete,
            kubernetes_version: inputs.kubernetes_version,
            has_unrendered,
            config,
            remotes,
            units,
            not_checked,
            notes,
            origins,
            declared_texts,
            followed,
            graph,
            chosen_group: None,
            options,
            groups,
            links: Default::default(),
            traces: Default::default(),
        };
        project.note_on_versions();
        Ok(project)
    }
}

struct Loader<'a> {
    sources: &'a mut Sources,
    config: &'a Config,
    inputs: &'a Inputs,
    options: &'a decode::Options,
    remotes: &'a Remotes,
    versions: Versions<'a>,
    renderer: Renderer<'a>,
    /// The work list. Loading a target may add further ones to it.
    work: Discovery,
    units: Vec<Unit>,
    origins: FxHashMap<FileId, Origin>,
    charts: ChartIndexes,
    declared_texts: FxHashMap<FileId, Target>,
    /// What the walk found, and has yet to join the work list. The last is the next.
    stages: Vec<Vec<Target>>,
    walked: Vec<PathBuf>,
    samples: FxHashSet<PathBuf>,
    unfinished: Vec<Unit>,
    covered: Covered,
    /// The declarations that a controller has dealt with, and how many targets they gave.
    followed: FxHashSet<Span>,
    declared_count: usize,
    has_unrendered: bool,
    has_flux_cluster: bool,
}

impl<'a> Loader<'a> {
    fn new(
        sources: &'a mut Sources,
        config: &'a Config,
        inputs: &'a Inputs,
        options: &'a decode::Options,
        remotes: &'a Remotes,
        versions: Versions<'a>,
    ) -> Result<Self, InputError> {
        let mut work = Discovery::run(sources, config, inputs, remotes)?;
        let to_check = work.targets.iter().chain(work.fallbacks.values()).filter(|it| it.role == InputRole::Checked);
        let samples = to_check.clone().filter(|it| it.is_sample).filter_map(|it| covered::start_of(it, sources));
        let samples = samples.map(Path::to_owned).collect();
        let mut walked: Vec<_> = to_check.filter_map(|it| covered::start_of(it, sources)).map(Path::to_owned).collect();
        walked.sort();
        // A chart is rendered with its own values only if no declaration turns out to install it.
        let has_own_values =
            |target: &Target| matches!(target.source, Source::Chart(_)) && target.declared_at.is_none();
        let (last, first) = take(&mut work.targets).into_iter().partition(has_own_values);
        Ok(Self {
            sources,
            config,
            inputs,
            options,
            remotes,
            versions,
            renderer: Renderer::new(config, inputs, remotes),
            work,
            units: Vec::new(),
            origins: FxHashMap::default(),
            charts: ChartIndexes::default(),
            declared_texts: FxHashMap::default(),
            stages: vec![last, first],
            walked,
            samples,
            unfinished: Vec::new(),
            covered: Covered::default(),
            followed: FxHashSet::default(),
            declared_count: 0,
            has_unrendered: false,
            has_flux_cluster: false,
        })
    }

    fn load_all(&mut self) -> Result<(), InputError> {
        let mut controllers: [Box<dyn Controller>; 2] = [Box::<flux::Flux>::default(), Box::<argo::Argo>::default()];
        while let Some(targets) = self.next_targets(&mut controllers)? {
            self.load(targets)?;
        }
        Ok(())
    }
}

fn notes_on_input(units: &[Unit], config: &Config, sources: &Sources) -> Vec<String> {
    let mut notes = Vec::new();
    let has_ci_values = |unit: &&Unit| matches!(&unit.target.source, Source::Chart(release) if release.has_ci_values);
    let layers = units.iter().filter(has_ci_values).flat_map(|unit| unit.target.values());
    let ci_values = crate::words::list(layers.map(|&file| &sources[file].name));
    if !ci_values.is_empty() {
        notes.push(format!("for want of values that are deployed, Helm was given {ci_values}"));
    }
    for entry in &config.settings.workloads {
        let ids = units.iter().flat_map(|unit| &unit.manifest.objects).map(|object| &object.meta.id);
        let (group, kind) = (entry.group(), entry.kind());
        let mut alike = ids.filter(|id| id.kind.eq_ignore_ascii_case(kind));
        if !alike.clone().any(|id| id.group == group && id.kind == kind)
            && let Some(id) = alike.next()
        {
            notes.push(format!(
                "the entry of `workloads:` for `{kind}` of `{group}` finds no pod; the input has `{}` of `{}`",
                id.kind, id.group
            ));
        }
    }
    for name in FILE_NAMES {
        let misnamed = name.replace(".yaml", ".yml");
        if config.file.is_none()
            && [&sources.cwd, &sources.repository].iter().any(|folder| folder.join(&misnamed).is_file())
        {
            notes.push(format!("{misnamed} is not read as the config; rename it to {name}"));
        }
    }
    notes
}
