use super::*;

const TEMPLATE: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
        - name: app
          image: {{ required \"an image\" .Values.image }}
          resources: {{ toJson .Values.resources }}
";

/// `chart` holds further entries of `spec.chart.spec`. The first line of `fields` is line 7.
fn release(chart: &str, fields: &str) -> String {
    let spec = format!("spec:\n  chart: {{spec: {{chart: ./chart, {SOURCE}, {chart}}}}}\n{fields}");
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "cache, namespace: shop", &spec)
}

fn with_chart(scratch: Scratch) -> Scratch {
    scratch
        .with("chart/Chart.yaml", "apiVersion: v2\nname: cache\nversion: 1.0.0\n")
        .with("chart/templates/app.yaml", TEMPLATE)
        .with("chart/values.yaml", "image: cache:1\nresources: {requests: {memory: 1Gi}, limits: {memory: 2Gi}}\n")
}

fn installing(release: String) -> Scratch {
    with_chart(fleet("")).with("apps/cache.yaml", release)
}

#[test]
fn a_release_that_no_cluster_reaches_is_followed() {
    if lacks_renderers() {
        return;
    }
    let scratch =
        with_chart(Scratch::new()).with("cache.yaml", release("", "  values: {resources: {requests: {memory: 3Gi}}}"));
    assert_eq!(findings(&check(&scratch)), ["error request-exceeds-limit cache.yaml:7"]);
}

#[test]
fn a_release_is_named_as_the_controller_names_it() {
    if lacks_renderers() {
        return;
    }
    let long = "release-name-with-very-long-name-which-is-longer-than-53-characters";
    for (fields, expected) in [
        ("  targetNamespace: data".to_owned(), "data/data-cache"),
        (format!("  releaseName: {long}"), "shop/release-name-with-very-long-name-which-i-788ca0d0d7b0"),
    ] {
        assert_eq!(workloads(&installing(release("", &fields))), [format!("prod {expected} 1024")]);
    }
}

#[test]
fn inline_values_beat_a_config_map_unless_it_has_a_target_path() {
    if lacks_renderers() {
        return;
    }
    let data = "data:\n  size: 300Mi\n  values.yaml: |\n    resources:\n      requests:\n        memory: 100Mi";
    let inline = "\n  values: {resources: {requests: {memory: 200Mi}}}";
    let target = ", valuesKey: size, targetPath: resources.requests.memory";
    for (more, inline, expected) in [("", "", 100), ("", inline, 200), (target, inline, 300)] {
        let fields = format!("  valuesFrom: [{{kind: ConfigMap, name: sizes{more}}}]{inline}");
        let scratch = installing(release("", &fields) + &object("v1", "ConfigMap", "sizes, namespace: shop", data));
        assert_eq!(workloads(&scratch), [format!("prod shop/cache {expected}")]);
    }
}

#[test]
fn a_finding_leads_into_a_config_map_or_the_file_that_generates_it() {
    if lacks_renderers() {
        return;
    }
    let scratch = installing(release("", "  valuesFrom: [{kind: ConfigMap, name: sizes}]"));
    let data = "data:\n  values.yaml: |\n    resources:\n\n      requests:\n        memory: 3Gi";
    scratch.write("apps/sizes.yaml", object("v1", "ConfigMap", "sizes, namespace: shop", data));
    assert_eq!(findings(&check(&scratch)), ["error request-exceeds-limit apps/sizes.yaml:10"]);

    let generator = "namespace: shop\nresources: [cache.yaml]\nconfigurations: [names.yaml]
configMapGenerator: [{name: sizes, files: [values.yaml=sizes.yaml]}]";
    let names = "nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}]";
    let scratch = scratch.with("apps/kustomization.yaml", generator).with("apps/names.yaml", names);
    scratch.write("apps/sizes.yaml", "# Sizes\nresources:\n  requests:\n    memory: 3Gi\n");
    assert_eq!(findings(&check(&scratch)), ["error request-exceeds-limit apps/sizes.yaml:4"]);
}

#[test]
fn values_files_take_the_place_of_the_defaults() {
    if lacks_renderers() {
        return;
    }
    let big = "image: cache:2\nresources: {requests: {memory: 3Gi}}\n";
    let both = installing(release("valuesFiles: [chart/values.yaml, chart/big.yaml]", "")).with("chart/big.yaml", big);
    assert_eq!(findings(&check(&both)), ["error request-exceeds-limit chart/big.yaml:2"]);
    let alone = installing(release("valuesFiles: [chart/big.yaml]", "")).with("chart/big.yaml", big);
    assert_eq!(check(&alone).rules(), ["memory-limit-missing"]);
}

#[test]
fn unknown_values_leave_no_error_and_no_claim_of_absence() {
    if lacks_renderers() {
        return;
    }
    let secret = object("v1", "Secret", "keys, namespace: shop", "stringData: {values.yaml: 'image: hunter2'}");
    for (values, expected) in [
        ("{resources: {requests: {memory: 3Gi}}}", &["warning request-exceeds-limit apps/cache.yaml:8"][..]),
        ("{resources: null}", &[]),
        ("{image: null}", &[]),
    ] {
        let fields = format!("  valuesFrom: [{{kind: Secret, name: keys}}]\n  values: {values}");
        let scratch = installing(release("", &fields) + &secret).with("apps/web.yaml", deployment("web", "1Gi"));
        let output = check(&scratch);
        assert_eq!(findings(&output), expected);
        assert_eq!(
            not_checked(&output),
            ["cache: it takes values from the Secret `shop/keys`, which podfit cannot read"]
        );
        assert!(!output.stdout.contains("hunter2"));
    }
}

#[test]
fn post_renderers_patch_what_helm_prints() {
    if lacks_renderers() {
        return;
    }
    let patch = |field: &str, value: &str| {
        format!(
            "  postRenderers:
    - kustomize:
        patches:
          - target: {{kind: Deployment}}
            patch: |
              - op: replace
                path: /spec/template/spec/containers/0/resources/{field}/memory
                value: {value}"
        )
    };
    let patched = installing(release("", &patch("requests", "3Gi")));
    assert_eq!(findings(&check(&patched)), ["error request-exceeds-limit apps/cache.yaml:14"]);
    let values = "  values: {resources: {requests: {memory: 5Gi}}}\n".to_owned();
    let through = installing(release("", &(values + &patch("limits", "4Gi"))));
    assert_eq!(findings(&check(&through)), ["error request-exceeds-limit apps/cache.yaml:7"]);
}

#[test]
fn an_artifact_generator_merges_values_into_a_chart() {
    if lacks_renderers() {
        return;
    }
    let generator = "spec:
  sources: [{alias: repo, kind: GitRepository, name: flux-system, namespace: flux-system}]
  artifacts:
    - name: cache
      copy:
        - {from: '@repo/chart/', to: '@artifact/'}
        - {from: '@repo/envs/prod.yaml', to: '@artifact/chart/values.yaml', strategy: Merge}";
    let release = "spec: {chartRef: {kind: ExternalArtifact, name: cache}}";
    let scratch = installing(
        object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "parts", generator)
            + &object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "cache", release),
    );
    scratch.write("envs/prod.yaml", "resources:\n  requests: {memory: 3Gi}\n");
    assert_eq!(findings(&check(&scratch)), ["error request-exceeds-limit envs/prod.yaml:2"]);
}

