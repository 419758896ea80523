//! A claim, with all that admission and the binder made of it.

use std::collections::BTreeMap;
use std::fmt;

use compact_str::format_compact;

use super::{BindFailure, ClaimRefusal, Class, ClassName, VolumeId, drivers};
use crate::admission::WorkloadId;
use crate::manifest::{Claim, ClaimSpec, Meta, PodVolume, VolumeSource};
use crate::source::{Span, Str};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimId(pub(super) usize);

/// Why podfit cannot tell to which nodes a volume holds its pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VolumeDoubt {
    #[error("a claim is not in the input")]
    Claim,
    #[error("the StorageClass of a claim is not in the input")]
    Class,
    #[error("the volume of a claim is not in the input")]
    Volume,
    #[error("a claim or its volume has a placeholder, is incomplete, or has definitions that differ")]
    Unresolved,
    #[error("it is not known which nodes can reach the volumes of a claim's provisioner")]
    Provisioner,
    #[error("a claim's disk is made before the pod is placed, in a zone that cannot be foretold")]
    EarlyZone,
    #[error("a volume depends on node names or labels that the inventory does not state")]
    NodeLabels,
    #[error("its operator may give it claims that podfit does not see")]
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimStatus {
    Bound(VolumeId),
    /// A provisioner makes its volume at once, without regard to any pod.
    Provisioned,
    /// The scheduler finds or orders its volume, along with the node of the first pod.
    WaitsForPod,
    /// Nothing will bind it.
    Pending,
    /// It was bound, and its volume is gone.
    Lost,
    Unknown(VolumeDoubt),
}

#[derive(Clone, Copy, Debug)]
pub enum ClaimOrigin<'a> {
    Object(&'a Claim),
    /// It stands for the claim of each pod of the workload, but for its `instances`.
    Template(WorkloadId, &'a PodVolume),
    /// The claim that a template makes for one pod.
    Instance(WorkloadId, &'a PodVolume),
}

#[derive(Clone, Debug)]
pub struct AdmittedClaim<'a> {
    /// Of the claim, or of the workload that has the template.
    pub meta: &'a Meta,
    pub origin: ClaimOrigin<'a>,
    pub spec: &'a ClaimSpec,
    /// For a template, that of its first claim.
    pub name: Str,
    /// Whether rules report on it.
    pub is_checked: bool,
    /// Whether another definition of it is applied.
    pub is_alternative: bool,
    /// Whether it is defined more than once.
    pub has_alternatives: bool,
    pub class_name: ClassName<'a>,
    /// None if it has no class, or one that is not known.
    pub class: Option<Class<'a>>,
    pub refusal: Option<ClaimRefusal<'a>>,
    pub status: ClaimStatus,
    pub failure: Option<BindFailure>,
    /// For a claim that waits, the volume that is kept for it and that only the scheduler will bind.
    pub reserved: Option<VolumeId>,
    /// For a template, how many pods get a claim from it.
    pub pods: u32,
    /// For a template, the claims that exist already or have a volume, by their pod's place among the replicas.
    pub(super) instances: BTreeMap<u32, ClaimId>,
}

impl<'a> AdmittedClaim<'a> {
    pub fn object(&self) -> Option<&'a Claim> {
        if let ClaimOrigin::Object(claim) = self.origin { Some(claim) } else { None }
    }

    /// The workload that has its template.
    pub fn workload(&self) -> Option<WorkloadId> {
        match self.origin {
            ClaimOrigin::Object(_) => None,
            ClaimOrigin::Template(workload, _) | ClaimOrigin::Instance(workload, _) => Some(workload),
        }
    }

    pub fn is_set_template(&self) -> bool {
        matches!(self.origin, ClaimOrigin::Template(_, volume) if matches!(*volume.source, VolumeSource::Template { .. }))
    }

    /// False for a template, all of whose claims are among its instances.
    pub fn is_made(&self) -> bool {
        !matches!(self.origin, ClaimOrigin::Template(..)) || self.pods_without_instance() > 0
    }

    fn pods_without_instance(&self) -> u32 {
        self.pods - self.instances.range(..self.pods).count() as u32
    }

    /// For a template, those of its `instances` that belong to a pod which is wanted.
    pub fn instances_in_use(&self) -> impl Iterator<Item = ClaimId> {
        self.instances.range(..self.pods).map(|(_, &id)| id)
    }

    /// Whether it leaves its volume to a provisioner that does not make volumes with its modes.
    pub fn has_unsupported_modes(&self) -> bool {
        let driver = self.class.and_then(|class| class.driver);
        self.spec.volume_name.is_none() && driver.is_some_and(|driver| drivers::refuses(driver, &self.spec.terms))
    }

    /// Whether the API server refuses the claim of the pod with that ordinal.
    pub fn is_refused(&self, ordinal: u32) -> bool {
        self.refusal.as_ref().is_some_and(|refusal| ordinal >= refusal.admitted)
    }

    /// The place that names it.
    pub fn span(&self) -> Span {
        match self.origin {
            ClaimOrigin::Object(_) => self.meta.span,
            ClaimOrigin::Template(_, volume) | ClaimOrigin::Instance(_, volume) => volume.source.span,
        }
    }

    /// The name of the claim of the pod with that ordinal.
    pub fn name_for(&self, ordinal: u32) -> Str {
        let (ClaimOrigin::Template(_, volume), owner) = (self.origin, &self.meta.id) else { return self.name.clone() };
        match *volume.source {
            VolumeSource::Template { first_ordinal, .. } => {
                format_compact!("{}-{}", volume.claim_stem(&owner.name), first_ordinal.saturating_add(ordinal))
            }
            _ if owner.kind == "Pod" => format_compact!("{}-{}", owner.name, volume.name),
            _ => format_compact!("{}-{ordinal}-{}", owner.name, volume.name),
        }
    }

    /// Its class, if that may yet make a volume for it.
    pub fn provisioning_class(&self) -> Option<Class<'a>> {
        let is_unbound = matches!(self.status, ClaimStatus::Provisioned | ClaimStatus::WaitsForPod);
        self.class.filter(|class| is_unbound && class.driver.is_some())
    }
}

/// As in "claim `data`", or "claim template `data`".
impl fmt::Display for AdmittedClaim<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin {
            ClaimOrigin::Template(_, volume) => write!(f, "claim template `{}`", volume.name),
            ClaimOrigin::Object(_) | ClaimOrigin::Instance(..) => write!(f, "claim `{}`", self.name),
        }
    }
}

/// What a volume of a pod leads to.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// All pods of the workload share this claim.
    Claim(ClaimId),
    /// Each pod has a claim of its own.
    Template(ClaimId),
    /// An ephemeral volume whose name is taken by a claim that was not made for the pod.
    NotOwned(ClaimId),
    /// The input is complete, and has no such claim.
    Missing,
    Unknown(VolumeDoubt),
}

#[derive(Clone, Copy, Debug)]
pub struct PodClaim<'a> {
    pub volume: &'a PodVolume,
    pub target: Target,
}

impl PodClaim<'_> {
    pub fn is_ephemeral(&self) -> bool {
        matches!(*self.volume.source, VolumeSource::Ephemeral(_))
    }

    pub fn template(&self) -> Option<ClaimId> {
        if let Target::Template(id) = self.target { Some(id) } else { None }
    }
}
