//! Works out a managed service's node from the name of its instance type.

mod aks;
mod ec2;
pub(super) mod eks;
mod gke;
mod machine;
mod retype;
#[cfg(test)]
mod tests;

use compact_str::format_compact;

pub(super) use self::ec2::{EFA, Ec2Type};
pub(super) use self::gke::taint_gpu_pools;
pub(super) use self::machine::{Machine, Sizing};
use super::{Node, Provider};
use crate::manifest::{Effect, Taint, keys};
use crate::source::{InputError, Spanned, Str};
use crate::words;

pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub(super) const NVIDIA_GPU: &str = "nvidia.com/gpu";
const AMD_GPU: &str = "amd.com/gpu";
/// The kubelet's own default.
pub(super) const DEFAULT_MAX_PODS: u32 = 110;
/// Each label with the older key under which the kubelet repeats it.
pub const LEGACY_KEYS: [(&str, &str); 5] = [
    (keys::OS, "beta.kubernetes.io/os"),
    (keys::ARCH, "beta.kubernetes.io/arch"),
    (INSTANCE_TYPE, "beta.kubernetes.io/instance-type"),
    (keys::ZONE, "failure-domain.beta.kubernetes.io/zone"),
    (keys::REGION, "failure-domain.beta.kubernetes.io/region"),
];

/// The sum over tiers of `(upper edge, basis points)`, each rounded down.
fn tiered(amount: i64, tiers: &[(i64, i64)]) -> i64 {
    let floors = [0].into_iter().chain(tiers.iter().map(|&(edge, _)| edge));
    floors.zip(tiers).map(|(floor, &(edge, points))| (amount.min(edge) - floor).max(0) * points / 10_000).sum()
}

/// The millicores that EKS and GKE keep for the system.
fn reserved_millicores(vcpus: i64) -> i64 {
    tiered(vcpus * 1000, &[(1000, 600), (2000, 100), (4000, 50), (i64::MAX, 25)])
}

fn add_taint(node: &mut Node, key: &str, value: &str) {
    let effect = Effect::NoSchedule;
    if node.taints.iter().all(|taint| taint.key != key || taint.effect != effect) {
        node.taints.push(node.span.with(Taint { key: key.into(), value: value.into(), effect }));
    }
}

impl Provider {
    const ALL: [Self; 3] = [Self::Eks, Self::Gke, Self::Aks];

    /// The name under which the config selects it.
    pub(super) fn key(self) -> &'static str {
        match self {
            Self::Eks => "eks",
            Self::Gke => "gke",
            Self::Aks => "aks",
        }
    }

    /// The provider that has such a type.
    pub(super) fn offering(instance_type: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|provider| provider.machine(instance_type, None).is_some())
    }

    /// On EKS a known instance type has its own.
    pub(super) fn default_max_pods(self) -> u32 {
        match self {
            Self::Eks | Self::Gke => DEFAULT_MAX_PODS,
            Self::Aks => aks::DEFAULT_MAX_PODS,
        }
    }

    pub(super) fn machine(self, name: &str, max_pods: Option<i64>) -> Option<(Machine, Sizing)> {
        let pods = max_pods.unwrap_or(self.default_max_pods().into());
        match self {
            Self::Eks => Ec2Type::named(name).map(|found| (found.machine(), eks::sizing(found, max_pods))),
            Self::Gke => gke::machine(name).map(|machine| (machine.clone(), gke::sizing(&machine, pods))),
            Self::Aks => aks::machine(name).map(|machine| (machine.clone(), aks::sizing(&machine, pods))),
        }
    }

    fn type_names(self) -> Vec<&'static str> {
        match self {
            Self::Eks => Ec2Type::all().iter().map(|known| known.name).collect(),
            Self::Gke => gke::MACHINES.iter().map(|known| known.name.as_str()).collect(),
            Self::Aks => aks::MACHINES.iter().map(|known| known.name.as_str()).collect(),
        }
    }

    pub(super) fn unknown_type(self, name: Spanned<&str>) -> InputError {
        let guess = match Self::offering(&name).map(Self::key) {
            Some(other) => Some(format!("it is a type of `provider: {other}`")),
            None => words::did_you_mean(&name, self.type_names()),
        };
        let by_hand = "to give the size by hand, copy it from `kubectl describe node` into an entry of `pools:`, \
            as in `allocatable: {cpu: 3920m, memory: 14Gi}`";
        let help: Vec<_> = guess.as_deref().into_iter().chain([by_hand]).collect();
        let message = format!("podfit knows no {} instance type `{name}`", self.key().to_uppercase());
        InputError::at(name.span, message).help(help.join("\n"))
    }

    /// Adds the labels and taints that the service puts on the nodes of a pool.
    pub(super) fn add_platform_labels(self, node: &mut Node, pool: &str, machine: Option<&Machine>, is_spot: bool) {
        node.provider = Some(self);
        match self {
            Self::Eks => {
                eks::add_common_labels(node);
                eks::add_platform_labels(node, pool, is_spot);
            }
            Self::Gke => gke::add_platform_labels(node, pool, machine, is_spot),
            Self::Aks => aks::add_platform_labels(node, pool, is_spot),
        }
    }

    /// The label in which the provider's disk driver repeats the zone.
    pub(super) fn disk_zone_key(self) -> &'static str {
        match self {
            Self::Eks => "topology.ebs.csi.aws.com/zone",
            Self::Gke => "topology.gke.io/zone",
            Self::Aks => "topology.disk.csi.azure.com/zone",
        }
    }

    /// Three zones for a pool that names none.
    pub(super) fn plausible_zones(self, region: Option<&str>) -> Vec<Str> {
        let (fallback, endings) = match self {
            Self::Eks => ("us-east-1", ["a", "b", "c"]),
            Self::Gke => ("us-central1", ["-a", "-b", "-c"]),
            Self::Aks => ("eastus", ["-1", "-2", "-3"]),
        };
        endings.iter().map(|ending| format_compact!("{}{ending}", region.unwrap_or(fallback))).collect()
    }

    pub(super) fn region_of(self, zone: &str) -> Option<&str> {
        match self {
            // Up to the first number, which also serves a local zone such as us-west-2-lax-1a.
            Self::Eks => zone.get(..=zone.find(|c: char| c.is_ascii_digit())?).filter(|region| region.contains('-')),
            Self::Gke | Self::Aks => zone.rsplit_once('-').filter(|(_, end)| end.len() == 1).map(|(region, _)| region),
        }
    }
}
