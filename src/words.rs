//! Small helpers for writing sentences.

use std::borrow::Cow;
use std::fmt::Display;

/// `1 node`, `3 nodes`.
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    let ending = if number == N::from(1) { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `a`, `a and b`, `a, b and c`; a long list ends in `and 7 more`.
pub fn list(items: impl IntoIterator<Item: Display>) -> String {
    const SHOWN: usize = 4;
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => {}
        rest => shown.push(format!("{rest} more")),
    }
    match shown.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, first)) => format!("{} and {last}", first.join(", ")),
        None => String::new(),
    }
}

/// As [`list`], with each item in backticks.
pub fn quoted_list(items: impl IntoIterator<Item: Display>) -> String {
    list(items.into_iter().map(|item| format!("`{item}`")))
}

/// The candidate that `typed` most resembles, if any comes close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(100).flat_map(char::to_lowercase).collect();
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&typed, &candidate.to_lowercase());
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored.filter(|(score, _)| *score >= 0.55).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}

/// "did you mean `x`?", if a candidate comes close.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(typed, candidates).map(|candidate| format!("did you mean `{candidate}`?"))
}

/// At most `limit` characters, the last of them an ellipsis if some are left out.
pub fn clipped(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// Whether a terminal would act on the character instead of showing it, or show it as a plain space.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{a0}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of plain text: control characters are spelt out, so that input cannot drive the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    Cow::Owned(plain)
}

/// `sentence` after `text`, which gets a full stop if it lacks an end.
pub fn followed_by(text: &str, sentence: &str) -> String {
    if text.ends_with(['.', '?']) { format!("{text} {sentence}") } else { format!("{text}. {sentence}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_cut_short() {
        assert_eq!(list(["a"]), "a");
        assert_eq!(list(["a", "b", "c"]), "a, b and c");
        assert_eq!(list(1..=9), "1, 2, 3, 4 and 5 more");
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(nearest("failon", ["baseline", "failOn"]), Some("failOn"));
        assert_eq!(nearest("colour", ["baseline", "failOn"]), None);
    }

    #[test]
    fn escape_sequences_are_spelt_out() {
        assert_eq!(printable("a\u{1b}[2J\nb"), "a\\u{1b}[2J\\nb");
        assert_eq!(printable("cpu:\u{a0}1"), "cpu:\\u{a0}1");
    }
}
