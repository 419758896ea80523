//! The claims of a bundle as they stand before any pod is scheduled: defaulted, admitted, and bound where they can be.

mod binder;
mod charges;
mod claim;
mod class;
mod collect;
mod drivers;
mod topology;
mod volumes;

use rustc_hash::FxHashMap;

pub use self::binder::{BindFailure, Mismatch};
pub use self::charges::{ClaimLimit, ClaimRefusal, RefusalCause};
pub use self::claim::{AdmittedClaim, ClaimId, ClaimOrigin, ClaimStatus, PodClaim, Target, VolumeDoubt};
pub use self::class::{Class, ClassName, ClassSource};
pub use self::drivers::{Drivers, Reach};
pub use self::volumes::{SpareSet, Volume, VolumeId, Volumes};
use super::{AdmittedBundle, AdmittedWorkload, Part, Reason, Rejection, Stage, WorkloadId};
use crate::manifest::{Backend, Claim, Controller};
use crate::source::Span;

#[derive(Debug, Default)]
pub struct Storage<'a> {
    pub volumes: Volumes<'a>,
    pub drivers: Drivers<'a>,
    claims: Vec<AdmittedClaim<'a>>,
    by_workload: FxHashMap<WorkloadId, Vec<PodClaim<'a>>>,
    /// The workloads whose pods name a disk themselves.
    pub with_inline_disks: Vec<WorkloadId>,
}

impl<'a> AdmittedBundle<'a> {
    /// A StatefulSet makes a pod's claims first, so a claim that is refused keeps the pod from being made.
    pub(super) fn admit_claims(&mut self) {
        let mut storage = collect::collect(self);
        charges::charge(&mut storage, self);
        binder::bind(&mut storage, self.policies.is_complete);
        for claim in storage.claims.iter().filter(|claim| claim.is_set_template()) {
            let (Some(refusal), Some(workload)) = (&claim.refusal, claim.workload()) else { continue };
            let workload = &mut self.workloads[workload.index()];
            match refusal.cause {
                RefusalCause::LimitRange(limit) if refusal.admitted == 0 => {
                    workload.rejections.push(Rejection {
                        reason: Reason::ClaimLimit(limit),
                        stage: Stage::Pod,
                        is_certain: true,
                    });
                }
                _ => workload.quota_cap = Some(refusal.admitted.min(workload.quota_cap.unwrap_or(u32::MAX))),
            }
        }
        self.storage = storage;
    }
}

