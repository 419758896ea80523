//! The PersistentVolume controller, which binds claims with no regard to nodes or pods. Follows `syncUnboundClaim`.

use rustc_hash::FxHashSet;

use super::collect::instantiate;
use super::{AdmittedClaim, ClaimId, ClaimOrigin, ClaimStatus, ClassSource, Storage, Volume, VolumeDoubt, VolumeId};

/// Why a volume does not serve a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    Terminating,
    Capacity,
    VolumeMode,
    AttributesClass,
    AccessModes,
    Selector,
    Class,
    /// It is bound to another claim, or is kept for one.
    Taken,
}

/// Why a claim gets no volume.
#[derive(Clone, Copy, Debug)]
pub struct BindFailure {
    /// The volume that it names, or else the one that comes nearest. None if there is no such volume.
    pub nearest: Option<(VolumeId, Mismatch)>,
    /// False if something that is not in the input could cure it.
    pub is_certain: bool,
}

impl Volume<'_> {
    /// What keeps it from serving the claim, even if it is kept for that claim.
    fn unsuitability(&self, claim: &AdmittedClaim<'_>) -> Option<Mismatch> {
        let (offered, wanted) = (&self.stored.terms, &claim.spec.terms);
        if self.stored.is_terminating {
            Some(Mismatch::Terminating)
        } else if *offered.size < *wanted.size {
            Some(Mismatch::Capacity)
        } else if offered.volume_mode != wanted.volume_mode {
            Some(Mismatch::VolumeMode)
        } else {
            (offered.attributes_class != wanted.attributes_class).then_some(Mismatch::AttributesClass)
        }
    }

    fn has_modes_of(&self, claim: &AdmittedClaim<'_>) -> bool {
        self.stored.terms.modes.includes(*claim.spec.terms.modes)
    }

    /// The first thing that keeps it from the claim, apart from being taken. A claim that names its volume has its
    /// selector ignored.
    pub fn mismatch(&self, claim: &AdmittedClaim<'_>) -> Option<Mismatch> {
        let selector = if claim.spec.volume_name.is_some() { None } else { claim.spec.selector.as_ref() };
        if let Some(mismatch) = self.unsuitability(claim) {
            Some(mismatch)
        } else if !self.has_modes_of(claim) {
            Some(Mismatch::AccessModes)
        } else if selector.is_some_and(|selector| !selector.matches(&self.stored.meta.labels)) {
            Some(Mismatch::Selector)
        } else {
            (*self.stored.class != claim.class_name.name).then_some(Mismatch::Class)
        }
    }
}

struct Binder<'s, 'a> {
    storage: &'s mut Storage<'a>,
    is_complete: bool,
}

/// Claims that are written out come before those that controllers make.
pub(super) fn bind(storage: &mut Storage<'_>, is_complete: bool) {
    let is_due = |claim: &AdmittedClaim<'_>| {
        claim.status == ClaimStatus::Pending && !(claim.object().is_some() && claim.refusal.is_some())
    };
    let mut due: Vec<_> = storage.claims().filter(|(_, claim)| is_due(claim)).map(|(id, _)| id).collect();
    // Of two claims for one volume the earlier wins. Where the order is not known, the one that names it does.
    due.sort_by_key(|&id| {
        let claim = storage.claim(id);
        (matches!(claim.origin, ClaimOrigin::Template(..)), !is_complete && claim.spec.volume_name.is_none())
    });
    let mut binder = Binder { storage, is_complete };
    for &id in &due {
        binder.bind_instances(id);
        binder.bind(id);
    }
    binder.storage.volumes.index_spare();
    let storage = &*binder.storage;
    let wanted_classes = storage.claims().map(|(_, claim)| claim.class_name.name).collect();
    let has_unknown_volume = storage.volumes.iter().any(|(_, volume)| volume.is_unresolved);
    for id in due {
        binder.explain(id, &wanted_classes, has_unknown_volume);
    }
}

