//! The type that `helm --set` gives a value. Argo CD's `parameters` and Flux's `targetPath` both go through it.

/// The value as YAML if Helm takes it for a boolean, an integer or null. None if it stays a string.
pub(super) fn literal(text: &str) -> Option<String> {
    let word = text.to_ascii_lowercase();
    if ["true", "false", "null", "0"].contains(&word.as_str()) {
        Some(word)
    } else if text.starts_with('0') {
        None
    } else {
        text.parse::<i64>().ok().map(|number| number.to_string())
    }
}
