//! The objects that serve bundles other than their own.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Unit;
use crate::manifest::{Body, Identity, Object};

/// Only those on which all definitions agree.
#[derive(Default)]
pub(super) struct Common<'a> {
    classes: Vec<&'a Object>,
    namespaces: BTreeMap<&'a str, &'a Object>,
}

impl<'a> Common<'a> {
    /// `loose` are those of the `deployed` units that are in no cluster.
    pub fn of(deployed: &[&'a Unit], loose: &[&'a Unit]) -> Self {
        let objects = || deployed.iter().flat_map(|unit| &unit.manifest.objects);
        let undisputed: FxHashSet<_> = agreed(objects().filter(is_namespace)).map(|object| &object.meta.id).collect();
        // A Namespace that comes with workloads may be for their environment alone.
        let is_groundwork = |unit: &&&Unit| unit.manifest.objects.iter().all(|object| object.workload().is_none());
        let offered = loose.iter().filter(is_groundwork).flat_map(|unit| &unit.manifest.objects);
        let offered = offered.filter(is_namespace).filter(|object| undisputed.contains(&object.meta.id));
        let mut namespaces: BTreeMap<_, _> = offered.map(|object| (object.meta.id.name.as_str(), object)).collect();
        // `default` also stands for a namespace that nobody has named yet.
        namespaces.remove("default");
        Self { classes: agreed(objects().filter(is_class)).collect(), namespaces }
    }

    /// The classes that a bundle of these objects lacks.
    pub fn classes_for(&self, own: impl Iterator<Item = &'a Object>) -> Vec<&'a Object> {
        if self.classes.is_empty() {
            return Vec::new();
        }
        let defined: FxHashSet<_> = own.filter(is_class).map(|object| &object.meta.id).collect();
        self.classes.iter().copied().filter(|class| !defined.contains(&class.meta.id)).collect()
    }

    /// The Namespaces that the workloads among these objects are in, and that are not among them.
    pub fn namespaces_for(&self, own: impl Iterator<Item = &'a Object> + Clone) -> Vec<&'a Object> {
        if self.namespaces.is_empty() {
            return Vec::new();
        }
        let defined: BTreeSet<_> = own.clone().filter(is_namespace).map(|it| it.meta.id.name.as_str()).collect();
        let used: BTreeSet<_> = own.filter_map(Object::workload).map(|it| it.meta.id.namespace.as_str()).collect();
        used.difference(&defined).filter_map(|name| self.namespaces.get(name).copied()).collect()
    }
}

fn agreed<'a>(objects: impl Iterator<Item = &'a Object>) -> impl Iterator<Item = &'a Object> {
    let mut by_id: BTreeMap<&Identity, Option<&Object>> = BTreeMap::new();
    for object in objects {
        let agreed = by_id.entry(&object.meta.id).or_insert(Some(object));
        *agreed = agreed.filter(|first| match (&first.body, &object.body) {
            (Body::PriorityClass(a), Body::PriorityClass(b)) => a == b,
            (Body::RuntimeClass(a), Body::RuntimeClass(b)) => a == b,
            (Body::DeviceClass(a), Body::DeviceClass(b)) => a == b,
            (Body::StorageClass(a), Body::StorageClass(b)) => a == b,
            (Body::Namespace, Body::Namespace) => {
                first.meta.labels == object.meta.labels && first.meta.annotations == object.meta.annotations
            }
            _ => false,
        });
    }
    by_id.into_values().flatten()
}

fn is_class(object: &&Object) -> bool {
    matches!(object.body, Body::PriorityClass(_) | Body::RuntimeClass(_) | Body::DeviceClass(_) | Body::StorageClass(_))
}

fn is_namespace(object: &&Object) -> bool {
    matches!(object.body, Body::Namespace)
}
