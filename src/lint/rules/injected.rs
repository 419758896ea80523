//! What the rules share that find a request or a limit missing from an injected container.

use std::collections::BTreeSet;

use crate::admission::sizing_annotation;
use crate::lint::rules::prelude::*;
use crate::manifest::Side;

/// A container, and the request or the limit that it lacks.
pub type Gap<'c> = (&'c Container, ResourceName, Side);

/// How to fill the gaps, if all are in injected containers, whose `resources` nobody can edit.
pub fn sizing_help<'c>(gaps: impl IntoIterator<Item = Gap<'c>>) -> Option<String> {
    let mut annotations = BTreeSet::new();
    for (container, name, side) in gaps {
        annotations.extend(sizing_annotation(container.injection.as_ref()?, &name, side));
    }
    Some(match annotations.len() {
        0 => "have the injector set it, and say so under `inject:` in podfit.yaml".to_owned(),
        _ => format!("annotate the pod with {}", words::quoted_list(annotations)),
    })
}
