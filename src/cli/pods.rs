//! `podfit pods`.

use super::input::{self, Format};
use super::{Console, Result, Status};
use crate::admission::World;
use crate::model::Model;
use crate::project::{Blame, Standing};
use crate::report::json::{self, Place};
use crate::report::pods::json::{Entry, PodsReport};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// How to print the workloads.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let project = args.input.load()?;
    args.input.demand_objects(&project)?;
    input::note_gaps(&project, console);
    let bundles = project.bundles();
    let worlds: Vec<_> = bundles.iter().map(World::admit).collect();
    let models: Vec<_> = worlds.iter().map(Model::new).collect();
    let mut blame = Blame::new(&project);
    let mut entries = Vec::new();
    for model in &models {
        for subject in model.world.subjects.iter().filter(|subject| subject.standing == Standing::Checked) {
            entries.push(Entry::of(subject, model, Place::of(blame.locate(subject.meta.span), &project.sources)));
        }
    }
    console.print(|out, _| json::write(out, &PodsReport::new(entries)))?;
    Ok(Status::Passed)
}
