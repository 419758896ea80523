use std::collections::BTreeSet;

use super::constraints::{BETA_PLATFORM_KEYS, node_selector, scheduled};
use super::explain::without_nodes;
use super::shortfall::GENERAL_FIT_RULES;
use crate::lint::rules::prelude::*;
use crate::manifest::{NodeTerm, Operator, Requirement};
use crate::scheduler::Eligibility;

pub const RULE: Rule = rule!("no-node-matches-selector", Placement, Error, Workload(check))
    .nodes(Nodes::Required)
    .replaces(GENERAL_FIT_RULES);

fn check(workload: &AdmittedWorkload<'_>, model: &Model<'_>, report: &mut Report) {
    let Some((spec, nodes)) = scheduled(workload, model).filter(|(_, nodes)| nodes.matching.is_empty()) else { return };
    let (selector, no_term) = (node_selector(spec), NodeTerm::default());
    let terms = spec.node_affinity.required_terms().iter().map(|term| &term.value);
    let terms = terms.chain(spec.node_affinity.required.is_none().then_some(&no_term));
    let misses: Vec<_> = terms.map(|term| Miss::of(&selector, term, nodes)).collect();
    if misses.iter().any(Miss::is_met_by_kubelet) {
        return;
    }
    let mut places: Vec<_> = misses.iter().flat_map(|miss| miss.places(nodes)).collect();
    // Each term repeats the places of the selector.
    let mut seen = BTreeSet::new();
    places.retain(|&(span, _)| seen.insert(span));
    let has_foreign_place = places.iter().any(|(at, _)| !workload.meta.extent.contains(*at));
    if has_foreign_place && let Some(class) = &spec.runtime_class {
        places.insert(0, (class.span, "this RuntimeClass adds to the `nodeSelector`".to_owned()));
    }
    let is_agent = workload.controller().is_daemon_set();
    let message = || format!("{}: no node has the labels that it requires", without_nodes(workload));
    let Some(finding) = report.each(workload.meta, places, message) else { return };
    let is_doubtful = misses.iter().any(|miss| miss.is_doubtful(nodes));
    let suggestion = misses.iter().flat_map(|miss| &miss.unmet).find_map(|wanted| suggestion(wanted, model, nodes));
    let help = match suggestion {
        Some(suggestion) if is_doubtful => {
            format!("{suggestion} If the real nodes do have the label, add it to the inventory.")
        }
        None if is_doubtful => {
            "these nodes are estimated. If the real ones have the label, add it to the inventory.".to_owned()
        }
        Some(suggestion) => suggestion,
        None => "require labels that some node has, or add such nodes to the cluster and the inventory.".to_owned(),
    };
    finding.help(help).level_if(is_doubtful, Level::Warning).level_if(is_agent, Level::Advice);
}

/// Why no node satisfies the selector together with one term.
struct Miss<'s> {
    all: Vec<&'s Requirement>,
    /// Those that no node satisfies even alone.
    unmet: Vec<&'s Requirement>,
    fields: &'s [Requirement],
}

impl<'s> Miss<'s> {
    fn of(selector: &'s [Requirement], term: &'s NodeTerm, nodes: &Eligibility<'_>) -> Self {
        let all: Vec<_> = selector.iter().chain(&term.expressions).collect();
        let unmet = all.iter().copied().filter(|wanted| !nodes.whole_topology(&wanted.key).meets(wanted)).collect();
        Self { all, unmet, fields: &term.fields }
    }

    /// Whether it lacks only labels that every real node has, and that hand-written nodes mostly leave out.
    fn is_met_by_kubelet(&self) -> bool {
        !self.unmet.is_empty() && self.unmet.iter().all(|wanted| BETA_PLATFORM_KEYS.contains(&wanted.key.as_str()))
    }

    fn is_doubtful(&self, nodes: &Eligibility<'_>) -> bool {
        let is_doubtful = |wanted: &&Requirement| nodes.whole_topology(&wanted.key).is_doubtful;
        self.unmet.iter().all(is_doubtful) && self.all.iter().any(is_doubtful)
    }

    fn places(&self, nodes: &Eligibility<'_>) -> Vec<(Span, String)> {
        let alone = |wanted: &&Requirement| {
            let topology = nodes.whole_topology(&wanted.key);
            if topology.is_empty() {
                return vec![(wanted.key.span, format!("no node has the label `{}`", wanted.key))];
            }
            vec![
                (wanted.value_span(), format!("no node matches `{wanted}`")),
                (wanted.key.span, format!("the nodes have {}", words::quoted_list(topology.values()))),
            ]
        };
        if !self.unmet.is_empty() {
            return self.unmet.iter().flat_map(alone).collect();
        }
        let rest = if self.all.len() + self.fields.len() > 1 { " along with the rest" } else { "" };
        let together = self.all.iter().copied().chain(self.fields);
        together.map(|wanted| (wanted.value_span(), format!("no node matches `{wanted}`{rest}"))).collect()
    }
}

/// A value or a key of the inventory that the requirement may have meant.
fn suggestion(wanted: &Requirement, model: &Model<'_>, nodes: &Eligibility<'_>) -> Option<String> {
    /// Among more candidates than this, a likeness is chance.
    const SAMPLE: usize = 64;
    let topology = nodes.whole_topology(&wanted.key);
    if topology.is_empty() {
        let keys = model.inventory().candidates().take(SAMPLE).flat_map(|node| node.labels.iter());
        let keys: BTreeSet<_> = keys.map(|label| label.key.as_str()).collect();
        let name = |key: &'_ str| key.rsplit('/').next().unwrap_or_default().to_owned();
        let is_close = |key: &&str| words::nearest(&name(&wanted.key), [name(key).as_str()]).is_some();
        return words::did_you_mean(&wanted.key, keys.into_iter().filter(is_close));
    }
    let is_comparable = *wanted.operator == Operator::In && topology.values().len() <= SAMPLE;
    if is_comparable { words::did_you_mean(wanted.values.first()?, topology.values()) } else { None }
}
