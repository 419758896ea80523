//! The workloads whose `replicas` Argo CD is told to leave alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{GROUP, is_declaration};
use crate::manifest::{Identity, Meta};
use crate::project::Unit;
use crate::source::{FileId, Sources, Span, Str};
use crate::yaml::{Node, Outline};

/// What an entry of `ignoreDifferences` says to cover the count: a JSON pointer, a jq path, or the field's manager.
const MENTIONS: [&str; 3] = ["/spec/replicas", ".spec.replicas", "kube-controller-manager"];

#[derive(Debug, Default)]
pub struct IgnoredReplicas {
    /// By the Application that has them. Those of Argo CD's own settings are under None.
    entries: FxHashMap<Option<Span>, Vec<Entry>>,
    /// The Application, or other declaration, that applies each text.
    declarations: FxHashMap<FileId, Span>,
    /// The declarations that apply some text.
    followed: FxHashSet<Span>,
}

/// What is empty or `*` matches everything.
#[derive(Debug, Default)]
struct Entry {
    kind: Str,
    namespace: Str,
    name: Str,
}

impl IgnoredReplicas {
    pub fn of(units: &[Unit], sources: &Sources) -> Self {
        let mut ignored = Self::default();
        for unit in units {
            let mut holders =
                unit.manifest.objects.iter().map(|object| &object.meta).filter(|it| may_ignore(it)).peekable();
            if holders.peek().is_none() || !sources[unit.file].text.contains("ignoreDifferences") {
                continue;
            }
            let outline = Outline::of(sources, unit.file);
            for (meta, root) in holders.filter_map(|meta| Some((meta, outline.object_at(meta.span)?))) {
                if meta.id.group == GROUP {
                    ignored.entries.entry(Some(meta.span)).or_default().extend(in_application(root));
                } else {
                    ignored.entries.entry(None).or_default().extend(in_settings(root));
                }
            }
        }
        if !ignored.entries.is_empty() {
            ignored.declarations =
                units.iter().filter_map(|unit| Some((unit.file, unit.target.declared_at?))).collect();
            ignored.followed = ignored.declarations.values().copied().collect();
        }
        ignored
    }

    /// An object that nothing declares may belong to any Application that podfit could not follow.
    pub fn covers(&self, workload: &Meta) -> bool {
        let has_entry = |entries: &Vec<Entry>| entries.iter().any(|entry| entry.matches(&workload.id));
        match self.declarations.get(&workload.file()) {
            Some(&span) => [Some(span), None].iter().filter_map(|holder| self.entries.get(holder)).any(has_entry),
            None => self.entries.iter().any(|(holder, entries)| {
                holder.is_none_or(|span| !self.followed.contains(&span)) && has_entry(entries)
            }),
        }
    }
}

impl Entry {
    fn matches(&self, id: &Identity) -> bool {
        // An ApplicationSet fills in `{{name}}`, and a manifest in `default` has most often left its namespace open.
        let admits = |wanted: &str, own: &str| matches!(wanted, "" | "*") || wanted.contains("{{") || wanted == own;
        admits(&self.kind, &id.kind)
            && admits(&self.name, &id.name)
            && (admits(&self.namespace, &id.namespace) || id.namespace == "default")
    }
}

fn may_ignore(meta: &Meta) -> bool {
    is_declaration(meta) || (meta.id.kind == "ConfigMap" && meta.id.name == "argocd-cm")
}

fn mentions_replicas(text: &str) -> bool {
    MENTIONS.iter().any(|mention| text.contains(mention))
}

fn in_application(root: Node<'_>) -> impl Iterator<Item = Entry> {
    let written = root.at("spec.ignoreDifferences").or(root.at("spec.template.spec.ignoreDifferences"));
    let covers_count = |entry: &Node<'_>| {
        entry.entries().flat_map(|field| field.value.items()).any(|path| mentions_replicas(path.text()))
    };
    written.into_iter().flat_map(Node::items).filter(covers_count).map(|entry| {
        let field = |name| entry.str_at(name).unwrap_or_default().into();
        Entry { kind: field("kind"), namespace: field("namespace"), name: field("name") }
    })
}

/// The keys are `resource.customizations.ignoreDifferences.GROUP_KIND`, and the same with `all`.
fn in_settings(root: Node<'_>) -> impl Iterator<Item = Entry> {
    let settings = root.get("data").into_iter().flat_map(Node::entries);
    settings.filter(|setting| mentions_replicas(setting.value.text())).filter_map(|setting| {
        let scope = setting.name().strip_prefix("resource.customizations")?;
        let kind = if scope.is_empty() { "" } else { scope.strip_prefix(".ignoreDifferences.")? };
        Some(Entry { kind: kind.rsplit_once('_').map_or("", |(_, kind)| kind).into(), ..Entry::default() })
    })
}
