//! Vault's agent injector, as of August 2026. Follows `agent-inject` of `hashicorp/vault-k8s`.

use super::webhook::{AdmissionRequest, Patch, Position, Stated, Webhook, parse_bool};
use crate::config::Preset;
use crate::manifest::ResourceName::{Cpu, EphemeralStorage, Memory};
use crate::manifest::Side::{Limit, Request};
use crate::manifest::{InjectionCause, Role};
use crate::quantity::Quantity;

pub(super) const WEBHOOK: Webhook = Webhook {
    preset: Preset::Vault,
    name: "Vault",
    patch,
    defaults: &[
        (Request, Cpu, Quantity::from_milli(250)),
        (Request, Memory, Quantity::mebibytes(64)),
        (Limit, Cpu, Quantity::from_milli(500)),
        (Limit, Memory, Quantity::mebibytes(128)),
    ],
    sizing: &[
        ("vault.hashicorp.com/agent-requests-cpu", Request, Cpu),
        ("vault.hashicorp.com/agent-requests-mem", Request, Memory),
        ("vault.hashicorp.com/agent-requests-ephemeral", Request, EphemeralStorage),
        ("vault.hashicorp.com/agent-limits-cpu", Limit, Cpu),
        ("vault.hashicorp.com/agent-limits-mem", Limit, Memory),
        ("vault.hashicorp.com/agent-limits-ephemeral", Limit, EphemeralStorage),
    ],
    ignores_bad_quantities: false,
};

const AGENT: &str = "vault-agent";
const INIT: &str = "vault-agent-init";

fn patch(request: &AdmissionRequest<'_>) -> Option<Patch> {
    let annotations = request.annotations;
    let cause = match annotations.find("vault.hashicorp.com/agent-inject") {
        Some(label) => parse_bool(&label.value)?.then(|| InjectionCause::Annotation(label.clone()))?,
        None => request.configured.clone()?,
    };
    let is_injected = annotations.get("vault.hashicorp.com/agent-inject-status") == Some("injected")
        || request.has_container(&[AGENT, INIT]);
    if is_injected || matches!(request.namespace, "kube-system" | "kube-public") {
        return None;
    }
    let flag = |key| annotations.get(key).and_then(parse_bool);
    let mut containers = Vec::new();
    if flag("vault.hashicorp.com/agent-pre-populate") != Some(false) {
        let is_first = flag("vault.hashicorp.com/agent-init-first") == Some(true);
        containers.push((INIT.into(), if is_first { Position::First(Role::Init) } else { Position::Last(Role::Init) }));
    }
    if flag("vault.hashicorp.com/agent-pre-populate-only") != Some(true) {
        containers.push((AGENT.into(), Position::Last(Role::Main)));
    }
    let stated = Stated::among(WEBHOOK.sizing, |key| annotations.find(key));
    Some(Patch { cause, containers, stated, takes_defaults: true })
}
