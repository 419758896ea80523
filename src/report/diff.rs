//! Changes to files, as a patch that `git apply` takes.

use std::io::{self, Write};
use std::ops::Range;

use anstyle::AnsiColor;
use similar::algorithms::{Capture, Compact, IdentifyDistinct, Replace, myers};
use similar::{ChangeTag, DiffOp};

use super::{Style, inert};
use crate::source::SourceFile;
use crate::words::{is_unprintable, printable};

const CONTEXT_LINES: usize = 3;

/// `changes` are files as they were and as they become.
pub fn write<'a>(
    out: &mut dyn Write,
    changes: impl Iterator<Item = (&'a SourceFile, &'a SourceFile)>,
    style: Style,
) -> io::Result<()> {
    inert::write_verbatim(out, &changes.map(|(old, new)| patch(old, new, style)).collect::<String>())
}

fn patch(old: &SourceFile, new: &SourceFile, style: Style) -> String {
    let mut patch =
        header("---", &format!("a/{}", old.name), style) + &header("+++", &format!("b/{}", new.name), style);
    let bom = if old.encoding.has_utf8_bom { "\u{feff}" } else { "" };
    let texts = [old, new].map(|file| [bom, &file.text].concat());
    // Git ends a line at LF alone.
    let [old, new] = texts.each_ref().map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for hunk in hunks(&old, &new) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let removed = hunk_range(first.old_range().start..last.old_range().end);
        let added = hunk_range(first.new_range().start..last.new_range().end);
        patch += &format!("{}\n", style.faint(format_args!("@@ -{removed} +{added} @@")));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            patch += &line(change.tag(), change.value(), style);
        }
    }
    patch
}

/// This names one algorithm, since `TextDiff` compiles all of them many times over.
fn hunks(old: &[&str], new: &[&str]) -> Vec<Vec<DiffOp>> {
    let ids = IdentifyDistinct::<u32>::new(old, 0..old.len(), new, 0..new.len());
    let mut hook = Compact::new(Replace::new(Capture::new()), ids.old_lookup(), ids.new_lookup());
    let Ok(()) = myers::diff(&mut hook, ids.old_lookup(), ids.old_range(), ids.new_lookup(), ids.new_range());
    similar::group_diff_ops(hook.into_inner().into_inner().into_ops(), CONTEXT_LINES)
}

/// Lines count from 1, and an empty range is named by the line before it.
fn hunk_range(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    }
}

/// An odd name is quoted as git quotes it.
fn header(mark: &str, name: &str, style: Style) -> String {
    if name.contains(is_unprintable) || name.contains(['"', '\\']) {
        let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._ ".contains(&byte);
        let spell = |byte| if is_kept(byte) { char::from(byte).to_string() } else { format!("\\{byte:03o}") };
        let spelt: String = name.bytes().map(spell).collect();
        return format!("{}\n", style.strong(format_args!("{mark} \"{spelt}\"")));
    }
    // `patch` takes a name to end at a space, unless a tab follows it.
    let end = if name.contains(' ') { "\t" } else { "" };
    format!("{}{end}\n", style.strong(format_args!("{mark} {name}")))
}

fn line(tag: ChangeTag, line: &str, style: Style) -> String {
    let (text, end) = match line.strip_suffix('\n') {
        Some(text) => text.strip_suffix('\r').map_or((text, "\n"), |text| (text, "\r\n")),
        None => (line, "\n\\ No newline at end of file\n"),
    };
    if !style.is_terminal && !style.has_color {
        return format!("{tag}{text}{end}");
    }
    let color = match tag {
        ChangeTag::Delete if style.has_color => AnsiColor::Red.on_default(),
        ChangeTag::Insert if style.has_color => AnsiColor::Green.on_default(),
        _ => anstyle::Style::new(),
    };
    let shown: Vec<_> = text.split('\t').map(printable).collect();
    format!("{color}{tag}{}{color:#}{end}", shown.join("\t"))
}
