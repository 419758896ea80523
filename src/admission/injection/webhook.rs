//! What an injector is shown of a pod, and what it answers.

use std::collections::BTreeMap;

use crate::admission::{Fault, Invalid};
use crate::config::{Preset, When};
use crate::features::Features;
use crate::manifest::decode::likely_quantity;
use crate::manifest::{
    Amount, InjectionCause, Label, Labels, Meta, Origin, PodSpec, ResourceName, Resources, Role, Side,
};
use crate::quantity::Quantity;
use crate::source::Str;
use crate::yaml::typed::Parsed;

/// What podfit knows of one injector.
pub(super) struct Webhook {
    pub preset: Preset,
    pub name: &'static str,
    pub patch: fn(&AdmissionRequest<'_>) -> Option<Patch>,
    pub defaults: &'static [(Side, ResourceName, Quantity)],
    pub sizing: &'static [Sizing],
    /// Whether it passes over a sizing annotation that is no quantity. The others refuse the pod.
    pub ignores_bad_quantities: bool,
}

/// What a webhook is shown.
pub(super) struct AdmissionRequest<'r> {
    pub namespace: &'r str,
    /// None if the Namespace is not in the input.
    pub namespace_meta: Option<&'r Meta>,
    pub labels: &'r Labels,
    pub annotations: &'r Labels,
    pub spec: &'r PodSpec,
    pub features: Features,
    /// Set if the config turns the preset on for this pod.
    pub configured: Option<InjectionCause>,
}

impl<'r> AdmissionRequest<'r> {
    pub fn namespace_label(&self, key: &str) -> Option<&'r Label> {
        self.namespace_meta?.labels.find(key)
    }

    pub fn namespace_annotation(&self, key: &str) -> Option<&'r Label> {
        self.namespace_meta?.annotations.find(key)
    }

    pub fn has_container(&self, names: &[&str]) -> bool {
        self.spec.containers.iter().any(|container| names.contains(&container.name.as_str()))
    }

    /// If the pod meets the conditions, the first label or annotation by which it does.
    pub fn meets(&self, when: &When) -> Option<InjectionCause> {
        if when.namespaces.as_ref().is_some_and(|names| !names.iter().any(|name| name == self.namespace)) {
            return None;
        }
        type Wanted = BTreeMap<String, Parsed<String>>;
        type Cause = fn(Label) -> InjectionCause;
        let namespace = self.namespace_meta;
        let conditions: [(&Wanted, Option<&Labels>, Cause); 4] = [
            (&when.labels, Some(self.labels), InjectionCause::Label),
            (&when.annotations, Some(self.annotations), InjectionCause::Annotation),
            (&when.namespace_labels, namespace.map(|meta| &meta.labels), InjectionCause::NamespaceLabel),
            (&when.namespace_annotations, namespace.map(|meta| &meta.annotations), InjectionCause::NamespaceAnnotation),
        ];
        let mut first = None;
        for (wanted, written, cause) in conditions {
            for (key, Parsed(value)) in wanted {
                let found = written?.find(key).filter(|label| value == "*" || *label.value == *value)?;
                first.get_or_insert_with(|| cause(found.clone()));
            }
        }
        Some(first.unwrap_or(InjectionCause::Config))
    }
}

/// What a webhook adds.
#[derive(Debug, PartialEq)]
pub(super) struct Patch {
    pub cause: InjectionCause,
    /// In order. All have the same resources.
    pub containers: Vec<(Str, Position)>,
    /// What annotations say of those resources.
    pub stated: Vec<Stated>,
    /// Whether an amount that no annotation states takes the injector's default.
    pub takes_defaults: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Position {
    First(Role),
    Last(Role),
}

/// An annotation that sizes an injected container, by its key.
pub(super) type Sizing = (&'static str, Side, ResourceName);

#[derive(Debug, PartialEq)]
pub(super) struct Stated {
    pub side: Side,
    pub name: ResourceName,
    pub annotation: Label,
}

impl Stated {
    /// Each of the annotations that `find` finds.
    pub fn among<'l>(sizing: &[Sizing], find: impl Fn(&str) -> Option<&'l Label>) -> Vec<Self> {
        let stated =
            |(key, side, name): &Sizing| Some(Self { side: *side, name: name.clone(), annotation: find(key)?.clone() });
        sizing.iter().filter_map(stated).collect()
    }

    /// Without a quantity the amount is unset.
    pub fn apply(&self, quantity: Option<Quantity>, resources: &mut Resources) {
        let (list, value) = (resources.side_mut(self.side), &self.annotation.value);
        *list = list.iter().filter(|amount| *amount.name != self.name).cloned().collect();
        if let Some(quantity) = quantity {
            let derived = Amount::derived(self.name.clone(), quantity, value.span);
            list.insert(Amount { written: value.value.clone(), origin: Origin::Annotation, ..derived });
        }
    }

    pub fn invalid(&self, webhook: &Webhook, cause: &InjectionCause) -> Invalid {
        let value = &self.annotation.value;
        Invalid {
            fault: Fault::Quantity,
            span: value.span,
            message: format!("`{value}` is not a valid quantity for the container that {} injects", webhook.name),
            help: likely_quantity(value, &self.name).map(|meant| format!("did you mean `{meant}`?")),
            other: cause.span().map(|span| (span, format!("this has {} inject it", webhook.name))),
        }
    }
}

/// As Go's `strconv.ParseBool` reads it.
pub(super) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}
