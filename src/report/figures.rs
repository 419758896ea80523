//! Numbers to be taken in at a glance.

use crate::manifest::{Amount, ResourceList, ResourceName};

/// An amount in the scheduler's unit: CPU in cores, bytes rounded to a binary unit.
pub fn rounded(name: &ResourceName, count: i64) -> String {
    const UNITS: [(&str, i32); 4] = [("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)];
    let trimmed = |number: String| number.trim_end_matches('0').trim_end_matches('.').to_owned();
    match UNITS.into_iter().find(|(_, bits)| count >> bits > 0) {
        _ if *name == ResourceName::Cpu => trimmed(format!("{}.{:03}", count / 1000, count % 1000)),
        Some((unit, bits)) if name.is_in_bytes() => trimmed(format!("{:.1}", count as f64 / 2_f64.powi(bits))) + unit,
        _ => count.to_string(),
    }
}

/// Full only if all is used, and empty only if nothing is.
pub fn bar(used: i64, total: i64) -> String {
    const WIDTH: i128 = 16;
    let (used, total) = (i128::from(used), i128::from(total));
    let filled = match used {
        ..=0 => 0,
        _ if used >= total => WIDTH,
        _ => (used * WIDTH / total).clamp(1, WIDTH - 1),
    };
    let percent = (100 * used).checked_div(total).map_or("   -".to_owned(), |share| format!("{share:3}%"));
    format!("{}{} {percent}", "█".repeat(filled as usize), "░".repeat((WIDTH - filled) as usize))
}

/// Devices and the like: what has no column of its own.
pub fn others(list: &ResourceList) -> String {
    let is_other = |amount: &&Amount| matches!(*amount.name, ResourceName::Other(_)) && !amount.quantity.is_zero();
    let show = |amount: &Amount| format!("{} {}", amount.name.show(*amount.quantity), amount.name);
    list.iter().filter(is_other).map(show).collect::<Vec<_>>().join(", ")
}

pub fn or_unknown(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "?".to_owned(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_short() {
        let cores = [0, 50, 1500, 10_000].map(|count| rounded(&ResourceName::Cpu, count));
        assert_eq!(cores, ["0", "0.05", "1.5", "10"]);
        let bytes = [0, 640 << 20, 1536 << 20, 10 << 30].map(|count| rounded(&ResourceName::Memory, count));
        assert_eq!(bytes, ["0", "640Mi", "1.5Gi", "10Gi"]);
    }

    #[test]
    fn a_bar_is_full_or_empty_only_if_the_node_is() {
        let filled = |used, total| bar(used, total).matches('█').count();
        assert_eq!([filled(0, 100), filled(1, 100), filled(99, 100), filled(100, 100)], [0, 1, 15, 16]);
        assert_eq!([filled(0, 0), filled(i64::MAX, 1)], [0, 16]);
    }
}
