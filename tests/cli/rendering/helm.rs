use super::{BAD_QUANTITY, CHART, WEB, places, workloads};
use crate::support::{Scratch, array, command, finish, text};
use crate::tools::lacks;

const TEMPLATE: &str = "\
{{- if .Values.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: {{ .Chart.Name }}
          image: app:1
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
        - name: proxy
          image: proxy:1
          resources:
            limits:
              memory: {{ .Values.proxy.memory | quote }}
        {{- with .Values.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
";

const VALUES: &str = "enabled: true\nresources:\n  limits:\n    memory: 1Gi\nproxy:\n  memory: 64Mi\n";

fn chart() -> Scratch {
    Scratch::new()
        .with("app/Chart.yaml", CHART)
        .with("app/values.yaml", VALUES)
        .with("app/templates/web.yaml", TEMPLATE)
}

#[test]
fn a_value_is_traced_to_its_template_and_its_values_file() {
    if lacks("helm") {
        return;
    }
    for (values, expected) in [
        ("resources:\n  requests:\n    memory: 2GB\n", "app/templates/web.yaml:16 < a,\"b.yaml:3"),
        ("\nproxy: {memory: 2GB}\n", "app/templates/web.yaml:22 < a,\"b.yaml:2"),
        (
            "sidecars:\n- name: log\n  resources:\n    limits: {memory: 2GB}\n",
            "app/templates/web.yaml:24 < a,\"b.yaml:4",
        ),
    ] {
        let output = chart().with("a,\"b.yaml", values).run(&format!("{BAD_QUANTITY} --values a,\"b.yaml"));
        assert_eq!(places(&output), [expected], "{output}");
    }
    let output = chart().with("app/values.yaml", VALUES.replace("1Gi", "2GB")).run(BAD_QUANTITY);
    assert_eq!(places(&output), ["app/templates/web.yaml:16 < app/values.yaml:4"]);
}

#[test]
fn what_a_helper_wrote_is_at_its_include() {
    if lacks("helm") {
        return;
    }
    let helper = format!("{{{{ define \"web\" }}}}\n{}{{{{ end }}}}", WEB.replace("64Mi", "2GB"));
    let folder =
        chart().with("app/templates/_web.tpl", helper).with("app/templates/web.yaml", "{{ include \"web\" . }}");
    assert_eq!(places(&folder.run(BAD_QUANTITY)), ["app/templates/web.yaml:1 < app/templates/_web.tpl:14"]);
}

#[test]
fn subcharts_and_libraries_are_rendered_only_with_their_parent() {
    if lacks("helm") {
        return;
    }
    let folder = Scratch::new()
        .with(
            "Chart.yaml",
            "apiVersion: v2\nname: all\nversion: 1.0.0\ndependencies: [{name: shop, version: 1.0.0, alias: eu}]\n",
        )
        .with("values.yaml", "eu:\n  proxy: {memory: 2GB}\n")
        .with("charts/app/Chart.yaml", CHART)
        .with("charts/app/values.yaml", VALUES)
        .with("charts/app/templates/web.yaml", TEMPLATE)
        .with("common/Chart.yaml", format!("{CHART}type: library\n"));
    let output = folder.run(&format!("{BAD_QUANTITY},render-failed"));
    assert_eq!(places(&output), ["charts/app/templates/web.yaml:22 < values.yaml:2"], "{output}");
    assert_eq!(workloads(&folder.run("pods --format json")), ["default/all-web"]);
}

#[test]
fn releases_come_from_the_config_or_the_flags() {
    if lacks("helm") {
        return;
    }
    let config = "\
pools: [{name: general, count: 1, allocatable: {cpu: 1, memory: 4Gi}}]
charts:
  - {path: app, release: live, namespace: prod, values: [envs/prod/values.yaml]}
  - {path: app, namespace: test, cluster: test}
clusters: [{name: prod, files: [envs/prod]}, {name: test}]
";
    let folder = chart().with("envs/prod/values.yaml", "proxy: {memory: 128Mi}\n").with("podfit.yaml", config);
    for (cluster, pod) in [("prod", "live-web-0"), ("test", "shop-web-0")] {
        let report = folder.run(&format!("simulate --format json --cluster {cluster}")).json();
        let pods: Vec<_> =
            array(&report["pods"]).iter().map(|pod| (text(&pod["namespace"]), text(&pod["name"]))).collect();
        assert_eq!(pods, [(cluster, pod)]);
    }
    assert_eq!(workloads(&folder.run("pods --format json --values app/values.yaml --release x -n y")), ["y/x-web"]);
}

#[test]
fn helm_is_told_the_modelled_version_and_tests_are_skipped() {
    if lacks("helm") {
        return;
    }
    let folder = chart()
        .with("app/templates/web.yaml", WEB.replace("{name: web}", "{name: v{{ .Capabilities.KubeVersion.Minor }} }"))
        .with("app/templates/test.yaml", WEB.replace("{name: web}", "{name: t, annotations: {helm.sh/hook: test}}"));
    assert_eq!(workloads(&folder.run("pods --format json")), ["default/v34"]);
}

#[test]
fn a_failure_quotes_helm_and_the_rest_is_checked() {
    if lacks("helm") {
        return;
    }
    let folder =
        chart().with("app/templates/key.yaml", "{{ required \"set a key\" .Values.key }}").with("web.yaml", WEB);
    let arguments = "--format json --select render-failed,memory-limit-missing";
    let without_values = folder.run(arguments);
    assert_eq!(without_values.rules(), ["memory-limit-missing"], "a chart that needs a value is not broken");
    assert!(text(&without_values.json()["notChecked"][0]["reason"]).contains("set a key"), "{without_values}");

    let folder = folder.with("podfit.yaml", "charts: [{path: app, values: [prod.yaml]}]\n").with("prod.yaml", "a: 1\n");
    let output = folder.run(arguments);
    assert_eq!(output.rules(), ["render-failed", "memory-limit-missing"]);
    assert!(
        places(&output)[0] == "app/Chart.yaml:1 < podfit.yaml:1" && output.stdout.contains("set a key"),
        "{output}"
    );
    assert!(folder.run("pods").stderr.contains("Not checked (1 chart: app): rendering failed"));
}

#[test]
fn a_chart_is_told_what_a_cluster_serves() {
    if lacks("helm") {
        return;
    }
    let folder = Scratch::new().with("app/Chart.yaml", CHART);
    let questions = ["policy/v1/PodDisruptionBudget", "policy/v1beta1", "example.com/v1", "example.com/v1/Widget"];
    for (index, question) in questions.iter().enumerate() {
        let web = WEB.replace("name: web", &format!("name: q{index}"));
        let template = format!("{{{{ if .Capabilities.APIVersions.Has \"{question}\" }}}}\n{web}{{{{ end }}}}\n");
        folder.write(&format!("app/templates/{index}.yaml"), template);
    }
    assert_eq!(workloads(&folder.run("pods --format json")), ["default/q0"]);
    folder.write("podfit.yaml", "apiVersions: [example.com/v1/Widget]\n");
    assert_eq!(workloads(&folder.run("pods --format json")), ["default/q0", "default/q2", "default/q3"]);
}

#[test]
fn a_workload_that_is_off_by_default_is_mentioned() {
    if lacks("helm") {
        return;
    }
    let optional = format!("{{{{ if .Values.cache }}}}\n{}{{{{ end }}}}\n", WEB.replace("web", "cache"));
    let folder = chart().with("app/templates/cache.yaml", optional).with("prod.yaml", "cache: false\n");
    assert!(folder.run("app").stdout.contains("Off by default (1 workload template)"));
    assert!(!folder.run("app --values prod.yaml").stdout.contains("Off by default"));
    assert_eq!(folder.run("--format json app/templates/cache.yaml").rules(), ["not-checked"]);
}

#[test]
fn a_chart_of_dependencies_that_are_all_off_is_no_pass() {
    if lacks("helm") {
        return;
    }
    let dependency = "{name: cache, version: 1.0.0, repository: 'https://charts.example', condition: cache.enabled}";
    let folder = Scratch::new().with("Chart.yaml", format!("{CHART}dependencies: [{dependency}]\n"));
    assert_eq!(folder.with("values.yaml", "cache: {enabled: false}\n").run("--format json").rules(), ["not-checked"]);
}

#[test]
fn piped_output_names_its_templates() {
    let piped = format!("---\n# Source: shop/templates/web.yaml\n{}", WEB.replace("64Mi", "2GB"));
    let run = |folder: Scratch| {
        places(&finish(command(folder.root()).arg("-").args(BAD_QUANTITY.split(' ')), piped.as_bytes()))
    };
    assert_eq!(run(Scratch::new()), ["shop/templates/web.yaml:null < <stdin>:15"]);
    let near = Scratch::new().with("charts/shop/Chart.yaml", CHART).with("charts/shop/templates/web.yaml", "{{ . }}");
    assert_eq!(run(near), ["charts/shop/templates/web.yaml:1 < <stdin>:15"]);
}

#[test]
fn a_suppression_in_piped_output_holds() {
    let piped = format!("---\n# Source: shop/templates/web.yaml\n# podfit: ignore[memory-limit-missing]\n{WEB}");
    let arguments = ["-", "--format", "json", "--select", "memory-limit-missing,unused-suppression"];
    let output = finish(command(Scratch::new().root()).args(arguments), piped.as_bytes());
    assert!(output.rules().is_empty(), "{output}");
}

#[test]
fn a_value_in_flow_style_is_traced() {
    if lacks("helm") {
        return;
    }
    let folder = chart().with("app/templates/web.yaml", WEB.replace("64Mi", "{{ .Values.proxy.memory }} "));
    let output = folder.with("app/values.yaml", "proxy: {memory: 2GB}").run(BAD_QUANTITY);
    assert_eq!(places(&output), ["app/templates/web.yaml:13 < app/values.yaml:1"]);
}

#[test]
fn bad_settings_are_refused_at_their_place() {
    for (config, arguments, expected) in [
        ("charts: [{path: ap}]", "", "cannot read ap/Chart.yaml"),
        ("charts: [{path: app, values: [app/value.yaml]}]", "", "did you mean `values.yaml`?"),
        ("charts: [{path: app, release: --help}]", "", "podfit.yaml:1:31"),
        ("charts: [{path: app, cluster: prod}]", "", "no cluster is named `prod`"),
        ("", "--release=-x", "cannot be the name of a release"),
        ("", "podfit.yaml --values app/values.yaml", "the input has no chart"),
        ("", "--values gone.yaml", "cannot read gone.yaml"),
    ] {
        let output = chart().with("podfit.yaml", config).run(arguments);
        assert!(output.code == 2 && output.stderr.contains(expected), "{config}{arguments}: {output}");
    }
}

#[test]
fn a_chart_that_is_a_whole_repository_is_rendered_without_its_history() {
    if lacks("helm") {
        return;
    }
    let template = WEB.replace("name: web}", "name: 'web{{ len (.Files.Glob \".git/**\") }}'}");
    let folder = Scratch::new().with("Chart.yaml", CHART).with("templates/web.yaml", template).committed();
    assert_eq!(workloads(&folder.run("pods --format json")), ["default/web0"]);
}
