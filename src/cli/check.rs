//! `podfit check`.

use super::{Console, Failure, Result, Status, input, outputs};
use crate::config::FailOn;
use crate::lint::{self, Selection};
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
    #[command(flatten)]
    outputs: outputs::Args,
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let project = args.input.load()?;
    let fail_on = args.fail_on.unwrap_or(project.config.settings.fail_on);
    let shows_advice = args.advice || fail_on == FailOn::Advice;
    let selection = Selection { select: args.select.clone(), ignore: args.ignore.clone(), shows_advice };
    selection.validate(&project.config, &project.sources).map_err(|error| Failure::at(&error, &project.sources))?;
    let outcome = lint::check(&project, &selection);
    if outcome.findings.is_empty() {
        args.input.demand_objects(&project)?;
    }
    args.outputs.write(Run { project: &project, outcome: &outcome }, console)?;
    Ok(Status::failed_if(outcome.findings.iter().any(|finding| fail_on.fails(finding.level))))
}
