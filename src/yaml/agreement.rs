//! Holds the scanner to the event parser, in tests and under the fuzzer.

use super::{Depth, Piece, parse, scan};

/// Whether the scanner takes the piece. Panics if it does, and the event parser makes anything else of it.
pub fn is_scanned_alike(piece: Piece<'_>) -> bool {
    let is_taken = [Depth::Whole, Depth::Header].map(|depth| {
        let Some(builder) = scan::document(piece, depth) else { return false };
        assert_eq!(Ok(builder.finish()), parse::from_events(piece, depth), "{depth:?}");
        true
    });
    is_taken == [true; 2]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;
    use crate::source::{FileId, Span};

    /// The scanner takes each of these, and any run of them.
    const ENTRIES: [&str; 20] = [
        "a: b c  # note\n",
        "# note\n\nurl: http://host:80/a#b\n",
        "empty:\nempty:   # twice\n",
        "'on': 'it''s'\n\"é\": \"a\\\"b\\n\"\n",
        "a:\n  b:\n    c: -1\n  d: ~\n",
        "a:\n  - b: 1\n    c:\n    - 2\n  - - 3\n    - '4'\n",
        "a:\n-   b\n-\n- # note\n  c: d\n",
        "a:\n- # note\n  b\n",
        "a: {b: [1, 'x', -y], \"c\": {}, d: e:f}\n",
        "a: [ # note\n  b,\n  {c: d},\n]\n",
        "a: one\n  two\n\n  - three\n",
        "a:\n  \"one \n  two\\\n  \\ three\n\n  four\"\n",
        "a: 'one\\\n  two'\n",
        "a: |\n  one\n\n    # two\n\n# note\n",
        "a: |+ # note\n  one\n   \n\n",
        "a:\n  - >-\n    one\n    two\n\n     three\n    four\n  - b\n",
        "a:\n  b: >\n    one\n  c: |-\n   two\n",
        "a: 1\n<<: {a: 2}\n",
        "a : b && c\n",
        "a:\n  b:\n    c:\n      - [d]\n  e: {f: {g: h}}\n",
    ];
    const EDITS: [&str; 36] = [
        "", " ", "  ", "\n", "\n\n", "\n ", "\n  ", "\r", "\r\n", "\t", "#", " #", ":", ": ", "-", "- ", "? ", ",",
        "[", "]", "{", "}", "'", "\"", "\\", "|", ">", "2", "&a ", "*a", "!", "...", "---", ".inf", "\u{a0}",
        "\u{feff}",
    ];

    fn is_taken(text: &str) -> bool {
        is_scanned_alike(Piece::at(text, Span::new(FileId::default(), 0..text.len())))
    }

    fn documents() -> impl Strategy<Value = String> {
        let entries = prop::collection::vec(select(&ENTRIES), 1..4);
        (entries, select(&["\n", "\r\n"]), any::<bool>()).prop_map(|(entries, line_end, has_last_line_end)| {
            let text = entries.concat();
            if has_last_line_end { &text } else { text.trim_end_matches('\n') }.replace('\n', line_end)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(1000))]

        #[test]
        fn the_scanner_takes_the_usual_forms(text in documents()) {
            prop_assert!(is_taken(&text));
        }

        #[test]
        fn the_scanner_reads_an_edited_document_alike_or_declines_it(
            text in documents(),
            edits in prop::collection::vec((any::<Index>(), 0..3_usize, select(&EDITS)), 1..4),
        ) {
            let mut characters: Vec<_> = text.chars().collect();
            for (place, removed, added) in edits {
                let start = place.index(characters.len() + 1);
                characters.splice(start..(start + removed).min(characters.len()), added.chars());
            }
            is_taken(&String::from_iter(characters));
        }
    }

    #[test]
    fn the_scanner_declines_a_piece_that_starts_within_a_line() {
        let text = "{}a:\nb: ";
        assert!(!is_scanned_alike(Piece::at(text, Span::new(FileId::default(), 2..text.len()))));
    }

    #[test]
    fn the_scanner_declines_punctuation_left_of_its_key() {
        assert!(!is_taken(" a:\n  b: [\n]\n") && !is_taken(" a:\n  b: [c\n, ]\n"));
    }

    #[test]
    fn the_scanner_declines_what_is_past_a_limit() {
        let long_key = format!("{}: 1", "a".repeat(2000));
        let nested = ["- ", "- a: ["].map(|start| start.to_owned() + &start[start.len() - 2..].repeat(100_000));
        assert!(!nested.iter().chain([&long_key]).any(|text| is_taken(text)));
    }
}
