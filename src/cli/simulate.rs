//! `podfit simulate`.

use super::input::{self, Format};
use super::{Console, Result, Status};
use crate::admission::World;
use crate::report::json;
use crate::report::simulation::json::SimulationReport;
use crate::scheduler::{Pending, Simulation};
use crate::source::InputError;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// The entry of `clusters:` to simulate.
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    cluster: Option<String>,
    /// Show each pod's feasible nodes.
    #[arg(long)]
    trace: bool,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let project = args.input.load()?;
    input::note_gaps(&project, console);
    let bundle = project.single_bundle(args.cluster.as_deref())?;
    if bundle.inventory.is_empty() {
        return Err(InputError::new("there are no nodes to place pods on").into());
    }
    let world = World::admit(&bundle);
    let simulation = Simulation::run(&world, args.trace);
    console.print(|out, _| json::write(out, &SimulationReport::of(&simulation.cluster, &simulation.settlement)))?;
    Ok(Status::failed_if(simulation.settlement.pending.iter().any(Pending::is_judged)))
}
