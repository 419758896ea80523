//! The status of each PodDisruptionBudget, kept in step with the cluster.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::template::{TemplateId, Templates};
use crate::admission::{
    AdmittedBundle, AdmittedWorkload, BudgetDemand, Namespaces, Part, PodCounts, WorkloadId, validate,
};
use crate::manifest::{Budget, Controller, Stored};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BudgetId(usize);

#[derive(Clone, Copy, Debug)]
pub struct BudgetStatus<'a> {
    pub budget: Stored<'a, Budget>,
    pub demand: BudgetDemand,
    /// Selected pods that are Ready and not terminating.
    pub healthy: u32,
}

impl BudgetStatus<'_> {
    pub fn allowed(&self) -> u32 {
        self.demand.allowed(self.healthy)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct GroupId(u32);

/// The budgets of a namespace that have one selector, and so count the same pods.
#[derive(Debug)]
struct Group {
    budgets: Vec<BudgetId>,
    /// The first budget with each demand. Empty for an empty selector, by which preemption selects nothing.
    distinct: Vec<BudgetId>,
}

#[derive(Debug)]
struct Compiled<'a> {
    /// Each with the index of its group.
    budgets: Vec<(Stored<'a, Budget>, BudgetDemand, usize)>,
    groups: Vec<Group>,
    /// By group, how many healthy pods preemption must leave to break none of its budgets.
    floors: Vec<Option<u32>>,
    /// The groups that select each template.
    of_template: Vec<Vec<usize>>,
}

#[derive(Clone, Debug)]
pub(super) struct Budgets<'a> {
    compiled: Arc<Compiled<'a>>,
    /// By group.
    healthy: Vec<u32>,
}

/// How many pods preemption has taken from each group of budgets, on the node that it is trying.
#[derive(Default)]
pub(super) struct Drawn(Vec<(usize, u32)>);

impl<'a> Budgets<'a> {
    pub fn of(admitted: &'a AdmittedBundle<'a>, templates: &Templates<'a>) -> Self {
        let compiled = Compiled::of(admitted, templates, &FxHashMap::default());
        Self { healthy: vec![0; compiled.groups.len()], compiled: compiled.into() }
    }

    /// `scaled` has the workloads whose count is no longer the one in the input.
    pub fn rescale(
        &mut self,
        admitted: &'a AdmittedBundle<'a>,
        templates: &Templates<'a>,
        scaled: &FxHashMap<WorkloadId, u32>,
    ) {
        self.compiled = Compiled::of(admitted, templates, scaled).into();
    }

    pub fn status(&self, id: BudgetId) -> BudgetStatus<'a> {
        let (budget, demand, group) = self.compiled.budgets[id.0];
        BudgetStatus { budget, demand, healthy: self.healthy[group] }
    }

    pub fn statuses(&self) -> Vec<BudgetStatus<'a>> {
        (0..self.compiled.budgets.len()).map(|index| self.status(BudgetId(index))).collect()
    }

    /// The budgets that select the pods of a template, in order.
    pub fn selecting(&self, template: TemplateId) -> Vec<BudgetStatus<'a>> {
        let groups = self.compiled.of_template[template].iter().map(|&group| &self.compiled.groups[group]);
        let mut ids: Vec<_> = groups.flat_map(|group| &group.budgets).collect();
        ids.sort_unstable();
        ids.into_iter().map(|&id| self.status(id)).collect()
    }

    pub fn first_group(&self, template: TemplateId) -> Option<GroupId> {
        self.compiled.of_template[template].first().map(|&group| GroupId(group as u32))
    }

    /// Whether preempting that many of the group's pods breaks a budget.
    pub fn is_broken_by(&self, GroupId(group): GroupId, pods: u32) -> bool {
        let group = group as usize;
        self.compiled.floors[group].is_some_and(|floor| pods > self.healthy[group].saturating_sub(floor))
    }

    /// Takes one more pod of the template, and returns the first budget that this breaks.
    pub fn draw(&self, template: TemplateId, Drawn(drawn): &mut Drawn) -> Option<BudgetId> {
        let broken = |&group: &usize| {
            let at = drawn.iter().position(|&(known, _)| known == group).unwrap_or_else(|| {
                drawn.push((group, 0));
                drawn.len() - 1
            });
            drawn[at].1 += 1;
            if !self.is_broken_by(GroupId(group as u32), drawn[at].1) {
                return None;
            }
            self.compiled.groups[group].distinct.iter().copied().find(|&id| drawn[at].1 > self.status(id).allowed())
        };
        self.compiled.of_template[template].iter().filter_map(broken).min()
    }

    pub fn shift(&mut self, template: TemplateId, healthy: i32) {
        for &group in &self.compiled.of_template[template] {
            self.healthy[group] = self.healthy[group].saturating_add_signed(healthy);
        }
    }
}

