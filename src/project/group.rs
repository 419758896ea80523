//! Sorts the units by the cluster that they reach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::nodes::{Declared, Files};
use super::{InputRole, RunningPods, Target, Unit, discover};
use crate::config::{Cluster, Config};
use crate::inventory::Inventory;
use crate::source::{FileId, InputError, Provenance, Sources, Span};
use crate::words;

/// The units and the nodes of one bundle.
#[derive(Debug)]
pub(super) struct Group {
    /// None for the plain files.
    pub name: Option<String>,
    /// Whether it is an entry of `clusters:`, or a cluster that Flux or Argo CD implies.
    pub is_cluster: bool,
    pub is_sample: bool,
    /// Indices of the project's units, in order.
    pub units: Vec<usize>,
    pub nodes: Arc<Nodes>,
    /// Empty unless it is applied as a change.
    pub running: FxHashMap<Span, RunningPods>,
}

#[derive(Debug)]
pub(super) struct Nodes {
    pub inventory: Inventory,
    /// The files that describe them.
    pub files: Vec<FileId>,
    /// Whether they are all among the files that a walk found, so that nobody said that they are the cluster.
    pub are_guessed: bool,
}

/// Also adds to `units` the state that came with the inventories.
pub(super) fn sort(
    units: &mut Vec<Unit>,
    declared: Declared,
    sources: &Sources,
    config: &Config,
    notes: &mut Vec<String>,
) -> Result<Vec<Group>, InputError> {
    let clusters = &config.settings.clusters;
    let mut members: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    let (mut outside, mut context) = (Vec::new(), Vec::new());
    // By name, and then by the unit if it is rendered, since each rendered text is a bundle of its own.
    let mut loose: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, unit @ Unit { target, .. }) in units.iter().enumerate() {
        let homes = homes(unit, sources, config);
        homes.iter().for_each(|&home| members.entry(home.to_owned()).or_default().push(index));
        if homes.is_empty() {
            if !target.is_sample {
                outside.push(index);
            }
            let root = unit.root_file();
            let rendered =
                (sources[root].provenance == Provenance::Rendered).then(|| (sources[root].path.clone(), root));
            match unit.role {
                InputRole::Checked => loose
                    .entry((rendered.is_none(), rendered, target.name.clone(), target.is_sample))
                    .or_default()
                    .push(index),
                InputRole::Running | InputRole::Context => context.push(index),
            }
        }
    }

    let mut adopt = |mut files: Files| {
        let first = units.len();
        units.append(&mut files.state);
        (files, first..units.len())
    };
    let (common, common_state) = adopt(declared.common);
    let own: Vec<_> = declared.clusters.into_iter().map(|files| files.map(&mut adopt)).collect();
    let mut finder = NodeFinder { units, repeated: BTreeSet::new() };
    let shared = finder.nodes(&common, &outside)?;

    let mut groups = Vec::new();
    let mut all = Vec::new();
    for (cluster, own) in clusters.iter().zip(own) {
        let members = members.remove(&cluster.name).unwrap_or_default();
        if members.is_empty() && matches_nothing(cluster, config) {
            notes.push(format!("the `files` of the cluster `{}` match no file", cluster.name));
        } else {
            notes.extend(missing_paths(cluster, config));
        }
        if cluster.flux.as_ref().is_some_and(|folder| !config.path(folder).is_dir()) {
            notes.push(format!("the `flux` of the cluster `{}` is no folder", cluster.name));
        }
        all.push((cluster.name.clone(), members, own));
    }
    // Such an entry has only its name to tie its nodes and its version to a cluster that Flux or Argo CD declares.
    for (cluster, _) in
        clusters.iter().zip(&all).filter(|(it, (_, own, _))| own.is_empty() && is_only_named(it, config))
    {
        let idle = format!("nothing in the input is for the cluster `{}`", cluster.name);
        if !members.is_empty() {
            notes.push(format!("{idle}; it declares {}", words::quoted_list(members.keys())));
        } else if cluster.kubernetes_version.is_some() {
            notes.push(format!("{idle}, so its version is not used"));
        }
    }
    // The clusters that only declarations name.
    all.extend(members.into_iter().map(|(name, members)| (name, members, None)));
    for (name, members, own) in all {
        let is_sample = !members.is_empty()
            && members.iter().all(|&index| units[index].target.is_sample && units[index].target.declaration.is_some());
        let (nodes, state) = match own {
            Some((files, state)) => (finder.nodes(&files, &members)?, state),
            None if finder.has_node_in(&members) => {
                (finder.nodes(&common, &[members.as_slice(), &outside].concat())?, common_state.clone())
            }
            None => (Arc::clone(&shared), common_state.clone()),
        };
        let units = members.into_iter().chain(context.iter().copied()).chain(state).collect();
        groups.push(Group {
            name: Some(name),
            is_cluster: true,
            is_sample,
            units,
            nodes,
            running: FxHashMap::default(),
        });
    }
    if loose.is_empty() && groups.is_empty() {
        loose.insert(Default::default(), Vec::new());
    }
    for ((.., name, is_sample), own) in loose {
        // A sample with Nodes of its own is a small cluster by itself.
        let nodes = if is_sample && finder.has_node_in(&own) {
            finder.nodes(&Files::default(), &own)?
        } else {
            Arc::clone(&shared)
        };
        let units = own.into_iter().chain(context.iter().copied()).chain(common_state.clone()).collect();
        groups.push(Group { name, is_cluster: false, is_sample, units, nodes, running: FxHashMap::default() });
    }
    groups.iter_mut().for_each(|group| group.units.sort_unstable());
    let inventory_notes: BTreeSet<_> = groups.iter().flat_map(|group| &group.nodes.inventory.notes).collect();
    notes.extend(inventory_notes.into_iter().cloned());
    if !finder.repeated.is_empty() {
        let names = words::quoted_list(finder.repeated);
        notes.push(format!("more than one file defines the Node {names}; the first by path is used"));
    }
    Ok(groups)
}

