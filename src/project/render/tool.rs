//! Finds and runs the user's Helm and Kustomize.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fmt, thread};

use wait_timeout::ChildExt;

use crate::{limits, words};

/// How much of a tool's standard error is kept, and how many characters of that are shown.
const COMPLAINT_BYTES: u64 = 1 << 20;
const COMPLAINT_SHOWN: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Helm,
    Kustomize,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl Tool {
    pub(super) fn find(self) -> Option<Program> {
        let commands: &[_] = match self {
            Self::Helm => &[("helm", "template")],
            Self::Kustomize => &[("kustomize", "build"), ("kubectl", "kustomize")],
        };
        commands.iter().find_map(|&(name, verb)| Some(Program { path: on_path(name)?, verb }))
    }

    pub(super) fn absence(self) -> &'static str {
        match self {
            Self::Helm => "`helm` is not on PATH",
            Self::Kustomize => "neither `kustomize` nor `kubectl` is on PATH",
        }
    }

    pub(super) fn renders(self) -> &'static str {
        match self {
            Self::Helm => "chart",
            Self::Kustomize => "kustomization",
        }
    }
}

/// Relative entries are passed over: they would run a file of the repository that is being checked.
fn on_path(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))).find(|path| is_program(path))
}

fn is_program(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

pub(super) struct Program {
    path: PathBuf,
    verb: &'static str,
}

impl Program {
    /// What the tool printed, or why it failed.
    pub fn run(&self, arguments: &[OsString], cwd: &Path, limit: Duration) -> Result<Vec<u8>, String> {
        let mut command = Command::new(&self.path);
        command.arg(self.verb).args(arguments).current_dir(cwd);
        // A folder does not load as a kubeconfig, so a wrapper that asks the cluster for its version finds none.
        command.env("KUBECONFIG", cwd).env("HELM_NO_PLUGINS", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command.env_remove("HELM_DEBUG").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| format!("cannot run {}: {error}", self.path.display()))?;
        let result = finish(&mut child, cwd, limit);
        if result.is_err() {
            let _ = child.kill().and_then(|()| child.wait());
        }
        result
    }
}

fn finish(child: &mut Child, cwd: &Path, limit: Duration) -> Result<Vec<u8>, String> {
    let start = Instant::now();
    let left = || limit.saturating_sub(start.elapsed());
    let too_slow = || format!("it was stopped after {}", words::count(limit.as_secs(), "second"));
    let stdout = collect(child.stdout.take(), limits::FILE_BYTES + 1);
    let stderr = collect(child.stderr.take(), COMPLAINT_BYTES);
    let output = stdout.recv_timeout(left()).map_err(|_| too_slow())?;
    if output.len() as u64 > limits::FILE_BYTES {
        return Err(format!("its output passes podfit's limit of {} MiB", limits::FILE_BYTES >> 20));
    }
    let status = child.wait_timeout(left()).map_err(|error| error.to_string())?.ok_or_else(too_slow)?;
    if status.success() {
        return Ok(output);
    }
    let said = complaint(&String::from_utf8_lossy(&stderr.recv_timeout(left()).unwrap_or_default()), cwd);
    Err(if said.is_empty() { format!("it ended with {status}") } else { said })
}

/// Sends the first `limit` bytes. Nothing waits for the thread, since a child of the tool may hold the pipe open.
fn collect(pipe: Option<impl Read + Send + 'static>, limit: u64) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        let (mut pipe, mut bytes) = (pipe?, Vec::new());
        pipe.by_ref().take(limit).read_to_end(&mut bytes).ok()?;
        sender.send(bytes).ok()?;
        io::copy(&mut pipe, &mut io::sink()).ok()
    });
    receiver
}

/// The error on one line, without the warnings before it and without this machine's paths.
fn complaint(stderr: &str, cwd: &Path) -> String {
    let lines: Vec<_> = stderr.lines().filter(|line| !line.starts_with("Use --debug")).collect();
    let error = lines.iter().position(|line| line.starts_with("Error: ") || line.starts_with("error: "));
    let words = lines[error.unwrap_or(0)..].iter().flat_map(|line| line.split_whitespace());
    let mut text = words.skip(error.map_or(0, |_| 1)).collect::<Vec<_>>().join(" ");
    // Kustomize tells its whole way down through the bases, and only the last step matters.
    text.drain(..text.rfind("recursed accumulation of path").unwrap_or(0));
    if cwd.parent().is_some() {
        let cwd = cwd.to_string_lossy();
        text = text.replace(&format!("{cwd}{MAIN_SEPARATOR}"), "").replace(&format!("'{cwd}'"), "'.'");
    }
    let characters: Vec<_> = text.chars().collect();
    if characters.len() <= COMPLAINT_SHOWN {
        return text;
    }
    // Both tools put the cause last.
    let (head, tail) = (COMPLAINT_SHOWN / 3, characters.len() - COMPLAINT_SHOWN * 2 / 3);
    characters[..head].iter().chain(&['…']).chain(&characters[tail..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_is_the_error_alone() {
        let stderr =
            "# Warning: old field\nError: open /repo/a.yaml:\n  no such file\n\nUse --debug flag to see more\n";
        assert_eq!(complaint(stderr, Path::new("/repo")), "open a.yaml: no such file");
    }

    #[test]
    fn a_long_complaint_keeps_its_cause() {
        let shown = complaint(&format!("Error: {}the cause", "context: ".repeat(500)), Path::new("/repo"));
        assert!(shown.ends_with("the cause") && shown.chars().count() == COMPLAINT_SHOWN + 1);
    }
}
