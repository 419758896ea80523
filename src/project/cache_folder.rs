//! Where podfit keeps its downloads and renders.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::source::paths;

/// It need not exist yet. None for a user without a home.
pub(super) fn of_user(cwd: &Path) -> Option<PathBuf> {
    let folder = match std::env::var_os("PODFIT_CACHE_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => paths::absolute(cwd, Path::new(&folder)),
        None => etcetera::choose_base_strategy().ok()?.cache_dir().join("podfit"),
    };
    // The paths of its files are compared with others whose links have been followed.
    folder.ancestors().find_map(|above| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?)))
}
