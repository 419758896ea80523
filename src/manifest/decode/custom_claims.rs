//! The claims that known operators make for each of their pods, under the names that they give them.

use compact_str::format_compact;

use super::Decoder;
use super::custom_kind::{KnownOperator, find};
use super::custom_pod::Group;
use crate::manifest::{AccessModes, ClaimSpec, Labels, PodSpec, PodVolume, ResourceName, Selector, VolumeSource};
use crate::quantity::Quantity;
use crate::source::{Span, Spanned, Str};
use crate::yaml::Node;

const ELASTIC_VOLUME: &str = "elasticsearch-data";
const ELASTIC_DEFAULT_SIZE: Quantity = Quantity::mebibytes(1024);

/// One claim for each pod, named `STEM-NUMBER`.
struct Template {
    volume: Spanned<Str>,
    stem: Str,
    spec: ClaimSpec,
}

impl Decoder {
    pub(super) fn add_operator_claims(
        &mut self,
        operator: KnownOperator,
        pod: &mut PodSpec,
        root: Node<'_>,
        group: &Group<'_>,
    ) {
        let (Some(name), Some(kind)) = (root.str_at("metadata.name"), root.str_at("kind")) else { return };
        let (entry, role) = (group.entry, group.role.as_deref().unwrap_or_default());
        let has = |path| root.at(path).is_some_and(|node| !node.is_sequence() || node.items().len() > 0);
        let (templates, has_others) = match operator {
            KnownOperator::CloudNativePg => {
                (Vec::from_iter(self.postgres_claim(root, name)), has("spec.walStorage") || has("spec.tablespaces"))
            }
            KnownOperator::Elastic if kind == "Elasticsearch" => {
                (self.elastic_claims(group, &format!("{name}-es-{role}")), false)
            }
            KnownOperator::Elastic => return,
            // Each shard numbers its claims from zero, under a name of its own.
            KnownOperator::Prometheus if entry.get("shards").is_some_and(|count| count.as_int() != Some(1)) => return,
            KnownOperator::Prometheus => (
                Vec::from_iter(self.prometheus_claim(entry, kind, name)),
                has("spec.volumes") || has("spec.storage.ephemeral"),
            ),
            KnownOperator::Strimzi => {
                let pods = match find(root, "metadata.labels.strimzi.io/cluster") {
                    Some(cluster) if kind == "KafkaNodePool" => format!("{}-{name}", cluster.text()),
                    _ => format!("{name}-{role}"),
                };
                (self.strimzi_claims(entry, &pods), entry.at("template.pod.volumes").is_some())
            }
        };
        pod.has_all_operator_claims = !has_others;
        let first_ordinal = u32::from(matches!(operator, KnownOperator::CloudNativePg));
        for Template { volume, stem, spec } in templates {
            pod.volumes.retain(|own| own.name != *volume);
            let source = VolumeSource::Template { spec: Box::new(spec), first_ordinal, stem: Some(stem) };
            pod.volumes.push(PodVolume { source: volume.span.with(source), name: volume.value, is_unused: false });
        }
    }

    /// Follows `persistentvolumeclaim.Build`.
    fn postgres_claim(&mut self, root: Node<'_>, name: &str) -> Option<Template> {
        let storage = root.get("spec")?.entry("storage")?;
        let mut spec = self.simple_claim(storage.value, "storageClass", storage.key.span());
        // Its `pvcTemplate` can also choose volumes and modes.
        spec.terms.is_unresolved |= storage.value.get("pvcTemplate").is_some();
        Some(Template { volume: storage.key.span().with("pgdata".into()), stem: name.into(), spec })
    }

