//! What a walk of a whole repository reads, relates, and says that it left out.

use std::process::Command;

use serde_json::json;

use crate::manifests::{object, unlimited, workload};
use crate::support::{Scratch, columns};

const RELEASE: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: platform}\n";

#[test]
fn a_file_that_git_tracks_is_read_although_it_is_ignored() {
    let folder = Scratch::new().with(".gitignore", "out/\n");
    folder.write("out/tracked.yaml", unlimited("tracked"));
    folder.write("out/built.yaml", unlimited("built"));
    for arguments in [["init", "--quiet", "."], ["add", "--force", "out/tracked.yaml"]] {
        assert!(Command::new("git").args(arguments).current_dir(folder.root()).status().unwrap().success());
    }
    assert_eq!(columns(&folder.run("pods --format json").json()["workloads"], "name"), json!([["tracked"]]));
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_outside_is_mentioned() {
    let folder = Scratch::new().with("repo/web.yaml", unlimited("web")).with("other/api.yaml", unlimited("api"));
    std::os::unix::fs::symlink("../other", folder.path("repo/linked")).unwrap();
    let output = folder.run("repo");
    assert!(output.stdout.contains("Skipped repo/linked: it is a link to a folder"), "{output}");
}

#[test]
fn a_config_with_the_short_extension_is_mentioned() {
    let output = Scratch::new().with("web.yaml", unlimited("web")).with("podfit.yml", "complete: true\n").run("");
    assert!(output.stdout.contains("rename it to podfit.yaml"), "{output}");
}

#[test]
fn a_json_manifest_with_a_misspelt_version_key_is_no_pass() {
    let pod = r#"{"apiversion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": []}}"#;
    let output = Scratch::new().with("pod.json", pod).run("");
    assert!(output.code == 1 && output.stdout.contains("apiVersion"), "{output}");
}

#[test]
fn the_key_samples_replaces_the_built_in_names() {
    let folder = Scratch::new().with("examples/a.yaml", unlimited("a")).with("lab/b.yaml", unlimited("b"));
    let flagged =
        |arguments: &str| columns(&folder.run(&format!("--format json {arguments}")).json()["findings"], "file");
    assert_eq!(flagged(""), json!([["lab/b.yaml"]]));
    assert_eq!(flagged("examples"), json!([["examples/a.yaml"]]));
    folder.write("podfit.yaml", "samples: [lab/**]\n");
    assert_eq!(flagged(""), json!([["examples/a.yaml"]]));
    folder.write("podfit.yaml", "samples: []\n");
    assert_eq!(flagged(""), json!([["examples/a.yaml"], ["lab/b.yaml"]]));
}

#[test]
fn no_error_rests_on_a_guess_that_two_folders_go_together() {
    let range = object("v1", "LimitRange", "small", "spec: {limits: [{type: Container, max: {memory: 1Gi}}]}");
    let web = workload("Deployment", "web", 1, "containers: [{name: a, image: a, resources: {limits: {memory: 2Gi}}}]");
    for (range_file, arguments, level) in
        [("b/range.yaml", "", "warning"), ("a/range.yaml", "", "error"), ("b/range.yaml", "--complete", "error")]
    {
        let folder = Scratch::new().with("a/web.yaml", &web).with(range_file, &range);
        let report = folder.run(&format!("--format json --select limit-range-violation {arguments}")).json();
        assert_eq!(columns(&report["findings"], "level"), json!([[level]]), "{range_file} {arguments}");
    }
}

#[test]
fn nothing_is_missing_that_an_unchecked_release_could_supply() {
    let term = "{topologyKey: zone, labelSelector: {matchLabels: {app: cache}}}";
    let budget = "spec: {minAvailable: 1, selector: {matchLabels: {app: cache}}}";
    for (rule, pod, other) in [
        ("priority-class-not-found", "priorityClassName: high".to_owned(), String::new()),
        ("runtime-class-unusable", "runtimeClassName: gvisor".to_owned(), String::new()),
        (
            "pod-affinity-unsatisfiable",
            format!("affinity: {{podAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}"),
            String::new(),
        ),
        ("pdb-selects-nothing", String::new(), object("policy/v1", "PodDisruptionBudget", "cache", budget)),
    ] {
        let folder = Scratch::new().with("web.yaml", workload("Deployment", "web", 1, &pod)).with("other.yaml", other);
        let arguments = format!("--format json --complete --select {rule}");
        assert_eq!(folder.run(&arguments).rules(), [rule]);
        assert!(folder.with("release.yaml", RELEASE).run(&arguments).rules().is_empty(), "{rule}");
    }
}

#[test]
fn a_flux_kustomization_is_not_checked_unless_its_folder_is_here() {
    let folder = Scratch::new().with("apps/web.yaml", unlimited("web"));
    for (name, source, path) in [
        ("here", "fleet", "./apps"),
        ("root", "flux-system", "./"),
        ("away", "shop", "./deploy"),
        ("whole", "shop", "./"),
    ] {
        let spec = format!("spec: {{sourceRef: {{kind: GitRepository, name: {source}}}, path: {path}}}");
        folder.write(&format!("{name}.yaml"), object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, &spec));
    }
    assert_eq!(columns(&folder.run("--format json").json()["notChecked"], "name"), json!([["away"], ["whole"]]));
}

