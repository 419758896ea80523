//! Where the action's binary comes from: a release, the cache or a build.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::runner::{Job, Runner};
use super::{BINARY, ONE_RULE};
use crate::manifests::unlimited;
use crate::support::{Scratch, finish, repository};
use crate::tools::lacks;

const RELEASE: &str = "/owner/podfit/releases/download/v1.2.3";
const TAG: &str = "_actions/owner/podfit/v1.2.3";
const LINUX: &str = "x86_64-unknown-linux-gnu";
const CARGO_TOML: &str = "version = \"1.2.3\"\nrust-version = \"1.88\"\n";
const SOURCES: [&str; 4] = ["src/main.rs", "rules/a.md", "Cargo.lock", "Cargo.toml"];

/// A program that logs its origin, and then acts as the binary under test.
fn podfit_from(origin: &str) -> String {
    format!("#!/bin/sh\necho 'origin: {origin}' >&2\nexec '{BINARY}' \"$@\"\n")
}

fn write_program(folder: &Scratch, name: &str, text: &str) {
    folder.write(name, text);
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// `version` is what cargo runs when it is asked for its version.
fn install_cargo(runner: &Runner, version: &str) {
    let built = runner.disk.path("built");
    write_program(&runner.disk, "built", &podfit_from("a build"));
    let cargo = format!(
        r#"#!/usr/bin/env bash
if [[ $1 == --version ]]; then {version}; exit; fi
echo "built in $PWD"
mkdir -p "${{*: -1}}/bin"
cp {built:?} "${{*: -1}}/bin/podfit"
"#
    );
    write_program(&runner.disk, "bin/cargo", &cargo);
}

/// A runner that has the action in `folder` of its disk.
fn runner_with(folder: &str) -> Runner {
    let mut runner = Runner::new(repository());
    runner.action = runner.disk.path(folder);
    runner.path = format!("{}:{}", runner.disk.path("bin").display(), runner.path);
    install_cargo(&runner, "echo cargo 1.999.0");
    for file in SOURCES {
        runner.disk.write(&format!("{folder}/{file}"), if file == "Cargo.toml" { CARGO_TOML } else { "" });
    }
    let mut copy = Command::new("cp");
    copy.current_dir(repository()).args(["-R", "action.yml", "action", "LICENSE", "README.md"]).arg(&runner.action);
    assert_eq!(finish(&mut copy, b"").code, 0);
    runner
}

/// Releases the action's sources with the scripts of the release workflow. Each target has the program beside it.
fn release(runner: &Runner, programs: &[(&str, String)]) {
    let folder = Scratch::new();
    let (binary, assets) = (folder.path("podfit"), folder.path("assets"));
    let succeeds = |command: &mut Command| {
        let output = finish(command.current_dir(&runner.action), b"");
        assert_eq!(output.code, 0, "{}", output.stderr);
    };
    for (target, program) in programs {
        write_program(&folder, "podfit", program);
        succeeds(Command::new(repository().join(".ci/archive")).arg(&binary).arg(target).arg(&assets));
    }
    succeeds(Command::new(repository().join(".ci/checksums")).arg(&assets));
    for asset in assets.read_dir().unwrap().flatten() {
        let path = format!("{RELEASE}/{}", asset.file_name().display());
        runner.github.state().assets.insert(path, fs::read(asset.path()).unwrap());
    }
}

fn released_at(folder: &str) -> Runner {
    let runner = runner_with(folder);
    release(&runner, &[(LINUX, podfit_from(LINUX))]);
    runner
}

fn edit(runner: &Runner, file: &str) {
    let path = runner.action.join(file);
    fs::write(&path, fs::read_to_string(&path).unwrap() + "# A later commit.\n").unwrap();
}

fn run(runner: &Runner, inputs: &[(&str, &str)]) -> Job {
    runner.run(Scratch::new().with("web.yaml", unlimited("web")).root(), &[&[ONE_RULE], inputs].concat())
}

/// The origin of the binary that checked the manifests.
fn origin(job: &Job) -> &str {
    assert_eq!((job.code, job.outputs["findings"].as_str()), (1, "1"), "{}", job.log);
    job.log.lines().rev().find_map(|line| line.strip_prefix("origin: ")).unwrap()
}

fn assert_builds(runner: &Runner, reason: &str) {
    let job = run(runner, &[]);
    assert!(origin(&job) == "a build" && job.log.contains(reason), "{}", job.log);
}

#[test]
fn each_platform_downloads_its_own_binary_and_needs_no_cargo() {
    if lacks("curl") {
        return;
    }
    let platforms = [
        (["Linux", "X64"], LINUX),
        (["Linux", "ARM64"], "aarch64-unknown-linux-gnu"),
        (["macOS", "X64"], "x86_64-apple-darwin"),
        (["macOS", "ARM64"], "aarch64-apple-darwin"),
    ];
    let mut runner = runner_with(TAG);
    install_cargo(&runner, "exit 127");
    release(&runner, &platforms.map(|(_, target)| (target, podfit_from(target))));
    let workflow = fs::read_to_string(repository().join(".github/workflows/release.yml")).unwrap();
    for (platform, target) in platforms {
        runner.platform = platform;
        assert_eq!(origin(&run(&runner, &[])), target);
        assert!(workflow.contains(&format!("target: {target},")), "{target} is not released");
    }
    assert!(runner.saved().is_empty());
}

#[test]
fn any_ref_with_the_sources_of_the_release_downloads() {
    if lacks("curl") {
        return;
    }
    for name in ["0123456789abcdef0123456789abcdef01234567", "v1", "release/_actions/a/b/c"] {
        let runner = released_at(&format!("_actions/owner/podfit/{name}"));
        edit(&runner, "README.md");
        assert_eq!(origin(&run(&runner, &[])), LINUX, "{name}");
    }
}

#[test]
fn other_sources_are_built_even_under_the_name_of_the_tag() {
    if lacks("curl") {
        return;
    }
    for file in SOURCES {
        let runner = released_at(TAG);
        edit(&runner, file);
        assert_builds(&runner, "v1.2.3 was not built from these sources");
    }
}

#[test]
fn a_wrong_sum_fails_the_step_and_nothing_is_run_or_built() {
    if lacks("curl") {
        return;
    }
    let runner = released_at(TAG);
    let sums = format!("{RELEASE}/SHA256SUMS");
    let first_sums = runner.github.state().assets[&sums].clone();
    release(&runner, &[(LINUX, podfit_from("another archive"))]);
    runner.github.state().assets.insert(sums, first_sums);
    let job = run(&runner, &[]);
    assert!(matches!(job.commands()[..], [only] if only.contains("does not have the sum")), "{}", job.log);
    assert!(job.code == 2 && !job.log.contains("origin: ") && !job.log.contains("built in"), "{}", job.log);
}

#[test]
fn podfit_is_built_where_the_release_has_no_binary_that_runs() {
    if lacks("curl") {
        return;
    }
    assert_builds(&runner_with(TAG), "SHA256SUMS has the status 404");
    assert_builds(&released_at("_actions/fork/podfit/v1.2.3"), "SHA256SUMS has the status 404");
    assert_builds(&released_at("workspace/_actions/owner/podfit/v1.2.3"), "a local action has no release");

    let mut runner = released_at(TAG);
    for (architecture, reason) in [("ARM64", "has no podfit-aarch64"), ("X86", "none is released for Linux on X86")] {
        runner.platform[1] = architecture;
        assert_builds(&runner, reason);
    }

    runner.platform[1] = "X64";
    runner.github.state().assets.retain(|path, _| !path.ends_with(".tar.gz"));
    assert_builds(&runner, "tar.gz has the status 404");
    release(&runner, &[(LINUX, "#!/absent/loader\n".to_owned())]);
    assert_builds(&runner, "does not start on this runner");
    runner.github.state().assets.insert(format!("{RELEASE}/SHA256SUMS"), b"<html>Sign in</html>".to_vec());
    assert_builds(&runner, "No binary was downloaded");
}

#[test]
fn the_download_can_be_turned_off() {
    assert_eq!(origin(&run(&released_at(TAG), &[("download", "false")])), "a build");
}

#[test]
fn a_build_is_cached_despite_findings_until_a_source_changes() {
    let runner = runner_with(TAG);
    let builds = || {
        let job = run(&runner, &[]);
        assert_eq!(origin(&job), "a build");
        job.log.contains(&format!("built in {}", runner.action.display()))
    };
    assert_eq!((builds(), builds()), (true, false));
    for file in SOURCES {
        edit(&runner, file);
        assert!(builds(), "{file}");
    }
}

#[test]
fn a_missing_or_old_cargo_is_explained() {
    let runner = runner_with(TAG);
    for (version, reason) in [("exit 127", "There is no cargo"), ("echo cargo 1.70.0", "built with cargo 1.70.0")] {
        install_cargo(&runner, version);
        let job = run(&runner, &[]);
        assert!(job.code == 2 && job.commands()[0].contains(reason), "{}", job.log);
    }
}
