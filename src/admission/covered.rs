//! The workloads that a PodDisruptionBudget covers. Budgets that select the same ones share the answer.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::nearness::Vicinity;
use super::{AdmittedBundle, AdmittedWorkload, Namespaces, PodCounts, WorkloadId};
use crate::manifest::{Budget, Controller, Selector, Stored};
use crate::memo::Memo;

/// One definition of each workload that a budget selects: the nearest to the budget.
#[derive(Debug, Default)]
pub struct Covered<'a> {
    /// Running or not, in order of path and position.
    pub all: Vec<&'a AdmittedWorkload<'a>>,
    /// The pods of the lasting ones at their fewest. None if a count is unknown.
    pub at_rest: Option<PodCounts>,
    /// The running ones that have no count of replicas, though they have a controller.
    pub unscalable: Vec<&'a AdmittedWorkload<'a>>,
    pub has_lasting: bool,
    pub has_lasting_stateful_set: bool,
    /// Whether none of the running ones has a controller.
    pub are_all_bare: bool,
}

impl<'a> Covered<'a> {
    fn of(all: Vec<&'a AdmittedWorkload<'a>>) -> Self {
        let covered = Self { all, ..Self::default() };
        let is_bare = |workload: &AdmittedWorkload<'_>| workload.controller() == Controller::None;
        let fewest: Option<Vec<_>> = covered.lasting().map(|it| Some((it, it.scale.least()?))).collect();
        let unscalable = covered.running().filter(|it| !is_bare(it) && !it.controller().is_replicated()).collect();
        let has_lasting = covered.lasting().next().is_some();
        let has_lasting_stateful_set = covered.lasting().any(|it| it.controller() == Controller::StatefulSet);
        let are_all_bare = covered.running().all(is_bare);
        let at_rest = fewest.map(PodCounts::of);
        Self { at_rest, unscalable, has_lasting, has_lasting_stateful_set, are_all_bare, ..covered }
    }

    pub fn running(&self) -> impl Iterator<Item = &'a AdmittedWorkload<'a>> + Clone {
        self.all.iter().copied().filter(|workload| workload.running().is_some())
    }

    /// The running workloads that a drain evicts and that are there for good.
    pub fn lasting(&self) -> impl Iterator<Item = &'a AdmittedWorkload<'a>> + Clone {
        self.running().filter(|workload| !workload.written.is_transient() && !workload.controller().is_daemon_set())
    }
}

/// What a selector makes of the definitions of one workload that are nearest to its budget.
#[derive(Clone, Copy)]
enum Choice {
    Selects(WorkloadId),
    Nothing,
    /// They differ in their labels or their counts.
    Ambiguous,
}

/// What one selector picks in one namespace, wherever its budget is written.
#[derive(Default)]
struct Choices<'a> {
    /// One for each workload, as seen from afar.
    general: Vec<Choice>,
    /// The changes to those, by index, for a budget in a file or folder that has definitions of its own.
    local: FxHashMap<Vicinity<'a>, Vec<(usize, Choice)>>,
    answers: Memo<Option<Vicinity<'a>>, Option<Arc<Covered<'a>>>>,
}

/// What each budget of a bundle covers.
pub struct BudgetCoverage<'a> {
    admitted: &'a AdmittedBundle<'a>,
    by_selector: Memo<(&'a str, &'a Selector), Arc<Choices<'a>>>,
}

impl<'a> BudgetCoverage<'a> {
    pub fn new(admitted: &'a AdmittedBundle<'a>) -> Self {
        Self { admitted, by_selector: Memo::default() }
    }

    /// None if the nearest definitions of some workload differ in their labels or their counts.
    pub fn of(&self, budget: Stored<'a, Budget>) -> Option<Arc<Covered<'a>>> {
        let Some(selector) = budget.body.selector.as_deref() else { return Some(Covered::of(Vec::new()).into()) };
        let namespace = budget.meta.id.namespace.as_str();
        let choices = self.by_selector.get((namespace, selector), || self.choices(namespace, selector).into());
        let around = Vicinity::around(self.admitted.bundle.sources, budget.meta.file());
        let nearest = around.into_iter().find(|vicinity| choices.local.contains_key(vicinity));
        choices.answers.get(nearest, || {
            let mut own = choices.general.clone();
            for &(index, choice) in around.iter().rev().filter_map(|vicinity| choices.local.get(vicinity)).flatten() {
                own[index] = choice;
            }
            let mut all = Vec::new();
            for choice in own {
                match choice {
                    Choice::Selects(id) => all.push(&self.admitted[id]),
                    Choice::Nothing => {}
                    Choice::Ambiguous => return None,
                }
            }
            all.sort_unstable_by_key(|workload| workload.id);
            Some(Covered::of(all).into())
        })
    }

    fn choices(&self, namespace: &str, selector: &Selector) -> Choices<'a> {
        let (mut choices, mut seen) = (Choices::default(), FxHashSet::default());
        for workload in self.admitted.select(&Namespaces::only(namespace), selector) {
            let Some(definitions) = self.admitted.definitions.get(&workload.meta.id) else {
                choices.general.push(self.choose(&[workload.id], selector));
                continue;
            };
            if seen.insert(&workload.meta.id) {
                for (&vicinity, near) in &definitions.narrower {
                    let change = (choices.general.len(), self.choose(near, selector));
                    choices.local.entry(vicinity).or_default().push(change);
                }
                choices.general.push(self.choose(&definitions.all, selector));
            }
        }
        choices
    }

    fn choose(&self, definitions: &[WorkloadId], selector: &Selector) -> Choice {
        let each = || definitions.iter().map(|&id| &self.admitted[id]);
        let is_selected = |workload: &&AdmittedWorkload<'_>| selector.matches(&workload.pod.labels);
        let Some(first) = each().find(is_selected) else { return Choice::Nothing };
        if !each().all(|other| is_selected(&other) && other.scale.least() == first.scale.least()) {
            Choice::Ambiguous
        } else if first.owner.is_none() {
            Choice::Selects(first.id)
        } else {
            Choice::Nothing
        }
    }
}
