//! What a run reports.

use rustc_hash::FxHashMap;

use super::{Baseline, Coverage, Finding, Safety, Survey, repair};
use crate::config::Level;
use crate::project::{Blame, Project};
use crate::words::count;

#[derive(Debug)]
pub struct Outcome {
    /// In order of path and position.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// Sentences for the summary, on findings that are not shown or can be fixed.
    pub remarks: Vec<String>,
}

impl Survey {
    /// Leaves out what `baseline` accepts.
    pub fn outcome(self, project: &Project, baseline: Option<&Baseline>) -> Outcome {
        let Self { mut batches, rules, coverage, mut remarks } = self;
        if let Some(baseline) = baseline {
            let sifted = baseline.sift(project, &mut batches, &rules);
            let (accepted, name) = (merge(project, sifted.accepted).len(), &baseline.name);
            remarks.extend(tally("Baselined", accepted, &format!("accepted in {name}")));
            remarks.extend(tally("Gone", sifted.stale, &format!("still in {name}; `--write-baseline` updates it")));
        }
        let mut findings = merge(project, batches);
        repair::withdraw_impossible(project, &mut findings);
        for (safety, flag) in [(Safety::Safe, "--fix"), (Safety::Unsafe, "--unsafe-fixes")] {
            let fixes = findings.iter().filter_map(|finding| finding.fix.as_ref()).filter(|fix| fix.safety == safety);
            remarks.extend(tally("Fixable", fixes.count(), &format!("with `{flag}`; add `--diff` to preview")));
        }
        Outcome { findings, coverage, remarks }
    }
}

fn tally(what: &str, findings: usize, detail: &str) -> Option<String> {
    (findings > 0).then(|| format!("{what} ({}): {detail}.", count(findings, "finding")))
}

/// A finding that several bundles share is reported once, though they may name its object differently.
fn merge(project: &Project, batches: Vec<Vec<Finding>>) -> Vec<Finding> {
    let may_repeat = batches.iter().filter(|batch| !batch.is_empty()).count() > 1;
    let (mut blame, mut first_batch, mut findings) = (Blame::new(project), FxHashMap::default(), Vec::new());
    for (index, batch) in batches.into_iter().enumerate() {
        findings.extend(batch.into_iter().filter(|finding| {
            let object = finding.about.as_ref().filter(|_| may_repeat).map(|about| blame.locate(about.span));
            // Each overlay may break the same line in its own way, and every error has to be mended.
            let detail = finding.object().filter(|_| may_repeat && finding.level == Level::Error);
            let detail = detail.map(|id| finding.message.replace(&id.to_string(), ""));
            let key = (finding.rule.id, finding.level, finding.location, object, detail);
            *first_batch.entry(key).or_insert(index) == index
        }));
    }
    let place =
        |finding: &Finding| (&project.sources[finding.location.file()].name, finding.location.span().map(|s| s.start));
    findings.sort_by(|a, b| (place(a), a.rule.id, &a.message).cmp(&(place(b), b.rule.id, &b.message)));
    findings.dedup_by(|a, b| (a.location, a.rule.id, &a.message) == (b.location, b.rule.id, &b.message));
    findings
}
