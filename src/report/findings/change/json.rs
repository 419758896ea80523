//! What the JSON report of a diff has besides that of a check.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::rows;
use crate::change::{Change, ChangeKind, FieldChange, PoolChange, PoolLoad, Usage, WorkloadChange};
use crate::report::json::Object;

/// Only `podfit diff` has these fields.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DiffReport<'a> {
    /// The ref and the commit that the work tree was compared with.
    base: &'a str,
    /// How many findings of the base are gone.
    resolved: usize,
    changes: Vec<ChangeEntry<'a>>,
    /// The pools of each bundle in which something changes.
    capacity: Vec<CapacityEntry<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct ChangeEntry<'a> {
    /// Null for the plain files.
    bundle: Option<&'a str>,
    #[serde(flatten)]
    workload: Object<'a>,
    change: ChangeKind,
    /// Only those that differ. Null is absent or unknown.
    fields: BTreeMap<String, &'a FieldChange>,
}

/// A side is null if it has no such bundle, or no inventory.
#[derive(Debug, Serialize, JsonSchema)]
struct CapacityEntry<'a> {
    bundle: Option<&'a str>,
    pool: &'a str,
    cpu: Requested,
    memory: Requested,
    nodes: Nodes,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Requested {
    from: Option<i64>,
    to: Option<i64>,
    allocatable: Option<i64>,
    allocatable_before: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Nodes {
    from: Option<usize>,
    to: Option<usize>,
}

impl<'a> DiffReport<'a> {
    pub fn of(change: &'a Change, resolved: usize) -> Self {
        let workload = |WorkloadChange { bundle, id, kind, fields }: &'a WorkloadChange| ChangeEntry {
            bundle: bundle.as_deref(),
            workload: Object::named(id),
            change: *kind,
            fields: fields.iter().map(|(field, change)| (rows::key_of(field), change)).collect(),
        };
        let pool = |PoolChange { bundle, pool, from, to }: &'a PoolChange| {
            let requested = |of: fn(PoolLoad) -> Usage| Requested {
                from: from.map(|load| of(load).requested),
                to: to.map(|load| of(load).requested),
                allocatable: to.map(|load| of(load).allocatable),
                allocatable_before: from.map(|load| of(load).allocatable),
            };
            let nodes = Nodes { from: from.map(|load| load.nodes), to: to.map(|load| load.nodes) };
            CapacityEntry {
                bundle: bundle.as_deref(),
                pool,
                cpu: requested(|it| it.cpu),
                memory: requested(|it| it.memory),
                nodes,
            }
        };
        let changes = change.workloads.iter().map(workload).collect();
        Self { base: &change.base, resolved, changes, capacity: change.pools.iter().map(pool).collect() }
    }
}
