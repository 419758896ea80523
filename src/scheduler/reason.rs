//! Why a node does not take a pod, in the scheduler's words.

use std::collections::BTreeMap;
use std::fmt;

use crate::features::Features;
use crate::manifest::{ResourceName, Taint};
use crate::source::Str;

/// Why a plugin's PreFilter rejects a pod, before any node is looked at.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PreFilterReason {
    /// Its terms name nodes, and no node is in all of one.
    #[error("pod affinity terms conflict")]
    ConflictingNames,
    #[error(transparent)]
    Claim(ClaimRejection),
}

/// Why one of a pod's claims keeps it off every node.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClaimRejection {
    #[error("persistentvolumeclaim \"{0}\" not found")]
    NotFound(Str),
    /// The claim is in the input, and the API server refuses it.
    #[error("persistentvolumeclaim \"{0}\" not found")]
    Refused(Str),
    /// Likewise for the claim of an ephemeral volume.
    #[error("waiting for ephemeral volume controller to create the persistentvolumeclaim \"{0}\"")]
    NotCreated(Str),
    #[error("persistentvolumeclaim \"{claim}\" bound to non-existent persistentvolume \"{volume}\"")]
    Lost { claim: Str, volume: Str },
    #[error("persistentvolumeclaim \"{0}\" is being deleted")]
    Terminating(Str),
    #[error("PVC {namespace}/{claim} was not created for pod {namespace}/{pod} (pod is not owner)")]
    NotOwned { namespace: Str, claim: Str, pod: Str },
    #[error("pod has unbound immediate PersistentVolumeClaims")]
    Unbound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum FilterReason {
    /// The pod's node affinity lists other nodes by name.
    #[error("node(s) didn't satisfy plugin(s) [NodeAffinity]")]
    NotNamed,
    #[error("node(s) were unschedulable")]
    Unschedulable,
    #[error("node(s) had untolerated taint(s)")]
    UntoleratedTaint,
    #[error("node(s) didn't match Pod's node affinity/selector")]
    NodeAffinity,
    #[error("node(s) didn't have free ports for the requested pod ports")]
    HostPortTaken,
    /// The node has too little free. [`FitError`] names the resources.
    #[error("Insufficient")]
    Insufficient { exceeds_allocatable: bool },
    #[error("node(s) had no available disk")]
    DiskConflict,
    #[error(
        "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
    )]
    ClaimInUse,
    #[error("node(s) exceed max volume count")]
    MaxVolumeCount,
    #[error("node(s) didn't match PersistentVolume's node affinity")]
    VolumeNodeAffinity,
    #[error("node(s) didn't find available persistent volumes to bind")]
    NoVolumeToBind,
    #[error("node(s) did not have enough free storage")]
    NoFreeStorage,
    #[error("node(s) had no available volume zone")]
    VolumeZone,
    #[error("node(s) didn't match pod topology spread constraints (missing required label)")]
    MissingTopologyKey,
    #[error("node(s) didn't match pod topology spread constraints")]
    MaxSkew,
    #[error("node(s) didn't match pod affinity rules")]
    PodAffinity,
    #[error("node(s) didn't match pod anti-affinity rules")]
    PodAntiAffinity,
    #[error("node(s) didn't satisfy existing pods anti-affinity rules")]
    ExistingAntiAffinity,
    #[error("Preemption is not helpful for scheduling")]
    PreemptionNotHelpful,
    #[error("No preemption victims found for incoming pod")]
    NoVictims,
}

impl FilterReason {
    /// The words of the event, in a version that has others than 1.34.
    pub(super) fn older_wording(self, features: Features) -> Option<&'static str> {
        match self {
            Self::VolumeNodeAffinity if !features.rewords_volume_affinity_reason() => {
                Some("node(s) had volume node affinity conflict")
            }
            Self::ClaimInUse if !features.rewords_claim_in_use_reason() => {
                Some("node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode")
            }
            _ => None,
        }
    }

    /// Whether removing pods from the node could help. The rest are upstream's `UnschedulableAndUnresolvable`.
    pub fn is_resolvable(self, features: Features) -> bool {
        match self {
            Self::Insufficient { exceeds_allocatable } => {
                !(exceeds_allocatable && features.oversized_request_is_unresolvable())
            }
            Self::HostPortTaken | Self::MaxSkew | Self::PodAntiAffinity | Self::ExistingAntiAffinity => true,
            Self::DiskConflict | Self::ClaimInUse | Self::MaxVolumeCount => true,
            Self::VolumeNodeAffinity | Self::NoVolumeToBind | Self::NoFreeStorage | Self::VolumeZone => false,
            Self::NotNamed | Self::Unschedulable | Self::UntoleratedTaint | Self::NodeAffinity => false,
            Self::MissingTopologyKey | Self::PodAffinity | Self::PreemptionNotHelpful | Self::NoVictims => false,
        }
    }
}

