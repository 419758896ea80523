//! What Flux does between a render and applying it.

use std::mem::take;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use tempfile::TempDir;

use super::generator::{self, Folder, OVERLAY};
use super::objects::{Reference, Written};
use super::post_build::Variables;
use super::roots::Root;
use super::tree::{self, Tree};
use super::{BOOTSTRAP, Flux, Halt, Patience, Scope, is_kustomization};
use crate::project::controller::Loaded;
use crate::project::{InputRole, NotChecked, Reason, Source, Target, Unit};
use crate::source::{FileId, Provenance, SourceFile, SourceMap, Sources, Span, paths};
use crate::yaml::Node;

#[derive(Debug)]
pub enum Step {
    /// A cluster's folder holds the Kustomization that applies it. So it is built once, to learn how it is to be built.
    Bootstrap,
    Substitute(Variables),
    PostRender,
}

/// Holds Helm's output while Kustomize patches it.
#[derive(Default)]
pub(super) struct Scratch {
    folder: Option<TempDir>,
    files: usize,
}

impl Scratch {
    /// A copy of the text on disk, which leads back to it.
    fn write(&mut self, file: FileId, sources: &mut Sources) -> io::Result<FileId> {
        let folder = self.folder.take().map_or_else(TempDir::new, Ok)?;
        self.files += 1;
        let path = self.folder.insert(folder).path().canonicalize()?.join(format!("{}.yaml", self.files));
        let SourceFile { name, text, .. } = &sources[file];
        fs::write(&path, text)?;
        let whole = Span::new(file, 0..text.len());
        let mut copy = SourceFile::new(path, name.clone(), text.clone().into_bytes(), Provenance::Disk);
        copy.source_map.insert(SourceMap::new(whole)).add(whole.range(), whole, true);
        Ok(sources.add(copy))
    }
}

impl Flux {
    pub(super) fn take_steps(&mut self, loaded: &mut Loaded<'_>) -> Vec<Target> {
        let mut targets = Vec::new();
        for unit in take(loaded.unfinished) {
            match self.take_step(&unit, loaded) {
                Ok(target) => targets.extend(target),
                Err(reason) => {
                    loaded.not_checked.push(NotChecked::target(&unit.target, unit.file, reason, loaded.sources))
                }
            }
        }
        targets
    }

    fn take_step(&mut self, unit: &Unit, loaded: &mut Loaded<'_>) -> Result<Option<Target>, Reason> {
        let then = |source| Target { source, next_step: None, ..unit.target.clone() };
        match (unit.target.next_step.as_deref(), &unit.target.declaration) {
            (Some(Step::Substitute(variables)), _) if loaded.sources[unit.file].text.contains('$') => {
                let (text, has_unknown_variables) = variables.substitute(unit, loaded.sources)?;
                let mut target = then(Source::Text(loaded.add(text)));
                target.has_unknown_variables |= has_unknown_variables;
                Ok(Some(target))
            }
            (Some(Step::PostRender), Some(release)) if !unit.manifest.objects.is_empty() => {
                let copy = self.scratch.write(unit.file, loaded.sources);
                let copy = copy.map_err(|error| Reason::Unreadable(error.to_string()))?;
                let written = self.post_rendered.get(&release.meta.span).ok_or(Reason::Release)?;
                let text = written.read(|object| {
                    let spec = object.get("spec").unwrap_or(object);
                    Ok::<_, Reason>(generator::post_renderers(spec, &loaded.sources[copy].path))
                })?;
                Ok(Some(then(Source::Kustomization(loaded.add(text)))))
            }
            (Some(Step::Bootstrap), _) => {
                Ok(self.bootstrap(unit, loaded).or_else(|| Some(then(Source::Text(unit.file)))))
            }
            _ => Ok(Some(then(Source::Text(unit.file)))),
        }
    }

    /// The target to build the root again, if the Kustomization that applies it changes anything.
    fn bootstrap(&mut self, unit: &Unit, loaded: &mut Loaded<'_>) -> Option<Target> {
        let root = self.roots.get_mut(unit.target.cluster.as_ref()?)?;
        let base = loaded.remotes.repository().join(&root.base);
        let source_if_own = |object: Node<'_>, namespace: &str| {
            let path = tree::from_root(object.str_at("spec.path").unwrap_or("."));
            let source = Reference::of(object.at("spec.sourceRef")?, namespace);
            let is_own = path.is_ok_and(|path| base.join(path) == root.folder) && source.kind != "ExternalArtifact";
            is_own.then_some(source)
        };
        let mut all = Written::all(unit, loaded.sources, is_kustomization);
        all.sort_by_key(|(meta, _)| meta.id.name != BOOTSTRAP);
        let (meta, written, source) = all.into_iter().find_map(|(meta, written)| {
            let source = written.read(|object| Ok::<_, Reason>(source_if_own(object, &meta.id.namespace))).ok()??;
            Some((meta, written, source))
        })?;
        root.source = Some(source);
        let again = written.read(|object| {
            let Some(spec) = object.get("spec") else { return Ok(None) };
            if spec.get("postBuild").is_some() {
                self.objects.add(unit, loaded);
            }
            let scope = Scope {
                objects: &self.objects,
                root: Some(root),
                cluster: Some(&root.name),
                file: unit.file,
                namespace: &meta.id.namespace,
                patience: Patience::Nothing,
                has_unknown_variables: false,
            };
            let step = scope.variables(spec, loaded.sources)?.map(Step::Substitute);
            if OVERLAY.iter().any(|key| spec.get(key).is_some()) {
                return Ok(build_root(root, Some(spec), step, loaded));
            }
            let source = Source::Text(unit.file);
            Ok::<_, Halt>(Some(Target { source, next_step: step.map(Arc::new), ..unit.target.clone() }))
        });
        again.ok().flatten()
    }
}

/// `spec` is that of the Kustomization which applies the root. None if there is nothing to build, or it cannot be built.
pub(super) fn build_root(
    root: &Root,
    spec: Option<Node<'_>>,
    step: Option<Step>,
    loaded: &mut Loaded<'_>,
) -> Option<Target> {
    let tree = Tree::of(loaded.remotes.this_repository(), root.base.clone());
    let path = paths::relative(&loaded.remotes.repository().join(&root.base), &root.folder);
    let generated = tree::inside(Path::new(""), &path).and_then(|path| {
        generator::generate(&Folder { tree: &tree, path: &path, depth: root.depth }, spec, loaded.sources)
    });
    let generated = generated.unwrap_or_else(|reason| {
        loaded.not_checked.push(NotChecked::path(&root.folder, InputRole::Checked, reason, loaded.sources));
        None
    })?;
    let target = Target {
        name: Some(paths::relative(&loaded.sources.cwd, &root.folder)),
        cluster: Some(root.name.clone()),
        next_step: step.map(Arc::new),
        ..Target::new(Source::Kustomization(generated.file), InputRole::Checked, "default")
    };
    loaded.cover(&target, generated.replaces);
    Some(target)
}
