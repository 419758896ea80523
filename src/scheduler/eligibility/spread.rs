//! The domains that a hard spread constraint counts, and those of them that its pod can use.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Eligibility;
use super::topology::{Topology, existing};
use crate::inventory::Node;
use crate::manifest::{PodSpec, Spread};
use crate::source::Str;

/// What decides which domains are counted, among pods with the same constraints on nodes.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Counting {
    key: Str,
    /// A node takes part only if it has the key of every hard constraint.
    required_keys: Vec<Str>,
    honors_affinity: bool,
    honors_taints: bool,
}

#[derive(Debug)]
pub struct SpreadDomains<'a> {
    /// Of the eligible nodes that have every key.
    pub usable: Topology<'a>,
    /// The eligible nodes that lack one.
    pub keyless: Vec<&'a Node>,
    /// One node of each domain that is counted and has no eligible node: the one nearest to being eligible.
    pub closed: Vec<&'a Node>,
    /// Whether only cordons and node conditions close those domains.
    pub will_reopen: bool,
}

impl SpreadDomains<'_> {
    /// The most domains that the constraint can count.
    pub fn counted(&self) -> u32 {
        self.usable.most_domains.saturating_add(self.closed.len() as u32)
    }
}

impl<'a> Eligibility<'a> {
    /// `spec` is that of a pod with this eligibility.
    pub fn spread_domains(&self, spec: &PodSpec, spread: &Spread) -> Arc<SpreadDomains<'a>> {
        let hard = spec.spread.iter().filter(|spread| spread.is_hard());
        let counting = Counting {
            key: spread.topology_key.value.clone(),
            required_keys: hard.map(|spread| spread.topology_key.value.clone()).collect(),
            honors_affinity: spread.honors_affinity.is_none_or(|honors| *honors),
            honors_taints: spread.honors_taints.is_some_and(|honors| *honors),
        };
        self.answers.spreads.get(counting, |counting| self.count_domains(spec, counting).into())
    }

    fn count_domains(&self, spec: &PodSpec, counting: &Counting) -> SpreadDomains<'a> {
        let has_keys = |node: &&Node| counting.required_keys.iter().all(|key| node.labels.find(key).is_some());
        let (keyed, keyless): (Vec<_>, Vec<_>) = self.eligible.iter().copied().partition(has_keys);
        let usable = Topology::of(self.inventory, &keyed, &counting.key);
        let included = if counting.honors_affinity {
            existing(self.inventory, &self.matching).to_vec()
        } else {
            self.inventory.nodes.iter().collect()
        };
        let counted = included.into_iter().filter(has_keys);
        let counted = counted.filter(|node| !counting.honors_taints || node.repelling_taint(spec).is_none());
        let will_reopen = |node: &Node| node.is_selected_by(spec) && Self::lasting_taints(node, spec).next().is_none();
        let mut closed = BTreeMap::new();
        for node in counted {
            let Some(domain) = node.labels.get(&counting.key).filter(|value| usable.nodes_in(value) == 0) else {
                continue;
            };
            let nearest = closed.entry(domain).or_insert(node);
            if will_reopen(node) {
                *nearest = node;
            }
        }
        let closed: Vec<_> = closed.into_values().collect();
        SpreadDomains { usable, keyless, will_reopen: closed.iter().all(|node| will_reopen(node)), closed }
    }
}
