//! Taints, and tolerations of them.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::Origin;
use crate::source::{Spanned, Str};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Effect {
    pub const NAMES: &[(&str, Self)] = &[
        ("NoSchedule", Self::NoSchedule),
        ("PreferNoSchedule", Self::PreferNoSchedule),
        ("NoExecute", Self::NoExecute),
    ];

    /// Whether a taint of this effect keeps pods off, instead of only discouraging them.
    pub fn repels(self) -> bool {
        self != Self::PreferNoSchedule
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    pub key: Str,
    pub value: Str,
    pub effect: Effect,
}

impl Taint {
    pub fn new(key: &str, effect: Effect) -> Self {
        Self { key: key.into(), value: Str::default(), effect }
    }

    /// Whether it marks a passing state of the node, which a controller or agent will lift.
    pub fn is_node_condition(key: &str) -> bool {
        const PREFIXES: [&str; 2] = ["node.kubernetes.io/", "node.cloudprovider.kubernetes.io/"];
        const ENDINGS: [&str; 4] = ["not-ready", "/unregistered", "/disrupted", "ByClusterAutoscaler"];
        PREFIXES.iter().any(|prefix| key.starts_with(prefix)) || ENDINGS.iter().any(|ending| key.ends_with(ending))
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "`{0}` is not a taint: write `key=value:Effect` or `key:Effect`, with NoSchedule, PreferNoSchedule or NoExecute"
)]
pub struct NotATaint(String);

/// The form of `kubectl taint`.
impl FromStr for Taint {
    type Err = NotATaint;

    fn from_str(text: &str) -> Result<Self, NotATaint> {
        let parsed = text.trim().rsplit_once(':').and_then(|(pair, effect)| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let &(_, effect) = Effect::NAMES.iter().find(|(name, _)| *name == effect)?;
            (!key.is_empty()).then(|| Self { key: key.into(), value: value.into(), effect })
        });
        parsed.ok_or_else(|| NotATaint(text.to_owned()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
pub enum TolerationOperator {
    Equal,
    Exists,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toleration {
    /// Empty for every key.
    pub key: Str,
    /// As written; none means `Equal`.
    pub operator: Option<TolerationOperator>,
    pub value: Str,
    /// None for every effect.
    pub effect: Option<Effect>,
    pub seconds: Option<Spanned<i64>>,
    pub origin: Origin,
}

impl Toleration {
    pub fn exists(key: &str, effect: Effect, origin: Origin) -> Self {
        let operator = Some(TolerationOperator::Exists);
        Self { key: key.into(), operator, effect: Some(effect), origin, ..Self::default() }
    }

    pub fn takes_any_value(&self) -> bool {
        self.operator == Some(TolerationOperator::Exists)
    }

    /// Whether its key and effect reach such a taint, whatever the value.
    pub fn concerns(&self, key: &str, effect: Effect) -> bool {
        self.effect.is_none_or(|own| own == effect) && (self.key.is_empty() || self.key == key)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.concerns(&taint.key, taint.effect) && (self.takes_any_value() || self.value == taint.value)
    }

    /// The same but for its time limit and origin.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.key, self.operator, &self.value, self.effect) == (&other.key, other.operator, &other.value, other.effect)
    }
}
