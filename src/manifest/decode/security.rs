//! The fields of a pod that the Pod Security Standards restrict. A value of the wrong type is unknown.

use super::is_placeholder;
use crate::manifest::{ContainerSecurity, PodSecurity, SecurityContext};
use crate::source::{Span, Spanned, Str};
use crate::yaml::{Node, Scalar};

const RESTRICTED_VOLUME_TYPES: [&str; 21] = [
    "awsElasticBlockStore",
    "azureDisk",
    "azureFile",
    "cephfs",
    "cinder",
    "fc",
    "flexVolume",
    "flocker",
    "gcePersistentDisk",
    "gitRepo",
    "glusterfs",
    "hostPath",
    "iscsi",
    "nfs",
    "photonPersistentDisk",
    "portworxVolume",
    "quobyte",
    "rbd",
    "scaleIO",
    "storageos",
    "vsphereVolume",
];

pub(super) fn read(spec: Node<'_>) -> PodSecurity {
    let mut reader = Reader::default();
    let containers = spec.items_at("initContainers").chain(spec.items_at("containers"));
    let host_namespaces = ["hostNetwork", "hostPID", "hostIPC"].into_iter();
    PodSecurity {
        context: reader.context(spec),
        containers: containers.map(|container| reader.container(container)).collect(),
        host_namespaces: host_namespaces.filter_map(|field| Some(reader.if_true(spec, field)?.with(field))).collect(),
        has_user_namespace: reader.boolean(spec, "hostUsers").is_some_and(|flag| !*flag),
        restricted_volumes: spec.items_at("volumes").filter_map(restricted_volume).collect(),
        is_unresolved: reader.is_unresolved,
    }
}

fn restricted_volume(volume: Node<'_>) -> Option<(Str, Spanned<&'static str>)> {
    let mut sources = volume.entries().filter(|entry| !entry.value.is_null()).map(|entry| entry.key);
    let source = sources.find_map(|key| {
        RESTRICTED_VOLUME_TYPES.into_iter().find(|name| *name == key.text()).map(|name| key.span().with(name))
    })?;
    Some((volume.get("name")?.text().into(), source))
}

#[derive(Default)]
struct Reader {
    is_unresolved: bool,
}

impl Reader {
    fn container(&mut self, node: Node<'_>) -> ContainerSecurity {
        const HANDLERS: [&str; 5] =
            ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
        let handlers = HANDLERS.into_iter().filter_map(|path| node.at(path));
        let hosts = handlers.flat_map(|handler| [handler.at("httpGet.host"), handler.at("tcpSocket.host")]);
        let name = node.get("name");
        ContainerSecurity {
            name: name.map_or(node.head(), Node::span).with(name.map(Node::text).unwrap_or_default().into()),
            probe_hosts: hosts.flatten().filter_map(|host| self.word(host)).collect(),
            context: self.context(node),
        }
    }

    fn context(&mut self, holder: Node<'_>) -> Option<Box<SecurityContext>> {
        let node = holder.get("securityContext")?;
        let blocks = [Some(node), node.get("capabilities"), node.get("seccompProfile"), node.at("capabilities.drop")];
        self.is_unresolved |= blocks.into_iter().flatten().any(|block| block.scalar().is_some());
        let mut words = |path| node.items_at(path).filter_map(|item| self.word(item)).collect();
        let (added_capabilities, dropped_capabilities) = (words("capabilities.add"), words("capabilities.drop"));
        Some(Box::new(SecurityContext {
            privileged: self.if_true(node, "privileged"),
            allow_privilege_escalation: self.boolean(node, "allowPrivilegeEscalation"),
            run_as_non_root: self.boolean(node, "runAsNonRoot"),
            run_as_user: node.get("runAsUser").and_then(|user| Some(user.span().with(user.as_int()?))),
            added_capabilities,
            dropped_capabilities,
            seccomp_type: self.word_at(node, "seccompProfile.type"),
            app_armor_type: self.word_at(node, "appArmorProfile.type"),
            se_linux_type: self.word_at(node, "seLinuxOptions.type"),
            se_linux_user: self.word_at(node, "seLinuxOptions.user"),
            se_linux_role: self.word_at(node, "seLinuxOptions.role"),
            proc_mount: self.word_at(node, "procMount"),
            host_process: self.if_true(node, "windowsOptions.hostProcess"),
            sysctls: node.items_at("sysctls").filter_map(|sysctl| self.word_at(sysctl, "name")).collect(),
        }))
    }

    fn boolean(&mut self, holder: Node<'_>, path: &str) -> Option<Spanned<bool>> {
        let node = holder.at(path)?;
        let Some(Scalar::Bool(value)) = node.scalar() else {
            self.is_unresolved = true;
            return None;
        };
        Some(node.span().with(value))
    }

    fn if_true(&mut self, holder: Node<'_>, path: &str) -> Option<Span> {
        self.boolean(holder, path).filter(|flag| **flag).map(|flag| flag.span)
    }

    fn word_at(&mut self, holder: Node<'_>, path: &str) -> Option<Spanned<Str>> {
        self.word(holder.at(path)?)
    }

    /// None for the empty string, which means that nothing is set.
    fn word(&mut self, node: Node<'_>) -> Option<Spanned<Str>> {
        let text = node.as_str().filter(|text| !is_placeholder(text));
        self.is_unresolved |= text.is_none();
        text.filter(|text| !text.is_empty()).map(|text| node.span().with(text.into()))
    }
}
