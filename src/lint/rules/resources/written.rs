//! Amounts as their author spelt them.

use crate::manifest::{Amount, Origin, PodSpec, Resources};
use crate::quantity::{self, Quantity};

/// No container runs in less.
pub const LEAST_MEMORY: Quantity = Quantity::mebibytes(1);

/// The `resources` of each container, and of the pod itself.
pub fn blocks(spec: &PodSpec) -> impl Iterator<Item = &Resources> + Clone {
    spec.containers.iter().map(|container| &container.resources).chain(spec.resources.as_deref())
}

/// The number and the suffix of an amount; none if it was filled in.
pub fn spelling(amount: &Amount) -> Option<(&str, &str)> {
    (amount.origin == Origin::Written).then(|| quantity::split_suffix(&amount.written))
}

/// The number with the suffix `Mi`, if that is a likely size.
pub fn as_mebibytes(number: &str) -> Option<String> {
    number.parse::<u32>().is_ok_and(|count| (16..=262_144).contains(&count)).then(|| format!("{number}Mi"))
}
