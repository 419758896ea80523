//! Finds the workloads that a selector picks, without looking at all of them.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{AdmittedBundle, AdmittedWorkload, Part, WorkloadId};
use crate::features::Features;
use crate::manifest::{Body, Labels, Operator, PodTerm, Requirement, Selector, keys};
use crate::project::Bundle;
use crate::source::{Span, Str};

/// The namespaces in which a selector looks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Namespaces {
    names: Vec<Str>,
    selector: Option<Selector>,
}

impl Namespaces {
    pub fn only(name: &str) -> Self {
        Self { names: vec![name.into()], selector: None }
    }

    /// Those of an affinity term of the pod that is being scheduled, which is in the namespace `own`.
    pub fn of(term: &PodTerm, own: &str, features: Features) -> Self {
        // The scheduler lists the namespaces that match, and then also tries the selector on no labels at all.
        if features.misreads_negative_namespace_selectors()
            && term.namespace_selector.as_ref().is_some_and(|selector| selector.matches(&Labels::default()))
        {
            return Self { names: Vec::new(), selector: Some(Selector::default()) };
        }
        Self::of_running(term, own)
    }

    /// Those of a term of a pod that is on a node already.
    pub fn of_running(term: &PodTerm, own: &str) -> Self {
        if !term.names_namespaces() {
            return Self::only(own);
        }
        let names = term.namespaces.iter().map(|name| name.value.clone()).collect();
        Self { names, selector: term.namespace_selector.as_deref().cloned() }
    }
}

#[derive(Debug, Default)]
pub(super) struct LabelIndex {
    /// By the hash of a key and value. A collision only adds candidates, which are tested anyway.
    by_label: FxHashMap<u64, Vec<WorkloadId>>,
    by_namespace: FxHashMap<Str, Vec<WorkloadId>>,
    namespace_labels: FxHashMap<Str, Labels>,
    /// Those whose pods an operator makes, by namespace.
    with_unseen_labels: FxHashMap<Str, Vec<WorkloadId>>,
}

fn label_hash(key: &str, value: &str) -> u64 {
    FxBuildHasher.hash_one((key, value))
}

impl LabelIndex {
    pub fn of(bundle: &Bundle<'_>, workloads: &[AdmittedWorkload<'_>]) -> Self {
        let mut index = Self::default();
        for workload in workloads {
            index.by_namespace.entry(workload.namespace().into()).or_default().push(workload.id);
            if workload.pod.spec.has_unseen_labels {
                index.with_unseen_labels.entry(workload.namespace().into()).or_default().push(workload.id);
            }
            for label in workload.pod.labels.iter() {
                index.by_label.entry(label_hash(&label.key, &label.value)).or_default().push(workload.id);
            }
        }
        let declared = bundle.members.iter().map(|member| member.object).filter(|o| matches!(o.body, Body::Namespace));
        for object in declared {
            index.namespace_labels.entry(object.meta.id.name.clone()).or_insert_with(|| object.meta.labels.clone());
        }
        for name in index.by_namespace.keys() {
            index.namespace_labels.entry(name.clone()).or_default().set(keys::NAMESPACE_NAME, name, Span::default());
        }
        index
    }
}

impl<'a> AdmittedBundle<'a> {
    pub fn is_in(&self, namespace: &str, scope: &Namespaces) -> bool {
        let labels = || self.index.namespace_labels.get(namespace);
        scope.names.iter().any(|name| name == namespace)
            || scope.selector.as_ref().is_some_and(|selector| labels().is_some_and(|labels| selector.matches(labels)))
    }

    /// The workloads in scope that the selector could match, in this revision or the next.
    pub fn candidates(&self, scope: &Namespaces, selector: &Selector) -> Vec<&AdmittedWorkload<'a>> {
        let having = |requirement: &Requirement| match (*requirement.operator, requirement.values.as_slice()) {
            (Operator::In, [value]) if *requirement.key != keys::POD_TEMPLATE_HASH => {
                Some(self.index.by_label.get(&label_hash(&requirement.key, value)).map_or(&[][..], Vec::as_slice))
            }
            _ => None,
        };
        let in_namespace = match (scope.names.as_slice(), &scope.selector) {
            ([only], None) => Some(self.index.by_namespace.get(only).map_or(&[][..], Vec::as_slice)),
            _ => None,
        };
        let is_in_scope = |workload: &&AdmittedWorkload<'a>| self.is_in(workload.namespace(), scope);
        match selector.requirements.iter().filter_map(having).chain(in_namespace).min_by_key(|ids| ids.len()) {
            Some(fewest) => fewest.iter().map(|&id| &self[id]).filter(is_in_scope).collect(),
            None => self.workloads.iter().filter(is_in_scope).collect(),
        }
    }

    /// The workloads in scope whose pods the selector matches, alternatives included.
    pub fn select(&self, scope: &Namespaces, selector: &Selector) -> Vec<&AdmittedWorkload<'a>> {
        let mut found = self.candidates(scope, selector);
        found.retain(|workload| selector.matches(&workload.pod.labels));
        found
    }

    /// Whether a pod gets this label from its node when it is bound.
    pub fn is_copied_from_node(&self, key: &str) -> bool {
        self.bundle.features.copies_topology_labels() && [keys::ZONE, keys::REGION].contains(&key)
    }

    /// Whether the selector matches a workload in scope, or could through labels that an operator or a node adds.
    pub fn may_select(&self, scope: &Namespaces, selector: &Selector) -> bool {
        let known = selector.requirements.iter().filter(|requirement| !self.is_copied_from_node(&requirement.key));
        let selector = &Selector { requirements: known.cloned().collect() };
        let in_scope = self.index.with_unseen_labels.iter().filter(|(namespace, _)| self.is_in(namespace, scope));
        !self.select(scope, selector).is_empty()
            || in_scope.flat_map(|(_, ids)| ids).any(|&id| self[id].pod.may_match(selector))
    }

    /// Whether a required anti-affinity term of `one` is about the pods of `other`.
    pub fn repels(&self, one: &AdmittedWorkload<'_>, other: &AdmittedWorkload<'_>) -> bool {
        one.pod.spec.pod_anti_affinity.required.iter().any(|term| {
            term.selector.as_ref().is_some_and(|selector| selector.matches(&other.pod.labels))
                && self.is_in(other.namespace(), &Namespaces::of(term, one.namespace(), self.bundle.features))
        })
    }

    /// The custom resource whose operator made this object of a snapshot, often by way of a StatefulSet.
    pub(super) fn operator_resource_of(&self, owned: &AdmittedWorkload<'_>) -> Option<WorkloadId> {
        let resources = self.index.with_unseen_labels.get(owned.namespace())?.iter().map(|&id| &self[id]);
        let mut applied = resources.filter(|resource| resource.part != Part::Alternative && resource.id != owned.id);
        let selects = |selector: &Selector| selector.matches(&owned.written.labels);
        applied.find(|resource| resource.written.selector.as_deref().is_some_and(selects)).map(|resource| resource.id)
    }

    /// Whether a required pod affinity of the workload can be met only through labels that an operator or a node adds.
    pub fn relies_on_unseen_labels(&self, workload: &AdmittedWorkload<'_>) -> bool {
        if self.index.with_unseen_labels.is_empty() && !self.bundle.features.copies_topology_labels() {
            return false;
        }
        workload.pod.spec.pod_affinity.required.iter().any(|term| {
            let Some(selector) = &term.selector else { return false };
            let scope = Namespaces::of(term, workload.namespace(), self.bundle.features);
            self.select(&scope, selector).is_empty() && self.may_select(&scope, selector)
        })
    }
}
