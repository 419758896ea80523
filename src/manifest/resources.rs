//! Requests and limits.

use std::cmp::Ordering;
use std::fmt;

use crate::quantity::Quantity;
use crate::source::{Span, Spanned, Str};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResourceName {
    Cpu,
    Memory,
    EphemeralStorage,
    Pods,
    Other(Str),
}

impl ResourceName {
    /// The two that decide the QoS class.
    pub const COMPUTE: [Self; 2] = [Self::Cpu, Self::Memory];
    /// What a claim requests.
    pub const STORAGE: Self = Self::Other(Str::const_new("storage"));

    pub fn as_str(&self) -> &str {
        match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::EphemeralStorage => "ephemeral-storage",
            Self::Pods => "pods",
            Self::Other(name) => name,
        }
    }

    /// A device or the like: a name with a domain, outside `kubernetes.io`.
    pub fn is_extended(&self) -> bool {
        matches!(self, Self::Other(name) if name.contains('/') && !name.contains("kubernetes.io/"))
    }

    /// The page size as written, if this is `hugepages-SIZE`.
    pub fn huge_page_size(&self) -> Option<&str> {
        self.as_str().strip_prefix("hugepages-")
    }

    /// For a sentence, where Kubernetes' docs write "CPU".
    pub fn noun(&self) -> &str {
        if *self == Self::Cpu { "CPU" } else { self.as_str() }
    }

    pub fn is_in_bytes(&self) -> bool {
        matches!(self, Self::Memory | Self::EphemeralStorage) || self.huge_page_size().is_some()
    }

    /// A quantity in the scheduler's unit: millicores for CPU, whole units for the rest.
    pub fn count(&self, quantity: Quantity) -> i64 {
        if *self == Self::Cpu { quantity.milli() } else { quantity.units() }
    }

    /// The inverse of [`count`](Self::count).
    pub fn quantity(&self, count: i64) -> Quantity {
        match self {
            Self::Cpu => Quantity::from_milli(count),
            _ if self.is_in_bytes() => Quantity::from_bytes(count),
            _ => Quantity::from_units(count),
        }
    }

    /// A quantity for people: exact where that is short, else rounded to a binary unit.
    pub fn show(&self, quantity: Quantity) -> String {
        let exact = quantity.to_string();
        let bytes = quantity.units() as f64;
        let unit = [("Ti", 40), ("Gi", 30), ("Mi", 20)].into_iter().find(|(_, bits)| bytes >= 2_f64.powi(*bits));
        match unit {
            Some((suffix, bits)) if self.is_in_bytes() && exact.len() > "12345Mi".len() => {
                format!("{:.2}{suffix}", bytes / 2_f64.powi(bits))
            }
            _ => exact,
        }
    }
}

impl From<&str> for ResourceName {
    fn from(name: &str) -> Self {
        match name {
            "cpu" => Self::Cpu,
            "memory" => Self::Memory,
            "ephemeral-storage" => Self::EphemeralStorage,
            "pods" => Self::Pods,
            other => Self::Other(other.into()),
        }
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl PartialOrd for ResourceName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ResourceName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
pub enum QosClass {
    BestEffort,
    Burstable,
    Guaranteed,
}

impl fmt::Display for QosClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// How a value came to be in a pod. Its span is the place that supplied it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    #[default]
    Written,
    /// A request that the API server copied from the limit.
    Limit,
    /// A sum over containers.
    Sum,
    LimitRange(Str),
    RuntimeClass(Str),
    /// The default of the operator that makes the pod.
    Operator,
    /// An injector's default.
    Preset,
    /// An annotation that sizes an injected container.
    Annotation,
    /// `inject` in the config.
    Config,
    /// Added by the pod's controller or by an admission plugin, with no object behind it.
    Kubernetes,
}

/// One entry of a resource list.
#[derive(Clone, Debug)]
pub struct Amount {
    pub name: Spanned<ResourceName>,
    pub quantity: Spanned<Quantity>,
    /// The quantity as it was spelt; empty for a sum.
    pub written: Str,
    pub origin: Origin,
}

impl Amount {
    /// An amount that was worked out instead of written; `cause` is the place that led to it.
    pub fn derived(name: ResourceName, quantity: Quantity, cause: Span) -> Self {
        Self { name: cause.with(name), quantity: cause.with(quantity), written: Str::default(), origin: Origin::Sum }
    }

