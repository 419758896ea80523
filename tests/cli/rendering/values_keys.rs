//! From a finding in a chart to the key of its values.

use regex::Regex;
use serde_json::{Value, json};

use super::{BAD_QUANTITY, CHART, NO_LIMIT, places};
use crate::support::{Output, Scratch, array};
use crate::tools::lacks;

/// Its container is on line 7, and what is appended starts on line 9.
const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-web
spec:
  containers:
  - name: app
    image: app:1
";

const VALUES: &str = "\
web:
  resources: {}
  enabled: false
  size: 2
shared:
  resources:
    requests: {memory: 1Gi}
amount: 2GB
derived: '{{ .Values.web.size }}GB'
";

const HELPERS: &str = r#"
{{- define "resources" -}}
{{- with .resources -}}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- define "render" -}}
{{- if typeIs "string" .value }}{{ tpl .value .context }}{{ else }}{{ tpl (toYaml .value) .context }}{{ end }}
{{- end }}
{{- define "amount" }}{{ .Values.amount }}{{ end }}
"#;

fn chart(rest_of_pod: &str) -> Scratch {
    Scratch::new()
        .with("Chart.yaml", CHART)
        .with("values.yaml", VALUES)
        .with("templates/_helpers.tpl", HELPERS)
        .with("templates/pod.yaml", format!("{POD}{rest_of_pod}\n"))
}

/// The values keys that the help of each finding names.
fn keys(output: &Output) -> Vec<String> {
    let (sentence, key) = (Regex::new("takes `.*?` from (.*?) in its").unwrap(), Regex::new("`(.*?)`").unwrap());
    let report = output.json();
    let helps = array(&report["findings"]).iter().filter_map(|finding| finding["help"].as_str());
    let lists = helps.flat_map(|help| sentence.captures_iter(help)).filter_map(|found| found.get(1));
    lists.flat_map(|list| key.captures_iter(list.as_str())).map(|found| found[1].to_owned()).collect()
}

/// Helm is the judge: once the key is set, the finding must be gone.
fn assert_mended_by(folder: Scratch, key: &str) {
    let value = if key.ends_with("resources") { json!({"limits": {"memory": "2Gi"}}) } else { json!("2Gi") };
    let values: Value = key.rsplit('.').fold(value, |value, name| json!({name: value}));
    let output =
        folder.with("mend.yaml", values.to_string()).run(&format!("{NO_LIMIT},render-failed --values mend.yaml"));
    assert!(output.rules().is_empty(), "{key}: {output}");
}

#[test]
fn missing_resources_lead_to_the_key_that_sets_them() {
    if lacks("helm") {
        return;
    }
    for (template, line) in [
        (
            "    {{- if .Values.web.resources }}\n    resources: {{ toYaml .Values.web.resources | nindent 6 }}\n    {{- end }}",
            7,
        ),
        ("    {{ with.Values.web.resources -}}\n    resources: {{ toJson . }}\n    {{- end }}", 7),
        ("    resources:\n{{ toYaml .Values.web.resources | indent 6 }}", 9),
        ("    resources:\n    {{- with .Values.web.resources }}\n      {{- toYaml . | nindent 6 }}\n    {{- end }}", 7),
        ("    {{- with .Values.web }}{{ with .resources }}\n    resources: {{ toJson . }}\n    {{- end }}{{ end }}", 7),
        (
            "    {{- $web := .Values.web }}{{ if not (empty $web.resources) }}\n    resources: {{ toJson $web.resources }}{{ end }}",
            7,
        ),
        ("    {{- with index .Values \"web\" \"resources\" }}\n    resources: {{ toJson . }}{{ end }}", 7),
        ("    {{- with .Values.web.resources | default .Values.other }}\n    resources: {{ toJson . }}{{ end }}", 7),
        (
            "    {{- if and .Values.web.size .Values.web.resources }}\n    resources: {{ toJson .Values.web.resources }}{{ end }}",
            7,
        ),
        ("    {{- include \"resources\" .Values.web | nindent 4 }}", 7),
        (
            "    resources: {{- include \"render\" (dict \"value\" .Values.web.resources \"context\" $) | nindent 6 }}",
            9,
        ),
        ("    resources: {{ ternary .Values.shared.resources .Values.web.resources .Values.web.enabled | toJson }}", 9),
        ("    resources: {{ mergeOverwrite (deepCopy .Values.shared.resources) .Values.web.resources | toJson }}", 9),
    ] {
        let output = chart(template).run(NO_LIMIT);
        assert_eq!(keys(&output), ["web.resources"], "{template}\n{output}");
        assert_eq!(places(&output), [format!("templates/pod.yaml:{line} < values.yaml:2")], "{template}");
        assert_mended_by(chart(template), "web.resources");
    }
}

