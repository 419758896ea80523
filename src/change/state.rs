//! What one bundle comes to: its workloads, where their pods run, and how full its pools are.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::Fields;
use crate::admission::{AdmittedBundle, AdmittedWorkload};
use crate::manifest::{Identity, ResourceName};
use crate::model::Model;
use crate::project::{Bundle, Project};
use crate::scheduler::{Cluster, PodId};
use crate::source::{Span, Str};

pub(super) struct BundleState {
    pub name: Option<String>,
    pub workloads: FxHashMap<Span, WorkloadState>,
    /// None without an inventory, or if the pods were not placed.
    pub pools: Option<BTreeMap<Str, PoolLoad>>,
}

pub(super) struct WorkloadState {
    pub id: Identity,
    /// Its position in the bundle.
    pub rank: usize,
    pub is_checked: bool,
    pub replicas: Option<u32>,
    pub fields: Fields,
    /// The node of each pod that has one.
    pub nodes: Vec<(PodId, Str)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoolLoad {
    pub nodes: usize,
    pub cpu: Usage,
    pub memory: Usage,
}

/// In the scheduler's unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub requested: i64,
    pub allocatable: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Admitted,
    Placed,
}

impl BundleState {
    pub fn of_each(project: &Project, depth: Depth) -> Vec<Self> {
        project.bundles().par_iter().map(|bundle| Self::of(bundle, depth)).collect()
    }

    fn of(bundle: &Bundle<'_>, depth: Depth) -> Self {
        let admitted = AdmittedBundle::admit(bundle);
        let model = Model::new(&admitted);
        let cluster = match depth {
            Depth::Admitted => None,
            Depth::Placed => model.simulation().map(|steady| &steady.cluster),
        };
        let mut budgets: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut seen = FxHashSet::default();
        for budget in admitted.budgets.all() {
            let Some(covered) = model.budget_coverage.of(budget).filter(|it| !it.all.is_empty()) else { continue };
            if seen.insert((Arc::as_ptr(&covered), budget.min_available, budget.max_unavailable)) {
                covered.all.iter().for_each(|workload| budgets.entry(workload.id).or_default().push(budget.body));
            }
        }
        let state = |workload: &AdmittedWorkload<'_>| WorkloadState {
            id: workload.meta.id.clone(),
            rank: workload.id.index(),
            is_checked: workload.is_checked(),
            replicas: workload.scale.usual(),
            fields: Fields::of(workload, &model, budgets.get(&workload.id).map_or(&[], Vec::as_slice)),
            nodes: cluster.map(|cluster| nodes_of(workload, cluster)).unwrap_or_default(),
        };
        // A snapshot's own pods stay where they are, whatever the change.
        let workloads = admitted.workloads.iter().filter(|it| it.is_checked() || !it.is_bound());
        Self {
            name: bundle.name.map(str::to_owned),
            workloads: workloads.map(|workload| (workload.meta.span, state(workload))).collect(),
            pools: if bundle.is_sample { None } else { cluster.map(pools) },
        }
    }
}

fn nodes_of(workload: &AdmittedWorkload<'_>, cluster: &Cluster<'_>) -> Vec<(PodId, Str)> {
    cluster.pods_of(workload.id).iter().map(|&pod| (pod, cluster.node(cluster.node_of(pod)).name.clone())).collect()
}

/// A node of no pool counts as a pool of its own.
fn pools(cluster: &Cluster<'_>) -> BTreeMap<Str, PoolLoad> {
    let mut pools: BTreeMap<Str, PoolLoad> = BTreeMap::new();
    for id in cluster.node_ids() {
        let node = cluster.node(id);
        let load = pools.entry(node.group().into()).or_default();
        load.nodes += 1;
        for (usage, name) in [(&mut load.cpu, ResourceName::Cpu), (&mut load.memory, ResourceName::Memory)] {
            usage.requested = usage.requested.saturating_add(cluster.requested(id, &name));
            usage.allocatable = usage.allocatable.saturating_add(node.allocatable.count(&name));
        }
    }
    pools
}
