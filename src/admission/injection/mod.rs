//! The containers that mutating webhooks add to a pod: those of the presets, and those of `inject:`.

mod istio;
mod linkerd;
mod vault;
mod webhook;

use std::mem::discriminant;

use self::webhook::{AdmissionRequest, Patch, Position, Webhook};
use super::admit::{Admission, Policies};
use super::{Fault, Reason, Rejection, defaults, limit_range};
use crate::config::{InjectedResources, Injector};
use crate::manifest::decode::is_number_placeholder;
use crate::manifest::{
    Amount, Container, Injection, LimitRange, Origin, PodSpec, ResourceList, ResourceName, Resources, Role, Side,
    Stored, Workload,
};
use crate::project::Bundle;
use crate::quantity::Quantity;
use crate::source::Span;

/// Whether a preset's defaults are taken to hold. What is true either way does not rest on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresetDefaults {
    Assumed,
    LeftOut,
}

/// In the order of their configurations' names, which is the order in which the API server calls them.
const WEBHOOKS: [&Webhook; 3] = [&istio::WEBHOOK, &linkerd::WEBHOOK, &vault::WEBHOOK];

/// The annotation that sets the request or the limit of an injected container, if its injector has one.
pub fn sizing_annotation(injection: &Injection, name: &ResourceName, wanted: Side) -> Option<&'static str> {
    let webhook = WEBHOOKS.into_iter().find(|webhook| Some(webhook.name) == injection.injector)?;

    webhook.sizing.iter().find(|(_, side, own)| *side == wanted && own == name).map(|(key, ..)| *key)
}

/// Whether anything but the presets may change pods. Only the whole of a cluster can show that nothing does.
pub(super) fn may_have_webhooks(bundle: &Bundle<'_>) -> bool {
    let mut ids = bundle.members.iter().map(|member| &member.object.meta.id);
    !bundle.shows_every_object()
        || ids.any(|id| {
            id.kind.starts_with("Mutating") || matches!(id.group.as_str(), "kyverno.io" | "mutations.gatekeeper.sh")
        })
}

impl<'a> Policies<'a> {
    /// A rejection is certain only if it does not rest on what a preset sets, or leaves unset, by default.
    pub(super) fn doubt_preset_defaults(
        &self,
        workload: Stored<'a, Workload>,
        presets: PresetDefaults,
        spec: &PodSpec,
        rejections: &mut [Rejection<'a>],
    ) {
        if rejections.is_empty() || !spec.injected().any(|(_, injection)| injection.rests_on_defaults) {
            return;
        }
        let regardless = (presets == PresetDefaults::Assumed).then(|| self.admit(workload, PresetDefaults::LeftOut));
        let is_assumed =
            |index: usize| spec.containers[index].injection.as_ref().is_some_and(|it| it.rests_on_defaults);
        for rejection in rejections {
            let rests_on_unset = match &rejection.reason {
                Reason::QuotaNeedsResources { missing, .. } => {
                    missing.iter().flat_map(|(_, containers)| containers).all(|(index, _)| is_assumed(*index))
                }
                Reason::Invalid(invalid) => {
                    matches!(&invalid.fault, Fault::InjectedDefault { amount, .. } if amount.origin == Origin::Annotation)
                }
                _ => false,
            };
            let is_alike = |other: &Rejection<'_>| {
                other.is_certain && discriminant(&other.reason) == discriminant(&rejection.reason)
            };
            let holds = regardless.as_ref().is_none_or(|result| result.rejections.iter().any(is_alike));
            rejection.is_certain &= holds && !rests_on_unset;
        }
    }
}

