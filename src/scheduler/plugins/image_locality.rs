use rustc_hash::FxHashMap;

use super::{MAX_SCORE, Score};
use crate::inventory::Node;
use crate::manifest::PodSpec;
use crate::scheduler::{Cluster, NodeId};

const LEAST_BYTES: i64 = 23 << 20;
const MOST_BYTES_A_CONTAINER: i64 = 1000 << 20;

/// For each name of an image, its size and the nodes that hold it.
#[derive(Debug, Default)]
pub struct Images<'a>(FxHashMap<&'a str, (i64, Vec<NodeId>)>);

impl<'a> Images<'a> {
    pub fn of(nodes: &'a [Node]) -> Self {
        let mut images = Self::default();
        for (index, node) in nodes.iter().enumerate() {
            for (name, size) in &node.images {
                images.0.entry(name).or_insert((*size, Vec::new())).1.push(NodeId::new(index));
            }
        }
        images
    }

    fn find(&self, image: &str) -> Option<&(i64, Vec<NodeId>)> {
        let is_tagged = image.rfind(':') > image.rfind('/');
        if is_tagged { self.0.get(image) } else { self.0.get(format!("{image}:latest").as_str()) }
    }
}

pub fn score(cluster: &Cluster<'_>, spec: &PodSpec, feasible: &[NodeId], totals: &mut [Score]) {
    if cluster.images.0.is_empty() {
        return;
    }
    let mut bytes = vec![0_i64; cluster.nodes.len()];
    for (size, holders) in spec.containers.iter().filter_map(|container| cluster.images.find(&container.image)) {
        // An image on few nodes counts for less, lest all its pods herd there.
        let scaled = (*size as f64 * (holders.len() as f64 / bytes.len() as f64)) as i64;
        holders.iter().for_each(|node| bytes[node.index()] = bytes[node.index()].saturating_add(scaled));
    }
    let most = MOST_BYTES_A_CONTAINER * spec.containers.len().max(1) as i64;
    for (total, node) in totals.iter_mut().zip(feasible) {
        let held = bytes[node.index()].clamp(LEAST_BYTES, most);
        *total += (i64::from(MAX_SCORE) * (held - LEAST_BYTES) / (most - LEAST_BYTES)) as Score;
    }
}
