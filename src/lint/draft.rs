//! How a rule says what it found.

use super::Rule;
use super::fix::{Edit, Fix, Safety};
use crate::config::Level;
use crate::manifest::{Identity, Meta};
use crate::source::{Span, Spanned, Str};
use crate::words;

/// The object that a finding is about.
#[derive(Clone, Debug)]
pub struct ReportedObject {
    pub id: Identity,
    pub span: Span,
    pub ignored_rules: Vec<Spanned<Str>>,
}

/// A finding as a rule writes it, before levels, blame and suppression.
#[derive(Debug, Default)]
pub struct Draft {
    pub(super) object: Option<ReportedObject>,
    pub(super) span: Span,
    pub(super) message: String,
    pub(super) label: Option<String>,
    pub(super) related: Vec<(Span, String)>,
    /// Further places that have the same fault.
    pub(super) peers: Vec<(Span, String)>,
    pub(super) help: Option<String>,
    pub(super) level: Option<Level>,
    pub(super) fix: Option<Fix>,
    pub(super) pods: Option<u64>,
    pub(super) excess: Option<i64>,
    /// Whether it silences the rules that its rule replaces.
    pub(super) replaces: bool,
}

impl Draft {
    /// What to say under the primary place.
    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.label = Some(label.into());
        self
    }

    /// Another place that is involved, in any file.
    pub fn also(&mut self, span: Span, label: impl Into<String>) -> &mut Self {
        self.related.push((span, label.into()));
        self
    }

    /// As [`also`](Self::also), for each of none or more places.
    pub fn also_each(&mut self, places: impl IntoIterator<Item = (Span, String)>) -> &mut Self {
        self.related.extend(places);
        self
    }

    /// Further places that have the same fault. A suppression or a baseline accepts each on its own.
    pub fn likewise(&mut self, places: impl IntoIterator<Item = (Span, String)>) -> &mut Self {
        self.peers.extend(places);
        self
    }

    /// What to write instead.
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// How many pods are harmed, where the number can grow. A baseline accepts no more than it has seen.
    pub fn pods(&mut self, pods: impl Into<u64>) -> &mut Self {
        self.pods = Some(pods.into());
        self
    }

    /// How far it is out of bounds, in the rule's own unit. In a diff, more than the base has is worse.
    pub fn excess(&mut self, excess: impl Into<i64>) -> &mut Self {
        self.excess = Some(excess.into());
        self
    }

    /// Departs from the rule's own level.
    pub fn level(&mut self, level: Level) -> &mut Self {
        self.level = Some(level);
        self
    }

    /// As [`level`](Self::level), if `applies`. Of several calls that apply, the last wins.
    pub fn level_if(&mut self, applies: bool, level: Level) -> &mut Self {
        if applies { self.level(level) } else { self }
    }

    /// Keeps this finding from silencing the rules that its rule replaces, unless it is their cause.
    pub fn replaces_if(&mut self, is_their_cause: bool) -> &mut Self {
        self.replaces = is_their_cause;
        self
    }

    /// With no edits there is no fix.
    pub fn fix(&mut self, safety: Safety, edits: impl IntoIterator<Item = Edit>) -> &mut Self {
        let edits = Vec::from_iter(edits);
        self.fix = (!edits.is_empty()).then_some(Fix { safety, edits });
        self
    }

    pub(super) fn add_help(&mut self, sentence: &str) {
        self.help = Some(match &self.help {
            Some(help) => words::followed_by(help, sentence),
            None => sentence.to_owned(),
        });
    }

    /// Before the config has its say.
    pub(super) fn is_error(&self, rule: &Rule) -> bool {
        self.level.unwrap_or(rule.level) == Level::Error
    }

    /// The name of its object, or else its own place. A rule's draft has the same under other assumptions.
    pub(super) fn subject_span(&self) -> Span {
        self.object.as_ref().map_or(self.span, |object| object.span)
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub(super) drafts: Vec<Draft>,
}

impl Report {
    /// A finding about an object. `message` says what will happen, and names the object.
    pub fn add(&mut self, meta: &Meta, span: Span, message: impl Into<String>) -> &mut Draft {
        let draft = self.add_to_file(span, message);
        draft.object =
            Some(ReportedObject { id: meta.id.clone(), span: meta.span, ignored_rules: meta.ignored_rules.clone() });
        draft
    }

    /// One finding with a label on each place, the first being the primary one. None if there is no place.
    pub fn each(
        &mut self,
        meta: &Meta,
        places: impl IntoIterator<Item = (Span, String)>,
        message: impl FnOnce() -> String,
    ) -> Option<&mut Draft> {
        let mut places = places.into_iter();
        let (span, label) = places.next()?;
        Some(self.add(meta, span, message()).label(label).likewise(places))
    }

    /// A finding that is about no object.
    pub fn add_to_file(&mut self, span: Span, message: impl Into<String>) -> &mut Draft {
        let index = self.drafts.len();
        self.drafts.push(Draft { span, message: message.into(), replaces: true, ..Draft::default() });
        &mut self.drafts[index]
    }
}
