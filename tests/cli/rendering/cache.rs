//! What the render cache keeps, and what it does when its folder or a tool misbehaves.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{env, thread};

use walkdir::WalkDir;

use super::{CHART, WEB, install};
use crate::fetch::server::archive;
use crate::support::{Output, Scratch, command, finish};
use crate::tools::{lacks, path_of};

const PASSWORD: &str = "correct-horse-battery";

/// A repository with a chart and a kustomization, and beside it a cache and scripts that count the tools' renders.
struct Setup {
    repository: Scratch,
    home: Scratch,
}

impl Setup {
    fn new() -> Option<Self> {
        if lacks("helm") || lacks("kustomize") {
            return None;
        }
        let secret = "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: '{{ .Values.password }}'}}";
        let generator = format!("resources: [web.yaml]\nsecretGenerator: [{{name: b, literals: [b={PASSWORD}]}}]\n");
        let repository = Scratch::new()
            .with("chart/Chart.yaml", CHART)
            .with("chart/values.yaml", format!("password: {PASSWORD}\n"))
            .with("chart/templates/secret.yaml", secret)
            .with("chart/templates/web.yaml", WEB)
            .with("overlay/kustomization.yaml", generator)
            .with("overlay/web.yaml", WEB);
        let setup = Self { repository, home: Scratch::new() };
        setup.wrap("helm", "");
        setup.wrap("kustomize", "");
        Some(setup)
    }

    /// `first` runs before each render. The tool's version has the text of the file `version` before it.
    fn wrap(&self, tool: &str, first: &str) {
        let (home, real) = (self.home.root().display(), path_of(tool).unwrap());
        let script = format!(
            "if [ $1 = version ]; then cat '{home}/version'; else echo {tool} >> '{home}/log'; {first}\nfi\nexec '{}' \"$@\"",
            real.display()
        );
        install(&self.home, tool, &script);
    }

    fn run(&self, arguments: &str) -> Output {
        let rest = env::var_os("PATH").unwrap();
        let path = env::join_paths([self.home.path("bin")].into_iter().chain(env::split_paths(&rest))).unwrap();
        let mut podfit = command(self.repository.root());
        podfit.env("PATH", path).env("PODFIT_CACHE_DIR", self.home.path("cache"));
        finish(podfit.args(arguments.split_whitespace()), b"")
    }

    /// What a run printed, and the tools that it had render, in order of name.
    fn renders(&self, arguments: &str) -> (String, String) {
        self.home.write("log", "");
        let (output, log) = (self.run(arguments), self.home.read("log"));
        let mut tools: Vec<_> = log.lines().collect();
        tools.sort_unstable();
        (output.to_string(), tools.join(" "))
    }

    fn tools_run(&self) -> String {
        self.renders("").1
    }

    fn entries(&self) -> Vec<PathBuf> {
        let files = self.home.path("cache/renders").read_dir().unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| !path.ends_with(".gitignore")).collect()
    }
}

#[test]
fn only_what_was_edited_is_rendered_again() {
    let Some(setup) = Setup::new() else { return };
    let (first, tools) = setup.renders("");
    assert!(first.contains("memory-limit-missing") && tools == "helm kustomize", "{first}");
    assert_eq!(setup.renders(""), (first, String::new()));
    setup.repository.write("overlay/web.yaml", WEB.replace("64Mi", "65Mi"));
    assert_eq!(setup.tools_run(), "kustomize");
    setup.repository.write("chart/values.yaml", "password: another\n");
    assert_eq!(setup.tools_run(), "helm");
}

#[test]
fn each_argument_of_a_tool_is_part_of_the_key() {
    let Some(setup) = Setup::new() else { return };
    setup.run("");
    for arguments in ["--namespace shop", "--release other", "--kubernetes-version 1.31"] {
        assert_eq!(setup.renders(arguments).1, "helm", "{arguments}");
    }
    setup.repository.write("podfit.yaml", "loadRestrictor: none\napiVersions: [example.test/v1]\n");
    assert_eq!(setup.tools_run(), "helm kustomize");
}

#[test]
fn another_version_or_wrapper_of_a_tool_renders_again() {
    let Some(setup) = Setup::new() else { return };
    setup.run("");
    setup.home.write("version", "newer");
    assert_eq!(setup.tools_run(), "helm kustomize");
    setup.wrap("helm", ": does more");
    assert_eq!(setup.tools_run(), "helm");
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let Some(setup) = Setup::new() else { return };
    setup.run("--no-cache");
    assert!(!setup.home.path("cache").exists());
    setup.run("");
    assert_eq!(setup.renders("--no-cache").1, "helm kustomize");
}

