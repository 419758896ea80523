use std::path::PathBuf;
use std::str::FromStr;

use globset::{Glob, GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use crate::manifest::Identity;
use crate::yaml::typed::Parsed;

/// A list of patterns. `*` stops at a `/` and `**` does not; one that names a folder takes all that is in it.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(inline, with = "Vec<String>", description = "")]
pub struct Globs {
    set: GlobSet,
    patterns: Vec<String>,
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.set.is_match(path)
    }

    /// For each pattern, the file or folder that holds all that it can match.
    pub fn roots(&self) -> impl Iterator<Item = PathBuf> {
        let is_fixed = |part: &&str| !part.contains(['*', '?', '[', '{']);
        self.patterns.iter().map(move |pattern| pattern.split('/').take_while(is_fixed).collect())
    }

    /// For each pattern, pieces of text that all its matches hold.
    pub(super) fn fragments(&self) -> impl Iterator<Item = Vec<&str>> {
        self.patterns.iter().map(|pattern| {
            let plain = pattern.split(['[', '{', '\\']).next().filter(|_| pattern != ".").unwrap_or_default();
            // `**/` also matches nothing at all, so a slash beside a wildcard need not be there.
            plain.split(['*', '?']).map(|fragment| fragment.trim_matches('/')).collect()
        })
    }

    /// Whether a pattern matches `Kind/name` or `Kind/namespace/name`.
    pub fn matches_object(&self, id: &Identity) -> bool {
        object_names(id).iter().any(|name| self.matches_exactly(name))
    }

    /// As [`matches`](Self::matches), but a pattern does not also match what lies under it.
    pub fn matches_exactly(&self, name: &str) -> bool {
        // Each pattern is followed in the set by its form for a folder.
        self.set.matches(name).iter().any(|index| index % 2 == 0)
    }
}

pub(super) fn object_names(Identity { kind, namespace, name, .. }: &Identity) -> [String; 2] {
    [format!("{kind}/{name}"), format!("{kind}/{namespace}/{name}")]
}

struct Pattern([Glob; 2]);

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.strip_prefix("./").unwrap_or(text).trim_end_matches('/');
        let glob = |text: &str| GlobBuilder::new(text).literal_separator(true).build();
        Ok(Self([glob(text)?, glob(&if text == "." { "**".to_owned() } else { format!("{text}/**") })?]))
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parsed = Vec::<Parsed<Pattern>>::deserialize(deserializer)?;
        let set = GlobSet::new(parsed.iter().flat_map(|Parsed(Pattern(globs))| globs)).map_err(de::Error::custom)?;
        Ok(Self { set, patterns: parsed.iter().map(|Parsed(Pattern([glob, _]))| glob.glob().to_owned()).collect() })
    }
}
