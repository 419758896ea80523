//! Refuses a fix that trades one finding for another, such as a memory limit below the heap.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::Level;
use crate::lint::Finding;
use crate::manifest::Identity;
use crate::project::Project;

/// An object by its file's name, which a revision of the file keeps.
type Home = (String, Identity);

fn home(project: &Project, finding: &Finding) -> Option<Home> {
    Some((project.sources[finding.location.file()].name.clone(), finding.object()?.clone()))
}

#[derive(Default)]
pub(super) struct Judge {
    /// The rules whose fixes are not tried on an object again, until another fix has changed it.
    refused: FxHashMap<Home, Vec<&'static str>>,
}

impl Judge {
    pub fn has_refused(&self, project: &Project, finding: &Finding) -> bool {
        let refused = || self.refused.get(&home(project, finding)?);
        !self.refused.is_empty() && refused().is_some_and(|rules| rules.contains(&finding.rule.id))
    }

    /// Whether the round in which `tried` were fixed left no object worse off.
    pub fn accepts(&mut self, project: &Project, tried: &[&Finding], before: &[Finding], after: &[Finding]) -> bool {
        let key = |finding: &Finding| Some((home(project, finding)?, finding.rule.id, finding.level));
        let known: FxHashSet<_> = before.iter().filter_map(key).collect();
        let fixed: FxHashMap<_, _> =
            tried.iter().filter_map(|&finding| Some((home(project, finding)?, finding))).collect();
        // Mending an error lets other rules see the pod at all, and what they then find was there before.
        let broken: FxHashSet<_> =
            known.iter().filter(|(.., level)| *level == Level::Error).map(|(home, ..)| home).collect();
        let mut is_accepted = true;
        for (home, rule, level) in after.iter().filter_map(key).filter(|new| !known.contains(new)) {
            let Some(cause) = fixed.get(&home).filter(|_| level > Level::Advice && !broken.contains(&home)) else {
                continue;
            };
            if !cause.replaces.contains(&rule) {
                self.refused.entry(home).or_default().push(cause.rule.id);
                is_accepted = false;
            }
        }
        self.refused.retain(|home, _| !is_accepted || !fixed.contains_key(home));
        is_accepted
    }

    /// Those in which a fix is still refused.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.refused.keys().map(|(file, _)| file.as_str())
    }
}
