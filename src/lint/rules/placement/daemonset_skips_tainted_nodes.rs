use rustc_hash::{FxHashMap, FxHashSet};

use super::explain::group_of;
use super::taint_names::{has_word, is_startup_taint};
use crate::lint::rules::prelude::*;
use crate::manifest::{Taint, keys};
use crate::scheduler::Eligibility;

pub const RULE: Rule = rule!("daemonset-skips-tainted-nodes", Placement, Warning, Bundle(check)).nodes(Nodes::Required);

/// How many of the taints are shown.
const SHOWN: usize = 3;

fn check(model: &Model<'_>, report: &mut Report) {
    let is_agent = |workload: &&AdmittedWorkload<'_>| {
        workload.written.is_daemon_set() && workload.written.hook.is_none() && workload.running().is_some()
    };
    let agents: Vec<_> = model.admitted.checked().filter(is_agent).collect();
    if agents.is_empty() {
        return;
    }
    let residents = residents(model);
    for agent in agents {
        let Some(nodes) = model.eligibility(agent).filter(|nodes| nodes.eligible.len() < nodes.matching.len()) else {
            continue;
        };
        let (spec, mut seen) = (&agent.written.spec, FxHashSet::default());
        let skipped = nodes.matching.iter().filter_map(|&node| {
            let resident = residents.get(node.name.as_str())?;
            let taints: Vec<_> = Eligibility::lasting_taints(node, spec).collect();
            let is_other_system =
                node.labels.get(keys::OS) == Some("windows") && spec.node_selector.get(keys::OS).is_none();
            if is_other_system || taints.iter().any(|taint| is_rightly_skipped(taint)) {
                return None;
            }
            Some((node, *taints.first()?, resident))
        });
        let skipped: Vec<_> = skipped.filter(|(_, taint, _)| seen.insert(&taint.value)).collect();
        let Some(&(_, first, resident)) = skipped.first() else { continue };
        let taints = skipped.iter().take(SHOWN).map(|(node, taint, resident)| {
            (taint.span, format!("{} has this taint, and takes the pods of {resident}", group_of(node)))
        });
        report
            .add(agent.meta, agent.meta.span, format!("{agent} is missing from nodes on which {resident} runs"))
            .label(format!("it selects them, and does not tolerate {}", words::quoted_list(skipped.iter().map(|it| it.1))))
            .also_each(taints)
            .help(format!(
                "add the toleration `{{key: {}, operator: Exists}}`. If it is not needed there, say so with a selector.",
                first.key
            ));
    }
}

/// For each tainted node by name, a workload that runs there, or that tolerates its taints by name in order to.
fn residents<'m, 'a>(model: &'m Model<'a>) -> FxHashMap<&'m str, &'a AdmittedWorkload<'a>> {
    let (mut residents, mut classes) = (FxHashMap::default(), FxHashSet::default());
    let is_resident = |workload: &&AdmittedWorkload<'_>| {
        !workload.belongs_to_its_node() && workload.running().is_some() && !workload.only_holds_room()
    };
    for workload in model.admitted.applied().filter(is_resident) {
        let Some(nodes) = model.eligibility(workload).filter(|nodes| classes.insert(nodes.class)) else { continue };
        let is_tainted = |node: &Node| node.taints.iter().any(|taint| taint.effect.repels());
        let is_named = |taint: &Spanned<Taint>| workload.pod.spec.tolerations.iter().any(|own| own.key == taint.key);
        let has_no_choice = nodes.eligible.iter().all(|node| is_tainted(node));
        for node in nodes.eligible.iter().filter(|node| is_tainted(node)) {
            if has_no_choice || node.taints.iter().any(|taint| is_named(taint) && !Taint::is_node_condition(&taint.key))
            {
                residents.entry(node.name.as_str()).or_insert(workload);
            }
        }
    }
    residents
}

/// Whether it marks the control plane, a platform that the agent's image may not suit, a node that runs no
/// DaemonSets, or one that is still starting.
fn is_rightly_skipped(taint: &Taint) -> bool {
    const WORDS: [&str; 12] = [
        "arch",
        "architecture",
        "arm",
        "arm64",
        "controlplane",
        "etcd",
        "fargate",
        "graviton",
        "kubelet",
        "master",
        "os",
        "windows",
    ];
    is_startup_taint(&taint.key) || has_word(&taint.key, &taint.value, |word| WORDS.contains(&word))
}