/// The clusters that a text is applied to. A release goes where it says, or else where its values files do.
pub(super) fn homes<'a>(unit: &'a Unit, sources: &Sources, config: &'a Config) -> Vec<&'a str> {
    homes_of(&unit.target, unit.root_file(), sources, config)
}

/// `root` is the file that no declaration led to, and from which the target comes.
pub(super) fn homes_of<'a>(target: &'a Target, root: FileId, sources: &Sources, config: &'a Config) -> Vec<&'a str> {
    let clusters = &config.settings.clusters;
    if target.cluster.is_some() || clusters.is_empty() {
        return Vec::from_iter(target.cluster.as_deref());
    }
    let matching = |file: FileId| {
        config.clusters_listing(&sources[file].path).into_iter().map(|it| it.name.as_str()).collect::<Vec<_>>()
    };
    let values = target.root().values().iter().rev().copied();
    values.chain([root]).map(matching).find(|homes| !homes.is_empty()).unwrap_or_default()
}

/// It is no mistake that a cluster's files are outside the paths of one run, so the disk is asked.
fn matches_nothing(cluster: &Cluster, config: &Config) -> bool {
    !cluster.files.is_empty()
        && config.settings.charts.iter().all(|release| release.cluster.as_ref() != Some(&cluster.name))
        && !discover::matches_any_file(&cluster.files, config)
}

fn is_only_named(cluster: &Cluster, config: &Config) -> bool {
    let has_chart = config.settings.charts.iter().any(|release| release.cluster.as_ref() == Some(&cluster.name));
    cluster.files.is_empty() && cluster.flux.is_none() && !has_chart
}

/// A folder that was renamed would otherwise leave its cluster, and the check of its fit, without a word.
fn missing_paths(cluster: &Cluster, config: &Config) -> Option<String> {
    let missing = cluster.files.roots().filter(|root| !config.path(root).exists());
    let missing = words::quoted_list(missing.map(|root| root.display().to_string()));
    (!missing.is_empty())
        .then(|| format!("the `files` of the cluster `{}` name {missing}, where nothing is", cluster.name))
}

/// The Nodes among the inputs.
struct NodeFinder<'a> {
    units: &'a [Unit],
    /// Those that several files define. The first is used.
    repeated: BTreeSet<&'a str>,
}

impl NodeFinder<'_> {
    fn has_node_in(&self, units: &[usize]) -> bool {
        units.iter().flat_map(|&index| &self.units[index].manifest.objects).any(|object| object.node().is_some())
    }

    fn nodes(&mut self, declared: &Files, units: &[usize]) -> Result<Arc<Nodes>, InputError> {
        let (all, mut builder, mut files) = (self.units, declared.builder.clone(), declared.files.clone());
        let mut are_guessed = files.is_empty();
        let mut homes: FxHashMap<&str, FileId> = FxHashMap::default();
        let objects =
            units.iter().flat_map(|&index| all[index].manifest.objects.iter().map(move |object| (&all[index], object)));
        for (unit, node) in objects.filter_map(|(unit, object)| Some((unit, object.node()?))) {
            let name = node.meta.id.name.as_str();
            if node.meta.fatal_problem().is_some() || (node.capacity.is_empty() && node.allocatable.is_empty()) {
                continue;
            } else if *homes.entry(name).or_insert(node.meta.file()) == node.meta.file() {
                builder.add_node(node);
                files.push(unit.file);
                are_guessed &= unit.is_walked();
            } else {
                self.repeated.insert(name);
            }
        }
        files.dedup();
        Ok(Arc::new(Nodes { inventory: builder.finish()?, files, are_guessed }))
    }
}
