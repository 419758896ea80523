//! From the paths that the user names to bundles: the sets of objects that reach one cluster together.

mod argo;
mod base;
mod blame;
mod bundle;
mod cache_folder;
mod controller;
mod covered;
mod derived;
mod discover;
mod flux;
mod group;
mod helm_set;
mod link;
mod load;
mod nodes;
mod not_checked;
mod plain;
mod remote;
mod render;
mod running;
mod self_contained;
mod target;
mod templates;
mod versions;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

pub use base::{Base, Revision};
pub use blame::{Blame, Location};
pub use bundle::{Bundle, Member};
pub use discover::Discovery;
pub use not_checked::{Item, NotChecked, Reason};
pub use remote::{AllowedHosts, DownloadError, Remote, Remotes};
pub use render::{Cause, RenderCache, Tool};
pub use running::RunningPods;
pub use target::{Declaration, Release, Source, Target};
#[cfg(any(test, fuzzing))]
pub use {argo::fuzz as fuzz_application_set, blame::fuzz as fuzz_helm_template, flux::fuzz as fuzz_substitution};

use self::blame::Traces;
use self::group::Group;
use self::link::Links;
use self::render::{Graph, Origin};
use crate::config::{Config, Render};
use crate::features::Version;
use crate::manifest::{Manifest, Object, decode};
use crate::source::{FileId, Sources, Span, Str, paths};

/// What the command line asks to be read.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// `-` is standard input.
    pub paths: Vec<PathBuf>,
    /// Manifests whose pods are placed before all others.
    pub running: Vec<PathBuf>,
    pub inventory: Vec<PathBuf>,
    pub namespace: Option<Str>,
    pub kubernetes_version: Option<Version>,
    pub complete: bool,
    pub render: Option<Render>,
    /// Values files for every chart, in place of the config's.
    pub values: Vec<PathBuf>,
    pub release: Option<String>,
    /// Shared by all that one run loads.
    pub renders: Arc<RenderCache>,
    /// Told how many renders are done, and of how many.
    pub on_render: Option<fn(usize, usize)>,
}

impl Inputs {
    fn render(&self, config: &Config) -> Render {
        self.render.unwrap_or(config.settings.render)
    }

    /// The repository whose declarations are followed: that of the first path, or else of the working directory.
    fn repository(&self, sources: &Sources) -> PathBuf {
        let Some(first) = self.paths.first().map(|path| paths::absolute(&sources.cwd, path)) else {
            return sources.repository.clone();
        };
        match first.ancestors().find(|folder| folder.join(".git").exists()) {
            Some(root) => root.to_owned(),
            None if first.is_dir() && !first.starts_with(&sources.repository) => first,
            None => sources.repository.clone(),
        }
    }

    /// For objects that name none.
    fn namespace<'a>(&'a self, config: &'a Config) -> &'a str {
        self.namespace.as_deref().or(config.settings.namespace.as_deref()).unwrap_or("default")
    }
}

/// Why an object was read. Of two that are the same object, the one with the earlier role is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputRole {
    /// It is reported on.
    Checked,
    /// It was given with `--running`.
    Running,
    /// It only informs the others: a `context` file, a snapshot's pod, another bundle's class.
    Context,
}

/// One text that was read, with what it holds.
#[derive(Debug)]
pub struct Unit {
    pub file: FileId,
    pub role: InputRole,
    pub manifest: Manifest,
    pub target: Target,
}

impl Unit {
    /// The text that no declaration led to, and from which this one comes.
    pub fn root_file(&self) -> FileId {
        self.target.declarations().last().map_or(self.file, |outermost| outermost.file)
    }

    /// Whether podfit came upon it, instead of being told to read it.
    fn is_walked(&self) -> bool {
        let is_named = matches!(self.target.source, Source::Stdin | Source::File { is_named: true, .. });
        self.role == InputRole::Checked && !is_named && self.target.declared_at.is_none()
    }
}

#[derive(Debug)]
pub struct Project {
    pub sources: Sources,
    pub config: Config,
    pub remotes: Remotes,
    /// Sorted by path.
    pub units: Vec<Unit>,
    /// The files, charts and kustomizations that were skipped, in order of name.
    pub not_checked: Vec<NotChecked>,
    /// What the user should know about how the input was read.
    pub notes: Vec<String>,
    /// Whether some chart or kustomization was not rendered, so that files may lack what it would do to them.
    pub has_unrendered: bool,
    /// What each rendered text was made from.
    origins: FxHashMap<FileId, Origin>,
    /// The target of each text that a declaration led to.
    declared_texts: FxHashMap<FileId, Target>,
    /// The declarations whose manifests are all among the units.
    followed: FxHashSet<Span>,
    graph: Graph,
    options: decode::Options,
    /// Whether the user says that the input is the whole cluster.
    pub is_complete: bool,
    /// The one that the command line gives.
    kubernetes_version: Option<Version>,
    groups: Vec<Group>,
    /// The one that `--cluster` names.
    chosen_group: Option<usize>,
    links: OnceLock<Links>,
    traces: Traces,
}

