//! Changes to overlays, charts and what Flux applies.

use std::fs;

use super::*;
use crate::support::{command, finish};
use crate::tools::lacks_renderers;

const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system}";

fn overlays() -> Scratch {
    Scratch::new()
        .with("base/kustomization.yaml", "resources: [web.yaml]\n")
        .with("base/web.yaml", best_effort("web"))
        .with("envs/dev/kustomization.yaml", "resources: [../../base]\n")
        .with("envs/prod/kustomization.yaml", "resources: [../../base]\nreplicas: [{name: web, count: 3}]\n")
}

fn chart(scratch: Scratch, name: &str) -> Scratch {
    scratch
        .with(&format!("{name}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"))
        .with(&format!("{name}/values.yaml"), "replicas: 2\n")
        .with(
            &format!("{name}/templates/app.yaml"),
            deployment(name, 2, "1").replace("replicas: 2", "replicas: {{ .Values.replicas }}"),
        )
}

/// The cluster `prod` applies the folder `apps`.
fn fleet(apps: &str) -> Scratch {
    let spec = format!("spec: {{path: ./apps, {SOURCE}}}");
    Scratch::new()
        .with("clusters/prod/apps.yaml", object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", &spec))
        .with("apps/kustomization.yaml", format!("namespace: shop\nresources: [{apps}]\n"))
        .with("apps/api.yaml", deployment("api", 1, "1"))
}

#[test]
fn a_moved_overlay_is_no_change_and_a_new_one_is() {
    if lacks_renderers() {
        return;
    }
    let scratch = overlays().committed();
    rename(&scratch, "envs", "overlays");
    assert_no_change(&scratch);

    let scratch = scratch.committed().with("overlays/test/kustomization.yaml", "resources: [../../base]\n");
    assert_eq!(changes(&diff(&scratch)), json!([["overlays/test", "web", "added"]]));
    assert_eq!(findings(&diff(&scratch)), ["best-effort-pod web"]);
}

#[test]
fn an_overlay_that_no_longer_builds_is_a_finding_and_removes_nothing() {
    if lacks_renderers() {
        return;
    }
    let scratch =
        overlays().committed().with("envs/prod/kustomization.yaml", "resources: [../../base, missing.yaml]\n");
    let output = diff(&scratch);
    assert_eq!((findings(&output), changes(&output)), (vec!["render-failed -".to_owned()], json!([])));
}

#[test]
fn an_application_that_is_switched_off_or_on_changes_only_its_cluster() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("api.yaml, web").with("apps/web/kustomization.yaml", "resources: [web.yaml]\n");
    let scratch = scratch.with("apps/web/web.yaml", best_effort("web")).committed();
    scratch.write("apps/kustomization.yaml", "namespace: shop\nresources: [api.yaml]\n");
    let output = diff(&scratch);
    assert_eq!((findings(&output), changes(&output)), (vec![], json!([["prod", "web", "removed"]])));

    let scratch = scratch.committed().with("apps/kustomization.yaml", "namespace: shop\nresources: [api.yaml, web]\n");
    assert_eq!(changes(&diff(&scratch)), json!([["prod", "web", "added"]]));
}

#[test]
fn an_edit_to_a_release_that_is_not_checked_is_named() {
    if lacks_renderers() {
        return;
    }
    let source = |tag: &str| {
        let spec = format!("spec: {{url: 'oci://charts.example.invalid/cache', ref: {{tag: {tag}}}}}");
        object("source.toolkit.fluxcd.io/v1", "OCIRepository", "cache", &spec)
    };
    let release = |replicas: u32| {
        let spec =
            format!("spec: {{chartRef: {{kind: OCIRepository, name: cache}}, values: {{replicas: {replicas}}}}}");
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "cache", &spec)
    };
    let scratch = fleet("api.yaml, source.yaml, cache.yaml").with("apps/source.yaml", source("1.0.0"));
    let scratch = scratch.with("apps/cache.yaml", release(1)).committed();
    assert!(scratch.run("diff --base HEAD").stdout.ends_with("; 1 more not checked, as before.\n"));
    for (file, content) in [("apps/cache.yaml", release(8)), ("apps/source.yaml", source("2.0.0"))] {
        scratch.git("checkout --quiet .");
        scratch.write(file, content);
        let output = scratch.run("diff --base HEAD");
        assert!(output.stdout.contains("Changed, and not checked (1 HelmRelease object: cache)"), "{output}");
    }
    let wanted = scratch.run("fetch --dry-run --base HEAD").stdout;
    assert!(wanted.contains("cache 1.0.0") && wanted.contains("cache 2.0.0"), "{wanted}");

    fs::remove_file(scratch.path("apps/cache.yaml")).unwrap();
    let output =
        scratch.with("apps/kustomization.yaml", "namespace: shop\nresources: [api.yaml]\n").run("diff --base HEAD");
    assert!(output.stdout.contains("Removed, and not checked (HelmRelease shop/cache)"), "{output}");
}

