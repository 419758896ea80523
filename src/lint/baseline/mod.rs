//! Findings that a project has accepted, so that only new ones are reported.

mod entry;
mod format;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::entry::Entry;
use super::{Finding, Nodes, Rule, Survey};
use crate::project::{Blame, Project};
use crate::source::{Sources, paths};

/// How many findings there are of each description.
type Counts = BTreeMap<Entry, usize>;

#[derive(Debug)]
pub struct Baseline {
    /// Its file, as shown.
    pub name: String,
    /// The folder from which its entries name files.
    root: PathBuf,
    entries: Counts,
}

/// What a baseline took out of a run.
pub(super) struct Sifted {
    pub accepted: Vec<Vec<Finding>>,
    /// How many of its findings were looked for, and are gone.
    pub stale: usize,
}

impl Baseline {
    fn empty(sources: &Sources, path: &Path) -> Self {
        // One that is kept outside the repository must hold for any checkout of it.
        let is_outside = sources.repository.join(".git").exists() && !path.starts_with(&sources.repository);
        let root = path.parent().filter(|_| !is_outside).unwrap_or(&sources.repository).to_owned();
        Self { name: paths::relative(&sources.cwd, path), root, entries: Counts::new() }
    }

    /// One that accepts all of `survey`, to be kept at the absolute `path`.
    pub fn of(project: &Project, survey: &Survey, path: &Path) -> Self {
        let mut baseline = Self::empty(&project.sources, path);
        for batch in &survey.batches {
            let mut counts = Counts::new();
            for entry in Entry::of_each(&project.sources, &baseline.root, batch) {
                *counts.entry(entry).or_default() += 1;
            }
            // Bundles share their files, and each is compared with the baseline on its own.
            for (entry, count) in counts {
                let most = baseline.entries.entry(entry).or_default();
                *most = count.max(*most);
            }
        }
        baseline
    }

    /// Takes the findings that it accepts out of `batches`.
    pub(super) fn sift(&self, project: &Project, batches: &mut [Vec<Finding>], rules: &[&Rule]) -> Sifted {
        let mut most_used: BTreeMap<&Entry, usize> = BTreeMap::new();
        let mut accepted = Vec::new();
        for batch in batches {
            let (verdicts, used) = self.compare(&Entry::of_each(&project.sources, &self.root, batch));
            let mut verdicts = verdicts.into_iter();
            accepted.push(batch.extract_if(.., |_| verdicts.next() == Some(true)).collect());
            for (entry, count) in used {
                let most = most_used.entry(entry).or_default();
                *most = count.max(*most);
            }
        }
        let left = self.entries.iter().map(|(entry, count)| (entry, count - most_used.get(entry).unwrap_or(&0)));
        Sifted { accepted, stale: self.count_stale(project, rules, left.filter(|&(_, left)| left > 0).collect()) }
    }

    /// Whether each finding is accepted, and how many each entry has accepted.
    fn compare(&self, found: &[Entry]) -> (Vec<bool>, BTreeMap<&Entry, usize>) {
        let mut used = BTreeMap::new();
        let mut take = |(entry, &count)| {
            let used = used.entry(entry).or_insert(0);
            let is_free = *used < count;
            *used += usize::from(is_free);
            is_free
        };
        // What is unchanged goes first, so that a lesser finding cannot take its entry.
        let mut verdicts: Vec<_> =
            found.iter().map(|found| self.entries.get_key_value(found).is_some_and(&mut take)).collect();
        for (found, verdict) in found.iter().zip(&mut verdicts).filter(|(_, verdict)| !**verdict) {
            let alike = self.entries.range(found.least_alike()..).take_while(|(entry, _)| entry.is_like(found));
            *verdict = alike.filter(|(entry, _)| entry.accepts(found)).any(&mut take);
        }
        (verdicts, used)
    }

    /// An entry is not stale merely because this run left out its file or its rule.
    fn count_stale(&self, project: &Project, rules: &[&Rule], left: Vec<(&Entry, usize)>) -> usize {
        if left.is_empty() {
            return 0;
        }
        let mut blame = Blame::new(project);
        let sources = project.checked_objects().map(|object| blame.locate(object.meta.span).file());
        let files: FxHashSet<_> = sources.chain(project.checked_units().map(|unit| unit.file)).collect();
        let checked: FxHashSet<_> =
            files.into_iter().map(|file| entry::file_name(&project.sources[file], &self.root)).collect();
        let has_nodes = project.bundles().iter().all(|bundle| !bundle.inventory.is_empty());
        let is_stale = |entry: &Entry| {
            let ran = rules.iter().any(|rule| rule.id == entry.rule && (has_nodes || rule.nodes == Nodes::Unused));
            ran && (checked.contains(&entry.file) || !self.root.join(&entry.file).exists())
        };
        left.into_iter().filter(|(entry, _)| is_stale(entry)).fold(0, |sum, (_, count)| count.saturating_add(sum))
    }
}
