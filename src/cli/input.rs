//! The options that say what to read, shared by the commands that read manifests.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::console::progress;
use super::{Console, Failure, Result};
use crate::config::{Config, Render};
use crate::features::Version;
use crate::inventory::Dump;
use crate::project::{Base, Blame, Bundle, Inputs, Project, Reason, RenderCache, Revision};
use crate::report::left_out::LeftOut;
use crate::report::not_checked;
use crate::source::{InputError, Sources, paths};

#[derive(Debug, clap::Args)]
#[group(id = "input")]
pub(super) struct Args {
    /// Files and folders; `-` is standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// A file that describes the nodes, in place of the config's. May be repeated.
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    inventory: Vec<PathBuf>,
    /// Manifests that are running already: their pods are placed first. May be repeated.
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    running: Vec<PathBuf>,
    /// The config file [default: the nearest podfit.yaml or .podfit.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    config: Option<PathBuf>,
    /// Only this cluster: an entry of `clusters:`, one that Flux or Argo CD implies, or a chart's or overlay's folder.
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    pub cluster: Option<String>,
    /// The version of Kubernetes, from 1.31 to 1.37 [default: that of the Nodes, or else 1.34]
    #[arg(long, value_name = "VERSION", help_heading = "Input")]
    kubernetes_version: Option<Version>,
    /// The namespace of objects that name none [default: default]
    #[arg(long, short, value_name = "NS", help_heading = "Input")]
    namespace: Option<String>,
    /// When to run Helm and Kustomize on the charts and kustomizations of a folder [default: auto]
    #[arg(long, value_name = "WHEN", help_heading = "Input")]
    render: Option<Render>,
    /// A values file for every chart, in place of the config's. May be repeated.
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    values: Vec<PathBuf>,
    /// The release name of every chart [default: the chart's name]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    release: Option<String>,
    /// The input is the whole cluster: what is not in it does not exist.
    #[arg(long, help_heading = "Input")]
    complete: bool,
    /// Pass even if the input has no Kubernetes object.
    #[arg(long, help_heading = "Input")]
    allow_empty: bool,
    /// Run Helm and Kustomize afresh, and keep nothing for later runs.
    #[arg(long, help_heading = "Input")]
    no_cache: bool,
    #[arg(skip)]
    renders: OnceLock<Arc<RenderCache>>,
}

/// The format of a command that has only two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Human,
    Json,
}

impl Args {
    pub fn load(&self) -> Result<Project> {
        self.load_from(&self.inputs()?)
    }

    /// Loads the work tree, and then the merge base of `reference` and HEAD in the same way.
    pub fn load_with_base(&self, reference: &str) -> Result<(Project, Base)> {
        let (inputs, sources) = (self.inputs()?, Sources::new(working_directory()?));
        let revision = Revision::find(reference, &inputs, &sources)?;
        let is_removed = |path: &PathBuf| !path.exists() && revision.has(&paths::absolute(&sources.cwd, path));
        let paths = inputs.paths.iter().filter(|path| !is_removed(path)).cloned().collect();
        let project = self.load_from(&Inputs { paths, ..inputs.clone() })?;
        progress::announce("reading the base".into());
        let base = Base::load(&revision, &project, &inputs, self.config.as_deref(), self.cluster.as_deref())?;
        progress::announce("working".into());
        Ok((project, base))
    }

    fn inputs(&self) -> Result<Inputs> {
        let cwd = working_directory()?;
        let cache = || Arc::new(if self.no_cache { RenderCache::default() } else { RenderCache::of_user(&cwd) });
        Ok(Inputs {
            paths: if self.paths.is_empty() { with_dumps(&[".".into()]) } else { with_dumps(&self.paths) },
            running: with_dumps(&self.running),
            inventory: self.inventory.clone(),
            namespace: self.namespace.as_deref().map(Into::into),
            kubernetes_version: self.kubernetes_version,
            complete: self.complete,
            render: self.render,
            values: self.values.clone(),
            release: self.release.clone(),
            renders: Arc::clone(self.renders.get_or_init(cache)),
            on_render: Some(|done, all| progress::announce(format!("rendering, {done} of {all} done"))),
        })
    }

