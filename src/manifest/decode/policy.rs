//! The kinds that make no pods.

use super::affinity::SET_OPERATORS;
use super::{Decoder, stray};
use crate::manifest::{
    Budget, Effect, LimitItem, LimitRange, LimitScope, Meta, NodeObject, Operator, Origin, PriorityClass, Quota,
    QuotaScope, ResourceList, RuntimeClass, ScopeName, Service, Taint,
};
use crate::source::Spanned;
use crate::yaml::Node;

const SCOPES: &[(&str, ScopeName)] = &[
    ("Terminating", ScopeName::Terminating),
    ("NotTerminating", ScopeName::NotTerminating),
    ("BestEffort", ScopeName::BestEffort),
    ("NotBestEffort", ScopeName::NotBestEffort),
    ("PriorityClass", ScopeName::PriorityClass),
    ("CrossNamespacePodAffinity", ScopeName::CrossNamespacePodAffinity),
    ("VolumeAttributesClass", ScopeName::VolumeAttributesClass),
];

impl Decoder {
    fn resources_at(&mut self, parent: Node<'_>, path: &str) -> ResourceList {
        parent.at(path).map(|list| self.resource_list(list)).unwrap_or_default()
    }

    pub(super) fn list_at<'a, T>(
        &mut self,
        parent: Node<'a>,
        path: &str,
        read: impl FnMut(&mut Self, Node<'a>) -> Option<T>,
    ) -> Vec<T> {
        parent.at(path).map(|list| self.list(list, read)).unwrap_or_default()
    }

    pub(super) fn priority_class(&mut self, root: Node<'_>, meta: &Meta) -> PriorityClass {
        self.strays(Some(root), &stray::PRIORITY_CLASS);
        PriorityClass {
            value: root.get("value").map_or(Some(meta.span.with(0)), |value| self.integer(value)),
            global_default: root
                .get("globalDefault")
                .and_then(|flag| self.boolean(flag))
                .unwrap_or(meta.span.with(false)),
            preemption_policy: root.get("preemptionPolicy").and_then(|policy| self.preemption_policy(policy)),
        }
    }

    pub(super) fn runtime_class(&mut self, root: Node<'_>) -> RuntimeClass {
        let overhead = root.get("overhead").and_then(|overhead| overhead.entry("podFixed"));
        RuntimeClass {
            overhead: overhead.map(|entry| entry.key.span().with(self.resource_list(entry.value))),
            has_scheduling: root.get("scheduling").is_some(),
            node_selector: root.at("scheduling.nodeSelector").map(|labels| self.labels(labels)).unwrap_or_default(),
            tolerations: self.list_at(root, "scheduling.tolerations", Self::toleration),
        }
    }

    pub(super) fn limit_range(&mut self, root: Node<'_>) -> LimitRange {
        let mut is_unresolved = false;
        let items = self.watching(&mut is_unresolved, |d| d.list_at(root, "spec.limits", Self::limit_item));
        LimitRange { items, is_unresolved }
    }

    fn limit_item(&mut self, node: Node<'_>) -> Option<LimitItem> {
        self.require(node, "type");
        self.strays(Some(node), &stray::LIMIT_ITEM);
        let mut item = LimitItem {
            scope: match node.str_at("type")? {
                "Container" => LimitScope::Container,
                "Pod" => LimitScope::Pod,
                "PersistentVolumeClaim" => LimitScope::PersistentVolumeClaim,
                _ => return None,
            },
            min: self.resources_at(node, "min"),
            max: self.resources_at(node, "max"),
            default_limits: self.resources_at(node, "default"),
            default_requests: self.resources_at(node, "defaultRequest"),
            max_ratio: self.resources_at(node, "maxLimitRequestRatio"),
        };
        if item.scope == LimitScope::Container {
            item.default_limits.fill_from(&item.max, &Origin::Limit);
            item.default_requests.fill_from(&item.default_limits, &Origin::Limit);
            item.default_requests.fill_from(&item.min, &Origin::Limit);
        }
        Some(item)
    }

    pub(super) fn quota(&mut self, root: Node<'_>) -> Quota {
        let mut scopes = self.list_at(root, "spec.scopes", |d, name| {
            Some(QuotaScope { name: *d.choice(name, SCOPES)?, operator: Operator::Exists, values: Vec::new() })
        });
        scopes.extend(self.list_at(root, "spec.scopeSelector.matchExpressions", |d, item| {
            Some(QuotaScope {
                name: *d.choice(item.get("scopeName")?, SCOPES)?,
                operator: *d.choice(item.get("operator")?, SET_OPERATORS)?,
                values: d.list_at(item, "values", Self::string),
            })
        }));
        Quota { hard: self.resources_at(root, "spec.hard"), scopes }
    }

    pub(super) fn budget(&mut self, root: Node<'_>) -> Budget {
        const POLICIES: &[(&str, bool)] = &[("IfHealthyBudget", false), ("AlwaysAllow", true)];
        let (mut budget, mut is_unresolved) = (Budget::default(), false);
        let Some(spec) = root.get("spec") else { return budget };
        for (field, entry) in self.fields(spec) {
            self.watching(&mut is_unresolved, |d| match field {
                "selector" => budget.selector = Some(d.selector(entry)),
                "minAvailable" => budget.min_available = d.portion(entry.value),
                "maxUnavailable" => budget.max_unavailable = d.portion(entry.value),
                "unhealthyPodEvictionPolicy" => {
                    budget.always_evicts_unhealthy = d.choice(entry.value, POLICIES).is_some_and(|always| *always);
                }
                _ => d.stray(entry, &stray::BUDGET),
            });
        }
        Budget { is_unresolved, ..budget }
    }

    pub(super) fn service(&mut self, root: Node<'_>) -> Service {
        Service { selector: root.at("spec.selector").map(|labels| self.labels(labels)).unwrap_or_default() }
    }

    pub(super) fn node(&mut self, root: Node<'_>) -> NodeObject {
        let cordon = root.at("spec.unschedulable").and_then(|flag| self.boolean(flag));
        let images = root.items_at("status.images").flat_map(|image| {
            let size = image.get("sizeBytes").and_then(Node::as_int).unwrap_or(0);
            image.items_at("names").map(move |name| (name.text().into(), size))
        });
        NodeObject {
            taints: self.list_at(root, "spec.taints", Self::taint),
            cordon: cordon.filter(|flag| **flag).map(|flag| flag.span),
            capacity: self.resources_at(root, "status.capacity"),
            allocatable: self.resources_at(root, "status.allocatable"),
            provider_id: root.str_at("spec.providerID").unwrap_or_default().into(),
            kubelet_version: root.str_at("status.nodeInfo.kubeletVersion").and_then(|version| version.parse().ok()),
            images: images.collect(),
        }
    }

    fn taint(&mut self, node: Node<'_>) -> Option<Spanned<Taint>> {
        self.require(node, "key");
        self.require(node, "effect");
        let value = node.get("value").and_then(|value| self.string(value)).unwrap_or_default().value;
        let effect = *self.choice(node.get("effect")?, Effect::NAMES)?;
        Some(self.name(node.get("key")?)?.map(|key| Taint { key, value, effect }))
    }
}
