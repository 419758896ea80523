//! The node groups of an eksctl ClusterConfig.

use regex::Regex;

use super::cloud::{DEFAULT_MAX_PODS, EFA, Ec2Type, eks};
use super::fields::{self, Result};
use super::kubelet::{AmiFamily, Expressions, Kubelet, MaxPods};
use super::template::{PoolTemplate, Zones};
use super::{Node, Provider, karpenter, names};
use crate::manifest::decode::is_placeholder;
use crate::manifest::{Taint, is_label_value, keys};
use crate::source::{InputError, Spanned, Str};
use crate::yaml;

const DEFAULT_TYPE: &str = "m5.large";
const DEFAULT_COUNT: u32 = 2;

#[derive(Clone, Copy)]
struct Group<'a> {
    cluster: yaml::Node<'a>,
    written: yaml::Node<'a>,
    is_managed: bool,
}

pub(super) fn pools(cluster: yaml::Node<'_>) -> Result<Vec<PoolTemplate>> {
    let mut pools = Vec::new();
    for (key, is_managed) in [("nodeGroups", false), ("managedNodeGroups", true)] {
        for written in fields::list(cluster, key)? {
            pools.push(Group { cluster, written, is_managed }.pool()?);
        }
    }
    if let Some(auto) = cluster.get("autoModeConfig").filter(|auto| auto.is_true("enabled")) {
        let names = match auto.get("nodePools") {
            Some(_) => fields::list(auto, "nodePools")?.into_iter().map(fields::text).collect(),
            None => karpenter::AUTO_MODE_POOLS.map(|name| auto.head().with(name.into())).to_vec(),
        };
        for name in names {
            pools.push(karpenter::auto_mode_pool(&name, zones(cluster, None)?)?);
        }
    }
    Ok(pools)
}

fn zones(cluster: yaml::Node<'_>, group: Option<yaml::Node<'_>>) -> Result<Zones> {
    let region = cluster.str_at("metadata.region").filter(|region| Provider::Eks.region_of(region) == Some(region));
    let region = region.filter(|region| is_label_value(region));
    let own = group.into_iter().flat_map(|group| [(group, "availabilityZones"), (group, "localZones")]);
    for (parent, key) in own.chain([(cluster, "availabilityZones")]) {
        let zones: Vec<_> = fields::list(parent, key)?.into_iter().map(fields::text).collect();
        // Many of these files go through `envsubst`, with zones such as `${AWS_REGION}a`.
        if zones.iter().any(|zone| is_placeholder(zone)) {
            return Ok(Zones::Unstated { region: region.map(Str::from), bounds: Vec::new() });
        }
        if !zones.is_empty() {
            zones.iter().try_for_each(|zone| names::check_word("zone", zone, zone.span))?;
            return Ok(Zones::Stated(zones));
        }
    }
    let mut zones = subnet_zones(cluster, group, region)?;
    zones.sort_by(|a, b| a.value.cmp(b));
    zones.dedup();
    Ok(if zones.is_empty() {
        Zones::Unstated { region: region.map(Str::from), bounds: Vec::new() }
    } else {
        Zones::Stated(zones)
    })
}

/// A subnet of an existing VPC is listed under its zone, or has an `az`. Empty unless each subnet's zone is known.
fn subnet_zones(
    cluster: yaml::Node<'_>,
    group: Option<yaml::Node<'_>>,
    region: Option<&str>,
) -> Result<Vec<Spanned<Str>>> {
    let is_private = group.is_none_or(|group| group.is_true("privateNetworking"));
    let subnets = fields::mapping(cluster, if is_private { "vpc.subnets.private" } else { "vpc.subnets.public" })?;
    let chosen = group.map_or(Ok(Vec::new()), |group| fields::list(group, "subnets"))?;
    let zone = |(name, subnet): &(Spanned<Str>, yaml::Node<'_>)| {
        let zone = subnet.get("az").map_or_else(|| name.clone(), fields::text);
        let is_zone = region.is_some_and(|region| zone.starts_with(region)) && is_label_value(&zone);
        if is_zone { Some(zone) } else { None }
    };
    let named = |name: &yaml::Node<'_>| {
        subnets.iter().find(|(key, subnet)| **key == name.text() || subnet.str_at("id") == Some(name.text()))
    };
    let zones: Option<_> = if chosen.is_empty() {
        subnets.iter().map(zone).collect()
    } else {
        chosen.iter().map(|name| named(name).and_then(zone)).collect()
    };
    Ok(zones.unwrap_or_default())
}