impl Project {
    /// Decodes a text as loading did.
    pub fn decode(&self, file: FileId) -> Manifest {
        decode::read(file, &self.sources[file].text, &self.options)
    }

    /// To be called once some unit has a new manifest.
    pub fn relink(&mut self) {
        self.links.take();
    }

    /// The names of the clusters that the config lists, or that Flux and Argo CD objects imply.
    pub fn clusters(&self) -> BTreeSet<String> {
        self.groups
            .iter()
            .filter(|group| group.is_cluster && !group.is_sample)
            .filter_map(|it| it.name.clone())
            .collect()
    }

    /// Whether something that was not checked may declare a further cluster.
    pub fn may_lack_clusters(&self) -> bool {
        self.not_checked.iter().any(|it| it.is_unrendered() || (it.hides_manifests() && it.kind() != "HelmRelease"))
    }

    pub fn checked_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.role == InputRole::Checked)
    }

    pub fn checked_objects(&self) -> impl Iterator<Item = &Object> {
        let members = (0..self.units.len()).flat_map(|unit| self.members_of(unit));
        members.filter(|member| member.role == InputRole::Checked).map(|member| member.object)
    }

    /// The things that make pods which podfit did not see. An object that several overlays hold counts once.
    pub fn pods_not_checked(&self) -> Vec<NotChecked> {
        let (mut blame, mut seen) = (Blame::new(self), FxHashSet::default());
        let mut all: Vec<_> = self.each_not_checked().collect();
        all.retain(|it| {
            !matches!(it.item, Item::Object(_))
                || seen.insert((blame.locate(it.span), it.kind().to_owned(), it.name.clone()))
        });
        all
    }

    /// As [`pods_not_checked`](Self::pods_not_checked), with an object once for each overlay that holds it.
    pub fn each_not_checked(&self) -> impl Iterator<Item = NotChecked> {
        let is_wanted = |it: &&NotChecked| it.role == InputRole::Checked && !matches!(it.item, Item::Path);
        let listed: FxHashSet<_> = self.not_checked.iter().map(|skipped| skipped.span).collect();
        let objects =
            self.checked_objects().filter_map(NotChecked::object).filter(move |it| !listed.contains(&it.span));
        self.not_checked.iter().filter(is_wanted).cloned().chain(objects)
    }

    /// The files that a kustomization which is not checked would have read. None for anything else.
    pub fn inputs_of(&self, skipped: &NotChecked) -> Vec<FileId> {
        let root = match (&skipped.item, &skipped.reason) {
            (_, Reason::RenderFailed(error)) => render::tool_of(&error.target).map(|(_, root)| root),
            (Item::Kustomization, _) => Some(skipped.span.file),
            _ => None,
        };
        let files = root.map(|root| self.graph.files_read(root)).unwrap_or_default();
        files.into_iter().filter(|&file| self.sources[file].source_map.is_none()).collect()
    }

    /// The objects of a unit, once they are linked to those of the others.
    fn members_of(&self, index: usize) -> impl Iterator<Item = Member<'_>> {
        let (unit, links) =
            (&self.units[index], self.links.get_or_init(|| link::link(&self.units, &self.followed, &self.sources)));
        unit.manifest.objects.iter().enumerate().map(move |(position, object)| Member {
            object: links.get(&(index, position)).unwrap_or(object),
            role: if self.is_asked_for(unit, object) { unit.role } else { InputRole::Context },
        })
    }

    /// False for what comes from the other templates of a chart, when only some were named.
    fn is_asked_for(&self, unit: &Unit, object: &Object) -> bool {
        let Some(only) = &unit.target.only else { return true };
        let Some(Origin::Helm(templates)) = self.origins.get(&unit.file) else { return true };
        let template = templates.section_at(object.meta.span.start).and_then(|section| section.template);
        // A helper prints nothing itself, so it is checked through every template.
        only.iter().all(|path| render::is_helper(path))
            || template.is_some_and(|file| only.iter().any(|path| self.sources[file].path.starts_with(path)))
    }
}
