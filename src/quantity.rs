//! Kubernetes quantities, exactly: no floats, and rounded as the API server rounds them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::iter::Sum;
use std::ops::Add;
use std::str::FromStr;

const DECIMAL_SUFFIXES: [&str; 8] = ["m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Which kind of suffix a quantity was written with, and is printed with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Family {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

/// An amount in thousandths. Arithmetic saturates, and comparison ignores the [`Family`].
#[derive(Clone, Copy, Debug, Default)]
#[repr(Rust, packed(8))]
pub struct Quantity {
    milli: i128,
    family: Family,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    #[error("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")]
    Pattern,
    #[error("unable to parse quantity's suffix")]
    Suffix,
}

impl Quantity {
    pub const ZERO: Self = Self::from_milli(0);

    pub const fn from_milli(milli: i64) -> Self {
        Self { milli: milli as i128, family: Family::Decimal }
    }

    pub const fn from_units(units: i64) -> Self {
        Self { milli: units as i128 * 1000, family: Family::Decimal }
    }

    pub const fn from_bytes(bytes: i64) -> Self {
        Self { milli: bytes as i128 * 1000, family: Family::Binary }
    }

    pub const fn mebibytes(count: i64) -> Self {
        Self::from_bytes(count.saturating_mul(1 << 20))
    }

    pub fn milli(self) -> i64 {
        self.milli.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// Whole units, rounded up.
    pub fn units(self) -> i64 {
        self.milli.saturating_add(999).div_euclid(1000).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    pub fn is_zero(self) -> bool {
        self.milli == 0
    }

    pub fn is_negative(self) -> bool {
        self.milli < 0
    }

    pub fn is_whole(self) -> bool {
        self.milli % 1000 == 0
    }

    pub fn times(self, factor: u64) -> Self {
        Self { milli: self.milli.saturating_mul(factor.into()), ..self }
    }

    /// The difference, or zero if `other` is the larger.
    pub fn less(self, other: Self) -> Self {
        Self { milli: self.milli.saturating_sub(other.milli).max(0), ..self }
    }

    /// How many whole times `part` goes into this; without end if `part` is zero.
    pub fn holds(self, part: Self) -> u64 {
        self.milli.checked_div(part.milli).map_or(u64::MAX, |times| times.clamp(0, u64::MAX.into()) as u64)
    }

    pub fn ratio_to(self, other: Self) -> f64 {
        self.milli as f64 / other.milli as f64
    }
}

/// Splits a quantity as written into its number and its suffix.
pub fn split_suffix(text: &str) -> (&str, &str) {
    let text = text.trim();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let after_whole = unsigned.trim_start_matches(|c: char| c.is_ascii_digit());
    let fraction = after_whole.strip_prefix('.');
    let suffix = fraction.map_or(after_whole, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    text.split_at(text.len() - suffix.len())
}

/// The family of a suffix, with its powers of ten and of 1024.
fn scale(suffix: &str) -> Result<(Family, i64, usize), QuantityError> {
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Ok((Family::Decimal, 3 * index as i64 - 3, 0));
    }
    if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Ok((Family::Binary, 0, index));
    }
    let exponent = suffix.strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<i64>().ok());
    match (suffix, exponent) {
        ("n", _) => Ok((Family::Decimal, -9, 0)),
        ("u", _) => Ok((Family::Decimal, -6, 0)),
        (_, Some(exponent)) => Ok((Family::Exponent, exponent.clamp(i32::MIN.into(), i32::MAX.into()), 0)),
        _ => {
            let rest = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
            let digits = rest.strip_prefix(['+', '-']).unwrap_or(rest);
            Err(if digits.bytes().all(|b| b.is_ascii_digit()) { QuantityError::Suffix } else { QuantityError::Pattern })
        }
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        /// The digits that fit beside a factor of 2^60. Further ones only decide the rounding.
        const PRECISE: i128 = 10_i128.pow(19);
        let (number, suffix) = split_suffix(text);
        if number.is_empty() && suffix.is_empty() {
            return Err(QuantityError::Pattern);
        }
        let (family, mut tens, kibis) = scale(suffix)?;
        let room = if kibis == 0 { PRECISE * 10_i128.pow(17) } else { PRECISE };
        let (mut digits, mut in_fraction, mut remainder) = (0_i128, false, false);
        for byte in number.bytes() {
            match byte {
                b'.' => in_fraction = true,
                b'0'..=b'9' if digits < room => {
                    digits = digits * 10 + i128::from(byte - b'0');
                    tens -= i64::from(in_fraction);
                }
                b'0'..=b'9' => {
                    remainder |= byte != b'0';
                    tens += i64::from(!in_fraction);
                }
                _ => {}
            }
        }
        let digits = digits << (10 * kibis);
        let power = 10_i128.saturating_pow((tens + 3).unsigned_abs().min(40) as u32);
        let milli = if tens + 3 >= 0 {
            digits.saturating_mul(power).saturating_add(remainder.into())
        } else {
            digits / power + i128::from(remainder || digits % power != 0)
        };
        let milli = milli.min(if family == Family::Binary { i128::from(i64::MAX) * 1000 } else { room });
        Ok(Self { milli: if number.starts_with('-') { -milli } else { milli }, family })
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reduce = |mut value: i128, base: i128, steps: usize| {
            let mut step = 0;
            while step + 1 < steps && value % base == 0 {
                (value, step) = (value / base, step + 1);
            }
            (value, step)
        };
        if self.is_zero() {
            return f.write_str("0");
        }
        if self.family == Family::Binary && self.is_whole() && self.milli.unsigned_abs() >= 1_024_000 {
            let (value, step) = reduce(self.milli / 1000, 1024, BINARY_SUFFIXES.len());
            return write!(f, "{value}{}", BINARY_SUFFIXES[step]);
        }
        match (reduce(self.milli, 1000, DECIMAL_SUFFIXES.len()), self.family) {
            ((value, step), Family::Exponent) if step != 1 => write!(f, "{value}e{}", 3 * step as i32 - 3),
            ((value, step), _) => write!(f, "{value}{}", DECIMAL_SUFFIXES[step]),
        }
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let family = if self.is_zero() { other.family } else { self.family };
        Self { milli: self.milli.saturating_add(other.milli), family }
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        { self.milli }.cmp(&{ other.milli })
    }
}

impl Hash for Quantity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_i128(self.milli);
    }
}

