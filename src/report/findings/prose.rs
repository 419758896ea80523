//! A finding in words alone, for the formats that show no source lines.

use crate::lint::{Finding, Related};
use crate::project::Location;
use crate::words;

/// Further places of one finding that are shown.
pub(super) const RELATED_SHOWN: usize = 8;

/// What follows the message, as printable lines: the label, the other places and the help.
pub(super) fn details<P: ToString>(finding: &Finding, place: impl Fn(Location) -> P) -> Vec<String> {
    let related = |Related { location, message }: &Related| format!("{}: {message}", place(*location).to_string());
    let lines = (finding.label.iter().cloned())
        .chain(finding.related.iter().take(RELATED_SHOWN).map(related))
        .chain(more_places(finding))
        .chain(finding.help.iter().map(|help| format!("help: {help}")));
    lines.map(|line| words::printable(&line).into_owned()).collect()
}

/// As "and 3 more places", if not all are shown.
pub(super) fn more_places(finding: &Finding) -> Option<String> {
    let hidden = finding.related.len().saturating_sub(RELATED_SHOWN);
    (hidden > 0).then(|| format!("and {}", words::count(hidden, "more place")))
}
