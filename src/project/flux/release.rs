//! From a HelmRelease to a chart with its values.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::objects::{Reference, is_encrypted};
use super::tree::{self, Tree};
use super::{Fault, Halt, Scope, source, unknown};
use crate::project::controller::Loaded;
use crate::project::derived::DerivedText;
use crate::project::remote::{self, OtherVersion, Remote};
use crate::project::render::CHART_FILE;
use crate::project::{Reason, Release, helm_set};
use crate::source::{FileId, Sources, Span};
use crate::yaml::{Node, Outline};

const NAME_BYTES: usize = 53;
const HASH_DIGITS: usize = 12;
const VALUES_FILE: &str = "values.yaml";

/// A chart as source-controller packs it.
struct Chart {
    folder: PathBuf,
    /// The files that take the place of its `values.yaml`. Empty if none do.
    values: Vec<PathBuf>,
    other_version: Option<OtherVersion>,
}

impl Scope<'_> {
    /// The release, and what it lacks if some of its values are unknown.
    pub(super) fn release(
        &self,
        spec: Node<'_>,
        name: &str,
        loaded: &mut Loaded<'_>,
    ) -> Result<(Release, Option<Fault>), Halt> {
        let Chart { folder, values: files, other_version } = self.chart(spec, loaded)?;
        let (layers, lack) = self.layers(spec, loaded.sources)?;
        let mut values = Vec::new();
        let mut read = |path: &Path| {
            let missing = || remote::Fault::NoSuchPath(path.file_name().unwrap_or_default().display().to_string());
            loaded.sources.read(path).ok_or_else(|| Reason::from(missing()))
        };
        let chart = read(&folder.join(CHART_FILE))?;
        let defaults = read(&folder.join(VALUES_FILE)).ok();
        for path in &files {
            values.push(read(path)?);
        }
        match defaults {
            Some(defaults) if values.first() == Some(&defaults) => {
                values.remove(0);
            }
            Some(defaults) if !values.is_empty() && !values.contains(&defaults) => {
                values.insert(0, without_defaults(defaults, loaded.sources));
            }
            _ => {}
        }
        values.extend(layers.into_iter().map(|layer| loaded.add(layer)));
        let skips_schema =
            spec.is_true("install.disableSchemaValidation") || spec.is_true("upgrade.disableSchemaValidation");
        Ok((Release { skips_schema, other_version, ..Release::new(chart, release_name(spec, name)?, values) }, lack))
    }

    fn chart(&self, spec: Node<'_>, loaded: &Loaded<'_>) -> Result<Chart, Halt> {
        let Some(reference) = spec.get("chartRef").map(|node| Reference::of(node, self.namespace)) else {
            return self.helm_chart(spec.at("chart.spec").ok_or(Fault::Lacks("chart"))?, self.namespace, loaded);
        };
        if reference.kind == "HelmChart" {
            return self.source(&reference)?.read(|object| {
                self.helm_chart(object.get("spec").ok_or(Fault::Lacks("chart"))?, &reference.namespace, loaded)
            });
        }
        let tree = self.tree(&reference, ".", loaded)?;
        // An ArtifactGenerator usually copies the chart into a folder of its name.
        let mut folders = std::iter::once(Path::new("")).chain(tree.0.iter().map(|mount| mount.to.as_path()));
        let folder = folders.find(|folder| tree.find(&folder.join(CHART_FILE)).is_ok_and(|file| file.is_some()));
        Ok(chart_in(&tree, folder.ok_or_else(|| Reason::from(remote::Fault::NoChart(reference.name.to_string())))?)?)
    }

    /// `spec` is that of a HelmChart, or the template of one.
    fn helm_chart(&self, spec: Node<'_>, namespace: &str, loaded: &Loaded<'_>) -> Result<Chart, Halt> {
        let name = unknown::known(spec.str_at("chart").ok_or(Fault::Lacks("chart"))?)?;
        let source = Reference::of(spec.get("sourceRef").ok_or(Fault::Lacks("source"))?, namespace);
        // The paths of `valuesFiles` start at the chart if it comes packed, and else at the root of its source.
        let (mut chart, tree) = if source.kind == "HelmRepository" {
            let repository = self.source(&source)?.read(source::url_of)?;
            let version = spec.get("version").map(|version| version.text().to_owned()).filter(|it| it != "*");
            let checkout = loaded.remotes.find(&Remote::Chart { repository, name: name.to_owned(), version })?;
            let folder = checkout.chart(name)?;
            let base = folder.strip_prefix(checkout.root()).unwrap_or(Path::new("")).to_owned();
            (
                Chart { folder, values: Vec::new(), other_version: checkout.other_version.clone() },
                Tree::of(checkout, base),
            )
        } else {
            let tree = self.tree(&source, name, loaded)?;
            (chart_in(&tree, &tree::from_root(name)?)?, tree)
        };
        let mut files = Vec::new();
        for file in spec.get("valuesFile").into_iter().chain(spec.items_at("valuesFiles")) {
            let path = tree::from_root(unknown::known(file.text())?)?;
            files.extend(if spec.is_true("ignoreMissingValuesFiles") {
                tree.find(&path)?
            } else {
                Some(tree.require(&path)?)
            });
        }
        if !files.is_empty() {
            chart.values = files;
        }
        Ok(chart)
    }

    /// `valuesFrom`, then `values`, then the entries with a `targetPath`, which overwrite even those.
    fn layers(&self, spec: Node<'_>, sources: &Sources) -> Result<(Vec<DerivedText>, Option<Fault>), Halt> {
        let (mut layers, mut targeted, mut lack) = (Vec::new(), Vec::new(), None);
        for item in spec.items_at("valuesFrom") {
            let reference = Reference::of(item, self.namespace);
            // A Secret's values are never read, so that no finding can show one.
            let written = if reference.kind == "ConfigMap" { self.values(&reference)? } else { None };
            let read = |object: Node<'_>| {
                let value =
                    object.get("data").and_then(|data| data.get(item.str_at("valuesKey").unwrap_or(VALUES_FILE)));
                let is_known = match (value, item.str_at("targetPath")) {
                    (None, _) => item.is_true("optional"),
                    (Some(value), _) if is_encrypted(value.text()) => false,
                    (Some(value), None) => {
                        layers.push(DerivedText::of_string(value, sources));
                        true
                    }
                    (Some(value), Some(path)) => at_path(path, value, item).map(|layer| targeted.push(layer)).is_some(),
                };
                Ok::<_, Halt>(is_known)
            };
            if !written.map_or(Ok(false), |written| written.read(read))? {
                lack.get_or_insert(Fault::UnknownValues(reference.to_string()));
            }
        }
        if let Some(values) = spec.get("values") {
            if is_encrypted(sources.text(values.span())) {
                lack.get_or_insert(Fault::UnknownValues("encrypted fields".to_owned()));
            } else if self.has_unknown_variables
                && let Some(name) = unknown::decisive_variable(values, false)
            {
                lack.get_or_insert(Fault::UnknownVariable(name.to_owned()));
            }
            layers.push(DerivedText::of_node(values));
        }
        layers.append(&mut targeted);
        Ok((layers, lack))
    }
}