impl<'a> Binder<'_, 'a> {
    /// Whether the volume's `claimRef` means this claim.
    fn is_reserved(&self, volume: &Volume<'_>, claim: &AdmittedClaim<'_>) -> bool {
        let Some(reference) = &volume.stored.claim_ref else { return false };
        let namespace = &claim.meta.id.namespace;
        // A manifest that is in `default` has most often left its namespace to whoever applies it.
        let is_in_namespace = reference.namespace == *namespace || (!self.is_complete && namespace == "default");
        let is_same = match (&reference.uid, claim.object().and_then(|claim| claim.uid.as_ref())) {
            (Some(theirs), Some(ours)) => theirs.value == *ours,
            (Some(_), None) => !volume.stored.is_released,
            (None, _) => true,
        };
        reference.name == claim.name && is_in_namespace && is_same
    }

    /// A template's claims take the volumes that match, one each, until none is left.
    fn bind_instances(&mut self, id: ClaimId) {
        let template = self.storage.claim(id);
        let pods = template.refusal.as_ref().map_or(template.pods, |refusal| refusal.admitted);
        for ordinal in 0..pods {
            let template = self.storage.claim(id);
            if template.instances.contains_key(&ordinal) {
                continue;
            }
            let Ok(volume) = self.volume_for(template) else { break };
            let instance = instantiate(&mut self.storage.claims, id, ordinal);
            self.storage.claims[instance.0].status = ClaimStatus::Bound(volume);
            self.storage.volumes.give(volume, instance);
        }
    }

    fn bind(&mut self, id: ClaimId) {
        let claim = self.storage.claim(id);
        let status = match self.volume_for(claim) {
            // There is a volume for one more pod, should a what-if ask for one.
            Ok(_) if matches!(claim.origin, ClaimOrigin::Template(..)) => ClaimStatus::WaitsForPod,
            Ok(volume) => ClaimStatus::Bound(volume),
            Err(status) => status,
        };
        if status == ClaimStatus::WaitsForPod {
            let is_kept = |volume: &Volume<'_>| {
                volume.unsuitability(claim).is_none() && *volume.stored.class == claim.class_name.name
            };
            let reserved = self.reserved_volumes(claim).find(|(_, volume)| is_kept(volume)).map(|(id, _)| id);
            self.storage.claims[id.0].reserved = reserved;
        }
        if let ClaimStatus::Bound(volume) = status {
            self.storage.volumes.give(volume, id);
        }
        self.storage.claims[id.0].status = status;
    }

    fn reserved_volumes<'s>(
        &'s self,
        claim: &'s AdmittedClaim<'a>,
    ) -> impl Iterator<Item = (VolumeId, &'s Volume<'a>)> {
        let is_template = matches!(claim.origin, ClaimOrigin::Template(..));
        let named = self.storage.volumes.reserved_for(&claim.name);
        named.filter(move |(_, volume)| !is_template && volume.claim.is_none() && self.is_reserved(volume, claim))
    }

    /// The volume that the claim gets at once, or else how the claim stands.
    fn volume_for(&self, claim: &AdmittedClaim<'a>) -> Result<VolumeId, ClaimStatus> {
        let id = match &claim.spec.volume_name {
            Some(name) => self.named_volume(claim, name)?,
            None => self.best_match(claim)?,
        };
        if self.storage.volumes[id].is_unresolved { Err(ClaimStatus::Unknown(VolumeDoubt::Unresolved)) } else { Ok(id) }
    }

    fn named_volume(&self, claim: &AdmittedClaim<'_>, name: &str) -> Result<VolumeId, ClaimStatus> {
        let (is_bound, was_bound) = claim.object().map_or((false, false), |claim| (claim.is_bound, claim.was_bound));
        let unbound = if was_bound { ClaimStatus::Lost } else { ClaimStatus::Pending };
        let Some(id) = self.storage.volumes.named(name) else {
            return Err(if self.is_complete && !is_bound {
                unbound
            } else {
                ClaimStatus::Unknown(VolumeDoubt::Volume)
            });
        };
        let volume = &self.storage.volumes[id];
        // A volume that is kept for the claim is bound with no check at all.
        let is_accepted = volume.is_unresolved
            || (is_bound && volume.claim.is_none())
            || self.is_reserved(volume, claim)
            || (volume.is_unclaimed() && volume.mismatch(claim).is_none());
        if is_accepted { Ok(id) } else { Err(unbound) }
    }

    /// Follows `findBestMatchForClaim`: fewer access modes first, then one that is kept for it, then the smallest.
    fn best_match(&self, claim: &AdmittedClaim<'a>) -> Result<VolumeId, ClaimStatus> {
        let waits = claim.class.is_some_and(|class| class.waits);
        let reserved = self.reserved_volumes(claim).filter(|(_, volume)| {
            volume.is_unresolved || (volume.unsuitability(claim).is_none() && volume.has_modes_of(claim))
        });
        let free = (!waits).then(|| self.storage.volumes.unclaimed(claim.class_name.name)).into_iter().flatten();
        let free = free.filter(|(_, volume)| volume.mismatch(claim).is_none());
        let rank = |volume: &Volume<'_>| {
            let terms = &volume.stored.terms;
            (terms.modes.count(), volume.stored.claim_ref.is_none(), *terms.size)
        };
        let Some((id, best)) = reserved.chain(free.clone()).min_by_key(|(_, volume)| rank(volume)) else {
            let is_provisioned =
                claim.class.is_some_and(|class| class.driver.is_some()) && claim.spec.selector.is_none();
            return Err(match (waits, is_provisioned) {
                (true, _) => ClaimStatus::WaitsForPod,
                (false, true) => ClaimStatus::Provisioned,
                (false, false) => ClaimStatus::Pending,
            });
        };
        // Between equals the binder takes any. Where that decides the node, the pod is given the one that suits it.
        let mut equals = free.filter(|(_, volume)| rank(volume) == rank(best));
        if equals.any(|(_, other)| other.stored.node_terms != best.stored.node_terms) {
            Err(ClaimStatus::WaitsForPod)
        } else {
            Ok(id)
        }
    }

    /// Says why a claim is left without a volume. Unless that is certain, its pods are placed all the same.
    fn explain(&mut self, id: ClaimId, wanted_classes: &FxHashSet<&str>, has_unknown_volume: bool) {
        let claim = self.storage.claim(id);
        let is_unserved = match claim.status {
            ClaimStatus::Pending | ClaimStatus::Lost => true,
            ClaimStatus::WaitsForPod => {
                (claim.provisioning_class().is_none() || claim.has_unsupported_modes())
                    && self.storage.possible_volumes(claim).next().is_none()
            }
            ClaimStatus::Provisioned => claim.has_unsupported_modes(),
            _ => false,
        };
        if !is_unserved {
            return;
        }
        let failure = match &claim.spec.volume_name {
            Some(name) => Some(self.failure_by_name(claim, name)),
            None if has_unknown_volume => None,
            None if claim.has_unsupported_modes() => Some(BindFailure { nearest: None, is_certain: self.is_complete }),
            None => self.failure_to_match(claim, wanted_classes),
        };
        let is_class_unknown =
            claim.class.is_none() && !(claim.class_name.name.is_empty() && claim.class_name.is_certain());
        let claim = &mut self.storage.claims[id.0];
        claim.failure = failure;
        if !failure.is_some_and(|failure| failure.is_certain) {
            claim.status =
                ClaimStatus::Unknown(if is_class_unknown { VolumeDoubt::Class } else { VolumeDoubt::Volume });
        } else if claim.has_unsupported_modes() {
            claim.status = ClaimStatus::Pending;
        }
    }

    fn failure_by_name(&self, claim: &AdmittedClaim<'_>, name: &str) -> BindFailure {
        let Some(id) = self.storage.volumes.named(name) else { return BindFailure { nearest: None, is_certain: true } };
        let volume = &self.storage.volumes[id];
        let own_fault = if volume.stored.claim_ref.is_some() { None } else { volume.mismatch(claim) };
        let mismatch = own_fault.unwrap_or(Mismatch::Taken);
        let is_certain = match mismatch {
            Mismatch::Class => claim.class_name.is_certain(),
            Mismatch::Taken => self.is_complete || volume.stored.claim_ref.is_some(),
            _ => true,
        };
        BindFailure { nearest: Some((id, mismatch)), is_certain }
    }

    /// None if nothing in the input suggests that the claim was meant for one of its volumes.
    fn failure_to_match(&self, claim: &AdmittedClaim<'_>, wanted_classes: &FxHashSet<&str>) -> Option<BindFailure> {
        let (volumes, class_name) = (&self.storage.volumes, claim.class_name);
        if class_name.source == ClassSource::UnknownDefault {
            return None;
        }
        let is_spare =
            |volume: &Volume<'_>| volume.is_unclaimed() || (volume.claim.is_none() && self.is_reserved(volume, claim));
        let own = volumes.of_class(class_name.name);
        let mut spare = own.clone().filter(|(_, volume)| is_spare(volume));
        let unfit = spare.find_map(|(id, volume)| Some((id, volume.mismatch(claim)?)));
        let taken =
            own.clone().find(|(_, volume)| volume.mismatch(claim).is_none()).map(|(id, _)| (id, Mismatch::Taken));
        let is_stray = |volume: &Volume<'_>| {
            is_spare(volume)
                && volume.mismatch(claim) == Some(Mismatch::Class)
                && !wanted_classes.contains(volume.stored.class.as_str())
        };
        let stray = || volumes.iter().find(|(_, volume)| is_stray(volume)).map(|(id, _)| (id, Mismatch::Class));
        let is_by_hand = claim.class.map_or(class_name.name.is_empty(), |class| class.driver.is_none());
        if self.is_complete {
            return Some(BindFailure { nearest: unfit.or(taken).or_else(stray), is_certain: true });
        }
        let nearest = if is_by_hand {
            unfit.or(taken).or_else(stray)?
        } else {
            // A provisioner may serve the class, but then nobody would have written this volume.
            unfit.filter(|&(id, _)| !volumes[id].stored.is_exported && volumes[id].csi().is_none())?
        };
        let is_certain =
            is_by_hand && claim.class.is_some() && class_name.is_certain() && unfit.is_some() && taken.is_none();
        Some(BindFailure { nearest: Some(nearest), is_certain })
    }
}
