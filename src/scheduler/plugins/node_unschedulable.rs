use crate::inventory::Node;
use crate::manifest::{Effect, PodSpec, Taint, keys};

/// A cordon is passed only by tolerating its taint.
pub fn filter(spec: &PodSpec, node: &Node) -> bool {
    node.cordon.is_none() || spec.toleration_of(&Taint::new(keys::UNSCHEDULABLE, Effect::NoSchedule)).is_some()
}
