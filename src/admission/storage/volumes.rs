//! The PersistentVolumes of a bundle, and which nodes each admits.

use std::ops::Index;

use rustc_hash::{FxHashMap, FxHashSet};

use super::topology::{self, ByLabel, StatedLabels};
use super::{AdmittedClaim, ClaimId};
use crate::inventory::Node;
use crate::manifest::{Backend, CsiVolume, Label, Object, Operator, PersistentVolume, Requirement, Stored, keys};
use crate::project::Bundle;
use crate::source::Span;

/// The labels that the VolumeZone plugin reads, each with the key that a node may have in its place.
const ZONE_LABELS: [(&str, &str); 4] = [
    (keys::ZONE, keys::ZONE),
    (keys::REGION, keys::REGION),
    ("failure-domain.beta.kubernetes.io/zone", keys::ZONE),
    ("failure-domain.beta.kubernetes.io/region", keys::REGION),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VolumeId(usize);

/// The volumes of one class that the binder has left for the scheduler, and that admit the same nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpareSet(usize);

#[derive(Debug)]
pub struct Volume<'a> {
    pub stored: Stored<'a, PersistentVolume>,
    /// The claim to which the binder has given it.
    pub claim: Option<ClaimId>,
    /// Whether it has a placeholder, or definitions that differ.
    pub(super) is_unresolved: bool,
    /// Whether the inventory cannot decide its node affinity, so that it counts as admitting every node.
    pub(super) is_place_unknown: bool,
    /// If the binder has left it for the scheduler, its set and its index there.
    pub spare: Option<(SpareSet, usize)>,
}

impl<'a> Volume<'a> {
    pub fn name(&self) -> &'a str {
        &self.stored.meta.id.name
    }

    pub fn csi(&self) -> Option<&'a CsiVolume> {
        if let Backend::Csi(csi) = &self.stored.body.backend { Some(csi) } else { None }
    }

    /// Whether its node affinity admits the node.
    pub fn admits(&self, node: &Node) -> bool {
        self.is_place_unknown || topology::admits(&self.stored.node_terms, node)
    }

    fn zone_labels(&self) -> impl Iterator<Item = (&'a Label, &'static str)> + use<'a> {
        let labels = &self.stored.meta.labels;
        ZONE_LABELS.into_iter().filter_map(|(key, other_key)| Some((labels.find(key)?, other_key)))
    }

    pub fn has_zone_labels(&self) -> bool {
        self.zone_labels().next().is_some()
    }

    /// Whether the node is where the volume's labels say. A node with no such label at all is taken to be.
    pub fn shares_zone_with(&self, node: &Node) -> bool {
        let is_met = |(label, other_key): (&Label, &str)| {
            let own = node.labels.get(&label.key).or_else(|| node.labels.get(other_key));
            // A node of a pool has only the labels that someone thought of stating.
            let is_unstated = node.unknown_labels.is_guessed(other_key) || (own.is_none() && node.pool.is_some());
            is_unstated || label.value.split("__").map(str::trim).any(|value| value.is_empty() || Some(value) == own)
        };
        ZONE_LABELS.iter().all(|(key, _)| node.labels.find(key).is_none()) || self.zone_labels().all(is_met)
    }

    /// The place that confines it to some nodes, and what that says.
    pub fn confinement(&self) -> Option<(Span, String)> {
        let Some(wanted) = self.stored.node_terms.iter().flat_map(|term| &term.expressions).next() else {
            return self.zone_labels().next().map(|(label, _)| (label.value.span, label.to_string()));
        };
        Some((wanted.value_span(), wanted.to_string()))
    }

    /// The requirement that names its hosts, if every node that it admits must meet one.
    fn hosts(&self) -> Option<&'a Requirement> {
        let [only] = self.stored.body.node_terms.as_slice() else { return None };
        only.expressions.iter().find(|wanted| *wanted.key == keys::HOSTNAME && *wanted.operator == Operator::In)
    }

    pub fn is_node_local(&self) -> bool {
        let mut keys = self.stored.node_terms.iter().flat_map(|term| &term.expressions).map(|wanted| &wanted.key);
        self.stored.backend == Backend::NodeLocal
            || keys.any(|key| ["/hostname", "/node", "/nodename"].iter().any(|ending| key.ends_with(ending)))
    }

    pub(super) fn is_unclaimed(&self) -> bool {
        self.claim.is_none() && self.stored.claim_ref.is_none()
    }
}

