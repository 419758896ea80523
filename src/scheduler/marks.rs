//! What a pod's constraints say of a node whatever runs on it, cached for all pods with the same constraints.

use super::Unfit;
use super::plugins::{node_affinity, node_unschedulable, taint_toleration};
use crate::inventory::Node;
use crate::manifest::{Labels, NodeAffinity, PodSpec, Toleration};
use crate::source::Spanned;

/// The fields of a spec that a [`Mark`] depends on.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Constraints<'a>(&'a [Spanned<Toleration>], &'a Labels, &'a NodeAffinity);

impl<'a> Constraints<'a> {
    pub fn of(spec: &'a PodSpec) -> Self {
        Self(&spec.tolerations, &spec.node_selector, &spec.node_affinity)
    }
}

/// Small, because there is one for each node and each distinct set of constraints.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mark {
    barriers: u8,
    /// Untolerated `PreferNoSchedule` taints.
    pub soft_taints: u8,
    /// The summed weight of the preferred node affinity terms that match.
    pub preference: u16,
}

impl Mark {
    const NOT_NAMED: u8 = 1;
    const CORDONED: u8 = 2;
    const TAINTED: u8 = 4;
    const NOT_SELECTED: u8 = 8;

    pub fn of(spec: &PodSpec, node: &Node) -> Self {
        let barrier = |passes: bool, bit: u8| if passes { 0 } else { bit };
        Self {
            barriers: barrier(node_affinity::is_named(spec, &node.name), Self::NOT_NAMED)
                | barrier(node_unschedulable::filter(spec, node), Self::CORDONED)
                | barrier(taint_toleration::filter(spec, node), Self::TAINTED)
                | barrier(node_affinity::filter(spec, node), Self::NOT_SELECTED),
            soft_taints: taint_toleration::raw_score(spec, node),
            preference: node_affinity::raw_score(spec, node),
        }
    }

    pub fn is_open(self) -> bool {
        self.barriers == 0
    }

    pub fn is_tainted(self) -> bool {
        self.barriers & Self::TAINTED != 0
    }

    pub fn is_selected(self) -> bool {
        self.barriers & Self::NOT_SELECTED == 0
    }

    /// The first filter that fails, in the scheduler's order.
    pub fn unfit(self) -> Option<Unfit> {
        match self.barriers & self.barriers.wrapping_neg() {
            0 => None,
            Self::NOT_NAMED => Some(Unfit::NotNamed),
            Self::CORDONED => Some(Unfit::Cordoned),
            Self::TAINTED => Some(Unfit::Tainted),
            _ => Some(Unfit::NotSelected),
        }
    }
}
