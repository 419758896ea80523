//! What an unquoted word means: YAML 1.1, as go-yaml resolves it.

/// The value of a scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
}

impl<'a> Scalar<'a> {
    pub(super) fn resolve(plain: &'a str) -> Self {
        match plain {
            _ if is_null(plain) => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Self::Bool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Self::Bool(false),
            _ if plain.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => {
                number(plain).unwrap_or(Self::Text(plain))
            }
            _ => Self::Text(plain),
        }
    }
}

pub(super) fn is_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

/// Infinity and NaN, which JSON cannot carry to the server.
pub(super) fn is_not_finite(plain: &str) -> bool {
    matches!(plain.strip_prefix(['+', '-']).unwrap_or(plain), ".inf" | ".Inf" | ".INF")
        || matches!(plain, ".nan" | ".NaN" | ".NAN")
}

fn number(plain: &str) -> Option<Scalar<'static>> {
    if plain.contains('_') {
        return number(&plain.replace('_', ""));
    }
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(plain);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', _, ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    if !digits.starts_with(['+', '-'])
        && let Ok(value) = i64::from_str_radix(digits, radix)
    {
        return Some(Scalar::Int(if plain.starts_with('-') { -value } else { value }));
    }
    let numeric = unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    let value = plain.parse::<f64>().ok().filter(|value| numeric && value.is_finite())?;
    // JSON writes a whole float without a point, so the server takes it for an integer.
    Some(if value.fract() == 0.0 && value.abs() < 9e18 { Scalar::Int(value as i64) } else { Scalar::Float(value) })
}

#[cfg(test)]
mod tests {
    use super::Scalar;

    #[test]
    fn numbers_follow_yaml_1_1() {
        let whole = [("010", 8), ("08", 8), ("0o644", 420), ("0x10", 16), ("1_000", 1000), ("1e3", 1000), ("1.", 1)];
        for (plain, value) in whole {
            assert_eq!(Scalar::resolve(plain), Scalar::Int(value), "{plain}");
        }
        assert_eq!(Scalar::resolve(".5"), Scalar::Float(0.5));
        for plain in ["12:30", "2026-01-01", "500m", "-", "-inf", "1.2.3", "0x"] {
            assert_eq!(Scalar::resolve(plain), Scalar::Text(plain));
        }
    }
}
