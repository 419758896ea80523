//! The fields that the API server lets no update change.
//!
//! It compares objects after defaulting, so a value that is spelt out, or spelt otherwise, is no change.

use crate::manifest::{Identity, decode};
use crate::quantity::Quantity;
use crate::source::Span;
use crate::yaml::{Node, Scalar};

const IMMUTABLE: &[(&str, &str, &[&str])] = &[
    ("scheduling.k8s.io", "PriorityClass", &["value", "preemptionPolicy"]),
    ("apps", "Deployment", &["spec.selector"]),
    ("apps", "DaemonSet", &["spec.selector"]),
    ("apps", "ReplicaSet", &["spec.selector"]),
    (
        "apps",
        "StatefulSet",
        &["spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"],
    ),
    ("batch", "Job", &["spec.selector", "spec.template"]),
];

/// What the server fills in below those fields, by key.
const DEFAULTS: &[(&str, &str)] = &[
    ("apiVersion", "v1"),
    ("defaultMode", "420"),
    ("dnsPolicy", "ClusterFirst"),
    ("expirationSeconds", "3600"),
    ("failureThreshold", "3"),
    ("kind", "PersistentVolumeClaim"),
    ("path", "/"),
    ("periodSeconds", "10"),
    ("podManagementPolicy", "OrderedReady"),
    ("preemptionPolicy", "PreemptLowerPriority"),
    ("protocol", "TCP"),
    ("schedulerName", "default-scheduler"),
    ("scheme", "HTTP"),
    ("successThreshold", "1"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("timeoutSeconds", "1"),
    ("volumeMode", "Filesystem"),
];

/// An export has these, and the server sets them itself.
const NOT_COMPARED: [&str; 3] = ["creationTimestamp", "serviceAccount", "status"];
const QUANTITIES: [&str; 4] = ["limits", "overhead", "requests", "sizeLimit"];

#[derive(Debug)]
pub struct ImmutableChange {
    /// As in `spec.selector`.
    pub field: &'static str,
    /// The first value that differs, or the nearest thing above it if it is gone.
    pub span: Span,
    /// The key of that value.
    pub key: String,
    pub before: Before,
}

#[derive(Debug)]
pub enum Before {
    Absent,
    Scalar(String),
    Collection,
}

pub fn has_immutable_fields(id: &Identity) -> bool {
    !immutable_fields(id).is_empty()
}

fn immutable_fields(id: &Identity) -> &'static [&'static str] {
    IMMUTABLE.iter().find(|(group, kind, _)| id.group == *group && id.kind == *kind).map_or(&[], |(.., fields)| fields)
}

pub fn immutable_changes(id: &Identity, old: Node<'_>, new: Node<'_>) -> Vec<ImmutableChange> {
    // Much of a suspended Job's template may change, until it first runs.
    if old.is_true("spec.suspend") {
        return Vec::new();
    }
    let change = |&field: &&'static str| {
        let (above, key) = field.rsplit_once('.').map_or((None, field), |(above, key)| (Some(above), key));
        let holder = above.and_then(|above| new.entry(above)).map_or(new.head(), |entry| entry.key.span());
        let pair = Pair { key, old: old.at(field), new: new.at(field), holder, is_quantity: false };
        let Pair { key, old, new, holder, .. } = pair.first_difference()?;
        let before = match old.filter(|old| !old.is_null()) {
            None => Before::Absent,
            Some(old) if old.scalar().is_some() => Before::Scalar(old.text().to_owned()),
            Some(_) => Before::Collection,
        };
        Some(ImmutableChange { field, span: new.map_or(holder, Node::head), key: key.to_owned(), before })
    };
    immutable_fields(id).iter().filter_map(change).collect()
}

/// One field of the old object and of the new one.
#[derive(Clone, Copy)]
struct Pair<'a> {
    key: &'a str,
    old: Option<Node<'a>>,
    new: Option<Node<'a>>,
    /// Where the new object has what holds the field.
    holder: Span,
    is_quantity: bool,
}

impl<'a> Pair<'a> {
    fn first_difference(self) -> Option<Self> {
        let is_scalar = |node: Option<Node<'_>>| node.is_none_or(|node| node.scalar().is_some());
        if is_scalar(self.old) && is_scalar(self.new) {
            return (!self.are_same_scalars()).then_some(self);
        }
        let [old_items, new_items] =
            [self.old, self.new].map(|node| Vec::from_iter(node.into_iter().flat_map(Node::items)));
        if old_items.len() != new_items.len() {
            let added = new_items.get(old_items.len()).copied();
            return Some(Self { new: added.or(self.new), ..self });
        }
        let items =
            old_items.into_iter().zip(new_items).map(|(old, new)| Self { old: Some(old), new: Some(new), ..self });
        let keys = [self.new, self.old].into_iter().flatten().flat_map(Node::entries).map(|entry| entry.name());
        let only_once = keys
            .enumerate()
            .filter(|&(index, key)| self.new.is_none_or(|new| index < new.entries().len() || new.get(key).is_none()));
        let fields = only_once.map(|(_, key)| key).filter(|key| !NOT_COMPARED.contains(key)).map(|key| self.inner(key));
        items.chain(fields.filter(|field| !self.is_default_pull_policy(*field))).find_map(Self::first_difference)
    }

    fn inner(self, key: &'a str) -> Self {
        Self {
            key,
            old: self.old.and_then(|old| old.get(key)),
            new: self.new.and_then(|new| new.get(key)),
            holder: self.new.map_or(self.holder, Node::head),
            is_quantity: self.is_quantity || QUANTITIES.contains(&key),
        }
    }

    fn are_same_scalars(self) -> bool {
        let [old, new] = [self.old, self.new].map(|node| node.filter(|node| !node.is_null()));
        match (old, new) {
            (None, None) => true,
            _ if old.into_iter().chain(new).any(|node| decode::is_placeholder(node.text())) => true,
            (Some(old), Some(new)) if self.is_quantity => {
                let [old, new] = [old, new].map(|node| node.text().parse::<Quantity>().ok());
                old == new
            }
            (Some(old), Some(new)) => old.scalar() == new.scalar(),
            (Some(only), None) | (None, Some(only)) => {
                let text = only.as_int().map_or(only.text().to_owned(), |number| number.to_string());
                match DEFAULTS.iter().find(|(key, _)| *key == self.key) {
                    Some((_, default)) => text == *default || text.is_empty(),
                    None => matches!(only.scalar(), Some(Scalar::Bool(false) | Scalar::Int(0) | Scalar::Text(""))),
                }
            }
        }
    }

    /// Whether `field` only spells out, or leaves out, the policy that this container's image implies.
    fn is_default_pull_policy(self, field: Self) -> bool {
        let ((Some(only), None) | (None, Some(only))) = (field.old, field.new) else { return false };
        let image = self.new.and_then(|container| container.str_at("image")).unwrap_or_default();
        let (name, digest) = image.split_once('@').unwrap_or((image, ""));
        let tag = name.rsplit_once(':').map(|(_, tag)| tag).filter(|tag| !tag.contains('/'));
        let is_latest = tag.map_or(digest.is_empty(), |tag| tag == "latest");
        field.key == "imagePullPolicy" && only.text() == if is_latest { "Always" } else { "IfNotPresent" }
    }
}
