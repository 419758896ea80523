//! The last lines of a report: what was checked, and what could not be.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::{Run, change};
use crate::config::Level;
use crate::report::{Style, not_checked};
use crate::words::{count, list, quoted_list};

pub(super) fn write(out: &mut dyn Write, run: Run<'_>, style: Style) -> io::Result<()> {
    let headline = match run.outcome.findings.iter().map(|finding| finding.level).max() {
        Some(level) => style.level(level, headline(run)),
        None => style.good(headline(run)),
    };
    writeln!(out, "{}", style.wrap(0, headline))?;
    notes(run).iter().try_for_each(|note| writeln!(out, "{}", style.wrap(4, format!("  {}", style.faint(note)))))
}

/// The sentences under the headline. What was not checked comes first.
pub(super) fn notes(run: Run<'_>) -> Vec<String> {
    if let Some(change) = run.change {
        return change::summary::notes(run, change);
    }
    let mut notes = gaps(run);
    let lowered = run.outcome.coverage.lowered;
    if lowered > 0 {
        let findings = count(lowered, "finding");
        notes.push(format!(
            "Lowered to advice ({findings}): in examples and tests; `samples:` in podfit.yaml says which these are."
        ));
    }
    notes.extend(run.outcome.remarks.iter().cloned());
    notes
}

/// As in "2 errors and 1 warning in 5 workloads (3 files, 4 nodes from nodes.yaml)."
pub(super) fn headline(run: Run<'_>) -> String {
    let coverage = &run.outcome.coverage;
    let tally = |(level, noun)| Some(run.count(level)).filter(|&found| found > 0).map(|found| count(found, noun));
    let levels = [(Level::Error, "error"), (Level::Warning, "warning"), (Level::Advice, "suggestion")];
    let found = list(levels.into_iter().filter_map(tally));
    if let Some(change) = run.change {
        return change::summary::headline(run, change, &found);
    }
    let nodes = match coverage.nodes {
        Some(nodes) => {
            let nodes = if nodes == 0 { "pools that start empty".to_owned() } else { count(nodes, "node") };
            let files = &coverage.node_files;
            format!(", {nodes} from {}", if files.len() > 2 { count(files.len(), "file") } else { list(files) })
        }
        None => String::new(),
    };
    let (workloads, files) = (count(coverage.workloads, "workload"), count(coverage.files, "file"));
    format!("{} in {workloads} ({files}{nodes}).", if found.is_empty() { "No findings" } else { &found })
}

/// A sentence for each thing that was not judged.
pub(super) fn gaps(run: Run<'_>) -> Vec<String> {
    let coverage = &run.outcome.coverage;

    let mut gaps = run.change.map(change::summary::gaps).unwrap_or_default();
    gaps.extend(not_checked::sentences(run.project));
    gaps.extend(run.project.notes.iter().map(|note| format!("Note: {note}.")));
    if !coverage.partial.is_empty() {
        let (objects, files) = (count(coverage.partial.len(), "object"), list(BTreeSet::from_iter(&coverage.partial)));
        gaps.push(format!("Not checked ({objects} in {files}): incomplete, as a patch is."));
    }
    if coverage.workloads == 0 && gaps.is_empty() && !coverage.unknown_kinds.is_empty() {
        let kinds = list(&coverage.unknown_kinds);
        gaps.push(format!("Unknown kinds ({kinds}): if an operator makes pods for one, list it under `workloads:`."));
    }
    gaps.extend(workload_gaps(run));
    let policies = run.project.config.settings.policies.iter().enumerate();
    let idle =
        quoted_list(policies.filter(|(index, _)| !coverage.policies_in_force.contains(index)).map(|(_, it)| &it.name));
    if !idle.is_empty() {
        gaps.push(format!("Policies that match no workload of this run: {idle}."));
    }
    if coverage.has_alternatives {
        gaps.push(
            "Some workloads are defined twice, and only the first counts towards fit; `clusters:` tells them apart."
                .into(),
        );
    }
    gaps
}

/// A sentence for each reason why some workloads were not judged in full.
fn workload_gaps(run: Run<'_>) -> Vec<String> {
    let (coverage, mut gaps) = (&run.outcome.coverage, Vec::new());
    let mut add = |workloads: usize, what: &str, why: &str| {
        if workloads > 0 {
            gaps.push(format!("{what} ({}): {why}.", count(workloads, "workload")));
        }
    };
    add(coverage.without_inventory.len(), "Fit not checked", "there is no inventory; see `podfit init`");
    add(
        coverage.unknown_priority.len(),
        "Priority unknown",
        "the class is not in the input, or its definitions differ",
    );
    add(coverage.unresolved.len(), "Partly checked", "a value is a placeholder, or its definitions differ");
    add(
        coverage.not_placed.len(),
        "Placement not checked",
        "another scheduler, a gate, too many pods, or a NodePool near its limits",
    );
    add(
        coverage.with_uncounted_devices.len(),
        "Devices not counted",
        "a DeviceClass supplies them, so any node is taken to have enough",
    );
    add(
        coverage.unknown_volumes.len(),
        "Volumes not judged",
        "a claim, its class or its volume is not in the input, or its place is unknown; `podfit pods --why` says which",
    );
    add(
        coverage.only_pods.len(),
        "Rollouts, replicas and node loss not checked",
        "the snapshot has only their pods; add their kinds, such as `deployments`, to `kubectl get`",
    );
    gaps
}