impl<'a> Storage<'a> {
    pub fn claim(&self, id: ClaimId) -> &AdmittedClaim<'a> {
        &self.claims[id.0]
    }

    /// Claims, templates, and those of the templates' claims that differ from the rest.
    pub fn claims(&self) -> impl Iterator<Item = (ClaimId, &AdmittedClaim<'a>)> {
        (0..).map(ClaimId).zip(&self.claims)
    }

    /// In the order of the pod's volumes.
    pub fn claims_of(&self, workload: WorkloadId) -> &[PodClaim<'a>] {
        self.by_workload.get(&workload).map_or(&[], Vec::as_slice)
    }

    /// The claim that the pod with that ordinal gets. It is the template itself unless something sets it apart.
    pub fn resolve(&self, mounted: &PodClaim<'_>, ordinal: u32) -> Option<ClaimId> {
        match mounted.target {
            Target::Claim(id) => Some(id),
            Target::Template(id) => Some(self.claim(id).instances.get(&ordinal).copied().unwrap_or(id)),
            Target::NotOwned(_) | Target::Missing | Target::Unknown(_) => None,
        }
    }

    /// The ordinals, from `first` on, of the pods that have a claim unlike those of the others. They come template by template.
    pub fn distinct_ordinals(
        &self,
        workload: WorkloadId,
        first: u32,
    ) -> impl Iterator<Item = impl Iterator<Item = u32>> {
        let templates = self.claims_of(workload).iter().filter_map(PodClaim::template);
        templates.map(move |id| self.claim(id).instances.range(first..).map(|(&ordinal, _)| ordinal))
    }

    /// Whether the workload names the claim, and none of its containers mounts it.
    pub fn is_unused(&self, workload: WorkloadId, claim: ClaimId) -> bool {
        let names_it = |mounted: &&PodClaim<'_>| matches!(mounted.target, Target::Claim(id) if id == claim);
        let mut volumes = self.claims_of(workload).iter().filter(names_it).peekable();
        volumes.peek().is_some() && volumes.all(|mounted| mounted.volume.is_unused)
    }

    /// The claim's volume, if its manifest keeps it for a claim by a uid that this one will not be given. An export of
    /// either shows that the claim exists, and then the uid is its own.
    pub fn volume_with_stale_uid<'s>(&'s self, claim: &'s AdmittedClaim<'a>) -> Option<(&'s Volume<'a>, Span)> {
        if claim.object().is_some_and(Claim::is_exported) {
            return None;
        }
        let volume = self.possible_volumes(claim).next().filter(|volume| !volume.stored.is_exported)?;
        Some((volume, volume.stored.claim_ref.as_ref()?.uid.as_ref()?.span))
    }

    /// Every claim that some pod of the workload mounts.
    pub fn mounted_by(&self, workload: WorkloadId) -> impl Iterator<Item = &AdmittedClaim<'a>> {
        let written = self.claims_of(workload).iter().filter_map(|mounted| match mounted.target {
            Target::Claim(id) | Target::Template(id) => Some(self.claim(id)),
            _ => None,
        });
        written.flat_map(|claim| {
            let instances = claim.instances.range(..claim.pods.max(1)).map(|(_, &id)| self.claim(id));
            instances.chain(claim.is_made().then_some(claim))
        })
    }

    /// Why the volumes of a workload may hold its pods to nodes in a way that podfit does not see.
    pub fn doubt(&self, workload: &AdmittedWorkload<'_>) -> Option<VolumeDoubt> {
        if workload.part == Part::Alternative {
            return None;
        }
        let unknown = self.claims_of(workload.id).iter().find_map(|mounted| match mounted.target {
            Target::Unknown(doubt) => Some(doubt),
            _ => None,
        });
        let has_operator = workload.written.spec.has_unseen_labels
            && !workload.written.spec.has_all_operator_claims
            && workload.controller() == Controller::StatefulSet;
        let of_claim = || self.mounted_by(workload.id).find_map(|claim| self.doubt_about(claim));
        unknown.or_else(of_claim).or(has_operator.then_some(VolumeDoubt::Operator))
    }

    pub fn doubt_about(&self, claim: &AdmittedClaim<'_>) -> Option<VolumeDoubt> {
        match claim.status {
            ClaimStatus::Unknown(doubt) => Some(doubt),
            ClaimStatus::Bound(id) => self.volumes[id].is_place_unknown.then_some(VolumeDoubt::NodeLabels),
            ClaimStatus::Provisioned | ClaimStatus::WaitsForPod => {
                if self.volumes.has_spare_of_unknown_place(claim.class_name.name) {
                    return Some(VolumeDoubt::NodeLabels);
                }
                claim.class?.doubt
            }
            ClaimStatus::Pending | ClaimStatus::Lost => None,
        }
    }

    /// The volumes in the input that the claim is bound to, or that the scheduler may bind it to.
    pub fn possible_volumes<'s>(&'s self, claim: &'s AdmittedClaim<'a>) -> impl Iterator<Item = &'s Volume<'a>> {
        let settled = if let ClaimStatus::Bound(id) = claim.status { Some(id) } else { claim.reserved };
        let is_open = settled.is_none() && claim.status == ClaimStatus::WaitsForPod;
        let free = is_open.then(|| self.volumes.unclaimed(claim.class_name.name)).into_iter().flatten();
        let matching = free.map(|(_, volume)| volume).filter(|volume| volume.mismatch(claim).is_none());
        settled.map(|id| &self.volumes[id]).into_iter().chain(matching)
    }

    /// Whether a pod of the workload has a volume that lies on one node, as its author has chosen.
    pub fn has_node_local_volume(&self, workload: WorkloadId) -> bool {
        self.mounted_by(workload).any(|claim| {
            self.possible_volumes(claim).next().is_some_and(Volume::is_node_local)
                || claim.provisioning_class().is_some_and(|class| class.reach == Reach::Node)
        })
    }

    /// Whether the attach/detach controller keeps the claim's volume to one node. It goes by the volume's access modes.
    pub fn serves_one_node(&self, claim: &AdmittedClaim<'a>) -> bool {
        let terms = self.possible_volumes(claim).next().map_or(&claim.spec.terms, |volume| &volume.stored.terms);
        terms.modes.count() > 0 && !terms.modes.allows_many_nodes() && self.is_attached(claim)
    }

    fn is_attached(&self, claim: &AdmittedClaim<'a>) -> bool {
        let attaches = |volume: &Volume<'_>| match &volume.stored.backend {
            Backend::Csi(csi) => self.drivers.attaches(&csi.driver),
            Backend::Block => true,
            Backend::NodeLocal | Backend::Other => false,
        };
        let named = claim.spec.volume_name.as_ref().and_then(|name| self.volumes.named(name));
        if let Some(volume) = self.possible_volumes(claim).next().or(named.map(|id| &self.volumes[id])) {
            return attaches(volume);
        }
        match claim.class {
            Some(class) => class.driver.is_some_and(|driver| self.drivers.attaches(driver)),
            // A volume that is made by hand is as often a folder or a share as a disk.
            None if claim.spec.volume_name.is_some() || claim.spec.selector.is_some() => false,
            None if claim.class_name.name.is_empty() => claim.spec.class.is_none(),
            None => !drivers::suggests_files(claim.class_name.name),
        }
    }
}
