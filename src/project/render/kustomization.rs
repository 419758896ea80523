//! What one kustomization lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;

use super::helm_charts::{Entry, HelmChart};
use super::remote_base;
use crate::project::remote::{Fault, without_credentials};
use crate::project::{Reason, Remotes};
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
    pub charts: Vec<HelmChart>,
    /// Where each base in another repository is listed, and the folder that stands in for that repository.
    pub remote_bases: Vec<(Span, PathBuf)>,
    /// The resources that it lists by the URL of a single file.
    pub remote_files: Vec<String>,
    /// The kustomizations that it names, by the words that it names them with.
    pub folders: BTreeMap<String, FileId>,
    /// The files that it names by a relative path, as it spells them.
    pub files: Vec<PathBuf>,
    /// Where each file and folder that it names really is, in order. Some may be missing.
    pub named: Vec<PathBuf>,
    /// Whether podfit could parse it, and knows each of its fields.
    is_understood: bool,
    /// Why it cannot be built.
    pub obstacle: Option<Reason>,
}

/// What a kustomization needs that podfit never gives it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the remote file `{}`", without_credentials(.0.trim()))]
    Remote(String),
    #[error("the old form of Kustomize's Helm plugin")]
    HelmPlugin,
    #[error("the plugin `{0}`")]
    Plugin(String),
    /// Such a file holds secrets, or is made by a pipeline.
    #[error("`{0}`, which git ignores and this checkout lacks")]
    IgnoredFile(String),
}

impl From<Obstacle> for Reason {
    fn from(obstacle: Obstacle) -> Self {
        Self::Needs(obstacle)
    }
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

/// The fields that make Kustomize read no file. podfit renders `helmCharts` itself.
const OTHER_FIELDS: [&str; 19] = [
    "apiVersion",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "generatorOptions",
    "helmCharts",
    "helmGlobals",
    "imageTags",
    "images",
    "inventory",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "replicas",
    "sortOptions",
    "vars",
];

/// The keys that name files in the configuration of a built-in generator or transformer.
const BUILTIN_FIELDS: [&str; 7] = ["path", "paths", "patch", "patches", "files", "envs", "targetFilePath"];

/// The file of the kustomization in a folder.
pub fn find_kustomization(folder: &Path, sources: &mut Sources) -> Option<FileId> {
    KUSTOMIZATION_FILES.iter().find_map(|name| sources.read(&folder.join(name)))
}

impl Kustomization {
    /// The files among its parts.
    pub fn resources(&self) -> impl Iterator<Item = FileId> {
        self.parts.iter().filter_map(|part| if let Part::File(file) = *part { Some(file) } else { None })
    }

    /// None for another kind in a file of that name, as Flux's Kustomization often is.
    pub fn read(file: FileId, sources: &mut Sources, remotes: &Remotes) -> Option<Self> {
        let (mut kustomization, mut mentions, mut charts) = (Self::default(), Vec::new(), Vec::new());
        let outline = Outline::of(sources, file);
        if let Some(root) = outline.documents().next().map(|document| document.root()) {
            if root.str_at("apiVersion").is_some_and(|version| version.contains("fluxcd.io")) {
                return None;
            }
            kustomization.is_component = root.str_at("kind") == Some("Component");
            if field(root, "helmChartInflationGenerator").next().is_some() {
                kustomization.block(Obstacle::HelmPlugin);
            }
            let known = || FIELDS.iter().map(|(key, ..)| key).chain(&OTHER_FIELDS);
            kustomization.is_understood =
                root.entries().all(|entry| known().any(|key| entry.name().eq_ignore_ascii_case(key)));
            charts = Entry::all(root);
            for (key, inner, role) in FIELDS {
                field(root, key).for_each(|item| mention(item, inner, role, &mut mentions));
            }
        } else if let Some(word) = sources[file].text.split_whitespace().find(|word| is_remote(word)) {
            // Kustomize may make sense of what podfit cannot parse.
            kustomization.block(Obstacle::Remote(word.to_owned()));
        }
        kustomization.add(mentions, file, sources, remotes);
        let folder = sources[file].folder().to_owned();
        for entry in charts {
            kustomization.settings.extend(entry.values_files().filter_map(|name| sources.read(&folder.join(name))));
            match entry.resolve(&folder, sources, remotes) {
                Ok(chart) => kustomization.charts.push(chart),
                Err(reason) => kustomization.block(reason),
            }
        }
        Some(kustomization)
    }

    /// Whether Kustomize may read a file for it that is not among those `named`.
    pub fn may_read_more(&self) -> bool {
        // A patch can give a generator or a transformer another path.
        !self.is_understood || !self.configured_by.is_empty()
    }

    /// The first reason stays.
    pub fn block(&mut self, reason: impl Into<Reason>) {
        self.obstacle.get_or_insert(reason.into());
    }

