//! Text that stays text in a list item or a table's cell.

use crate::report::findings::prose;
use crate::words;

/// So that one long value cannot crowd out the rows after it.
const CHARACTERS_SHOWN: usize = 1000;

/// Every character stands for itself.
pub(super) fn name(text: impl ToString) -> String {
    escaped(&one_line(&text.to_string()))
}

/// As [`name`], but a pair of backticks still marks code if what it holds could not be a cell's end, a tag or a link.
pub(super) fn sentence(text: &str) -> String {
    let line = one_line(text);
    let (mut written, mut rest) = (String::new(), line.as_str());
    while let Some((before, (code, after))) = rest.split_once('`').and_then(|(a, b)| Some((a, b.split_once('`')?))) {
        written.push_str(&escaped(before));
        if code.is_empty() || code.contains(['|', '<', '\\']) || code.contains("](") || after.starts_with('`') {
            written.push_str(&escaped(&format!("`{code}`")));
        } else {
            written.extend(["`", code, "`"]);
        }
        rest = after;
    }
    written + &escaped(rest)
}

fn one_line(text: &str) -> String {
    prose::clipped(&words::printable(text), CHARACTERS_SHOWN)
}

fn escaped(text: &str) -> String {
    let mut written = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => written.push_str("&amp;"),
            '<' => written.push_str("&lt;"),
            '>' => written.push_str("&gt;"),
            '`' => written.push_str("&#96;"),
            // Within a word it opens no emphasis.
            '_' if written.ends_with(char::is_alphanumeric) => written.push('_'),
            '\\' | '|' | '*' | '_' | '~' | '[' | ']' | '$' => written.extend(['\\', character]),
            _ => written.push(character),
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_code_is_marked() {
        assert_eq!(sentence("set `limits.cpu` to *2*"), "set `limits.cpu` to \\*2\\*");
        assert_eq!(sentence("`a|<b>` and ` alone"), "&#96;a\\|&lt;b&gt;&#96; and &#96; alone");
        assert_eq!(name("my_app/_[x](y)`z`\n"), "my_app/\\_\\[x\\](y)&#96;z&#96;\\\\n");
    }
}
