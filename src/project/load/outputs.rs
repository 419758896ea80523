//! Reads or renders targets, and turns what each gives into a unit or into a reason why it is not checked.

use std::path::PathBuf;

use rayon::prelude::*;

use super::Loader;
use crate::config::Render;
use crate::crash;
use crate::manifest::{Body, Manifest, decode};
use crate::project::derived::DerivedText;
use crate::project::remote::OtherVersion;
use crate::project::render::{self, Cause, Chart, Origin, RenderError, Rendered, Templates};
use crate::project::{Item, NotChecked, Reason, Release, Source, Target, Unit, flux, plain};
use crate::source::{FileId, InputError, Provenance, Span};

/// What a target gave, before it is decoded.
struct Text {
    file: FileId,
    target: Target,
    expects_workload: bool,
    other_version: Option<Box<OtherVersion>>,
}

impl Loader<'_> {
    pub(super) fn load(&mut self, targets: Vec<Target>) -> Result<(), InputError> {
        let targets = targets.into_iter().flat_map(|target| self.versions.assign(target, self.sources));
        let (to_render, to_read): (Vec<_>, _) = targets.partition(|target| render::tool_of(target).is_some());
        let read = plain::read(to_read, self.sources, &mut self.work.not_checked)?;
        let mut texts: Vec<_> = read
            .into_iter()
            .map(|(file, target)| Text {
                file: self.own_text(file, &target),
                target,
                expects_workload: false,
                other_version: None,
            })
            .collect();
        self.inflate_charts(&to_render);
        let outputs = self.renderer.all(&to_render, &self.work.graph, self.sources);
        for (target, (start, output)) in to_render.into_iter().zip(outputs) {
            match output {
                Ok(rendered) => texts.push(self.take_output(target, start, rendered)?),
                Err(reason) => self.take_failure(&target, start, reason)?,
            }
        }
        let decode = |Text { file, target, .. }: &Text| {
            let (source, options) = (&self.sources[*file], self.options.in_namespace(&target.namespace));
            crash::with_input(&source.name, || decode::read(*file, &source.text, &options))
        };
        let manifests: Vec<_> = texts.par_iter().map(decode).collect();
        texts.into_iter().zip(manifests).try_for_each(|(text, manifest)| self.add_unit(text, manifest))
    }

    fn take_output(&mut self, target: Target, start: FileId, rendered: Rendered) -> Result<Text, InputError> {
        let dependencies = rendered.missing_dependencies;
        let is_whole = dependencies.is_empty();
        if !is_whole {
            self.skip(&target, start, Reason::NeedsDownload { dependencies, is_partial: !rendered.is_empty })?;
        }
        if let Some(remote_file) = rendered.left_out {
            self.skip(&target, start, Reason::BuiltWithout(remote_file))?;
        }
        self.skip_switched_off(&target, &rendered.switched_off);
        let file = self.sources.add(self.sources[start].rendered(rendered.bytes));
        let expects_workload = rendered.expects_workload && is_whole && target.declaration.is_none();
        Ok(Text { file, target, expects_workload, other_version: rendered.other_version })
    }

    fn take_failure(&mut self, target: &Target, start: FileId, reason: Reason) -> Result<(), InputError> {
        if let Some(next_try) = self.with_ci_values(target, &reason) {
            self.work.targets.push(next_try);
            return Ok(());
        }
        match reason {
            // It is listed already, and what it lacks may well be the cause.
            Reason::RenderFailed(_) if target.lacks_values => Ok(()),
            Reason::RenderFailed(_) if target.has_unknown_variables && target.declaration.is_some() => {
                self.skip(target, start, flux::Fault::NeedsVariables.into())
            }
            reason => self.skip(target, start, reason),
        }
    }

    /// A file that several declarations apply is copied, since each text belongs to one unit.
    fn own_text(&mut self, file: FileId, target: &Target) -> FileId {
        let is_file = matches!(target.source, Source::File { .. });
        if !is_file || target.declaration.is_none() || self.declared_texts.insert(file, target.clone()).is_none() {
            return file;
        }
        let whole = Span::new(file, 0..self.sources[file].text.len());
        let mut copy = DerivedText::new(whole);
        copy.copy(whole, self.sources);
        copy.add_to(self.sources)
    }

    fn add_origin(&mut self, file: FileId, origin: Origin, target: &Target) {
        self.origins.insert(file, origin);
        if target.declaration.is_some() {
            self.declared_texts.insert(file, target.clone());
        }
    }

    /// Records that a chart or kustomization is not checked, or not all of it.
    pub(super) fn skip(&mut self, target: &Target, file: FileId, reason: Reason) -> Result<(), InputError> {
        let could_run = matches!(reason, Reason::RenderFailed(_) | Reason::NoWorkloadByDefault);
        let skipped = NotChecked::target(target, file, reason, self.sources);
        if self.inputs.render(self.config) == Render::Always && !could_run {
            let help = format!("{}; or pass `--render auto` to check the rest", skipped.reason.cure());
            return Err(
                InputError::new(format!("`{}` cannot be rendered: {}", skipped.name, skipped.reason)).help(help)
            );
        }
        let is_declared_kustomization =
            target.declaration.is_some() && matches!(target.source, Source::Kustomization(_));
        self.has_unrendered |= skipped.is_unrendered() || (is_declared_kustomization && !skipped.is_partial());
        self.work.not_checked.push(skipped);
        Ok(())
    }

    /// What values of the user's switch off is not deployed, so it is of note only if its template was named.
    fn skip_switched_off(&mut self, target: &Target, templates: &[PathBuf]) {
        let (Source::Chart(release), None) = (&target.source, &target.declaration) else { return };
        for path in templates {
            let item = match &target.only {
                Some(named) if named.contains(path) => Item::Template,
                None if !target.is_sample && (release.values.is_empty() || release.has_ci_values) => Item::Path,
                _ => continue,
            };
            if let Some(file) = self.sources.read(path) {
                self.work.not_checked.push(NotChecked::file(
                    item,
                    file,
                    target.role,
                    Reason::SwitchedOff,
                    self.sources,
                ));
            }
        }
    }

    /// A chart that fails without any values is tried with those of its own tests.
    fn with_ci_values(&mut self, target: &Target, reason: &Reason) -> Option<Target> {
        let Source::Chart(release) = &target.source else { return None };
        let may_help = matches!(
            reason,
            Reason::NeedsValues(_) | Reason::RenderFailed(RenderError { cause: Cause::Complaint(_), .. })
        );
        if !may_help || !release.values.is_empty() || target.declaration.is_some() {
            return None;
        }
        let file = self.sources.read(&Chart::read(release.chart, self.sources).ci_values()?)?;
        let release = Release { values: vec![file], has_ci_values: true, ..release.clone() };
        Some(Target { source: Source::Chart(release), ..target.clone() })
    }

    fn add_unit(
        &mut self,
        Text { file, target, expects_workload, other_version }: Text,
        mut manifest: Manifest,
    ) -> Result<(), InputError> {
        if let Some((tool, start)) = render::tool_of(&target) {
            if let Some((stand_in, error)) = other_version.zip(manifest.errors.first()) {
                return self.skip(&target, start, Reason::OtherVersion { stand_in, complaint: error.message.clone() });
            }
            let makes_pods = |body: &Body| {
                matches!(body, Body::Workload(_) | Body::UnknownWorkload | Body::Malformed | Body::Partial)
            };
            let is_content =
                |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#') && line != "---";
            if manifest.objects.is_empty()
                && manifest.errors.is_empty()
                && self.sources[file].text.lines().any(is_content)
            {
                let error = RenderError { tool, target: Box::new(target.clone()), cause: Cause::NoObjects };
                return self.skip(&target, start, Reason::RenderFailed(error));
            } else if expects_workload
                && manifest.errors.is_empty()
                && !manifest.objects.iter().any(|object| makes_pods(&object.body))
            {
                self.skip(&target, start, Reason::NoWorkloadByDefault)?;
            }
        }
        let (origin, included) = match &target.source {
            Source::Chart(release) => {
                let templates = Templates::of_chart(file, release, &mut self.charts, self.sources, self.remotes);
                let subcharts = templates.subcharts.clone();
                (Some(Origin::Helm(templates)), subcharts)
            }
            &Source::Kustomization(root) => (Some(Origin::Kustomize { root }), self.work.graph.consumed(root)),
            Source::Stdin => (Templates::of_pipe(file, self.sources).map(Origin::Helm), Vec::new()),
            Source::File { .. } | Source::Patch(_) | Source::Text(_) => (None, Vec::new()),
        };
        let on_disk =
            included.iter().map(|&file| &self.sources[file]).filter(|file| file.provenance == Provenance::Disk);
        self.covered.add(&target, on_disk.map(|file| file.path.as_path()));
        self.drop_fallbacks(included, &target);
        self.work.not_checked.extend(plain::excuse_errors(file, &mut manifest, &target, self.options, self.sources));
        plain::recognize_unused_patch(file, &mut manifest, &target, &self.work.graph, self.sources);
        if origin.is_some() || !manifest.objects.is_empty() || !manifest.errors.is_empty() {
            if let Some(origin) = origin {
                self.add_origin(file, origin, &target);
            }
            let units = if target.next_step.is_some() {
                &mut self.unfinished
            } else {
                self.work.not_checked.extend(flux::set_aside(file, &mut manifest, &target, self.sources));
                &mut self.units
            };
            let unit = Unit { file, role: target.role, manifest, target };
            self.versions.see_nodes(&unit, self.sources);
            units.push(unit);
        }
        Ok(())
    }
}
