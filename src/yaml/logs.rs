//! The logs that `kubectl cluster-info dump` prints between its lists of objects.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

const START: &str = "==== START logs for ";
const END: &str = "==== END logs for ";
/// The last line that older releases of kubectl print.
const TRAILER: &str = "Cluster info dumped to standard output";

static STARTS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(START));

/// The stretches of a text that are no log. One that does not end is kept, so that a cut dump is an error.
pub(super) fn outside_logs(source: &str) -> Vec<Range<usize>> {
    let (mut stretches, mut from) = (Vec::new(), 0);
    for start in STARTS.find_iter(source.as_bytes()) {
        if start < from || !source[..start].ends_with('\n') {
            continue;
        }
        stretches.push(from..start);
        let Some(length) = log_length(&source[start..]) else {
            from = start;
            break;
        };
        from = start + length;
    }
    let end =
        source.trim_end().strip_suffix(TRAILER).filter(|rest| rest.ends_with('\n')).map_or(source.len(), str::len);
    stretches.push(from..end.max(from));
    stretches
}

/// The closing mark names the same container. It is not on a line of its own if the log lacks a last line break.
fn log_length(text: &str) -> Option<usize> {
    let container = text.strip_prefix(START)?.lines().next()?;
    let mark = format!("{END}{container}");
    Some(text.find(&mark)? + mark.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(text: &str) -> Vec<&str> {
        outside_logs(text).into_iter().map(|range| text[range].trim()).filter(|part| !part.is_empty()).collect()
    }

    #[test]
    fn a_log_ends_only_at_its_own_mark() {
        let log = |name, body| format!("{START}container {name} ====\r\n{body}{END}container {name} ====\r\n");
        let (inner, second) = (log("b", "x\n"), log("c", "no line break"));
        let text = format!("one\n{}{second}two\n{TRAILER}\n", log("a", &format!("{inner}y\n")));
        assert_eq!(kept(&text), ["one", "two"]);
    }

    #[test]
    fn what_is_no_whole_log_is_kept() {
        let cut = format!("{START}container a ====\nx");
        assert_eq!(kept(&format!("one\n{cut}")), ["one", &cut]);
        let quoted = format!("a: |\n  {START}a\n  {END}a");
        assert_eq!(kept(&quoted), [&quoted]);
    }
}
