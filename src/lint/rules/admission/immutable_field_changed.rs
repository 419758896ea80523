use rustc_hash::FxHashMap;

use crate::admission::update::{self, Before, ImmutableChange};
use crate::lint::rules::prelude::*;
use crate::lint::updates::Updates;
use crate::source::{FileId, Sources};
use crate::yaml::{self, Outline};

pub const RULE: Rule = rule!("immutable-field-changed", Admission, Error, Updates(check));

/// The labels and annotations by which a tool makes an object anew, or leaves it alone. Any value will do for "".
const MARKS: [(&str, &[&str]); 7] = [
    ("helm.sh/hook", &[""]),
    ("argocd.argoproj.io/hook", &[""]),
    ("argocd.argoproj.io/sync-options", &ARGO_OPTIONS),
    ("kustomize.toolkit.fluxcd.io/force", &["enabled"]),
    ("kustomize.toolkit.fluxcd.io/reconcile", &["disabled"]),
    ("kustomize.toolkit.fluxcd.io/ssa", &["ifnotpresent", "ignore"]),
    ("kapp.k14s.io/update-strategy", &["replace", "skip"]),
];
const ARGO_OPTIONS: [&str; 2] = ["force=true", "replace=true"];

fn check(updates: &Updates<'_>, report: &mut Report) {
    let (mut old_files, mut new_files) = (Outlines::new(updates.old_sources), Outlines::new(updates.new_sources));
    let mut declarations = Outlines::new(updates.new_sources);
    for update in updates.all.iter().filter(|update| update::has_immutable_fields(&update.new.id)) {
        let Some((old, new)) = old_files.object_at(update.old.span).zip(new_files.object_at(update.new.span)) else {
            continue;
        };
        let changes = update::immutable_changes(&update.new.id, old, new);
        // A finished Job with a time to live is gone by the next apply.
        if changes.is_empty() || is_marked(new) || old.at("spec.ttlSecondsAfterFinished").is_some() {
            continue;
        }
        if update.declaration.and_then(|meta| declarations.object_at(meta.span)).is_some_and(forces) {
            continue;
        }
        let (meta, fields) = (update.new, words::quoted_list(changes.iter().map(|change| change.field)));
        let message = || format!("the update of {meta} will be refused: {fields} cannot be changed");
        if let Some(finding) = report.each(meta, changes.iter().map(|change| (change.span, label(change))), message) {
            finding.help(cure(&meta.id.kind));
        }
    }
}

fn label(ImmutableChange { key, before, .. }: &ImmutableChange) -> String {
    match before {
        Before::Absent => format!("the base has no `{key}` here"),
        Before::Scalar(text) => format!("the base has `{key}: {}`", words::clipped(text, 80)),
        Before::Collection => format!("the base has other `{key}`"),
    }
}

fn cure(kind: &str) -> &'static str {
    match kind {
        "PriorityClass" => {
            "add a class of a new name, or delete this one before the apply. Running pods keep the priority that they have."
        }
        "StatefulSet" => {
            "undo it, or run `kubectl delete --cascade=orphan` on it before the apply, which leaves its pods and claims. Existing claims are not changed."
        }
        "Job" => "give the Job a new name, make it a hook, or have Flux or Argo CD replace it.",
        _ => "undo it, or give the workload a new name. Deleting it before the apply stops its pods.",
    }
}

fn is_marked(object: yaml::Node<'_>) -> bool {
    let marks = ["metadata.annotations", "metadata.labels"].into_iter().filter_map(|path| object.at(path));
    marks.flat_map(yaml::Node::entries).any(|entry| {
        let value = entry.value.text().to_ascii_lowercase();
        MARKS.iter().any(|(key, words)| *key == entry.name() && words.iter().any(|word| value.contains(word)))
    })
}

/// Whether a Flux or Argo CD object replaces all that it applies, where an update is refused.
fn forces(declaration: yaml::Node<'_>) -> bool {
    let lists = ["spec.syncPolicy.syncOptions", "spec.template.spec.syncPolicy.syncOptions"];
    let mut options = lists.into_iter().filter_map(|path| declaration.at(path)).flat_map(yaml::Node::items);
    declaration.is_true("spec.force")
        || declaration.is_true("spec.upgrade.force")
        || options.any(|option| ARGO_OPTIONS.iter().any(|known| option.text().eq_ignore_ascii_case(known)))
}

/// Parses each file once.
struct Outlines<'a> {
    sources: &'a Sources,
    by_file: FxHashMap<FileId, Outline<'a>>,
}

impl<'a> Outlines<'a> {
    fn new(sources: &'a Sources) -> Self {
        Self { sources, by_file: FxHashMap::default() }
    }

    fn object_at(&mut self, span: Span) -> Option<yaml::Node<'_>> {
        self.by_file.entry(span.file).or_insert_with(|| Outline::of(self.sources, span.file)).object_at(span)
    }
}