#[test]
fn a_key_that_no_values_file_has_is_still_named() {
    if lacks("helm") {
        return;
    }
    for (template, key) in [
        (
            "    {{- if hasKey .Values.shared \"x\" }}\n    resources: {limits: {memory: {{ .Values.shared.x }} }}{{ end }}",
            "shared.x",
        ),
        ("    {{- with .Values.resources }}\n    resources: {{ toJson . }}{{ end }}", "resources"),
        (
            "    resources:\n      {{- with .Values.limit }}\n      limits:\n        memory: {{ . | quote }}\n      {{- end }}",
            "limit",
        ),
    ] {
        let output = chart(template).run(NO_LIMIT);
        assert_eq!(keys(&output), [key], "{template}\n{output}");
        assert_eq!(places(&output), ["templates/pod.yaml:7"], "{template}");
        assert_mended_by(chart(template), key);
    }
}

#[test]
fn a_key_that_would_not_mend_the_finding_is_not_named() {
    if lacks("helm") {
        return;
    }
    for guard in [
        ".Values.web.enabled",
        ".Values.other",
        "and .Values.web.enabled .Values.web.resources",
        "and .Release.IsUpgrade .Values.web.resources",
        ".Release.IsUpgrade",
    ] {
        let template =
            format!("    {{{{- if {guard} }}}}\n    resources: {{{{ toJson .Values.web.resources }}}}{{{{ end }}}}");
        let output = chart(&template).run(NO_LIMIT);
        assert!(keys(&output).is_empty(), "{guard}: {output}");
        assert_eq!(places(&output), ["templates/pod.yaml:7"], "{guard}");
    }
}

#[test]
fn a_scalar_is_followed_to_its_key() {
    if lacks("helm") {
        return;
    }
    for (memory, key, line) in [
        ("\"{{ .Values.web.size }}GB\"", "web.size", 4),
        ("{{ printf \"%vGB\" .Values.web.size }}", "web.size", 4),
        ("{{ mul .Values.web.size 2 }}GB", "web.size", 4),
        ("{{ .Values.other | default .Values.amount | quote }}", "amount", 8),
        ("{{ include \"amount\" . }}", "amount", 8),
        ("{{ if .Values.web.enabled }}{{ .Values.web.size }}{{ else }}{{ .Values.amount }}{{ end }}", "amount", 8),
        ("{{ tpl .Values.derived . }}", "derived", 9),
    ] {
        let output = chart(&format!("    resources:\n      limits:\n        memory: {memory}")).run(BAD_QUANTITY);
        assert_eq!(keys(&output), [key], "{memory}\n{output}");
        assert_eq!(places(&output), [format!("templates/pod.yaml:11 < values.yaml:{line}")], "{memory}");
    }
}

#[test]
fn yaml_in_a_string_is_put_down_to_the_string() {
    if lacks("helm") {
        return;
    }
    let folder = chart("    resources: {{- tpl .Values.text . | nindent 6 }}");
    let output =
        folder.with("values.yaml", "size: 2\ntext: |\n  limits:\n    memory: {{ .Values.size }}GB\n").run(BAD_QUANTITY);
    assert_eq!(keys(&output), ["text"], "{output}");
    assert_eq!(places(&output), ["templates/pod.yaml:9 < values.yaml:2"]);
}

