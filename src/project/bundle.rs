//! Which objects reach one cluster together.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::nodes::{Declared, Files};
use super::{Group, Project, Standing, Unit};
use crate::config::{Config, Settings};
use crate::inventory::{Builder, Inventory};
use crate::manifest::{Body, Identity, Object};
use crate::source::{FileId, InputError, Sources};
use crate::words;

#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub object: &'a Object,
    pub standing: Standing,
}

/// All that the model and the rules see of the input.
#[derive(Debug)]
pub struct Bundle<'a> {
    /// None for the plain files.
    pub name: Option<&'a str>,
    /// In order of path and position.
    pub members: Vec<Member<'a>>,
    pub inventory: &'a Inventory,
    /// Whether what is not here does not exist.
    pub is_complete: bool,
    pub settings: &'a Settings,
    pub sources: &'a Sources,
}

/// Sorts the units into groups, and adds to them the state that came with the inventories.
pub(super) fn group(
    units: &mut Vec<Unit>,
    declared: Declared,
    sources: &Sources,
    config: &Config,
    notes: &mut Vec<String>,
) -> Result<Vec<Group>, InputError> {
    let clusters = &config.settings.clusters;
    let mut members = vec![Vec::new(); clusters.len()];
    let (mut plain, mut context) = (Vec::new(), Vec::new());
    for (index, unit) in units.iter().enumerate() {
        let path = if clusters.is_empty() { String::new() } else { config.relative(&sources[unit.file].path) };
        let mut homes =
            clusters.iter().zip(&mut members).filter(|(cluster, _)| cluster.files.matches(&path)).peekable();
        match (homes.peek(), unit.standing) {
            (Some(_), _) => homes.for_each(|(_, members)| members.push(index)),
            (None, Standing::Checked) => plain.push(index),
            (None, _) => context.push(index),
        }
    }
    let everywhere = [plain.as_slice(), &context].concat();
    let mut adopt = |Files { builder, state, .. }: Files| {
        let first = units.len();
        units.extend(state);
        (builder, first..units.len())
    };
    let common = adopt(declared.common);
    let own: Vec<_> = declared.clusters.into_iter().map(|files| files.map(&mut adopt)).collect();
    let mut groups = Vec::new();
    for ((cluster, members), own) in clusters.iter().zip(members).zip(own) {
        let with_nodes = if own.is_some() { members.clone() } else { [members.as_slice(), &everywhere].concat() };
        let (builder, state) = own.unwrap_or_else(|| common.clone());
        let inventory = inventory(builder, with_nodes.iter().map(|&index| &units[index]), notes)?;
        let units = members.into_iter().chain(context.iter().copied()).chain(state).collect();
        groups.push(Group { name: Some(cluster.name.clone()), units, inventory });
    }
    if !plain.is_empty() || groups.is_empty() {
        let inventory = inventory(common.0, everywhere.iter().map(|&index| &units[index]), notes)?;
        groups.push(Group { name: None, units: everywhere.into_iter().chain(common.1).collect(), inventory });
    }
    groups.iter_mut().for_each(|group| group.units.sort_unstable());
    Ok(groups)
}

/// Adds the Nodes among the inputs. Of those of one name in different files, the first is used.
fn inventory<'a>(
    mut builder: Builder,
    units: impl Iterator<Item = &'a Unit>,
    notes: &mut Vec<String>,
) -> Result<Arc<Inventory>, InputError> {
    let mut homes: FxHashMap<&str, FileId> = FxHashMap::default();
    let mut repeated = std::collections::BTreeSet::new();
    for node in units.flat_map(|unit| &unit.manifest.objects).filter_map(Object::node) {
        let name = node.meta.id.name.as_str();
        if node.meta.fatal_problem().is_some() || (node.capacity.is_empty() && node.allocatable.is_empty()) {
            continue;
        } else if *homes.entry(name).or_insert(node.meta.file()) == node.meta.file() {
            builder.add_node(node);
        } else {
            repeated.insert(name);
        }
    }
    if !repeated.is_empty() {
        let names = words::quoted_list(repeated);
        notes.push(format!("more than one file defines the Node {names}; the first by path is used"));
    }
    Ok(Arc::new(builder.finish()?))
}

impl Project {
    pub fn bundles(&self) -> Vec<Bundle<'_>> {
        let shared = if self.groups.len() > 1 { self.agreed_classes() } else { Vec::new() };
        self.groups.iter().map(|group| self.bundle(group, &shared)).collect()
    }

    /// What `simulate` and `nodes` work on: the cluster of that name, or else all the input.
    pub fn single_bundle(&self, cluster: Option<&str>) -> Result<Bundle<'_>, InputError> {
        let mut bundles = self.bundles();
        let names: Vec<_> = bundles.iter().filter_map(|bundle| bundle.name).collect();
        let choices = format!("choose one with `--cluster`: {}", names.join(", "));
        match cluster {
            Some(name) => bundles.into_iter().find(|bundle| bundle.name == Some(name)).ok_or_else(|| {
                let help = if names.is_empty() { "podfit.yaml has no `clusters:`".to_owned() } else { choices };
                InputError::new(format!("no cluster is named `{name}`")).help(help)
            }),
            None => {
                let has_input = |bundle: &Bundle<'_>| bundle.members.iter().any(|m| m.standing == Standing::Checked);
                if bundles.iter().any(has_input) {
                    bundles.retain(has_input);
                }
                let only = bundles.pop().filter(|_| bundles.is_empty());
                only.ok_or_else(|| InputError::new("the input is for more than one cluster").help(choices))
            }
        }
    }

    fn bundle<'a>(&'a self, group: &'a Group, shared: &[&'a Object]) -> Bundle<'a> {
        let units = group.units.iter().map(|&index| &self.units[index]);
        let mut members: Vec<_> = units
            .flat_map(|unit| unit.manifest.objects.iter().map(|object| Member { object, standing: unit.standing }))
            .collect();
        for &object in shared {
            if members.iter().all(|member| member.object.meta.id != object.meta.id) {
                members.push(Member { object, standing: Standing::Context });
            }
        }
        Bundle {
            name: group.name.as_deref(),
            members,
            inventory: &group.inventory,
            is_complete: self.is_complete,
            settings: &self.config.settings,
            sources: &self.sources,
        }
    }

    /// The PriorityClasses and RuntimeClasses on which all definitions agree.
    fn agreed_classes(&self) -> Vec<&Object> {
        let mut classes: BTreeMap<&Identity, Option<&Object>> = BTreeMap::new();
        for object in self.units.iter().flat_map(|unit| &unit.manifest.objects) {
            if matches!(object.body, Body::PriorityClass(_) | Body::RuntimeClass(_)) {
                let agreed = classes.entry(&object.meta.id).or_insert(Some(object));
                *agreed = agreed.filter(|first| match (&first.body, &object.body) {
                    (Body::PriorityClass(a), Body::PriorityClass(b)) => a == b,
                    (Body::RuntimeClass(a), Body::RuntimeClass(b)) => a == b,
                    _ => false,
                });
            }
        }
        classes.into_values().flatten().collect()
    }
}