    pub fn span(&self) -> Span {
        self.quantity.span
    }

    pub fn with_origin(&self, origin: Origin) -> Self {
        Self { origin, ..self.clone() }
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.quantity == other.quantity
    }
}

/// As the author wrote it, where someone did.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.written.is_empty() { f.write_str(&self.name.show(*self.quantity)) } else { f.write_str(&self.written) }
    }
}

/// Sorted by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceList(Vec<Amount>);

impl ResourceList {
    pub fn get(&self, name: &ResourceName) -> Option<&Amount> {
        self.0.iter().find(|amount| *amount.name == *name)
    }

    /// The amount, unless it is absent or zero: for QoS and for the kubelet those are the same.
    pub fn non_zero(&self, name: &ResourceName) -> Option<&Amount> {
        self.get(name).filter(|amount| !amount.quantity.is_zero())
    }

    /// Zero if absent.
    pub fn quantity(&self, name: &ResourceName) -> Quantity {
        self.get(name).map_or(Quantity::ZERO, |amount| *amount.quantity)
    }

    /// In the scheduler's unit; zero if absent.
    pub fn count(&self, name: &ResourceName) -> i64 {
        name.count(self.quantity(name))
    }

    pub fn insert(&mut self, amount: Amount) {
        match self.0.binary_search_by(|known| known.name.value.cmp(&amount.name)) {
            Ok(index) => self.0[index] = amount,
            Err(index) => {
                // Lists are short and many, so room to spare adds up.
                self.0.reserve_exact(1);
                self.0.insert(index, amount);
            }
        }
    }

    /// Takes from `defaults` each resource that is absent here.
    pub fn fill_from(&mut self, defaults: &Self, origin: &Origin) {
        for amount in defaults.iter() {
            if self.get(&amount.name).is_none() {
                self.insert(amount.with_origin(origin.clone()));
            }
        }
    }

    /// Adds to an entry. A sum keeps the place of the part that was the larger.
    pub fn add(&mut self, amount: &Amount) {
        let Some(known) = self.0.iter_mut().find(|known| known.name == amount.name) else {
            return self.insert(amount.clone());
        };
        let cause = if *amount.quantity > *known.quantity { amount.span() } else { known.span() };
        *known = Amount::derived(amount.name.value.clone(), *known.quantity + *amount.quantity, cause);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|amount| self.add(amount));
    }

    /// Keeps the larger of each resource.
    pub fn raise_to(&mut self, other: &Self) {
        for amount in other.iter() {
            if self.get(&amount.name).is_none_or(|known| *known.quantity < *amount.quantity) {
                self.insert(amount.clone());
            }
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Amount> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<Amount> for ResourceList {
    fn from_iter<I: IntoIterator<Item = Amount>>(amounts: I) -> Self {
        let amounts = amounts.into_iter();
        let mut list = Self(Vec::with_capacity(amounts.size_hint().1.unwrap_or(0)));
        amounts.for_each(|amount| list.insert(amount));
        list
    }
}

/// A `resources:` block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resources {
    pub requests: ResourceList,
    pub limits: ResourceList,
}

/// One of the two lists of a `resources:` block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Request,
    Limit,
}

impl Resources {
    pub fn side_mut(&mut self, side: Side) -> &mut ResourceList {
        match side {
            Side::Request => &mut self.requests,
            Side::Limit => &mut self.limits,
        }
    }
}