#[test]
fn each_turn_of_a_range_has_its_own_key() {
    if lacks("helm") {
        return;
    }
    let template = "    resources: {limits: {memory: 1Gi}}
  {{- range $name, $sidecar := .Values.sidecars }}
  - name: {{ $name }}
    {{- include \"resources\" $sidecar | nindent 4 }}
  {{- end }}
  {{- toYaml .Values.more | nindent 2 }}";
    let values = "sidecars:\n  b: {resources: {}}\n  a: {resources: {limits: {memory: 1Gi}}}\nmore:\n- name: c\n";
    let output = chart(template).with("values.yaml", values).run(NO_LIMIT);
    assert_eq!(keys(&output), ["more[0].resources", "sidecars.b.resources"], "{output}");
    assert_eq!(places(&output), ["templates/pod.yaml:11 < templates/pod.yaml:14 < values.yaml:2 < values.yaml:5"]);
}

#[test]
fn the_key_of_a_subchart_starts_with_its_alias() {
    if lacks("helm") {
        return;
    }
    let parent = "apiVersion: v2\nname: all\nversion: 1.0.0\ndependencies: [{name: shop, version: 1.0.0, alias: eu}]\n";
    let folder = || {
        Scratch::new()
            .with("Chart.yaml", parent)
            .with("charts/shop/Chart.yaml", CHART)
            .with("charts/shop/values.yaml", VALUES)
            .with("charts/shop/templates/_helpers.tpl", HELPERS)
            .with(
                "charts/shop/templates/pod.yaml",
                format!("{POD}{{{{ include \"resources\" .Values.web | indent 4 }}}}"),
            )
    };
    let output = folder().run(NO_LIMIT);
    assert_eq!(keys(&output), ["eu.web.resources"], "{output}");
    assert_eq!(places(&output), ["charts/shop/templates/pod.yaml:7 < charts/shop/values.yaml:2"]);
    assert_mended_by(folder(), "eu.web.resources");

    // The parent's definition of a helper takes the place of the subchart's.
    let overridden = || folder().with("templates/_own.tpl", HELPERS.replace("with .resources", "with .own.resources"));
    let overridden = || overridden().with("values.yaml", "eu: {web: {own: {}}}");
    assert_eq!(keys(&overridden().run(NO_LIMIT)), ["eu.web.own.resources"]);
    assert_mended_by(overridden(), "eu.web.own.resources");
}

#[test]
fn a_chart_that_rewrites_its_values_keeps_its_lines() {
    if lacks("helm") {
        return;
    }
    let template =
        format!("{{{{ $_ := set .Values.web \"enabled\" true }}}}{{{{ if .Values.web.enabled }}}}\n{POD}{{{{ end }}}}");
    assert_eq!(places(&chart("").with("templates/pod.yaml", template).run(NO_LIMIT)), ["templates/pod.yaml:8"]);
}

#[test]
fn a_branch_that_would_grow_without_bound_is_given_up() {
    if lacks("helm") {
        return;
    }
    let doubling = "{{ $x = list $x $x }}".repeat(80);
    let template = format!("{{{{ if .Values.other }}}}{{{{ $x := 1 }}}}{doubling}{{{{ end }}}}");
    assert_eq!(places(&chart(&template).run(NO_LIMIT)), ["templates/pod.yaml:null"]);
}

#[test]
fn a_packed_subchart_leads_to_its_dependency_and_to_the_parents_values() {
    if lacks("helm") {
        return;
    }
    let dependency = "dependencies:\n  - {name: shop, version: 1.0.0, alias: store}\n";
    let subchart = chart("    {{- include \"resources\" .Values.web | nindent 4 }}");
    let folder = Scratch::new().with("parent/Chart.yaml", CHART.replace("shop", "parent") + dependency);
    let mut package = std::process::Command::new("helm");
    package.args(["package", ".", "--destination"]).arg(folder.path("parent/charts")).current_dir(subchart.root());
    assert!(package.output().unwrap().status.success());

    let output = folder.run(&format!("{NO_LIMIT} parent"));
    assert_eq!(places(&output), ["parent/Chart.yaml:5 < parent/Chart.yaml:5"]);
    assert!(output.stdout.contains("from `store.web.resources` in its values"), "{output}");

    folder.write("parent/values.yaml", "store:\n  web:\n    resources: {limits: {memory: 2GB}}\n");
    let output = folder.run(&format!("{BAD_QUANTITY} parent"));
    assert!(places(&output)[0].ends_with("< parent/values.yaml:3"), "{output}");
}
