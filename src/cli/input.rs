//! The options that say what to read, shared by the commands that read manifests.

use std::path::PathBuf;

use super::{Console, Failure, Result};
use crate::config::Config;
use crate::project::{Inputs, Project};
use crate::source::{InputError, Sources};

#[derive(Debug, clap::Args)]
#[group(id = "input")]
pub(super) struct Args {
    /// Files and folders; `-` is standard input [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// A file that describes the nodes, in place of the config's. May be repeated.
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub inventory: Vec<PathBuf>,
    /// Manifests that are running already: their pods are placed first. May be repeated.
    #[arg(long, value_name = "PATH", help_heading = "Input")]
    running: Vec<PathBuf>,
    /// The config file [default: the nearest podfit.yaml or .podfit.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    config: Option<PathBuf>,
    /// The namespace of objects that name none [default: default]
    #[arg(long, short, value_name = "NS", help_heading = "Input")]
    namespace: Option<String>,
    /// The input is the whole cluster: what is not in it does not exist.
    #[arg(long, help_heading = "Input")]
    complete: bool,
    /// Pass even if the input has no Kubernetes object.
    #[arg(long, help_heading = "Input")]
    allow_empty: bool,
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
        let cwd = std::env::current_dir().map_err(|error| InputError::new(format!("no working directory: {error}")))?;
        let mut sources = Sources::new(cwd);
        let inputs = Inputs {
            paths: if self.paths.is_empty() { vec![".".into()] } else { self.paths.clone() },
            running: self.running.clone(),
            inventory: self.inventory.clone(),
            namespace: self.namespace.as_deref().map(Into::into),
            complete: self.complete,
        };
        let config = Config::load(&mut sources, self.config.as_deref());
        config
            .and_then(|config| Project::load(&mut sources, config, &inputs))
            .map_err(|error| Failure::at(&error, &sources))
    }

    /// Refuses input with no object, so that a failed `helm template |` cannot pass.
    pub fn demand_objects(&self, project: &Project) -> Result<()> {
        if self.allow_empty || project.checked_objects().next().is_some() {
            return Ok(());
        }
        if let Some(error) = project.checked_units().flat_map(|unit| &unit.manifest.errors).next() {
            return Err(Failure::at(&error.clone().into(), &project.sources));
        }
        let skipped =
            project.skipped.iter().take(5).map(|skipped| format!("skipped {}: {}", skipped.file, skipped.reason));
        let advice =
            "an object has an `apiVersion` and a `kind`; pass `--allow-empty` if there need be none".to_owned();
        let help: Vec<_> = project.notes.iter().cloned().chain(skipped).chain([advice]).collect();
        Err(InputError::new("the input has no Kubernetes object").help(help.join("\n")).into())
    }
}

/// For commands that report no findings: says what was left out of their answer.
pub(super) fn note_gaps(project: &Project, console: &Console) {
    project.notes.iter().for_each(|note| console.note(note));
    for error in project.checked_units().flat_map(|unit| &unit.manifest.errors) {
        let file = &project.sources[error.span.file];
        console.note(&format!(
            "{}:{}: a document is left out: {}",
            file.name,
            file.line_of(error.span.start),
            error.message
        ));
    }
    if !project.skipped.is_empty() {
        console
            .note(&format!("{} skipped; `podfit check` says why", crate::words::count(project.skipped.len(), "file")));
    }
}
