//! Looks places up in their YAML after the fact, parsing only the documents that are asked about.

use rayon::prelude::*;

use crate::source::{Sources, Span};
use crate::yaml::{self, Depth, Document, KeyPath, Step};

/// For each span, in order, what `answer` makes of its index and its document. None if that does not parse.
pub(super) fn ask<T: Send>(
    sources: &Sources,
    spans: &[Option<Span>],
    answer: impl Fn(usize, &Document<'_>) -> Option<T> + Sync,
) -> Vec<Option<T>> {
    let mut asked: Vec<(Span, usize)> = spans.iter().zip(0..).filter_map(|(span, at)| Some(((*span)?, at))).collect();
    asked.sort_unstable();
    let mut by_document = Vec::new();
    for in_file in asked.chunk_by(|a, b| a.0.file == b.0.file) {
        let file = in_file[0].0.file;
        let pieces = yaml::pieces(file, &sources[file].text);
        let holder = |span: Span| pieces.partition_point(|piece| piece.span.start <= span.start).checked_sub(1);
        let groups = in_file.chunk_by(|a, b| holder(a.0) == holder(b.0));
        by_document.extend(groups.filter_map(|group| Some((pieces[holder(group[0].0)?], group))));
    }
    let answers = by_document.into_par_iter().filter_map(|(piece, group)| {
        let document = piece.parse(Depth::Whole).ok()??;
        Some(group.iter().map(|&(_, index)| (index, answer(index, &document))).collect::<Vec<_>>())
    });
    let mut in_order: Vec<_> = spans.iter().map(|_| None).collect();
    for (index, answer) in answers.collect::<Vec<_>>().into_iter().flatten() {
        in_order[index] = answer;
    }
    in_order
}

/// The way to each span from the root of its object, which is its document or its item of a `List`.
pub(super) fn key_paths(sources: &Sources, spans: &[Option<Span>]) -> Vec<KeyPath> {
    let paths = ask(sources, spans, |index, document| {
        let mut path = KeyPath::to(document.root(), spans[index]?);
        if matches!(&path.0[..], [Step::Key(key), Step::Item { .. }, ..] if key == "items") {
            path.0.drain(..2);
        }
        Some(path)
    });
    paths.into_iter().map(Option::unwrap_or_default).collect()
}
