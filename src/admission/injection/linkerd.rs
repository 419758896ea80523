//! Linkerd's proxy injector, as of August 2026. Follows `pkg/inject`, and `values.yaml` of the control plane's chart.
//!
//! `linkerd-init` is left out: it has the proxy's resources and ends before the proxy starts, so it changes no sum.

use super::webhook::{AdmissionRequest, Patch, Position, Stated, Webhook, parse_bool};
use crate::config::Preset;
use crate::manifest::ResourceName::{Cpu, EphemeralStorage, Memory};
use crate::manifest::Side::{Limit, Request};
use crate::manifest::{InjectionCause, Role};

pub(super) const WEBHOOK: Webhook = Webhook {
    preset: Preset::Linkerd,
    name: "Linkerd",
    patch,
    // The proxy has no requests and no limits.
    defaults: &[],
    sizing: &[
        ("config.linkerd.io/proxy-cpu-request", Request, Cpu),
        ("config.linkerd.io/proxy-memory-request", Request, Memory),
        ("config.linkerd.io/proxy-ephemeral-storage-request", Request, EphemeralStorage),
        ("config.linkerd.io/proxy-cpu-limit", Limit, Cpu),
        ("config.linkerd.io/proxy-memory-limit", Limit, Memory),
        ("config.linkerd.io/proxy-ephemeral-storage-limit", Limit, EphemeralStorage),
    ],
    ignores_bad_quantities: true,
};

const INJECT: &str = "linkerd.io/inject";
const OWN_COMPONENTS: [&str; 2] = ["linkerd.io/control-plane-component", "linkerd.io/cni-resource"];
const NATIVE_SIDECAR: [&str; 3] = [
    "config.linkerd.io/proxy-enable-native-sidecar",
    "config.beta.linkerd.io/proxy-enable-native-sidecar",
    "config.alpha.linkerd.io/proxy-enable-native-sidecar",
];

fn patch(request: &AdmissionRequest<'_>) -> Option<Patch> {
    let cause = cause(request)?;
    let webhooks = request.namespace_label("config.linkerd.io/admission-webhooks");
    let is_ignored = matches!(request.namespace, "kube-system" | "cert-manager")
        || webhooks.is_some_and(|label| *label.value == "disabled")
        || OWN_COMPONENTS.iter().any(|key| request.labels.find(key).is_some());
    let has_proxy = request.has_container(&["linkerd-proxy", "linkerd-init", "istio-proxy", "istio-init"]);
    if is_ignored || has_proxy || request.spec.host_network {
        return None;
    }
    // A pod inherits its Namespace's settings.
    let setting = |key: &str| request.annotations.find(key).or_else(|| request.namespace_annotation(key));
    let is_native = NATIVE_SIDECAR.into_iter().find_map(setting).and_then(|flag| parse_bool(&flag.value));
    let position = if is_native == Some(false) { Position::Last(Role::Main) } else { Position::First(Role::Sidecar) };
    let stated = Stated::among(WEBHOOK.sizing, setting);
    Some(Patch { cause, containers: vec![("linkerd-proxy".into(), position)], stated, takes_defaults: true })
}

fn cause(request: &AdmissionRequest<'_>) -> Option<InjectionCause> {
    let own = request.annotations.find(INJECT).filter(|label| !label.value.is_empty());
    let (label, cause): (_, fn(_) -> _) = match (own, request.namespace_annotation(INJECT)) {
        (Some(own), _) => (own, InjectionCause::Annotation),
        (None, Some(inherited)) => (inherited, InjectionCause::NamespaceAnnotation),
        (None, None) => return request.configured.clone(),
    };
    matches!(label.value.as_str(), "enabled" | "ingress").then(|| cause(label.clone()))
}
