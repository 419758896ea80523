//! The files of a chart that Helm is sure not to read.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::dependencies::read;

/// Helm heeds only the `.helmignore` at the top of the chart that it loads, and not that of a subchart.
pub(super) struct HelmIgnore {
    file: PathBuf,
    patterns: Gitignore,
}

impl HelmIgnore {
    pub fn of(chart: &Path) -> Self {
        let (file, mut patterns) = (chart.join(".helmignore"), GitignoreBuilder::new(chart));
        // These mean something else in a `.gitignore`, so such a file is left to Helm.
        let text = read(&file).filter(|text| !text.contains('{') && !text.contains("[!")).unwrap_or_default();
        for line in text.lines() {
            // Helm reports a bad pattern.
            let _ = patterns.add_line(None, line.trim());
        }
        Self { file, patterns: patterns.build().unwrap_or_else(|_| Gitignore::empty()) }
    }

    pub fn has(&self, path: &Path, is_folder: bool) -> bool {
        path != self.file && self.patterns.matched(path, is_folder).is_ignore()
    }
}
