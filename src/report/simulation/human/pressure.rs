//! The kubelet's order of eviction.

use crate::disruption::{EvictionTier, Pressure, RankedPod};
use crate::manifest::ResourceName;
use crate::report::figures::{or_unknown, rounded};
use crate::report::page::{Page, Table, Tone};
use crate::words;

/// A full node, at the kubelet's default.
const PODS_SHOWN: usize = 110;
/// In percent.
const NEAR_LIMIT: i128 = 90;

pub fn draw(page: &mut Page<'_>, Pressure { node, resource, is_measured, residents }: &Pressure<'_>) {
    page.heading(format!("Eviction order when {node} runs short of {resource}"));
    if residents.is_empty() {
        page.line(1, Tone::Plain, "No pod runs there.");
        return;
    }
    let mut table = Table::new([
        "TURN",
        "POD",
        "TIER",
        "PRIORITY",
        "REQUEST",
        "USES",
        "OVER BY",
        "OF LIMIT",
        "QOS",
        "OOM_SCORE_ADJ",
    ])
    .optional(&["OOM_SCORE_ADJ", "QOS", "OVER BY", "OF LIMIT"]);
    let only_if = |applies: bool, text: String| if applies { text } else { String::new() };
    for resident in residents {
        let RankedPod { pod, rank, tier, request, measure, oom_score_adj } = resident;
        let (tone, turn) = match rank {
            Some(rank) => (Tone::Plain, rank.to_string()),
            None if *tier == Some(EvictionTier::Exempt) => (Tone::Faint, "never".to_owned()),
            None => (Tone::Faint, "unknown".to_owned()),
        };
        let excess = resident.excess().and_then(|bytes| i64::try_from(bytes).ok()).filter(|&bytes| bytes > 0);
        let cells = [
            turn,
            resident.name(),
            only_if(!is_measured, or_unknown(*tier)),
            or_unknown(resident.priority()),
            or_unknown(request.map(|request| resource.show(request))),
            only_if(*is_measured, or_unknown(measure.as_ref().map(|measure| resource.show(measure.memory)))),
            excess.map(|bytes| rounded(resource, bytes)).unwrap_or_default(),
            resident.percent_of_limit().map(|percent| format!("{percent}%")).unwrap_or_default(),
            or_unknown(pod.workload.pod.qos()),
            only_if(*resource == ResourceName::Memory, or_unknown(*oom_score_adj)),
        ];
        table.row(if excess.is_some() && rank.is_some() { Tone::Wary } else { tone }, cells);
    }
    page.table(1, &table.cut(PODS_SHOWN));
    page.gap();
    let near: Vec<_> = residents.iter().filter(|one| one.percent_of_limit() >= Some(NEAR_LIMIT)).collect();
    if !near.is_empty() {
        let names = words::list(near.iter().map(|one| one.name()));
        page.line(1, Tone::Wary, format!("Near the memory limit, and so near an OOM kill: {names}."));
    }
    let mut note = |text: &str| page.line(1, Tone::Faint, text);
    note("Pods over their request go first, then those of lower priority, then those that are further over.");
    note("The kubelet reads neither the QoS class nor PodDisruptionBudgets.");
    if !is_measured {
        note("Manifests give only tiers. Among the pods that really are over, priority decides, whatever the tier.");
    }
    if !is_measured && *resource == ResourceName::Memory {
        note("For the exact order pass `--usage FILE`, from `kubectl top pods -A`.");
    }
    if residents.iter().any(|one| one.measure.as_ref().is_some_and(|measure| measure.pod != one.pod.name())) {
        note("The file does not say where a pod runs, so each workload's heaviest are taken to be here.");
    }
    if *is_measured && residents.iter().any(|one| one.measure.is_none()) {
        note("A `?` under USES is a pod that the file does not cover.");
    }
}
