//! `pools:`, the short way to write an inventory.

use std::collections::BTreeMap;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::builder::too_many_nodes;
use super::cloud::{DEFAULT_MAX_PODS, INSTANCE_TYPE, Machine};
use super::count::Count;
use super::template::{PoolTemplate, Zones};
use super::{Agent, AgentKind, Node, Provider, fields, names, resource_names};
use crate::limits;
use crate::manifest::{Amount, Label, ResourceList, ResourceName, Taint, keys};
use crate::quantity::Quantity;
use crate::source::{InputError, Span};
use crate::yaml::{self, typed::Parsed};

/// The node pools of a cluster.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "podfit inventory")]
pub struct InventoryFile {
    pub pools: Vec<PoolSpec>,
}

/// A group of alike nodes, named `NAME-1`, `NAME-2` and so on.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PoolSpec {
    name: String,
    /// How many nodes it has, or `{min, max}` if it is autoscaled.
    count: Count,
    /// The managed service that runs it, which adds its own labels and taints.
    provider: Option<Provider>,
    /// The machine, such as `m6i.xlarge`, `n2-standard-4` or `Standard_D4s_v5`. Its size is estimated.
    instance_type: Option<String>,
    /// Whether its nodes are the provider's spot capacity.
    #[serde(default)]
    spot: bool,
    /// What pods may take of each node, as `kubectl describe node` shows it. Wins over an estimate.
    #[serde(default)]
    allocatable: BTreeMap<String, Parsed<Size>>,
    /// The whole machine. Its memory enters `oom_score_adj`. Defaults to `allocatable`.
    #[serde(default)]
    capacity: BTreeMap<String, Parsed<Size>>,
    /// How many pods a node takes. Defaults to 110, on AKS to 250, and on EKS to what its network interfaces allow.
    #[schemars(range(min = 1))]
    max_pods: Option<u32>,
    /// Nodes are dealt round these zones. A pool with a `provider` and none of these is given some.
    #[serde(default)]
    zones: Vec<String>,
    #[serde(default)]
    labels: BTreeMap<String, Parsed<String>>,
    /// Each as `key=value:Effect`.
    #[serde(default)]
    taints: Vec<Parsed<Taint>>,
    /// What each DaemonSet requests of a node, by `namespace/name`. A manifest of the DaemonSet replaces its entry.
    #[serde(default)]
    daemon_sets: BTreeMap<String, BTreeMap<String, Parsed<Size>>>,
    /// What each static pod requests of a node, by `namespace/name`.
    #[serde(default)]
    static_pods: BTreeMap<String, BTreeMap<String, Parsed<Size>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Size(pub Quantity);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        fields::size(text).map(Self)
    }
}

/// The span of a pool's value, or of the pool where that is not written.
fn place(pool: yaml::Node<'_>, path: &[&str]) -> Span {
    path.iter().try_fold(pool, |node, key| node.get(key)).map_or(pool.head(), yaml::Node::head)
}

fn sizes(sizes: &BTreeMap<String, Parsed<Size>>, pool: yaml::Node<'_>, path: &[&str]) -> fields::Result<ResourceList> {
    let amount = |(name, Parsed(Size(size))): (&String, &Parsed<Size>)| {
        let span = place(pool, &[path, &[name]].concat());
        names::check_key("resource name", name, span).map(|()| Amount::derived(name.as_str().into(), *size, span))
    };
    sizes.iter().map(amount).collect()
}

impl PoolSpec {
    /// `written` is the same pool as the span reader sees it.
    pub(super) fn template(&self, written: yaml::Node<'_>) -> fields::Result<PoolTemplate> {
        let (min, max) = self.count.bounds();
        if min > max {
            return Err(InputError::at(place(written, &["count"]), "`min` is above `max`"));
        } else if min > limits::NODES {
            return Err(too_many_nodes(place(written, &["count"])));
        }
        let mut node = self.node(written)?;
        let labels = node.labels.clone();
        let machine = self.size(&mut node, written)?;
        match self.provider {
            Some(provider) => provider.add_platform_labels(&mut node, &self.name, machine.as_ref(), self.spot),
            None if self.spot => {
                return Err(InputError::at(place(written, &["spot"]), "`spot` needs a `provider`")
                    .help("add `provider: eks`, `gke` or `aks`, or write the labels and taints of your spot nodes"));
            }
            None => node.provider = Provider::of(&labels),
        }
        node.unknown_labels.close(&labels);
        let zones = if self.zones.is_empty() && self.provider.is_some() && labels.find(keys::ZONE).is_none() {
            Zones::Unstated { region: None, bounds: Vec::new() }
        } else {
            let zones: Vec<_> = fields::list(written, "zones")?.into_iter().map(fields::text).collect();
            zones.iter().try_for_each(|zone| names::check_word("zone", zone, zone.span))?;
            Zones::Stated(zones)
        };
        let lists = [&self.allocatable, &self.capacity].into_iter();
        let lists = lists.chain(self.daemon_sets.values()).chain(self.static_pods.values());
        let misspelt = lists.flat_map(BTreeMap::keys).filter_map(|name| resource_names::note(&self.name, name));
        Ok(PoolTemplate {
            has_platform_taints: self.provider.is_some(),
            notes: machine.iter().filter_map(Machine::note).chain(misspelt).collect(),
            ..PoolTemplate::uniform(&self.name, node, (min, max), zones)
        })
    }

