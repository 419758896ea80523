//! The `count` of a pool.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

#[derive(Clone, Copy, Debug, JsonSchema)]
#[serde(untagged)]
pub enum Count {
    Fixed(u64),
    Autoscaled(Bounds),
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bounds {
    /// The pool starts with this many.
    #[serde(deserialize_with = "number")]
    min: u64,
    #[serde(deserialize_with = "number")]
    max: u64,
}

impl Count {
    /// The least and the most nodes.
    pub fn bounds(self) -> (u32, u32) {
        let narrow = |count: u64| count.try_into().unwrap_or(u32::MAX);
        match self {
            Self::Fixed(count) => (narrow(count), narrow(count)),
            Self::Autoscaled(Bounds { min, max }) => (narrow(min), narrow(max)),
        }
    }
}

fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match Count::deserialize(deserializer)? {
        Count::Fixed(count) => Ok(count),
        Count::Autoscaled(_) => Err(de::Error::custom("expected a number of nodes")),
    }
}

/// By hand, because a derived untagged enum cannot say what was wrong.
impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either)
    }
}

struct Either;

impl<'de> de::Visitor<'de> for Either {
    type Value = Count;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number of nodes, or `{min: 1, max: 10}`")
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<Count, E> {
        Ok(Count::Fixed(count))
    }

    fn visit_u128<E: de::Error>(self, count: u128) -> Result<Count, E> {
        Ok(Count::Fixed(count.try_into().unwrap_or(u64::MAX)))
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<Count, E> {
        self.visit_f64(count as f64)
    }

    /// As in `1e6`.
    fn visit_f64<E: de::Error>(self, count: f64) -> Result<Count, E> {
        if count >= 0.0 && count.fract() == 0.0 {
            return Ok(Count::Fixed(count as u64));
        }
        Err(E::custom(format!("{count} is not a number of nodes; write a whole number, 0 or more")))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Count, A::Error> {
        Bounds::deserialize(MapAccessDeserializer::new(map)).map(Count::Autoscaled)
    }
}
