//! action.yml and its scripts, under a simulated runner. `.ci/action` adds a real build.

#![cfg(unix)]

mod github;
mod install;
mod pull_request;
mod runner;

use std::fs;

use self::runner::{Job, Runner};
use crate::fetch::helm_chart;
use crate::fetch::server::Server;
use crate::manifests::{limited, unlimited};
use crate::support::{Scratch, repository};
use crate::tools::lacks;

const BINARY: &str = env!("CARGO_BIN_EXE_podfit");
const ONE_RULE: (&str, &str) = ("args", "--select\nmemory-limit-missing");

fn check(workspace: &Scratch, inputs: &[(&str, &str)]) -> Job {
    Runner::new(repository()).run(workspace.root(), &[&[("binary", BINARY), ONE_RULE], inputs].concat())
}

fn counts(job: &Job) -> [&str; 5] {
    ["findings", "errors", "warnings", "advice", "exit-code"].map(|name| job.outputs[name].as_str())
}

#[test]
fn findings_are_published_before_the_step_fails() {
    let workspace = Scratch::new()
        .with(".git/HEAD", "")
        .with("deploy/strict.yaml", "overrides: [{files: [apps/db.yaml], rules: {memory-limit-missing: error}}]")
        .with("deploy/nodes.yaml", "pools: [{name: general, count: 1, allocatable: {cpu: 2, memory: 1Gi}}]")
        .with("deploy/apps/db.yaml", unlimited("db"))
        .with("deploy/my web.yaml", unlimited("web"))
        .with("deploy/unnamed.yaml", unlimited("unnamed"));
    let inputs = [
        ("working-directory", "deploy"),
        ("paths", "apps\r\n\n  my web.yaml \n"),
        ("config", "strict.yaml"),
        ("inventory", "nodes.yaml"),
        ("sarif-file", "reports/podfit.sarif"),
    ];
    let job = check(&workspace, &inputs);
    assert_eq!((job.code, counts(&job)), (1, ["2", "1", "1", "0", "1"]), "{}", job.log);
    let places: Vec<_> = job.commands().iter().map(|command| command.split_once(",endLine").unwrap().0).collect();
    assert_eq!(places, ["::error file=deploy/apps/db.yaml,line=12", "::warning file=deploy/my web.yaml,line=12"]);
    for row in ["| error | `memory-limit-missing` |", "| Deployment db | 1 | Burstable | 0 |", "| general-1 | 1 of 2"] {
        assert!(job.summary.contains(row), "{}", job.summary);
    }
    assert!(job.outputs["sarif-file"].ends_with("deploy/reports/podfit.sarif"));
    assert!(fs::read_to_string(&job.outputs["sarif-file"]).unwrap().contains("\"ruleId\""));
}

#[test]
fn a_clean_project_passes() {
    let job = check(&Scratch::new().with("web.yaml", limited("web")), &[]);
    assert_eq!((job.code, counts(&job), job.commands()), (0, ["0"; 5], vec![]), "{}", job.log);
    assert!(job.summary.contains("No findings"));
}

#[test]
fn fail_on_is_the_configs_unless_it_is_given() {
    let workspace = Scratch::new().with("web.yaml", unlimited("web")).with("podfit.yaml", "failOn: error");
    assert_eq!(counts(&check(&workspace, &[])), ["1", "0", "1", "0", "0"]);
    assert_eq!(check(&workspace, &[("fail-on", "warning")]).code, 1);
}

#[test]
fn annotations_and_the_summary_can_be_turned_off() {
    let workspace = Scratch::new().with("web.yaml", unlimited("web"));
    let job = check(&workspace, &[("annotations", "false"), ("summary", "false")]);
    assert_eq!((job.code, job.commands(), job.summary.as_str()), (1, vec![], ""));
}

