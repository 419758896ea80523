//! `pools:`, the short way to write an inventory.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

use super::{Node, Pool, Shape};
use crate::manifest::{Amount, Label, ResourceList, ResourceName, Taint, keys};
use crate::quantity::Quantity;
use crate::source::{InputError, Span};
use crate::yaml::{self, typed::Parsed};

const DEFAULT_MAX_PODS: u32 = 110;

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
    /// What pods may take of each node, as `kubectl describe node` shows it.
    #[serde(default)]
    allocatable: BTreeMap<String, Parsed<Size>>,
    /// The whole machine. Its memory enters `oom_score_adj`. Defaults to `allocatable`.
    #[serde(default)]
    capacity: BTreeMap<String, Parsed<Size>>,
    /// How many pods a node takes. Defaults to 110.
    max_pods: Option<u32>,
    /// Nodes are dealt round these zones.
    #[serde(default)]
    zones: Vec<String>,
    #[serde(default)]
    labels: BTreeMap<String, Parsed<String>>,
    /// Each as `key=value:Effect`.
    #[serde(default)]
    taints: Vec<Parsed<Taint>>,
}

#[derive(Clone, Copy, Debug)]
struct Size(Quantity);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let quantity = text.parse::<Quantity>().ok().filter(|quantity| !quantity.is_negative());
        quantity.map(Self).ok_or_else(|| format!("`{text}` is not a size; write one such as `3920m`, `4` or `14Gi`"))
    }
}

#[derive(Clone, Copy, Debug, JsonSchema)]
#[serde(untagged)]
enum Count {
    Fixed(u32),
    Autoscaled(Bounds),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Bounds {
    /// The pool starts with this many.
    min: u32,
    max: u32,
}

/// By hand, because a derived untagged enum cannot say what was wrong.
impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Count;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number of nodes, or `{min: 1, max: 10}`")
            }

            fn visit_u64<E: de::Error>(self, count: u64) -> Result<Count, E> {
                Ok(Count::Fixed(count.try_into().unwrap_or(u32::MAX)))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Count, A::Error> {
                Bounds::deserialize(MapAccessDeserializer::new(map)).map(Count::Autoscaled)
            }
        }

        deserializer.deserialize_any(Either)
    }
}

impl PoolSpec {
    /// `written` is the same pool as the span reader sees it.
    pub(super) fn pool(&self, written: yaml::Node<'_>) -> Result<Pool, InputError> {
        let place = |path: &[&str]| {
            path.iter().try_fold(written, |node, key| node.get(key)).map_or(written.head(), yaml::Node::head)
        };
        let span = place(&["name"]);
        let (min, max) = match self.count {
            Count::Fixed(count) => (count, count),
            Count::Autoscaled(Bounds { min, max }) if min <= max => (min, max),
            Count::Autoscaled(_) => return Err(InputError::at(place(&["count"]), "`min` is above `max`")),
        };
        let sizes = |field: &str, sizes: &BTreeMap<String, Parsed<Size>>| -> ResourceList {
            let amount = |(name, Parsed(Size(size))): (&String, &Parsed<Size>)| {
                Amount::derived(name.as_str().into(), *size, place(&[field, name]))
            };
            sizes.iter().map(amount).collect()
        };
        let label = |(key, Parsed(value)): (&String, &Parsed<String>)| {
            let span = place(&["labels", key]);
            Label { key: span.with(key.into()), value: span.with(value.into()) }
        };
        let taint_spans = written.get("taints").into_iter().flat_map(yaml::Node::items).map(yaml::Node::span);
        let mut node = Node {
            span,
            labels: self.labels.iter().map(label).collect(),
            taints: self.taints.iter().zip(taint_spans).map(|(Parsed(taint), span)| span.with(taint.clone())).collect(),
            allocatable: sizes("allocatable", &self.allocatable),
            capacity: sizes("capacity", &self.capacity),
            ..Node::default()
        };
        self.complete_size(&mut node, span)?;
        let in_zone = |zone: &String| {
            let mut node = node.clone();
            node.labels.set(keys::ZONE, zone, place(&["zones"]));
            Shape { node, rank: 0 }
        };
        let mut shapes: Vec<_> = self.zones.iter().map(in_zone).collect();
        if shapes.is_empty() {
            shapes.push(Shape { node, rank: 0 });
        }
        Ok(Pool { name: self.name.as_str().into(), span, shapes, min, max, limits: ResourceList::default() })
    }

    fn complete_size(&self, node: &mut Node, span: Span) -> Result<(), InputError> {
        if let Some(missing) = ResourceName::COMPUTE.iter().find(|name| node.allocatable.get(name).is_none()) {
            return Err(InputError::at(span, format!("pool `{}` does not say how much {missing} it has", self.name))
                .help("add `allocatable: {cpu: 3920m, memory: 14Gi}`, with the figures of `kubectl describe node`"));
        }
        if self.max_pods.is_some() || node.allocatable.get(&ResourceName::Pods).is_none() {
            let pods = Quantity::from_units(self.max_pods.unwrap_or(DEFAULT_MAX_PODS).into());
            node.allocatable.insert(Amount::derived(ResourceName::Pods, pods, span));
        }
        if node.allocatable.get(&ResourceName::EphemeralStorage).is_none() {
            node.unstated.push(ResourceName::EphemeralStorage);
        }
        node.capacity.raise_to(&node.allocatable);
        Ok(())
    }
}
