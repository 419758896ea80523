//! Containers and their resources.

use super::{Decoder, stray};
use crate::manifest::{Container, Mount, Port, Protocol, Resources, Role};
use crate::source::{Spanned, Str};
use crate::yaml::Node;

impl Decoder {
    /// Raises `unresolved` if a placeholder stands in its resources.
    pub(super) fn container(&mut self, node: Node<'_>, role: Role, unresolved: &mut bool) -> Option<Container> {
        let mut container = Container { name: node.head().with(Str::default()), role, ..Container::default() };
        for (field, entry) in self.fields(node) {
            let value = entry.value;
            match field {
                "name" => container.name = value.span().with(value.text().into()),
                "image" => container.image = value.text().into(),
                "resources" => {
                    container.resources_key = Some(entry.key.span());
                    container.resources = self.watching(unresolved, |d| d.resources(value));
                }
                "restartPolicy" if role == Role::Init && value.text() == "Always" => container.role = Role::Sidecar,
                "ports" => container.ports = self.list(value, Self::port),
                "volumeMounts" | "volumeDevices" => container.mounts.extend(value.items().filter_map(mount)),
                "command" | "args" => container.heap_settings.extend(value.items().filter_map(heap_option)),
                "env" => container.heap_settings.extend(value.items().filter_map(heap_variable)),
                _ => self.stray(entry, &stray::CONTAINER),
            }
        }
        container.heap_settings.extend(memcached_size(node, &container.image));
        node.is_mapping().then_some(container)
    }

    pub(super) fn resources(&mut self, node: Node<'_>) -> Resources {
        let mut resources = Resources::default();
        for (field, entry) in self.fields(node) {
            match field {
                "requests" => resources.requests = self.resource_list(entry.value),
                "limits" => resources.limits = self.resource_list(entry.value),
                _ => self.stray(entry, &stray::RESOURCES),
            }
        }
        resources
    }

    fn port(&mut self, node: Node<'_>) -> Option<Port> {
        const PROTOCOLS: &[(&str, Protocol)] =
            &[("TCP", Protocol::Tcp), ("UDP", Protocol::Udp), ("SCTP", Protocol::Sctp)];
        let mut port = Port::default();
        for (field, entry) in self.fields(node) {
            match field {
                "containerPort" => port.container = self.integer(entry.value)?,
                "hostPort" => port.host = self.integer(entry.value).filter(|number| number.value != 0),
                "hostIP" => port.host_ip = entry.value.text().into(),
                "protocol" => port.protocol = self.choice(entry.value, PROTOCOLS).unwrap_or_default().value,
                _ => {}
            }
        }
        Some(port)
    }
}

fn mount(node: Node<'_>) -> Option<Mount> {
    let name = node.get("name")?;
    Some(Mount {
        volume: name.span().with(name.text().into()),
        path: node.str_at("mountPath").or(node.str_at("devicePath"))?.into(),
        read_only: node.get("readOnly").is_some_and(|flag| flag.text() == "true"),
    })
}

fn heap_option(node: Node<'_>) -> Option<Spanned<Str>> {
    let text = node.text();
    let sizes_heap = ["-Xmx", "max-old-space-size", "max_old_space_size"].iter().any(|option| text.contains(option));
    sizes_heap.then(|| node.span().with(text.into()))
}

fn heap_variable(node: Node<'_>) -> Option<Spanned<Str>> {
    let value = node.get("value")?;
    if node.str_at("name") == Some("GOMEMLIMIT") {
        return Some(value.span().with(format!("GOMEMLIMIT={}", value.text()).into()));
    }
    heap_option(value)
}

/// `memcached`, for `registry.example/library/memcached:1.6`.
pub(super) fn image_name(image: &str) -> &str {
    let last = image.rsplit('/').next().unwrap_or(image);
    last.split([':', '@']).next().unwrap_or(last)
}

fn command_line(container: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    ["command", "args"].into_iter().filter_map(move |key| container.get(key)).flat_map(Node::items)
}

/// The words of `command` and `args`, those of a script among them.
pub(super) fn command_words(container: Node<'_>) -> impl Iterator<Item = &str> {
    command_line(container).flat_map(|item| item.text().split_whitespace())
}

/// The size of memcached's cache, as `memcached -m MEGABYTES`. Of several options the last wins.
fn memcached_size(container: Node<'_>, image: &str) -> Option<Spanned<Str>> {
    let is_memcached = |word: &str| word.rsplit('/').next() == Some("memcached");
    let program = command_words(container).position(is_memcached);
    if program.is_none() && (image_name(image) != "memcached" || container.get("command").is_some()) {
        return None;
    }
    let words = command_line(container).flat_map(|item| item.text().split_whitespace().map(move |word| (item, word)));
    let mut words = words.skip(program.unwrap_or(0)).take_while(|(_, word)| !matches!(*word, "&&" | "&" | "|" | ";"));
    // Bitnami's image passes this variable on as `-m`.
    let mut variables = container.items_at("env");
    let variable = variables.find(|variable| variable.str_at("name") == Some("MEMCACHED_CACHE_SIZE"));
    let mut size = variable.and_then(|variable| variable.get("value")).map(|value| (value, value.text()));
    while let Some((item, word)) = words.next() {
        match word.strip_prefix("--memory-limit").or_else(|| word.strip_prefix("-m")) {
            Some("") => size = words.next(),
            Some(value) => size = Some((item, value.trim_start_matches('='))),
            None => {}
        }
    }
    size.map(|(item, megabytes)| item.span().with(format!("memcached -m {megabytes}").into()))
}