#[derive(Debug, Default)]
pub struct Volumes<'a> {
    all: Vec<Volume<'a>>,
    by_name: FxHashMap<&'a str, VolumeId>,
    by_class: FxHashMap<&'a str, Vec<VolumeId>>,
    /// Those without a `claimRef`, by class. Once the binder is done, only those that it has left.
    unreserved: FxHashMap<&'a str, Vec<VolumeId>>,
    /// The members of each set, the smallest first.
    spare: Vec<Vec<VolumeId>>,
    /// The sets by class, and by host.
    spare_by_host: FxHashMap<&'a str, ByLabel<'a, SpareSet>>,
    /// The classes that have a spare volume whose place is unknown.
    of_unknown_place: FxHashSet<&'a str>,
    /// Those with a `claimRef`, by the name in it.
    reserved: FxHashMap<&'a str, Vec<VolumeId>>,
    /// Those that a VolumeAttachment holds to each node.
    attached: FxHashMap<&'a str, Vec<VolumeId>>,
    /// The most that any one node has of those.
    pub most_attached: usize,
}

impl<'a> Index<VolumeId> for Volumes<'a> {
    type Output = Volume<'a>;

    fn index(&self, id: VolumeId) -> &Volume<'a> {
        &self.all[id.0]
    }
}

impl<'a> Volumes<'a> {
    /// Of several definitions an export counts, since it shows what the volume is bound to.
    pub(super) fn of(bundle: &Bundle<'a>, labels: &StatedLabels<'_>) -> Self {
        let mut volumes = Self::default();
        let mut all: Vec<_> = bundle.members.iter().filter_map(|member| member.object.persistent_volume()).collect();
        all.sort_by_key(|volume| !volume.is_exported);
        for stored in all {
            match volumes.named(&stored.meta.id.name) {
                Some(id) => {
                    let first = &mut volumes.all[id.0];
                    first.is_unresolved |= !first.stored.is_exported && first.stored.body != stored.body;
                }
                None => volumes.add(stored, labels),
            }
        }
        for attachment in bundle.members.iter().map(|member| member.object).filter_map(Object::volume_attachment) {
            let volume = volumes.named(&attachment.volume);
            volumes.attached.entry(&attachment.body.node).or_default().extend(volume);
        }
        volumes.most_attached = volumes.attached.values().map(Vec::len).max().unwrap_or(0);
        volumes
    }

    fn add(&mut self, stored: Stored<'a, PersistentVolume>, labels: &StatedLabels<'_>) {
        let (id, class) = (VolumeId(self.all.len()), stored.body.class.as_str());
        let is_unresolved = stored.terms.is_unresolved || stored.meta.fatal_problem().is_some();
        let is_place_unknown = !labels.decide(&stored.node_terms);
        let volume = Volume { stored, claim: None, is_unresolved, is_place_unknown, spare: None };
        self.by_name.insert(volume.name(), id);
        self.by_class.entry(class).or_default().push(id);
        if let Some(reference) = &stored.body.claim_ref {
            self.reserved.entry(&reference.name).or_default().push(id);
        } else {
            self.unreserved.entry(class).or_default().push(id);
        }
        self.all.push(volume);
    }

    pub(super) fn give(&mut self, id: VolumeId, claim: ClaimId) {
        self.all[id.0].claim = Some(claim);
    }

