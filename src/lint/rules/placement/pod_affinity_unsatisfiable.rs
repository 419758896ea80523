use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::constraints::{is_local, matches_itself, needs_controller_label, placeable, unbound};
use super::explain::{KEY_IS_MISSING, SELECTOR_IS_MISSING, USE_ANOTHER_KEY};
use super::shortfall::GENERAL_FIT_RULES;
use crate::admission::{Namespaces, WorkloadId};
use crate::lint::rules::prelude::*;
use crate::manifest::{PodTerm, Requirement};

pub const RULE: Rule = rule!("pod-affinity-unsatisfiable", Placement, Warning, Bundle(check))
    .nodes(Nodes::Helpful)
    .replaces(GENERAL_FIT_RULES);

/// For each workload that waits for another, those of which any one will do.
type Waits = BTreeMap<WorkloadId, Vec<WorkloadId>>;

fn check(model: &Model<'_>, report: &mut Report) {
    let mut waits = Waits::new();
    for workload in model.admitted.workloads.iter().filter(|workload| !terms(workload).is_empty()) {
        if workload.is_checked() && report_missing_key(workload, model, report).is_some() {
            continue;
        }
        match companions(workload, model) {
            Some(found) if found.is_empty() && workload.is_checked() => report_no_companion(workload, model, report),
            Some(found) if !found.is_empty() => {
                waits.insert(workload.id, found);
            }
            _ => {}
        }
    }
    release_startable(&mut waits);
    let awaited: FxHashSet<_> = waits.values().flatten().collect();
    for (&id, companions) in waits.iter().filter(|(id, _)| awaited.contains(id) && model.admitted[**id].is_checked()) {
        report_cycle(&model.admitted[id], &model.admitted[companions[0]], report);
    }
}

fn terms<'s>(workload: &'s AdmittedWorkload<'_>) -> &'s [Spanned<PodTerm>] {
    unbound(workload).map_or(&[], |spec| &spec.pod_affinity.required)
}

/// The workloads whose pods match all its terms at once. None if it needs none, or they may be out of sight.
fn companions(workload: &AdmittedWorkload<'_>, model: &Model<'_>) -> Option<Vec<WorkloadId>> {
    let terms = terms(workload);
    let Some(selectors) = terms.iter().map(|term| term.selector.as_deref()).collect::<Option<Vec<_>>>() else {
        return Some(Vec::new());
    };
    if terms.iter().all(|term| matches_itself(term, workload, model))
        || terms.iter().any(|term| !is_local(term, workload))
        || selectors.iter().any(|selector| needs_controller_label(selector, &workload.pod.labels))
        || model.admitted.relies_on_unseen_labels(workload)
    {
        return None;
    }
    let found = model.admitted.select(&Namespaces::only(workload.namespace()), selectors.first()?).into_iter();
    let found = found.filter(|other| other.scale.usual() != Some(0));
    Some(found.filter(|other| selectors.iter().all(|s| s.matches(&other.pod.labels))).map(|other| other.id).collect())
}

/// Leaves only the workloads that wait, directly or not, for a cycle.
fn release_startable(waits: &mut Waits) {
    let mut waiting_for: FxHashMap<WorkloadId, Vec<WorkloadId>> = FxHashMap::default();
    for (&id, companions) in waits.iter() {
        companions.iter().for_each(|&companion| waiting_for.entry(companion).or_default().push(id));
    }
    let mut started: Vec<_> = waiting_for.keys().copied().filter(|id| !waits.contains_key(id)).collect();
    while let Some(id) = started.pop() {
        started.extend(waiting_for.remove(&id).into_iter().flatten().filter(|id| waits.remove(id).is_some()));
    }
}

fn report_missing_key(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) -> Option<()> {
    let (_, nodes) = placeable(workload, model)?;
    let key = terms(workload).iter().map(|term| &term.topology_key).find(|key| nodes.topology(key).is_empty())?;
    let is_certain = !nodes.topology(key).is_doubtful && !workload.pod.has_unseen_runtime_class;
    let message = format!("{workload} will stay Pending: its pod affinity needs a node label that is missing");
    report
        .add(workload.meta, key.span, message)
        .label(KEY_IS_MISSING)
        .help(USE_ANOTHER_KEY)
        .level_if(is_certain, Level::Error);
    Some(())
}

fn report_no_companion(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) {
    let (terms, bundle) = (terms(workload), model.admitted.bundle);
    let selects_nothing = terms.iter().any(|term| term.selector.is_none());
    if !selects_nothing && (bundle.has_unchecked_release || bundle.may_lack_pods_in(workload.namespace())) {
        return;
    }
    let label = if terms.len() > 1 {
        "no one pod in the input matches this and the other terms"
    } else {
        "no pod in the input matches this"
    };
    let places = terms.iter().map(|term| match &term.selector {
        Some(selector) => {
            (selector.requirements.first().map_or(selector.span, Requirement::value_span), label.to_owned())
        }
        None => (term.span, SELECTOR_IS_MISSING.to_owned()),
    });
    let message = || format!("{workload} will stay Pending until a pod appears that its affinity requires");
    if let Some(finding) = report.each(workload.meta, places, message) {
        finding
            .also(workload.pod.spec.pod_affinity.required.span, format!("looks in the namespace `{}`", workload.namespace()))
            .help("correct the selector, or make the term preferred. If that pod is defined elsewhere, list its file under `context`.")
            .level_if(bundle.is_complete || selects_nothing, Level::Error);
    }
}

fn report_cycle(workload: &AdmittedWorkload<'_>, companion: &AdmittedWorkload<'_>, report: &mut Report) {
    let required = |workload: &AdmittedWorkload<'_>| workload.pod.spec.pod_affinity.required.span;
    let message = format!("{workload} cannot start from cold: its pod affinity is part of a cycle");
    report
        .add(workload.meta, required(workload), message)
        .label(format!("waits for a pod of {companion}"))
        .also(required(companion), "which waits in turn")
        .help("make the affinity of one workload preferred, so that it can go first.");
}