#[test]
#[cfg(unix)]
fn only_what_changed_is_rendered_twice() {
    use std::os::unix::fs::PermissionsExt;
    if lacks_renderers() {
        return;
    }
    let scratch = chart(chart(overlays(), "cache"), "queue").committed();
    scratch.write("cache/values.yaml", "replicas: 5\n");
    scratch.write("envs/dev/kustomization.yaml", "resources: [../../base]\nreplicas: [{name: web, count: 2}]\n");
    let (tools, path) = (Scratch::new(), std::env::var("PATH").unwrap());
    for tool in ["helm", "kustomize"] {
        tools.write(
            tool,
            format!("#!/bin/sh\necho {tool} >> {}\nPATH='{path}' exec {tool} \"$@\"\n", tools.path("log").display()),
        );
        fs::set_permissions(tools.path(tool), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut podfit = command(scratch.root());
    podfit
        .args(["diff", "--base=HEAD", "--format=json", "--no-cache"])
        .env("PATH", format!("{}:{path}", tools.root().display()));
    assert_eq!(
        changes(&finish(&mut podfit, b"")),
        json!([["cache", "cache", "changed"], ["envs/dev", "web", "changed"]])
    );
    assert_eq!(["helm", "kustomize"].map(|tool| tools.read("log").matches(tool).count()), [3, 3]);
}

#[test]
fn a_dependency_that_git_ignores_is_in_the_base_too() {
    if lacks_renderers() {
        return;
    }
    let scratch = chart(chart(Scratch::new(), "shop"), "cache").with(".gitignore", "charts/\n");
    rename(&scratch, "cache", "shop/charts/cache");
    let dependency = "dependencies: [{name: cache, version: 1.0.0, repository: 'https://charts.example.invalid'}]\n";
    scratch.write("shop/Chart.yaml", scratch.read("shop/Chart.yaml") + dependency);
    assert_no_change(&scratch.committed());
}

#[test]
fn flux_may_be_told_to_replace_what_cannot_be_updated() {
    if lacks_renderers() {
        return;
    }
    let scratch =
        fleet("api.yaml").committed().with("apps/api.yaml", deployment("api", 1, "1").replace("app: api", "name: api"));
    assert_eq!(findings(&diff(&scratch)), ["immutable-field-changed api"]);
    scratch.write(
        "clusters/prod/apps.yaml",
        scratch.read("clusters/prod/apps.yaml").replace("path:", "force: true, path:"),
    );
    assert_eq!(findings(&diff(&scratch)), [""; 0]);
}

#[test]
fn a_cluster_that_goes_takes_its_workloads_though_their_files_stay() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("api.yaml").committed();
    rename(&scratch, "clusters/prod", "clusters/eu");
    assert_no_change(&scratch);
    fs::remove_dir_all(scratch.path("clusters")).unwrap();
    assert_eq!(changes(&diff(&scratch)), json!([["prod", "api", "removed"]]));
}

#[test]
fn an_edit_to_a_base_names_every_overlay_that_it_reaches() {
    if lacks_renderers() {
        return;
    }
    let scratch =
        overlays().with("envs/test/kustomization.yaml", "resources: [../../base, missing.yaml]\n").committed();
    let report = scratch
        .with("base/web.yaml", best_effort("web").replace("app: web", "name: web"))
        .run("diff --base HEAD")
        .stdout;
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for says in ["This is new in `envs/dev` and `envs/prod`.", "Changed, and not checked (1 kustomization: envs/test)"]
    {
        assert!(report.contains(says), "{report}");
    }
}

#[test]
fn values_that_no_release_has_are_named() {
    if lacks_renderers() {
        return;
    }
    let scratch = chart(Scratch::new(), "cache").committed().with("cache/values-prod.yaml", "replicas: 19\n");
    assert!(scratch.run("diff --base HEAD").stdout.contains("Changed, and not checked (cache/values-prod.yaml)"));
}
