//! What the API server takes as the key or the value of a label.

fn is_word(text: &str, longest: usize, edge: impl Fn(&u8) -> bool + Copy, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

fn is_name(text: &str) -> bool {
    is_word(text, 63, u8::is_ascii_alphanumeric, b"-_.")
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_name(text)
}

/// A name, with an optional DNS subdomain and `/` before it.
pub fn is_label_key(text: &str) -> bool {
    let is_dns_label = |label| is_word(label, 253, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-");
    match text.split_once('/') {
        Some((domain, name)) => domain.len() <= 253 && domain.split('.').all(is_dns_label) && is_name(name),
        None => is_name(text),
    }
}
