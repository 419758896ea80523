//! Why a node does not take a pod, in the scheduler's words.

use std::collections::BTreeMap;
use std::fmt;

use crate::manifest::ResourceName;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unfit {
    /// The pod's affinity names other nodes, so this one is not even filtered.
    NotNamed,
    Cordoned,
    Tainted,
    NotSelected,
    PortTaken,
    Short(ResourceName),
    NoSpreadKey,
    Skewed,
    Affinity,
    AntiAffinity,
    OthersAntiAffinity,
    /// The last two occur only in the census of preemption.
    PreemptionUnhelpful,
    NoVictims,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotNamed => "node(s) didn't satisfy plugin(s) [NodeAffinity]",
            Self::Cordoned => "node(s) were unschedulable",
            Self::Tainted => "node(s) had untolerated taint(s)",
            Self::NotSelected => "node(s) didn't match Pod's node affinity/selector",
            Self::PortTaken => "node(s) didn't have free ports for the requested pod ports",
            Self::Short(ResourceName::Pods) => "Too many pods",
            Self::Short(name) => return write!(f, "Insufficient {name}"),
            Self::NoSpreadKey => "node(s) didn't match pod topology spread constraints (missing required label)",
            Self::Skewed => "node(s) didn't match pod topology spread constraints",
            Self::Affinity => "node(s) didn't match pod affinity rules",
            Self::AntiAffinity => "node(s) didn't match pod anti-affinity rules",
            Self::OthersAntiAffinity => "node(s) didn't satisfy existing pods anti-affinity rules",
            Self::PreemptionUnhelpful => "Preemption is not helpful for scheduling",
            Self::NoVictims => "No preemption victims found for incoming pod",
        })
    }
}

/// How many nodes give each reason. A node that is short of two resources gives two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Census {
    pub nodes: usize,
    pub reasons: BTreeMap<Unfit, usize>,
}

impl Census {
    pub(super) fn add(&mut self, nodes: usize, reasons: impl IntoIterator<Item = Unfit>) {
        self.nodes += nodes;
        for reason in reasons.into_iter().filter(|_| nodes > 0) {
            *self.reasons.entry(reason).or_default() += nodes;
        }
    }

    pub fn has(&self, reason: &Unfit) -> bool {
        self.reasons.contains_key(reason)
    }

    /// The resources that some node is short of.
    pub fn shortages(&self) -> impl Iterator<Item = &ResourceName> {
        self.reasons.keys().filter_map(|reason| if let Unfit::Short(name) = reason { Some(name) } else { None })
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entries: Vec<_> = self.reasons.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        // As whole strings, so `10 …` comes before `2 …`.
        entries.sort_unstable();
        write!(f, "0/{} nodes are available: {}.", self.nodes, entries.join(", "))
    }
}