impl<'a> Compiled<'a> {
    fn of(admitted: &'a AdmittedBundle<'a>, templates: &Templates<'a>, scaled: &FxHashMap<WorkloadId, u32>) -> Self {
        let is_accepted = |budget: &Stored<'_, Budget>| {
            !budget.is_unresolved && budget.meta.fatal_problem().is_none() && validate::budget(budget).is_empty()
        };
        let (mut budgets, mut groups, mut of_template) =
            (Vec::new(), Vec::new(), vec![Vec::new(); templates.all.len()]);
        let (mut by_selector, mut demands) = (FxHashMap::default(), FxHashSet::default());
        for budget in admitted.budgets.applied().filter(is_accepted) {
            let (namespace, selector) = (&budget.meta.id.namespace, budget.body.selector.as_deref());
            let &mut (group, by_pods, by_scale) = by_selector.entry((namespace, selector)).or_insert_with(|| {
                let mut selected =
                    selector.map(|it| admitted.select(&Namespaces::only(namespace), it)).unwrap_or_default();
                selected.retain(|workload| templates.current(workload.id).is_some());
                let revisions = selected.iter().flat_map(|s| [templates.current(s.id), templates.next_revision(s.id)]);
                revisions.flatten().for_each(|template| of_template[template].push(groups.len()));
                groups.push(Group { budgets: Vec::new(), distinct: Vec::new() });
                // An exported Deployment is counted through its pods, and a hook is no part of the steady state.
                selected.retain(|workload| workload.part == Part::Applied && workload.written.hook.is_none());
                let owners = selected.iter().map(|workload| scaled_owner(admitted, workload)).collect();
                (groups.len() - 1, count(admitted, selected, scaled), count(admitted, owners, scaled))
            });
            let demand = BudgetDemand::of(&budget, if budget.goes_by_scale() { by_scale } else { by_pods });
            let id = BudgetId(budgets.len());
            groups[group].budgets.push(id);
            if selector.is_some_and(|selector| !selector.is_empty()) && demands.insert((group, demand)) {
                groups[group].distinct.push(id);
            }
            budgets.push((budget, demand, group));
        }
        let floor = |id: &BudgetId| u32::MAX - budgets[id.0].1.allowed(u32::MAX);
        let floors = groups.iter().map(|group| group.distinct.iter().map(floor).max()).collect();
        Self { budgets, groups, floors, of_template }
    }
}

/// To a budget that goes by scale, a snapshot's pods count as their workload's replicas, where that is in the input.
fn scaled_owner<'a>(admitted: &'a AdmittedBundle<'a>, workload: &'a AdmittedWorkload<'a>) -> &'a AdmittedWorkload<'a> {
    let owner = workload.owner.map(|owner| &admitted[owner]);
    owner.filter(|owner| owner.written.controller != Controller::None).unwrap_or(workload)
}

fn count<'a>(
    admitted: &AdmittedBundle<'a>,
    mut workloads: Vec<&'a AdmittedWorkload<'a>>,
    scaled: &FxHashMap<WorkloadId, u32>,
) -> PodCounts {
    workloads.sort_by_key(|workload| workload.id);
    workloads.dedup_by_key(|workload| workload.id);
    let pods =
        |workload: &AdmittedWorkload<'_>| scaled.get(&workload.id).copied().or_else(|| admitted.wanted(workload));
    PodCounts::of(workloads.into_iter().map(|workload| (workload, pods(workload).unwrap_or(0))))
}

#[test]
fn budgets_with_one_selector_are_counted_once() {
    use serde_json::json;

    let selector = json!({"matchLabels": {"tier": "server"}});
    let template =
        json!({"metadata": {"labels": {"tier": "server"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let object = |version, kind, at: u32, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": format!("w{at}")}, "spec": spec});
    let workloads =
        (0..20).map(|at| object("apps/v1", "Deployment", at, json!({"selector": selector, "template": template})));
    let budgets = (0..20).map(|at| {
        object("policy/v1", "PodDisruptionBudget", at, json!({"selector": selector, "minAvailable": at % 2}))
    });
    super::testing::simulate_objects(workloads.chain(budgets).collect(), |super::Simulation { cluster, .. }| {
        let groups = &cluster.budgets.compiled.groups;
        assert_eq!(Vec::from_iter(groups.iter().map(|it| (it.budgets.len(), it.distinct.len()))), [(20, 2)]);
        let coverage = crate::admission::BudgetCoverage::new(cluster.admitted);
        let covered: Vec<_> = cluster.admitted.budgets.all().map(|budget| coverage.of(budget).unwrap()).collect();
        assert!(covered.iter().all(|it| it.all.len() == 20 && Arc::ptr_eq(it, &covered[0])));
    });
}
