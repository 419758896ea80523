//! Does what Flux's controllers do: from the root of each cluster, follows Kustomizations and HelmReleases.

mod envsubst;
mod fault;
mod generator;
mod objects;
mod post_build;
mod release;
mod roots;
mod source;
mod steps;
mod tree;
mod unknown;

use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

#[cfg(any(test, fuzzing))]
pub use self::envsubst::fuzz;
pub use self::fault::Fault;
use self::generator::Folder;
use self::objects::{Objects, Reference, Written};
use self::roots::Root;
pub use self::steps::Step;
use self::tree::Tree;
pub(super) use self::unknown::set_aside;
use super::controller::{Controller, Loaded};
use super::{InputRole, Reason, Remote, Source, Target, Unit};
use crate::manifest::{Identity, Meta};
use crate::source::{FileId, Span};
use crate::yaml::Node;

const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";
const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
/// What `flux bootstrap` calls the repository that it is run on, and the Kustomization that applies it.
const BOOTSTRAP: &str = "flux-system";

#[derive(Default)]
pub(super) struct Flux {
    /// The groups of roots that have yet to start. None until they are looked for.
    unstarted: Option<std::vec::IntoIter<Vec<Root>>>,
    /// By the name of the cluster.
    roots: FxHashMap<String, Root>,
    objects: Objects,
    /// How many units were searched for declarations, and how many for what those refer to.
    searched: usize,
    indexed: usize,
    held: Vec<Held>,
    /// The folder on disk that each Kustomization applies.
    folders: FxHashMap<Span, PathBuf>,
    /// An object that is declared twice in a cluster is applied once.
    applied: FxHashSet<(String, Identity, PathBuf)>,
    /// The releases that have post-renderers.
    post_rendered: FxHashMap<Span, Written>,
    scratch: steps::Scratch,
}

/// A declaration that has yet to be followed.
struct Held {
    unit: usize,
    meta: Meta,
    written: Written,
}

/// The last of the things that a declaration waits for, in case another one brings it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Patience {
    Nothing,
    Source,
    ConfigMap,
    Secret,
}

enum Halt {
    Wait,
    Skip(Reason),
}

impl<T: Into<Reason>> From<T> for Halt {
    fn from(reason: T) -> Self {
        Self::Skip(reason.into())
    }
}

/// What the references of one declaration mean.
struct Scope<'a> {
    objects: &'a Objects,
    root: Option<&'a Root>,
    cluster: Option<&'a str>,
    /// The text that holds the declaration.
    file: FileId,
    namespace: &'a str,
    patience: Patience,
    /// Whether a `${NAME}` in the declaration stands for a value that is not known.
    has_unknown_variables: bool,
}

impl Scope<'_> {
    fn source(&self, reference: &Reference) -> Result<&Written, Halt> {
        match self.objects.find(reference, self.cluster, self.file) {
            Some(written) => Ok(written),
            None if self.patience >= Patience::Source => Err(Halt::Wait),
            None => Err(Fault::NoSource(reference.to_string()).into()),
        }
    }

    /// A ConfigMap or a Secret. None if it is not in the input.
    fn values(&self, reference: &Reference) -> Result<Option<&Written>, Halt> {
        let needed = if reference.kind == "Secret" { Patience::Secret } else { Patience::ConfigMap };
        match self.objects.find(reference, self.cluster, self.file) {
            None if self.patience >= needed => Err(Halt::Wait),
            found => Ok(found),
        }
    }
}

impl Controller for Flux {
    fn reconcile(&mut self, loaded: &mut Loaded<'_>) -> Vec<Target> {
        self.take_in(loaded);
        let mut targets = self.take_steps(loaded);
        targets.extend(self.follow_held(Patience::Secret, |_| true, loaded));
        // Once nothing else is under way, stop waiting for the least first. A Kustomization may bring what a release needs.
        for patience in [Patience::ConfigMap, Patience::Source, Patience::Nothing] {
            if targets.is_empty() {
                targets = self.follow_held(patience, is_kustomization, loaded);
            }
        }
        if targets.is_empty() {
            targets = self.follow_held(Patience::Nothing, |_| true, loaded);
        }
        while targets.is_empty()
            && let Some(roots) = self.unstarted.get_or_insert_with(|| roots::find(loaded).into_iter()).next()
        {
            targets = self.start(roots, loaded);
        }
        targets
    }
}

