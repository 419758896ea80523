//! What podfit makes of a repository must be what it makes of the real `flux`'s output for that repository.

use std::process::Command;

use serde_json::Value;

use super::*;
use crate::support::{command, finish};

/// It is given a kubeconfig that names no cluster.
fn flux(folder: &Scratch, arguments: &str, variables: &[(&str, &str)], stdin: &str) -> String {
    let home = Scratch::new().with("config", "apiVersion: v1\nkind: Config\n");
    let mut flux = Command::new(crate::tools::path_of("flux").unwrap());
    flux.env_clear().env("HOME", home.root()).env("KUBECONFIG", home.path("config")).envs(variables.iter().copied());
    let output = finish(flux.current_dir(folder.root()).args(arguments.split_whitespace()), stdin.as_bytes());
    assert_eq!(output.code, 0, "{}", output.stderr);
    output.stdout
}

/// All that `podfit pods` says, but for where each workload is written.
fn pods(output: &Output) -> Vec<Value> {
    let mut all = array(&output.json()["workloads"]).to_vec();
    for workload in &mut all {
        workload
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["file", "line", "column", "bundles"].contains(&key.as_str()));
        // Flux marks what it applies.
        workload["labels"].as_object_mut().unwrap().retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/"));
    }
    all.sort_by_key(|workload| workload["name"].to_string());
    all
}

fn assert_same(scratch: &Scratch, built: &str, count: usize) {
    let nowhere = Scratch::new();
    let expected = pods(&finish(command(nowhere.root()).args(["pods", "--format", "json", "-"]), built.as_bytes()));
    assert_eq!(expected.len(), count, "{built}");
    assert_eq!(pods(&scratch.run("pods --format json --cluster prod")), expected, "{built}");
}

fn assert_builds_alike(scratch: &Scratch, count: usize) {
    let arguments = "build kustomization apps --dry-run --path apps --kustomization-file clusters/prod/apps.yaml";
    assert_same(scratch, &flux(scratch, arguments, &[], ""), count);
}

#[test]
fn a_folder_without_a_kustomization() {
    if lacks_renderers() || lacks("flux") {
        return;
    }
    let scratch = fleet("  targetNamespace: shop\n  nameSuffix: -eu")
        .with("apps/a.yaml", deployment("a", "1Gi"))
        .with("apps/deep/er/b.yml", deployment("b", "1Gi"))
        .with("apps/c.txt", deployment("c", "1Gi"))
        .with("apps/own/kustomization.yaml", "namePrefix: own-\nresources: [d.yaml]")
        .with("apps/own/d.yaml", deployment("d", "1Gi"))
        .with("apps/own/unlisted/e.yaml", deployment("e", "1Gi"))
        .with("apps/.hidden/f.yaml", deployment("f", "1Gi"));
    assert_builds_alike(&scratch, 4);
}

#[test]
fn fields_are_merged_into_the_kustomization_of_the_folder() {
    if lacks_renderers() || lacks("flux") {
        return;
    }
    let fields = "  namePrefix: flux-
  components: [../extra, ../absent]
  ignoreMissingComponents: true
  commonMetadata: {labels: {team: shop}, annotations: {owner: shop}}
  patches:
    - target: {name: web}
      patch: |
        - {op: add, path: /spec/replicas, value: 7}
        - {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 700Mi}";
    let own = "namePrefix: own-\nnameSuffix: -x\nnamespace: own\nresources: [../shared/web.yaml]
replicas: [{name: web, count: 3}]\npatches: [{path: size.yaml}]";
    let scratch = fleet(fields)
        .with("apps/kustomization.yaml", own)
        .with("apps/size.yaml", deployment("extra", "300Mi"))
        .with("shared/web.yaml", deployment("web", "1Gi"))
        .with("extra/kustomization.yaml", "kind: Component\nresources: [extra.yaml]")
        .with("extra/extra.yaml", deployment("extra", "1Gi"));
    assert_builds_alike(&scratch, 2);
}

#[test]
fn variables_are_substituted_unless_an_object_or_their_absence_says_not_to() {
    if lacks_renderers() || lacks("flux") {
        return;
    }
    let switched_off = "'off-${SIZE}', annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}";
    let objects = deployment("'on-${NAME:=web}'", "1Gi") + &deployment(switched_off, "1Gi");
    let sized = objects.clone() + &deployment("sized", "'${SIZE}Mi'");
    assert_builds_alike(&fleet("  postBuild: {substitute: {SIZE: '300'}}").with("apps/all.yaml", sized), 3);
    assert_builds_alike(&fleet("  postBuild: {}").with("apps/all.yaml", objects), 2);
}

#[test]
fn expressions_give_what_flux_envsubst_gives() {
    if lacks_renderers() || lacks("flux") {
        return;
    }
    let expressions = r"${A} $A $${A} $$$A ${#A} ${A^} ${A^^} ${B,} ${B,,} ${A:2} ${A:2:3} ${A:99} ${A:x} ${A:1:99}
        ${NONE} ${NONE=x} ${NONE:=x} ${NONE:-x${A}y} ${NONE:+x} ${A:+x} ${NONE:?x} ${A:=x} ${NONE:=${NONE:=z}} ${NONE:=}
        ${A/a/x} ${A//a/x} ${A//a/} ${A/#ab/x} ${A/%bc/x} ${A/#ab/} ${A//./${B}} ${C//\//-} ${A#*.} ${A##*.} ${A%.*}
        ${A%%.*} ${A#x} ${C##*/} ${C%/*} ${A#?} ${A#[a-b]}";
    let variables = [("A", "ab.ca.bc"), ("B", "XY"), ("C", "a/b/c")];
    let named = |(index, expression)| deployment(&format!("'n{index}-{expression}-z'"), "1Gi");
    let objects: Vec<_> = expressions.split_whitespace().enumerate().map(named).collect();
    let inline = variables.map(|(name, value)| format!("{name}: {value}")).join(", ");
    let scratch = fleet(&format!("  postBuild: {{substitute: {{{inline}}}}}")).with("apps/all.yaml", objects.concat());
    assert_same(&scratch, &flux(&scratch, "envsubst", &variables, &objects.concat()), objects.len());
}
