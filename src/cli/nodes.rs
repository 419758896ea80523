//! `podfit nodes`.

use super::input::{self, Format};
use super::{Console, Result, Status};
use crate::admission::World;
use crate::model::Model;
use crate::project::{Bundle, Project};
use crate::report::nodes::human;
use crate::report::nodes::json::NodesReport;
use crate::report::{Page, json};
use crate::source::InputError;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: input::Args,
    /// The entry of `clusters:` to show.
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    cluster: Option<String>,
    /// How to print the nodes.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: &Args, console: &Console) -> Result {
    let project = args.input.load()?;
    input::note_gaps(&project, console);
    let bundle = bundle(&project, args.cluster.as_deref(), console)?;
    demand_inventory(&bundle)?;
    let world = World::admit(&bundle);
    let model = Model::new(&world);
    console.print(|out, style| match args.format {
        Format::Json => json::write(out, &NodesReport::of(&model)),
        Format::Human => {
            let mut page = Page::new(&project, style);
            human::draw(&mut page, &model);
            page.write(out)
        }
    })?;
    Ok(Status::Passed)
}

/// Overlays that cannot be applied together still share their nodes.
fn bundle<'a>(project: &'a Project, cluster: Option<&str>, console: &Console) -> Result<Bundle<'a>> {
    project.single_bundle(cluster).or_else(|error| {
        let is_one_inventory = cluster.is_none() && project.config.settings.clusters.is_empty();
        let mut bundle = project.bundles().pop().filter(|_| is_one_inventory).ok_or(error)?;
        bundle.members.clear();
        console.note("DaemonSets are not counted, since the input holds alternatives; name the path of one");
        Ok(bundle)
    })
}

pub(super) fn demand_inventory(bundle: &Bundle<'_>) -> Result<()> {
    const HOW: &str = "run `kubectl get nodes -o yaml > nodes.yaml` and pass `--inventory nodes.yaml`,\n\
        or describe the nodes in podfit.yaml:\n  \
        pools: [{name: general, count: 3, allocatable: {cpu: 4, memory: 16Gi}}]";
    if !bundle.inventory.is_empty() {
        return Ok(());
    }
    Err(match bundle.inventory.pools.as_slice() {
        [] => InputError::new("there is no inventory of nodes").help(HOW),
        _ => InputError::new("no pool of the inventory has a node or can add one").help("raise a pool's `count`"),
    }
    .into())
}