    /// Sorts what the binder has left into sets.
    pub(super) fn index_spare(&mut self) {
        let mut sets = FxHashMap::default();
        for (&class, ids) in &mut self.unreserved {
            ids.retain(|id| self.all[id.0].is_unclaimed());
            let mut by_size = ids.clone();
            by_size.sort_by_key(|id| *self.all[id.0].stored.terms.size);
            for id in by_size {
                let volume = &mut self.all[id.0];
                let terms = (!volume.is_place_unknown).then_some(&volume.stored.body.node_terms);
                let set = *sets.entry((class, terms)).or_insert_with(|| {
                    let set = SpareSet(self.spare.len());
                    self.spare.push(Vec::new());
                    self.spare_by_host.entry(class).or_default().insert(set, terms.and(volume.hosts()));
                    set
                });
                volume.spare = Some((set, self.spare[set.0].len()));
                self.spare[set.0].push(id);
                self.of_unknown_place.extend(volume.is_place_unknown.then_some(class));
            }
        }
    }

    pub(super) fn has_spare_of_unknown_place(&self, class: &str) -> bool {
        self.of_unknown_place.contains(class)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (VolumeId, &Volume<'a>)> {
        (0..).map(VolumeId).zip(&self.all)
    }

    pub fn named(&self, name: &str) -> Option<VolumeId> {
        self.by_name.get(name).copied()
    }

    fn listed<'s>(
        &'s self,
        ids: Option<&'s Vec<VolumeId>>,
    ) -> impl Iterator<Item = (VolumeId, &'s Volume<'a>)> + Clone + use<'s, 'a> {
        ids.into_iter().flatten().map(|&id| (id, &self[id]))
    }

    pub(super) fn of_class<'s>(
        &'s self,
        class: &str,
    ) -> impl Iterator<Item = (VolumeId, &'s Volume<'a>)> + Clone + use<'s, 'a> {
        self.listed(self.by_class.get(class))
    }

    /// Those whose `claimRef` has that name, in any namespace.
    pub(super) fn reserved_for<'s>(
        &'s self,
        name: &str,
    ) -> impl Iterator<Item = (VolumeId, &'s Volume<'a>)> + use<'s, 'a> {
        self.listed(self.reserved.get(name))
    }

    /// Those of a class that the binder has left for the scheduler.
    pub fn unclaimed<'s>(
        &'s self,
        class: &str,
    ) -> impl Iterator<Item = (VolumeId, &'s Volume<'a>)> + Clone + use<'s, 'a> {
        self.listed(self.unreserved.get(class)).filter(|(_, volume)| volume.is_unclaimed())
    }

    /// The sets of a class that admit the node.
    pub fn spare_on<'s>(&'s self, class: &str, node: &'s Node) -> impl Iterator<Item = SpareSet> + use<'s, 'a> {
        let near = self.spare_by_host.get(class).into_iter().flat_map(|by_host| by_host.near(&node.labels));
        near.filter(|set| self[self.spare[set.0][0]].admits(node))
    }

    /// The smallest first.
    pub fn members(&self, set: SpareSet) -> &[VolumeId] {
        &self.spare[set.0]
    }

    /// Those members from the index `first` on that would serve the claim, the smallest first.
    pub fn matching(&self, set: SpareSet, first: usize, claim: &AdmittedClaim<'_>) -> impl Iterator<Item = VolumeId> {
        let rest = &self.members(set)[first..];
        let too_small = rest.partition_point(|&id| *self[id].stored.terms.size < *claim.spec.terms.size);
        rest[too_small..].iter().copied().filter(move |&id| self[id].mismatch(claim).is_none())
    }

    pub fn attached_to<'s>(&'s self, node: &str) -> impl Iterator<Item = &'a CsiVolume> + use<'s, 'a> {
        self.listed(self.attached.get(node)).filter_map(|(_, volume)| volume.csi())
    }
}