#[test]
fn a_diff_finds_the_base_in_the_cache() {
    let Some(Setup { repository, home }) = Setup::new() else { return };
    let setup = Setup { repository: repository.committed(), home };
    setup.run("");
    setup.repository.write("overlay/web.yaml", WEB.replace("64Mi", "96Mi"));
    let (report, tools) = setup.renders("diff --base HEAD");
    assert!(report.contains("96Mi") && tools == "kustomize", "{tools}: {report}");
}

#[test]
fn the_cache_is_private_and_shows_no_secret() {
    let Some(setup) = Setup::new() else { return };
    setup.run("");
    assert_eq!(setup.entries().len(), 2);
    for entry in WalkDir::new(setup.home.path("cache")).into_iter().map(Result::unwrap) {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap_or_default()).into_owned();
        // The second is the password in Base64.
        for word in [PASSWORD, "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5", "apiVersion"] {
            assert!(!text.contains(word), "{entry:?} holds {word}");
        }
    }
    fs::set_permissions(setup.home.path("cache/renders"), Permissions::from_mode(0o777)).unwrap();
    setup.run("");
    assert_eq!(setup.home.path("cache/renders").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_replaced() {
    let Some(setup) = Setup::new() else { return };
    let first = setup.renders("");
    let damages: [fn(&mut Vec<u8>); 3] = [Vec::clear, |bytes| bytes.truncate(100), |bytes| bytes[100] ^= 1];
    for damage in damages {
        for entry in setup.entries() {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(setup.renders(""), first);
    }
    assert_eq!(setup.tools_run(), "");
}

#[test]
fn a_folder_that_cannot_be_written_is_no_error() {
    let Some(setup) = Setup::new() else { return };
    let expected = setup.renders("--no-cache");
    // This stops root too.
    setup.home.write("cache", "a file");
    assert_eq!(setup.renders(""), expected);
    fs::remove_file(setup.home.path("cache")).unwrap();
    fs::create_dir_all(setup.home.path("cache/renders")).unwrap();
    fs::set_permissions(setup.home.path("cache/renders"), Permissions::from_mode(0o500)).unwrap();
    assert_eq!(setup.renders(""), expected);
}

#[test]
fn runs_at_once_agree() {
    let Some(setup) = Setup::new() else { return };
    let expected = setup.run("--no-cache").to_string();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(setup.run("").to_string(), expected));
        }
    });
    assert_eq!((setup.renders(""), setup.entries().len()), ((expected, String::new()), 2));
}

#[test]
fn a_failure_is_kept_only_if_the_chart_is_at_fault() {
    let Some(setup) = Setup::new() else { return };
    setup.wrap("helm", "[ ! -e full ] || { echo 'Error: no space left on device' >&2; exit 1; }");
    setup.repository.write("full", "");
    assert!(setup.run("").stdout.contains("no space left"));
    fs::remove_file(setup.repository.path("full")).unwrap();
    assert!(!setup.run("").stdout.contains("no space left"));

    setup.repository.write("chart/templates/a.yaml", "{{ required \"give a host\" .Values.host }}");
    let (first, tools) = setup.renders("--format json");
    assert!(first.contains("give a host") && tools == "helm", "{first}");
    assert_eq!(setup.renders("--format json"), (first, String::new()));
}

#[test]
fn a_file_that_is_saved_during_a_render_leaves_no_entry() {
    let Some(setup) = Setup::new() else { return };
    for (tool, file) in [("helm", "chart/templates/web.yaml"), ("kustomize", "overlay/web.yaml")] {
        setup.repository.write(&format!("{tool}.next"), WEB.replace("name: web", "name: edited"));
        setup.wrap(tool, &format!("[ ! -e {tool}.next ] || mv {tool}.next {file}"));
    }
    assert_eq!(setup.run("pods").stdout.matches("edited").count(), 2);
    setup.repository.write("chart/templates/web.yaml", WEB);
    setup.repository.write("overlay/web.yaml", WEB);
    assert_eq!(setup.run("pods").stdout.matches("edited").count(), 0);
}

#[test]
fn a_chart_that_reads_the_clock_is_rendered_each_time() {
    let Some(setup) = Setup::new() else { return };
    setup.repository.write("chart/templates/web.yaml", format!("{WEB}# {{{{ now }}}}\n"));
    setup.run("");
    assert_eq!(setup.tools_run(), "helm");
}

#[test]
fn so_is_one_whose_packed_subchart_reads_it() {
    let Some(setup) = Setup::new() else { return };
    for (action, tools) in [("1", ""), ("now", "helm")] {
        let files = [
            ("inner/Chart.yaml".into(), "{apiVersion: v2, name: inner, version: 1.0.0}".into()),
            ("inner/templates/a.yaml".into(), format!("# {{{{ {action} }}}}\n")),
        ];
        setup.repository.write("chart/charts/inner-1.0.0.tgz", archive(&files));
        setup.run("");
        assert_eq!(setup.tools_run(), tools);
    }
}
