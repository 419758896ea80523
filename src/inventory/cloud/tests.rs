//! The estimates against real nodes. The figures are from 2i2c-org/infrastructure (BSD-3-Clause).

use super::*;
use Provider::{Aks, Eks, Gke};

fn node(provider: Provider, name: &str) -> Node {
    let (machine, sizing) = provider.machine(name, None).unwrap();
    let mut node = Node::default();
    machine.equip(&mut node, sizing, Span::default());
    node
}

fn mib(list: &ResourceList) -> i64 {
    list.count(&ResourceName::Memory) >> 20
}

#[test]
fn measured_nodes_are_matched() {
    // Allocatable millicores, then MiB of capacity and of allocatable.
    let measured = [
        (Eks, "r5.2xlarge", 7910, 63_593, 62_600),
        (Eks, "r7i.xlarge", 3920, 31_556, 30_563),
        (Eks, "m5.large", 1930, 7640, 6966),
        (Eks, "m5.large", 1930, 7724, 7050),
        (Eks, "g4dn.xlarge", 3920, 15_692, 15_018),
        (Gke, "n2-highmem-4", 3920, 32_110, 28_404),
        (Gke, "n2-standard-16", 15_890, 64_305, 58_633),
        (Gke, "n2-highmem-16", 15_890, 128_827, 119_346),
        (Gke, "n2-highmem-64", 63_770, 515_982, 498_637),
        (Aks, "Standard_E2_v4", 1900, 15_991, 13_641),
    ];
    for (provider, name, millicores, capacity, allocatable) in measured {
        let node = node(provider, name);
        assert_eq!(node.allocatable.count(&ResourceName::Cpu), millicores, "{name}");
        assert_eq!(mib(&node.capacity) - mib(&node.allocatable), capacity - allocatable, "{name}");
        assert!((mib(&node.allocatable) - allocatable).abs() * 100 < allocatable, "{name}: {}", mib(&node.allocatable));
    }
}

#[test]
fn aks_keeps_the_documented_cpu() {
    for (name, millicores) in [("Standard_D4s_v5", 3860), ("standard_d16ds_v5", 15_740), ("Standard_E64s_v3", 63_260)] {
        assert_eq!(node(Aks, name).allocatable.count(&ResourceName::Cpu), millicores, "{name}");
    }
}

#[test]
fn the_whole_ec2_table_is_read_in_order() {
    let rows = include_str!("ec2_types.tsv").lines().filter(|line| !line.starts_with('#')).count();
    assert_eq!(Ec2Type::all().len(), rows);
    assert!(Ec2Type::all().is_sorted_by_key(|known| known.name));
}

#[test]
fn devices_follow_from_the_type() {
    let cases = [
        (Eks, "g6f.large", NVIDIA_GPU, 1),
        (Eks, "p4d.24xlarge", NVIDIA_GPU, 8),
        (Eks, "g4ad.xlarge", "amd.com/gpu", 1),
        (Eks, "inf2.xlarge", "aws.amazon.com/neuroncore", 2),
        (Gke, "g2-standard-24", NVIDIA_GPU, 2),
        (Gke, "n2-custom-6-20480", NVIDIA_GPU, 0),
        (Aks, "Standard_NC64as_T4_v3", NVIDIA_GPU, 4),
    ];
    for (provider, name, resource, count) in cases {
        assert_eq!(node(provider, name).allocatable.count(&resource.into()), count, "{name}");
    }
}

#[test]
fn a_zone_names_its_region() {
    assert_eq!(Eks.region_of("us-west-2-lax-1a"), Some("us-west-2"));
    assert_eq!(Gke.region_of("europe-west4-b"), Some("europe-west4"));
    assert_eq!(Aks.region_of("1"), None);
}
