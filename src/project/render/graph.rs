//! How kustomizations include one another, and which of them are built.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::kustomization::{Kustomization, Obstacle, Part};
use crate::project::{Reason, Remotes};
use crate::source::{FileId, Sources, Span};

/// Every kustomization that was found or is included, by its file.
#[derive(Debug, Default)]
pub struct Graph(BTreeMap<FileId, Kustomization>);

impl Graph {
    pub fn read(files: Vec<FileId>, sources: &mut Sources, remotes: &Remotes) -> Self {
        let mut graph = Self::default();
        graph.add(files, sources, remotes);
        graph
    }

    /// Reads these kustomizations and all that they include, unless they are known.
    pub fn add(&mut self, mut unread: Vec<FileId>, sources: &mut Sources, remotes: &Remotes) {
        let mut added = Vec::new();
        while let Some(file) = unread.pop() {
            if self.get(file).is_none()
                && let Some(kustomization) = Kustomization::read(file, sources, remotes)
            {
                unread.extend(includes(&kustomization));
                self.0.insert(file, kustomization);
                added.push(file);
            }
        }
        let added = added.iter().filter_map(|file| self.0.get_key_value(file));
        let configured = added.filter(|(_, kustomization)| !kustomization.configured_by.is_empty());
        let configurations = |(&file, kustomization): (&FileId, &Kustomization)| {
            let reached = self.reach(kustomization.configured_by.iter().copied());
            (
                file,
                reached
                    .iter()
                    .filter_map(|&file| self.get(file))
                    .flat_map(Kustomization::resources)
                    .collect::<Vec<_>>(),
            )
        };
        for (file, configurations) in configured.map(configurations).collect::<Vec<_>>() {
            let Some(kustomization) = self.0.get_mut(&file) else { continue };
            configurations
                .iter()
                .for_each(|&configuration| kustomization.add_plugins(configuration, file, sources, remotes));
            kustomization.settings.extend(configurations);
        }
    }

    pub fn get(&self, file: FileId) -> Option<&Kustomization> {
        self.0.get(&file)
    }

    pub fn get_mut(&mut self, file: FileId) -> Option<&mut Kustomization> {
        self.0.get_mut(&file)
    }

    pub fn all(&self) -> impl Iterator<Item = (FileId, &Kustomization)> {
        self.0.iter().map(|(&file, kustomization)| (file, kustomization))
    }

    /// The kustomizations to build: those that no other includes, and one of each cycle, which Kustomize will refuse.
    pub fn roots(&self, found: &[FileId]) -> Vec<FileId> {
        let reached = self.reach(found.iter().copied());
        let included: BTreeSet<_> = reached.iter().filter_map(|&file| self.get(file)).flat_map(includes).collect();
        let mut tops: Vec<_> = found.iter().copied().filter(|file| !included.contains(file)).collect();
        let mut covered = self.reach(tops.iter().copied());
        for &file in found {
            let is_in_cycle = |own| self.reach(includes(own)).contains(&file);
            if !covered.contains(&file) && self.get(file).is_some_and(is_in_cycle) {
                tops.push(file);
                covered.extend(self.reach([file]));
            }
        }
        // If a kustomization cannot be built, those that it includes are, so that their own patches still apply.
        let is_blocked = |&file: &FileId| self.obstacle(file).is_some() || self.remote_file(file).is_some();
        let blocked = reached.iter().copied().filter(is_blocked);
        let parts: BTreeSet<_> = blocked.filter_map(|file| self.get(file)).flat_map(bases).collect();
        let buildable: Vec<_> = tops.iter().chain(&parts).copied().filter(|file| !is_blocked(file)).collect();
        let inner = self.reach(buildable.iter().filter_map(|&file| self.get(file)).flat_map(includes));
        tops.extend(buildable.into_iter().filter(|file| parts.contains(file) && !inner.contains(file)));
        tops.retain(|&file| self.get(file).is_some_and(|kustomization| !kustomization.is_component));
        tops
    }

    /// What keeps a root from being built without the network or a plugin.
    pub fn obstacle(&self, root: FileId) -> Option<&Reason> {
        self.reach([root]).into_iter().find_map(|file| self.get(file)?.obstacle.as_ref())
    }

    /// The first of the single files that a root lists by URL. A copy of it can be built without those.
    pub(super) fn remote_file(&self, root: FileId) -> Option<Obstacle> {
        self.reach([root])
            .into_iter()
            .find_map(|file| self.get(file)?.remote_files.first().cloned())
            .map(Obstacle::Remote)
    }

    /// Whether Kustomize would download something for a root as it stands.
    pub(super) fn needs_copy(&self, root: FileId) -> bool {
        let mut reached = self.reach([root]).into_iter().filter_map(|file| self.get(file));
        reached.any(|own| !own.charts.is_empty() || !own.remote_bases.is_empty() || !own.remote_files.is_empty())
    }

    /// Where a root, or a kustomization that it includes, lists the remote base that holds `path`.
    pub fn remote_base_with(&self, root: FileId, path: &Path) -> Option<Span> {
        let mut bases =
            self.reach([root]).into_iter().filter_map(|file| self.get(file)).flat_map(|own| &own.remote_bases);
        bases.find(|(_, folder)| path.starts_with(folder)).map(|(span, _)| *span)
    }

    /// Every file that building a root reads.
    pub fn consumed(&self, root: FileId) -> Vec<FileId> {
        let reached = self.reach([root]).into_iter().filter_map(|file| self.get(file));
        reached.flat_map(|own| own.resources().chain(own.patches.iter().map(|patch| patch.text))).collect()
    }

    /// As [`consumed`](Self::consumed), with the kustomizations themselves and the files of their generators.
    pub fn files_read(&self, root: FileId) -> Vec<FileId> {
        let reached = self.reach([root]);
        let settings = reached.iter().filter_map(|&file| self.get(file)).flat_map(|own| &own.settings);
        settings.chain(&reached).copied().chain(self.consumed(root)).collect()
    }

    /// These kustomizations and all that they include.
    pub fn reach(&self, from: impl IntoIterator<Item = FileId>) -> BTreeSet<FileId> {
        let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(from));
        while let Some(file) = next.pop() {
            if reached.insert(file) {
                next.extend(self.get(file).into_iter().flat_map(includes));
            }
        }
        reached
    }
}

fn includes(kustomization: &Kustomization) -> impl Iterator<Item = FileId> {
    bases(kustomization).chain(kustomization.configured_by.iter().copied())
}

fn bases(kustomization: &Kustomization) -> impl Iterator<Item = FileId> {
    let included = |part: &Part| if let Part::Kustomization(file) = *part { Some(file) } else { None };
    kustomization.parts.iter().filter_map(included)
}
