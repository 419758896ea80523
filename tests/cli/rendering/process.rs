//! How the tools are found and run, mostly with scripts in their place.

use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use super::{CHART, WEB, install, workloads};
use crate::support::{Output, Scratch, command, finish};
use crate::tools::{lacks, path_of};

fn run(folder: &Scratch, arguments: &str) -> Output {
    finish(command(folder.root()).env("PATH", folder.path("bin")).args(arguments.split_whitespace()), b"")
}

fn with_helm(script: &str) -> Scratch {
    let folder = Scratch::new().with("app/Chart.yaml", CHART);
    install(&folder, "helm", script);
    folder
}

#[test]
fn kubectl_stands_in_for_kustomize() {
    if lacks("kubectl") {
        return;
    }
    let folder = Scratch::new().with("web.yaml", WEB).with("kustomization.yaml", "resources: [web.yaml]\nnamespace: a");
    folder.write("bin/.keep", "");
    symlink(path_of("kubectl").unwrap(), folder.path("bin/kubectl")).unwrap();
    assert_eq!(workloads(&run(&folder, "pods --format json")), ["a/web"]);
}

#[test]
fn a_tool_that_never_ends_is_stopped() {
    let folder = with_helm("exec /bin/sleep 600").with("podfit.yaml", "renderTimeoutSeconds: 1\n");
    let output = run(&folder, "");
    assert!(output.code == 1 && output.stdout.contains("it was stopped after 1 second"), "{output}");
    assert_eq!(output.stderr, "", "progress is only for a terminal");
}

/// Runs `launcher podfit` on a chart whose `helm` starts a process and then runs `script`. It returns only when every
/// process has ended, since each holds open a pipe that is read to its end.
fn run_to_the_last_process(launcher: &str, script: &str, config: &str) -> (ExitStatus, Scratch) {
    let folder = with_helm(&format!("(/bin/sleep 30; : > survived) >&- 2>&- &\n{script}")).with("podfit.yaml", config);
    std::fs::create_dir(folder.path("tmp")).unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &format!("{launcher} \"$0\" 3>&1 >report"), env!("CARGO_BIN_EXE_podfit")]);
    shell.current_dir(folder.root()).env("PATH", folder.path("bin")).env("TMPDIR", folder.path("tmp"));
    shell.env("PODFIT_CACHE_DIR", folder.path("cache"));
    let status = shell.output().unwrap().status;
    assert!(!folder.path("survived").exists(), "a process outlived podfit");
    assert_eq!(folder.path("tmp").read_dir().unwrap().count(), 0, "a scratch folder is left");
    (status, folder)
}

#[test]
fn the_time_limit_ends_what_the_tool_started() {
    let (status, folder) = run_to_the_last_process("exec", "wait", "renderTimeoutSeconds: 1\n");
    assert!(status.code() == Some(1) && folder.read("report").contains("it was stopped after 1 second"));
}

#[test]
fn a_signal_ends_the_tool_and_then_podfit() {
    for (name, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        // A suite that runs in the background of a shell, or under `nohup`, hands on an ignored signal.
        if Command::new("/bin/sh").args(["-c", &format!("kill -{name} $$")]).status().unwrap().success() {
            continue;
        }
        for rest in ["wait", "exit 0", "exec >&- 2>&-; wait"] {
            let script = format!("trap '' HUP INT TERM; kill -{name} $PPID; {rest}");
            let (status, folder) = run_to_the_last_process("exec", &script, "");
            assert_eq!((status.signal(), folder.read("report")), (Some(number), String::new()), "{script}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_ignored_signal_stays_ignored() {
    let script = "kill -HUP $PPID; echo 'Error: broken' >&2; exit 1";
    let (status, folder) = run_to_the_last_process("trap '' HUP; exec", script, "");
    assert!(status.code() == Some(1) && folder.read("report").contains("broken"), "{status}");
}

#[test]
fn a_relative_entry_of_path_is_not_searched() {
    let folder = with_helm("exit 1");
    let output = finish(command(folder.root()).env("PATH", "bin").args(["--render", "always"]), b"");
    assert!(output.stderr.contains("`helm` is not on PATH"), "{output}");
}

#[test]
fn helm_is_not_shown_a_schema_that_it_would_download() {
    let folder = with_helm("for chart; do :; done; [ -e \"$chart/values.schema.json\" ] && echo shown >&2; exit 1");
    for (key, url, is_shown) in [
        ("$ref", "#/$defs/a", true),
        ("$ref", "https://example.invalid/a.json", false),
        ("$dynamicRef", "https://example.invalid/a.json", false),
        ("$schema", "https://example.invalid/a.json", false),
    ] {
        let schema = format!("{{\"{key}\": \"{url}\"}}");
        folder.write("app/values.schema.json", &schema);
        assert_eq!(run(&folder, "--format json").stdout.contains("shown"), is_shown, "{schema}");
        assert_eq!(folder.read("app/values.schema.json"), schema);
    }
}

#[test]
fn an_old_helm_is_not_run_on_a_packed_subchart() {
    let folder = with_helm("echo 'Error: unknown flag: --skip-schema-validation' >&2; exit 1");
    let output = run(&folder.with("app/charts/cache-1.0.0.tgz", ""), "");
    assert!(output.code == 1 && output.stdout.contains("upgrade Helm to 3.16"), "{output}");
}

#[test]
fn nonsense_from_a_tool_is_no_pass() {
    let output = run(&with_helm("echo all is well").with("web.yaml", WEB), "--format json --select render-failed");
    assert_eq!(output.rules(), ["render-failed"]);
}
