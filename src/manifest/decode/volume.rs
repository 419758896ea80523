//! The volumes of a pod, and the kinds that describe storage.

use compact_str::format_compact;

use super::{Decoder, meta};
use crate::manifest::{
    AccessModes, Amount, Backend, Claim, ClaimRef, ClaimSpec, CsiDriver, CsiNode, CsiVolume, InlineDisk, InlineKind,
    MIGRATED_PLUGINS, Meta, NodeDriver, NodeTerm, Operator, PersistentVolume, PodSpec, PodVolume, Requirement,
    ResourceName, StorageCapacity, StorageClass, StorageTerms, VolumeAttachment, VolumeMode, VolumeSource,
};
use crate::quantity::Quantity;
use crate::source::{Span, Spanned, Str};
use crate::yaml::{Entry, Node, Scalar};

const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
const DEFAULT_ANNOTATIONS: [&str; 2] =
    ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];

fn text_at(node: Node<'_>, path: &str) -> Option<Str> {
    node.at(path).map(Node::text).filter(|text| !text.is_empty()).map(Str::from)
}

/// Where a field of the spec belongs if it is missing.
fn spec_span(holder: Node<'_>) -> Span {
    holder.entry("spec").map_or(holder.head(), |entry| entry.key.span())
}

impl Decoder {
    /// None for a volume that has no bearing on the pod's node.
    pub(super) fn pod_volume(&mut self, volume: Node<'_>) -> Option<PodVolume> {
        let source = if let Some(claim) = volume.at("persistentVolumeClaim.claimName") {
            claim.span().with(VolumeSource::Claim(claim.text().into()))
        } else if let Some(Entry { key, value }) = volume.entry("ephemeral") {
            key.span().with(VolumeSource::Ephemeral(Box::new(self.claim_spec(value.get("volumeClaimTemplate")?))))
        } else {
            volume.entries().find_map(inline_disk)?.map(|disk| VolumeSource::Inline(Box::new(disk)))
        };
        Some(PodVolume { name: text_at(volume, "name")?, source, is_unused: false })
    }

    /// A StatefulSet's claims come first in its pods, and replace the volumes of the same names.
    pub(super) fn add_claim_templates(&mut self, set: Node<'_>, pod: &mut PodSpec) {
        let start = set.at("ordinals.start").and_then(Node::as_int);
        let first_ordinal = start.and_then(|start| start.try_into().ok()).unwrap_or(0);
        let mut volumes = Vec::new();
        for template in set.items_at("volumeClaimTemplates") {
            let Some(name) = template.at("metadata.name") else { continue };
            let source =
                VolumeSource::Template { spec: Box::new(self.claim_spec(template)), first_ordinal, stem: None };
            volumes.push(PodVolume { name: name.text().into(), source: name.span().with(source), is_unused: false });
        }
        pod.volumes.retain(|own| volumes.iter().all(|template| template.name != own.name));
        pod.volumes.splice(..0, volumes);
    }

    fn size(&mut self, parent: Node<'_>, path: &str, key: &str) -> Option<Amount> {
        self.amount(parent.at(path)?.entry(key)?, ResourceName::STORAGE)
    }

    /// `holder` has the `spec`, and `size_path` leads from it to the mapping with the key `storage`.
    fn storage_terms(&mut self, holder: Node<'_>, size_path: &str) -> StorageTerms {
        const VOLUME_MODES: &[(&str, VolumeMode)] =
            &[("Filesystem", VolumeMode::Filesystem), ("Block", VolumeMode::Block)];
        let absent = spec_span(holder);
        let size = self.size(holder, size_path, "storage").map(|amount| amount.quantity);
        if let Some(size) = size.filter(|size| size.is_zero()) {
            self.refuse(size.span, "`storage` must be greater than zero".to_owned());
        }
        let listed =
            holder.at("spec.accessModes").map(|modes| self.list(modes, |d, mode| d.choice(mode, AccessModes::NAMES)));
        let listed = listed.unwrap_or_default();
        let modes = listed.iter().fold(AccessModes::default(), |all, mode| all.with(**mode));
        let modes = listed.first().map_or(absent, |first| first.span).with(modes);
        if modes.allows_one_pod() && modes.count() > 1 {
            self.refuse(modes.span, "`ReadWriteOncePod` may not be listed with another access mode".to_owned());
        }
        let volume_mode = holder.at("spec.volumeMode").and_then(|mode| self.choice(mode, VOLUME_MODES));
        let attributes_class = holder.at("spec.volumeAttributesClassName").and_then(|name| self.name(name));
        StorageTerms {
            is_unresolved: size.is_none() || listed.is_empty(),
            size: size.unwrap_or(absent.with(Quantity::ZERO)),
            modes,
            volume_mode: volume_mode.unwrap_or(absent.with(VolumeMode::default())),
            attributes_class: attributes_class.unwrap_or(absent.with(Str::default())),
        }
    }

