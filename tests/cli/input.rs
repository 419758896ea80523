//! What is read, and what happens when it is bad.

use std::process::Stdio;

use crate::support::{Scratch, array, command, finish};

/// A Job that draws `memory-limit-missing` and nothing else.
fn unbounded(name: &str) -> String {
    let container = "{name: app, image: app, resources: {requests: {memory: 1Mi}}}";
    format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: {name}}}\nspec:\n  template:\n    spec:\n      restartPolicy: Never\n      containers: [{container}]\n"
    )
}

fn files_with_findings(folder: &Scratch, arguments: &str) -> Vec<String> {
    let report = folder.run(&format!("check --format json {arguments}")).json();
    array(&report["findings"]).iter().map(|finding| finding["file"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_broken_document_does_not_stop_the_others() {
    let text = [unbounded("first"), "apiVersion: v1\nkind: Pod\nspec: [\n".to_owned(), unbounded("last")].join("---\n");
    let output = Scratch::new().with("all.yaml", text).run("--format json");
    assert_eq!(output.rules(), ["memory-limit-missing", "invalid-yaml", "memory-limit-missing"]);
    assert_eq!(output.code, 1);
}

#[test]
fn a_walk_honours_gitignore_and_exclude_but_a_named_file_is_always_read() {
    let folder = ["a.yaml", "build/b.yaml", "vendor/c.yml", "deep/d.yaml", "deep/keep.yaml", "e.txt"]
        .iter()
        .fold(Scratch::new(), |folder, name| folder.with(name, unbounded(&name.replace(['/', '.'], "-"))))
        .with(".gitignore", "build/\n")
        .with("deep/.gitignore", "*.yaml\n!keep.yaml\n")
        .with("podfit.yaml", "exclude: [vendor]\n");
    assert_eq!(files_with_findings(&folder, ""), ["a.yaml", "deep/keep.yaml"]);
    assert_eq!(
        files_with_findings(&folder, "e.txt vendor/c.yml ./build/b.yaml"),
        ["build/b.yaml", "e.txt", "vendor/c.yml"]
    );
}

#[test]
fn templates_and_other_yaml_are_skipped_in_a_walk_and_refused_by_name() {
    let folder = Scratch::new()
        .with("job.yaml", unbounded("job"))
        .with("template.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ name }}\n")
        .with("sed.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: @NAME@\n")
        .with("notes.yaml", "a: b: c\n");
    snapshot!("skipped-files", folder.run("--select input"));
    assert_eq!(folder.run("--format json template.yaml").rules(), ["invalid-yaml"]);
}

#[test]
fn empty_input_cannot_pass() {
    let folder = Scratch::new();
    snapshot!("empty-input", finish(command(folder.root()).arg("-"), b"# nothing\n"));
    assert_eq!(folder.run("--allow-empty").code, 0);
}

#[test]
fn fail_on_sets_the_exit_code() {
    let folder = Scratch::new().with("job.yaml", unbounded("job"));
    let codes =
        ["", "--fail-on error", "--fail-on never", "--ignore resources"].map(|options| folder.run(options).code);
    assert_eq!(codes, [1, 0, 0, 0]);
    assert_eq!(folder.with("podfit.yaml", "failOn: error\nrules: {memory-limit-missing: error}\n").run("").code, 1);
}

#[test]
fn mistakes_in_a_config_or_an_inventory_are_shown_at_their_place() {
    let configs = [
        "failon: error\n",
        "failOn: warn\n",
        "rules:\n  memory-limits-missing: off\n",
        "exclude: vendor\n",
        "exclude: ['a[']\n",
        "inventory: [node.yaml]\n",
        "failOn: error\nfailOn: never\n",
        "pools:\n  - name: a\n    count: 1\n    allocatable: {cpu: 4, memory: 16GB}\n",
        "pools:\n  - name: a\n    count: {min: 3, max: 1}\n    allocatable: {cpu: 4, memory: 16Gi}\n",
        "pools:\n  - name: a\n    count: 1\n    allocatable: {cpu: 4, memory: 16Gi}\n    taints: [gpu]\n",
    ];
    let run =
        |config| Scratch::new().with("job.yaml", unbounded("job")).with("podfit.yaml", config).run("").to_string();
    snapshot!("bad-config", configs.map(run).join("\n"));
}

#[test]
fn mistakes_on_the_command_line_get_a_suggestion() {
    let folder = Scratch::new().with("job.yaml", unbounded("job"));
    snapshot!(
        "bad-arguments",
        ["jobs.yaml", "--select resource", "--inventory job.txt", "--complete pods"]
            .map(|a| folder.run(a).to_string())
            .join("\n")
    );
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_code() {
    let many: Vec<_> = (0..2000).map(|index| unbounded(&format!("job-{index}"))).collect();
    let folder = Scratch::new().with("all.yaml", many.join("---\n"));
    let mut child = command(folder.root()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(1), &b""[..]));
}

#[test]
fn a_flood_of_one_rule_takes_a_line_each() {
    let many: Vec<_> = (0..5).map(|index| unbounded(&format!("job-{index}"))).collect();
    snapshot!(
        "human-flood",
        Scratch::new().with("all.yaml", many.join("---\n")).with("bad.yaml", "apiVersion: v1\nkind: [\n").run("")
    );
}

#[test]
fn text_from_a_manifest_cannot_drive_the_terminal() {
    let output = Scratch::new().with("job.yaml", unbounded("\"a\\e[2Jb\\u202e\"")).run("--color never");
    assert!(
        output.stdout.contains("Job a\\u{1b}[2Jb\\u{202e}") && !output.stdout.contains(['\u{1b}', '\u{202e}']),
        "{output}"
    );
}

#[test]
fn the_order_of_arguments_changes_nothing() {
    let folder = Scratch::new().with("a.yaml", unbounded("same")).with("b/b.yaml", unbounded("same"));
    assert_eq!(folder.run("--format json a.yaml b").stdout, folder.run("--format json ./b/b.yaml b a.yaml").stdout);
}
