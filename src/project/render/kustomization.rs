//! What one kustomization lists.

use std::path::{Path, PathBuf};

use super::Shelf;
use crate::source::{FileId, Sources, Span, paths};
use crate::yaml::{Node, Outline};

pub const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// An entry of `resources` or `components`.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    File(FileId),
    /// The file of another kustomization.
    Kustomization(FileId),
}

#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// A file of its own, or a copy of the text that is written inline.
    pub text: FileId,
    pub inline: Option<Span>,
    /// The `target` that selects what it patches.
    pub target: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Kustomization {
    pub is_component: bool,
    /// Resources, then components.
    pub parts: Vec<Part>,
    /// In the order in which they are applied.
    pub patches: Vec<Patch>,
    /// The other files that it reads, none of which is applied as it stands.
    pub settings: Vec<FileId>,
    /// Kustomizations whose output configures its generators and transformers.
    pub configured_by: Vec<FileId>,
    /// What it needs that podfit never gives it, as in "the remote `github.com/a/b`".
    pub obstacle: Option<String>,
}

/// A string of the kustomization that names a file, a folder or a URL, or holds a file's text.
struct Mention {
    role: Role,
    text: String,
    span: Span,
    target: Option<Span>,
}

#[derive(Clone, Copy)]
enum Role {
    Part,
    Patch,
    /// The configuration of a generator, transformer or validator.
    Plugin,
    Setting,
}

/// The key, the keys under its items (none where an item is the string itself), and what is named there.
const FIELDS: [(&str, &[&str], Role); 15] = [
    ("bases", &[], Role::Part),
    ("resources", &[], Role::Part),
    ("components", &[], Role::Part),
    ("patchesStrategicMerge", &[], Role::Patch),
    ("patches", &["path", "patch"], Role::Patch),
    ("patchesJson6902", &["path", "patch"], Role::Patch),
    ("generators", &[], Role::Plugin),
    ("transformers", &[], Role::Plugin),
    ("validators", &[], Role::Plugin),
    ("configMapGenerator", &["files", "envs", "env"], Role::Setting),
    ("secretGenerator", &["files", "envs", "env"], Role::Setting),
    ("replacements", &["path"], Role::Setting),
    ("openapi", &["path"], Role::Setting),
    ("configurations", &[], Role::Setting),
    ("crds", &[], Role::Setting),
];

/// The same for the configuration of a built-in generator or transformer.
const BUILTIN_FIELDS: [&str; 7] = ["path", "paths", "patch", "patches", "files", "envs", "targetFilePath"];

pub struct Reader<'a> {
    pub sources: &'a mut Sources,
    pub shelf: &'a mut Shelf,
}

