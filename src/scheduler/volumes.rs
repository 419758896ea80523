//! What scheduling has done to claims, and which claims and disks the pods on each node use.

use rustc_hash::{FxHashMap, FxHashSet};

use super::template::Template;
use super::{NodeId, PodId, Slot};
use crate::admission::AdmittedWorkload;
use crate::admission::storage::{
    AdmittedClaim, ClaimId, ClaimStatus, Class, PodClaim, SpareSet, Storage, VolumeId, Volumes,
};
use crate::manifest::{CsiVolume, Labels, PodVolume};

/// One claim. `instance` tells apart those that a template stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ClaimKey {
    pub id: ClaimId,
    instance: u32,
}

/// What a claim gets when its first pod is bound.
#[derive(Clone, Debug)]
pub(super) enum Binding {
    Volume(VolumeId),
    /// A new volume, for the nodes with these labels.
    Provisioned(Labels),
}

/// How a claim stands for a pod that is being scheduled.
#[derive(Clone, Copy, Debug)]
pub(super) enum ClaimState<'c> {
    Bound(VolumeId),
    Provisioned(&'c Labels),
    /// Its class has made a volume already. It is taken to be where the first pod can use it.
    ProvisionedEarly(Class<'c>),
    WaitsForPod,
    /// It is not judged, or PreFilter rejects the pod for it.
    Open,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct MountedClaim<'c> {
    pub key: ClaimKey,
    pub claim: &'c AdmittedClaim<'c>,
    pub state: ClaimState<'c>,
    pub is_ephemeral: bool,
}

/// A volume that counts towards its driver's limit on a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Disk<'a> {
    pub driver: &'a str,
    id: DiskId<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum DiskId<'a> {
    Handle(&'a str),
    Claim(ClaimKey),
}

impl<'a> From<&'a CsiVolume> for Disk<'a> {
    fn from(volume: &'a CsiVolume) -> Self {
        Self { driver: &volume.driver, id: DiskId::Handle(&volume.handle) }
    }
}

/// Which of its workload's pods a pod is, as far as its claims go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Replica {
    pub ordinal: u32,
    /// The id that the pod has, or will get.
    pub id: PodId,
    /// Whether it was on its node from the start.
    pub is_existing: bool,
}

impl Replica {
    /// A DaemonSet's pods are numbered as they come, after the `placed` that have a node.
    pub fn new(slot: &Slot, placed: usize, id: PodId) -> Self {
        let ordinal = match slot {
            Slot::Only => 0,
            Slot::Ordinal(ordinal) => *ordinal,
            Slot::Node(_) => placed as u32,
        };
        Self { ordinal, id, is_existing: false }
    }

    /// The claim behind a volume of the pod.
    pub fn claim(
        self,
        storage: &Storage<'_>,
        workload: &AdmittedWorkload<'_>,
        mounted: &PodClaim<'_>,
    ) -> Option<ClaimKey> {
        // The ephemeral claim of a snapshot's pod is deleted with it, and its replacement gets a new one.
        let is_made_anew = mounted.is_ephemeral() && workload.is_bound() && !self.is_existing;
        let id = if is_made_anew { mounted.template() } else { storage.resolve(mounted, self.ordinal) }?;
        let instance = match mounted.template() {
            Some(template) if template == id && mounted.is_ephemeral() => self.id.0,
            Some(template) if template == id => self.ordinal,
            _ => 0,
        };
        Some(ClaimKey { id, instance })
    }
}

/// What one pod uses.
#[derive(Clone, Debug, Default)]
pub(super) struct PodVolumes<'a> {
    pub claims: Vec<ClaimKey>,
    /// Those that count towards a limit.
    pub disks: Vec<Disk<'a>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct VolumeState<'a> {
    bindings: FxHashMap<ClaimKey, Binding>,
    taken: FxHashSet<VolumeId>,
    /// For each set, the index of its first member that is not taken.
    first_free: FxHashMap<SpareSet, usize>,
    pods: FxHashMap<PodId, PodVolumes<'a>>,
    /// How many pods use each claim.
    users: FxHashMap<ClaimKey, u32>,
    /// For each node, the sum of its pods' numbers of disks. No more than that are in use there.
    disk_uses: Vec<usize>,
    /// For each node and driver, how many pods use each disk.
    attached: FxHashMap<NodeId, FxHashMap<&'a str, FxHashMap<Disk<'a>, u32>>>,
}