    fn class_name(&mut self, holder: Node<'_>) -> Option<Spanned<Str>> {
        self.string(meta::annotation(holder, CLASS_ANNOTATION).or_else(|| holder.at("spec.storageClassName"))?)
    }

    /// `holder` is a claim or a template. A placeholder for the class alone only makes the class unknown.
    pub(super) fn claim_spec(&mut self, holder: Node<'_>) -> ClaimSpec {
        let (class, mut has_placeholder) = (self.class_name(holder), false);
        let mut spec = self.watching(&mut has_placeholder, |d| ClaimSpec {
            class,
            terms: d.storage_terms(holder, "spec.resources.requests"),
            selector: holder.get("spec").and_then(|spec| spec.entry("selector")).map(|entry| d.selector(entry)),
            volume_name: holder.at("spec.volumeName").and_then(|name| d.name(name)),
        });
        spec.terms.is_unresolved |= has_placeholder;
        spec
    }

    pub(super) fn claim(&mut self, root: Node<'_>, meta: &Meta) -> Claim {
        Claim {
            spec: self.claim_spec(root),
            uid: text_at(root, "metadata.uid"),
            owner: meta::owner(root, &meta.labels),
            is_bound: root.str_at("status.phase") == Some("Bound"),
            was_bound: meta::annotation(root, "pv.kubernetes.io/bind-completed").is_some(),
            selected_node: meta::annotation(root, "volume.kubernetes.io/selected-node").map(|node| node.text().into()),
            is_terminating: root.at("metadata.deletionTimestamp").is_some(),
            allocated: self.size(root, "status.allocatedResources", "storage"),
        }
    }

    pub(super) fn persistent_volume(&mut self, root: Node<'_>) -> PersistentVolume {
        let mut has_placeholder = false;
        let mut volume = self.watching(&mut has_placeholder, |d| PersistentVolume {
            class: d.class_name(root).unwrap_or(spec_span(root).with(Str::default())),
            terms: d.storage_terms(root, "spec.capacity"),
            claim_ref: root.at("spec.claimRef").and_then(|reference| d.claim_ref(reference)),
            node_terms: d.list_at(root, "spec.nodeAffinity.required.nodeSelectorTerms", |d, t| Some(d.node_term(t))),
            backend: root.get("spec").and_then(|spec| spec.entries().find_map(backend)).unwrap_or(Backend::Other),
            is_released: root.str_at("status.phase") == Some("Released"),
            is_terminating: root.at("metadata.deletionTimestamp").is_some(),
            is_exported: meta::is_exported(root),
        });
        volume.terms.is_unresolved |= has_placeholder;
        volume
    }

    fn claim_ref(&mut self, node: Node<'_>) -> Option<Spanned<ClaimRef>> {
        let namespace = node.get("namespace").and_then(|name| self.name(name)).unwrap_or_default().value;
        let uid = node.get("uid").and_then(|uid| self.name(uid));
        Some(self.name(node.get("name")?)?.map(|name| ClaimRef { namespace, name, uid }))
    }

    pub(super) fn storage_class(&mut self, root: Node<'_>, meta: &Meta) -> StorageClass {
        const MODES: &[(&str, bool)] = &[("Immediate", false), ("WaitForFirstConsumer", true)];
        let is_true = |key: &&str| meta::annotation(root, key).is_some_and(|value| value.text() == "true");
        let mut has_placeholder = false;
        let mut class = self.watching(&mut has_placeholder, |d| StorageClass {
            provisioner: root.get("provisioner").and_then(|name| d.name(name)).unwrap_or_default(),
            waits: root
                .get("volumeBindingMode")
                .and_then(|mode| d.choice(mode, MODES))
                .unwrap_or(meta.span.with(false)),
            node_terms: d.list_at(root, "allowedTopologies", Self::topology_term),
            is_default: DEFAULT_ANNOTATIONS.iter().any(is_true),
            is_regional: root.get("parameters").is_some_and(|all| all.entries().any(asks_for_regional_disks)),
            created: text_at(root, "metadata.creationTimestamp"),
            is_unresolved: false,
        });
        // A patch, such as one that changes the default, has no provisioner.
        class.is_unresolved = has_placeholder || class.provisioner.is_empty();
        class
    }

