//! Which objects reach one cluster together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::argo::IgnoredReplicas;
use super::{Blame, Group, InputRole, Item, NotChecked, Project, Reason, RunningPods, Target, Unit};
use crate::config::Settings;
use crate::features::Features;
use crate::inventory::Inventory;
use crate::manifest::{Body, Identity, Meta, Object};
use crate::source::{FileId, InputError, Sources};
use crate::words;

#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub object: &'a Object,
    pub role: InputRole,
}

/// All that the model and the rules see of the input.
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    /// None for the plain files.
    pub name: Option<&'a str>,
    /// In order of path and position.
    pub members: Vec<Member<'a>>,
    pub inventory: &'a Inventory,
    pub features: Features,
    /// Whether what is not here does not exist.
    pub is_complete: bool,
    pub settings: &'a Settings,
    pub sources: &'a Sources,
    /// The files that describe the nodes.
    pub node_files: &'a [FileId],
    /// Whether it is an example or test data.
    pub is_sample: bool,
    /// Whether a release anywhere in the input was not checked. It may install what this bundle relies on.
    pub has_unchecked_release: bool,
    /// Whether a part of this bundle was not read, and may hold pods of any namespace.
    is_partial: bool,
    /// The namespaces of its objects whose pods are not known.
    with_unknown_pods: FxHashSet<&'a str>,
    project: &'a Project,
    group: &'a Group,
    /// The files that a walk found, and that no cluster of the config lists.
    walked: Arc<FxHashSet<FileId>>,
    ignored_replicas: Arc<OnceLock<IgnoredReplicas>>,
}

impl<'a> Bundle<'a> {
    /// Its name, if it is a whole cluster.
    pub fn cluster(&self) -> Option<&'a str> {
        if self.group.is_cluster { self.name } else { None }
    }

    /// Whether it is complete, and no release that was not checked may add to it.
    pub fn shows_every_object(&self) -> bool {
        self.is_complete && !self.has_unchecked_release
    }

    /// How long a node is silent before it is tainted.
    pub fn grace_seconds(&self) -> u64 {
        self.settings.node_failure.grace_seconds.unwrap_or(self.features.node_monitor_grace_seconds()).into()
    }

    /// Its texts, each with the target that gave it.
    pub fn targets(&self) -> impl Iterator<Item = (FileId, &'a Target)> {
        self.group.units.iter().map(|&index| &self.project.units[index]).map(|unit| (unit.file, &unit.target))
    }

    pub fn project(&self) -> &'a Project {
        self.project
    }

    /// What a workload had running, if the bundle is applied as a change and the workload is not new.
    pub fn running_pods(&self, workload: &Meta) -> Option<&'a RunningPods> {
        self.group.running.get(&workload.span)
    }

    /// Whether something that was not checked may add pods to this bundle, in that namespace.
    pub fn may_lack_pods_in(&self, namespace: &str) -> bool {
        self.is_partial || self.with_unknown_pods.contains(namespace)
    }

    /// Whether the text is that of a release which was rendered without some of its values.
    pub fn lacks_values(&self, file: FileId) -> bool {
        self.project.declared_texts.get(&file).is_some_and(|target| target.lacks_values)
    }

    /// Whether Argo CD is told to ignore a difference in the workload's `replicas`.
    pub fn ignores_replicas_of(&self, workload: &Meta) -> bool {
        self.ignored_replicas.get_or_init(|| IgnoredReplicas::of(&self.project.units, self.sources)).covers(workload)
    }

    /// Whether nobody said that what `other` holds is applied along with `own`: a walk found it in another folder.
    pub fn is_guessed(&self, own: FileId, other: FileId) -> bool {
        !self.project.is_complete
            && self.walked.contains(&other)
            && self.sources[own].folder() != self.sources[other].folder()
    }

    /// Whether it is a guess that what `own` holds runs on these nodes.
    pub fn are_nodes_guessed(&self, own: FileId) -> bool {
        self.group.nodes.are_guessed
            && !self.node_files.is_empty()
            && self.node_files.iter().all(|&file| self.is_guessed(own, file))
    }
}

/// What all the bundles of a project have in common.
struct Shared<'a> {
    classes: Vec<&'a Object>,
    has_unchecked_release: bool,
    /// Whether a template of another tool holds a workload.
    has_template: bool,
    /// The names of the charts that lack a dependency.
    partial_charts: FxHashSet<&'a str>,
    walked: Arc<FxHashSet<FileId>>,
    ignored_replicas: Arc<OnceLock<IgnoredReplicas>>,
}

