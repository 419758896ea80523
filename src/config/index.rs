//! Finds the entries of a long list in the config that may match something, without trying each of them.

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::{Globs, Settings};

/// What one key of an entry demands: for each of its patterns, the fragments that a text must hold to match it.
type Condition<'a> = Vec<Vec<&'a str>>;

/// Each entry is filed under the fragments that the fewest others have.
#[derive(Debug)]
pub(super) struct Index {
    fragments: Option<AhoCorasick>,
    /// By fragment.
    entries: Vec<Vec<usize>>,
    /// The entries that demand no fragment.
    unfiled: Vec<usize>,
}

impl Index {
    pub fn of_overrides(settings: &Settings) -> Self {
        Self::of(settings.overrides.iter().map(|it| {
            let globs = [&it.files, &it.objects].into_iter().flatten().map(any_pattern);
            globs.chain(it.clusters.as_deref().map(any_name)).collect()
        }))
    }

    pub fn of_policies(settings: &Settings) -> Self {
        Self::of(settings.policies.iter().map(|policy| &policy.matches).map(|it| {
            let globs = [&it.files, &it.objects, &it.namespaces].into_iter().flatten().map(any_pattern);
            let labels = it.labels.values().map(|value| any_name(std::slice::from_ref(value)));
            globs.chain(it.clusters.as_deref().map(any_name)).chain(labels).collect()
        }))
    }

    pub fn of_clusters(settings: &Settings) -> Self {
        Self::of(settings.clusters.iter().map(|cluster| vec![any_pattern(&cluster.files)]))
    }

    /// An entry matches only if it meets all its conditions, so any one of them will do to file it.
    fn of<'a>(entries: impl Iterator<Item = Vec<Condition<'a>>>) -> Self {
        let entries: Vec<_> = entries.collect();
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        entries.iter().flatten().flatten().flatten().for_each(|fragment| *uses.entry(fragment).or_default() += 1);
        let rarest =
            |pattern: &Vec<&'a str>| pattern.iter().copied().filter(|it| !it.is_empty()).min_by_key(|it| uses[it]);
        let (mut filed, mut unfiled) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (entry, conditions) in entries.iter().enumerate() {
            let choices =
                conditions.iter().filter_map(|patterns| patterns.iter().map(rarest).collect::<Option<Vec<_>>>());
            match choices.min_by_key(|fragments| fragments.iter().map(|it| uses[it]).sum::<usize>()) {
                Some(fragments) => fragments.into_iter().for_each(|it| filed.entry(it).or_default().push(entry)),
                None => unfiled.push(entry),
            }
        }
        match AhoCorasick::new(filed.keys()) {
            Ok(fragments) => Self { fragments: Some(fragments), entries: filed.into_values().collect(), unfiled },
            Err(_) => Self { fragments: None, entries: Vec::new(), unfiled: (0..entries.len()).collect() },
        }
    }

    /// In order, the entries that could match something which is known by these texts.
    pub fn candidates<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<usize> {
        let mut found = self.unfiled.clone();
        if let Some(fragments) = &self.fragments {
            for fragment in texts.into_iter().flat_map(|text| fragments.find_overlapping_iter(text)) {
                found.extend(&self.entries[fragment.pattern()]);
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn any_name(names: &[String]) -> Condition<'_> {
    names.iter().map(|name| vec![name.as_str()]).collect()
}

fn any_pattern(globs: &Globs) -> Condition<'_> {
    globs.fragments().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn globs(pattern: &str) -> Option<Globs> {
        serde_json::from_value(json!([pattern])).ok()
    }

    #[test]
    fn of_many_entries_only_the_likely_ones_are_tried() {
        let all: Vec<_> = (0..500).map(|n| globs(&format!("teams/**/app-{n}-*.yaml")).unwrap()).collect();
        let index = Index::of(all.iter().map(|globs| vec![any_pattern(globs)]));
        assert_eq!(index.candidates(["teams/a/app-77-web.yaml"]), [77]);
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(2000))]
        #[test]
        fn an_entry_that_matches_is_a_candidate(
            pattern in r"(a|b|/|\.|\*|\*\*|\?|\[ab\]|\{a,b/a\}|\\\*){0,4}",
            texts in proptest::collection::vec("[ab/*.]{0,4}", 50),
        ) {
            let Some(globs) = globs(&pattern) else { return Ok(()) };
            let index = Index::of([vec![any_pattern(&globs)]].into_iter());
            for text in texts.iter().filter(|text| globs.matches(text)) {
                assert_eq!(index.candidates([text.as_str()]), [0], "{text}");
            }
        }
    }
}
