//! SARIF 2.1.0, within what GitHub's code scanning demands.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::prose::{self, RELATED_SHOWN};
use super::{Run, summary};
use crate::config::Level;
use crate::lint::{Finding, Rule};
use crate::project::Location;
use crate::report::json;
use crate::report::place::RepositoryPlace;
use crate::source::{Position, Sources};
use crate::words;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
const DESCRIPTION_CHARACTERS: usize = 1024;

pub(super) fn write(out: &mut dyn Write, run: Run<'_>) -> io::Result<()> {
    let mut findings: Vec<_> = run.fingerprinted().collect();
    let mut notes = summary::notes(run);
    if findings.len() > MOST_RESULTS {
        let left_out = words::count(findings.len() - MOST_RESULTS, "finding");
        notes.push(format!("Left out ({left_out}): code scanning takes {MOST_RESULTS}; `--format json` lists all."));
        findings.sort_by_key(|(finding, _)| Reverse(finding.level));
        findings.truncate(MOST_RESULTS);
    }
    let rules: BTreeMap<_, _> = findings.iter().map(|(finding, _)| (finding.rule.id, finding.rule)).collect();
    let result = |(finding, fingerprint): &(&Finding, String)| {
        result(finding, rules.range(..finding.rule.id).count(), fingerprint, &run.project.sources)
    };
    let notification = |note: &String| json!({"level": "note", "message": {"text": literal(note)}});
    let mut only_run = json!({
        "tool": {"driver": {
            "name": "podfit",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": rules.values().copied().map(descriptor).collect::<Value>(),
        }},
        "invocations": [{
            "executionSuccessful": true,
            "toolExecutionNotifications": notes.iter().map(notification).collect::<Value>(),
        }],
        "columnKind": "unicodeCodePoints",
    });
    // `json!` would copy them.
    only_run["results"] = findings.iter().map(result).collect();
    let mut log = json!({"$schema": SCHEMA, "version": "2.1.0"});
    log["runs"] = Value::Array(vec![only_run]);
    json::write(out, &log)
}

fn descriptor(rule: &Rule) -> Value {
    let description = json!({"text": words::clipped(&rule.summary(), DESCRIPTION_CHARACTERS)});
    json!({
        "id": rule.id,
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": level(rule.level)},
        "properties": {"tags": ["kubernetes", rule.category]},
    })
}

fn result(finding: &Finding, rule_index: usize, fingerprint: &str, sources: &Sources) -> Value {
    let related = || finding.related.iter().take(RELATED_SHOWN).zip(1..);
    // The first sentence becomes the alert's title, and a related place is shown only if the message links to it.
    let lines = [format!("{}.", literal(finding.message.trim_end_matches('.')))]
        .into_iter()
        .chain(finding.label.as_deref().map(literal))
        .chain(related().map(|(other, id)| link(&other.message, id)))
        .chain(prose::more_places(finding))
        .chain(finding.help.iter().map(|help| format!("help: {}", literal(help))));
    let related = related().map(|(other, id)| {
        let message = json!({"text": literal(&other.message)});
        json!({"id": id, "physicalLocation": physical(other.location, sources), "message": message})
    });
    json!({
        "ruleId": finding.rule.id,
        "ruleIndex": rule_index,
        "level": level(finding.level),
        "message": {"text": lines.collect::<Vec<_>>().join("\n")},
        "locations": [{"physicalLocation": physical(finding.location, sources)}],
        "relatedLocations": related.collect::<Value>(),
        // GitHub's own key is left to its uploader, which warns of any value that it would not compute itself.
        "partialFingerprints": {"podfit/v1": fingerprint},
    })
}

fn physical(location: Location, sources: &Sources) -> Value {
    let RepositoryPlace { path, start: Position { line, column }, end_column, .. } =
        RepositoryPlace::of(location, sources);
    json!({
        "artifactLocation": {"uri": uri(&path), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": line, "startColumn": column, "endLine": line, "endColumn": end_column},
    })
}

fn level(level: Level) -> &'static str {
    match level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Advice => "note",
    }
}

fn uri(path: &str) -> String {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte);
    path.bytes().map(|byte| if is_kept(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") }).collect()
}

/// Text that holds no placeholder, `{0}`, and no link, `[text](target)`.
fn literal(text: &str) -> String {
    words::printable(text).replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

fn link(text: &str, id: u32) -> String {
    format!("[{}]({id})", literal(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]"))
}
