//! Charts and kustomizations, rendered by the real tools.

#[cfg(unix)]
mod cache;
#[cfg(unix)]
mod freshness;
mod helm;
mod kustomize;
#[cfg(unix)]
mod process;
mod unrendered;
mod values_keys;

use serde_json::Value;

use crate::support::{Output, Scratch, array, text};

/// A Deployment whose container, on line 10, has a request on line 13 and no limit.
const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app:1
          resources:
            requests: {memory: 64Mi}
";

const CHART: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

const NO_LIMIT: &str = "--format json --select memory-limit-missing";
const BAD_QUANTITY: &str = "--format json --select invalid-quantity";

fn place(of: &Value) -> String {
    format!("{}:{}", text(&of["file"]), of["line"])
}

/// `file:line` of each finding of a JSON report, and after `<` that of each related place.
fn places(output: &Output) -> Vec<String> {
    let all = |finding: &Value| {
        Vec::from_iter([finding].into_iter().chain(array(&finding["related"])).map(place)).join(" < ")
    };
    array(&output.json()["findings"]).iter().map(all).collect()
}

fn skipped(output: &Output) -> Vec<String> {
    array(&output.json()["skipped"]).iter().map(|skipped| text(&skipped["file"]).to_owned()).collect()
}

/// `namespace/name` of each workload of a JSON report of `pods`.
fn workloads(output: &Output) -> Vec<String> {
    let name = |workload: &Value| format!("{}/{}", text(&workload["namespace"]), text(&workload["name"]));
    let mut names: Vec<_> = array(&output.json()["workloads"]).iter().map(name).collect();
    names.sort();
    names
}

/// Makes a shell script `bin/NAME`. Another process writes it: a file that this one has open for writing cannot be run
/// by its children.
#[cfg(unix)]
fn install(folder: &Scratch, name: &str, script: &str) {
    folder.write("bin/script", format!("#!/bin/sh\n{script}\n"));
    let status = std::process::Command::new("install").args(["script", name]).current_dir(folder.path("bin")).status();
    assert!(status.unwrap().success());
}
