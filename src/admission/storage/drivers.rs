//! What is known of storage drivers: from their own objects, or else from their names.

use rustc_hash::FxHashMap;

use super::topology::ByLabel;
use crate::admission::Catalog;
use crate::inventory::Node;
use crate::manifest::{
    AccessModes, CsiDriver, Labels, MIGRATED_PLUGINS, NodeDriver, Object, StorageCapacity, StorageTerms, VolumeMode,
    keys,
};
use crate::project::Bundle;
use crate::quantity::Quantity;
use crate::source::{Spanned, Str};

const ZONAL: [&str; 4] =
    ["ebs.csi.aws.com", "ebs.csi.eks.amazonaws.com", "pd.csi.storage.gke.io", "disk.csi.azure.com"];
const NODE_LOCAL: [&str; 5] =
    ["rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "zfs.csi.openebs.io", "topolvm.io"];

/// Whether the name of a driver or a class has a word for a file share, or for a bucket that is mounted as one.
fn suggests_share(name: &str) -> bool {
    const SHARES: [&str; 10] =
        ["azurefile", "azurelustre", "cephfs", "cifs", "efs", "file", "filestore", "filesystem", "fsx", "smb"];
    const BUCKETS: [&str; 4] = ["azureblob", "blob", "juicefs", "s3"];
    name.split(['.', '-', '/']).any(|word| {
        SHARES.contains(&word) || BUCKETS.contains(&word) || word.starts_with("nfs") || word.starts_with("gcsfuse")
    })
}

/// Whether the name of a class has a word for a file share, or for a folder on a node.
pub(super) fn suggests_files(name: &str) -> bool {
    // GKE's Filestore classes are `standard-rwx`, `premium-rwx` and the like.
    suggests_share(name) || ["local", "hostpath", "manual", "rwx"].iter().any(|word| name.contains(word))
}

/// Whether the driver refuses to make such a volume. A cloud's disk has several writers only as a raw block device.
pub(super) fn refuses(driver: &str, terms: &StorageTerms) -> bool {
    ZONAL.contains(&driver)
        && terms.modes.includes(AccessModes::READ_WRITE_MANY)
        && *terms.volume_mode == VolumeMode::Filesystem
}

/// The driver that serves a class. None if its volumes are made by hand.
pub(super) fn driver_of(provisioner: &str) -> Option<&str> {
    let migrated = MIGRATED_PLUGINS.iter().find(|plugin| plugin.provisioner == provisioner);
    (provisioner != "kubernetes.io/no-provisioner").then(|| migrated.map_or(provisioner, |plugin| plugin.driver))
}

/// Which nodes can use a volume, given one that can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach<'a> {
    Everywhere,
    Zone,
    Node,
    /// Those with the same values of these labels.
    Labels(&'a [Spanned<Str>]),
    Unknown,
}

impl<'a> Reach<'a> {
    /// The keys that [`domain_of`](Self::domain_of) can give.
    pub fn keys(self) -> Vec<&'a str> {
        match self {
            Self::Everywhere | Self::Unknown => Vec::new(),
            Self::Zone => vec![keys::ZONE],
            Self::Node => vec![keys::HOSTNAME],
            Self::Labels(keys) => keys.iter().map(|key| key.as_str()).collect(),
        }
    }

    /// The labels that a node must have to use a volume that was made for `node`.
    pub fn domain_of(self, node: &Node) -> Labels {
        let stated =
            |key: &str| if node.unknown_labels.is_guessed(key) { None } else { node.labels.find(key).cloned() };
        match self {
            Self::Everywhere | Self::Unknown => Labels::default(),
            // An Azure node that is in no zone has its fault domain in the zone's label.
            Self::Zone if node.labels.get("topology.disk.csi.azure.com/zone") == Some("") => Labels::default(),
            Self::Zone => stated(keys::ZONE).into_iter().collect(),
            Self::Node => node.labels.find(keys::HOSTNAME).cloned().into_iter().collect(),
            Self::Labels(keys) => keys.iter().filter_map(|key| stated(key)).collect(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Drivers<'a> {
    objects: FxHashMap<&'a str, &'a CsiDriver>,
    by_node: FxHashMap<&'a str, &'a [NodeDriver]>,
    topology_keys: FxHashMap<&'a str, &'a [Spanned<Str>]>,
    least_limits: FxHashMap<&'a str, u32>,
    capacities: FxHashMap<&'a str, ByLabel<'a, &'a StorageCapacity>>,
    is_complete: bool,
}

impl<'a> Drivers<'a> {
    pub(super) fn of(bundle: &Bundle<'a>, is_complete: bool) -> Self {
        let mut drivers = Self { is_complete, ..Self::default() };
        let objects = Catalog::of(bundle, Object::csi_driver);
        drivers.objects.extend(objects.applied().map(|driver| (driver.meta.id.name.as_str(), driver.body)));
        for node in Catalog::of(bundle, Object::csi_node).applied() {
            drivers.by_node.insert(&node.meta.id.name, &node.body.drivers);
            for driver in &node.body.drivers {
                drivers.topology_keys.entry(&driver.name).or_insert(&driver.topology_keys);
                if let Some(limit) = driver.limit {
                    let least = drivers.least_limits.entry(&driver.name).or_insert(*limit);
                    *least = limit.value.min(*least);
                }
            }
        }
        for capacity in bundle.members.iter().filter_map(|member| member.object.storage_capacity()) {
            let needs = capacity.body.nodes.as_ref().and_then(|nodes| nodes.requirements.first());
            drivers.capacities.entry(&capacity.body.class).or_default().insert(capacity.body, needs);
        }
        drivers
    }

    pub(super) fn reach(&self, driver: &str) -> Reach<'a> {
        match self.topology_keys.get(driver) {
            _ if ZONAL.contains(&driver) => Reach::Zone,
            _ if NODE_LOCAL.contains(&driver) => Reach::Node,
            Some([]) => Reach::Everywhere,
            Some([only]) if **only == keys::ZONE => Reach::Zone,
            Some(all) if all.iter().any(|key| key.ends_with("/node") || key.ends_with("/hostname")) => Reach::Node,
            Some(all) => Reach::Labels(all),
            None if suggests_share(driver) => Reach::Everywhere,
            None => Reach::Unknown,
        }
    }

    /// Whether its volumes are attached to a node before they are mounted.
    pub(super) fn attaches(&self, driver: &str) -> bool {
        // No CSI driver has a slash in its name. The other provisioners hand out folders and shares.
        let is_disk = !driver.contains('/') && !suggests_share(driver) && self.reach(driver) != Reach::Node;
        is_disk && self.objects.get(driver).is_none_or(|object| object.attach_required)
    }

    /// The lowest limit that any node has for the driver's volumes.
    pub fn least_limit(&self, driver: &str) -> Option<u32> {
        self.least_limits.get(driver).copied()
    }

    /// How many of the driver's volumes the node can attach. None for no limit.
    pub fn limit(&self, node: &str, driver: &str) -> Option<Spanned<u32>> {
        self.by_node.get(node)?.iter().find(|own| own.name == driver)?.limit
    }

    pub fn publishes_capacity(&self, driver: &str) -> bool {
        self.objects.get(driver).is_some_and(|object| object.publishes_capacity)
    }

    /// Follows `hasEnoughCapacity`. A driver publishes its capacity at run time, so manifests alone never lack room.
    pub fn has_room(&self, driver: &str, class: &str, node: &Node, request: Quantity) -> bool {
        if !self.publishes_capacity(driver) {
            return true;
        }
        let Some(published) = self.capacities.get(class) else {
            return !self.is_complete || self.capacities.is_empty();
        };
        published.near(&node.labels).any(|capacity| {
            capacity.room >= request && capacity.nodes.as_ref().is_some_and(|nodes| nodes.matches(&node.labels))
        })
    }
}

#[test]
fn a_name_suggests_files_by_whole_words() {
    for name in ["nfs-client", "efs-sc", "azurefile-csi", "ceph-filesystem", "local-path", "openebs-hostpath"] {
        assert!(suggests_files(name), "{name}");
    }
    for name in ["gp3", "ceph-block", "longhorn", "high-profile", "prefs"] {
        assert!(!suggests_files(name), "{name}");
    }
}
