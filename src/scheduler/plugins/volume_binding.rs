use crate::admission::storage::{ClaimStatus, PodClaim, Storage, Target, VolumeId};
use crate::inventory::Node;
use crate::manifest::{Label, VolumeSource};
use crate::scheduler::framework::prelude::*;
use crate::scheduler::template::Template;
use crate::scheduler::topology::Topology;
use crate::scheduler::volumes::{Binding, ClaimKey, ClaimState, MountedClaim, Replica, VolumeState};
use crate::scheduler::{ClaimRejection, Cluster};

/// What the PreFilters of VolumeRestrictions and of this plugin hold against a pod, in that order.
pub(in crate::scheduler) fn reject(
    storage: &Storage<'_>,
    pod: &Template<'_>,
    replica: Replica,
) -> Option<ClaimRejection> {
    let (workload, all) = (pod.workload, storage.claims_of(pod.workload.id));
    let claim_of = |mounted: &PodClaim<'_>| replica.claim(storage, workload, mounted).map(|key| storage.claim(key.id));
    let not_found = all.iter().filter(|mounted| !mounted.is_ephemeral()).find_map(|mounted| {
        if let (Target::Missing, VolumeSource::Claim(name)) = (mounted.target, &mounted.volume.source.value) {
            return Some(ClaimRejection::NotFound(name.clone()));
        }
        let refused = claim_of(mounted).filter(|claim| claim.is_refused(replica.ordinal))?;
        Some(ClaimRejection::Refused(refused.name_for(replica.ordinal)))
    });
    let is_unusable = |mounted: &PodClaim<'_>| {
        if let Target::NotOwned(id) = mounted.target {
            let (namespace, pod) = (workload.namespace().into(), workload.meta.id.name.clone());
            return Some(ClaimRejection::NotOwned { namespace, claim: storage.claim(id).name.clone(), pod });
        }
        let claim = claim_of(mounted)?;
        if claim.is_refused(replica.ordinal) {
            Some(ClaimRejection::NotCreated(claim.name_for(replica.ordinal)))
        } else if claim.status == ClaimStatus::Lost {
            Some(ClaimRejection::Lost { claim: claim.name.clone(), volume: claim.spec.volume_name.clone()?.value })
        } else {
            claim.object()?.is_terminating.then(|| ClaimRejection::Terminating(claim.name.clone()))
        }
    };
    let is_unbound = || all.iter().filter_map(claim_of).any(|claim| claim.status == ClaimStatus::Pending);
    not_found.or_else(|| all.iter().find_map(is_unusable)).or_else(|| is_unbound().then_some(ClaimRejection::Unbound))
}

pub(in crate::scheduler) struct VolumeBinding<'c> {
    storage: &'c Storage<'c>,
    state: &'c VolumeState<'c>,
    /// The smallest request first.
    claims: Vec<MountedClaim<'c>>,
    provisioned_for: Vec<Domain<'c>>,
}

/// A label that a node needs to use a provisioned volume. It is compared by number, since every node is tried.
struct Domain<'c> {
    label: &'c Label,
    topology: &'c Topology,
    number: usize,
}

impl<'c> Domain<'c> {
    /// The label is that of a node which the cluster has had, so it has a number.
    fn of(label: &'c Label, cluster: &'c Cluster<'c>) -> Option<Self> {
        let topology = &cluster.topologies[cluster.templates.keys.iter().position(|key| *key == *label.key)?];
        Some(Self { label, topology, number: topology.domain_named(&label.value)? })
    }

    fn holds(&self, NodeInfo { id, node, .. }: &NodeInfo<'_>) -> bool {
        self.topology.domain(*id) == self.number || (!node.unknown_labels.is_none() && node.could_have(self.label))
    }
}

pub(super) fn pre_filter<'c>(pod: Incoming<'c>) -> Option<Box<dyn Filter + 'c>> {
    let plugin = VolumeBinding::new(pod.cluster, pod.claims());
    if plugin.claims.iter().all(|mounted| plugin.suits_every_node(mounted)) { None } else { Some(Box::new(plugin)) }
}

impl<'c> VolumeBinding<'c> {
    pub fn new(cluster: &'c Cluster<'c>, mut claims: Vec<MountedClaim<'c>>) -> Self {
        claims.retain(|mounted| !matches!(mounted.state, ClaimState::Open));
        claims.sort_by_key(|mounted| *mounted.claim.spec.terms.size);
        let domains = claims.iter().filter_map(|mounted| match mounted.state {
            ClaimState::Provisioned(labels) => Some(labels.iter()),
            _ => None,
        });
        let provisioned_for = domains.flatten().filter_map(|label| Domain::of(label, cluster)).collect();
        Self { storage: &cluster.admitted.storage, state: &cluster.volumes, claims, provisioned_for }
    }

