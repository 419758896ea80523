//! Following Flux. The plain paths are among the cases of `tests/cases/gitops`.

mod clusters;
mod real_cli;
mod releases;
mod variables;

use crate::manifests::object;
use crate::support::{Output, Scratch, array, podfit, repository, text};
use crate::tools::{lacks, lacks_renderers};

const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";

/// `fields` are further lines of its `spec`, of which the first is line 8.
fn kustomization(name: &str, path: &str, fields: &str) -> String {
    let spec = format!("spec:\n  {SOURCE}\n  path: {path}\n{fields}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &format!("{name}, namespace: flux-system"), &spec)
}

/// A repository with the cluster `prod`, which applies the folder `apps` with these fields.
fn fleet(fields: &str) -> Scratch {
    Scratch::new()
        .with("clusters/prod/sync.yaml", kustomization("flux-system", "./clusters/prod", ""))
        .with("clusters/prod/apps.yaml", kustomization("apps", "./apps", fields))
}

/// Its request is on line 14, under a limit of 2Gi.
fn deployment(name: &str, memory: &str) -> String {
    let spec = format!(
        "spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      containers:
        - name: app
          resources:
            requests:
              memory: {memory}
            limits: {{memory: 2Gi}}
          image: web:1"
    );
    object("apps/v1", "Deployment", name, &spec)
}

fn check(scratch: &Scratch) -> Output {
    scratch.run("check --format json")
}

/// Each as `level rule file:line`, without advice.
fn findings(output: &Output) -> Vec<String> {
    let json = output.json();
    let shown = array(&json["findings"]).iter().filter(|it| it["level"] != "advice");
    shown
        .map(|it| format!("{} {} {}:{}", text(&it["level"]), text(&it["rule"]), text(&it["file"]), it["line"]))
        .collect()
}

/// Each as `name: reason`.
fn not_checked(output: &Output) -> Vec<String> {
    let json = output.json();
    array(&json["notChecked"]).iter().map(|it| format!("{}: {}", text(&it["name"]), text(&it["reason"]))).collect()
}

/// Each as `bundles namespace/name memory-request-in-Mi`, sorted.
fn workloads(scratch: &Scratch) -> Vec<String> {
    let json = scratch.run("pods --format json").json();
    let line = |it: &serde_json::Value| {
        let bundles: Vec<_> = array(&it["bundles"]).iter().map(text).collect();
        let memory = it["requests"]["memory"].as_u64().unwrap_or_default() >> 20;
        format!("{} {}/{} {memory}", bundles.join(","), text(&it["namespace"]), text(&it["name"]))
    };
    let mut lines: Vec<_> = array(&json["workloads"]).iter().map(line).collect();
    lines.sort();
    lines
}

#[test]
fn the_example_breaks_in_prod_alone() {
    if lacks_renderers() {
        return;
    }
    let example = repository().join("examples/flux");
    let all = podfit(&example, "check --format json");
    assert_eq!(findings(&all), ["error request-exceeds-limit apps/prod/cache.yaml:9"]);
    assert_eq!(not_checked(&all), [""; 0]);
    assert_eq!(podfit(&example, "check --cluster staging").code, 0);
}