impl Reader<'_> {
    /// The file of the kustomization in a folder.
    pub fn find(&mut self, folder: &Path) -> Option<FileId> {
        KUSTOMIZATION_FILES.iter().find_map(|name| self.shelf.read(&folder.join(name), self.sources))
    }

    /// None for another kind in a file of that name, as Flux's Kustomization often is.
    pub fn read(&mut self, file: FileId) -> Option<Kustomization> {
        let (mut kustomization, mut mentions) = (Kustomization::default(), Vec::new());
        let outline = Outline::of(self.sources, file);
        if let Some(root) = outline.documents().next().map(|document| document.root()) {
            if root.str_at("apiVersion").is_some_and(|version| version.contains("fluxcd.io")) {
                return None;
            }
            kustomization.is_component = root.str_at("kind") == Some("Component");
            if ["helmCharts", "helmChartInflationGenerator"].iter().any(|key| field(root, key).next().is_some()) {
                kustomization.obstacle = Some("Kustomize's Helm plugin".to_owned());
            }
            for (key, inner, role) in FIELDS {
                field(root, key).for_each(|item| mention(item, inner, role, &mut mentions));
            }
        } else if let Some(word) = self.sources[file].text.split_whitespace().find(|word| is_remote(word)) {
            // Kustomize may make sense of what podfit cannot parse.
            kustomization.obstacle = Some(remote(word));
        }
        self.add(mentions, file, &mut kustomization);
        Some(kustomization)
    }

    /// Adds what the generators and transformers that are configured in `configuration` read.
    pub fn add_plugins(&mut self, configuration: FileId, file: FileId, kustomization: &mut Kustomization) {
        let mut mentions = Vec::new();
        for root in Outline::of(self.sources, configuration).documents().map(|document| document.root()) {
            let kind = root.str_at("kind").unwrap_or_default();
            if root.str_at("apiVersion") != Some("builtin") || kind == "HelmChartInflationGenerator" {
                kustomization.obstacle.get_or_insert(format!("the plugin `{kind}`"));
            }
            let role = if kind.starts_with("Patch") { Role::Patch } else { Role::Setting };
            mention(root, &BUILTIN_FIELDS, role, &mut mentions);
            field(root, "replacements").for_each(|item| mention(item, &["path"], Role::Setting, &mut mentions));
        }
        self.add(mentions, file, kustomization);
    }

    fn add(&mut self, mentions: Vec<Mention>, file: FileId, kustomization: &mut Kustomization) {
        let folder = self.sources[file].path.parent().map_or_else(PathBuf::new, Path::to_owned);
        for Mention { role, text, span, target } in mentions {
            let is_inline = matches!(role, Role::Patch | Role::Plugin) && is_yaml(&text);
            // A generator's file may be given as `key=path`.
            let name = text.split_once('=').filter(|_| matches!(role, Role::Setting)).map_or(&*text, |(_, name)| name);
            if !is_inline && (is_remote(name) || is_remote(&text)) {
                kustomization.obstacle.get_or_insert_with(|| remote(&text));
                continue;
            }
            let path = resolve(&folder, name);
            let found = if is_inline {
                Some(self.sources.add(self.sources[span.file].rendered(text.into_bytes())))
            } else {
                self.shelf.read(&path, self.sources)
            };
            match (role, found) {
                (Role::Part, Some(found)) => kustomization.parts.push(Part::File(found)),
                (Role::Part, None) => kustomization.parts.extend(self.find(&path).map(Part::Kustomization)),
                (Role::Patch, Some(text)) => {
                    kustomization.patches.push(Patch { text, inline: is_inline.then_some(span), target });
                }
                (Role::Plugin, Some(found)) => {
                    kustomization.settings.push(found);
                    let known = kustomization.patches.len();
                    self.add_plugins(found, file, kustomization);
                    // What is inline in an inline configuration stands, for the user, in the outer string.
                    for patch in kustomization.patches[known..].iter_mut().filter(|_| is_inline) {
                        patch.inline = patch.inline.and(Some(span));
                    }
                }
                (Role::Plugin, None) => kustomization.configured_by.extend(self.find(&path)),
                (Role::Setting, Some(found)) => kustomization.settings.push(found),
                (Role::Patch | Role::Setting, None) => {}
            }
        }
    }
}

/// The items of a list, or the one value. Kustomize takes a key in any case.
fn field<'a>(holder: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> {
    let values = holder.entries().filter(move |entry| entry.name().eq_ignore_ascii_case(key)).map(|entry| entry.value);
    values.flat_map(|value| value.items().chain((!value.is_sequence() && !value.is_null()).then_some(value)))
}

fn mention(item: Node<'_>, inner: &[&str], role: Role, mentions: &mut Vec<Mention>) {
    let target = item.get("target").map(Node::span);
    let strings = inner.iter().flat_map(|key| field(item, key)).chain([item]).filter(|node| !node.text().is_empty());
    mentions.extend(strings.map(|node| Mention { role, text: node.text().to_owned(), span: node.span(), target }));
}

fn is_yaml(text: &str) -> bool {
    !text.starts_with("http") && (text.trim().contains('\n') || text.contains(": ") || text.starts_with(['{', '[']))
}

/// Follows links, as Kustomize does. Where `folder` is itself reached through one, the user's spelling is kept.
fn resolve(folder: &Path, name: &str) -> PathBuf {
    let spelt = paths::absolute(folder, Path::new(name));
    let Ok(real) = folder.join(name).canonicalize() else { return spelt };
    let is_at = |path: &Path, real: &Path| path.canonicalize().is_ok_and(|own| own == real);
    if real != spelt && !is_at(folder, folder) && is_at(&spelt, &real) { spelt } else { real }
}

fn remote(name: &str) -> String {
    format!("the remote `{}`", name.trim())
}

/// Whether Kustomize would download or clone it. It does so even where a folder has that name.
fn is_remote(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let first = name.split(['/', ':']).next().unwrap_or_default();
    let is_login = |(user, host): (&str, &str)| {
        host.contains(['/', ':']) && user.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    name.contains("://")
        || name.starts_with("git::")
        || name.contains("?ref=")
        || ["github.com", "gitlab.com", "bitbucket.org"].contains(&first)
        || name.split_once('@').is_some_and(is_login)
}

#[cfg(test)]
mod tests {
    use super::is_remote;

    #[test]
    fn remote_names_are_told_from_paths() {
        let remote =
            ["https://a.test/x.yaml", "GitHub.com/a/b//c", "git@a.test:b/c", "git::a.test/b", "a.test/b?ref=v1"];
        assert_eq!(remote.map(is_remote), [true; 5]);
        let local = ["../base", "shop.example.com/web.yaml", "user@shop.yaml", "../vendor/github.com/a/b"];
        assert_eq!(local.map(is_remote), [false; 4]);
    }
}
