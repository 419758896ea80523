use super::{BAD_QUANTITY, NO_LIMIT, WEB, places, skipped, workloads};
use crate::support::{Scratch, array, text};
use crate::tools::lacks;

const PATCH: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: app
          resources:
            requests: {memory: 2GB}
";

fn base() -> Scratch {
    Scratch::new().with("base/web.yaml", WEB).with("base/kustomization.yaml", "resources: [web.yaml]\n")
}

fn overlay(fields: &str) -> Scratch {
    base().with("prod/kustomization.yaml", format!("resources: [../base]\n{fields}"))
}

#[test]
fn a_base_is_reported_once_however_overlays_rename_it() {
    if lacks("kustomize") {
        return;
    }
    let rename = "patches:\n- {target: {name: web}, patch: '- {op: replace, path: /metadata/name, value: site}'}\n";
    let folder = overlay("namePrefix: prod-\nnamespace: prod\npatches: [{path: patch.yaml}]\n")
        .with("prod/patch.yaml", PATCH.replace("2GB", "1Gi"))
        .with("eu/Kustomization", "resources: [../test]\nnameSuffix: -eu\n")
        .with("test/kustomization.yml", format!("resources: [../base]\n{rename}"));
    assert_eq!(workloads(&folder.run("pods prod --format json")), ["prod/prod-web"]);
    assert_eq!(workloads(&folder.run("pods eu test --format json")), ["default/site-eu"]);
    let output = folder.run(NO_LIMIT);
    assert_eq!(places(&output), ["base/web.yaml:12"], "{output}");
    assert!(skipped(&output).is_empty(), "{output}");
}

#[test]
fn a_value_is_blamed_on_the_patch_that_wrote_it() {
    if lacks("kustomize") {
        return;
    }
    let operations =
        "- op: replace\n  path: /spec/template/spec/containers/0/resources/requests/memory\n  value: 2GB\n";
    let block = |text: &str| text.lines().map(|line| format!("      {line}\n")).collect::<String>();
    let target = "target: {group: apps, version: v1, kind: Deployment, name: web}";
    for (fields, expected) in [
        ("patches: [{path: merge.yaml}]\n".to_owned(), "prod/merge.yaml:10"),
        ("patchesStrategicMerge: [merge.yaml]\n".to_owned(), "prod/merge.yaml:10"),
        ("patches: [{path: merge.yaml, target: {name: 'w.*'}}]\n".to_owned(), "prod/merge.yaml:10"),
        (format!("patchesJson6902: [{{path: json.yaml, {target}}}]\n"), "prod/json.yaml:3"),
        (format!("patches: [{{path: merge.yaml}}, {{path: json.yaml, {target}}}]\n"), "prod/json.yaml:3"),
        (format!("patches:\n  - patch: |-\n{}", block(PATCH)), "prod/kustomization.yaml:13"),
        (format!("patches:\n  - {target}\n    patch: |\n\n{}", block(operations)), "prod/kustomization.yaml:8"),
        (format!("patches:\n  - {target}\n    patch: {operations:?}\n"), "prod/kustomization.yaml:4"),
        (
            format!(
                "transformers:\n- |\n  apiVersion: builtin\n  kind: PatchTransformer\n  metadata: {{name: a}}\n  patch: {PATCH:?}\n"
            ),
            "prod/kustomization.yaml:4",
        ),
        ("components: [../big]\n".to_owned(), "big/merge.yaml:10"),
        ("transformers: [transformer.yaml]\n".to_owned(), "prod/merge.yaml:10"),
        (
            "patches: [{path: merge.yaml}, {path: json.yaml, target: {labelSelector: a=b}}]\n".to_owned(),
            "prod/merge.yaml:10",
        ),
    ] {
        let component =
            "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: merge.yaml}]\n";
        let transformer = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: big}\npath: merge.yaml\n";
        let folder = overlay(&fields).with("prod/merge.yaml", PATCH).with("prod/json.yaml", operations);
        let folder = folder.with("big/kustomization.yaml", component).with("big/merge.yaml", PATCH);
        let output = folder.with("prod/transformer.yaml", transformer).run(BAD_QUANTITY);
        let mut found = places(&output);
        // Where nothing lists `prod/merge.yaml`, it is a file like any other.
        found.retain(|place| place == expected || place != "prod/merge.yaml:10");
        assert_eq!(found, [expected], "{fields}\n{output}");
    }
}

#[test]
fn a_patch_that_removes_resources_is_shown_beside_the_base() {
    if lacks("kustomize") {
        return;
    }
    let remove = "- {op: remove, path: /spec/template/spec/containers/0/resources}";
    let folder = overlay(&format!("patches:\n- target: {{kind: Deployment}}\n  patch: '{remove}'\n"));
    let output = folder.run("--format json --select best-effort-pod");
    assert_eq!(places(&output), ["base/web.yaml:10 < prod/kustomization.yaml:4"], "{output}");
}

