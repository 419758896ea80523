//! Where a workload's volumes let its pods run, whatever else runs there.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Model;
use crate::admission::AdmittedWorkload;
use crate::admission::storage::{AdmittedClaim, ClaimStatus, Reach, Volume};
use crate::inventory::Node;
use crate::manifest::{NodeTerm, keys};
use crate::scheduler::Eligibility;
use crate::source::{Span, Spanned};

/// Claims of one pod whose volumes, taken together, admit no node that the pod may use.
#[derive(Debug)]
pub struct VolumeConflict<'a> {
    /// One claim if it alone rules out every node.
    pub claims: Vec<&'a AdmittedClaim<'a>>,
    /// A node that the volumes admit and that the pod may not use, if there is one.
    pub other_node: Option<&'a Node>,
}

/// What makes it matter in which zone a disk is made.
#[derive(Clone, Copy, Debug)]
pub enum ZoneNeed<'a> {
    /// It must be in the same zone as this claim's.
    OtherClaim(&'a AdmittedClaim<'a>),
    /// The pod may use only some of the zones.
    SomeZones,
    /// The constraint at this place wants the replicas in different zones.
    Spread(Span),
}

/// A claim whose disk is made in a zone of the provisioner's choice, for a pod to which the zone matters.
#[derive(Debug)]
pub struct EarlyDisk<'a> {
    pub claim: &'a AdmittedClaim<'a>,
    pub zones: usize,
    pub need: ZoneNeed<'a>,
}

impl<'a> Model<'a> {
    /// Whether some volume that the claim has, or can get, admits the node.
    pub(super) fn claim_admits(&self, claim: &AdmittedClaim<'a>, node: &Node) -> bool {
        let volumes = &self.admitted.storage.volumes;
        match claim.status {
            ClaimStatus::Bound(id) => volumes[id].admits(node) && volumes[id].shares_zone_with(node),
            ClaimStatus::Provisioned => claim.class.is_none_or(|class| class.may_serve(node)),
            ClaimStatus::WaitsForPod if claim.failure.is_none() => {
                let mut near = volumes.spare_on(claim.class_name.name, node);
                claim.provisioning_class().is_some_and(|class| class.allows(node))
                    || match claim.reserved {
                        Some(id) => volumes[id].admits(node),
                        None => near.any(|set| volumes.matching(set, 0, claim).next().is_some()),
                    }
            }
            _ => true,
        }
    }

    /// The claims of each pod that differs from those before it.
    fn claim_sets(&self, workload: &AdmittedWorkload<'_>) -> Vec<Vec<&'a AdmittedClaim<'a>>> {
        let (storage, pods) = (&self.admitted.storage, self.admitted.wanted(workload).unwrap_or(1));
        let mut ordinals: BTreeSet<u32> = storage.distinct_ordinals(workload.id, 0).flatten().collect();
        ordinals.extend((0..pods).find(|ordinal| !ordinals.contains(ordinal)));
        let claims = |&ordinal: &u32| {
            let ids = storage.claims_of(workload.id).iter().filter_map(|mounted| storage.resolve(mounted, ordinal));
            ids.map(|id| storage.claim(id)).collect()
        };
        ordinals.range(..pods).map(claims).collect()
    }