    /// Follows `AppendDefaultPVCs`.
    fn elastic_claims(&mut self, group: &Group<'_>, set: &str) -> Vec<Template> {
        let template = |volume: Spanned<Str>, spec| Template { stem: format_compact!("{volume}-{set}"), volume, spec };
        let list = |path| group.entry.at(path).into_iter().flat_map(Node::items);
        let mut templates = Vec::new();
        for written in list("volumeClaimTemplates") {
            let Some(name) = written.at("metadata.name") else { continue };
            templates.push(template(name.span().with(name.text().into()), self.claim_spec(written)));
        }
        let has_own_volume =
            list("podTemplate.spec.volumes").any(|volume| volume.str_at("name") == Some(ELASTIC_VOLUME));
        if templates.is_empty() && !has_own_volume {
            let spec = single_node_claim(Some(group.span.with(ELASTIC_DEFAULT_SIZE)), group.span);
            templates.push(template(group.span.with(ELASTIC_VOLUME.into()), spec));
        }
        templates
    }

    fn prometheus_claim(&mut self, spec: Node<'_>, kind: &str, name: &str) -> Option<Template> {
        let storage = spec.get("storage")?;
        if storage.get("emptyDir").or(storage.get("ephemeral")).is_some() {
            return None;
        }
        let written = storage.entry("volumeClaimTemplate")?;
        let (prefix, suffix) = match kind {
            "Alertmanager" => ("alertmanager", "db"),
            "PrometheusAgent" => ("prom-agent", "db"),
            "ThanosRuler" => ("thanos-ruler", "data"),
            _ => ("prometheus", "db"),
        };
        let own_name = written.value.str_at("metadata.name").map(Str::from);
        let volume = own_name.unwrap_or_else(|| format_compact!("{prefix}-{name}-{suffix}"));
        let mut spec = self.claim_spec(written.value);
        if written.value.at("spec.accessModes").is_none() {
            spec.terms.modes.value = AccessModes::READ_WRITE_ONCE;
            spec.terms.is_unresolved =
                spec.terms.size.is_zero() || spec.selector.is_some() || spec.volume_name.is_some();
        }
        Some(Template {
            stem: format_compact!("{volume}-{prefix}-{name}"),
            volume: written.key.span().with(volume),
            spec,
        })
    }

    /// Follows `PersistentVolumeClaimUtils` and `VolumeUtils.createVolumePrefix`.
    fn strimzi_claims(&mut self, holder: Node<'_>, pods: &str) -> Vec<Template> {
        let Some(storage) = holder.get("storage") else { return Vec::new() };
        let of_jbod = storage.items_at("volumes");
        let of_jbod = of_jbod.filter_map(|disk| Some((format_compact!("data-{}", disk.get("id")?.text()), disk)));
        let disks = [("data".into(), storage)].into_iter().chain(of_jbod);
        let persistent = disks.filter(|(_, disk)| disk.str_at("type") == Some("persistent-claim"));
        let template = |(volume, disk): (Str, Node<'_>)| {
            let mut spec = self.simple_claim(disk, "class", disk.head());
            let labels: Labels = disk.get("selector").map(|labels| self.labels(labels)).unwrap_or_default();
            spec.selector = (!labels.is_empty()).then(|| disk.head().with(Selector::of(&labels)));
            // These give single brokers another class.
            spec.terms.is_unresolved |= disk.get("overrides").is_some();
            Template { stem: format_compact!("{volume}-{pods}"), volume: disk.head().with(volume), spec }
        };
        persistent.map(template).collect()
    }

    /// A claim that is written as a `size` and a class.
    fn simple_claim(&mut self, node: Node<'_>, class_key: &str, span: Span) -> ClaimSpec {
        let size = node.entry("size").and_then(|entry| self.amount(entry, ResourceName::STORAGE));
        let class = node.get(class_key).and_then(|name| self.string(name));
        ClaimSpec { class, ..single_node_claim(size.map(|amount| amount.quantity), span) }
    }
}

/// `span` stands for what is not written.
fn single_node_claim(size: Option<Spanned<Quantity>>, span: Span) -> ClaimSpec {
    let mut spec = ClaimSpec::default();
    spec.terms.is_unresolved = size.is_none();
    spec.terms.size = size.unwrap_or(span.with(Quantity::ZERO));
    spec.terms.modes = span.with(AccessModes::READ_WRITE_ONCE);
    (spec.terms.volume_mode.span, spec.terms.attributes_class.span) = (span, span);
    spec
}