impl Group<'_> {
    fn pool(self) -> Result<PoolTemplate> {
        let written = self.written;
        let name = fields::text(fields::required(written, "name", "node group")?);
        let labels = fields::labels(written, "labels")?;
        let mut node = Node { span: name.span, labels: labels.clone(), taints: self.taints()?, ..Node::default() };
        let ami_family = written.str_at("amiFamily").map(AmiFamily::named).unwrap_or_default();
        node.add_labels(&[
            ("alpha.eksctl.io/nodegroup-name", &name),
            (keys::OS, if ami_family == AmiFamily::Windows { "windows" } else { "linux" }),
        ]);
        if let Some(cluster) = self.cluster.str_at("metadata.name").filter(|name| !is_placeholder(name)) {
            node.add_labels(&[("alpha.eksctl.io/cluster-name", cluster)]);
        }
        let types = self.types()?;
        // The group may be given any of them, so the cheapest is what can be counted on.
        let Some(smallest) = types.iter().min_by_key(|machine| machine.cost()) else {
            return Err(InputError::at(types.span, format!("no instance type suits node group `{name}`")));
        };
        let mut kubelet = Kubelet::read(written.get("kubeletExtraConfig"), Expressions::Refused)?;
        kubelet.ami_family = ami_family;
        if let Some(pods @ 1..) = fields::count(written, "maxPodsPerNode")? {
            kubelet.max_pods = MaxPods::Count(pods);
        }
        if self.is_managed {
            kubelet.pod_ceiling = Some(if smallest.vcpus < 30 { DEFAULT_MAX_PODS } else { 250 });
        }
        let mut machine = smallest.machine();
        // The adapters are attached only on request, which a launch template can make too.
        if !written.is_true("efaEnabled") && written.get("launchTemplate").is_none() {
            machine.devices.retain(|&(name, _)| name != EFA);
        }
        machine.apply_to(&mut node, kubelet.sizing(smallest), types.span);
        node.provider = Some(Provider::Eks);
        eks::add_common_labels(&mut node);
        node.unknown_labels.allow_domains(&["alpha.eksctl.io"], &[]);
        if self.is_managed {
            eks::add_platform_labels(&mut node, &name, written.is_true("spot"));
        } else {
            node.unknown_labels.allow_any(&["node-lifecycle"]);
        }
        node.unknown_labels.close(&labels);
        node.unknown_labels.types = types.value.into();
        Ok(PoolTemplate::uniform(&name, node, self.bounds()?, zones(self.cluster, Some(written))?))
    }

    /// The group starts at its desired size, and is taken to have an autoscaler.
    fn bounds(self) -> Result<(u32, u32)> {
        let count = |key| fields::count(self.written, key);
        let (min, desired, max) = (count("minSize")?, count("desiredCapacity")?, count("maxSize")?);
        let start = desired.or(min).unwrap_or(DEFAULT_COUNT.min(max.unwrap_or(u32::MAX)));
        let max = max.unwrap_or(if self.is_managed { start.max(1) } else { start });
        if start > max || min.is_some_and(|min| min > start) {
            let place = ["desiredCapacity", "minSize"].into_iter().find_map(|key| self.written.get(key));
            return Err(InputError::at(
                place.unwrap_or(self.written).head(),
                "the sizes of this node group are out of order",
            )
            .help("`minSize` may not be above `desiredCapacity`, nor either above `maxSize`"));
        }
        Ok((start, max))
    }

    fn taints(self) -> Result<Vec<Spanned<Taint>>> {
        if !self.written.get("taints").is_some_and(yaml::Node::is_mapping) {
            return fields::taints(self.written, "taints");
        }
        let read = |(key, rest): (Spanned<Str>, yaml::Node<'_>)| {
            let (value, effect) = rest.text().rsplit_once(':').unwrap_or(("", rest.text()));
            fields::taint(key, value, rest.span().with(effect))
        };
        fields::mapping(self.written, "taints")?.into_iter().map(read).collect()
    }

    fn types(self) -> Result<Spanned<Vec<&'static Ec2Type>>> {
        let written = self.written;
        let mut names = fields::list(written, "instanceTypes")?;
        names.extend(fields::list(written, "instancesDistribution.instanceTypes")?);
        names.extend(written.get("instanceType").filter(|name| !matches!(name.text(), "" | "mixed")));
        let known: Vec<_> = names.iter().filter_map(|name| Ec2Type::named(name.text())).collect();
        if let Some(unknown) = names.iter().find(|name| Ec2Type::named(name.text()).is_none()) {
            return Err(Provider::Eks.unknown_type(unknown.head().with(unknown.text())));
        }
        match (names.first(), written.get("instanceSelector").filter(|selector| selector.entries().len() > 0)) {
            (Some(first), _) => Ok(first.span().with(known)),
            (None, Some(selector)) => Ok(selector.head().with(selected_types(selector)?)),
            // A launch template may name any type, and podfit cannot read it.
            (None, None) => match written.entry("launchTemplate") {
                Some(template) => Err(InputError::at(
                    template.key.span(),
                    "this node group's instance type is in a launch template",
                )
                .help("add `instanceType` to a copy of this file, or use the output of `kubectl get nodes -o yaml`")),
                None => Ok(written.head().with(Ec2Type::named(DEFAULT_TYPE).into_iter().collect())),
            },
        }
    }
}

