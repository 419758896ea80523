//! Runs another program, within a time limit, and leaves nothing of it behind.

use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};
use wait_timeout::ChildExt;

use crate::interrupt::{self, Deferral};
use crate::{limits, words};

/// How much of a tool's standard error is kept, and how many characters of that are shown.
const COMPLAINT_BYTES: u64 = 1 << 20;
const COMPLAINT_SHOWN: usize = 600;

/// How long a signal may go unnoticed while a tool runs.
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, thiserror::Error)]
pub enum Cause {
    #[error("it was stopped after {}", words::count(.0.as_secs(), "second"))]
    Timeout(Duration),
    #[error("its output passes podfit's limit of {} MiB", limits::FILE_BYTES >> 20)]
    TooMuchOutput,
    #[error("what it printed holds no Kubernetes object")]
    NoObjects,
    /// In the words of the tool, or of the system.
    #[error("{0}")]
    Complaint(String),
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        Self::Complaint(error.to_string())
    }
}

/// Where a tool runs, and for how long at most.
pub struct Run<'a> {
    pub cwd: &'a Path,
    pub limit: Duration,
}

impl Run<'_> {
    /// What the command printed. In a complaint, the first of each of `copies` is replaced by the second.
    pub fn output(&self, command: &mut Command, copies: &[(String, String)]) -> Result<Vec<u8>, Cause> {
        self.output_for(Stdio::null(), command, copies)
    }

    /// As [`output`](Self::output), for a command that reads `input`.
    pub fn output_for(
        &self,
        input: Stdio,
        command: &mut Command,
        copies: &[(String, String)],
    ) -> Result<Vec<u8>, Cause> {
        command.current_dir(self.cwd).stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.finish(&mut ProcessGroup::spawn(command)?.leader, copies)
    }

    fn finish(&self, child: &mut Child, copies: &[(String, String)]) -> Result<Vec<u8>, Cause> {
        let start = Instant::now();
        let stdout = collect(child.stdout.take(), limits::FILE_BYTES + 1);
        let stderr = collect(child.stderr.take(), COMPLAINT_BYTES);
        let output = self.wait(start, || receive(&stdout))?;
        if output.len() as u64 > limits::FILE_BYTES {
            return Err(Cause::TooMuchOutput);
        }
        let status = self.wait(start, || child.wait_timeout(POLL))?;
        if status.success() {
            return Ok(output);
        }
        let said = self.wait(start, || receive(&stderr)).unwrap_or_default();
        let said = String::from_utf8_lossy(&said).into_owned();
        let said = complaint(&copies.iter().fold(said, |said, (copy, name)| said.replace(copy, name)), self.cwd);
        Err(Cause::Complaint(if said.is_empty() { format!("it ended with {status}") } else { said }))
    }

    /// Polls until there is an answer, the time is up, or a signal has come.
    fn wait<T>(&self, start: Instant, mut poll: impl FnMut() -> io::Result<Option<T>>) -> Result<T, Cause> {
        loop {
            interrupt::check()?;
            if let Some(answer) = poll()? {
                return Ok(answer);
            }
            if start.elapsed() >= self.limit {
                return Err(Cause::Timeout(self.limit));
            }
        }
    }
}

/// A folder for a tool's input. It is removed when it is dropped, and a signal waits for that.
pub struct ScratchFolder {
    folder: tempfile::TempDir,
    _deferral: Deferral,
}

impl ScratchFolder {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let _deferral = interrupt::defer()?;
        Ok(Self { folder: tempfile::Builder::new().prefix("podfit-").tempdir_in(parent)?, _deferral })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A tool and all that it starts. They are killed when this is dropped, and a signal waits for that.
struct ProcessGroup {
    leader: Child,
    _deferral: Deferral,
}

impl ProcessGroup {
    fn spawn(command: &mut Command) -> io::Result<Self> {
        let _deferral = interrupt::defer()?;
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        Ok(Self { leader: command.spawn()?, _deferral })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
        let _ = self.leader.kill().and_then(|()| self.leader.wait());
    }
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

fn receive(collected: &Receiver<Vec<u8>>) -> io::Result<Option<Vec<u8>>> {
    match collected.recv_timeout(POLL) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(RecvTimeoutError::Timeout) => Ok(None),
        Err(RecvTimeoutError::Disconnected) => Err(io::Error::other("its output could not be read")),
    }
}

/// The error on one line, without the warnings before it and without this machine's paths.
fn complaint(stderr: &str, cwd: &Path) -> String {
    let lines: Vec<_> = stderr.lines().filter(|line| !line.starts_with("Use --debug")).collect();
    let error = lines.iter().position(|line| line.starts_with("Error: ") || line.starts_with("error: "));
    let words = lines[error.unwrap_or(0)..].iter().flat_map(|line| line.split_whitespace());
    let mut text = words.skip(error.map_or(0, |_| 1)).collect::<Vec<_>>().join(" ");
    // Kustomize tells its whole way down through the bases, and only the last step matters.
    text.drain(..text.rfind("recursed accumulation of path").unwrap_or(0));
    // It also prints the address of a generator, which differs from run to run.
    if let Some((before, rest)) = text.split_once(" &{0x")
        && let Some((_, after)) = rest.split_once(" <nil>}")
    {
        text = [before, after].concat();
    }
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
    fn a_complaint_is_the_same_in_each_run() {
        let stderr = "Error: merging from generator &{0xc000238dd0 <nil>}: id does not exist";
        assert_eq!(complaint(stderr, Path::new("/repo")), "merging from generator: id does not exist");
    }

    #[test]
    fn a_long_complaint_keeps_its_cause() {
        let shown = complaint(&format!("Error: {}the cause", "context: ".repeat(500)), Path::new("/repo"));
        assert!(shown.ends_with("the cause") && shown.chars().count() == COMPLAINT_SHOWN + 1);
    }
}
