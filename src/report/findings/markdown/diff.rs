//! A diff, short enough to be a comment on a pull request.

use std::io::{self, Write};

use super::text::{name, sentence};
use super::{Document, heading};
use crate::change::Change;
use crate::report::findings::change::rows::{self, WorkloadRow};
use crate::report::findings::{Run, summary};
use crate::words;

/// Where each part must end, in bytes from the start. GitHub refuses a comment of more than 65,536 characters.
const FINDINGS_END: usize = 25 << 10;
const WORKLOADS_END: usize = 45 << 10;
const POOLS_END: usize = 52 << 10;
const NOTES_END: usize = 60 << 10;

pub(super) fn write(out: &mut dyn Write, run: Run<'_>, change: &Change) -> io::Result<()> {
    let notes = summary::notes(run);
    if change.is_empty() && run.outcome.findings.is_empty() && notes.is_empty() {
        return writeln!(out, "**podfit:** {}", sentence(&summary::headline(run)));
    }
    let mut document = Document::new(run);
    document.add_findings("New or worse findings", run, FINDINGS_END);

    let names_bundles = change
        .workloads
        .iter()
        .map(|it| &it.bundle)
        .chain(change.pools.iter().map(|it| &it.bundle))
        .any(Option::is_some);
    let last = |bundles: &[&str]| match bundles {
        _ if !names_bundles => String::new(),
        [] => " plain files |".to_owned(),
        _ => format!(" {} |", name(words::list(bundles))),
    };
    let workload = |WorkloadRow { id, bundles, changes, .. }: &WorkloadRow<'_>| {
        let changes: Vec<_> = changes.iter().map(name).collect();
        format!("| {} | {} |{}", name(id), changes.join("<br>"), last(bundles))
    };
    let workloads: Vec<_> = rows::workloads(change).iter().map(workload).collect();
    document.add(&heading("Workloads", "Workload | Change", names_bundles), &workloads, "more workload", WORKLOADS_END);

    let pools = change.pools.iter().map(|pool| {
        format!(
            "| {} | {} |{}",
            name(&pool.pool),
            rows::pool(pool).join(" | "),
            last(pool.bundle.as_deref().as_slice())
        )
    });
    let title = heading("Pools", "Pool | Nodes | CPU requested | Memory requested", names_bundles);
    document.add(&title, &pools.collect::<Vec<_>>(), "more pool", POOLS_END);
    document.add_notes(&notes, NOTES_END);
    out.write_all(document.0.as_bytes())
}
