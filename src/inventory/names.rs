//! Refuses names that no cluster would take, which are therefore slips.

use crate::manifest::{Label, Taint, is_label_key, is_label_value};
use crate::source::{InputError, Span, Spanned};

const SPELLING: &str = "use at most 63 letters, digits, `-`, `_` or `.`, with a letter or digit at each end";

/// `what` is the thing that the word names, such as "zone".
pub fn check_word(what: &str, word: &str, span: Span) -> Result<(), InputError> {
    if word.is_empty() || !is_label_value(word) {
        return Err(InputError::at(span, format!("`{word}` is not a valid {what}")).help(SPELLING));
    }
    Ok(())
}

pub fn check_key(what: &str, key: &str, span: Span) -> Result<(), InputError> {
    if is_label_key(key) {
        return Ok(());
    }
    let help = format!("{SPELLING}; a domain and `/` may come before them");
    Err(InputError::at(span, format!("`{key}` is not a valid {what}")).help(help))
}

pub fn check_label(Label { key, value }: &Label) -> Result<(), InputError> {
    check_key("label key", key, key.span)?;
    if value.is_empty() { Ok(()) } else { check_word("label value", value, value.span) }
}

pub fn check_taint(taint: &Spanned<Taint>) -> Result<(), InputError> {
    let Taint { key, value, .. } = &taint.value;
    check_key("taint key", key, taint.span)?;
    if value.is_empty() { Ok(()) } else { check_word("taint value", value, taint.span) }
}