fn is_kustomization(id: &Identity) -> bool {
    id.group == KUSTOMIZE_GROUP && id.kind == "Kustomization"
}

impl Flux {
    fn take_in(&mut self, loaded: &Loaded<'_>) {
        let is_declaration =
            |id: &Identity| is_kustomization(id) || (id.group == HELM_GROUP && id.kind == "HelmRelease");
        // The pods of a release that runs already are among the running objects themselves.
        for (index, unit) in loaded.units.iter().enumerate().skip(self.searched) {
            if unit.role != InputRole::Running {
                let found = Written::all(unit, loaded.sources, is_declaration).into_iter();
                self.held.extend(found.map(|(meta, written)| Held { unit: index, meta: meta.clone(), written }));
            }
        }
        self.searched = loaded.units.len();
        if !self.held.is_empty() {
            loaded.units[self.indexed..].iter().for_each(|unit| self.objects.add(unit, loaded));
            self.indexed = loaded.units.len();
        }
    }

    fn start(&mut self, mut roots: Vec<Root>, loaded: &mut Loaded<'_>) -> Vec<Target> {
        let is_reached = |root: &Root| root.inferred_from.iter().all(|file| loaded.is_covered(file));
        roots.retain(|root| root.inferred_from.is_empty() || !is_reached(root));
        let mut targets = Vec::new();
        for root in roots {
            targets.extend(steps::build_root(&root, None, Some(Step::Bootstrap), loaded));
            self.roots.insert(root.name.clone(), root);
        }
        targets
    }

    fn follow_held(
        &mut self,
        patience: Patience,
        is_due: fn(&Identity) -> bool,
        loaded: &mut Loaded<'_>,
    ) -> Vec<Target> {
        let mut targets = Vec::new();
        for held in take(&mut self.held) {
            let unit = &loaded.units[held.unit];
            let follow = |object: Node<'_>| self.follow(&held, object, patience, loaded);
            match if is_due(&held.meta.id) { held.written.read(follow) } else { Err(Halt::Wait) } {
                Ok(Some(target)) => targets.push(target),
                Ok(None) => loaded.settle(&held.meta),
                Err(Halt::Skip(reason)) => loaded.skip(unit, &held.meta, reason),
                Err(Halt::Wait) => self.held.push(held),
            }
        }
        targets
    }

    /// None if the declaration applies nothing that is not applied already.
    fn follow(
        &mut self,
        Held { unit, meta, written }: &Held,
        object: Node<'_>,
        patience: Patience,
        loaded: &mut Loaded<'_>,
    ) -> Result<Option<Target>, Halt> {
        let unit = &loaded.units[*unit];
        let cluster = loaded.cluster_of(unit);
        // Outside a cluster, podfit has not seen the Kustomization that may substitute variables.
        let has_unknown_variables = unit.target.has_unknown_variables || unit.target.root().cluster.is_none();
        let scope = Scope {
            objects: &self.objects,
            root: unit.target.root().cluster.as_ref().and_then(|name| self.roots.get(name)),
            cluster: cluster.as_deref(),
            file: unit.file,
            namespace: &meta.id.namespace,
            patience,
            has_unknown_variables,
        };
        let spec = object.get("spec").unwrap_or(object);
        let is_new = |applied: &FxHashSet<_>, folder: &Path| {
            unit.target
                .cluster
                .clone()
                .is_none_or(|name| !applied.contains(&(name, meta.id.clone(), folder.to_owned())))
        };
        let (mut target, folder) = if is_kustomization(&meta.id) {
            // One without a source is a patch.
            let Some(source) = spec.get("sourceRef") else { return Ok(None) };
            let written_path = unknown::known(spec.str_at("path").unwrap_or("."))?;
            let path = tree::from_root(written_path)?;
            let tree =
                scope.tree(&Reference::of(source, scope.namespace), written_path, loaded).map_err(
                    |halt| match halt {
                        Halt::Skip(Reason::NeedsFetch(artifact @ Remote::Oci { .. })) => {
                            loaded.remotes.forget(&artifact);
                            Fault::NeedsArtifact(artifact.to_string()).into()
                        }
                        other => other,
                    },
                )?;
            let folder = tree.find(&path)?.unwrap_or_else(|| path.clone());
            if self.is_bootstrap(unit, meta, &folder, scope.root)? || !is_new(&self.applied, &folder) {
                return Ok(None);
            }
            let Some(target) = scope.kustomization(unit, meta, spec, &tree, &path, loaded)? else { return Ok(None) };
            (target, folder)
        } else if is_new(&self.applied, Path::new("")) {
            (scope.helm_release(unit, meta, spec, loaded)?, PathBuf::new())
        } else {
            return Ok(None);
        };
        let values = target.values().iter().map(|&file| loaded.sources[file].text.as_str());
        let has_variables = values.chain([loaded.sources.text(spec.span())]).any(|text| text.contains("${"));
        target.has_unknown_variables = has_unknown_variables && has_variables;
        // What is applied through a kubeconfig goes to another cluster.
        let remote =
            ["kubeConfig.secretRef.name", "kubeConfig.configMapRef.name"].iter().find_map(|key| spec.str_at(key));
        if let Some(name) = remote {
            let name = format!("{}/{name}", meta.id.namespace);
            target.cluster = Some(cluster.map_or_else(|| name.clone(), |own| format!("{own}/{name}")));
        }
        self.applied.extend(unit.target.cluster.clone().map(|name| (name, meta.id.clone(), folder.clone())));
        self.folders.insert(meta.span, folder);
        if let Some(Step::PostRender) = target.next_step.as_deref() {
            self.post_rendered.insert(meta.span, written.clone());
        }
        Ok(Some(target))
    }