impl Admission<'_, '_> {
    /// Returns whether the size of all that was added is known.
    pub(super) fn inject(&mut self, presets: PresetDefaults, ranges: &[Stored<'_, LimitRange>]) -> bool {
        let is_sized = self.call_webhooks(presets);
        // The server defaults what a webhook returns, and then runs its own mutating plugins again.
        if self.spec.injected().next().is_some() {
            defaults::apply(&mut self.spec, self.policies.features);
            if is_sized && !self.spec.unresolved.resources {
                ranges.iter().for_each(|&range| limit_range::inject_defaults(&mut self.spec, range));
            }
        }
        is_sized
    }

    fn call_webhooks(&mut self, preset_defaults: PresetDefaults) -> bool {
        let injectors = &self.policies.settings.inject;
        let mut is_sized = true;
        for webhook in WEBHOOKS {
            let (mut is_enabled, mut conditions, mut resources) = (true, Vec::new(), None);
            for injector in injectors {
                if let Injector::Preset { preset, is_enabled: enabled, when, resources: own } = injector
                    && *preset == webhook.preset
                {
                    (is_enabled, resources) = (*enabled, own.as_ref().or(resources));
                    conditions.extend(when);
                }
            }
            let patch = self.ask(|request| {
                let configured = conditions.iter().find_map(|when| request.meets(when));
                (webhook.patch)(&AdmissionRequest { configured, ..request })
            });
            if is_enabled && let Some(patch) = patch {
                is_sized &= self.apply_preset(webhook, &patch, resources, preset_defaults);
            }
        }
        for injector in injectors {
            let Injector::Container { name, role, when, resources } = injector else { continue };
            let is_there = self.spec.containers.iter().any(|container| *container.name == *name);
            if !is_there && let Some(cause) = self.ask(|request| request.meets(when)) {
                let injection = Injection { injector: None, cause, rests_on_defaults: false, ignored: Vec::new() };
                let resources = configured_resources(resources, self.spec.span);
                add(&mut self.spec, name, Position::Last(*role), resources, injection);
            }
        }
        is_sized
    }

    fn ask<T: PartialEq>(&self, webhook: impl Fn(AdmissionRequest<'_>) -> Option<T>) -> Option<T> {
        self.policies.namespaces.agreed(self.meta, |namespace_meta| {
            webhook(AdmissionRequest {
                namespace: &self.meta.id.namespace,
                namespace_meta,
                labels: &self.workload.labels,
                annotations: &self.workload.annotations,
                spec: &self.spec,
                features: self.policies.features,
                configured: None,
            })
        })
    }

    fn apply_preset(
        &mut self,
        webhook: &Webhook,
        patch: &Patch,
        configured: Option<&InjectedResources>,
        preset_defaults: PresetDefaults,
    ) -> bool {
        let (place, mut resources, mut is_sized) = (self.spec.span, Resources::default(), true);
        if patch.takes_defaults {
            match configured {
                Some(configured) => resources = configured_resources(configured, place),
                None if preset_defaults == PresetDefaults::LeftOut => {}
                None => {
                    for (side, name, quantity) in webhook.defaults {
                        let default = Amount::derived(name.clone(), *quantity, place);
                        resources.side_mut(*side).insert(default.with_origin(Origin::Preset));
                    }
                }
            }
        }
        let mut ignored = Vec::new();
        for stated in &patch.stated {
            let value = &stated.annotation.value;
            match value.parse::<Quantity>() {
                Ok(quantity) if !quantity.is_negative() => stated.apply(Some(quantity), &mut resources),
                _ if value.is_empty() => stated.apply(None, &mut resources),
                _ if is_number_placeholder(value) => {
                    stated.apply(None, &mut resources);
                    is_sized = false;
                }
                Err(_) if webhook.ignores_bad_quantities => ignored.push(stated.annotation.clone()),
                _ => {
                    self.reject(Reason::Invalid(Box::new(stated.invalid(webhook, &patch.cause))), true);
                    is_sized = false;
                }
            }
        }
        let is_stated =
            |side, name: &ResourceName| patch.stated.iter().any(|stated| stated.side == side && stated.name == *name);
        let states_all =
            ResourceName::COMPUTE.iter().all(|name| is_stated(Side::Request, name) && is_stated(Side::Limit, name));
        let rests_on_defaults = patch.takes_defaults && configured.is_none() && !states_all;
        if rests_on_defaults && preset_defaults == PresetDefaults::LeftOut && patch.stated.is_empty() {
            return true;
        }
        let injection =
            Injection { injector: Some(webhook.name), cause: patch.cause.clone(), rests_on_defaults, ignored };
        for (name, position) in &patch.containers {
            add(&mut self.spec, name, *position, resources.clone(), injection.clone());
        }
        is_sized
    }
}

/// A container that the pod has under that name already keeps what it states, and is filled in.
fn add(spec: &mut PodSpec, name: &str, position: Position, resources: Resources, injection: Injection) {
    let injection = Some(Box::new(injection));
    if let Some(own) = spec.containers.iter_mut().find(|container| *container.name == name) {
        let overlay = |base: ResourceList, own: &ResourceList| base.iter().chain(own.iter()).cloned().collect();
        own.resources.requests = overlay(resources.requests, &own.resources.requests);
        own.resources.limits = overlay(resources.limits, &own.resources.limits);
        own.injection = injection;
        return;
    }
    let (index, role) = match position {
        Position::First(role) => (0, role),
        Position::Last(Role::Main) => (spec.containers.len(), Role::Main),
        Position::Last(role) => (spec.containers.len() - spec.main_containers().count(), role),
    };
    let container = Container { name: spec.span.with(name.into()), role, resources, injection, ..Container::default() };
    spec.containers.insert(index, container);
}

fn configured_resources(InjectedResources { requests, limits }: &InjectedResources, place: Span) -> Resources {
    let from_config = |(name, quantity)| Amount::derived(name, quantity, place).with_origin(Origin::Config);
    Resources { requests: requests.iter().map(from_config).collect(), limits: limits.iter().map(from_config).collect() }
}
