//! Label keys and values.

use super::Faults;
use crate::manifest::decode::is_placeholder;
use crate::manifest::{Labels, is_label_key, is_label_value};
use crate::source::Span;

impl Faults {
    pub(super) fn label_key(&mut self, key: &str, span: Span) {
        if !is_label_key(key) && !is_placeholder(key) {
            self.field(span, format!("`{key}` is not a valid label key")).help(
                "a key has at most 63 letters, digits, `-`, `_` or `.`, with an optional domain and `/` before them",
            );
        }
    }

    pub(super) fn label_value(&mut self, value: &str, span: Span) {
        if !is_label_value(value) && !is_placeholder(value) {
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
