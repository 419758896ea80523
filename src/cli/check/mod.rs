//! `podfit check`.

mod baseline;
pub(super) mod diff;
mod fixes;
mod outputs;

use super::{Console, Failure, Result, Status, input};
use crate::config::FailOn;
use crate::lint::{LintResult, RawFindings, Selection};
use crate::project::Project;
use crate::report::findings::Run;

#[derive(Debug, clap::Args)]
#[group(id = "check")]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Run only these rules or categories, separated by commas.
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    select: Vec<String>,
    /// Leave out these rules or categories, separated by commas.
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    ignore: Vec<String>,
    /// Report advice too.
    #[arg(long, help_heading = "Rules")]
    advice: bool,
    /// The lowest level that fails the run [default: warning]
    #[arg(long, value_name = "LEVEL", help_heading = "Rules")]
    fail_on: Option<FailOn>,
    /// Let no comment or annotation silence a finding.
    #[arg(long, help_heading = "Rules")]
    forbid_inline_suppressions: bool,
    #[command(flatten)]
    baseline: baseline::Args,
    #[command(flatten)]
    fixes: fixes::Args,
    #[command(flatten)]
    outputs: outputs::Args,
}

impl Args {
    /// What to type instead, if the first path is no file but the name of a command that came after an option.
    pub fn late_command(&self) -> Option<String> {
        let word = self.input.paths.first().filter(|path| !path.exists())?;
        let is_command = <super::Command as clap::Subcommand>::has_subcommand(word.to_str()?);
        is_command.then(|| format!("write `podfit {} …`", word.display()))
    }

    /// Which rules run, and the lowest level that fails.
    fn rules(&self, project: &Project) -> Result<(Selection, FailOn)> {
        let settings = &project.config.settings;
        let fail_on = self.fail_on.unwrap_or(settings.fail_on);
        let selection = Selection {
            select: self.select.clone(),
            ignore: self.ignore.clone(),
            shows_advice: self.advice || fail_on == FailOn::Advice,
            forbids_inline_suppressions: self.forbid_inline_suppressions || settings.forbid_inline_suppressions,
        };
        selection.validate(&project.config, &project.sources).map_err(|error| Failure::at(&error, &project.sources))?;
        Ok((selection, fail_on))
    }
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let mut project = args.input.load()?;
    let (selection, fail_on) = args.rules(&project)?;
    let mut baseline = args.baseline.read(&mut project)?;
    args.outputs.validate(&project, args.baseline.write_baseline.as_deref())?;
    let check =
        |project: &Project| RawFindings::of(project, &selection).into_result(project, baseline.as_ref()).findings;
    let fixed = args.fixes.apply(&mut project, check, console)?;

    let raw = RawFindings::of(&project, &selection);
    if raw.by_bundle.iter().all(Vec::is_empty) {
        args.input.demand_objects(&project)?;
    }
    if let Some(written) = args.baseline.write(&mut project, &raw)? {
        console.note(&format!("wrote {}", written.name));
        baseline = Some(written);
    }
    let mut outcome = raw.into_result(&project, baseline.as_ref());
    outcome.remarks.splice(..0, fixed);
    if !args.fixes.diff {
        args.outputs.write(Run { project: &project, outcome: &outcome, change: None }, console)?;
    }
    // The process is about to end, which frees a large project far faster than dropping it does.
    std::mem::forget(project);
    Ok(status(&outcome, fail_on))
}

fn status(outcome: &LintResult, fail_on: FailOn) -> Status {
    Status::failed_if(outcome.findings.iter().any(|finding| fail_on.fails(finding.level)))
}
