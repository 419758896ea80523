//! The steps from what was asked for to a project.

use super::nodes::Declared;
use super::render::Renderer;
use super::wanted::Wanted;
use super::{Inputs, Project, group, plain, references, unjudged};
use crate::config::Config;
use crate::manifest::decode;
use crate::source::{InputError, Sources};

impl Project {
    /// On success the project takes `sources`; on failure the caller keeps them, to show the error's place.
    pub fn load(sources: &mut Sources, config: Config, inputs: &Inputs) -> Result<Self, InputError> {
        let namespace = inputs.namespace.as_deref().or(config.settings.namespace.as_deref()).unwrap_or("default");
        let options = decode::Options::new(namespace, &config.settings.workloads);
        let declared = Declared::read(sources, &config, &inputs.inventory, &options)?;
        let mut wanted = Wanted::find(&sources.cwd, &config, inputs)?;
        for file in declared.files().chain(config.file) {
            wanted.files.remove(&sources[file].path);
        }

        let mut rendered = Renderer { sources, wanted: &mut wanted, config: &config, inputs, namespace }.run()?;
        let files = plain::read(&mut wanted, &rendered.shelf, sources)?;
        let mut units = plain::decode(&files, sources, &options, &mut wanted);
        if wanted.stdin.is_some() {
            rendered.name_piped_templates(files[0].0, sources);
        }
        if !rendered.shelf.is_empty() {
            units.append(&mut rendered.units);
            units.sort_by(|a, b| sources[a.file].path.cmp(&sources[b.file].path));
        }

        references::resolve(&mut units, sources);

        let mut notes = rendered.notes;
        notes.extend(unjudged::note(&units));
        let groups = group::sort(&mut units, &rendered.labels, declared, sources, &config, &mut notes)?;
        let mut skipped = wanted.skipped;
        skipped.sort();
        skipped.dedup();
        Ok(Self {
            sources: std::mem::take(sources),
            is_complete: inputs.complete || config.settings.complete,
            config,
            units,
            skipped,
            notes,
            failed_renders: rendered.failures,
            has_unrendered: rendered.has_gaps,
            origins: rendered.origins,
            options,
            groups,
        })
    }
}