fn selected_types(selector: yaml::Node<'_>) -> Result<Vec<&'static Ec2Type>> {
    let count = |key| fields::count(selector, key).map(|count| count.map(i64::from));
    let (vcpus, gpus, neurons) = (count("vCPUs")?.filter(|&vcpus| vcpus > 0), count("gpus")?, count("neuron_devices")?);
    let (allow, deny) = (pattern(selector, "allow")?, pattern(selector, "deny")?);
    let mib = selector.get("memory").map(selected_mib).transpose()?;
    let arch = if selector.str_at("cpuArchitecture") == Some("arm64") { "arm64" } else { "amd64" };
    let is_selected = |machine: &&Ec2Type| {
        let devices = |is_neuron| machine.device.iter().filter(|d| d.is_neuron() == is_neuron).map(|d| d.count).sum();
        let filters = [(vcpus, machine.vcpus), (mib, machine.mib), (gpus, devices(false)), (neurons, devices(true))];
        machine.arch == arch
            && allow.as_ref().is_none_or(|allow| allow.is_match(machine.name))
            && deny.as_ref().is_none_or(|deny| !deny.is_match(machine.name))
            && filters.iter().all(|&(wanted, has)| wanted.is_none_or(|wanted| wanted == has))
    };
    let mut types: Vec<_> = Ec2Type::all().iter().filter(is_selected).collect();
    // Of equal sizes the first is used, and it should not be an old type with room for few pods.
    types.sort_by_key(|machine| std::cmp::Reverse(machine.max_pods));
    Ok(types)
}

fn pattern(selector: yaml::Node<'_>, key: &str) -> Result<Option<Regex>> {
    let Some(written) = selector.get(key) else { return Ok(None) };
    let refusal = |_| InputError::at(written.head(), format!("`{key}` must be a regular expression, such as `^m6i`"));
    Regex::new(written.text()).map(Some).map_err(refusal)
}

/// A bare number is in GiB, and `GB` means the same.
fn selected_mib(memory: yaml::Node<'_>) -> Result<i64> {
    let text = memory.text().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let scale = [("m", 1.0), ("t", 1024.0 * 1024.0)].into_iter().find(|(letter, _)| unit.starts_with(letter));
    let number = number.trim().parse::<f64>();
    let number = number.map_err(|_| InputError::at(memory.head(), "`memory` must be a size such as `4` or `16GiB`"))?;
    Ok((number * scale.map_or(1024.0, |(_, scale)| scale)) as i64)
}
