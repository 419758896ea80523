use rustc_hash::FxHashMap;

use crate::scheduler::framework::prelude::*;
use crate::scheduler::volumes::{Disk, VolumeState, shift_count};
use crate::scheduler::{Cluster, PodId};

struct NodeVolumeLimits<'c> {
    cluster: &'c Cluster<'c>,
    wanted: Vec<Disk<'c>>,
    /// A node with fewer disks than this is far from any limit, as most are, and needs no count by driver.
    roomy_below: usize,
    /// How many of each disk's users preemption has taken off the node that it is trying.
    removed: FxHashMap<Disk<'c>, u32>,
}

pub(super) fn pre_filter<'c>(pod: Incoming<'c>) -> Option<Box<dyn Filter + 'c>> {
    let wanted = VolumeState::disks_of(&pod.cluster.admitted.storage, pod.template, &pod.claims());
    if wanted.is_empty() {
        return None;
    }
    let storage = &pod.cluster.admitted.storage;
    let least = wanted.iter().filter_map(|disk| storage.drivers.least_limit(disk.driver)).min().unwrap_or(0);
    let roomy_below = (least as usize + 1).saturating_sub(wanted.len() + storage.volumes.most_attached);
    Some(Box::new(NodeVolumeLimits { cluster: pod.cluster, wanted, roomy_below, removed: FxHashMap::default() }))
}

impl NodeVolumeLimits<'_> {
    /// A node that is over its limit still takes a pod that adds nothing.
    fn exceeds_limit(&self, driver: &str, info: &NodeInfo<'_>) -> bool {
        let storage = &self.cluster.admitted.storage;
        let Some(limit) = storage.drivers.limit(info.replaces.as_ref().unwrap_or(&info.node.name), driver) else {
            return false;
        };
        let users = self.cluster.volumes.attached(info.id, driver);
        let is_held = |disk: &Disk<'_>| users.and_then(|users| users.get(disk)) > self.removed.get(disk);
        let freed = self.removed.keys().filter(|disk| disk.driver == driver && !is_held(disk)).count();
        let lingering = storage.volumes.attached_to(&info.node.name).map(Disk::from);
        let lingering = lingering.filter(|disk| disk.driver == driver && !is_held(disk)).count();
        let new = self.wanted.iter().filter(|disk| disk.driver == driver && !is_held(disk)).count();
        new > 0 && users.map_or(0, FxHashMap::len).saturating_sub(freed) + lingering + new > *limit as usize
    }
}

impl Filter for NodeVolumeLimits<'_> {
    fn filter(&self, _: &PodSpec, info: &NodeInfo<'_>) -> Result<(), FilterReason> {
        let is_roomy = self.cluster.volumes.disk_uses(info.id) < self.roomy_below;
        if !is_roomy && self.wanted.iter().any(|disk| self.exceeds_limit(disk.driver, info)) {
            Err(FilterReason::MaxVolumeCount)
        } else {
            Ok(())
        }
    }

    fn shift(&mut self, _: &Cluster<'_>, pod: PodId, sign: i64) {
        for &disk in self.cluster.volumes.of_pod(pod).into_iter().flat_map(|volumes| &volumes.disks) {
            shift_count(&mut self.removed, disk, -sign as i32);
        }
    }
}

#[test]
fn only_a_disk_that_is_new_to_the_node_counts() {
    crate::scheduler::testing::assert_rejections(&[
        ("claim: waits-for-disk", FilterReason::MaxVolumeCount, "a"),
        ("claim: exclusive", FilterReason::MaxVolumeCount, ""),
    ]);
}