    /// A node with the labels, taints and agents that are written.
    fn node(&self, written: yaml::Node<'_>) -> fields::Result<Node> {
        let label = |(key, Parsed(value)): (&String, &Parsed<String>)| {
            let entry = written.get("labels").and_then(|labels| labels.entry(key));
            let (key_span, span) = entry.map_or((written.head(), written.head()), |e| (e.key.span(), e.value.span()));
            Label { key: key_span.with(key.into()), value: span.with(value.into()) }
        };
        let taint_spans = written.items_at("taints").map(yaml::Node::span);
        let node = Node {
            span: place(written, &["name"]),
            labels: self.labels.iter().map(label).collect(),
            taints: self.taints.iter().zip(taint_spans).map(|(Parsed(taint), span)| span.with(taint.clone())).collect(),
            agents: self.agents(written)?.into(),
            ..Node::default()
        };
        node.labels.iter().try_for_each(names::check_label)?;
        node.taints.iter().try_for_each(names::check_taint)?;
        Ok(node)
    }

    fn agents(&self, written: yaml::Node<'_>) -> fields::Result<Vec<Agent>> {
        let lists = [
            (AgentKind::DaemonSet, "daemonSets", &self.daemon_sets),
            (AgentKind::StaticPod, "staticPods", &self.static_pods),
        ];
        let mut agents = Vec::new();
        for (kind, field, entries) in lists {
            for (key, requests) in entries {
                let (namespace, name) = key.split_once('/').unwrap_or(("default", key));
                let requests = sizes(requests, written, &[field, key])?;
                agents.push(Agent { kind, namespace: namespace.into(), name: name.into(), requests });
            }
        }
        Ok(agents)
    }

    /// Gives the node its estimate, and then the figures that are written. Returns the machine, if it is known.
    fn size(&self, node: &mut Node, written: yaml::Node<'_>) -> fields::Result<Option<Machine>> {
        let mut stated = sizes(&self.allocatable, written, &["allocatable"])?;
        if let Some(pods) = self.max_pods {
            let span = place(written, &["maxPods"]);
            if pods == 0 {
                return Err(InputError::at(span, "`maxPods` must be 1 or more"));
            }
            stated.insert(Amount::derived(ResourceName::Pods, Quantity::from_units(pods.into()), span));
        }
        let missing = ResourceName::COMPUTE.iter().find(|name| stated.get(name).is_none());
        let max_pods = stated.get(&ResourceName::Pods).map(|pods| pods.quantity.units().min(u32::MAX.into()));
        let name = self.instance_type.as_deref().map(|name| place(written, &["instanceType"]).with(name));
        let found = self.provider.zip(name).and_then(|(provider, name)| provider.machine(&name, max_pods));
        match (&found, name, missing) {
            (Some((machine, sizing)), Some(name), _) => machine.apply_to(node, *sizing, name.span),
            (_, Some(name), None) => {
                names::check_word("instance type", &name, name.span)?;
                node.add_labels(&[(INSTANCE_TYPE, &name)]);
            }
            (_, Some(name), Some(_)) => {
                return Err(self.provider.map_or_else(|| needs_provider(name.span, &name), |p| p.unknown_type(name)));
            }
            (_, None, Some(missing)) => {
                let help = "add `allocatable: {cpu: 3920m, memory: 14Gi}`, with the figures of \
                    `kubectl describe node`, or a `provider` and an `instanceType`";
                let message = format!("pool `{}` does not say how much {missing} it has", self.name);
                return Err(InputError::at(node.span, message).help(help));
            }
            (_, None, None) => {}
        }
        stated.iter().for_each(|amount| node.allocatable.insert(amount.clone()));
        node.unstated.retain(|name| stated.get(name).is_none());
        if node.allocatable.get(&ResourceName::Pods).is_none() {
            let pods = Quantity::from_units(self.provider.map_or(DEFAULT_MAX_PODS, Provider::default_max_pods).into());
            node.allocatable.insert(Amount::derived(ResourceName::Pods, pods, node.span));
        }
        sizes(&self.capacity, written, &["capacity"])?.iter().for_each(|amount| node.capacity.insert(amount.clone()));
        node.capacity.raise_to(&node.allocatable);
        Ok(found.map(|(machine, _)| machine))
    }
}

fn needs_provider(span: Span, instance_type: &str) -> InputError {
    let provider = Provider::offering(instance_type).map_or("eks`, `gke` or `aks", Provider::key);
    InputError::at(span, "`instanceType` needs a `provider`").help(format!("add `provider: {provider}`"))
}