    /// Adds what the generators and transformers that are configured in `configuration` read.
    pub fn add_plugins(&mut self, configuration: FileId, file: FileId, sources: &mut Sources, remotes: &Remotes) {
        let mut mentions = Vec::new();
        for root in Outline::of(sources, configuration).documents().map(|document| document.root()) {
            let kind = root.str_at("kind").unwrap_or_default();
            if root.str_at("apiVersion") != Some("builtin") || kind == "HelmChartInflationGenerator" {
                self.block(Obstacle::Plugin(kind.to_owned()));
            }
            let role = if kind.starts_with("Patch") { Role::Patch } else { Role::Setting };
            mention(root, &BUILTIN_FIELDS, role, &mut mentions);
            field(root, "replacements").for_each(|item| mention(item, &["path"], Role::Setting, &mut mentions));
        }
        self.add(mentions, file, sources, remotes);
    }

    fn add(&mut self, mentions: Vec<Mention>, file: FileId, sources: &mut Sources, remotes: &Remotes) {
        let folder = sources[file].folder().to_owned();
        for Mention { role, text, span, target } in mentions {
            let is_inline = matches!(role, Role::Patch | Role::Plugin) && is_yaml(&text);
            // A generator's file may be given as `key=path`.
            let name = match (role, text.split_once('=')) {
                (Role::Setting, Some((_, path))) => path,
                _ => &text,
            };
            if !is_inline && (is_remote(name) || is_remote(&text)) {
                let added = match role {
                    Role::Part => self.add_remote_base(text, span, sources, remotes),
                    _ => Err(Obstacle::Remote(text).into()),
                };
                added.unwrap_or_else(|reason| self.block(reason));
                continue;
            }
            let path = resolve(&folder, name);
            if !is_inline && remotes.is_download(&folder) && path.exists() && !remotes.allow(&path) {
                self.block(Fault::Outside(name.to_owned()));
                continue;
            }
            if !is_inline {
                self.named.push(path.clone());
            }
            if !is_inline && path.is_file() && Path::new(name).is_relative() {
                self.files.push(paths::absolute(&folder, Path::new(name)));
            }
            let found = if is_inline {
                Some(sources.add(sources[span.file].rendered(text.clone().into_bytes())))
            } else {
                sources.read(&path)
            };
            if found.is_none() && !path.exists() && is_ignored(&path, &sources.repository) {
                self.block(Obstacle::IgnoredFile(paths::relative(&sources.cwd, &path)));
            }
            match (role, found) {
                (Role::Part, Some(found)) => self.parts.push(Part::File(found)),
                (Role::Part, None) => {
                    let inner = self.add_folder(text, &path, sources);
                    self.parts.extend(inner.map(Part::Kustomization));
                }
                (Role::Patch, Some(text)) => {
                    self.patches.push(Patch { text, inline: is_inline.then_some(span), target });
                }
                (Role::Plugin, Some(found)) => {
                    self.settings.push(found);
                    let known = self.patches.len();
                    self.add_plugins(found, file, sources, remotes);
                    // A patch that is inline in an inline configuration is reported at the outer string.
                    if is_inline {
                        self.patches[known..].iter_mut().for_each(|patch| patch.inline = patch.inline.and(Some(span)));
                    }
                }
                (Role::Plugin, None) => {
                    let inner = self.add_folder(text, &path, sources);
                    self.configured_by.extend(inner);
                }
                (Role::Setting, Some(found)) => self.settings.push(found),
                (Role::Patch | Role::Setting, None) => {}
            }
        }
    }

    fn add_folder(&mut self, written: String, path: &Path, sources: &mut Sources) -> Option<FileId> {
        let inner = find_kustomization(path, sources)?;
        self.folders.insert(written, inner);
        Some(inner)
    }

    fn add_remote_base(
        &mut self,
        url: String,
        span: Span,
        sources: &mut Sources,
        remotes: &Remotes,
    ) -> Result<(), Reason> {
        let Some((remote, path)) = remote_base::parse(&url) else {
            self.remote_files.push(url);
            return Ok(());
        };
        let checkout = remotes.find(&remote)?;
        let folder = checkout.path(&path)?;
        let inner = self.add_folder(url, &folder, sources);
        self.named.push(folder);
        let inner = inner.ok_or_else(|| Fault::NoSuchPath(format!("{path}/{}", KUSTOMIZATION_FILES[0])))?;
        self.parts.push(Part::Kustomization(inner));
        self.remote_bases.push((span, checkout.root().to_owned()));
        Ok(())
    }
}

/// The items of a list, or the one value. Kustomize takes a key in any case.
pub(super) fn field<'a>(holder: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> {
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

fn is_ignored(path: &Path, repository: &Path) -> bool {
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(repository));
    let files: Vec<_> = folders.map(|folder| Gitignore::new(folder.join(".gitignore")).0).collect();
    let mut verdicts = files.iter().map(|file| file.matched_path_or_any_parents(path, false));
    verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
}

/// Whether Kustomize would download or clone it. It does so even where a folder has that name.
pub fn is_remote(name: &str) -> bool {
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