fn chart_in(tree: &Tree, path: &Path) -> Result<Chart, Reason> {
    let other_version = tree.0.iter().find_map(|mount| mount.checkout.other_version.clone());
    let Some(file) = tree.find(&path.join(CHART_FILE))? else {
        // It may be an archive.
        let real = tree.require(path)?;
        let mut checkouts = tree.0.iter().map(|mount| &mount.checkout);
        let chart = checkouts.find_map(|it| Some(it.chart(&real.strip_prefix(it.root()).ok()?.to_string_lossy())));
        let folder = chart.unwrap_or_else(|| Err(remote::Fault::NoChart(path.display().to_string()).into()))?;
        return Ok(Chart { folder, values: Vec::new(), other_version });
    };
    let mut values = Vec::from_iter(tree.find(&path.join(VALUES_FILE))?);
    values.extend(tree.merged_into(&path.join(VALUES_FILE))?);
    Ok(Chart { folder: file.parent().unwrap_or(&file).to_owned(), values, other_version })
}

/// Values that undo those of a chart's own file, since Helm drops a default that is given as null.
fn without_defaults(file: FileId, sources: &mut Sources) -> FileId {
    fn undo(node: Node<'_>, text: &mut DerivedText) {
        if !node.is_mapping() {
            return text.push("null");
        }
        text.push("{");
        for entry in node.entries() {
            text.string(entry.name(), entry.key.span());
            text.push(": ");
            undo(entry.value, text);
            text.push(",\n ");
        }
        text.push("}");
    }
    let mut text = DerivedText::new(Span::new(file, 0..0));
    if let Some(document) = Outline::of(sources, file).documents().next() {
        undo(document.root(), &mut text);
    }
    text.add_to(sources)
}

/// The value as `helm --set` would place it. None for a path or a value that has a list in it.
fn at_path(path: &str, value: Node<'_>, item: Node<'_>) -> Option<DerivedText> {
    let (text, is_literal) = (value.text(), item.is_true("literal"));
    if path.contains('[') || (!is_literal && (text.starts_with('{') || text.contains([',', '\\']))) {
        return None;
    }
    let mut layer = DerivedText::new(item.head());
    let keys: Vec<_> = path.replace("\\.", "\0").split('.').map(|key| key.replace('\0', ".")).collect();
    for key in &keys {
        layer.push("{");
        layer.string(key, value.span());
        layer.push(": ");
    }
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    if is_literal {
        layer.string(text, value.span());
    } else if let Some(word) = helm_set::literal(text) {
        layer.write(&word, value.span());
    } else {
        layer.string(if is_quoted { text.trim_matches(['"', '\'']) } else { text }, value.span());
    }
    layer.push(&"}".repeat(keys.len()));
    Some(layer)
}

/// As helm-controller's `GetReleaseName` and `ShortenName` have it.
fn release_name(spec: Node<'_>, own: &str) -> Result<String, Fault> {
    let name = match (spec.str_at("releaseName"), spec.str_at("targetNamespace")) {
        (Some(name), _) if !name.is_empty() => name.to_owned(),
        (_, Some(namespace)) if !namespace.is_empty() => format!("{namespace}-{own}"),
        _ => own.to_owned(),
    };
    if unknown::known(&name)?.len() <= NAME_BYTES {
        return Ok(name);
    }
    Ok(format!("{name:.kept$}-{:.HASH_DIGITS$x}", Sha256::digest(&name), kept = NAME_BYTES - HASH_DIGITS - 1))
}
