//! Holds the findings of the work tree against those of the base: which are new or worse, and which are resolved.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Finding;
use super::baseline::Entry;
use super::merge::merge;
use crate::change::{Counterparts, Fate, Matching, ObjectKey};
use crate::manifest::Identity;
use crate::project::Project;
use crate::words;

/// The base, and how the work tree's objects relate to it.
#[derive(Clone, Copy)]
pub struct SinceBase<'a> {
    pub base: &'a Project,
    pub counterparts: &'a Counterparts,
}

/// A finding, and what it can be known by in the other project.
struct Known<'a> {
    /// Its list, and its position there.
    at: (usize, usize),
    finding: &'a Finding,
    entry: Entry,
    /// The base's key of the member of a bundle that it is about.
    member: Option<ObjectKey>,
    /// Whether it is about a file, or something else that no bundle has as a member.
    is_loose: bool,
    bundle: Option<&'a str>,
    file: &'a str,
    text: &'a str,
}

/// On a finding that is not simply new.
enum Verdict {
    InBase,
    /// With the words that complete "the base has this …".
    Worse(String),
}

impl Known<'_> {
    fn accepts(&self, new: &Self) -> bool {
        self.entry.accepts(&new.entry) && new.finding.excess <= self.finding.excess
    }

    /// It completes "the base has this …".
    fn limit_passed_by(&self, new: &Self) -> String {
        if self.entry.accepts(&new.entry) {
            "too, but less so".to_owned()
        } else {
            self.entry.limit_passed_by(&new.entry)
        }
    }
}

impl SinceBase<'_> {
    /// Marks the findings that the base has too, and returns how many of its own are resolved.
    /// Both are in the order of [`RawFindings`](super::RawFindings).
    pub(super) fn compare(self, mut old: Vec<Vec<Finding>>, project: &Project, new: &mut [Vec<Finding>]) -> usize {
        let members: FxHashSet<_> = self.counterparts.of_base().collect();
        let old_known = known(self.base, &old, |key| members.contains(&key).then_some(Fate::Kept(key)));
        let new_known = known(project, new, |key| self.counterparts.fate_of(key));
        let mut matching = Matching::new(&old_known, &new_known);
        // Unchanged findings go first, so that a lesser finding cannot take their partners.
        for fits in [Entry::is_unchanged, Entry::accepts, |_: &Entry, _: &Entry| true] {
            let fits = |old: &Known<'_>, new: &Known<'_>| fits(&old.entry, &new.entry);
            let loose = |it: &Known<'_>| it.is_loose.then(|| (it.finding.rule.id, it.finding.object().cloned()));
            matching.by_if(|it| Some((it.finding.rule.id, it.member?)), fits);
            matching.by_if(|it| Some((loose(it)?, it.bundle, it.file)), fits);
            matching.by_if(|it| Some((loose(it)?, it.text)), fits);
            matching.by_if(|it| loose(it).filter(|(_, object): &(_, Option<Identity>)| object.is_some()), fits);
        }

        let silenced = silenced(&old_known);
        let (mut verdicts, mut worsened) = (Vec::new(), FxHashSet::default());
        for (old, new) in matching.pairs() {
            let was_silenced =
                silenced.get(&(new.member, new.finding.rule.id)).is_some_and(|old| old.outweighs(new.finding));
            let is_left_over = !new.is_loose && new.member.is_none() && self.is_left_over(new);
            let is_in_base = was_silenced || is_left_over || old.is_some_and(|old| old.accepts(new));
            if is_in_base {
                verdicts.push((new.at, Verdict::InBase));
                continue;
            }
            worsened.extend(new.member);
            if let Some(old) = old {
                verdicts.push((new.at, Verdict::Worse(old.limit_passed_by(new))));
            }
        }
        // A new finding on an object may only have silenced an old one.
        let is_hidden = |old: &&Known<'_>| {
            old.member.is_some_and(|key| self.counterparts.is_out_of_sight(key) || worsened.contains(&key))
        };
        let resolved: FxHashSet<_> = matching.gone().filter(|old| !is_hidden(old)).map(|old| old.at).collect();

        for ((list, position), verdict) in verdicts {
            let finding = &mut new[list][position];
            match verdict {
                Verdict::InBase => finding.is_in_base = true,
                Verdict::Worse(limit) => finding.add_help(&format!("The base has this {limit}.")),
            }
        }
        for (findings, list) in old.iter_mut().zip(0..) {
            let mut positions = 0..;
            findings.retain(|_| positions.next().is_some_and(|position| resolved.contains(&(list, position))));
        }
        merge(self.base, old).len()
    }

    fn is_left_over(self, new: &Known<'_>) -> bool {
        key_of(new.finding, new.at.0).and_then(|key| self.counterparts.fate_of(key)) == Some(Fate::LeftOver)
    }
}

/// Bundles that share a finding have it reported once, so that one names them all.
pub(super) fn name_bundles(project: &Project, by_bundle: &mut [Vec<Finding>]) {
    let mut homes: FxHashMap<_, BTreeSet<_>> = FxHashMap::default();
    for (bundle, findings) in project.bundles().iter().zip(by_bundle.iter().skip(1)) {
        findings.iter().for_each(|it| homes.entry((it.rule.id, it.location)).or_default().extend(bundle.name));
    }
    for finding in by_bundle.iter_mut().flatten() {
        if let Some(names) = homes.get(&(finding.rule.id, finding.location)).filter(|names| names.len() > 1) {
            finding.add_help(&format!("This is new in {}.", words::quoted_list(names)));
        }
    }
}

/// The rules that each finding silences on its object. What they find once it is mended is nothing new.
fn silenced<'a>(all: &[Known<'a>]) -> FxHashMap<(Option<ObjectKey>, &'static str), &'a Finding> {
    let on_members = all.iter().filter(|it| it.member.is_some());
    on_members.flat_map(|it| it.finding.replaces.iter().map(|&rule| ((it.member, rule), it.finding))).collect()
}

/// The first list is of no bundle.
fn key_of(finding: &Finding, list: usize) -> Option<ObjectKey> {
    Some(ObjectKey { bundle: list.checked_sub(1)?, span: finding.object.as_ref()?.span })
}

fn known<'a>(
    project: &'a Project,
    lists: &'a [Vec<Finding>],
    fate_of: impl Fn(ObjectKey) -> Option<Fate>,
) -> Vec<Known<'a>> {
    let (bundles, mut all) = (project.bundles(), Vec::new());
    for (list, findings) in lists.iter().enumerate() {
        let entries = Entry::of_each(&project.sources, &project.sources.cwd, findings);
        for (position, (finding, entry)) in findings.iter().zip(entries).enumerate() {
            let (fate, file) = (key_of(finding, list).and_then(&fate_of), &project.sources[finding.location.file()]);
            all.push(Known {
                at: (list, position),
                finding,
                entry,
                member: if let Some(Fate::Kept(key)) = fate { Some(key) } else { None },
                is_loose: fate.is_none(),
                bundle: list.checked_sub(1).and_then(|index| bundles.get(index)?.name),
                file: &file.name,
                text: &file.text,
            });
        }
    }
    all
}