    /// Whether it is the bootstrap that reaches itself. Any other Kustomization that does is a circle.
    fn is_bootstrap(&self, unit: &Unit, meta: &Meta, folder: &Path, root: Option<&Root>) -> Result<bool, Fault> {
        let outer = unit.target.declarations().filter_map(|outer| self.folders.get(&outer.meta.span));
        if root.is_none() && self.roots.values().any(|started| started.folder == folder) {
            // The walk has come upon the files of a cluster that did not build.
            Ok(true)
        } else if !outer.chain(root.map(|root| &root.folder)).any(|outer| outer == folder) {
            Ok(false)
        } else if meta.id.name == BOOTSTRAP || unit.target.declaration.is_none() {
            Ok(true)
        } else {
            Err(Fault::Circle)
        }
    }
}

impl Scope<'_> {
    fn kustomization(
        &self,
        unit: &Unit,
        meta: &Meta,
        spec: Node<'_>,
        tree: &Tree,
        path: &Path,
        loaded: &mut Loaded<'_>,
    ) -> Result<Option<Target>, Halt> {
        let variables = self.variables(spec, loaded.sources)?;
        let Some(generated) = generator::generate(&Folder { tree, path, depth: None }, Some(spec), loaded.sources)?
        else {
            return Ok(None);
        };
        let target = Target {
            namespace: "default".into(),
            next_step: variables.map(|variables| Arc::new(Step::Substitute(variables))),
            ..loaded.declare(unit, meta, Source::Kustomization(generated.file))
        };
        loaded.cover(&target, generated.replaces);
        Ok(Some(target))
    }

    fn helm_release(&self, unit: &Unit, meta: &Meta, spec: Node<'_>, loaded: &mut Loaded<'_>) -> Result<Target, Halt> {
        let namespace = spec.str_at("targetNamespace").filter(|name| !name.is_empty()).unwrap_or(self.namespace);
        let namespace = unknown::known(namespace)?.into();
        let names_chart = spec.at("chart.spec.sourceRef").or(spec.get("chartRef")).is_some();
        if !names_chart && matches!(unit.target.source, Source::File { .. }) {
            return Err(Reason::Patch.into());
        }
        let (release, lack) = self.release(spec, &meta.id.name, loaded)?;
        let has_patches = spec.items_at("postRenderers").any(|renderer| renderer.at("kustomize.patches").is_some());
        let target = Target {
            namespace,
            lacks_values: lack.is_some(),
            next_step: (has_patches || spec.get("commonMetadata").is_some()).then(|| Arc::new(Step::PostRender)),
            ..loaded.declare(unit, meta, Source::Chart(release))
        };
        if let Some(lack) = lack {
            loaded.skip(unit, meta, lack.into());
        }
        Ok(target)
    }
}
