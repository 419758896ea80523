//! Kubernetes versions, and all that differs between them with default feature gates.

use std::fmt;
use std::str::FromStr;

/// A release of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    minor: u16,
    patch: Option<u16>,
}

impl Version {
    pub const OLDEST: Self = Self::minor(31);
    pub const NEWEST: Self = Self::minor(37);
    const DEFAULT: Self = Self::minor(34);

    const fn minor(minor: u16) -> Self {
        Self { minor, patch: None }
    }

    /// With all three numbers, as Helm wants it.
    pub fn semantic(self) -> String {
        format!("1.{}.{}", self.minor, self.patch.unwrap_or(0))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a Kubernetes version such as `1.34` or `v1.34.2`")]
pub struct InvalidVersion(String);

/// Also takes what a kubelet reports, such as `v1.33.4-eks-99d6cc0` or `v1.32.3+k3s1`.
impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, InvalidVersion> {
        let numbers = text.strip_prefix('v').unwrap_or(text).split(['-', '+']).next().unwrap_or_default();
        match numbers.split('.').map(str::parse).collect::<Result<Vec<u16>, _>>().as_deref() {
            Ok(&[1, minor]) => Ok(Self::minor(minor)),
            Ok(&[1, minor, patch]) => Ok(Self { minor, patch: Some(patch) }),
            _ => Err(InvalidVersion(text.to_owned())),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

/// How one cluster behaves. Displays as the version that is modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    /// The cluster's own, which may be outside the supported range.
    pub version: Version,
    /// Whether the version was neither stated nor seen on a Node.
    pub is_assumed: bool,
}

impl Default for Features {
    fn default() -> Self {
        Self::of(None)
    }
}

impl Features {
    pub fn of(version: Option<Version>) -> Self {
        Self { version: version.unwrap_or(Version::DEFAULT), is_assumed: version.is_none() }
    }

    /// The minor version that is modelled: the nearest that is supported.
    pub fn minor(self) -> u16 {
        self.version.minor.clamp(Version::OLDEST.minor, Version::NEWEST.minor)
    }

    pub fn is_supported(self) -> bool {
        self.minor() == self.version.minor
    }

    /// Before this, a silent node is tainted after 40 seconds.
    pub fn node_monitor_grace_seconds(self) -> u32 {
        if self.minor() >= 32 { 50 } else { 40 }
    }

    /// A sidecar's `oom_score_adj` is no higher than that of the containers it serves.
    pub fn protects_sidecars_from_oom(self) -> bool {
        self.minor() >= 32
    }

    /// Preemption sorts a node's victims by priority before it compares nodes.
    pub fn sorts_victims(self) -> bool {
        self.minor() >= 32
    }

    /// The API server refuses a value in required node affinity that is no label value.
    pub fn validates_node_affinity_values(self) -> bool {
        self.minor() >= 33
    }

    /// The gate SidecarContainers is locked on. From then on Istio injects its proxy as a native sidecar.
    pub fn sidecars_are_stable(self) -> bool {
        self.minor() >= 33
    }

    /// The gate InPlacePodVerticalScaling.
    pub fn in_place_resize(self) -> bool {
        self.minor() >= 33
    }

    /// The gate ProcMountType. Without it the API server puts the default in place of a container's `procMount`.
    pub fn proc_mount_type(self) -> bool {
        self.minor() >= 33
    }

    /// The API server gives a pod the deprecated annotation for each AppArmor profile that a field sets.
    pub fn copies_app_armor_to_annotations(self) -> bool {
        self.minor() < 34
    }

    /// BalancedAllocation leaves out a pod that requests neither CPU nor memory.
    pub fn balance_skips_best_effort(self) -> bool {
        self.minor() >= 33
    }

    /// The event says that a node "didn't match" a volume's node affinity, instead of a "conflict".
    pub fn rewords_volume_affinity_reason(self) -> bool {
        self.minor() >= 33
    }

    /// The event's reason on a `ReadWriteOncePod` claim starts with "node(s)", as the others do.
    pub fn rewords_claim_in_use_reason(self) -> bool {
        self.minor() >= 34
    }

    /// The gate PodLevelResources. Without it the API server drops the block.
    pub fn pod_level_resources(self) -> bool {
        self.minor() >= 34
    }

    /// Preemption passes over a node whose whole allocatable is less than the request.
    pub fn oversized_request_is_unresolvable(self) -> bool {
        self.minor() >= 34
    }

    /// The gate MatchLabelKeysInPodTopologySpreadSelectorMerge. Without it the scheduler applies the keys.
    pub fn merges_spread_label_keys(self) -> bool {
        self.minor() >= 34
    }

    /// In the terms of the pod that is being scheduled, a `namespaceSelector` with only `NotIn` and `DoesNotExist`
    /// selects every namespace. This is a regression, which upstream mended after 1.37.
    pub fn misreads_negative_namespace_selectors(self) -> bool {
        self.minor() >= 34
    }

    /// The gate DynamicResourceAllocation, which puts a plugin's PostFilter ahead of preemption.
    pub fn dynamic_resource_allocation(self) -> bool {
        self.minor() >= 34
    }

    /// The FailedScheduling event names each taint. A version without a patch number is taken as its latest release.
    pub fn names_untolerated_taints(self) -> bool {
        self.minor() < 34 || matches!(self.version, Version { minor: 34, patch: Some(0 | 1) })
    }

    /// The toleration operators `Gt` and `Lt` exist, behind a gate that is off.
    pub fn may_compare_tolerations(self) -> bool {
        self.minor() >= 35
    }

    /// The gate PodTopologyLabelsAdmission: a pod gets the zone and region labels of its node when it is bound.
    pub fn copies_topology_labels(self) -> bool {
        self.minor() >= 35
    }

    /// The gate DRAExtendedResource: a DeviceClass can supply an extended resource that no node lists.
    pub fn device_classes_supply_resources(self) -> bool {
        self.minor() >= 36
    }

    /// The gate InPlacePodLevelResourcesVerticalScaling.
    pub fn in_place_pod_level_resize(self) -> bool {
        self.minor() >= 36
    }

    /// BalancedAllocation scores what the pod changes, instead of the balance with the pod.
    pub fn balance_scores_change(self) -> bool {
        self.minor() >= 36
    }

    /// A pod that is being resized holds the greatest of its totals, instead of the greatest for each container.
    pub fn resize_compares_totals(self) -> bool {
        self.minor() >= 37
    }

    /// The gate PodLevelResourcesFixDefaulting: the block is filled in after mutating admission, limits included.
    pub fn defaults_pod_level_after_admission(self) -> bool {
        self.minor() >= 37
    }

    /// The gate PodLevelResourcesFixKubeletQOSClass: an empty block has no say in the QoS class.
    pub fn ignores_empty_pod_level_resources(self) -> bool {
        self.minor() >= 37
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Version::minor(self.minor()).fmt(f)
    }
}

#[test]
fn versions_are_read_as_people_and_kubelets_write_them() {
    let read = |text: &str| text.parse::<Version>().ok().map(|version| version.to_string());
    for (text, version) in [("1.30", "1.30"), ("v1.33.4-eks-99d6cc0", "1.33.4"), ("v1.32.3+k3s1", "1.32.3")] {
        assert_eq!(read(text).as_deref(), Some(version));
    }
    for text in ["", "1", "34", "2.1", "1.x", "1.34.1.1", "1.99999999", "latest", "1.-3"] {
        assert_eq!(read(text), None, "{text}");
    }
}
