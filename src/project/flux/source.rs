//! From a `sourceRef` to the files that it stands for.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use super::objects::Reference;
use super::tree::{self, Mount, Tree};
use super::{BOOTSTRAP, Fault, Halt, Scope, roots};
use crate::project::Reason;
use crate::project::controller::Loaded;
use crate::project::remote::{Checkout, Remote};
use crate::yaml::Node;

impl Scope<'_> {
    /// `path` is what the declaration wants of the source.
    pub(super) fn tree(&self, source: &Reference, path: &str, loaded: &Loaded<'_>) -> Result<Tree, Halt> {
        if source.kind == "ExternalArtifact" {
            return self.source(source)?.read(|generator| self.artifact(generator, source, loaded));
        }
        let (checkout, base) = self.checkout(source, path, loaded)?;
        Ok(Tree::of(checkout, base))
    }

    /// The checkout, and the folder of it that is the root of the source.
    fn checkout(&self, source: &Reference, path: &str, loaded: &Loaded<'_>) -> Result<(Checkout, PathBuf), Halt> {
        let base = match self.root {
            Some(root) => Some(root.base.clone()),
            None => roots::base_of(&loaded.sources[self.file].path, path, loaded.remotes.repository()),
        };
        let here = (loaded.remotes.this_repository(), base.clone().unwrap_or_default());
        let is_bootstrap = match self.root.and_then(|root| root.source.as_ref()) {
            Some(bootstrap) => bootstrap == source,
            None => source.name == BOOTSTRAP && source.kind != "HelmRepository",
        };
        if is_bootstrap {
            return Ok(here);
        }
        let written = match self.source(source) {
            // Such a source was made by hand when Flux was installed.
            Err(Halt::Skip(_))
                if source.kind == "GitRepository"
                    && base.is_some()
                    && tree::inside(&here.1, path).is_ok_and(|it| it != here.1 && here.0.root().join(it).exists()) =>
            {
                return Ok(here);
            }
            written => written?,
        };
        let remote = written.read(|object| remote_of(object, source))?;
        Ok((loaded.remotes.find_or_guess(&remote, &[path])?, PathBuf::new()))
    }

    fn artifact(&self, generator: Node<'_>, artifact: &Reference, loaded: &Loaded<'_>) -> Result<Tree, Halt> {
        let is_wanted = |item: &Node<'_>| item.str_at("name") == Some(&artifact.name);
        let Some(wanted) = generator.items_at("spec.artifacts").find(is_wanted) else {
            return Err(Fault::Unsupported("an ExternalArtifact of another controller").into());
        };
        let mount = |copy: Node<'_>| -> Result<Mount, Halt> {
            let [from, to] =
                ["from", "to"].map(|key| copy.str_at(key).and_then(|it| it.strip_prefix('@')?.split_once('/')));
            let ((alias, pattern), (_, to)) = from.zip(to).ok_or(Fault::Lacks("`from` and `to` for a copy"))?;
            let source = generator.items_at("spec.sources").find(|source| source.str_at("alias") == Some(alias));
            let source = Reference::of(source.ok_or(Fault::Lacks("source for an alias"))?, &artifact.namespace);
            let contents = pattern.strip_suffix("**").filter(|folder| folder.is_empty() || folder.ends_with('/'));
            let path = contents.unwrap_or(pattern);
            if path.contains(['*', '?', '[', '{']) || copy.str_at("strategy") == Some("Extract") {
                return Err(Fault::Unsupported("a copy of an archive, or of a pattern other than `folder/**`").into());
            }
            let (checkout, base) = self.checkout(&source, path, loaded)?;
            let from = base.join(tree::inside(Path::new(""), path)?);
            let real = checkout.path(&from.to_string_lossy())?;
            let keeps_name = contents.is_none() && (real.is_dir() || to.is_empty() || to.ends_with('/'));
            let mut to = tree::inside(Path::new(""), to)?;
            if keeps_name {
                to.extend(Path::new(path).file_name());
            }
            let excluded = copy.items_at("exclude").filter_map(|pattern| Glob::new(pattern.text()).ok());
            Ok(Mount {
                to,
                excluded: GlobSet::new(excluded.collect::<Vec<_>>()).unwrap_or_default(),
                merges: copy.str_at("strategy") == Some("Merge") && real.is_file(),
                ..Mount::new(checkout, from)
            })
        };
        Ok(Tree(wanted.items_at("copy").map(mount).collect::<Result<_, _>>()?))
    }
}

fn remote_of(object: Node<'_>, source: &Reference) -> Result<Remote, Reason> {
    let first_of = |keys: &[&str], default: &str| {
        let version = keys.iter().find_map(|key| object.at("spec.ref")?.get(key));
        Some(version.map_or(default, Node::text).to_owned())
    };
    match source.kind.as_str() {
        "GitRepository" => Ok(Remote::Git {
            url: url_of(object)?,
            revision: first_of(&["commit", "name", "semver", "tag", "branch"], "master"),
        }),
        "OCIRepository" => {
            Ok(Remote::Oci { url: url_of(object)?, version: first_of(&["digest", "semver", "tag"], "latest") })
        }
        _ => Err(Fault::Unsupported("a source of this kind").into()),
    }
}

pub(super) fn url_of(source: Node<'_>) -> Result<String, Reason> {
    Ok(super::unknown::known(source.str_at("spec.url").ok_or(Fault::Lacks("URL in its source"))?)?.to_owned())
}
