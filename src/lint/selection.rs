//! Which rules run, and at which level each finding is reported.

use clap::ValueEnum;

use super::{Category, Rule, all_rules, find_rule};
use crate::config::{Config, Globs, Level, Override, RuleSetting, Scope};
use crate::source::{InputError, Sources};
use crate::words;

/// What the command line asks for. Each entry is a rule id or a category.
#[derive(Debug, Default)]
pub struct Selection {
    pub select: Vec<String>,
    pub ignore: Vec<String>,
    pub shows_advice: bool,
    /// Whether comments and annotations silence nothing.
    pub forbids_inline_suppressions: bool,
}

impl Selection {
    /// Checks every rule id of the command line and of the config.
    pub fn validate(&self, config: &Config, sources: &Sources) -> Result<(), InputError> {
        let categories: Vec<_> = Category::value_variants().iter().map(Category::to_string).collect();
        for name in self.select.iter().chain(&self.ignore).filter(|name| !categories.contains(name)) {
            find_rule(name)
                .map_err(|error| error.maybe_help(words::did_you_mean(name, categories.iter().map(String::as_str))))?;
        }
        let overrides = config.settings.overrides.iter().enumerate();
        let tables =
            overrides.map(|(index, entry)| (vec!["overrides".into(), index.into(), "rules".into()], &entry.rules));
        for (path, rules) in [(vec!["rules".into()], &config.settings.rules)].into_iter().chain(tables) {
            for id in rules.keys() {
                find_rule(id).map_err(|error| InputError { span: config.span_of_key(sources, &path, id), ..error })?;
            }
        }
        Ok(())
    }

    fn names(&self, rule: &Rule) -> bool {
        self.select.iter().any(|name| name == rule.id)
    }

    fn shows(&self, rule: &Rule, level: Level) -> bool {
        level > Level::Advice || self.shows_advice || self.names(rule)
    }

    /// The rules that could report something.
    pub fn rules(&self, config: &Config) -> Vec<&'static Rule> {
        let runs = |rule: &&Rule| {
            let category = rule.category.to_string();
            let is_among = |names: &[String]| names.iter().any(|name| name == rule.id || *name == category);
            let is_ignored =
                self.ignore.iter().any(|name| name == rule.id) || (is_among(&self.ignore) && !self.names(rule));
            let overrides = config.settings.overrides.iter().filter_map(|entry| entry.rules.get(rule.id)?.level());
            let own = if rule.may_warn { Level::Warning } else { rule.level };
            let mut levels = overrides.chain(self.general_setting(rule, config).map_or(Some(own), RuleSetting::level));
            (self.select.is_empty() || is_among(&self.select))
                && !is_ignored
                && levels.any(|level| self.shows(rule, level))
        };
        all_rules().filter(runs).collect()
    }

    /// Naming a rule on the command line turns it on, whatever the config says.
    fn general_setting(&self, rule: &Rule, config: &Config) -> Option<RuleSetting> {
        config.settings.rules.get(rule.id).copied().filter(|&setting| setting != RuleSetting::Off || !self.names(rule))
    }

    /// The level of one finding, which the rule gave the level `own`. None if it is not reported.
    pub(super) fn level(&self, rule: &Rule, own: Level, config: &Config, scope: &Scope<'_>) -> Option<Level> {
        let applies = |entry: &&Override| entry.rules.contains_key(rule.id) && covers(entry, scope);
        let overridden = config.overrides_near(scope).rfind(applies).map(|entry| entry.rules[rule.id]);
        let level = match overridden.or(self.general_setting(rule, config)) {
            Some(RuleSetting::Off) => None,
            // What a rule has lowered to advice is an exemption, which raising the rule does not undo.
            Some(setting) if own > Level::Advice || rule.level == Level::Advice => setting.level(),
            _ => Some(own),
        };
        level.filter(|&level| self.shows(rule, level))
    }
}

fn covers(entry: &Override, Scope { files, cluster, object }: &Scope<'_>) -> bool {
    let names_it = |globs: &Globs| object.is_some_and(|id| globs.matches_object(id));
    entry.files.as_ref().is_none_or(|globs| files.iter().any(|file| globs.matches(file)))
        && entry.clusters.as_ref().is_none_or(|names| names.iter().any(|name| Some(name.as_str()) == *cluster))
        && entry.objects.as_ref().is_none_or(names_it)
}
