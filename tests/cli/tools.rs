//! Leaves out the tests that need a tool which is not installed.

use std::io::Write;
use std::path::PathBuf;
use std::{env, io, thread};

pub fn path_of(tool: &str) -> Option<PathBuf> {
    let name = format!("{tool}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// Says so if the tool is missing, or fails if `PODFIT_REQUIRE_TOOLS` is set.
pub fn lacks(tool: &str) -> bool {
    let is_missing = path_of(tool).is_none();
    if is_missing {
        assert!(env::var_os("PODFIT_REQUIRE_TOOLS").is_none(), "`{tool}` is not on PATH");
        // The test harness would swallow `eprintln!`.
        let test = thread::current();
        let _ = writeln!(io::stderr(), "left out, as `{tool}` is not on PATH: {}", test.name().unwrap_or("a test"));
    }
    is_missing
}

pub fn lacks_renderers() -> bool {
    lacks("kustomize") || lacks("helm")
}
