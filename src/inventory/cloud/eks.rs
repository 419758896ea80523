//! Amazon EKS, with its default image and the VPC network plugin.

use super::{Ec2Type, Sizing, reserved_millicores};
use crate::inventory::Node;

const ZONE_ID: &str = "topology.k8s.aws/zone-id";
pub const NODE_GROUP: &str = "eks.amazonaws.com/nodegroup";
pub const CAPACITY_TYPE: &str = "eks.amazonaws.com/capacityType";
pub const COMPUTE_TYPE: &str = "eks.amazonaws.com/compute-type";
/// What each pod on a Windows node asks for.
pub const WINDOWS_ADDRESS: &str = "vpc.amazonaws.com/PrivateIPv4Address";

/// `max_pods` does not change the reservation, which follows the network interfaces.
pub fn sizing(machine: &Ec2Type, max_pods: Option<i64>) -> Sizing {
    // Fitted to measured nodes.
    let kernel = (280 + machine.mib * 265 / 10_000).min(machine.mib * 65 / 1000);
    Sizing::new(
        machine.mib - kernel,
        reserved_millicores(machine.vcpus),
        reserved_mib(machine.max_pods),
        max_pods.unwrap_or(machine.max_pods),
    )
}

pub fn reserved_mib(pods: i64) -> i64 {
    11 * pods + 255
}

/// Adds the labels of a managed node group.
pub fn add_platform_labels(node: &mut Node, pool: &str, is_spot: bool) {
    node.add_labels(&[(NODE_GROUP, pool), (CAPACITY_TYPE, if is_spot { "SPOT" } else { "ON_DEMAND" })]);
    node.unknown_labels.allow_any(&["eks.amazonaws.com/nodegroup-image"]);
    // Only Auto Mode, Fargate and hybrid nodes have these.
    node.unknown_labels.allow_domains(&["eks.amazonaws.com"], &[COMPUTE_TYPE, "eks.amazonaws.com/instance-"]);
}

/// Adds what any node of EKS has, whoever launched it.
pub fn add_common_labels(node: &mut Node) {
    node.unknown_labels.allow_any(&[ZONE_ID, "k8s.io/cloud-provider-aws"]);
    node.unknown_labels.allow_domains(&["topology.k8s.aws", "vpc.amazonaws.com"], &[]);
    if node.may_offer(super::NVIDIA_GPU) {
        // nodeadm sets it from 1.35 on.
        node.add_labels(&[("nvidia.com/gpu.present", "true")]);
    }
}
