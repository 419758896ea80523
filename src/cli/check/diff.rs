//! `podfit diff`: a check of what the work tree changes.

use crate::change::Change;
use crate::cli::{Console, Result};
use crate::lint::{RawFindings, SinceBase};
use crate::report::findings::Run;
use crate::source::InputError;

#[derive(Debug, clap::Args)]
#[group(id = "comparison")]
#[command(mut_args(hide_if_it_writes))]
pub(in crate::cli) struct Args {
    /// The branch, tag or commit to compare with, from where HEAD left it. `HEAD` shows what is not committed.
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    base: String,
    #[command(flatten)]
    check: super::Args,
}

fn hide_if_it_writes(option: clap::Arg) -> clap::Arg {
    let writes = ["fix", "unsafe_fixes", "diff", "write_baseline"].contains(&option.get_id().as_str());
    if writes { option.hide(true) } else { option }
}

pub(in crate::cli) fn run(Args { base, check }: &Args, console: &Console) -> Result {
    if check.fixes.are_given() || check.baseline.write_baseline.is_some() {
        let help = "fix files, or write a baseline, with `podfit check`";
        return Err(InputError::new("`podfit diff` leaves the work tree as it is").help(help).into());
    }
    let (mut project, base) = check.input.load_with_base(base)?;
    let (selection, fail_on) = check.rules(&project)?;
    let baseline = check.baseline.read(&mut project)?;
    check.outputs.validate(&project, None)?;

    let change = Change::apply(&base, &mut project);
    let since = base.project.as_ref().map(|base| SinceBase { base, counterparts: &change.counterparts });
    let raw = RawFindings::since(since, &project, &selection);
    if base.project.is_none() && raw.by_bundle.iter().all(Vec::is_empty) {
        check.input.demand_objects(&project)?;
    }
    // Its scratch folder would keep a signal waiting while the report is written.
    drop(base);
    let outcome = raw.into_result(&project, baseline.as_ref());
    check.outputs.write(Run { project: &project, outcome: &outcome, change: Some(&change) }, console)?;
    Ok(super::status(&outcome, fail_on))
}
