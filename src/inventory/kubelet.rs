//! The settings of a kubelet that change what its node offers.

use super::cloud::{Ec2Type, Sizing, eks};
use super::fields::{self, Result};
use crate::manifest::{ResourceList, ResourceName};
use crate::quantity::Quantity;
use crate::yaml;

#[derive(Clone, Copy, Debug)]
enum Threshold {
    Absolute(Quantity),
    Percent(f64),
}

#[derive(Clone, Debug, Default)]
pub struct Kubelet {
    pub max_pods: Option<u32>,
    /// The platform's ceiling on the number of pods, where `max_pods` is not set.
    pub pod_ceiling: Option<u32>,
    pods_per_core: Option<u32>,
    kube_reserved: ResourceList,
    system_reserved: ResourceList,
    eviction: Option<Threshold>,
}

impl Kubelet {
    pub fn read(settings: Option<yaml::Node<'_>>) -> Result<Self> {
        let Some(settings) = settings else { return Ok(Self::default()) };
        let threshold = |written: yaml::Node<'_>| match written.text().strip_suffix('%').map(str::parse::<f64>) {
            Some(Ok(percent)) if (0.0..=100.0).contains(&percent) => Ok(Threshold::Percent(percent)),
            _ => fields::quantity(written).map(Threshold::Absolute),
        };
        let eviction = settings.get("evictionHard").and_then(|signals| signals.get("memory.available"));
        Ok(Self {
            max_pods: fields::count(settings, "maxPods")?.filter(|&pods| pods > 0),
            pod_ceiling: None,
            pods_per_core: fields::count(settings, "podsPerCore")?.filter(|&pods| pods > 0),
            kube_reserved: fields::resources(settings, "kubeReserved")?,
            system_reserved: fields::resources(settings, "systemReserved")?,
            eviction: eviction.map(threshold).transpose()?,
        })
    }

    pub fn sizing(&self, machine: &Ec2Type) -> Sizing {
        let stock = eks::sizing(machine, None);
        let reserved = |name: ResourceName, stock: Quantity| {
            self.kube_reserved.get(&name).map_or(stock, |amount| *amount.quantity)
                + self.system_reserved.quantity(&name)
        };
        let pods = self.max_pods.map_or(stock.pods.min(self.pod_ceiling.map_or(i64::MAX, i64::from)), i64::from);
        Sizing {
            capacity: stock.capacity,
            reserved_cpu: reserved(ResourceName::Cpu, stock.reserved_cpu),
            reserved_memory: reserved(ResourceName::Memory, stock.reserved_memory),
            eviction: match self.eviction {
                None => stock.eviction,
                Some(Threshold::Absolute(quantity)) => quantity,
                // A threshold of 100% turns the signal off.
                Some(Threshold::Percent(100.0)) => Quantity::ZERO,
                Some(Threshold::Percent(percent)) => {
                    Quantity::from_bytes((stock.capacity.units() as f64 * percent / 100.0) as i64)
                }
            },
            pods: self.pods_per_core.map_or(pods, |each| pods.min(i64::from(each) * machine.vcpus)),
        }
    }
}
