use schemars::JsonSchema;
use serde::Serialize;

use super::change::json::DiffReport;
use super::{Run, summary};
use crate::config::Level;
use crate::lint;
use crate::project::{InputRole, Item, NotChecked, Reason};
use crate::report::json::VERSION;
use crate::report::not_checked;
use crate::report::place::Place;
use crate::source::Sources;

/// The report of `podfit check --format json`, and of `podfit diff`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "podfit check report")]
pub struct CheckReport<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    /// Files that may hold objects and were not checked.
    skipped: Vec<Skipped>,
    not_checked: Vec<not_checked::Entry<'a>>,
    summary: Summary,
    #[serde(flatten)]
    diff: Option<DiffReport<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Finding<'a> {
    rule: &'a str,
    level: Level,
    message: &'a str,
    /// What is said of the place itself.
    label: Option<&'a str>,
    help: Option<&'a str>,
    #[serde(flatten)]
    place: Place<'a>,
    end_line: Option<u32>,
    /// Just past the last character.
    end_column: Option<u32>,
    /// Null for a finding about a whole file.
    object: Option<Object<'a>>,
    related: Vec<Related<'a>>,
    /// The same from run to run, even when lines move.
    fingerprint: String,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Object<'a> {
    kind: &'a str,
    /// Null for a cluster-scoped kind.
    namespace: Option<&'a str>,
    name: &'a str,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Related<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    message: &'a str,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files: usize,
    objects: usize,
    workloads: usize,
    /// Null without an inventory.
    nodes: Option<usize>,
    errors: usize,
    warnings: usize,
    advice: usize,
    /// A sentence for each thing that could not be judged.
    not_judged: Vec<String>,
}

impl<'a> CheckReport<'a> {
    pub(super) fn of(run: Run<'a>) -> Self {
        let coverage = &run.outcome.coverage;
        let entry = |(finding, fingerprint)| Finding::of(finding, fingerprint, &run.project.sources);
        Self {
            version: VERSION,
            findings: run.fingerprinted().map(entry).collect(),
            skipped: skipped(run),
            not_checked: not_checked::entries(run.project),
            summary: Summary {
                files: coverage.files,
                objects: coverage.objects,
                workloads: coverage.workloads,
                nodes: coverage.nodes,
                errors: run.count(Level::Error),
                warnings: run.count(Level::Warning),
                advice: run.count(Level::Advice),
                not_judged: summary::gaps(run),
            },
            diff: run.change.zip(run.outcome.resolved).map(|(change, resolved)| DiffReport::of(change, resolved)),
        }
    }
}

impl<'a> Finding<'a> {
    fn of(finding: &'a lint::Finding, fingerprint: String, sources: &'a Sources) -> Self {
        let end = finding.location.span().map(|span| sources[span.file].position(span.end));
        let related =
            |other: &'a lint::Related| Related { place: Place::of(other.location, sources), message: &other.message };
        Self {
            rule: finding.rule.id,
            level: finding.level,
            message: &finding.message,
            label: finding.label.as_deref(),
            help: finding.help.as_deref(),
            place: Place::of(finding.location, sources),
            end_line: end.map(|end| end.line),
            end_column: end.map(|end| end.column),
            object: finding.object().map(|id| Object {
                kind: &id.kind,
                namespace: if id.namespace.is_empty() { None } else { Some(&id.namespace) },
                name: &id.name,
            }),
            related: finding.related.iter().map(related).collect(),
            fingerprint,
        }
    }
}

/// A file that may hold objects and was not checked.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
struct Skipped {
    file: String,
    reason: String,
}

/// A failed render of what is checked is left out, as it is a finding.
fn skipped(run: Run<'_>) -> Vec<Skipped> {
    let mut skipped = Vec::new();
    for NotChecked { item, span, role, reason, .. } in &run.project.not_checked {
        let is_finding = matches!((reason, role), (Reason::RenderFailed(_), InputRole::Checked));
        if !is_finding && !matches!(item, Item::Object(_)) {
            skipped.push(Skipped { file: run.project.sources[span.file].name.clone(), reason: reason.to_string() });
        }
    }
    skipped.dedup();
    skipped
}
