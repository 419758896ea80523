//! The files that are read as they stand.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::render::Graph;
use super::{InputRole, Item, NotChecked, Reason, Source, Target, templates};
use crate::manifest::{Body, Manifest, decode};
use crate::source::{FileId, InputError, SourceFile, Sources};

/// The text of each target.
pub(super) fn read(
    targets: Vec<Target>,
    sources: &mut Sources,
    not_checked: &mut Vec<NotChecked>,
) -> Result<Vec<(FileId, Target)>, InputError> {
    let mut new = Vec::with_capacity(targets.len());
    for target in &targets {
        new.push(match &target.source {
            Source::File { path, .. } if sources.find(path).is_none() => Some((path, sources.take_searched(path))),
            _ => None,
        });
    }
    let texts: Vec<_> = new
        .into_par_iter()
        .map(|new| new.map(|(path, searched)| searched.unwrap_or_else(|| SourceFile::read(&sources.cwd, path))))
        .collect();
    let mut files = Vec::with_capacity(targets.len());
    for (target, text) in targets.into_iter().zip(texts) {
        match (&target.source, text) {
            (Source::Stdin, _) => files.push((sources.load_stdin()?, target)),
            (&Source::Text(file), _) => files.push((file, target)),
            (&Source::Patch(file), _) => {
                not_checked.push(NotChecked::file(Item::Path, file, target.role, Reason::Patch, sources))
            }
            (Source::File { path, .. }, None) => files.push((sources.load_once(path)?, target)),
            (Source::File { is_named: false, .. }, Some(Ok(text))) if !may_be_manifest(&text) => {
                if let Some((item, reason)) = input_of_another_tool(&text) {
                    not_checked.push(NotChecked::file(item, sources.add(text), target.role, reason, sources));
                }
            }
            (Source::File { .. }, Some(Ok(text))) => files.push((sources.add(text), target)),
            (Source::File { path, is_named: true }, Some(Err(error))) => return Err(sources.cannot_read(path, &error)),
            (Source::File { path, .. }, Some(Err(error))) => {
                not_checked.push(NotChecked::path(path, target.role, Reason::Unreadable(error.to_string()), sources));
            }
            (Source::Chart(_) | Source::Kustomization(_), _) => {}
        }
    }
    Ok(files)
}

/// For a file that a walk found. Lock files and the like can be large, and are not worth parsing.
fn may_be_manifest(file: &SourceFile) -> bool {
    let is_other_json = || file.name.ends_with(".json") && !file.text.to_ascii_lowercase().contains("\"apiversion\"");
    !templates::has_template_extension(&file.path) && !templates::is_helmfile(file) && !is_other_json()
}

fn input_of_another_tool(file: &SourceFile) -> Option<(Item, Reason)> {
    if templates::is_helmfile(file) {
        Some((Item::Helmfile, Reason::Helmfile))
    } else if templates::has_template_extension(&file.path) && templates::makes_pods(&file.text) {
        Some((Item::Template, Reason::Template))
    } else {
        None
    }
}

/// Takes away the syntax errors that are no findings, and says what was skipped because of them.
pub(super) fn excuse_errors(
    file: FileId,
    manifest: &mut Manifest,
    target: &Target,
    options: &decode::Options,
    sources: &Sources,
) -> Option<NotChecked> {
    let (source, first) = (&sources[file], manifest.errors.first()?);
    let is_walked = matches!(target.source, Source::File { is_named: false, .. });
    let skipped = if is_walked && !looks_like_manifest(&source.text) {
        None
    } else if is_walked && is_broken_by_marks(file, manifest, options, sources) {
        // The other documents of the file are checked as they stand.
        let holds_more = templates::makes_pods(&unread_documents(&source.text, manifest));
        Some((if holds_more { Item::Template } else { Item::Path }, Reason::Template))
    } else if target.role != InputRole::Checked {
        Some((
            Item::Path,
            Reason::Unparsable { line: source.line_of(first.span.start), message: first.message.to_string() },
        ))
    } else {
        return None;
    };
    manifest.errors.clear();
    skipped.map(|(item, reason)| NotChecked::file(item, file, target.role, reason, sources))
}

/// A patch that its kustomization leaves out is met as a plain file. With an image it looks whole, but for its selector.
pub(super) fn recognize_unused_patch(
    file: FileId,
    manifest: &mut Manifest,
    target: &Target,
    graph: &Graph,
    sources: &Sources,
) {
    let name = sources[file].path.file_stem().unwrap_or_default().to_string_lossy();
    let is_named_so = name.split(|it: char| !it.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("patch"));
    let is_walked = matches!(target.source, Source::File { is_named: false, .. }) && target.declaration.is_none();
    if !is_named_so || !is_walked {
        return;
    }
    let is_left_out = || {
        graph.all().any(|(own, _)| sources[own].folder() == sources[file].folder())
            && graph.all().flat_map(|(_, kustomization)| kustomization.resources()).all(|used| used != file)
    };
    for object in manifest.objects.iter_mut().filter(|it| it.meta.id.group == "apps" && it.meta.problems.is_empty()) {
        if object.workload().is_some_and(|workload| workload.selector.is_none()) && is_left_out() {
            object.body = Body::Partial;
        }
    }
}

/// Whether it has the keys `apiVersion` and `kind`, or a `kind` that podfit models, as keys and not just as words.
fn looks_like_manifest(text: &str) -> bool {
    let values = |key: &'static str| {
        text.match_indices(key)
            .filter_map(move |(at, _)| text[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix(':'))
    };
    let is_modelled = |value: &str| {
        value
            .split(|it: char| !it.is_alphanumeric())
            .find(|word| !word.is_empty())
            .is_some_and(decode::is_built_in_kind)
    };
    let has_version = values("apiVersion").next().is_some();
    values("kind").any(|value| has_version || (is_modelled(value) && text.contains("metadata")))
}

/// Whether some error goes away once the marks of a template language are filled in.
fn is_broken_by_marks(file: FileId, manifest: &Manifest, options: &decode::Options, sources: &Sources) -> bool {
    let source = &sources[file];
    // No tool renders a merge conflict away.
    if ["<<<<<<<", "======="].iter().all(|marker| source.text.lines().any(|line| line.starts_with(marker))) {
        return false;
    }
    let filled = source.rendered(templates::without_marks(&source.text).into_bytes());
    let errors = decode::read(file, &filled.text, options).errors;
    let remaining: FxHashSet<_> = errors.iter().map(|error| filled.line_of(error.span.start)).collect();
    manifest.errors.iter().any(|error| !remaining.contains(&source.line_of(error.span.start)))
}

/// The text around the objects that were read.
fn unread_documents(text: &str, manifest: &Manifest) -> String {
    let (mut rest, mut from) = (String::new(), 0);
    for extent in manifest.objects.iter().map(|object| object.meta.extent.range()) {
        rest += text.get(from..extent.start).unwrap_or_default();
        from = extent.end;
    }
    rest + text.get(from..).unwrap_or_default()
}
