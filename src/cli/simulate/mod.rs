//! `podfit simulate`.

mod scale;
mod targets;

use std::path::PathBuf;

use self::scale::ScaleOption;
use self::targets::TaintOption;
use super::console::progress;
use super::input::{self, Format};
use super::{Console, Failure, Result, Status};
use crate::admission::AdmittedBundle;
use crate::disruption::{Pressure, Scenario, UpgradePlan, Usage};
use crate::limits;
use crate::manifest::ResourceName;
use crate::report::left_out::LeftOut;
use crate::report::simulation::human;
use crate::report::simulation::json::SimulationReport;
use crate::report::{Page, json};
use crate::scheduler::Simulation;
use crate::source::{InputError, Sources};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// Let nodes stop answering: a node, a pool, a zone or `label=value`. May be repeated.
    #[arg(long, value_name = "NODES", help_heading = "What if")]
    fail: Vec<String>,
    /// Drain nodes, named as for --fail. May be repeated.
    #[arg(long, value_name = "NODES", help_heading = "What if")]
    drain: Vec<String>,
    /// Put a taint on a node or a pool. May be repeated.
    #[arg(long, value_name = "NODE=KEY=VALUE:EFFECT", help_heading = "What if")]
    taint: Vec<TaintOption>,
    /// Replace the nodes of a pool in turn, draining each through the eviction API.
    #[arg(long, value_name = "POOL", help_heading = "What if", conflicts_with_all = ["fail", "drain", "taint"])]
    upgrade: Option<String>,
    /// How many extra nodes the upgrade may add at a time [default: 1]
    #[arg(long, value_name = "N", requires = "upgrade", help_heading = "What if")]
    surge: Option<u32>,
    /// How many nodes the upgrade may take away before it replaces them [default: 0]
    #[arg(long, value_name = "N", requires = "upgrade", help_heading = "What if")]
    unavailable: Option<u32>,
    /// Give a workload N replicas, or its autoscaler's maximum, and count how many more would fit. NAME alone only
    /// counts. May be repeated.
    #[arg(long, value_name = "NAME=N|max", help_heading = "What if")]
    scale: Vec<ScaleOption>,
    /// Bring every autoscaled workload to its maximum at once.
    #[arg(long, help_heading = "What if")]
    peak: bool,
    /// Start an update of each Deployment, one at a time.
    #[arg(long, help_heading = "What if")]
    rollout: bool,
    /// Show the order in which the kubelet evicts a node's pods when it runs short.
    #[arg(long, value_name = "NODE", help_heading = "What if")]
    #[arg(conflicts_with_all = ["fail", "drain", "taint", "upgrade", "scale", "peak"])]
    pressure: Option<String>,
    /// What the node runs short of [default: memory]
    #[arg(long, value_enum, requires = "pressure", help_heading = "What if")]
    resource: Option<PressureResource>,
    /// The output of `kubectl top pods -A`, which makes that order exact.
    #[arg(long, value_name = "FILE", requires = "pressure", help_heading = "What if")]
    usage: Option<PathBuf>,
    /// Show each pod's feasible nodes.
    #[arg(long)]
    trace: bool,
    /// How to print the result.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum PressureResource {
    Memory,
    EphemeralStorage,
}

impl Args {
    fn resource(&self) -> ResourceName {
        let is_disk = self.resource == Some(PressureResource::EphemeralStorage);
        if is_disk { ResourceName::EphemeralStorage } else { ResourceName::Memory }
    }

    fn usage(&self, sources: &mut Sources) -> Result<Option<Usage>> {
        let Some(path) = &self.usage else { return Ok(None) };
        if self.resource() != ResourceName::Memory {
            let error = InputError::new("`kubectl top pods` does not measure ephemeral storage");
            return Err(error.help("leave out `--usage` to see the tiers").into());
        }
        let usage = sources.load(path).and_then(|file| Usage::read(sources, file));
        usage.map(Some).map_err(|error| Failure::at(&error, sources))
    }

