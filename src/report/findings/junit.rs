//! JUnit XML: a suite for each file, and a failed case for each finding.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::{Run, prose, summary};
use crate::lint::Finding;
use crate::report::place::Place;
use crate::source::Sources;
use crate::words;

pub(super) fn write(out: &mut dyn Write, run: Run<'_>) -> io::Result<()> {
    let (findings, sources) = (&run.outcome.findings, &run.project.sources);
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<testsuites name="podfit" {}>"#, Tally(findings))?;
    if findings.is_empty() {
        // Some readers take a report without a case for a broken one.
        writeln!(out, r#"  <testsuite name="podfit" {}>"#, Tally(findings))?;
        writeln!(out, r#"    <testcase classname="podfit" name="No findings"/>"#)?;
        let lines = [summary::headline(run)].into_iter().chain(summary::notes(run));
        writeln!(out, "    <system-out>{}</system-out>\n  </testsuite>", paragraph(lines))?;
    }
    let mut names = Names::default();
    let file = |finding: &Finding| &sources[finding.location.file()].name;
    for suite in findings.chunk_by(|a, b| file(a) == file(b)) {
        writeln!(out, r#"  <testsuite name="{}" {}>"#, Xml(file(&suite[0])), Tally(suite))?;
        for finding in suite {
            case(out, finding, &names.next(finding, file(finding)), sources)?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn case(out: &mut dyn Write, finding: &Finding, name: &str, sources: &Sources) -> io::Result<()> {
    let Finding { rule, level, message, .. } = finding;
    let place = Place::of(finding.location, sources);
    let (file, line) = (Xml(place.file), place.line.unwrap_or(1));
    writeln!(out, r#"    <testcase classname="{file}" name="{}" file="{file}" line="{line}">"#, Xml(name))?;
    let heading = format!("{place}: {level}[{}]: {message}", rule.id);
    let body = paragraph([heading].into_iter().chain(prose::details(finding, |other| Place::of(other, sources))));
    writeln!(out, r#"      <failure type="{level}" message="{}">{body}</failure>"#, Xml(message))?;
    writeln!(out, "    </testcase>")
}

fn paragraph(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| Xml(&line).to_string()).collect::<Vec<_>>().join("\n")
}

/// GitLab keeps only the first case of a name, and compares names between runs, so they hold no line number.
#[derive(Default)]
struct Names(FxHashMap<(&'static str, String), u32>);

impl Names {
    fn next(&mut self, finding: &Finding, file: &str) -> String {
        let (rule, about) = (finding.rule.id, finding.object().map_or_else(|| file.to_owned(), ToString::to_string));
        match self.0.entry((rule, about.clone())).and_modify(|seen| *seen += 1).or_insert(1) {
            1 => format!("{rule}: {about}"),
            nth => format!("{rule} #{nth}: {about}"),
        }
    }
}

/// The counts of a suite, as attributes. Without findings it has one passing case.
struct Tally<'a>(&'a [Finding]);

impl fmt::Display for Tally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"tests="{}" failures="{}" errors="0""#, self.0.len().max(1), self.0.len())
    }
}

/// One line of content or of an attribute. What XML forbids even as an entity is spelt out.
struct Xml<'a>(&'a str);

impl fmt::Display for Xml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        words::printable(self.0).chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => character.escape_default().fmt(f),
            _ => f.write_char(character),
        })
    }
}
