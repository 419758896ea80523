//! A job summary: the findings, what each workload becomes, and how full the nodes are.

mod diff;
mod text;

use std::io::{self, Write};

use self::text::{name, sentence};
use super::{Run, prose, summary};
use crate::admission::{AdmittedBundle, AdmittedWorkload};
use crate::lint::Finding;
use crate::manifest::ResourceName::{self, Cpu, Memory, Pods};
use crate::model::Model;
use crate::report::figures::{percent, rounded};
use crate::report::place::Place;
use crate::scheduler::{Cluster, NodeId, Simulation};
use crate::words;

const UNKNOWN: &str = "unknown";

/// Where each part must end, in bytes from the start. GitHub drops a summary of more than 1 MiB whole.
const NOTES_END: usize = 50 << 10;
const FINDINGS_END: usize = 600 << 10;
const WORKLOADS_END: usize = 800 << 10;
const NODES_END: usize = 900 << 10;

pub(super) fn write(out: &mut dyn Write, run: Run<'_>) -> io::Result<()> {
    if let Some(change) = run.change {
        return diff::write(out, run, change);
    }
    let bundles = run.project.bundles();
    let (mut workloads, mut nodes) = (Vec::new(), Vec::new());
    for bundle in &bundles {
        let admitted = AdmittedBundle::admit(bundle);
        let title = name(bundle.name.unwrap_or("plain files"));
        let last = if bundles.len() > 1 { format!(" {title} |") } else { String::new() };
        for workload in admitted.checked() {
            let pods = admitted.wanted(workload).map_or(UNKNOWN.to_owned(), |pods| pods.to_string());
            workloads.push(format!("| {} | {pods} | {} |{last}", name(workload), admission(workload).join(" | ")));
        }
        if admitted.checked().next().is_some()
            && let Some(Simulation { cluster, .. }) = Model::new(&admitted).simulation()
        {
            for node in cluster.node_ids() {
                let used = [Cpu, Memory, Pods].map(|resource| usage(cluster, node, &resource)).join(" | ");
                nodes.push(format!("| {} | {used} |{last}", name(&cluster.node(node).name)));
            }
        }
    }
    let mut document = Document::new(run);
    document.add_notes(&summary::notes(run), NOTES_END);
    document.add_findings("Findings", run, FINDINGS_END);
    let columns = "Workload | Pods | QoS class | Priority | CPU request | Memory request";
    document.add(&heading("Workloads", columns, bundles.len() > 1), &workloads, "more workload", WORKLOADS_END);
    let columns = "Node | CPU requested | Memory requested | Pods";
    document.add(&heading("Nodes", columns, bundles.len() > 1), &nodes, "more node", NODES_END);
    out.write_all(document.0.as_bytes())
}

/// The title and the head of a table, which may have a last column for the bundle.
fn heading(title: &str, columns: &str, names_bundles: bool) -> String {
    let head = format!("{columns} |{}", if names_bundles { " Bundle |" } else { "" });
    format!("### {title}\n\n| {head}\n|{}\n", "---|".repeat(head.matches('|').count()))
}

struct Document(String);

impl Document {
    fn new(run: Run<'_>) -> Self {
        Self(format!("## podfit\n\n{}\n", sentence(&summary::headline(run))))
    }

    fn add_notes(&mut self, notes: &[String], end: usize) {
        let items: Vec<_> = notes.iter().map(|note| format!("- {}", sentence(note))).collect();
        self.add("", &items, "more note", end);
    }

    fn add_findings(&mut self, title: &str, run: Run<'_>, end: usize) {
        let rows: Vec<_> = run.gravest_first().into_iter().map(|finding| finding_row(finding, run)).collect();
        self.add(&heading(title, "Level | Rule | Place | Finding", false), &rows, "more finding", end);
    }

    /// Adds the lines that fit before `end`, and counts the rest. Without lines it adds no heading either.
    fn add(&mut self, heading: &str, lines: &[String], noun: &str, end: usize) {
        if !lines.is_empty() {
            self.0.extend(["\n", heading]);
        }
        for (shown, line) in lines.iter().enumerate() {
            if self.0.len() + line.len() > end {
                let rest = words::count(lines.len() - shown, noun);
                self.0.push_str(&format!("\n{rest} did not fit in this summary.\n"));
                return;
            }
            self.0.extend([line, "\n"]);
        }
    }
}

fn finding_row(finding @ Finding { level, rule, location, message, .. }: &Finding, run: Run<'_>) -> String {
    let place = |location| Place::of(location, &run.project.sources);
    let lines: Vec<_> =
        [message].into_iter().chain(&prose::details(finding, place)).map(|line| sentence(line)).collect();
    format!("| {level} | `{}` | {} | {} |", rule.id, name(place(*location)), lines.join("<br>"))
}

/// The QoS class, the priority, and the requests of one pod for CPU and memory.
fn admission(workload: &AdmittedWorkload<'_>) -> [String; 4] {
    let Some(pod) = workload.admitted() else { return ["refused", "", "", ""].map(String::from) };
    let priority = pod.priority.as_ref().map(|priority| match priority.class() {
        Some(class) => format!("{} ({})", priority.value, name(&class.meta.id.name)),
        None => priority.value.to_string(),
    });
    let request = |name: ResourceName| pod.size.as_ref().map(|size| name.show(size.requests.quantity(&name)));
    [pod.qos().map(|qos| qos.to_string()), priority, request(Cpu), request(Memory)]
        .map(|cell| cell.unwrap_or_else(|| UNKNOWN.to_owned()))
}

/// As "1500m of 4 (37%)".
fn usage(cluster: &Cluster<'_>, node: NodeId, resource: &ResourceName) -> String {
    let used = cluster.requested(node, resource);
    let allocatable = &cluster.node(node).allocatable;
    let share = percent(used, allocatable.count(resource));
    let share = share.map(|percent| format!(" ({percent}%)")).unwrap_or_default();
    format!("{} of {}{share}", rounded(resource, used), resource.show(allocatable.quantity(resource)))
}
