//! Runs podfit in a scratch folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fmt, fs};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// Compares text with `snapshots/NAME.snap`.
macro_rules! snapshot {
    ($name:expr, $text:expr) => {
        insta::with_settings!(
            {snapshot_path => $crate::support::repository().join("snapshots"), prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!($name.to_string(), $text.to_string()) }
        )
    };
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// For a property test that tries the same cases in each run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{self}"))
    }

    /// The rule of each finding of a JSON report.
    pub fn rules(&self) -> Vec<String> {
        array(&self.json()["findings"]).iter().map(|finding| text(&finding["rule"]).to_owned()).collect()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit code {}\n{}", self.code, self.stdout)?;
        if self.stderr.is_empty() { Ok(()) } else { write!(f, "--- standard error\n{}", self.stderr) }
    }
}

pub fn array(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not an array: {value}"))
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}"))
}

/// Each row of a JSON array as an array of the values at `pointers`, which are apart by spaces.
pub fn columns(rows: &Value, pointers: &str) -> Value {
    let at =
        |row: &Value, path| row.pointer(&format!("/{path}")).unwrap_or_else(|| panic!("no {path} in {row}")).clone();
    array(rows).iter().map(|row| pointers.split(' ').map(|path| at(row, path)).collect::<Value>()).collect()
}

/// The binary, set to run in `folder` and untouched by the caller's environment.
pub fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_podfit"));
    command.current_dir(folder).env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE").env_remove("GITHUB_WORKSPACE");
    command.env_remove("COLUMNS");
    command.env("PODFIT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

pub fn finish(command: &mut Command, stdin: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // podfit may exit without reading it.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let read = |bytes| String::from_utf8(bytes).unwrap();
    let (stdout, stderr) = (read(output.stdout), read(output.stderr));
    Output { code: output.status.code().unwrap_or_else(|| panic!("killed by a signal:\n{stderr}")), stdout, stderr }
}

/// `arguments` are split at spaces.
pub fn podfit(folder: &Path, arguments: &str) -> Output {
    finish(command(folder).args(arguments.split_whitespace()), b"")
}

/// As on a terminal of that many columns.
pub fn podfit_within(folder: &Path, arguments: &str, columns: usize) -> Output {
    finish(command(folder).env("COLUMNS", columns.to_string()).args(arguments.split_whitespace()), b"")
}

/// A folder that is removed when the test ends.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    /// What git printed. It reads no config of the caller's. `arguments` are split at spaces.
    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.root()).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        // The same files always give the same commit.
        git.env("GIT_AUTHOR_DATE", "2026-01-01T00:00:00Z").env("GIT_COMMITTER_DATE", "2026-01-01T00:00:00Z");
        let output = finish(git.args(arguments.split_whitespace()), b"");
        assert_eq!(output.code, 0, "git {arguments}: {output}");
        output.stdout
    }

    /// Commits all its files, in a repository that it starts on the branch `main` if there is none.
    pub fn committed(self) -> Self {
        self.git("init --quiet --initial-branch=main");
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message=test");
        self
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Output {
        podfit(self.root(), arguments)
    }
}
