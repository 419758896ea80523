//! `podfit rules` and `podfit explain`.

use super::input::Format;
use super::{Console, Result, Status};
use crate::lint;
use crate::report::rules;

#[derive(Debug, clap::Args)]
pub(super) struct ListArgs {
    /// How to print the list.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Debug, clap::Args)]
pub(super) struct ExplainArgs {
    /// The rule's id.
    rule: String,
}

pub(super) fn list(args: &ListArgs, console: &Console) -> Result {
    console.print(|out, style| match args.format {
        Format::Human => rules::list(out, style),
        Format::Json => rules::list_as_json(out),
    })?;
    Ok(Status::Passed)
}

pub(super) fn explain(args: &ExplainArgs, console: &Console) -> Result {
    let rule = lint::find_rule(&args.rule)?;
    console.print(|out, style| rules::page(out, rule, style))?;
    Ok(Status::Passed)
}
