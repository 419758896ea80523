//! `podfit pods`.

use std::path::Path;

use super::input::{self, Format};
use super::{Console, Result, Status};
use crate::admission::AdmittedBundle;
use crate::manifest::Identity;
use crate::model::Model;
use crate::report::left_out::LeftOut;
use crate::report::pods::json::PodsReport;
use crate::report::pods::{ListedWorkload, table, why};
use crate::report::{Page, json};
use crate::source::InputError;
use crate::words;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Show the cause of each value, for all workloads or for one: NAME, NAMESPACE/NAME or KIND/NAME.
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    why: Option<String>,
    /// How to print the workloads.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let project = args.input.load()?;
    args.input.demand_objects(&project)?;
    let left_out = LeftOut::of(&project);
    input::note_gaps(&left_out, console);
    let bundles = project.bundles();
    let admitted: Vec<_> = bundles.iter().map(AdmittedBundle::admit).collect();
    let models: Vec<_> = admitted.iter().map(Model::new).collect();
    let name = args.why.as_deref().filter(|name| !name.is_empty());
    let mut workloads = ListedWorkload::all(&project, &models, name.is_some() || matches!(args.format, Format::Json));
    if let Some(name) = name {
        workloads = named(workloads, name)?;
    }
    console.print(|out, style| {
        let mut page = Page::new(&project, style);
        match args.format {
            Format::Json => return json::write(out, &PodsReport::of(&workloads, &project.sources, &left_out)),
            Format::Human if args.why.is_some() => workloads.iter().for_each(|listed| why::draw(&mut page, listed)),
            Format::Human => table::draw(&mut page, &workloads),
        }
        page.write(out)
    })?;
    Ok(Status::Passed)
}

fn named<'a>(workloads: Vec<ListedWorkload<'a>>, typed: &str) -> Result<Vec<ListedWorkload<'a>>> {
    let name = typed.rsplit(['/', ' ']).next().unwrap_or_default();
    let (meant, others): (Vec<_>, Vec<_>) =
        workloads.into_iter().partition(|listed| listed.workload.meta.id.is_named(typed));
    if !meant.is_empty() {
        return Ok(meant);
    }
    let help = if typed == "-" || Path::new(typed).exists() {
        format!("write a path first: `podfit pods {typed} --why`")
    } else {
        suggest_workload(name, others.iter().map(|listed| &listed.workload.meta.id))
    };
    Err(InputError::new(format!("no workload is named `{typed}`")).help(help).into())
}

/// The help for a name that none of the `known` workloads has.
pub(super) fn suggest_workload<'a>(name: &str, mut known: impl Iterator<Item = &'a Identity> + Clone) -> String {
    let nearest = words::nearest(name, known.clone().map(|id| id.name.as_str()));
    match known.find(|id| Some(id.name.as_str()) == nearest) {
        Some(id) => format!("did you mean `{}/{}`?", id.namespace, id.name),
        None => "`podfit pods` lists them".to_owned(),
    }
}
