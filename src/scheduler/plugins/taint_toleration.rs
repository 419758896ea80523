use super::{MAX_SCORE, Score};
use crate::inventory::Node;
use crate::manifest::PodSpec;
use crate::scheduler::NodeId;
use crate::scheduler::marks::Mark;

const WEIGHT: Score = 3;

pub fn filter(spec: &PodSpec, node: &Node) -> bool {
    node.repelling_taint(spec).is_none()
}

pub fn raw_score(spec: &PodSpec, node: &Node) -> u8 {
    node.untolerated_taints(spec).filter(|taint| !taint.effect.repels()).count().try_into().unwrap_or(u8::MAX)
}

pub(in crate::scheduler) fn score(marks: &[Mark], feasible: &[NodeId], totals: &mut [Score]) {
    let raw = || feasible.iter().map(|node| Score::from(marks[node.index()].soft_taints));
    // With no such taint all nodes score alike, which decides nothing.
    if let Some(most @ 1..) = raw().max() {
        totals.iter_mut().zip(raw()).for_each(|(total, raw)| *total += WEIGHT * (MAX_SCORE - MAX_SCORE * raw / most));
    }
}
