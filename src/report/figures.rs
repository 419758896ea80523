//! Numbers to be taken in at a glance.

use crate::manifest::{Amount, ResourceList, ResourceName};

/// An amount in the scheduler's unit, written as it is in a finding.
pub fn rounded(name: &ResourceName, count: i64) -> String {
    name.show(name.quantity(count))
}

/// Rounded down. None if the total is zero.
pub fn percent(used: i64, total: i64) -> Option<i128> {
    (100 * i128::from(used)).checked_div(total.into())
}

/// Full only if all is used, and empty only if nothing is.
pub fn bar(used: i64, total: i64) -> String {
    const WIDTH: i128 = 10;
    let (used, total) = (i128::from(used), i128::from(total));
    let filled = match used {
        ..=0 => 0,
        _ if used >= total => WIDTH,
        _ => (used * WIDTH / total).clamp(1, WIDTH - 1),
    };
    "█".repeat(filled as usize) + &"░".repeat((WIDTH - filled) as usize)
}

/// Devices and the like: what has no column of its own.
pub fn others(list: &ResourceList) -> String {
    let is_other = |amount: &&Amount| matches!(*amount.name, ResourceName::Other(_)) && !amount.quantity.is_zero();
    let show = |amount: &Amount| format!("{} {}", amount.name.show(*amount.quantity), amount.name);
    list.iter().filter(is_other).map(show).collect::<Vec<_>>().join(", ")
}

/// `1st`, `2nd`, `11th`.
pub fn ordinal(number: usize) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

pub fn or_unknown(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "?".to_owned(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_written_as_kubectl_writes_them() {
        let cores = [0, 50, 1500, 10_000].map(|count| rounded(&ResourceName::Cpu, count));
        assert_eq!(cores, ["0", "50m", "1500m", "10"]);
        let bytes = [0, 640 << 20, 1536 << 20, 10 << 30].map(|count| rounded(&ResourceName::Memory, count));
        assert_eq!(bytes, ["0", "640Mi", "1536Mi", "10Gi"]);
    }

    #[test]
    fn a_bar_is_full_or_empty_only_if_the_node_is() {
        let filled = |used, total| bar(used, total).matches('█').count();
        assert_eq!([filled(0, 100), filled(1, 100), filled(99, 100), filled(100, 100)], [0, 1, 9, 10]);
        assert_eq!([filled(0, 0), filled(i64::MAX, 1)], [0, 10]);
    }
}