    fn topology_term(&mut self, node: Node<'_>) -> Option<Spanned<NodeTerm>> {
        let expressions = self.list_at(node, "matchLabelExpressions", |d, item| {
            let key = d.name(item.get("key")?)?;
            Some(Requirement {
                operator: key.span.with(Operator::In),
                key,
                values: d.list_at(item, "values", Self::string),
            })
        });
        Some(node.head().with(NodeTerm { expressions, fields: Vec::new() }))
    }

    pub(super) fn csi_node(&mut self, root: Node<'_>) -> CsiNode {
        let drivers = self.list_at(root, "spec.drivers", |d, driver| {
            Some(NodeDriver {
                name: text_at(driver, "name")?,
                limit: driver.at("allocatable.count").and_then(|count| d.integer(count)),
                topology_keys: d.list_at(driver, "topologyKeys", Self::name),
            })
        });
        CsiNode { drivers }
    }

    pub(super) fn csi_driver(&mut self, root: Node<'_>) -> CsiDriver {
        let mut flag = |path| root.at(path).and_then(|flag| self.boolean(flag)).map(|flag| *flag);
        CsiDriver {
            attach_required: flag("spec.attachRequired").unwrap_or(true),
            publishes_capacity: flag("spec.storageCapacity").unwrap_or(false),
        }
    }

    pub(super) fn storage_capacity(&mut self, root: Node<'_>) -> StorageCapacity {
        let room = root.entry("maximumVolumeSize").or_else(|| root.entry("capacity"));
        let room = room.and_then(|entry| self.amount(entry, ResourceName::STORAGE));
        StorageCapacity {
            class: text_at(root, "storageClassName").unwrap_or_default(),
            nodes: root.entry("nodeTopology").map(|entry| self.selector(entry)),
            room: room.map_or(Quantity::ZERO, |amount| *amount.quantity),
        }
    }
}

pub(super) fn volume_attachment(root: Node<'_>) -> VolumeAttachment {
    VolumeAttachment {
        node: text_at(root, "spec.nodeName").unwrap_or_default(),
        volume: text_at(root, "spec.source.persistentVolumeName").unwrap_or_default(),
    }
}

/// The parameters of Google's and Azure's disk drivers. Both take their keys in any case.
fn asks_for_regional_disks(parameter: Entry<'_>) -> bool {
    let value = parameter.value.text().to_ascii_lowercase();
    match parameter.name().to_ascii_lowercase().as_str() {
        "replication-type" => value == "regional-pd",
        "type" => value == "hyperdisk-balanced-high-availability",
        "skuname" | "storageaccounttype" => value.ends_with("_zrs"),
        _ => false,
    }
}

fn migrated(source: Entry<'_>) -> Option<CsiVolume> {
    let plugin = MIGRATED_PLUGINS.iter().find(|plugin| plugin.source.0 == source.name())?;
    Some(CsiVolume { driver: plugin.driver.into(), handle: text_at(source.value, plugin.source.1)? })
}

fn backend(source: Entry<'_>) -> Option<Backend> {
    match source.name() {
        "csi" => Some(Backend::Csi(CsiVolume {
            driver: text_at(source.value, "driver")?,
            handle: text_at(source.value, "volumeHandle")?,
        })),
        "local" | "hostPath" if !source.value.is_null() => Some(Backend::NodeLocal),
        "iscsi" | "fc" | "rbd" if !source.value.is_null() => Some(Backend::Block),
        _ => migrated(source).map(Backend::Csi),
    }
}

fn inline_disk(source: Entry<'_>) -> Option<Spanned<InlineDisk>> {
    let (fields, csi) = (source.value, migrated(source));
    let (kind, id) = match source.name() {
        "iscsi" => (InlineKind::Iscsi, text_at(fields, "iqn")?),
        "rbd" => {
            let monitors = fields.get("monitors")?.items().map(|monitor| monitor.text().into()).collect();
            let pool = text_at(fields, "pool").unwrap_or_else(|| "rbd".into());
            (InlineKind::Rbd { monitors }, format_compact!("{pool}/{}", text_at(fields, "image")?))
        }
        "gcePersistentDisk" => (InlineKind::GcePersistentDisk, csi.as_ref()?.handle.clone()),
        "awsElasticBlockStore" => (InlineKind::AwsElasticBlockStore, csi.as_ref()?.handle.clone()),
        _ => (InlineKind::Other, csi.as_ref()?.handle.clone()),
    };
    let read_only = fields.get("readOnly").is_some_and(|flag| matches!(flag.scalar(), Some(Scalar::Bool(true))));
    Some(source.key.span().with(InlineDisk { kind, id, read_only, csi }))
}
