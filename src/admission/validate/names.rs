//! The syntax of label keys and values.

use super::Faults;
use crate::manifest::Labels;
use crate::manifest::decode::is_placeholder;
use crate::source::Span;

fn is_word(text: &str, longest: usize, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.len() <= longest
        && bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

fn is_name(text: &str) -> bool {
    is_word(text, 63, u8::is_ascii_alphanumeric, b"-_.")
}

/// A name, with an optional DNS subdomain and `/` before it.
pub(super) fn is_qualified_name(text: &str) -> bool {
    let is_dns_label = |label| is_word(label, 253, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-");
    match text.split_once('/') {
        Some((domain, name)) => domain.len() <= 253 && domain.split('.').all(is_dns_label) && is_name(name),
        None => is_name(text),
    }
}

impl Faults {
    pub(super) fn label_key(&mut self, key: &str, span: Span) {
        if !is_qualified_name(key) && !is_placeholder(key) {
            self.field(span, format!("`{key}` is not a valid label key")).help(
                "a key has at most 63 letters, digits, `-`, `_` or `.`, with an optional domain and `/` before them",
            );
        }
    }

    pub(super) fn label_value(&mut self, value: &str, span: Span) {
        if !value.is_empty() && !is_name(value) && !is_placeholder(value) {
            self.field(span, format!("`{value}` is not a valid label value")).help(
                "a value has at most 63 letters, digits, `-`, `_` or `.`, and starts and ends with a letter or digit",
            );
        }
    }

    pub(super) fn labels(&mut self, labels: &Labels) {
        for label in labels.iter() {
            self.label_key(&label.key, label.key.span);
            self.label_value(&label.value, label.value.span);
        }
    }
}