#[test]
fn a_merge_conflict_is_an_error_even_in_a_template() {
    let template = unlimited("{{ name }}");
    let rules = |text: &str| Scratch::new().with("web.yaml", text).run("--format json").rules();
    assert_eq!(rules(&template), ["not-checked"]);
    assert_eq!(rules(&format!("{template}<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> main\n")), ["invalid-yaml"]);
}

#[test]
fn a_mistyped_kind_is_not_taken_for_an_operators() {
    for kind in ["Deploymnet", "\" Deployment \"", "Deployment\u{a0}"] {
        let output = Scratch::new().with("web.yaml", unlimited("web").replace("Deployment", kind)).run("");
        assert!(output.code == 1 && output.stdout.contains("write `kind: Deployment`"), "{kind}: {output}");
    }
}

#[test]
fn the_quota_of_one_chapter_does_not_reach_the_others() {
    let quota = object("v1", "ResourceQuota", "small", "spec: {hard: {requests.cpu: 1}}");
    let folder = Scratch::new().with("one/web.yaml", unlimited("web")).with("two/quota.yaml", quota);
    folder.write("two/api.yaml", workload("Deployment", "api", 1, ""));
    folder.write("three/db.yaml", workload("Deployment", "db", 1, ""));
    let flagged = || columns(&folder.run("--format json --select quota-requires-resources").json()["findings"], "file");
    assert!(crate::support::array(&flagged()).contains(&json!(["three/db.yaml"])));
    folder.write("three/web.yaml", unlimited("web"));
    assert_eq!(flagged(), json!([["two/api.yaml"]]));
}

#[test]
fn a_kustomization_that_lacks_an_ignored_file_is_not_broken() {
    let kustomization = "resources: [web.yaml]\nsecretGenerator: [{name: keys, envs: [.env]}]\n";
    let folder = Scratch::new().with("app/kustomization.yaml", kustomization).with("app/web.yaml", unlimited("web"));
    let output = folder.with(".gitignore", ".env\n").run("--format json");
    assert_eq!(output.rules(), ["memory-limit-missing"]);
    let reason = "it needs `app/.env`, which git ignores and this checkout lacks";
    assert_eq!(columns(&output.json()["notChecked"], "reason"), json!([[reason]]));
}

#[test]
fn templates_of_releases_and_operators_with_their_own_keys_are_counted() {
    let resources = "spec: {web_resource_requirements: {requests: {cpu: 1}}}";
    let folder = Scratch::new()
        .with("a/release.yaml.j2", RELEASE)
        .with("b/helmfile/apps.yaml.j2", "releases: []\n")
        .with("b/helmfile/values.yaml", "replicas: 2\n")
        .with("c.yaml", object("example.com/v1", "Portal", "portal", resources));
    let listed = columns(&folder.run("--format json").json()["notChecked"], "kind");
    assert_eq!(listed, json!([["template"], ["helmfile"], ["Portal"]]));
}

#[test]
fn a_run_that_saw_only_unknown_kinds_says_so() {
    let output = Scratch::new().with("a.yaml", object("example.com/v1", "Cache", "a", "spec: {size: 3}")).run("");
    assert!(output.code == 0 && output.stdout.contains("Unknown kinds (Cache)"), "{output}");
}

#[test]
fn a_folder_that_has_left_its_cluster_is_named() {
    let folder = Scratch::new().with("podfit.yaml", "clusters: [{name: prod, files: [envs/prod/**, shared]}]\n");
    let output =
        folder.with("envs/production/web.yaml", unlimited("web")).with("shared/db.yaml", unlimited("db")).run("");
    assert!(output.stdout.contains("the cluster `prod` name `envs/prod`, where nothing is"), "{output}");
}

#[test]
fn a_budget_of_a_removed_version_is_still_judged() {
    let spec = "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}";
    let folder = Scratch::new().with("budget.yaml", object("policy/v1beta1", "PodDisruptionBudget", "web", spec));
    let output = folder.with("web.yaml", unlimited("web")).run("--format json --ignore memory-limit-missing");
    assert_eq!(output.rules(), ["kind-not-served", "pdb-blocks-all-evictions"]);
}