impl Project {
    pub fn bundles(&self) -> Vec<Bundle<'_>> {
        let shared = self.shared();
        let groups = self.chosen_group.map_or(&self.groups[..], |chosen| &self.groups[chosen..=chosen]);
        groups.iter().map(|group| self.bundle(group, &group.units, &shared)).collect()
    }

    /// Leaves only the bundle of that name to be reported on. A broken file that is in no cluster may be meant for it.
    pub fn choose_cluster(&mut self, name: &str) -> Result<(), InputError> {
        let chosen = self.group_named(name)?;
        let mut others = FxHashSet::default();
        for group in &self.groups {
            for index in group.units.iter().filter(|index| self.groups[chosen].units.binary_search(index).is_err()) {
                let unit = &mut self.units[*index];
                if unit.role == InputRole::Checked && (group.name.is_some() || unit.manifest.errors.is_empty()) {
                    unit.role = InputRole::Context;
                    others.insert(unit.file);
                }
            }
        }
        self.not_checked.retain(|skipped| !others.contains(&skipped.span.file));
        self.chosen_group = Some(chosen);
        Ok(())
    }

    /// What `simulate` and `nodes` work on: the bundle that was chosen, or else all the input.
    pub fn single_bundle(&self) -> Result<Bundle<'_>, InputError> {
        let chosen = match self.chosen_group {
            Some(index) => vec![&self.groups[index]],
            None => self.groups_together()?,
        };
        let units: BTreeSet<_> = chosen.iter().flat_map(|group| &group.units).collect();
        // Clusters come first, so one that is among them gives the nodes.
        Ok(self.bundle(chosen[0], units, &self.shared()))
    }

    fn group_named(&self, name: &str) -> Result<usize, InputError> {
        let bare = name.trim_start_matches("./").trim_end_matches('/');
        let is_named = |group: &Group| group.name.as_deref().is_some_and(|own| own == name || own == bare);
        self.groups.iter().position(is_named).ok_or_else(|| {
            let mut seen = FxHashSet::default();
            let names: Vec<_> =
                self.groups.iter().filter_map(|it| it.name.as_deref()).filter(|&it| seen.insert(it)).collect();
            let help = match names.as_slice() {
                [] => "podfit.yaml has no `clusters:`".to_owned(),
                _ => format!("choose one with `--cluster`: {}", names.join(", ")),
            };
            InputError::new(format!("no cluster is named `{name}`")).help(help)
        })
    }

    /// At least one group: all that have something to check and are no samples, unless some of them exclude one another.
    fn groups_together(&self) -> Result<Vec<&Group>, InputError> {
        let mut groups: Vec<_> = self.groups.iter().filter(|group| self.checked_in(group).next().is_some()).collect();
        if groups.iter().any(|group| !group.is_sample) {
            groups.retain(|group| !group.is_sample);
        } else if groups.is_empty() {
            groups.extend(&self.groups);
        }
        let rivals = self.rivals(&groups);
        if rivals.is_empty() {
            return Ok(groups);
        }
        let names = rivals.iter().map(|&index| groups[index].name.as_deref().unwrap_or("the plain files"));
        let message = format!(
            "the input is for more than one cluster: {} are alternatives of each other",
            words::count(rivals.len(), "bundle")
        );
        let help =
            format!("name the paths of one, or choose it with `--cluster`: {}", names.collect::<Vec<_>>().join(", "));
        Err(InputError::new(message).help(help))
    }

    /// Which of `groups` are different clusters, or hold the same workload, though an overlay may have renamed it.
    fn rivals(&self, groups: &[&Group]) -> BTreeSet<usize> {
        let mut rivals = BTreeSet::new();
        if groups.len() == 1 {
            return rivals;
        }
        let clusters: Vec<_> = (0..groups.len()).filter(|&index| groups[index].is_cluster).collect();
        if clusters.len() > 1 {
            rivals.extend(clusters);
        }
        let mut blame = Blame::new(self);
        let (mut by_name, mut by_place) = (FxHashMap::default(), FxHashMap::default());
        for (index, group) in groups.iter().enumerate() {
            for workload in self.checked_in(group).flat_map(|unit| &unit.manifest.objects).filter_map(Object::workload)
            {
                let meta = workload.meta;
                let named = if meta.is_generated { index } else { *by_name.entry(&meta.id).or_insert(index) };
                let written = *by_place.entry(blame.locate(meta.span)).or_insert(index);
                for first in [named, written].into_iter().filter(|&first| first != index) {
                    rivals.extend([first, index]);
                }
            }
        }
        rivals
    }

    fn checked_in<'a>(&'a self, group: &'a Group) -> impl Iterator<Item = &'a Unit> {
        group.units.iter().map(|&index| &self.units[index]).filter(|unit| unit.role == InputRole::Checked)
    }

    fn bundle<'a>(
        &'a self,
        group: &'a Group,
        units: impl IntoIterator<Item = &'a usize>,
        shared: &Shared<'a>,
    ) -> Bundle<'a> {
        let (mut members, classes) = (Vec::new(), &shared.classes);
        let mut is_partial =
            (group.is_cluster && shared.has_unchecked_release) || (group.name.is_none() && shared.has_template);
        for &index in units {
            members.extend(self.members_of(index));
            let unit = &self.units[index];
            is_partial |= !unit.manifest.errors.is_empty()
                || unit.target.name.as_deref().is_some_and(|name| shared.partial_charts.contains(name));
        }
        self.excuse_context(&mut members);
        if !classes.is_empty() {
            let own: FxHashSet<_> = members.iter().filter(|m| is_class(m.object)).map(|m| &m.object.meta.id).collect();
            let others = classes.iter().filter(|class| !own.contains(&class.meta.id));
            members.extend(others.map(|&object| Member { object, role: InputRole::Context }));
        }
        let objects = members.iter().map(|member| member.object);
        let unknown = objects.filter(|object| matches!(object.body, Body::UnknownWorkload | Body::Malformed));
        is_partial |= unknown.clone().any(is_release);
        let with_unknown_pods = unknown.map(|object| object.meta.id.namespace.as_str()).collect();
        Bundle {
            name: group.name.as_deref(),
            members,
            inventory: &group.nodes.inventory,
            features: self.features_of(group),
            is_complete: self.is_complete,
            settings: &self.config.settings,
            sources: &self.sources,
            node_files: &group.nodes.files,
            is_sample: group.is_sample,
            has_unchecked_release: shared.has_unchecked_release,
            is_partial,
            with_unknown_pods,
            project: self,
            group,
            walked: Arc::clone(&shared.walked),
            ignored_replicas: Arc::clone(&shared.ignored_replicas),
        }
    }

    /// What a `context` file defines is not reported on, even when a checked kustomization includes it.
    fn excuse_context(&self, members: &mut [Member<'_>]) {
        let context = &self.config.settings.context;
        if context.is_empty() || self.origins.is_empty() {
            return;
        }
        let mut blame = Blame::new(self);
        for member in members.iter_mut().filter(|member| self.origins.contains_key(&member.object.meta.file())) {
            let home = &self.sources[blame.locate(member.object.meta.span).file()];
            if context.matches(&self.config.relative(&home.path)) {
                member.role = InputRole::Context;
            }
        }
    }

    fn shared(&self) -> Shared<'_> {
        let indices = |is_wanted: fn(&Group) -> bool| -> BTreeSet<usize> {
            self.groups.iter().filter(|group| is_wanted(group)).flat_map(|group| group.units.iter().copied()).collect()
        };
        let deployed = indices(|group| !group.is_sample);
        let objects = || deployed.iter().flat_map(|&index| &self.units[index].manifest.objects);
        let partial = self.not_checked.iter().filter(|skipped| matches!(skipped.reason, Reason::NeedsDownload { .. }));
        let loose = indices(|group| !group.is_cluster).into_iter().map(|index| &self.units[index]);
        Shared {
            classes: if self.groups.len() == 1 { Vec::new() } else { agreed_classes(objects()) },
            has_unchecked_release: self.not_checked.iter().any(NotChecked::hides_manifests)
                || objects().any(|object| is_release(object) && !self.followed.contains(&object.meta.span)),
            has_template: self.not_checked.iter().any(|skipped| matches!(skipped.item, Item::Template)),
            ignored_replicas: Arc::default(),
            partial_charts: partial.map(|skipped| skipped.name.as_str()).collect(),
            walked: Arc::new(loose.filter(|unit| unit.is_walked()).map(|unit| unit.file).collect()),
        }
    }
}

/// The classes on which all definitions agree.
fn agreed_classes<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<&'a Object> {
    let mut classes: BTreeMap<&Identity, Option<&Object>> = BTreeMap::new();
    for object in objects {
        if is_class(object) {
            let agreed = classes.entry(&object.meta.id).or_insert(Some(object));
            *agreed = agreed.filter(|first| match (&first.body, &object.body) {
                (Body::PriorityClass(a), Body::PriorityClass(b)) => a == b,
                (Body::RuntimeClass(a), Body::RuntimeClass(b)) => a == b,
                (Body::DeviceClass(a), Body::DeviceClass(b)) => a == b,
                (Body::StorageClass(a), Body::StorageClass(b)) => a == b,
                _ => false,
            });
        }
    }
    classes.into_values().flatten().collect()
}

fn is_release(object: &Object) -> bool {
    NotChecked::object(object).is_some_and(|skipped| skipped.hides_manifests())
}

fn is_class(object: &Object) -> bool {
    matches!(object.body, Body::PriorityClass(_) | Body::RuntimeClass(_) | Body::DeviceClass(_) | Body::StorageClass(_))
}
