//! Which kinds a cluster serves, and at which API versions. `served_kinds.py` records them from a real one.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::kinds::{Kind, group_of};
use super::{Decoder, is_placeholder};
use crate::features::Features;
use crate::manifest::{Problem, ProblemKind};
use crate::yaml::Node;

/// Each line is an API version of Kubernetes 1.34, and its kinds.
const TABLE: &str = include_str!("served_kinds.txt");

/// The kinds that only some minor versions serve by default. Those from 1.35 on follow the lifecycle tags of `k8s.io/api`.
const BY_VERSION: [(RangeInclusive<u16>, &str, &[&str]); 8] = [
    (31..=31, "flowcontrol.apiserver.k8s.io/v1beta3", &["FlowSchema", "PriorityLevelConfiguration"]),
    (33..=u16::MAX, "networking.k8s.io/v1", &["IPAddress", "ServiceCIDR"]),
    (34..=u16::MAX, "resource.k8s.io/v1", &["DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"]),
    (34..=u16::MAX, "storage.k8s.io/v1", &["VolumeAttributesClass"]),
    (36..=u16::MAX, "admissionregistration.k8s.io/v1", &["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"]),
    (37..=u16::MAX, "certificates.k8s.io/v1", &["ClusterTrustBundle", "PodCertificateRequest"]),
    (37..=u16::MAX, "resource.k8s.io/v1", &["DeviceTaintRule"]),
    (37..=u16::MAX, "storagemigration.k8s.io/v1", &["StorageVersionMigration"]),
];

/// Each `apiVersion` and kind that such a cluster serves by itself.
pub fn kinds_served_by(features: Features) -> impl Iterator<Item = (&'static str, &'static str)> {
    let varies =
        |(version, kind): &(&str, &str)| BY_VERSION.iter().any(|row| row.1 == *version && row.2.contains(kind));
    let recorded = served_kinds().flat_map(|(version, kinds)| kinds.map(move |kind| (version, kind)));
    let own = BY_VERSION.iter().filter(move |(minors, ..)| minors.contains(&features.minor()));
    let own = own.flat_map(|&(_, version, kinds)| kinds.iter().map(move |&kind| (version, kind)));
    recorded.filter(move |served| !varies(served)).chain(own)
}

/// Each `apiVersion` of the table, with its kinds.
fn served_kinds() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    static ROWS: LazyLock<Vec<(&str, Vec<&str>)>> = LazyLock::new(|| {
        let rows = TABLE.lines().filter_map(|line| line.split_once(' '));
        rows.map(|(version, kinds)| (version, kinds.split(' ').collect())).collect()
    });
    ROWS.iter().map(|(version, kinds)| (*version, kinds.iter().copied()))
}

/// Whether the group is Kubernetes' own. A custom resource must have a dot in its group.
pub fn is_built_in_group(group: &str) -> bool {
    let mut versions = served_kinds().map(|(version, _)| version).chain(BY_VERSION.iter().map(|row| row.1));
    !group.contains('.') || versions.any(|version| group_of(version) == group)
}

/// Whether it names one of Kubernetes' own kinds that podfit models.
pub fn is_built_in_kind(name: &str) -> bool {
    Kind::named(name).is_some_and(|kind| is_built_in_group(kind.group))
}

/// The kind that was meant, and the problem, if no cluster serves one of the modelled kinds as it is written.
pub(super) fn check(root: Node<'_>, version: &str, name: &str) -> Option<(&'static Kind, Problem)> {
    let kind = Kind::spelt_like(name).or_else(|| mistyped(version, name))?;
    let mut versions =
        served_kinds().filter_map(|(version, mut kinds)| kinds.any(|it| it == kind.name).then_some(version));
    let preferred = versions.next()?;
    // Clusters that use devices often turn on the beta versions of that group.
    let is_opt_in = version.starts_with("resource.k8s.io/v1beta") && group_of(version) == kind.group;
    let is_served = is_opt_in || version == preferred || versions.any(|served| served == version);
    if is_served && name == kind.name {
        return None;
    }
    // A script fills in such a version, and a file without a name is some other tool's.
    let is_filled_in = is_placeholder(version) || !version.contains(char::is_lowercase);
    if is_filled_in || !is_built_in_group(group_of(version)) || root.get("metadata").is_none() {
        return None;
    }
    let (field, help) = match (is_served, name == kind.name) {
        (true, _) => ("kind", format!("write `kind: {}`", kind.name)),
        (false, true) => {
            ("apiVersion", format!("write `apiVersion: {preferred}`, and check its fields against that version"))
        }
        (false, false) => ("apiVersion", format!("write `apiVersion: {preferred}` and `kind: {}`", kind.name)),
    };
    let span = root.get(field).map_or(root.head(), Node::span);
    let message = format!("no supported version of Kubernetes serves `{name}` in `{version}`");
    let problem = Decoder::default().report(ProblemKind::NotServed, span, message).clone();
    Some((kind, Problem { help: Some(help), ..problem }))
}

/// The modelled kind of this very version that is one slip of the keyboard away, as `Deploymnet` is.
fn mistyped(version: &str, name: &str) -> Option<&'static Kind> {
    let kinds: Vec<_> = served_kinds().find(|(served, _)| *served == version)?.1.collect();
    if kinds.contains(&name) {
        return None;
    }
    let is_near = |kind: &&str| kind.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(kind, name) == 1;
    kinds.into_iter().filter(is_near).find_map(Kind::named)
}