    fn load_from(&self, inputs: &Inputs) -> Result<Project> {
        let mut sources = Sources::new(working_directory()?);
        progress::announce("reading".into());
        let config = Config::load(&mut sources, self.config.as_deref());
        let project = config.and_then(|config| Project::load(&mut sources, config, inputs));
        progress::announce("working".into());
        let mut project = project.map_err(|error| Failure::at(&error, &sources))?;
        // Only a run that renders the whole project knows all the clusters that Flux and Argo CD declare.
        let is_whole = |path: &PathBuf| project.config.root.starts_with(paths::absolute(&project.sources.cwd, path));
        if inputs.paths.iter().any(is_whole) && !project.may_lack_clusters() {
            let checked = project.config.check_clusters_matched(&project.sources, &project.clusters());
            checked.map_err(|error| Failure::at(&error, &project.sources))?;
        }
        if let Some(name) = &self.cluster {
            project.choose_cluster(name)?;
        }
        Ok(project)
    }

    /// Whatever the config says: `always` would stop at what is missing, and `never` would hide it.
    pub fn render_what_can_be(&mut self) {
        if self.render != Some(Render::Never) {
            self.render = Some(Render::Auto);
        }
    }

    /// Refuses input with no object, so that a failed `helm template |` cannot pass.
    pub fn demand_objects(&self, project: &Project) -> Result<()> {
        if self.allow_empty || project.checked_objects().next().is_some() {
            return Ok(());
        }
        if let Some(error) = project.checked_units().flat_map(|unit| &unit.manifest.errors).next() {
            let span = Blame::new(project).locate(error.span).span();
            return Err(Failure::at(&InputError { span, ..error.clone().into() }, &project.sources));
        }
        if let Some(failed) = project.not_checked.iter().find(|it| matches!(it.reason, Reason::RenderFailed(_))) {
            return Err(Failure::at(&InputError::at(failed.span, failed.reason.to_string()), &project.sources));
        }
        let advice = "an object has an `apiVersion` and a `kind`, and is in no file of `exclude` or `context`; \
             pass `--allow-empty` if there need be none"
            .to_owned();
        let help: Vec<_> = [not_checked::sentences(project), project.notes.clone(), vec![advice]].concat();
        Err(InputError::new("the input has no Kubernetes object").help(help.join("\n")).into())
    }
}

/// Names the files of each dump as well, so that a namespace such as `test` is not taken for a folder of samples.
fn with_dumps(paths: &[PathBuf]) -> Vec<PathBuf> {
    let files = paths.iter().filter_map(|path| Dump::at(path)).flat_map(Dump::into_files);
    paths.iter().cloned().chain(files).collect()
}

/// For commands that report no findings: says what was left out of their answer.
pub(super) fn note_gaps(left_out: &LeftOut<'_>, console: &Console) {
    left_out.notes().iter().for_each(|note| console.note(note));
}

pub(super) fn demand_inventory(bundle: &Bundle<'_>) -> Result<()> {
    const HOW: &str = "run `kubectl get nodes -o yaml > nodes.yaml` and pass `--inventory nodes.yaml`, \
        or describe the nodes in podfit.yaml:\n  \
        pools:\n    - {name: general, count: 3, allocatable: {cpu: 4, memory: 16Gi}}";
    if !bundle.inventory.is_empty() {
        return Ok(());
    }
    Err(match bundle.inventory.pools.as_slice() {
        [] => InputError::new("there is no inventory of nodes").help(HOW),
        _ => InputError::new("no pool of the inventory has a node or can add one").help("raise a pool's `count`"),
    }
    .into())
}

pub(super) fn working_directory() -> Result<PathBuf> {
    Ok(std::env::current_dir().map_err(|error| InputError::new(format!("no working directory: {error}")))?)
}