/// How many nodes reject a pod for each reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FitError {
    pub nodes: usize,
    pub reasons: BTreeMap<FilterReason, usize>,
    /// How many nodes have each detail. One node may lack several resources.
    details: BTreeMap<Detail, usize>,
}

/// What the event names in place of a reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Shortage(ResourceName),
    Taint { key: Str, value: Str },
    OlderWording(FilterReason, &'static str),
}

impl Detail {
    fn stands_for(&self, reason: FilterReason) -> bool {
        match self {
            Self::Shortage(_) => matches!(reason, FilterReason::Insufficient { .. }),
            Self::Taint { .. } => reason == FilterReason::UntoleratedTaint,
            Self::OlderWording(own, _) => reason == *own,
        }
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shortage(ResourceName::Pods) => f.write_str("Too many pods"),
            Self::Shortage(name) => write!(f, "Insufficient {name}"),
            Self::Taint { key, value } => write!(f, "node(s) had untolerated taint {{{key}: {value}}}"),
            Self::OlderWording(_, words) => f.write_str(words),
        }
    }
}

impl FitError {
    pub(super) fn add(&mut self, nodes: usize, reason: FilterReason) {
        if nodes > 0 {
            self.nodes += nodes;
            *self.reasons.entry(reason).or_default() += nodes;
        }
    }

    /// A second reason of a node that is counted already.
    pub(super) fn add_further(&mut self, reason: FilterReason) {
        *self.reasons.entry(reason).or_default() += 1;
    }

    /// Whether a volume that the pod has already keeps it off some node.
    pub fn is_held_by_volume(&self) -> bool {
        self.has(FilterReason::VolumeNodeAffinity) || self.has(FilterReason::VolumeZone)
    }

    pub(super) fn add_shortage(&mut self, nodes: usize, name: &ResourceName) {
        if nodes > 0 {
            *self.details.entry(Detail::Shortage(name.clone())).or_default() += nodes;
        }
    }

    pub(super) fn add_taint(&mut self, Taint { key, value, .. }: &Taint) {
        *self.details.entry(Detail::Taint { key: key.clone(), value: value.clone() }).or_default() += 1;
    }

    pub(super) fn add_older_wording(&mut self, reason: FilterReason, words: &'static str) {
        *self.details.entry(Detail::OlderWording(reason, words)).or_default() += 1;
    }

    pub fn has(&self, reason: FilterReason) -> bool {
        self.reasons.contains_key(&reason)
    }

    /// The resources that some node is short of, sorted by name.
    pub fn shortages(&self) -> impl Iterator<Item = &ResourceName> {
        self.details.keys().filter_map(|detail| if let Detail::Shortage(name) = detail { Some(name) } else { None })
    }

    /// Each reason as the event words it, with its number of nodes, in the order of the filters.
    pub fn entries(&self) -> Vec<(String, usize)> {
        let (mut entries, mut details) = (Vec::new(), Vec::from_iter(&self.details));
        for (&reason, &nodes) in &self.reasons {
            if self.details.keys().any(|detail| detail.stands_for(reason)) {
                let own = details.extract_if(.., |(detail, _)| detail.stands_for(reason));
                entries.extend(own.map(|(detail, &nodes)| (detail.to_string(), nodes)));
            } else {
                entries.push((reason.to_string(), nodes));
            }
        }
        entries
    }
}

impl fmt::Display for FitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries: Vec<_> = self.entries().iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        // Upstream sorts whole strings, so `10 …` comes before `2 …`.
        entries.sort_unstable();
        write!(f, "0/{} nodes are available: {}.", self.nodes, entries.join(", "))
    }
}