#[cfg(test)]
mod tests {
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn values_are_stored_as_the_api_server_stores_them() {
        let vectors = [
            ("0.5", "500m"),
            (".5", "500m"),
            ("5.", "5"),
            ("+1", "1"),
            ("007", "7"),
            (" 1Gi ", "1Gi"),
            ("0.0001", "1m"),
            ("1n", "1m"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("1000M", "1G"),
            ("0.1Gi", "107374182400m"),
            ("8Ei", "9223372036854775807"),
            ("129e6", "129e6"),
            ("Mi", "0"),
            ("-", "0"),
        ];
        for (written, stored) in vectors {
            assert_eq!(written.parse::<Quantity>().unwrap().to_string(), stored, "{written}");
        }
    }

    #[test]
    fn errors_are_told_apart() {
        for text in ["1K", "1ki", "1e"] {
            assert_eq!(text.parse::<Quantity>(), Err(QuantityError::Suffix), "{text}");
        }
        for text in ["1KB", "1gi", "1 Gi", "1e3Mi", "1_000", "0x10", "", "1.2.3"] {
            assert_eq!(text.parse::<Quantity>(), Err(QuantityError::Pattern), "{text}");
        }
    }

    #[test]
    fn extremes_saturate() {
        let huge: Quantity = "1e2000000000".parse().unwrap();
        assert_eq!((huge + huge).times(7).units(), i64::MAX);
        assert_eq!("1e-2000000000".parse::<Quantity>().unwrap().milli(), 1);
    }

    proptest::proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(5000) })]

        #[test]
        fn printing_and_parsing_are_inverses(text in "[+-]?[0-9]{0,18}(\\.[0-9]{0,24})?([numkMGTPE]|[KMGTPE]i|e-?[0-9])") {
            let quantity: Quantity = text.parse().unwrap();
            proptest::prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
        }
    }
}
