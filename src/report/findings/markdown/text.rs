//! Text that stays text in a list item or a table's cell.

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
    words::clipped(&words::printable(text), CHARACTERS_SHOWN)
}

fn escaped(text: &str) -> String {
    let mut written = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        if would_link(&text[..at], &text[at..]) {
            written.push_str("<!-- -->");
        }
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

/// Whether GitHub makes a link of the text on both sides: `@name`, an address, `#123`, `GH-123` or a bare URL. It looks
/// for these after it has undone escapes, so only something invisible between the two sides stops it.
fn would_link(before: &str, after: &str) -> bool {
    let ends_with = |word: &str| {
        let end = before.get(before.len().saturating_sub(word.len())..);
        end.is_some_and(|end| end.eq_ignore_ascii_case(word))
    };
    let is_number = after.starts_with(|first: char| first.is_ascii_digit());
    ends_with("@")
        || (is_number && (ends_with("#") || ends_with("GH-")))
        || (ends_with(":") && after.starts_with("//"))
        || (ends_with("www") && after.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_becomes_a_mention_or_a_link() {
        let text = "@org/team a@b.example #12 a/b#3 gh-4 https://a.example WWW.a.example";
        let parted = "@|org/team a@|b.example #|12 a/b#|3 gh-|4 https:|//a.example WWW|.a.example";
        assert_eq!(name(text), parted.replace('|', "<!-- -->"));
        assert_eq!(sentence("`@name` is # 1"), "`@name` is # 1");
    }

    #[test]
    fn only_harmless_code_is_marked() {
        assert_eq!(sentence("set `limits.cpu` to *2*"), "set `limits.cpu` to \\*2\\*");
        assert_eq!(sentence("`a|<b>` and ` alone"), "&#96;a\\|&lt;b&gt;&#96; and &#96; alone");
        assert_eq!(name("my_app/_[x](y)`z`\n"), "my_app/\\_\\[x\\](y)&#96;z&#96;\\\\n");
    }
}