#[test]
fn values_are_held_to_the_schema_unless_the_release_says_not_to() {
    if lacks_renderers() {
        return;
    }
    let with_schema =
        |fields| installing(release("", fields)).with("chart/values.schema.json", r#"{"required": ["a"]}"#);
    assert_eq!(findings(&check(&with_schema(""))), ["warning render-failed apps/cache.yaml:4"]);
    assert_eq!(workloads(&with_schema("  install: {disableSchemaValidation: true}")), ["prod shop/cache 1024"]);
}

#[test]
#[cfg(unix)]
fn a_chart_does_without_a_link_that_leaves_unless_it_needs_it() {
    if lacks_renderers() {
        return;
    }
    let outside = Scratch::new().with("memory", "9Gi");
    let template = TEMPLATE.replace(
        "{{ toJson .Values.resources }}",
        "{requests: {memory: {{ .Files.Get \"LICENSE\" | default \"1Gi\" }}}}",
    );
    let scratch = installing(release("", "")).with("chart/templates/app.yaml", template);
    std::os::unix::fs::symlink(outside.path("memory"), scratch.path("chart/LICENSE")).unwrap();
    assert_eq!(workloads(&scratch), ["prod shop/cache 1024"]);

    std::os::unix::fs::symlink(outside.path("memory"), scratch.path("chart/templates/more.yaml")).unwrap();
    assert_eq!(not_checked(&check(&scratch)), ["cache: the path `templates/more.yaml` leads outside its repository"]);
}

#[test]
fn the_failure_of_a_stand_in_of_another_version_is_no_finding() {
    if lacks_renderers() {
        return;
    }
    let asking_for = |version: &str| {
        let source = format!("spec: {{url: 'oci://charts.example.invalid/cache', ref: {{tag: {version}}}}}");
        let release = "spec: {chartRef: {kind: OCIRepository, name: cache}, values: {image: null}}";
        installing(object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "cache", release))
            .with("apps/source.yaml", object("source.toolkit.fluxcd.io/v1", "OCIRepository", "cache", &source))
            .with("podfit.yaml", "sources: {'oci://charts.example.invalid/cache': chart}")
    };
    assert!(check(&asking_for("1.0.0")).rules().contains(&"render-failed".into()));
    let output = check(&asking_for("2.0.0"));
    assert_eq!(output.rules(), ["not-checked"]);
    assert!(not_checked(&output)[0].contains("version 1.0.0 of `cache` in place of 2.0.0"), "{output}");

    let printing_no_object =
        asking_for("2.0.0").with("chart/templates/app.yaml", deployment("web", "1Gi") + "---\na: b\n");
    assert_eq!(check(&printing_no_object).rules(), ["not-checked"]);
}
