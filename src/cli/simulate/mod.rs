//! `podfit simulate`.

mod targets;

use self::targets::Tainting;
use super::input::{self, Format};
use super::{Console, Failure, Result, Status, nodes};
use crate::admission::World;
use crate::disruption::{Event, Rehearsal};
use crate::limits;
use crate::report::json;
use crate::report::simulation::json::SimulationReport;
use crate::scheduler::{Cluster, Simulation};
use crate::source::InputError;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// The entry of `clusters:` to simulate.
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    cluster: Option<String>,
    /// Let nodes stop answering: a node's name, a pool's name or `label=value`. May be repeated.
    #[arg(long, value_name = "NODES", help_heading = "What if")]
    fail: Vec<String>,
    /// Drain nodes, named as for --fail. May be repeated.
    #[arg(long, value_name = "NODES", help_heading = "What if")]
    drain: Vec<String>,
    /// Put a taint on a node or a pool. May be repeated.
    #[arg(long, value_name = "NODE=KEY=VALUE:EFFECT", help_heading = "What if")]
    taint: Vec<Tainting>,
    /// Start an update of each Deployment, one at a time.
    #[arg(long, help_heading = "What if")]
    rollout: bool,
    /// Show each pod's feasible nodes.
    #[arg(long)]
    trace: bool,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Args {
    /// In the order in which they are played.
    fn events(&self, cluster: &Cluster<'_>) -> std::result::Result<Vec<Event>, InputError> {
        let mut taints = Vec::new();
        for Tainting { target, taint } in &self.taint {
            taints.extend(targets::resolve(cluster, "--taint", target)?.into_iter().map(|node| (node, taint.clone())));
        }
        let events = [
            (&self.fail.len(), Event::Failure(targets::all(cluster, "--fail", &self.fail)?)),
            (&self.taint.len(), Event::Taint(taints)),
            (&self.drain.len(), Event::Drain(targets::all(cluster, "--drain", &self.drain)?)),
        ];
        Ok(events.into_iter().filter(|(given, _)| **given > 0).map(|(_, event)| event).collect())
    }
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let project = args.input.load()?;
    args.input.demand_objects(&project)?;
    input::note_gaps(&project, console);
    let bundle = project.single_bundle(args.cluster.as_deref())?;
    nodes::demand_inventory(&bundle)?;
    let world = World::admit(&bundle);
    let mut rehearsal = Rehearsal::new(Simulation::run(&world, args.trace));
    let events = args.events(&rehearsal.cluster)?;
    if args.rollout {
        rehearsal.roll_out();
    }
    events.into_iter().for_each(|event| rehearsal.play(event));
    if let Some(subject) = rehearsal.past_limit().map(|pending| pending.subject()) {
        let message = format!("{subject} takes the simulation past podfit's limit of {} pods", limits::PODS);
        let error = InputError::at(subject.scale.span().unwrap_or(subject.meta.span), message);
        return Err(Failure::at(&error.help("lower the count, or simulate a part of the input"), &project.sources));
    }
    console.print(|out, _| json::write(out, &SimulationReport::of(&rehearsal)))?;
    Ok(Status::failed_if(rehearsal.has_failed()))
}