#[test]
fn names_and_source_lines_stay_text() {
    let names =
        ["$(touch ran).yaml", "--fix.yaml", "a, 100%.yaml", "::error::.yaml", "##[error]*.yaml", "'\";`id`.yaml"];
    let workspace = Scratch::new();
    for (index, name) in names.iter().enumerate() {
        let manifest = unlimited(&format!("web-{index}")).replace("web:1", "web:1 # ##[error] ::error::");
        workspace.write(name, manifest);
    }
    let job = check(&workspace, &[("paths", &names.join("\n"))]);
    let commands = job.commands();
    assert_eq!((job.code, commands.len()), (1, names.len()), "{}", job.log);
    assert!(commands.iter().all(|command| command.starts_with("::warning file=")), "{}", job.log);
    assert!(!workspace.path("ran").exists());
}

#[test]
fn a_bad_input_fails_with_the_reason_and_no_counts() {
    let workspace = Scratch::new().with("web.yaml", limited("web"));
    for (input, value, reason) in [
        ("paths", "##[error]absent", "absent"),
        ("fail-on", "$(touch ran)", "invalid value"),
        ("summary", "yes\n::error::", "is true or false"),
        ("fetch", "yes", "is true or false"),
        ("download", "no", "is true or false"),
        ("working-directory", "absent", "names no folder"),
        ("binary", "bin/absent", "names no program"),
        ("sarif-file", "web.yaml", "would overwrite an input"),
    ] {
        let job = check(&workspace, &[(input, value)]);
        assert_eq!((job.code, counts(&job)), (2, ["", "", "", "", "2"]), "{input}: {}", job.log);
        assert!(job.log.contains(reason), "{input}: {}", job.log);
        assert!(matches!(job.commands()[..], [only] if only.starts_with("::error title=podfit::")), "{}", job.log);
    }
    assert!(!workspace.path("ran").exists());
}

#[test]
fn a_relative_binary_is_found_from_the_workspace() {
    let workspace = Scratch::new().with("deploy/web.yaml", unlimited("web"));
    std::os::unix::fs::symlink(BINARY, workspace.path("built")).unwrap();
    for binary in ["./built", "built"] {
        assert_eq!(check(&workspace, &[("binary", binary), ("working-directory", "deploy")]).code, 1);
    }
}

#[test]
fn a_baseline_hides_what_it_accepts() {
    let workspace = Scratch::new().with("old.yaml", unlimited("old"));
    workspace.run("--select memory-limit-missing --write-baseline accepted");
    workspace.write("new.yaml", unlimited("new"));
    let job = check(&workspace, &[("baseline", "accepted")]);
    assert!(matches!(job.commands()[..], [only] if only.starts_with("::warning file=new.yaml")), "{}", job.log);
    assert_eq!(check(&workspace, &[("baseline", "accepted"), ("sarif-file", "accepted")]).code, 2);
}

#[test]
fn sources_are_fetched_only_when_asked_and_then_cached() {
    if lacks("helm") || lacks("kustomize") {
        return;
    }
    let (server, runner) = (Server::start(), Runner::new(repository()));
    let charts = helm_chart(&server.helm_repository("charts", &["1.0.0"]), "1.0.0");
    let workspace = Scratch::new().with("app/kustomization.yaml", charts).with("web.yaml", limited("web"));
    let run = |inputs: &[_]| runner.run(workspace.root(), &[&[("binary", BINARY), ONE_RULE], inputs].concat());
    assert!(run(&[]).log.contains("podfit fetch"));
    let refused = run(&[("fetch", "true"), ("allow-host", "localhost")]);
    assert!(refused.code == 0 && refused.commands()[0].starts_with("::warning title=podfit::"), "{}", refused.log);
    assert_eq!((server.requests(), runner.saved().len()), (0, 0));

    let fetches = || {
        let job = run(&[("fetch", "true"), ("allow-host", "localhost\n127.0.0.1")]);
        assert!(job.code == 0 && job.log.contains("2 workloads"), "{}", job.log);
        (server.requests(), runner.saved().len())
    };
    let (first, second) = (fetches(), fetches());
    assert_eq!((first.1, second), (1, first));
}
