//! Node affinity, inter-pod affinity and topology spread.

use super::{Labels, Requirement, Selector};
use crate::source::{Spanned, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Weighted<T> {
    pub weight: Spanned<i32>,
    pub term: Spanned<T>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeTerm {
    pub expressions: Vec<Requirement>,
    pub fields: Vec<Requirement>,
}

impl NodeTerm {
    pub fn is_empty(&self) -> bool {
        self.expressions.is_empty() && self.fields.is_empty()
    }

    /// An empty term matches no node.
    pub fn matches(&self, name: &str, labels: &Labels) -> bool {
        !self.is_empty()
            && self.expressions.iter().all(|requirement| requirement.matches(labels))
            && self.fields.iter().all(|requirement| requirement.admits(Some(name)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeAffinity {
    /// Any one term will do. The span is the key `requiredDuringScheduling…`.
    pub required: Option<Spanned<Vec<Spanned<NodeTerm>>>>,
    pub preferred: Vec<Weighted<NodeTerm>>,
}

impl NodeAffinity {
    pub fn required_terms(&self) -> &[Spanned<NodeTerm>] {
        self.required.as_ref().map_or(&[], |terms| terms)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodTerm {
    /// Without one the term matches no pod.
    pub selector: Option<Spanned<Selector>>,
    pub topology_key: Spanned<Str>,
    pub namespaces: Vec<Spanned<Str>>,
    pub namespace_selector: Option<Spanned<Selector>>,
    pub match_label_keys: Vec<Spanned<Str>>,
    pub mismatch_label_keys: Vec<Spanned<Str>>,
}

impl PodTerm {
    /// Whether the term names its namespaces, instead of meaning its owner's.
    pub fn names_namespaces(&self) -> bool {
        !self.namespaces.is_empty() || self.namespace_selector.is_some()
    }
}

/// `podAffinity` or `podAntiAffinity`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodAffinity {
    /// The span is the key `requiredDuringScheduling…`, when there are terms.
    pub required: Spanned<Vec<Spanned<PodTerm>>>,
    pub preferred: Vec<Weighted<PodTerm>>,
}

impl PodAffinity {
    pub fn terms(&self) -> impl Iterator<Item = &Spanned<PodTerm>> {
        self.required.iter().chain(self.preferred.iter().map(|preference| &preference.term))
    }

    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut PodTerm> {
        let preferred = self.preferred.iter_mut().map(|preference| &mut preference.term);
        self.required.value.iter_mut().chain(preferred).map(|term| &mut term.value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WhenUnsatisfiable {
    DoNotSchedule,
    ScheduleAnyway,
}

/// One of `topologySpreadConstraints`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    pub max_skew: Spanned<i32>,
    pub topology_key: Spanned<Str>,
    pub when_unsatisfiable: Spanned<WhenUnsatisfiable>,
    pub selector: Option<Spanned<Selector>>,
    pub min_domains: Option<Spanned<i32>>,
    /// `nodeAffinityPolicy`, if written; the default is to honour.
    pub honors_affinity: Option<Spanned<bool>>,
    /// `nodeTaintsPolicy`, if written; the default is to ignore.
    pub honors_taints: Option<Spanned<bool>>,
    pub match_label_keys: Vec<Spanned<Str>>,
}

impl Spread {
    pub fn is_hard(&self) -> bool {
        *self.when_unsatisfiable == WhenUnsatisfiable::DoNotSchedule
    }

    /// The selector that counts pods. An empty one counts none.
    pub fn counting_selector(&self) -> Option<&Selector> {
        self.selector.as_deref().filter(|selector| !selector.is_empty())
    }
}
