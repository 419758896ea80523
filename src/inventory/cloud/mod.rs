//! Works out a managed service's node from the name of its instance type.

mod aks;
mod ec2;
pub(super) mod eks;
mod gke;
#[cfg(test)]
mod tests;

use compact_str::format_compact;

pub(super) use self::ec2::Ec2Type;
pub(super) use self::gke::taint_gpu_pools;
use super::{Node, Provider};
use crate::manifest::{Amount, Effect, ResourceList, ResourceName, Taint, keys};
use crate::quantity::Quantity;
use crate::source::{InputError, Span, Spanned, Str};
use crate::words;

pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub(super) const REGION: &str = "topology.kubernetes.io/region";
pub(super) const NVIDIA_GPU: &str = "nvidia.com/gpu";
pub(super) const DEFAULT_MAX_PODS: u32 = 110;
/// Each label with the older key under which the kubelet repeats it.
pub const LEGACY_KEYS: [(&str, &str); 5] = [
    (keys::OS, "beta.kubernetes.io/os"),
    (keys::ARCH, "beta.kubernetes.io/arch"),
    (INSTANCE_TYPE, "beta.kubernetes.io/instance-type"),
    (keys::ZONE, "failure-domain.beta.kubernetes.io/zone"),
    (REGION, "failure-domain.beta.kubernetes.io/region"),
];

/// A machine as the cloud advertises it.
#[derive(Clone, Debug)]
pub(super) struct Machine {
    pub name: Str,
    pub vcpus: i64,
    pub mib: i64,
    pub is_arm: bool,
    pub devices: Vec<(&'static str, i64)>,
    /// The GPU's model, as GKE's label spells it.
    accelerator: Option<&'static str>,
}

/// What a platform makes of a machine.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sizing {
    /// The memory that the kernel reports, which is less than advertised.
    pub capacity: Quantity,
    pub reserved_cpu: Quantity,
    pub reserved_memory: Quantity,
    /// The hard eviction threshold of `memory.available`.
    pub eviction: Quantity,
    pub pods: i64,
}

impl Sizing {
    fn new(capacity_mib: i64, reserved_millicores: i64, reserved_mib: i64, pods: i64) -> Self {
        Self {
            capacity: Quantity::mebibytes(capacity_mib),
            reserved_cpu: Quantity::from_milli(reserved_millicores),
            reserved_memory: Quantity::mebibytes(reserved_mib),
            eviction: Quantity::mebibytes(100),
            pods,
        }
    }
}

impl Machine {
    fn new(name: Str, vcpus: i64, mib: i64) -> Self {
        Self { name, vcpus, mib, is_arm: false, devices: Vec::new(), accelerator: None }
    }

    fn with_gpus(self, count: i64, accelerator: Option<&'static str>) -> Self {
        Self { devices: vec![(NVIDIA_GPU, count)], accelerator, ..self }
    }

    /// Gives `node` the machine's size, and the labels that any platform derives from the machine.
    pub fn equip(&self, node: &mut Node, sizing: Sizing, cause: Span) {
        let list = |cpu: Quantity, memory: Quantity| -> ResourceList {
            let counted = self.devices.iter().copied().chain([("pods", sizing.pods)]);
            let counted = counted.map(|(name, count)| (name.into(), Quantity::from_units(count)));
            let all = [(ResourceName::Cpu, cpu), (ResourceName::Memory, memory)].into_iter().chain(counted);
            all.map(|(name, quantity)| Amount::derived(name, quantity, cause)).collect()
        };
        let cpu = Quantity::from_units(self.vcpus);
        node.capacity = list(cpu, sizing.capacity);
        node.allocatable =
            list(cpu.less(sizing.reserved_cpu), sizing.capacity.less(sizing.reserved_memory + sizing.eviction));
        node.is_estimated = true;
        node.labels.set_default(INSTANCE_TYPE, &self.name, cause);
        node.labels.set_default(keys::ARCH, if self.is_arm { "arm64" } else { "amd64" }, cause);
    }
}

/// The sum over tiers of `(upper edge, basis points)`, each rounded down.
fn tiered(amount: i64, tiers: &[(i64, i64)]) -> i64 {
    let floors = [0].into_iter().chain(tiers.iter().map(|&(edge, _)| edge));
    floors.zip(tiers).map(|(floor, &(edge, points))| (amount.min(edge) - floor).max(0) * points / 10_000).sum()
}

/// The millicores that EKS and GKE keep for the system.
fn reserved_millicores(vcpus: i64) -> i64 {
    tiered(vcpus * 1000, &[(1000, 600), (2000, 100), (4000, 50), (i64::MAX, 25)])
}

fn add_taint(node: &mut Node, key: &str, value: &str, cause: Span) {
    let effect = Effect::NoSchedule;
    if node.taints.iter().all(|taint| taint.key != key || taint.effect != effect) {
        node.taints.push(cause.with(Taint { key: key.into(), value: value.into(), effect }));
    }
}

impl Provider {
    const ALL: [Self; 3] = [Self::Eks, Self::Gke, Self::Aks];

    fn key(self) -> &'static str {
        match self {
            Self::Eks => "eks",
            Self::Gke => "gke",
            Self::Aks => "aks",
        }
    }

    /// The name under which the config selects the provider that has such a type.
    pub(super) fn offering(instance_type: &str) -> Option<&'static str> {
        Self::ALL.into_iter().find(|provider| provider.machine(instance_type, None).is_some()).map(Self::key)
    }

    pub(super) fn machine(self, name: &str, max_pods: Option<i64>) -> Option<(Machine, Sizing)> {
        let pods = max_pods.unwrap_or(DEFAULT_MAX_PODS.into());
        match self {
            Self::Eks => Ec2Type::named(name).map(|found| (found.machine(), eks::sizing(found, max_pods))),
            Self::Gke => gke::machine(name).map(|machine| (machine.clone(), gke::sizing(&machine, pods))),
            Self::Aks => aks::machine(name).map(|machine| (machine.clone(), aks::sizing(&machine, pods))),
        }
    }

    pub(super) fn unknown_type(self, name: Spanned<&str>) -> InputError {
        let known: Vec<_> = match self {
            Self::Eks => Ec2Type::all().iter().map(|known| known.name).collect(),
            Self::Gke => gke::MACHINES.iter().map(|known| known.name.as_str()).collect(),
            Self::Aks => aks::MACHINES.iter().map(|known| known.name.as_str()).collect(),
        };
        let guess = match Self::offering(&name) {
            Some(other) => Some(format!("it is a type of `provider: {other}`")),
            None => words::did_you_mean(&name, known),
        };
        let by_hand = "to give the size by hand, copy it from `kubectl describe node` into an entry of `pools:`,\n\
            as in `allocatable: {cpu: 3920m, memory: 14Gi}`";
        let help: Vec<_> = guess.as_deref().into_iter().chain([by_hand]).collect();
        let message = format!("podfit knows no {} instance type `{name}`", self.key().to_uppercase());
        InputError::at(name.span, message).help(help.join("\n"))
    }

    /// Adds the labels and taints that the service puts on the nodes of a pool.
    pub(super) fn enrol(self, node: &mut Node, pool: &str, machine: Option<&Machine>, is_spot: bool) {
        node.provider = Some(self);
        match self {
            Self::Eks => eks::enrol(node, pool, is_spot),
            Self::Gke => gke::enrol(node, pool, machine, is_spot),
            Self::Aks => aks::enrol(node, pool, machine, is_spot),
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
