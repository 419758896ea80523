//! The default plugins of kube-scheduler 1.34, under their own names.
//!
//! A `score` adds its plugin's weighted score, from 0 to 100, to the total of each feasible node.

pub mod balanced_allocation;
pub mod image_locality;
pub mod inter_pod_affinity;
pub mod node_affinity;
pub mod node_name;
pub mod node_ports;
pub mod node_resources_fit;
pub mod node_unschedulable;
pub mod pod_topology_spread;
pub mod taint_toleration;

pub type Score = i32;

const MAX_SCORE: Score = 100;
