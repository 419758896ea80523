use std::sync::Arc;

use super::Rule;
use super::draft::ReportedObject;
use super::fix::Fix;
use super::key::BundleKey;
use crate::config::Level;
use crate::manifest::Identity;
use crate::project::Location;
use crate::source::Span;
use crate::words;

#[derive(Clone, Debug)]
pub struct Related {
    pub location: Location,
    pub message: String,
}

/// What is reported, at places in the user's own files.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub level: Level,
    pub message: String,
    pub location: Location,
    /// What to say under `location`.
    pub label: Option<String>,
    pub related: Vec<Related>,
    pub help: Option<String>,
    /// None also where the text may not be edited.
    pub fix: Option<Fix>,
    pub(super) object: Option<ReportedObject>,
    pub(super) bundle: Arc<BundleKey>,
    /// How many pods are harmed, if its rule counts them.
    pub(super) pods: Option<u64>,
    /// How far it is out of bounds, if its rule says.
    pub(super) excess: Option<i64>,
    /// The rules that it silences on its object.
    pub(super) replaces: &'static [&'static str],
    /// Each place that has the fault, as it was read: before blame.
    pub(super) places: Vec<Span>,
    /// In a diff, whether the base has it too, and no less.
    pub(super) is_in_base: bool,
}

impl Finding {
    pub(super) fn add_help(&mut self, sentence: &str) {
        self.help = Some(match &self.help {
            Some(help) => words::followed_by(help, sentence),
            None => sentence.to_owned(),
        });
    }

    /// Whether `other` is at no higher level, and harms no more pods.
    pub(super) fn outweighs(&self, other: &Self) -> bool {
        other.level <= self.level && self.pods.zip(other.pods).is_none_or(|(own, others)| others <= own)
    }

    /// None for a finding about a whole file.
    pub fn object(&self) -> Option<&Identity> {
        self.object.as_ref().map(|object| &object.id)
    }
}