impl<'a> VolumeState<'a> {
    pub fn claims_of<'c>(
        &'c self,
        storage: &'c Storage<'c>,
        pod: &Template<'_>,
        replica: Replica,
    ) -> Vec<MountedClaim<'c>> {
        let mount = |mounted: &PodClaim<'_>| {
            let key = replica.claim(storage, pod.workload, mounted)?;
            let claim = storage.claim(key.id);
            let state = match (self.bindings.get(&key), claim.status) {
                (Some(&Binding::Volume(id)), _) | (None, ClaimStatus::Bound(id)) => ClaimState::Bound(id),
                (Some(Binding::Provisioned(domain)), _) => ClaimState::Provisioned(domain),
                (None, ClaimStatus::Provisioned) => ClaimState::ProvisionedEarly(claim.class?),
                (None, ClaimStatus::WaitsForPod) => ClaimState::WaitsForPod,
                (None, ClaimStatus::Pending | ClaimStatus::Lost | ClaimStatus::Unknown(_)) => ClaimState::Open,
            };
            Some(MountedClaim { key, claim, state, is_ephemeral: mounted.is_ephemeral() })
        };
        storage.claims_of(pod.workload.id).iter().filter_map(mount).collect()
    }

    /// The pod's distinct disks, of the drivers for which some node has a limit. Follows `filterAttachableVolumes`.
    pub fn disks_of<'s>(storage: &Storage<'s>, pod: &Template<'s>, claims: &[MountedClaim<'_>]) -> Vec<Disk<'s>> {
        let of_claim = |mounted: &MountedClaim<'_>| match mounted.state {
            ClaimState::Bound(id) => storage.volumes[id].csi().map(Disk::from),
            _ => Some(Disk { driver: storage.claim(mounted.key.id).class?.driver?, id: DiskId::Claim(mounted.key) }),
        };
        let inline = pod.workload.written.spec.volumes.iter().filter_map(PodVolume::inline_disk);
        let mut seen = FxHashSet::default();
        let all = claims.iter().filter_map(of_claim).chain(inline.filter_map(|disk| disk.csi.as_ref()).map(Disk::from));
        all.filter(|&disk| storage.drivers.least_limit(disk.driver).is_some() && seen.insert(disk)).collect()
    }

    pub fn is_taken(&self, volume: VolumeId) -> bool {
        self.taken.contains(&volume)
    }

    pub fn first_free(&self, set: SpareSet) -> usize {
        self.first_free.get(&set).copied().unwrap_or(0)
    }

    pub fn bind_claim(&mut self, volumes: &Volumes<'_>, key: ClaimKey, binding: Binding) {
        self.unbind_claim(volumes, key);
        if let Binding::Volume(id) = binding {
            self.taken.insert(id);
            if let Some((set, _)) = volumes[id].spare {
                let first = self.first_free.entry(set).or_default();
                *first += volumes.members(set)[*first..].iter().take_while(|id| self.taken.contains(id)).count();
            }
        }
        self.bindings.insert(key, binding);
    }

    pub fn unbind_claim(&mut self, volumes: &Volumes<'_>, key: ClaimKey) {
        if let Some(Binding::Volume(id)) = self.bindings.remove(&key) {
            self.taken.remove(&id);
            if let Some((set, index)) = volumes[id].spare {
                self.first_free.entry(set).and_modify(|first| *first = index.min(*first));
            }
        }
    }

    pub fn add_pod(&mut self, pod: PodId, volumes: PodVolumes<'a>) {
        self.pods.insert(pod, volumes);
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.pods.remove(&pod);
    }

    pub fn of_pod(&self, pod: PodId) -> Option<&PodVolumes<'a>> {
        self.pods.get(&pod)
    }

    /// The pod arrives on its node (`change` 1) or leaves it (-1).
    pub fn shift(&mut self, pod: PodId, node: NodeId, change: i32) {
        let Some(volumes) = self.pods.get(&pod) else { return };
        for &claim in &volumes.claims {
            shift_count(&mut self.users, claim, change);
        }
        self.disk_uses.resize(self.disk_uses.len().max(node.index() + 1), 0);
        for &disk in &volumes.disks {
            self.disk_uses[node.index()] = self.disk_uses[node.index()].saturating_add_signed(change as isize);
            shift_count(self.attached.entry(node).or_default().entry(disk.driver).or_default(), disk, change);
        }
    }

    pub fn users_of(&self, claim: ClaimKey) -> u32 {
        self.users.get(&claim).copied().unwrap_or(0)
    }

    pub fn disk_uses(&self, node: NodeId) -> usize {
        self.disk_uses.get(node.index()).copied().unwrap_or(0)
    }

    /// How many pods on the node use each of the driver's disks.
    pub fn attached(&self, node: NodeId, driver: &str) -> Option<&FxHashMap<Disk<'a>, u32>> {
        self.attached.get(&node)?.get(driver)
    }
}

pub(super) fn shift_count<K: Copy + Eq + std::hash::Hash>(counts: &mut FxHashMap<K, u32>, key: K, change: i32) {
    let count = counts.entry(key).or_default();
    *count = count.saturating_add_signed(change);
    if *count == 0 {
        counts.remove(&key);
    }
}
