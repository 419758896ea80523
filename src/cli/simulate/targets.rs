//! The nodes that an option names.

use std::collections::BTreeSet;
use std::str::FromStr;

use crate::manifest::{Taint, keys};
use crate::scheduler::{Cluster, NodeId};
use crate::source::InputError;
use crate::words;

/// The value of `--taint`.
#[derive(Clone, Debug)]
pub struct TaintOption {
    pub target: String,
    pub taint: Taint,
}

impl FromStr for TaintOption {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (target, taint) = text.split_once('=').ok_or("write `NODE=key=value:Effect` or `NODE=key:Effect`")?;
        let taint = taint.parse::<Taint>().map_err(|error| words::printable(&error.to_string()).into_owned())?;
        Ok(Self { target: target.to_owned(), taint })
    }
}

/// The nodes of all the targets, each once.
pub fn all(cluster: &Cluster<'_>, option: &str, targets: &[String]) -> Result<Vec<NodeId>, InputError> {
    let mut nodes = Vec::new();
    for target in targets {
        nodes.extend(resolve(cluster, option, target)?);
    }
    nodes.sort_unstable();
    nodes.dedup();
    Ok(nodes)
}

pub fn one(cluster: &Cluster<'_>, option: &str, target: &str) -> Result<NodeId, InputError> {
    match resolve(cluster, option, target)?.as_slice() {
        &[only] => Ok(only),
        several => Err(InputError::new(format!("`{option} {target}` matches {} nodes", several.len()))
            .help(format!("name one of {}", words::quoted_list(several.iter().map(|&id| &cluster.node(id).name))))),
    }
}

/// The nodes to upgrade, in order of name. Nodes that belong to no pool can be named by a label.
pub fn pool(cluster: &Cluster<'_>, name: &str) -> Result<Vec<NodeId>, InputError> {
    let declared = cluster.admitted.bundle.inventory.pools.iter().map(|pool| pool.name.as_str());
    let pools: BTreeSet<_> =
        cluster.node_ids().filter_map(|id| cluster.node(id).pool.as_deref()).chain(declared).collect();
    let mut nodes: Vec<_> = cluster.node_ids().filter(|&id| cluster.node(id).pool.as_deref() == Some(name)).collect();
    if nodes.is_empty() && (name.contains('=') || pools.contains(name)) {
        nodes = resolve(cluster, "--upgrade", name)?;
    } else if nodes.is_empty() {
        let help = if pools.is_empty() {
            format!("no node belongs to a pool; name them by a label, as in `--upgrade {}=linux`", keys::OS)
        } else {
            let all = || format!("the pools are {}", words::quoted_list(&pools));
            words::did_you_mean(name, pools.iter().copied()).unwrap_or_else(all)
        };
        return Err(InputError::new(format!("no pool is named `{name}`")).help(help));
    }
    nodes.sort_by(|&a, &b| alphanumeric_sort::compare_str(&cluster.node(a).name, &cluster.node(b).name));
    Ok(nodes)
}

/// A target is the name of a node, else of a pool, else of a zone; or it is `label=value`.
pub fn resolve(cluster: &Cluster<'_>, option: &str, target: &str) -> Result<Vec<NodeId>, InputError> {
    if let Some(node) = cluster.find_node(target) {
        return Ok(vec![node]);
    }
    let label = target.split_once('=');
    let is_meant = |&id: &NodeId| match label {
        Some((key, value)) => cluster.node(id).labels.get(key) == Some(value),
        None => cluster.node(id).pool.as_deref() == Some(target),
    };
    let mut nodes: Vec<_> = cluster.node_ids().filter(is_meant).collect();
    if nodes.is_empty() {
        nodes.extend(cluster.node_ids().filter(|&id| cluster.node(id).labels.get(keys::ZONE) == Some(target)));
    }
    if nodes.is_empty() {
        return Err(InputError::new(format!("`{option} {target}` matches no node")).help(advice(cluster, target)));
    }
    Ok(nodes)
}

fn advice(cluster: &Cluster<'_>, target: &str) -> String {
    let pools = &cluster.admitted.bundle.inventory.pools;
    if pools.iter().any(|pool| pool.name == target) {
        return format!("the pool `{target}` starts with no node, and no pod makes it grow");
    }
    if pools.iter().flat_map(|pool| &pool.shapes).any(|it| it.node.labels.get(keys::ZONE) == Some(target)) {
        return format!("the zone `{target}` has no node now");
    }
    let nodes = || cluster.node_ids().map(|id| cluster.node(id));
    let labels = || nodes().flat_map(|node| node.labels.iter()).map(|label| (label.key.as_str(), label.value.as_str()));
    let suggestion = match target.split_once('=') {
        Some((key, value)) => {
            // `zone=a` is a likely way to mean `topology.kubernetes.io/zone=a`.
            let keys = || labels().map(|(known, _)| known);
            let meant = keys().find(|&known| known == key);
            let meant = meant.or_else(|| keys().find(|known| known.rsplit('/').next() == Some(key)));
            meant.or_else(|| words::nearest(key, keys())).map(|key| {
                let mut values: Vec<_> = labels().filter(|(known, _)| *known == key).map(|(_, value)| value).collect();
                values.sort_unstable();
                values.dedup();
                match words::nearest(value, values.iter().copied()) {
                    Some(value) => format!("did you mean `{key}={value}`?"),
                    None => format!("the values of `{key}` are {}", words::quoted_list(values)),
                }
            })
        }
        None => match labels().find(|(_, value)| *value == target) {
            Some((key, value)) => Some(format!("did you mean `{key}={value}`?")),
            None => {
                let zones = nodes().filter_map(|node| node.labels.get(keys::ZONE));
                words::did_you_mean(target, nodes().flat_map(|node| [node.name.as_str(), node.group()]).chain(zones))
            }
        },
    };
    suggestion.unwrap_or_else(|| match cluster.node_ids().len() {
        0 => "every pool starts with no node, and no pod makes one grow".to_owned(),
        _ => format!("the nodes are {}", words::quoted_list(nodes().map(|node| &node.name))),
    })
}
