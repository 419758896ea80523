//! Applies fixes to the texts of a project, in memory.

mod insert;
mod plan;
mod remove;
mod scalar;
mod site;
mod splice;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::splice::Splices;
use super::{Finding, Safety};
use crate::manifest::Manifest;
use crate::project::{Project, Standing, Unit};
use crate::source::{FileId, Provenance, SourceFile};

/// A fix can bring another to light, and those that overlap wait for the next round.
const ROUNDS: usize = 32;

/// The units that may be edited, by their file.
fn editable(project: &Project) -> FxHashMap<FileId, usize> {
    let is_editable =
        |unit: &Unit| unit.standing == Standing::Checked && project.sources[unit.file].provenance == Provenance::Disk;
    project.units.iter().zip(0..).filter(|(unit, _)| is_editable(unit)).map(|(unit, at)| (unit.file, at)).collect()
}

/// Takes away each fix that would edit rendered output, standard input, a context file or an aliased value.
pub(super) fn withdraw_impossible(project: &Project, findings: &mut [Finding]) {
    let units = editable(project);
    let unit_of = |finding: &Finding| units.get(&finding.fix.as_ref()?.edits.first()?.span().file).copied();
    let has_aliases =
        |finding: &Finding| unit_of(finding).is_some_and(|at| !project.units[at].manifest.aliased.is_empty());
    // It takes a parse to see whether an alias is in the way, which other files are spared.
    let doubtful: Vec<_> = findings.iter().map(|f| f.fix.as_ref().filter(|_| has_aliases(f))).collect();
    let plans = plan::each(&project.sources, &doubtful);
    for (finding, plan) in findings.iter_mut().zip(plans) {
        if unit_of(finding).is_none() || (has_aliases(finding) && plan.is_none()) {
            finding.fix = None;
        }
    }
}

/// A file with its fixes made.
#[derive(Debug)]
pub struct Revision {
    pub before: FileId,
    pub after: FileId,
    pub fixes: usize,
    unit: usize,
    /// What `before` held.
    manifest: Manifest,
}

impl Revision {
    /// Gives the project its old text back.
    pub fn undo(self, project: &mut Project) {
        let unit = &mut project.units[self.unit];
        (unit.file, unit.manifest) = (self.before, self.manifest);
    }
}

#[derive(Debug, Default)]
pub struct Repair {
    /// In order of path.
    pub revisions: Vec<Revision>,
    /// Each file in which fixes were left undone, and why.
    pub refusals: BTreeMap<String, &'static str>,
}

impl Repair {
    /// Fixes what `check` finds, up to `safety`, until nothing is left to fix. The project then has the new texts.
    pub fn run(project: &mut Project, safety: Safety, check: impl Fn(&Project) -> Vec<Finding>) -> Self {
        let (mut revisions, mut refusals) = (BTreeMap::<usize, Revision>::new(), BTreeMap::new());
        for _ in 0..ROUNDS {
            let mut has_changed = false;
            for (unit, splices) in choose(project, &check(project), safety) {
                match revise(project, unit, splices) {
                    Ok(new) => {
                        let (after, fixes) = (new.after, new.fixes);
                        let known = revisions.entry(unit).or_insert(Revision { fixes: 0, ..new });
                        (known.after, known.fixes, has_changed) = (after, known.fixes + fixes, true);
                    }
                    Err(reason) => {
                        refusals.insert(project.sources[project.units[unit].file].name.clone(), reason);
                    }
                }
            }
            if !has_changed {
                break;
            }
            project.relink();
        }
        Self { revisions: revisions.into_values().collect(), refusals }
    }
}

/// For each unit, the fixes that can be made together.
fn choose(project: &Project, findings: &[Finding], safety: Safety) -> BTreeMap<usize, Splices> {
    let units = editable(project);
    let fixes: Vec<_> = findings.iter().map(|f| f.fix.as_ref().filter(|fix| fix.safety <= safety)).collect();
    let mut chosen: BTreeMap<usize, Splices> = BTreeMap::new();
    for (file, splices) in plan::each(&project.sources, &fixes).into_iter().flatten() {
        if let Some(&unit) = units.get(&file) {
            chosen.entry(unit).or_default().admit(splices);
        }
    }
    chosen
}

fn revise(project: &mut Project, index: usize, splices: Splices) -> Result<Revision, &'static str> {
    const BROKEN: &str = "the result would not parse";
    let before = project.units[index].file;
    let old = &project.sources[before];
    let text = splices.apply(&old.text).ok_or(BROKEN)?;
    let bytes = old.encoding.encode(&text).ok_or("it is not valid UTF-8 or UTF-16, so saving it would lose bytes")?;
    let after = project.sources.add(SourceFile::new(old.path.clone(), old.name.clone(), bytes, Provenance::Disk));
    let mut manifest = project.decode(after);
    if !is_as_sound(&manifest, &project.decode(before)) {
        return Err(BROKEN);
    }
    let unit = &mut project.units[index];
    // The errors of a file that was taken for a template stay excused.
    manifest.errors.truncate(unit.manifest.errors.len());
    unit.file = after;
    let manifest = std::mem::replace(&mut unit.manifest, manifest);
    Ok(Revision { before, after, fixes: splices.fixes, unit: index, manifest })
}

fn is_as_sound(new: &Manifest, old: &Manifest) -> bool {
    let dropped = |manifest: &Manifest| manifest.objects.iter().map(|object| object.meta.dropped.len()).sum::<usize>();
    new.objects.len() == old.objects.len() && new.errors.len() <= old.errors.len() && dropped(new) <= dropped(old)
}
