//! Selectors, affinity and spread constraints.

use super::Decoder;
use super::stray::{self, PREFERRED, REQUIRED};
use crate::manifest::{
    NodeAffinity, NodeTerm, Operator, PodAffinity, PodSpec, PodTerm, Requirement, Selector, Spread, Weighted,
    WhenUnsatisfiable,
};
use crate::source::{Spanned, Str};
use crate::yaml::{Entry, Node};

/// The first four are those of label selectors; node selectors take all six.
const OPERATORS: [(&str, Operator); 6] = [
    ("In", Operator::In),
    ("NotIn", Operator::NotIn),
    ("Exists", Operator::Exists),
    ("DoesNotExist", Operator::DoesNotExist),
    ("Gt", Operator::Gt),
    ("Lt", Operator::Lt),
];
pub(super) const SET_OPERATORS: &[(&str, Operator)] = OPERATORS.split_at(4).0;

impl Decoder {
    /// The span is that of the selector's key.
    pub(super) fn selector(&mut self, holder: Entry<'_>) -> Spanned<Selector> {
        // Most selectors have one requirement, and a list that starts empty makes room for four.
        let mut requirements = Vec::with_capacity(1);
        for (field, entry) in self.fields(holder.value) {
            match field {
                "matchLabels" => requirements.extend(Selector::of(&self.labels(entry.value)).requirements),
                "matchExpressions" => requirements.extend(self.requirements(entry.value, SET_OPERATORS)),
                _ => self.stray(entry, &stray::SELECTOR),
            }
        }
        holder.key.span().with(Selector { requirements })
    }

    fn requirements(&mut self, node: Node<'_>, operators: &[(&str, Operator)]) -> Vec<Requirement> {
        self.list(node, |d, item| {
            d.require(item, "key");
            d.require(item, "operator");
            let values = item.get("values").map(|values| d.strings(values)).unwrap_or_default();
            Some(Requirement {
                key: d.name(item.get("key")?)?,
                operator: d.choice(item.get("operator")?, operators)?,
                values,
            })
        })
    }

    pub(super) fn affinity(&mut self, node: Node<'_>, spec: &mut PodSpec) {
        for (field, entry) in self.fields(node) {
            match field {
                "nodeAffinity" => spec.node_affinity = self.node_affinity(entry.value),
                "podAffinity" => spec.pod_affinity = self.pod_affinity(entry.value),
                "podAntiAffinity" => spec.pod_anti_affinity = self.pod_affinity(entry.value),
                _ => self.stray(entry, &stray::AFFINITY),
            }
        }
    }

    pub(super) fn node_affinity(&mut self, node: Node<'_>) -> NodeAffinity {
        let mut affinity = NodeAffinity::default();
        for (field, entry) in self.fields(node) {
            match field {
                REQUIRED => {
                    let terms = self.fields(entry.value).find(|(field, _)| *field == "nodeSelectorTerms");
                    let terms = terms.map(|(_, terms)| self.list(terms.value, |d, term| Some(d.node_term(term))));
                    affinity.required =
                        entry.value.is_mapping().then(|| entry.key.span().with(terms.unwrap_or_default()));
                }
                PREFERRED => affinity.preferred = self.preferences(entry.value, "preference", Self::node_term),
                _ => self.stray(entry, &stray::AFFINITY_RULES),
            }
        }
        affinity
    }

    pub(super) fn node_term(&mut self, node: Node<'_>) -> Spanned<NodeTerm> {
        let mut term = NodeTerm::default();
        for (field, entry) in self.fields(node) {
            match field {
                "matchExpressions" => term.expressions = self.requirements(entry.value, &OPERATORS),
                "matchFields" => term.fields = self.requirements(entry.value, &OPERATORS[..2]),
                _ => self.stray(entry, &stray::NODE_TERM),
            }
        }
        node.head().with(term)
    }

    fn preferences<T>(
        &mut self,
        node: Node<'_>,
        field: &str,
        read: fn(&mut Self, Node<'_>) -> Spanned<T>,
    ) -> Vec<Weighted<T>> {
        self.list(node, |d, item| {
            d.require(item, "weight");
            if field == "podAffinityTerm" {
                d.require(item, field);
            }
            let term = read(d, item.get(field)?);
            Some(Weighted { weight: d.integer(item.get("weight")?)?, term })
        })
    }

    pub(super) fn pod_affinity(&mut self, node: Node<'_>) -> PodAffinity {
        let mut affinity = PodAffinity::default();
        for (field, entry) in self.fields(node) {
            match field {
                REQUIRED => {
                    affinity.required = entry.key.span().with(self.list(entry.value, |d, t| Some(d.pod_term(t))))
                }
                PREFERRED => affinity.preferred = self.preferences(entry.value, "podAffinityTerm", Self::pod_term),
                _ => self.stray(entry, &stray::AFFINITY_RULES),
            }
        }
        affinity
    }

    fn pod_term(&mut self, node: Node<'_>) -> Spanned<PodTerm> {
        let mut term = PodTerm { topology_key: node.head().with(Str::default()), ..PodTerm::default() };
        self.require(node, "topologyKey");
        for (field, entry) in self.fields(node) {
            match field {
                "labelSelector" => term.selector = Some(self.selector(entry)),
                "topologyKey" => term.topology_key = self.string(entry.value).unwrap_or(term.topology_key),
                "namespaces" => term.namespaces = self.strings(entry.value),
                "namespaceSelector" => term.namespace_selector = Some(self.selector(entry)),
                "matchLabelKeys" => term.match_label_keys = self.strings(entry.value),
                "mismatchLabelKeys" => term.mismatch_label_keys = self.strings(entry.value),
                _ => self.stray(entry, &stray::POD_TERM),
            }
        }
        node.head().with(term)
    }

    pub(super) fn spread(&mut self, node: Node<'_>) -> Option<Spanned<Spread>> {
        use WhenUnsatisfiable::{DoNotSchedule, ScheduleAnyway};
        const WHEN: &[(&str, WhenUnsatisfiable)] =
            &[("DoNotSchedule", DoNotSchedule), ("ScheduleAnyway", ScheduleAnyway)];
        const POLICIES: &[(&str, bool)] = &[("Honor", true), ("Ignore", false)];
        for (_, entry) in self.fields(node) {
            self.stray(entry, &stray::SPREAD);
        }
        for field in ["maxSkew", "topologyKey", "whenUnsatisfiable"] {
            self.require(node, field);
        }
        Some(node.head().with(Spread {
            selector: node.entry("labelSelector").map(|entry| self.selector(entry)),
            min_domains: node.get("minDomains").and_then(|value| self.integer(value)),
            honors_affinity: node.get("nodeAffinityPolicy").and_then(|value| self.choice(value, POLICIES)),
            honors_taints: node.get("nodeTaintsPolicy").and_then(|value| self.choice(value, POLICIES)),
            match_label_keys: node.get("matchLabelKeys").map(|keys| self.strings(keys)).unwrap_or_default(),
            max_skew: self.integer(node.get("maxSkew")?)?,
            topology_key: self.name(node.get("topologyKey")?)?,
            when_unsatisfiable: self.choice(node.get("whenUnsatisfiable")?, WHEN)?,
        }))
    }
}
