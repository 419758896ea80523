//! Istio's sidecar injector, as of 1.32. Follows the selectors of the `istiod` chart's webhook, `injectRequired`, and
//! the chart's `injection-template.yaml` and `values.yaml`.
//!
//! `istio-init` is left out: it has the proxy's resources and ends before the proxy starts, so it changes no sum.

use super::webhook::{AdmissionRequest, Patch, Position, Stated, Webhook};
use crate::config::Preset;
use crate::manifest::ResourceName::{Cpu, Memory};
use crate::manifest::Side::{Limit, Request};
use crate::manifest::{InjectionCause, Role};
use crate::quantity::Quantity;

pub(super) const WEBHOOK: Webhook = Webhook {
    preset: Preset::Istio,
    name: "Istio",
    patch,
    defaults: &[
        (Request, Cpu, Quantity::from_milli(100)),
        (Request, Memory, Quantity::mebibytes(128)),
        (Limit, Cpu, Quantity::from_milli(2000)),
        (Limit, Memory, Quantity::mebibytes(1024)),
    ],
    sizing: &[
        ("sidecar.istio.io/proxyCPU", Request, Cpu),
        ("sidecar.istio.io/proxyMemory", Request, Memory),
        ("sidecar.istio.io/proxyCPULimit", Limit, Cpu),
        ("sidecar.istio.io/proxyMemoryLimit", Limit, Memory),
    ],
    ignores_bad_quantities: false,
};

const INJECT: &str = "sidecar.istio.io/inject";
const REVISION: &str = "istio.io/rev";
const IGNORED_NAMESPACES: [&str; 4] = ["kube-system", "kube-public", "kube-node-lease", "local-path-storage"];

fn patch(request: &AdmissionRequest<'_>) -> Option<Patch> {
    let cause = cause(request)?;
    let annotations = request.annotations;
    let is_opted_out = request.labels.get(INJECT).or(annotations.get(INJECT)) == Some("false");
    // Another template, such as `gateway`, adds no proxy.
    let templates = annotations.get("inject.istio.io/templates").unwrap_or("sidecar");
    let has_sidecar_template = templates.split(',').any(|template| template.trim() == "sidecar");
    let is_injected = annotations.find("sidecar.istio.io/status").is_some();
    let is_ignored = request.spec.host_network || IGNORED_NAMESPACES.contains(&request.namespace);
    if is_opted_out || is_injected || is_ignored || !has_sidecar_template {
        return None;
    }
    let is_native = match annotations.get("sidecar.istio.io/nativeSidecar") {
        None | Some("") => request.features.sidecars_are_stable(),
        Some(flag) => flag != "false",
    };
    let position = if is_native { Position::First(Role::Sidecar) } else { Position::Last(Role::Main) };
    let stated = Stated::among(WEBHOOK.sizing, |key| annotations.find(key));
    // One sizing annotation does away with all four defaults.
    Some(Patch { cause, containers: vec![("istio-proxy".into(), position)], takes_defaults: stated.is_empty(), stated })
}

/// The label for which the API server calls the webhook.
fn cause(request: &AdmissionRequest<'_>) -> Option<InjectionCause> {
    if let Some(label) = request.namespace_label("istio-injection") {
        return (*label.value == "enabled").then(|| InjectionCause::NamespaceLabel(label.clone()));
    }
    if let Some(label) = request.namespace_label(REVISION) {
        return (!label.value.is_empty()).then(|| InjectionCause::NamespaceLabel(label.clone()));
    }
    let asks = request.labels.find(INJECT).filter(|label| *label.value == "true");
    let own = request.labels.find(REVISION).filter(|label| !label.value.is_empty()).or(asks);
    own.cloned().map(InjectionCause::Label).or_else(|| request.configured.clone())
}
