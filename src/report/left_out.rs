//! What `simulate`, `size`, `pods` and `nodes` lack of their input. They report no findings, so they also name here
//! what `check` reports as one.

use std::collections::BTreeSet;

use super::not_checked::{self, Entry};
use super::page::{Page, Tone};
use super::place::Place;
use crate::admission::{AdmittedBundle, Part};
use crate::manifest::{Body, Meta, Object};
use crate::project::{Blame, InputRole, Item, Location, Project, Reason};
use crate::source::FileId;
use crate::words;

pub struct LeftOut<'a> {
    project: &'a Project,
    entries: Vec<Entry<'a>>,
    notes: Vec<String>,
    /// A file for each thing that could not be read or rendered.
    broken: Vec<FileId>,
}

impl<'a> LeftOut<'a> {
    pub fn of(project: &'a Project) -> Self {
        let (entries, notes) =
            (not_checked::entries(project), [not_checked::sentences(project), project.notes.clone()].concat());
        let mut left_out = Self { project, entries, notes, broken: Vec::new() };
        left_out.add_files();
        left_out.add_documents();
        left_out
    }

    /// Those that [`not_checked::entries`] lacks: the files that may hold no workload, and all that is only context.
    fn add_files(&mut self) {
        let mut blame = Blame::new(self.project);
        for skipped in &self.project.not_checked {
            let is_broken =
                matches!(skipped.reason, Reason::RenderFailed(_) | Reason::Unreadable(_) | Reason::Unparsable { .. });
            if is_broken {
                self.broken.push(skipped.span.file);
            }
            if let Reason::RenderFailed(error) = &skipped.reason {
                self.notes.push(error.to_string());
            }
            let is_unlisted = match skipped.item {
                Item::Path => is_broken || matches!(skipped.reason, Reason::LinkedFolder),
                _ => skipped.role != InputRole::Checked,
            };
            if is_unlisted {
                let location = blame.locate(skipped.span);
                self.add(location, skipped.kind(), &skipped.name, skipped.reason.to_string());
            }
        }
    }

    fn add_documents(&mut self) {
        let (project, mut blame) = (self.project, Blame::new(self.project));
        for unit in &project.units {
            for error in &unit.manifest.errors {
                let (location, name) = (blame.locate(error.span), &project.sources[unit.file].name);
                let place = self.add(location, "document", name, error.message.to_string());
                self.notes.push(format!("{place}: a document is left out: {}", error.message));
                self.broken.push(unit.file);
            }
            // A workload with such a problem is not left out: the API server refuses it, and the report says so.
            for Object { meta, body } in unit.manifest.objects.iter().filter(|object| object.workload().is_none()) {
                let problem = match body {
                    Body::Malformed => meta.problems.first(),
                    _ => meta.fatal_problem(),
                };
                if let Some(problem) = problem {
                    self.add_object(blame.locate(problem.span), meta, &problem.message);
                    self.broken.push(unit.file);
                }
            }
        }
        for Object { meta, body } in project.checked_objects() {
            if matches!(body, Body::Partial | Body::Reference(_)) {
                self.add_object(blame.locate(meta.span), meta, "it is incomplete, as a patch is");
            }
        }
    }

    /// Adds the workloads that one simulation has no place for. `cluster` is the bundle that was asked for by name.
    pub fn in_simulation(mut self, admitted: &AdmittedBundle<'_>, cluster: Option<&str>) -> Self {
        let (project, mut blame) = (self.project, Blame::new(self.project));
        let is_second = |part, is_exported: bool| part == Part::Alternative && !is_exported;
        for workload in admitted.checked().filter(|one| is_second(one.part, one.written.is_exported)) {
            self.add_object(blame.locate(workload.meta.span), workload.meta, "another definition of it is applied");
        }
        let sizes = admitted.applied().filter_map(|workload| workload.pod.size.as_ref());
        let devices = words::quoted_list(BTreeSet::from_iter(sizes.flat_map(|size| &size.from_device_classes)));
        if !devices.is_empty() {
            self.notes.push(format!("a DeviceClass supplies {devices}, so any node is taken to have enough"));
        }
        match cluster {
            Some(name) => self.broken.retain(|&file| !is_of_another_cluster(project, file, name)),
            None if admitted.bundle.is_sample => {}
            None => self.add_samples(),
        }
        self
    }

    fn add_samples(&mut self) {
        let (bundles, mut blame, before) = (self.project.bundles(), Blame::new(self.project), self.entries.len());
        let members = bundles.iter().filter(|bundle| bundle.is_sample).flat_map(|bundle| &bundle.members);
        for workload in members.filter(|it| it.role == InputRole::Checked).filter_map(|it| it.object.workload()) {
            let Meta { id, span, .. } = workload.meta;
            self.add(blame.locate(*span), &id.kind, &id.name, "it is an example or a test".to_owned());
        }
        if self.entries.len() > before {
            let workloads = words::count(self.entries.len() - before, "workload");
            self.notes
                .push(format!("Not simulated ({workloads}): in examples and tests; name a folder to include it."));
        }
    }

    fn add_object(&mut self, location: Location, meta: &Meta, reason: &str) {
        let place = self.add(location, &meta.id.kind, &meta.id.name, reason.to_owned());
        self.notes.push(format!("{place}: {meta} is left out: {reason}"));
    }

    /// Returns the place, as `file:line`.
    fn add(&mut self, location: Location, kind: &str, name: &str, reason: String) -> String {
        let place = Place::of(location, &self.project.sources);
        let shown = place.without_column();
        self.entries.push(Entry { place, kind: kind.to_owned(), name: name.to_owned(), reason });
        shown
    }

    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn has_broken_input(&self) -> bool {
        !self.broken.is_empty()
    }

    /// A line to end a report with, since the notes go to standard error.
    pub(super) fn draw_summary(&self, page: &mut Page<'_>) {
        if let Some(sentence) = self.summary() {
            page.line(0, if self.has_broken_input() { Tone::Bad } else { Tone::Wary }, sentence);
        }
    }

    /// None if nothing is left out.
    fn summary(&self) -> Option<String> {
        let mut broken: Vec<_> = self.broken.iter().map(|&file| &self.project.sources[file].name).collect();
        broken.sort();
        broken.dedup();
        if !broken.is_empty() {
            return Some(format!("Incomplete: {} could not be read or rendered in full.", words::list(broken)));
        }
        let names = self.entries.iter().map(|entry| format!("{} {} ({})", entry.kind, entry.name, entry.place.file));
        (!self.entries.is_empty()).then(|| format!("Left out: {}.", words::list(names)))
    }
}

/// Whether the config lists the file for some cluster, and not for this one.
fn is_of_another_cluster(project: &Project, file: FileId, name: &str) -> bool {
    let homes = project.config.clusters_listing(&project.sources[file].path);
    !homes.is_empty() && homes.iter().all(|cluster| cluster.name != name)
}
