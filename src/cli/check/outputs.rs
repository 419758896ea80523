//! Where the reports of `podfit check` go.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rustc_hash::FxHashSet;

use crate::cli::{Console, Result};
use crate::project::Project;
use crate::report::Style;
use crate::report::findings::{Format, Run};
use crate::source::{InputError, paths};
use crate::{save, words};

#[derive(Debug, clap::Args)]
#[group(id = "outputs")]
pub(super) struct Args {
    /// How to print the findings.
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
    /// Also write a report to a file, as in `sarif=podfit.sarif`. May be repeated.
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = Output::parse, help_heading = "Output")]
    files: Vec<Output>,
}

impl Args {
    pub fn write(&self, run: Run<'_>, console: &Console) -> Result<()> {
        console.print_unguarded(|out, style| self.format.write(out, run, style))?;
        // One file that cannot be written does not cost the others.
        let failures: Vec<_> = self.files.iter().filter_map(|output| output.write(run).err()).collect();
        failures.into_iter().next().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Refuses, before anything is written, a report that would replace an input, another report or the new baseline.
    pub fn validate(&self, project: &Project, baseline: Option<&Path>) -> Result<()> {
        let baseline = baseline.map(|path| resolved(&paths::absolute(&project.sources.cwd, path)));
        let mut taken = FxHashSet::default();
        for output in &self.files {
            let target = resolved(&paths::absolute(&project.sources.cwd, &output.path));
            let reason = match target.metadata() {
                Ok(device) if !device.is_file() => continue,
                _ if baseline.as_ref() == Some(&target) => "`--write-baseline` names it too",
                _ if !taken.insert(target.clone()) => "two reports name it",
                Ok(file) if file.len() > 0 && is_input(&target, project) => "that would overwrite an input",
                _ => continue,
            };
            return Err(output.error(reason).help("give `--output` another file").into());
        }
        Ok(())
    }
}

#[derive(Clone, Debug)]
struct Output {
    format: Format,
    path: PathBuf,
}

impl Output {
    fn parse(text: &str) -> std::result::Result<Self, String> {
        let (name, path) = (text.split_once('=').filter(|(_, path)| !path.is_empty()))
            .ok_or("write a format and a file, as in `sarif=podfit.sarif`")?;
        let format = Format::from_str(name, false).map_err(|_| {
            let formats: Vec<_> = Format::value_variants().iter().filter_map(Format::to_possible_value).collect();
            let names: Vec<_> = formats.iter().map(|format| format.get_name()).collect();
            let hint = words::did_you_mean(name, names.iter().copied());
            format!("no such format; {}", hint.unwrap_or_else(|| format!("choose from {}", names.join(", "))))
        })?;
        match path {
            "-" => Err(format!("`--format {name}` prints to standard output")),
            _ => Ok(Self { format, path: path.into() }),
        }
    }

    fn write(&self, run: Run<'_>) -> std::result::Result<(), InputError> {
        let mut report = Vec::new();
        self.format.write(&mut report, run, Style::PLAIN).map_err(|error| self.error(error))?;
        save::write(&self.path, &report).map_err(|error| self.error(error))
    }

    fn error(&self, reason: impl std::fmt::Display) -> InputError {
        InputError::new(format!("cannot write {}: {reason}", self.path.display()))
    }
}

/// A file that does not exist yet may still be in a linked folder.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

/// The report of an earlier run is read along with its folder, and is no input: it holds no object.
fn is_input(target: &Path, project: &Project) -> bool {
    // Any YAML file may be an input of Helm or Kustomize that podfit never sees, and no report is YAML.
    let is_yaml = target.extension().is_some_and(|found| ["yaml", "yml"].iter().any(|e| found.eq_ignore_ascii_case(e)));
    let blank: FxHashSet<_> =
        project.checked_units().filter(|unit| unit.manifest.is_blank()).map(|unit| unit.file).collect();
    let mut inputs = project.sources.ids().filter(|file| !blank.contains(file));
    is_yaml || inputs.any(|file| resolved(&project.sources[file].path) == target)
}