    /// The first pod of the workload that its volumes leave without a node. Without an inventory only a `nodeSelector`
    /// can show that.
    pub fn volume_conflict(&self, workload: &AdmittedWorkload<'_>) -> Option<VolumeConflict<'a>> {
        let spec = &workload.running()?.spec;
        if self.admitted.storage.claims_of(workload.id).is_empty() || spec.unresolved.placement {
            return None;
        }
        let Some(eligibility) = self.eligibility(workload) else { return self.conflict_with_selector(workload) };
        // A cordon or a node condition passes, so such a node still counts.
        let is_open =
            |node: &&Node| spec.node_name.is_some() || Eligibility::lasting_taints(node, spec).next().is_none();
        let open: Vec<_> = eligibility.matching.iter().copied().filter(is_open).collect();
        let admit = |claims: &[&AdmittedClaim<'a>], node: &Node| claims.iter().all(|it| self.claim_admits(it, node));
        let is_stuck = |claims: &[&AdmittedClaim<'a>]| !open.is_empty() && !open.iter().any(|node| admit(claims, node));
        let mut claims = self.claim_sets(workload).into_iter().find(|claims| is_stuck(claims))?;
        match claims.iter().find(|&&claim| is_stuck(&[claim])) {
            Some(&alone) => claims = vec![alone],
            None => claims.retain(|claim| !open.iter().all(|node| self.claim_admits(claim, node))),
        }
        Some(VolumeConflict { other_node: self.inventory().candidates().find(|node| admit(&claims, node)), claims })
    }

    fn conflict_with_selector(&self, workload: &AdmittedWorkload<'_>) -> Option<VolumeConflict<'a>> {
        let (storage, selector) = (&self.admitted.storage, &workload.pod.spec.node_selector);
        let contradicts = |term: &Spanned<NodeTerm>| {
            term.expressions.iter().any(|wanted| selector.find(&wanted.key).is_some() && !wanted.matches(selector))
        };
        let is_elsewhere = |volume: &Volume<'_>| {
            !volume.stored.node_terms.is_empty() && volume.stored.node_terms.iter().all(contradicts)
        };
        let is_stuck = |claim: &&'a AdmittedClaim<'a>| {
            let mut volumes = storage.possible_volumes(claim).peekable();
            claim.provisioning_class().is_none() && volumes.peek().is_some() && volumes.all(is_elsewhere)
        };
        Some(VolumeConflict { claims: vec![storage.mounted_by(workload.id).find(is_stuck)?], other_node: None })
    }

    /// The first claim of the workload whose disk may be made in a zone where its pod cannot use it.
    pub fn early_disk(&self, workload: &AdmittedWorkload<'_>) -> Option<EarlyDisk<'a>> {
        let is_zonal = |claim: &AdmittedClaim<'_>| claim.provisioning_class().is_some_and(|it| it.reach == Reach::Zone);
        let is_early = |claim: &AdmittedClaim<'_>| claim.status == ClaimStatus::Provisioned && is_zonal(claim);
        if workload.running().is_none() || !self.admitted.storage.mounted_by(workload.id).any(is_early) {
            return None;
        }
        let eligible = &self.eligibility(workload)?.eligible;
        let is_guessed = eligible.iter().any(|node| node.unknown_labels.is_guessed(keys::ZONE));
        if eligible.is_empty() || is_guessed {
            return None;
        }
        self.claim_sets(workload).into_iter().find_map(|claims| {
            let zones_where = |passes: &dyn Fn(&Node) -> bool| -> FxHashSet<&str> {
                eligible.iter().filter(|node| passes(node)).filter_map(|node| node.labels.get(keys::ZONE)).collect()
            };
            claims.iter().copied().filter(|claim| is_early(claim)).find_map(|claim| {
                let zones = Some(claim.class?.zones(self.inventory())).filter(|zones| zones.len() > 1)?;
                let confines = |other: &AdmittedClaim<'a>| {
                    is_early(other) || !zones.is_subset(&zones_where(&|node| self.claim_admits(other, node)))
                };
                let need = if !zones.is_subset(&zones_where(&|_| true)) {
                    ZoneNeed::SomeZones
                } else if let Some(other) = claims.iter().find(|&&other| !std::ptr::eq(other, claim) && confines(other))
                {
                    ZoneNeed::OtherClaim(other)
                } else {
                    ZoneNeed::Spread(claim.workload().and_then(|_| zone_spread(workload))?)
                };
                Some(EarlyDisk { claim, zones: zones.len(), need })
            })
        })
    }
}

/// The place that requires the workload's own replicas to be spread over zones.
fn zone_spread(workload: &AdmittedWorkload<'_>) -> Option<Span> {
    let pod = &workload.pod;
    if workload.scale.usual()? < 2 {
        return None;
    }
    let hard = pod.spec.spread.iter().filter(|spread| spread.is_hard()).map(|it| (&it.topology_key, &it.selector));
    let mut all = hard.chain(pod.spec.pod_anti_affinity.required.iter().map(|it| (&it.topology_key, &it.selector)));
    let found = all
        .find(|(key, selector)| key.value == keys::ZONE && selector.as_ref().is_some_and(|it| it.matches(&pod.labels)));
    found.map(|(key, _)| key.span)
}
