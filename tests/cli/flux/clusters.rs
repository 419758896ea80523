use super::*;

#[test]
fn a_folder_that_nothing_reaches_is_a_cluster() {
    if lacks_renderers() {
        return;
    }
    let scratch = Scratch::new()
        .with("envs/eu/00/apps.yaml", kustomization("apps", "./teams", ""))
        .with("envs/us/00/kustomization.yaml", "resources: [../../shared]")
        .with("envs/shared/kustomization.yaml", "resources: [apps.yaml]")
        .with("envs/shared/apps.yaml", kustomization("apps", "./teams", ""))
        .with("teams/shop.yaml", kustomization("shop", "./apps", "  targetNamespace: shop"))
        .with("apps/web.yaml", deployment("web", "1Gi"));
    assert_eq!(workloads(&scratch), ["eu/00,us/00 shop/web 1024"]);

    scratch.write("podfit.yaml", "clusters: [{name: europe, flux: envs/eu/00}]");
    assert_eq!(workloads(&scratch), ["europe,00 shop/web 1024"]);
}

#[test]
fn a_cluster_that_is_saved_as_utf_16_is_followed() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("  targetNamespace: shop").with("apps/web.yaml", deployment("web", "1Gi"));
    for name in ["clusters/prod/sync.yaml", "clusters/prod/apps.yaml", "apps/web.yaml"] {
        let text = format!("\u{feff}{}", scratch.read(name));
        scratch.write(name, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_eq!(workloads(&scratch), ["prod shop/web 1024"], "{name}");
    }
}

#[test]
fn a_flux_instance_starts_a_cluster() {
    if lacks_renderers() {
        return;
    }
    let instance = object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", "spec: {sync: {path: fleet/edge}}");
    let scratch =
        Scratch::new().with("install/flux.yaml", instance).with("fleet/edge/web.yaml", deployment("web", "1Gi"));
    assert_eq!(workloads(&scratch), ["edge default/web 1024"]);
}

#[test]
fn the_bootstrap_gives_its_own_folder_patches_and_variables() {
    if lacks_renderers() {
        return;
    }
    let fields = "  postBuild: {substitute: {ENV: prod}}
  patches:
    - target: {kind: Kustomization, name: apps}
      patch: '- {op: add, path: /spec/targetNamespace, value: shop}'";
    let scratch = Scratch::new()
        .with("clusters/prod/sync.yaml", kustomization("flux-system", "./clusters/prod", fields))
        .with("clusters/prod/apps.yaml", kustomization("apps", "./apps/${ENV}", ""))
        .with("apps/prod/web.yaml", deployment("web", "1Gi"));
    assert_eq!(workloads(&scratch), ["prod shop/web 1024"]);
    assert_eq!(not_checked(&check(&scratch)), [""; 0]);
}

#[test]
fn a_finding_leads_into_a_patch_that_a_patch_adds() {
    if lacks_renderers() {
        return;
    }
    let fields = "  patches:
    - target: {kind: Kustomization}
      patch: |
        kind: Kustomization
        metadata: {name: any}
        spec:
          patches:
            - target: {kind: Deployment}
              patch: |
                - op: replace

                  path: /spec/template/spec/containers/0/resources/requests/memory
                  value: 9Gi";
    let scratch = fleet(fields)
        .with("apps/web.yaml", kustomization("web", "./web", ""))
        .with("web/web.yaml", deployment("web", "1Gi"));
    assert_eq!(findings(&check(&scratch)), ["error request-exceeds-limit clusters/prod/apps.yaml:20"]);
}

#[test]
fn what_no_cluster_applies_is_still_read_as_flux_would() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("")
        .with("apps/web.yaml", deployment("web", "1Gi"))
        .with("spare/kustomization.yaml", "resources: [../shared/sized.yaml]")
        .with("shared/sized.yaml", deployment("sized", "${MEMORY}"));
    let output = check(&scratch);
    assert_eq!(findings(&output), [""; 0]);
    assert_eq!(not_checked(&output), ["sized: it depends on the variable `MEMORY`, whose value podfit cannot know"]);
}

#[test]
fn a_circle_is_named_and_the_rest_is_checked() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("")
        .with("apps/web.yaml", deployment("web", "1Gi") + &kustomization("more", "./more", ""))
        .with("more/back.yaml", kustomization("back", "./apps", "") + &kustomization("top", "./clusters/prod", ""));
    let circle = "its path leads in a circle, back to a folder that declares it";
    assert_eq!(not_checked(&check(&scratch)), [format!("back: {circle}"), format!("top: {circle}")]);
    assert_eq!(workloads(&scratch), ["prod default/web 1024"]);
}

#[cfg(unix)]
#[test]
fn nothing_outside_the_repository_is_read() {
    if lacks_renderers() {
        return;
    }
    let declarations = [
        kustomization("component", "./apps", "  components: [../../other]"),
        kustomization("deep", "./deep", ""),
        kustomization("link", "./link", ""),
        kustomization("resource", "./resource", ""),
    ];
    let scratch = Scratch::new()
        .with("other/kustomization.yaml", "resources: [private.yaml]")
        .with("other/private.yaml", deployment("private", "1Gi"))
        .with("repo/clusters/prod/apps.yaml", declarations.concat())
        .with("repo/apps/web.yaml", deployment("web", "1Gi"))
        .with("repo/deep/kustomization.yaml", "resources: [../resource]")
        .with("repo/resource/kustomization.yaml", "resources: [../../other/private.yaml]");
    std::os::unix::fs::symlink(scratch.path("other"), scratch.path("repo/link")).unwrap();
    let output = podfit(&scratch.path("repo"), "check clusters --format json");
    let skipped = not_checked(&output);
    assert_eq!(skipped.iter().filter(|it| it.ends_with("leads outside its repository")).count(), 4, "{skipped:?}");
    assert_eq!(output.json()["summary"]["workloads"], 0);
}

