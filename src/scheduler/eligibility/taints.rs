//! The taints of the nodes that a pod selects.

use rustc_hash::FxHashSet;

use super::Eligibility;
use crate::inventory::Node;
use crate::manifest::{Label, PodSpec, Taint, keys};
use crate::source::Spanned;

/// A node that stands for all the matching nodes with the same taints and cordon.
#[derive(Debug)]
pub struct Alike<'a> {
    pub node: &'a Node,
    pub is_eligible: bool,
}

impl<'a> Eligibility<'a> {
    /// The matching nodes, with one for all that repel the same pods.
    pub fn distinctly_tainted(&self) -> &[Alike<'a>] {
        self.answers.alike.get_or_init(|| {
            let mut seen = FxHashSet::default();
            let eligible = self.eligible.iter().map(|&node| Alike { node, is_eligible: true });
            let all = eligible.chain(self.matching.iter().map(|&node| Alike { node, is_eligible: false }));
            all.filter(|Alike { node, .. }| seen.insert((&node.taints, node.cordon.is_some()))).collect()
        })
    }

    /// The taints that keep the pod off a node, but for those that mark a passing state.
    pub fn lasting_taints<'n>(node: &'n Node, spec: &PodSpec) -> impl Iterator<Item = &'n Spanned<Taint>> {
        node.untolerated_taints(spec).filter(|taint| taint.effect.repels() && !Taint::is_node_condition(&taint.key))
    }

    /// The label that picks just the eligible nodes with this taint, if one stands out.
    pub fn label_marking(&self, taint: &Taint) -> Option<&'a Label> {
        self.answers.marking_labels.get(taint.clone(), |taint| {
            let is_tainted = |node: &Node| node.taints.iter().any(|own| own.value == *taint);
            let marks = |label: &&Label| {
                ![keys::HOSTNAME, keys::ZONE].contains(&label.key.as_str())
                    && self
                        .eligible
                        .iter()
                        .all(|node| is_tainted(node) == (node.labels.find(&label.key) == Some(label)))
            };
            let labels: Vec<_> =
                self.eligible.iter().find(|node| is_tainted(node))?.labels.iter().filter(marks).collect();
            let namesake = labels.iter().find(|label| *label.key == taint.key);
            let echo = || labels.iter().find(|label| *label.value == taint.value);
            namesake.or_else(echo).or(labels.first().filter(|_| labels.len() == 1)).copied()
        })
    }
}