#[test]
fn a_value_that_no_patch_wrote_has_no_line() {
    if lacks("kustomize") {
        return;
    }
    let folder = overlay(
        "configMapGenerator: [{name: sizes, literals: [memory=2GB]}]\nreplacements:\n\
         - source: {name: sizes, fieldPath: data.memory}\n  targets:\n  - select: {kind: Deployment}\n    \
         fieldPaths: [spec.template.spec.containers.0.resources.requests.memory]\n",
    );
    assert_eq!(places(&folder.run(BAD_QUANTITY)), ["prod/kustomization.yaml:null"]);
}

#[test]
fn a_failure_quotes_the_tool_and_leaves_the_resources_to_be_read() {
    if lacks("kustomize") {
        return;
    }
    let output = overlay("patches: [{path: gone.yaml}]\n").run(&format!("{NO_LIMIT},render-failed --render always"));
    assert_eq!(output.rules(), ["memory-limit-missing", "render-failed"], "{output}");
    let report = output.json();
    let failure = &array(&report["findings"])[1];
    assert!(failure["file"] == "prod/kustomization.yaml" && text(&failure["message"]).contains("prod/gone.yaml"));
}

#[test]
fn a_context_file_is_not_reported_on_through_an_overlay() {
    if lacks("kustomize") {
        return;
    }
    let output = overlay("namespace: prod\n").with("podfit.yaml", "context: [base]\n").run(NO_LIMIT);
    assert!(output.code == 0 && output.rules().is_empty(), "{output}");
}

#[test]
#[cfg(unix)]
fn a_base_behind_a_link_is_the_same_base() {
    if lacks("kustomize") {
        return;
    }
    let folder = base().with("prod/kustomization.yaml", "resources: [shared]\nnamespace: prod\n");
    std::os::unix::fs::symlink("../base", folder.path("prod/shared")).unwrap();
    assert_eq!(workloads(&folder.run("pods --format json")), ["prod/web"]);
}

#[test]
fn a_cycle_is_reported() {
    if lacks("kustomize") {
        return;
    }
    let folder = overlay("").with("base/kustomization.yaml", "resources: [web.yaml, ../prod]\n");
    assert_eq!(folder.run("--format json --select render-failed").rules(), ["render-failed"]);
}

#[test]
fn files_outside_need_the_load_restrictor_lifted() {
    if lacks("kustomize") {
        return;
    }
    let folder =
        Scratch::new().with("web.yaml", WEB).with("--help; x/kustomization.yaml", "resources: [../web.yaml]\n");
    let failures = || folder.run("--format json --select render-failed").rules().len();
    assert_eq!(failures(), 1);
    folder.write("podfit.yaml", "loadRestrictor: none\n");
    assert_eq!(failures(), 0);
}

#[test]
fn overlays_are_simulated_one_at_a_time() {
    if lacks("kustomize") {
        return;
    }
    let folder = overlay("namespace: prod\n")
        .with("staging/kustomization.yaml", "resources: [../base]\nnamespace: staging\n")
        .with("db.yaml", WEB.replace("web", "db"))
        .with("podfit.yaml", "pools: [{name: general, count: 1, allocatable: {cpu: 1, memory: 1Gi}}]\n");
    let refused = folder.run("simulate");
    assert!(refused.code == 2 && refused.stderr.contains("prod, staging"), "{refused}");
    let placed =
        |arguments: &str| array(&folder.run(&format!("simulate --format json {arguments}")).json()["pods"]).len();
    assert_eq!([placed("--cluster prod"), placed("prod db.yaml")], [1, 2]);
    let clusters = "clusters: [{name: live, files: [prod, db.yaml]}, {name: test, files: [staging]}]\n";
    folder.write("podfit.yaml", folder.read("podfit.yaml") + clusters);
    assert_eq!([placed("--cluster live"), placed("--cluster test")], [2, 1]);
}

#[test]
fn an_overlay_below_a_remote_base_is_still_built() {
    if lacks("kustomize") {
        return;
    }
    let folder = overlay("patches: [{path: patch.yaml}]")
        .with("prod/patch.yaml", PATCH)
        .with("all/kustomization.yaml", "resources: [../prod, 'https://example.invalid/a.yaml']\n");
    assert_eq!(folder.run(BAD_QUANTITY).json()["findings"][0]["file"], "prod/patch.yaml");
}

#[test]
fn an_overlay_that_reorders_containers_repeats_no_finding() {
    if lacks("kustomize") {
        return;
    }
    let patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, \
        spec: {template: {spec: {containers: [{name: proxy, image: 'proxy:2'}]}}}}";
    let folder = Scratch::new()
        .with("base/kustomization.yaml", "resources: [web.yaml]\n")
        .with("base/web.yaml", format!("{WEB}        - {{name: proxy, image: 'proxy:1'}}\n"))
        .with("dev/kustomization.yaml", "resources: [../base]\n")
        .with("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: patch.yaml}]\n")
        .with("prod/patch.yaml", patch);
    assert_eq!(folder.run("--format json --select memory-limit-missing").rules(), ["memory-limit-missing"]);
}