#[test]
fn a_folder_that_does_not_build_is_reported_at_its_declaration() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("")
        .with("apps/kustomization.yaml", "resources: [gone.yaml]")
        .with("clusters/prod/web.yaml", deployment("web", "1Gi"));
    assert_eq!(findings(&check(&scratch)), ["warning render-failed clusters/prod/apps.yaml:4"]);
    assert!(scratch.run("check").stdout.contains("from 'apps/gone.yaml'"));

    scratch.write("apps/kustomization.yaml", "resources: []");
    scratch.write("clusters/prod/kustomization.yaml", "resources: [sync.yaml, web.yaml, gone.yaml]");
    assert_eq!(findings(&check(&scratch)), ["warning render-failed clusters/prod/kustomization.yaml:1"]);
}

#[test]
fn init_proposes_the_clusters_and_what_it_proposes_gives_each_its_nodes() {
    if lacks_renderers() {
        return;
    }
    let scratch = fleet("")
        .with("clusters/test/apps.yaml", kustomization("apps", "./apps", ""))
        .with("apps/web.yaml", deployment("web", "1Gi"));
    let draft = scratch.run("init --stdout").stdout;
    let entries: Vec<_> = draft.lines().filter_map(|line| line.strip_prefix("#   - {name: ")).collect();
    assert!(entries.ends_with(&["prod, inventory: []}", "test, inventory: []}"]), "{draft}");

    scratch.write("small.yaml", "pools: [{name: small, count: 1, allocatable: {cpu: 1, memory: 512Mi}}]");
    scratch.write("podfit.yaml", "clusters: [{name: prod, inventory: []}, {name: test, inventory: [small.yaml]}]");
    assert_eq!(findings(&scratch.run("--cluster prod --format json")), [""; 0]);
    assert_eq!(scratch.run("--cluster test --format json").rules(), ["request-exceeds-every-node"]);
}

#[test]
fn a_remote_file_does_not_keep_the_rest_of_a_folder_from_its_cluster() {
    if lacks_renderers() {
        return;
    }
    let listing = "resources: [https://files.example.invalid/crds.yaml, web.yaml]\n";
    let scratch = fleet("  targetNamespace: shop")
        .with("apps/kustomization.yaml", listing)
        .with("apps/web.yaml", deployment("web", "1Gi"));
    let remote_file = "the remote file `https://files.example.invalid/crds.yaml`";
    assert_eq!(workloads(&scratch), ["prod shop/web 1024"]);
    assert_eq!(not_checked(&check(&scratch)), [format!("apps: it was built without {remote_file}")]);

    let patch = "patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: remote}}'}]\n";
    scratch.write("apps/kustomization.yaml", format!("{listing}{patch}"));
    assert_eq!(not_checked(&check(&scratch)), [format!("apps: it needs {remote_file}")]);
}

#[test]
fn kubeconfigs_of_one_name_in_two_namespaces_are_two_clusters() {
    if lacks_renderers() {
        return;
    }
    let spoke = |namespace: &str| {
        let own = format!("apps, namespace: {namespace}");
        kustomization("apps", "./spoke", "  kubeConfig: {secretRef: {name: spoke}}")
            .replace("apps, namespace: flux-system", &own)
    };
    let scratch =
        fleet("").with("apps/api.yaml", deployment("api", "1Gi")).with("spoke/web.yaml", deployment("web", "1Gi"));
    scratch.write("clusters/prod/spokes.yaml", spoke("eu") + &spoke("us"));
    assert_eq!(workloads(&scratch), ["prod default/api 1024", "prod/eu/spoke,prod/us/spoke default/web 1024"]);
    assert!(scratch.run("pods").stdout.contains("prod/eu/spoke and prod/us/spoke"));
    assert!(scratch.run("init --stdout").stdout.contains("{name: prod/eu/spoke,"));

    let mistaken = scratch.with("podfit.yaml", "clusters: [{name: spoke}]").run("check");
    assert!(
        mistaken.stdout.contains("nothing in the input is for the cluster `spoke`; it declares `prod`"),
        "{mistaken}"
    );
}

#[test]
fn another_branch_and_an_artifact_of_manifests_are_named() {
    if lacks_renderers() {
        return;
    }
    let applying = |kind: &str, spec: &str| {
        let team = kustomization("team", "./team", "")
            .replace("GitRepository, name: flux-system", &format!("{kind}, name: team"));
        let source =
            object("source.toolkit.fluxcd.io/v1", kind, "team, namespace: flux-system", &format!("spec: {{{spec}}}"));
        fleet("").with("apps/team.yaml", team + &source).with("team/web.yaml", deployment("web", "1Gi"))
    };
    let output =
        applying("GitRepository", "url: 'https://git.example.invalid/fleet', ref: {branch: team}").run("check");
    assert!(output.stdout.contains("the work tree stood in for `team` of this repository"), "{output}");

    let scratch = applying("OCIRepository", "url: 'oci://registry.example.invalid/team'");
    assert!(scratch.run("check").stdout.contains("flux pull artifact"));
    assert_eq!(scratch.run("fetch --dry-run").stdout, "Nothing to fetch.\n");
}