    /// Scaling comes first, so that the other events meet the nodes that it adds.
    fn play(&self, scenario: &mut Scenario<'_>) -> Result<()> {
        let named = scale::named(&scenario.cluster, &self.scale)?;
        let asked: Vec<_> = named.iter().map(|one| one.workload.id).collect();
        if self.peak || !named.is_empty() {
            progress::announce("scaling".to_owned());
            let mut scalings = Vec::new();
            if self.peak {
                (scalings, scenario.not_scaled) = scale::peak(&scenario.cluster);
            }
            scalings.retain(|one| !asked.contains(&one.workload.id));
            scalings.extend(named);
            scenario.scale(scalings);
        }
        self.disrupt(scenario)?;
        if let Some(pool) = &self.upgrade {
            let (surge, unavailable) = (self.surge.unwrap_or(1), self.unavailable.unwrap_or(0));
            if surge == 0 && unavailable == 0 {
                let error = InputError::new("with `--surge 0` and `--unavailable 0` no node can be replaced");
                return Err(error.help("add `--unavailable 1` to take a node away before it is replaced").into());
            }
            let nodes = targets::pool(&scenario.cluster, pool)?;
            let total = nodes.len();
            let plan = UpgradePlan { pool: pool.as_str().into(), nodes, surge, unavailable };
            scenario.upgrade(plan, |turn| progress::announce(format!("replacing node {turn} of {total}")));
        }
        progress::announce("summing up".to_owned());
        scenario.conclude(&asked);
        Ok(())
    }

    fn disrupt(&self, scenario: &mut Scenario<'_>) -> Result<()> {
        let (cluster, mut taints) = (&scenario.cluster, Vec::new());
        for TaintOption { target, taint } in &self.taint {
            taints.extend(targets::resolve(cluster, "--taint", target)?.into_iter().map(|node| (node, taint.clone())));
        }
        let failed = targets::all(cluster, "--fail", &self.fail)?;
        let drained = targets::all(cluster, "--drain", &self.drain)?;
        if !failed.is_empty() {
            scenario.fail(failed);
        }
        if !taints.is_empty() {
            scenario.taint(taints);
        }
        if !drained.is_empty() {
            scenario.drain(drained);
        }
        Ok(())
    }
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let mut project = args.input.load()?;
    args.input.demand_objects(&project)?;
    let usage = args.usage(&mut project.sources)?;
    let bundle = project.single_bundle().map_err(|error| Failure::at(&error, &project.sources))?;
    let admitted = AdmittedBundle::admit(&bundle);
    let left_out = LeftOut::of(&project).in_simulation(&admitted, args.input.cluster.as_deref());
    input::note_gaps(&left_out, console);
    input::demand_inventory(&bundle)?;
    progress::announce("placing the pods".to_owned());
    let mut scenario = Scenario::new(Simulation::run(&admitted, args.trace));
    if let Some(target) = &args.pressure {
        let node = targets::one(&scenario.cluster, "--pressure", target)?;
        scenario.pressure = Some(Pressure::on(&scenario.cluster, node, args.resource(), usage.as_ref()));
    }
    if args.rollout {
        scenario.roll_out();
    }
    args.play(&mut scenario)?;
    if let Some(workload) = scenario.past_limit().map(|pending| pending.workload()) {
        let message = format!("{workload} takes the simulation past podfit's limit of {} pods", limits::PODS);
        let error = InputError::at(workload.scale_span(), message);
        return Err(Failure::at(&error.help("lower the count, or simulate a part of the input"), &project.sources));
    }
    console.print(|out, style| match args.format {
        Format::Json => json::write(out, &SimulationReport::of(&scenario, &left_out)),
        Format::Human => {
            let mut page = Page::new(&project, style);
            human::draw(&mut page, &scenario, &left_out);
            page.write(out)
        }
    })?;
    Ok(Status::failed_if(scenario.has_failed() || left_out.has_broken_input()))
}