    fn suits_every_node(&self, mounted: &MountedClaim<'_>) -> bool {
        let claim = mounted.claim;
        match mounted.state {
            ClaimState::Bound(id) => self.storage.volumes[id].stored.node_terms.is_empty(),
            ClaimState::Provisioned(domain) => domain.is_empty(),
            ClaimState::ProvisionedEarly(class) => class.node_terms.is_empty(),
            ClaimState::WaitsForPod => {
                let driver = claim.class.filter(|class| class.node_terms.is_empty()).and_then(|class| class.driver);
                driver.is_some_and(|driver| !self.storage.drivers.publishes_capacity(driver))
                    && claim.object().is_none_or(|claim| claim.selected_node.is_none())
            }
            ClaimState::Open => true,
        }
    }

    /// Follows `checkBoundClaims`.
    fn bound_claims_admit(&self, info: &NodeInfo<'_>) -> bool {
        let admits = |mounted: &MountedClaim<'_>| match mounted.state {
            ClaimState::Bound(id) => self.storage.volumes[id].admits(&info.node),
            ClaimState::ProvisionedEarly(class) => class.may_serve(&info.node),
            ClaimState::Provisioned(_) | ClaimState::WaitsForPod | ClaimState::Open => true,
        };
        self.provisioned_for.iter().all(|domain| domain.holds(info)) && self.claims.iter().all(admits)
    }

    /// Follows `FindMatchingVolume`. A volume that is kept for the claim decides alone.
    fn matching_volume(
        &self,
        mounted: &MountedClaim<'_>,
        node: &Node,
        chosen: &[(ClaimKey, Option<VolumeId>)],
    ) -> Option<VolumeId> {
        let (volumes, claim) = (&self.storage.volumes, mounted.claim);
        let is_free = |id: VolumeId| !self.state.is_taken(id) && chosen.iter().all(|&(_, other)| other != Some(id));
        if let Some(id) = claim.reserved.filter(|&id| is_free(id)) {
            return volumes[id].admits(node).then_some(id);
        }
        let smallest = |set| volumes.matching(set, self.state.first_free(set), claim).find(|&id| is_free(id));
        let each = volumes.spare_on(claim.class_name.name, node).filter_map(smallest);
        each.min_by_key(|&id| (*volumes[id].stored.terms.size, id))
    }

    /// For each claim that waits, the volume that it would take on this node, or none if one would be provisioned.
    fn plan(&self, node: &Node) -> Result<Vec<(ClaimKey, Option<VolumeId>)>, FilterReason> {
        let waiting = || self.claims.iter().filter(|mounted| matches!(mounted.state, ClaimState::WaitsForPod));
        let mut chosen = Vec::new();
        for mounted in waiting() {
            let volume = match mounted.claim.object().and_then(|claim| claim.selected_node.as_ref()) {
                Some(selected) if *selected != node.name => return Err(FilterReason::NoVolumeToBind),
                Some(_) => None,
                None => self.matching_volume(mounted, node, &chosen),
            };
            chosen.push((mounted.key, volume));
        }
        for (MountedClaim { claim, .. }, _) in waiting().zip(&chosen).filter(|(_, (_, volume))| volume.is_none()) {
            let driver = claim.class.filter(|class| class.allows(node)).and_then(|class| class.driver);
            let driver = driver.ok_or(FilterReason::NoVolumeToBind)?;
            if !self.storage.drivers.has_room(driver, claim.class_name.name, node, *claim.spec.terms.size) {
                return Err(FilterReason::NoFreeStorage);
            }
        }
        Ok(chosen)
    }

    /// What the pod's unbound claims get once it is on the node. Upstream's `Reserve` and `PreBind`.
    pub fn bindings(&self, node: &Node) -> Vec<(ClaimKey, Binding)> {
        let early = self.claims.iter().filter(|mounted| matches!(mounted.state, ClaimState::ProvisionedEarly(_)));
        let binding = |(key, volume): (ClaimKey, Option<VolumeId>)| match volume {
            Some(id) => Some((key, Binding::Volume(id))),
            None => Some((key, Binding::Provisioned(self.storage.claim(key.id).class?.reach.domain_of(node)))),
        };
        early
            .map(|mounted| (mounted.key, None))
            .chain(self.plan(node).unwrap_or_default())
            .filter_map(binding)
            .collect()
    }
}

impl Filter for VolumeBinding<'_> {
    fn filter(&self, _: &PodSpec, info: &NodeInfo<'_>) -> Result<(), FilterReason> {
        if self.bound_claims_admit(info) {
            self.plan(&info.node).map(drop)
        } else {
            Err(FilterReason::VolumeNodeAffinity)
        }
    }

    fn further_reason(&self, first: FilterReason, info: &NodeInfo<'_>) -> Option<FilterReason> {
        if first == FilterReason::VolumeNodeAffinity { self.plan(&info.node).err() } else { None }
    }
}

#[test]
fn a_bound_claim_needs_its_volume_and_one_that_waits_needs_a_match_or_a_provisioner() {
    crate::scheduler::testing::assert_rejections(&[
        ("claim: in-west", FilterReason::VolumeNodeAffinity, "ac"),
        ("claim: waits-for-local", FilterReason::NoVolumeToBind, "ab"),
        ("claim: waits-for-disk", FilterReason::NoVolumeToBind, "c"),
    ]);
}
