//! Input that is made to hurt. Each ends with an answer or a message, and never with a crash.

use crate::support::{Output, Scratch, array, command};

const POOL: &str = "pools: [{name: a, count: 2, allocatable: {cpu: 4, memory: 8Gi}}]\n";

fn check(text: impl AsRef<[u8]>) -> Output {
    Scratch::new().with("in.yaml", text).run("in.yaml")
}

fn deployment(replicas: &str, containers: &str) -> String {
    let template = format!("{{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{containers}]}}}}");
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: x}}\nspec: {{replicas: {replicas}, selector: {{matchLabels: {{a: b}}}}, template: {template}}}\n"
    )
}

#[track_caller]
fn assert_says(output: &Output, code: i32, words: &str) {
    assert!(output.code == code && output.to_string().contains(words), "expected `{words}` in:\n{output}");
}

#[test]
fn deep_nesting_is_refused() {
    for text in [
        "[".repeat(100_000),
        "{\"a\":".repeat(100_000),
        "- ".repeat(100_000),
        format!("kind: X\na: {}", "[".repeat(100_000)),
    ] {
        assert_says(&check(text), 1, "limit of 200 levels");
    }
}

#[test]
fn alias_bombs_and_cycles_are_refused() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}, *a{0}]\n", level - 1));
    assert_says(&check(format!("a0: &a0 [x]\n{}", levels.collect::<String>())), 1, "limit of 1000000 values");
    assert_says(&check("a: &a [*a]\n"), 1, "inside the value that it names");
    let chain = (1..1000).map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1));
    assert_says(&check(format!("a0: &a0 [x]\n{}", chain.collect::<String>())), 1, "limit of 200 levels");
}

#[test]
fn a_long_string_counts_for_more_in_the_limit_on_aliases() {
    let text = |string: &str| {
        let spec = format!("{{a: &a {string}, b: &b [{}], c: [{}]}}", "*a, ".repeat(200), "*b, ".repeat(200));
        format!("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: a}}\nspec: {spec}\n")
    };
    assert!(!check(text("x")).to_string().contains("limit of"));
    assert_says(&check(text(&"x".repeat(2000))), 1, "limit of 1000000 values");
}

#[test]
fn generators_that_give_nothing_count_towards_the_limit_of_an_application_set() {
    let spec = format!("{{generators: [{}], template: {{a: [{}]}}}}", "{}, ".repeat(2000), "a, ".repeat(2000));
    let text = format!("apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: a}}\nspec: {spec}\n");
    assert_says(&check(text), 1, "split the ApplicationSet");
}

#[test]
fn a_finding_far_along_a_line_is_drawn_clipped() {
    let output = check(deployment(
        "1",
        &format!("{{image: {}, name: a, resources: {{limits: {{memory: 1GB}}}}}}", "é".repeat(200_000)),
    ));
    assert_says(&output, 1, "in.yaml:4:200");
    assert!(output.stdout.len() < 4000, "{} bytes", output.stdout.len());
}

#[test]
fn vast_amounts_saturate() {
    let container = "{name: a, image: a, resources: {limits: {cpu: '1e2000000000', memory: 8Ei}}}";
    let text = deployment("3", &[container, &container.replace("name: a", "name: b")].join(", "));
    let folder = Scratch::new().with("in.yaml", text).with("podfit.yaml", POOL);
    assert_eq!(folder.run("pods --format json").json()["workloads"][0]["requests"]["memory"], i64::MAX);
    assert_says(&folder.run("--advice"), 1, "request-exceeds-every-node");
    assert_says(&folder.run("simulate"), 1, "Insufficient cpu");
}

#[test]
fn two_billion_replicas_are_not_made() {
    let text = deployment("2000000000", "{name: a, image: a, resources: {limits: {memory: 1Gi}}}");
    let folder = Scratch::new().with("in.yaml", text).with("podfit.yaml", POOL);
    assert_says(&folder.run("--advice"), 1, "replicas-do-not-fit");
    let report = folder.run("simulate --format json").json();
    assert_eq!(array(&report["pods"]).iter().filter(|pod| !pod["node"].is_null()).count(), 16);
}

#[test]
fn a_billion_nodes_are_refused() {
    assert_says(
        &Scratch::new().with("podfit.yaml", POOL.replace("count: 2", "count: 1000000000")).run("nodes"),
        2,
        "limit of 20000 nodes",
    );
}

#[test]
fn binary_data_is_a_finding() {
    assert_says(&check((0..=255).cycle().take(100_000).collect::<Vec<u8>>()), 1, "control characters are not allowed");
}

#[cfg(unix)]
#[test]
fn link_loops_and_pipes_in_a_folder_are_skipped() {
    use std::os::unix::fs::symlink;

    let folder =
        Scratch::new().with("in.yaml", deployment("1", "{name: a, image: a, resources: {limits: {memory: 1Gi}}}"));
    symlink(".", folder.path("loop")).unwrap();
    symlink("self.yaml", folder.path("self.yaml")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe.yaml")).status().unwrap().success());
    let report = folder.run("--format json").json();
    let skipped: Vec<_> = array(&report["skipped"]).iter().map(|entry| &entry["file"]).collect();
    assert_eq!(skipped, ["pipe.yaml", "self.yaml"]);
    assert_eq!(report["summary"]["workloads"], 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = Scratch::new().with("in.yaml", deployment("1", "{name: a, image: a}"));
    let output = command(folder.root()).stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}

#[test]
fn more_pods_than_the_limit_are_refused_when_nodes_could_hold_them() {
    let text = deployment("2000000000", "{name: a, image: a, resources: {limits: {memory: 1Mi}}}");
    let folder =
        Scratch::new().with("in.yaml", text).with("podfit.yaml", POOL.replace("2,", "{min: 1, max: 1000000000},"));
    assert_says(&folder.run("simulate"), 2, "500000");
}

/// No thread can have a stack of this size.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[test]
fn a_thread_that_cannot_start_is_an_error() {
    let folder = Scratch::new().with("in.yaml", deployment("1", "{name: app, image: app}"));
    let output = crate::support::finish(
        command(folder.root())
            .arg("in.yaml")
            .env("RAYON_NUM_THREADS", "2")
            .env("RUST_MIN_STACK", (1_u64 << 60).to_string()),
        b"",
    );
    assert!(output.code == 2 && output.stderr.starts_with("error: cannot start a thread"), "{output}");
}
