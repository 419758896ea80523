//! The node that a pool would have with another instance type.

use std::sync::Arc;

use super::{DEFAULT_MAX_PODS, EFA, INSTANCE_TYPE, LEGACY_KEYS, eks};
use crate::inventory::{Node, Provider};
use crate::manifest::{Label, ResourceName, keys};
use crate::source::{InputError, Str};
use crate::words;

/// The labels that start with one of these follow from the machine.
const MACHINE_LABELS: [&str; 12] = [
    INSTANCE_TYPE,
    keys::ARCH,
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/arch",
    "karpenter.k8s.aws/instance-",
    "eks.amazonaws.com/instance-",
    "nvidia.com/gpu.",
    "cloud.google.com/machine-family",
    "cloud.google.com/gke-accelerator",
    "cloud.google.com/gke-gpu",
    "cloud.google.com/gke-tpu",
    "kubernetes.azure.com/accelerator",
];

impl Node {
    /// It keeps its own labels, its taints, its disk, and a `maxPods` that is not the default.
    /// A node outside any cloud takes a type of any provider.
    pub(in crate::inventory) fn as_instance_type(&self, name: &str) -> Result<Self, InputError> {
        let provider = self.provider.or_else(|| Provider::offering(name));
        let found = provider.and_then(|provider| provider.machine(name, self.chosen_max_pods(provider)));
        let (machine, sizing) = found.ok_or_else(|| unknown_type(self.provider, name))?;
        let mut node = self.clone();
        let is_own = |label: &&Label| !MACHINE_LABELS.iter().any(|prefix| label.key.starts_with(prefix));
        node.labels = self.labels.iter().filter(is_own).cloned().collect();
        node.unstated.retain(|name| *name == ResourceName::EphemeralStorage || outlasts_machine(name));
        node.unknown_labels.types = Arc::default();
        machine.apply_to(&mut node, sizing, self.span);
        for amount in self.allocatable.iter().filter(|amount| outlasts_machine(&amount.name)) {
            node.allocatable.insert(amount.clone());
        }
        node.capacity.raise_to(&node.allocatable);
        for (key, legacy) in LEGACY_KEYS.into_iter().filter(|(_, legacy)| self.labels.find(legacy).is_some()) {
            if let Some(value) = node.labels.get(key).map(Str::from) {
                node.add_labels(&[(legacy, &value)]);
            }
        }
        match self.provider {
            Some(Provider::Eks) => eks::add_common_labels(&mut node),
            Some(provider) => {
                node.taints.retain(|taint| taint.key != keys::ARCH || machine.is_arm);
                provider.add_platform_labels(&mut node, self.group(), Some(&machine), false);
            }
            None => {}
        }
        Ok(node)
    }

    /// None if it takes as many pods as such a node does by default.
    fn chosen_max_pods(&self, provider: Provider) -> Option<i64> {
        let default = match self.labels.get(INSTANCE_TYPE).and_then(|name| provider.machine(name, None)) {
            Some((_, sizing)) => sizing.pods,
            None => Some(self.provider.map_or(DEFAULT_MAX_PODS, Provider::default_max_pods).into()),
        };
        self.offers(&ResourceName::Pods).filter(|&pods| Some(pods) != default).map(|pods| pods.min(u32::MAX.into()))
    }
}

/// Whether a resource comes from how the node is set up, and not from its instance type.
fn outlasts_machine(name: &ResourceName) -> bool {
    let is_device =
        ["/gpu", "/tpu", "/neuron", "/neuroncore", "/gaudi", EFA].iter().any(|it| name.as_str().ends_with(it));
    !is_device && !matches!(name, ResourceName::Cpu | ResourceName::Memory | ResourceName::Pods)
}

fn unknown_type(provider: Option<Provider>, name: &str) -> InputError {
    let cloud = provider.map_or_else(String::new, |provider| format!("{} ", provider.key().to_uppercase()));
    let providers = Provider::ALL.into_iter().filter(|&other| provider.is_none_or(|own| own == other));
    let help = match Provider::offering(name).map(Provider::key) {
        Some(other) => format!("it is a type of `provider: {other}`"),
        None => words::did_you_mean(name, providers.flat_map(Provider::type_names))
            .unwrap_or_else(|| "write a name such as `m6i.xlarge`, `n2-standard-4` or `Standard_D4s_v5`".to_owned()),
    };
    InputError::new(format!("podfit knows no {cloud}instance type `{name}`")).help(help)
}
