//! Tells the templates of other tools from manifests.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::source::SourceFile;

/// The last extension of a file that some tool turns into manifests.
const EXTENSIONS: [&str; 17] = [
    "cue",
    "ejs",
    "envsubst",
    "erb",
    "gotmpl",
    "hbs",
    "in",
    "j2",
    "jinja",
    "jinja2",
    "jsonnet",
    "libsonnet",
    "mustache",
    "template",
    "tftpl",
    "tmpl",
    "tpl",
];

const PAGE_EXTENSIONS: [&str; 4] = ["adoc", "html", "md", "rst"];

/// What Go templates, Jinja, ERB, shells and scripts around `sed` put in the place of a value.
const MARKS: &str = r"(?x)
    \{\{ [^{}\n]* (\{\{ [^{}\n]* \}\} [^{}\n]*)+ \}\}
    | \{\{ [^\n]*? \}\} | \{\{ [^{}]* \}\} | \{% [^\n]*? %\} | \{% [^%]* %\} | \{\# [^\#]* \#\} | <% [^%]* %>
    | [$%]\{ [^}\n]* \} | \$\( [^)\n]* \) | \$ [[:word:]]+ | \{ [[:word:].]+ \} | @ [[:word:].]+ @ | % [[:word:]]+ %
    | __ [[:word:]]+ __ | < [[:word:]][[:word:]\ .-]* >";

const WORKLOAD_KIND: &str = r#"(?m)^([ \t-]*)["']?kind["']?[ ]*:[ ]*["']?(Pod|Deployment|StatefulSet|DaemonSet|ReplicaSet|ReplicationController|Job|CronJob)["']?,?[ \r]*(#.*)?$"#;

const RELEASE_KINDS: [&str; 3] = ["Application", "ApplicationSet", "HelmRelease"];

static MARK: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(MARKS).ok());
static KIND: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(WORKLOAD_KIND).ok());

/// The template of a page, such as helm-docs' `README.md.gotmpl`, may quote manifests, and makes none.
pub(super) fn has_template_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known))
        && path.with_extension("").extension().is_none_or(|made| PAGE_EXTENSIONS.iter().all(|page| made != *page))
}

pub(super) fn is_helmfile(file: &SourceFile) -> bool {
    let is_named_so = file.path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("helmfile."));
    let is_in_folder = ["helmfile", "helmfile.d"].iter().any(|name| file.folder().ends_with(name));
    is_named_so || (is_in_folder && file.text.lines().any(|line| line.starts_with("releases:")))
}

/// Whether it holds a workload, a release, or a custom resource with containers.
pub(super) fn makes_pods(text: &str) -> bool {
    let mut kinds = text.lines().filter_map(|line| line.strip_prefix("kind:")).map(str::trim).peekable();
    let has_containers = kinds.peek().is_some() && text.lines().any(|line| line.trim() == "containers:");
    holds_workload(text) || has_containers || kinds.any(|kind| RELEASE_KINDS.contains(&kind))
}

/// An indented `kind` may only refer to a workload, as that of an autoscaler's target does.
pub(super) fn holds_workload(text: &str) -> bool {
    let has_containers = text.contains("containers");
    KIND.iter().flat_map(|kind| kind.captures_iter(text)).any(|found| has_containers || found[1].is_empty())
}

/// The text as it might be once it is rendered, line for line: a mark becomes a word, and a line of marks goes blank.
pub(super) fn without_marks(text: &str) -> String {
    const WORD: &str = "xfilledx";
    let Some(mark) = MARK.as_ref() else { return text.to_owned() };
    let filled =
        mark.replace_all(text, |found: &Captures<'_>| WORD.to_owned() + &"\n".repeat(found[0].matches('\n').count()));
    let is_only_marks = |line: &str| line.contains(WORD) && line.split(WORD).all(|rest| rest.trim().is_empty());
    let lines = filled.lines().map(|line| if is_only_marks(line) { "" } else { line });
    lines.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_become_words_and_lines_keep_their_numbers() {
        let text = "{{- if .a }}\na: {{ .b }}-@C@\n{% if\n  d %}\ne: {F}.10\ng: {h: {i: 1}}";
        assert_eq!(without_marks(text), "\na: xfilledx-xfilledx\n\n\ne: xfilledx.10\ng: {h: {i: 1}}");
    }

    #[test]
    fn the_template_of_a_page_makes_no_manifest() {
        let names = ["web.yaml.gotmpl", "web.j2", "README.md.gotmpl", "web.yaml"];
        assert_eq!(names.map(|name| has_template_extension(Path::new(name))), [true, true, false, false]);
    }

    #[test]
    fn a_mark_may_hold_another() {
        assert_eq!(without_marks("a: 1\n{{ sum \"x/{{ .Tag }}/y\" .Tag }}\nb: 2"), "a: 1\n\nb: 2");
    }

    #[test]
    fn a_reference_to_a_workload_is_none() {
        assert!(holds_workload("apiVersion: apps/v1\r\nkind: Deployment\r\n"));
        assert!(holds_workload("{\n  kind: 'Job',\n  spec: {containers: []}\n}"));
        assert!(!holds_workload("kind: HorizontalPodAutoscaler\nspec:\n  scaleTargetRef:\n    kind: Deployment\n"));
    }
}
