//! The ways by which what a finding is about reaches a cluster. Overrides are matched against each.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::key::BundleKey;
use crate::manifest::{Body, Identity};
use crate::project::{Blame, Bundle, InputRole, Location, Project, Target};
use crate::source::{FileId, Span, Str};

#[derive(Clone, Copy)]
pub(super) struct Route<'a> {
    pub cluster: Option<&'a str>,
    /// A place in the text as it was read, which for an overlay or a chart is the rendered one.
    pub span: Span,
}

/// An object by the place where it is written, its kind and its name.
type Written = (Location, Str, Str);

/// Finds the routes of findings, and the files along each.
pub(super) struct Routes<'a> {
    project: &'a Project,
    bundles: &'a [Bundle<'a>],
    keys: &'a [BundleKey],
    targets: FxHashMap<FileId, &'a Target>,
    clusters_by_file: OnceCell<FxHashMap<FileId, Vec<Option<&'a str>>>>,
    unchecked: OnceCell<FxHashMap<Written, Vec<Route<'a>>>>,
}

impl<'a> Routes<'a> {
    pub fn new(project: &'a Project, bundles: &'a [Bundle<'a>], keys: &'a [BundleKey]) -> Self {
        let targets = project.checked_units().map(|unit| (unit.file, &unit.target)).collect();
        Self { project, bundles, keys, targets, clusters_by_file: OnceCell::new(), unchecked: OnceCell::new() }
    }

    /// The bundle that a text makes by itself.
    pub fn bundle_of(&self, text: FileId) -> BundleKey {
        self.targets.get(&text).map_or(BundleKey::Plain, |target| BundleKey::of_target(target, &self.project.sources))
    }

    pub fn files_along(&self, span: Span, blame: &mut Blame<'_>) -> Vec<FileId> {
        blame.files_along(span, self.targets.get(&span.file).copied())
    }

    /// One for each bundle that has the file of `span`, and at least one.
    pub fn of_file(&self, span: Span) -> Vec<Route<'a>> {
        let Project { config, sources, .. } = self.project;
        let by_file = self.clusters_by_file.get_or_init(|| {
            let mut by_file: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (bundle, key) in self.bundles.iter().zip(self.keys) {
                for in_file in bundle.members.chunk_by(|a, b| a.object.meta.file() == b.object.meta.file()) {
                    by_file.entry(in_file[0].object.meta.file()).or_default().push(key.cluster());
                }
            }
            by_file
        });
        let mut clusters = by_file.get(&span.file).cloned().unwrap_or_else(|| {
            // What gave no object is in no bundle, though it is meant for a cluster.
            let listing = config.clusters_listing(&sources[span.file].path).into_iter();
            listing.map(|cluster| Some(cluster.name.as_str())).collect()
        });
        if clusters.is_empty() {
            clusters.push(None);
        }
        clusters.into_iter().map(|cluster| Route { cluster, span }).collect()
    }

    /// An object whose pods are unknown has one finding, however many overlays hold it. These are the routes of all.
    pub fn of_unchecked(&self, id: &Identity, span: Span, blame: &mut Blame<'_>) -> Vec<Route<'a>> {
        let mut written = |id: &Identity, span| (blame.locate(span), id.kind.clone(), id.name.clone());
        let own = written(id, span);
        let unchecked = self.unchecked.get_or_init(|| {
            let mut unchecked: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (bundle, key) in self.bundles.iter().zip(self.keys) {
                let checked = bundle.members.iter().filter(|member| member.role == InputRole::Checked);
                for member in checked.filter(|member| matches!(member.object.body, Body::UnknownWorkload)) {
                    let meta = &member.object.meta;
                    let route = Route { cluster: key.cluster(), span: meta.span };
                    unchecked.entry(written(&meta.id, meta.span)).or_default().push(route);
                }
            }
            unchecked
        });
        unchecked.get(&own).cloned().unwrap_or_else(|| self.of_file(span))
    }
}
