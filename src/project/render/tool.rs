//! Finds the user's Helm and Kustomize, and keeps them offline.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fmt};

use super::process::{Cause, Run, ScratchFolder};
use crate::project::{Reason, Target};

/// How much of an executable is read to tell it from another. It covers a wrapper script.
const HEAD_BYTES: u64 = 64 << 10;
const VERSION_LIMIT: Duration = Duration::from_secs(10);

struct Executable {
    name: &'static str,
    render: &'static str,
    version: &'static [&'static str],
}

const HELM: Executable = Executable { name: "helm", render: "template", version: &["version"] };
const KUSTOMIZE: Executable = Executable { name: "kustomize", render: "build", version: &["version"] };
const KUBECTL: Executable = Executable { name: "kubectl", render: "kustomize", version: &["version", "--client"] };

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
    pub(super) fn find(self, cwd: &Path, limit: Duration) -> Option<Program> {
        let executables: &[_] = match self {
            Self::Helm => &[HELM],
            Self::Kustomize => &[KUSTOMIZE, KUBECTL],
        };
        let (executable, path) = executables.iter().find_map(|it| Some((it, find_program(it.name)?)))?;
        Some(Program { tool: self, executable, path, cwd: cwd.to_owned(), limit, identity: OnceLock::new() })
    }

    pub fn absence(self) -> &'static str {
        match self {
            Self::Helm => "`helm` is not on PATH",
            Self::Kustomize => "neither `kustomize` nor `kubectl` is on PATH",
        }
    }
}

/// Relative entries of PATH are passed over: they would run a file of the repository that is being checked.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let folders =
        env::join_paths(env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute())).ok()?;
    which::which_in_global(name, Some(folders)).ok()?.find(|path| path.is_absolute())
}

/// A tool ran on a target, and failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{tool} cannot render `{}`: {cause}", target.title())]
pub struct RenderError {
    pub tool: Tool,
    pub target: Box<Target>,
    pub cause: Cause,
}

pub(super) struct Program {
    tool: Tool,
    executable: &'static Executable,
    path: PathBuf,
    cwd: PathBuf,
    limit: Duration,
    identity: OnceLock<Option<Vec<u8>>>,
}

impl Program {
    pub fn failure(&self, target: &Target, cause: Cause) -> Reason {
        Reason::RenderFailed(RenderError { tool: self.tool, target: Box::new(target.clone()), cause })
    }

    pub fn scratch_folder(&self) -> io::Result<ScratchFolder> {
        ScratchFolder::new_in(&env::temp_dir())
    }

    /// What the tool printed. `copies` pairs each temporary path with the name that the user knows it by.
    pub fn run(
        &self,
        arguments: impl Iterator<Item = OsString>,
        copies: &[(String, String)],
    ) -> Result<Vec<u8>, Cause> {
        let run = Run { cwd: &self.cwd, limit: self.limit };
        run.output(self.command().arg(self.executable.render).args(arguments), copies)
    }

    /// What tells it from a program that might render otherwise. None if it does not say its version.
    pub fn identity(&self) -> Option<&[u8]> {
        let ask = || {
            // The file alone would not do: a version manager's shim stays the same when the tool changes.
            let run = Run { cwd: &self.cwd, limit: self.limit.min(VERSION_LIMIT) };
            let mut identity = run.output(self.command().args(self.executable.version), &[]).ok()?;
            File::open(&self.path).ok()?.take(HEAD_BYTES).read_to_end(&mut identity).ok()?;
            let prefix = format!("{}_", self.tool).to_uppercase();
            let settings = env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
            identity.extend(format!("{:?}", BTreeMap::from_iter(settings)).bytes());
            Some(identity)
        };
        self.identity.get_or_init(ask).as_deref()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        // A folder does not load as a kubeconfig, so a wrapper that asks the cluster for its version finds none.
        command.env("KUBECONFIG", &self.cwd).env("HELM_NO_PLUGINS", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command.env_remove("HELM_DEBUG");
        command
    }
}
