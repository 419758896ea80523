//! Reads and decodes every input.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::nodes::Declared;
use super::walk::{self, Found};
use super::{Inputs, Project, Skipped, Standing, Unit, bundle};
use crate::config::Config;
use crate::manifest::decode;
use crate::source::{FileId, InputError, SourceFile, Sources, paths};
use crate::words;

/// What template languages put where YAML allows nothing.
const TEMPLATE_MARKS: [&str; 4] = ["{{", "{%", "${", "<%"];

#[derive(Clone, Copy)]
struct Wanted {
    standing: Standing,
    /// Named by the user, instead of found by a walk.
    is_named: bool,
}

struct Loader<'a> {
    cwd: PathBuf,
    config: &'a Config,
    wanted: BTreeMap<PathBuf, Wanted>,
    stdin: Option<Standing>,
    skipped: Vec<Skipped>,
}

impl Project {
    /// On success the project takes `sources`; on failure the caller keeps them, to show the error's place.
    pub fn load(sources: &mut Sources, config: Config, inputs: &Inputs) -> Result<Self, InputError> {
        let namespace = inputs.namespace.as_deref().or(config.settings.namespace.as_deref()).unwrap_or("default");
        let options = decode::Options::new(namespace, &config.settings.workloads);
        let declared = Declared::read(sources, &config, &inputs.inventory, &options)?;
        let cwd = sources.cwd.clone();
        let mut loader = Loader { cwd, config: &config, wanted: BTreeMap::new(), stdin: None, skipped: Vec::new() };
        loader.want_paths(&inputs.paths, Standing::Checked)?;
        loader.want_paths(&inputs.running, Standing::Running)?;
        loader.want_context();
        for file in declared.files().chain(config.file) {
            loader.wanted.remove(&sources[file].path);
        }
        let files = loader.read(sources)?;
        let mut units = loader.decode(sources, &files, &options);
        let mut notes = Vec::new();
        let groups = bundle::group(&mut units, declared, sources, &config, &mut notes)?;
        let mut skipped = loader.skipped;
        skipped.sort();
        skipped.dedup();
        let is_complete = inputs.complete || config.settings.complete;
        Ok(Self { sources: std::mem::take(sources), config, units, skipped, notes, is_complete, groups })
    }
}

impl Loader<'_> {
    fn skip(&mut self, path: &Path, reason: String) {
        self.skipped.push(Skipped { file: paths::relative(&self.cwd, path), reason });
    }

    /// `--running` comes after the paths to check, and takes its files from them.
    fn want(&mut self, path: PathBuf, standing: Standing, is_named: bool) {
        let known = self.wanted.entry(path).or_insert(Wanted { standing, is_named });
        *known = Wanted { standing, is_named: is_named || known.is_named };
    }

    fn want_paths(&mut self, typed: &[PathBuf], standing: Standing) -> Result<(), InputError> {
        for typed in typed {
            if typed.as_os_str() == "-" {
                self.stdin = Some(standing);
                continue;
            }
            let path = paths::absolute(&self.cwd, typed);
            let metadata = path.metadata().map_err(|error| cannot_read(&typed.to_string_lossy(), &path, &error))?;
            if !metadata.is_dir() {
                self.want(path, standing, true);
                continue;
            }
            for found in walk::folder(&path, self.config) {
                match found {
                    Found::File(path) => self.want(path, standing, false),
                    Found::Unreadable { path, reason } => self.skip(&path, reason),
                }
            }
        }
        Ok(())
    }

    /// Context files are read whichever paths were named.
    fn want_context(&mut self) {
        let context = &self.config.settings.context;
        for pattern in &context.patterns {
            let fixed: PathBuf = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
            let root = self.config.path(&fixed);
            let found = if root.is_file() { vec![Found::File(root)] } else { walk::folder(&root, self.config) };
            for found in found {
                match found {
                    Found::File(path) if context.matches(&self.config.relative(&path)) => {
                        self.want(path, Standing::Context, false);
                    }
                    Found::File(_) => {}
                    Found::Unreadable { path, reason } => self.skip(&path, reason),
                }
            }
        }
    }

    fn read(&mut self, sources: &mut Sources) -> Result<Vec<(FileId, Wanted)>, InputError> {
        let wanted: Vec<_> = std::mem::take(&mut self.wanted).into_iter().collect();
        let texts: Vec<_> = wanted.par_iter().map(|(path, _)| SourceFile::read(&self.cwd, path)).collect();
        let mut files = Vec::with_capacity(texts.len());
        if let Some(standing) = self.stdin {
            let text =
                SourceFile::stdin(&self.cwd).map_err(|error| cannot_read("standard input", &self.cwd, &error))?;
            files.push((sources.add(text), Wanted { standing, is_named: true }));
        }
        for ((path, wanted), text) in wanted.into_iter().zip(texts) {
            match text {
                Ok(text) if !wanted.is_named && is_other_json(&text) => {}
                Ok(text) => files.push((sources.add(text), wanted)),
                Err(error) if wanted.is_named => {
                    return Err(cannot_read(&paths::relative(&self.cwd, &path), &path, &error));
                }
                Err(error) => self.skip(&path, error.to_string()),
            }
        }
        Ok(files)
    }

    fn decode(&mut self, sources: &Sources, files: &[(FileId, Wanted)], options: &decode::Options) -> Vec<Unit> {
        let manifests: Vec<_> =
            files.par_iter().map(|&(file, _)| decode::read(file, &sources[file].text, options)).collect();
        let mut units = Vec::with_capacity(files.len());
        for (&(file, wanted), mut manifest) in files.iter().zip(manifests) {
            let source = &sources[file];
            if let Some(error) = manifest.errors.first() {
                let fault = format!("line {}: {}", source.line_of(error.span.start), error.message);
                let excuse = if wanted.is_named { None } else { excuse(&source.text) };
                if let Some(excuse) = excuse.or((wanted.standing != Standing::Checked).then_some("it does not parse")) {
                    self.skip(&source.path, format!("{excuse} ({fault})"));
                    manifest.errors.clear();
                }
            }
            if !manifest.objects.is_empty() || !manifest.errors.is_empty() {
                units.push(Unit { file, standing: wanted.standing, manifest });
            }
        }
        units
    }
}

/// Lock files and the like can be large, and are not worth parsing.
fn is_other_json(file: &SourceFile) -> bool {
    file.name.ends_with(".json") && !file.text.contains("\"apiVersion\"")
}

/// Why a file that a walk found, and that does not parse, is no finding.
fn excuse(text: &str) -> Option<&'static str> {
    if !text.contains("apiVersion") || !text.contains("kind") {
        Some("it is not a manifest")
    } else {
        TEMPLATE_MARKS.iter().any(|mark| text.contains(mark)).then_some("it is a template")
    }
}

fn cannot_read(shown: &str, path: &Path, error: &std::io::Error) -> InputError {
    let siblings = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let names: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let typed =
        path.file_name().and_then(|name| name.to_str()).filter(|_| error.kind() == std::io::ErrorKind::NotFound);
    let suggestion = typed.and_then(|typed| words::did_you_mean(typed, names.iter().map(String::as_str)));
    InputError::new(format!("cannot read {shown}: {error}")).maybe_help(suggestion)
}
