//! Whether the time of day can change what podfit makes of a chart.

use std::io::Read;

use flate2::read::GzDecoder;
use memchr::{memchr, memmem, memrchr};

use crate::limits;

const FUNCTIONS: [&str; 2] = ["now", "ago"];

pub(super) fn is_read_by(template: &[u8]) -> bool {
    FUNCTIONS.iter().any(|function| {
        // Each line is looked at once, however often it has the word.
        let mut rest = template;
        while let Some(found) = memmem::find(rest, function.as_bytes()) {
            let start = memrchr(b'\n', &rest[..found]).map_or(0, |newline| newline + 1);
            let end = memchr(b'\n', &rest[found..]).map_or(rest.len(), |newline| found + newline);
            if line_calls(&String::from_utf8_lossy(&rest[start..end]), function) {
                return true;
            }
            rest = &rest[end..];
        }
        false
    })
}

/// A tar file holds the text of its members as it is, and `helm package` unpacks the subcharts that it takes in.
pub(super) fn is_read_by_packed_chart(archive: &[u8]) -> bool {
    let mut tar = Vec::new();
    GzDecoder::new(archive).take(limits::CHART_BYTES).read_to_end(&mut tar).is_ok() && is_read_by(&tar)
}

fn line_calls(line: &str, function: &str) -> bool {
    let mut actions = line.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    actions.any(|action| {
        let action = action.trim_matches(['-', ' ']);
        let outside_strings = action.split('"').step_by(2);
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "._$".contains(letter);
        let mut words = outside_strings.flat_map(|code| code.split(|letter| !is_in_name(letter)));
        // What is printed in Base64 is a Secret's data, on which no finding rests.
        let is_secret = action.trim_end_matches("| quote").trim_end().ends_with("| b64enc") && !action.contains('=');
        !action.starts_with("/*") && !is_secret && words.any(|word| word == function)
    })
}

#[cfg(test)]
#[test]
fn only_a_call_that_can_reach_a_finding_counts() {
    for (template, expected) in [
        ("known: 1\nat: {{ now | date \"2006\" }}\n", true),
        ("{{- if gt (now).Year 2030 }}", true),
        ("{{ .a }} {{ago .Values.start}}", true),
        ("{{ $at := now | b64enc }}", true),
        ("{{ .Values.now }} {{ $now }} {{ known }}", false),
        ("{{ .Values.a }} is now deprecated", false),
        ("{{- /* for now */}} {{/*\nFor now.\n*/}}", false),
        ("{{ printf \"now-1h\" }}", false),
        ("changed: {{ dateInZone \"2006\" (now) \"UTC\" | b64enc | quote }}", false),
    ] {
        assert_eq!(is_read_by(template.as_bytes()), expected, "{template}");
    }
}
