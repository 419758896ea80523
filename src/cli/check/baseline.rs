//! `--baseline` and `--write-baseline`.

use std::path::{Path, PathBuf};

use super::save;
use crate::cli::{Failure, Result};
use crate::lint::{Baseline, Survey};
use crate::project::Project;
use crate::source::{InputError, paths};

#[derive(Debug, clap::Args)]
#[group(id = "baselines")]
pub(super) struct Args {
    /// Report only findings that this file does not accept, in place of the config's.
    #[arg(long, value_name = "FILE", help_heading = "Baseline")]
    baseline: Option<PathBuf>,
    /// Report the findings that the config's baseline accepts, too.
    #[arg(long, conflicts_with = "baseline", help_heading = "Baseline")]
    no_baseline: bool,
    /// Accept every finding of this run, by writing it to this file.
    #[arg(long, value_name = "FILE", conflicts_with = "fixes", help_heading = "Baseline")]
    write_baseline: Option<PathBuf>,
}

impl Args {
    /// The baseline in force. None while a new one is being written.
    pub fn read(&self, project: &mut Project) -> Result<Option<Baseline>> {
        let Project { config, sources, .. } = project;
        let typed = self.baseline.as_deref().map(|path| paths::absolute(&sources.cwd, path));
        let path = typed.or_else(|| Some(config.path(config.settings.baseline.as_deref()?)));
        let path = path.filter(|_| !self.no_baseline && self.write_baseline.is_none());
        path.map(|path| Baseline::read(sources, &path)).transpose().map_err(|error| Failure::at(&error, sources))
    }

    /// The new baseline, if one was asked for.
    pub fn write(&self, project: &mut Project, survey: &Survey) -> Result<Option<Baseline>> {
        Ok(self.write_baseline.as_deref().map(|path| write(project, survey, path)).transpose()?)
    }
}

fn write(project: &mut Project, survey: &Survey, typed: &Path) -> std::result::Result<Baseline, InputError> {
    if typed.as_os_str() == "-" {
        return Err(InputError::new("`--write-baseline` takes a file, such as podfit.baseline"));
    }
    let path = paths::absolute(&project.sources.cwd, typed);
    let baseline = Baseline::of(project, survey, &path);
    if path.is_file() {
        let file = project.sources.load(&path)?;
        Baseline::may_replace(&project.sources, file)?;
    }
    match save::write(&path, baseline.text()?.as_bytes(), None) {
        Ok(()) => Ok(baseline),
        Err(error) => Err(InputError::new(format!("cannot write {}: {error}", baseline.name))),
    }
}
