//! HorizontalPodAutoscalers; KEDA's ScaledObjects, which become one; and VerticalPodAutoscalers.

use super::meta::{annotation, object_ref};
use super::{Decoder, is_placeholder};
use crate::manifest::{Autoscaler, ContainerPolicy, Meta, ResourceName, UtilizationMetric, VerticalAutoscaler};
use crate::yaml::{Node, Scalar};

/// The default of a ScaledObject's `maxReplicaCount`.
const KEDA_MAX_REPLICAS: u32 = 100;

impl Decoder {
    pub(super) fn autoscaler(&mut self, root: Node<'_>, meta: &Meta) -> Option<Autoscaler> {
        let spec = root.get("spec")?;
        let metrics = spec.get("metrics").filter(|metrics| metrics.items().len() > 0);
        let utilization = match metrics {
            Some(metrics) => self.list(metrics, Self::utilization_metric),
            None => {
                let span = spec.get("targetCPUUtilizationPercentage").map_or(meta.span, Node::span);
                vec![UtilizationMetric { resource: span.with(ResourceName::Cpu), container: None }]
            }
        };
        Some(Autoscaler {
            target: object_ref(spec.get("scaleTargetRef")?, None)?,
            min_replicas: spec.get("minReplicas").map_or(Some(meta.span.with(1)), |count| self.count(count)),
            max_replicas: spec.get("maxReplicas").and_then(|count| self.count(count)),
            utilization,
            is_paused: false,
        })
    }

    fn utilization_metric(&mut self, node: Node<'_>) -> Option<UtilizationMetric> {
        let source = node.get("resource").or_else(|| node.get("containerResource"))?;
        source.at("target.averageUtilization").or_else(|| source.get("targetAverageUtilization"))?;
        Some(UtilizationMetric {
            resource: self.name(source.get("name")?)?.map(|name| name.as_str().into()),
            container: source.get("container").and_then(|name| self.name(name)),
        })
    }

    pub(super) fn scaled_object(&mut self, root: Node<'_>, meta: &Meta) -> Option<Autoscaler> {
        let spec = root.get("spec")?;
        let least = spec.get("minReplicaCount").map_or(Some(meta.span.with(0)), |count| self.count(count));
        Some(Autoscaler {
            target: object_ref(spec.get("scaleTargetRef")?, Some("Deployment"))?,
            // Zero is for when it is idle. Whenever it has work, it has a pod.
            min_replicas: least.map(|least| least.map(|count| count.max(1))),
            max_replicas: spec
                .get("maxReplicaCount")
                .map_or(Some(meta.span.with(KEDA_MAX_REPLICAS)), |count| self.count(count)),
            utilization: spec
                .get("triggers")
                .into_iter()
                .flat_map(Node::items)
                .filter_map(utilization_trigger)
                .collect(),
            is_paused: is_paused(root),
        })
    }

    pub(super) fn vertical_autoscaler(root: Node<'_>, meta: &Meta) -> Option<VerticalAutoscaler> {
        let spec = root.get("spec")?;
        let target = object_ref(spec.get("targetRef")?, None)?;
        let mode = spec.at("updatePolicy.updateMode");
        let mut is_unresolved = mode.is_some_and(|mode| is_placeholder(mode.text()));
        // Its definition checks these values, so what is wrong with them is not for podfit to report.
        let mut lenient = Self::default();
        let policies = lenient.watching(&mut is_unresolved, |d| {
            let written = spec.items_at("resourcePolicy.containerPolicies");
            written.filter_map(|policy| d.container_policy(policy)).collect()
        });
        Some(VerticalAutoscaler {
            target,
            applies_advice: mode.map_or(meta.span.with(true), |mode| mode.span().with(!is_off(mode))),
            policies,
            is_unresolved: is_unresolved || !lenient.problems.is_empty(),
        })
    }

    fn container_policy(&mut self, node: Node<'_>) -> Option<ContainerPolicy> {
        let controlled = match node.get("controlledResources") {
            _ if node.get("mode").is_some_and(is_off) => Vec::new(),
            Some(names) => self.strings(names).iter().map(|name| name.as_str().into()).collect(),
            None => ResourceName::COMPUTE.to_vec(),
        };
        Some(ContainerPolicy {
            container: self.name(node.get("containerName")?)?,
            controlled,
            max_allowed: node.get("maxAllowed").map(|amounts| self.resource_list(amounts)).unwrap_or_default(),
        })
    }
}

/// Without quotes, `Off` is a boolean.
fn is_off(mode: Node<'_>) -> bool {
    matches!(mode.scalar(), Some(Scalar::Text("Off") | Scalar::Bool(false)))
}

/// Follows KEDA's `NeedToBePausedByAnnotation`, to which a value that is no boolean means yes.
fn is_paused(root: Node<'_>) -> bool {
    let is_false = |flag: Node<'_>| matches!(flag.text(), "0" | "f" | "F" | "false" | "FALSE" | "False");
    annotation(root, "autoscaling.keda.sh/paused-replicas").is_some()
        || annotation(root, "autoscaling.keda.sh/paused").is_some_and(|flag| !is_false(flag))
}

fn utilization_trigger(trigger: Node<'_>) -> Option<UtilizationMetric> {
    let resource = trigger.get("type").filter(|name| matches!(name.text(), "cpu" | "memory"))?;
    let is_relative = trigger.str_at("metricType").or(trigger.str_at("metadata.type")) == Some("Utilization");
    let container = trigger.at("metadata.containerName").map(|name| name.span().with(name.text().into()));
    is_relative.then(|| UtilizationMetric { resource: resource.span().with(resource.text().into()), container })
}
