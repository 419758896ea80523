//! Runs the generators of an ApplicationSet. Each gives a mapping of parameters for each Application.

use super::git;
use super::template::{self, Templates};
use crate::limits;
use crate::project::Reason;
use crate::project::argo::Unfollowed;
use crate::project::argo::value::Value;
use crate::project::remote::Remotes;
use crate::source::Sources;

pub(super) struct Generators<'a> {
    pub templates: Templates,
    pub remotes: &'a Remotes,
    pub sources: &'a mut Sources,
}

impl Generators<'_> {
    /// The second generator of a matrix may use `outer`, the parameters of the first.
    pub fn run(&mut self, generator: &Value, outer: Option<&Value>) -> Result<Vec<Value>, Reason> {
        let mut all = Vec::new();
        for (kind, settings) in generator.entries() {
            all.extend(match kind.as_str() {
                "list" => self.list(settings, outer)?,
                "git" => self.git(settings, outer)?,
                "matrix" => self.matrix(settings, outer)?,
                "selector" => continue,
                other => return Err(Unfollowed::Generator(other.to_owned()).into()),
            });
        }
        if let Some(selector) = generator.get("selector") {
            let selector = self.filled(selector, outer)?;
            all.retain(|parameters| selects(&selector, parameters));
        }
        Ok(all)
    }

    fn filled(&mut self, settings: &Value, outer: Option<&Value>) -> Result<Value, Reason> {
        outer.map_or_else(|| Ok(settings.clone()), |outer| self.templates.fill(settings, outer))
    }

    fn list(&mut self, settings: &Value, outer: Option<&Value>) -> Result<Vec<Value>, Reason> {
        if settings.text_at("elementsYaml").is_some() {
            return Err(Unfollowed::NotPlain("elementsYaml".to_owned()).into());
        }
        settings.items_at("elements").iter().map(|element| self.filled(element, outer)).collect()
    }

    fn git(&mut self, settings: &Value, outer: Option<&Value>) -> Result<Vec<Value>, Reason> {
        // `values` may use the parameters that are yet to be found.
        let mut search = settings.clone();
        ["values", "template"].into_iter().for_each(|key| search.insert(key, Value::null(settings.span)));
        let search = self.filled(&search, outer)?;
        let mut all = git::parameters(&search, &mut self.templates, self.remotes, self.sources)?;
        // In a matrix, one of many searches may well find nothing.
        if all.is_empty() && outer.is_none() {
            return Err(Unfollowed::NoMatch.into());
        }
        if let Some(values) = settings.get("values") {
            for parameters in &mut all {
                let values = self.templates.fill(values, &combined(outer, parameters))?;
                parameters.insert("values", values);
            }
        }
        Ok(all)
    }

    fn matrix(&mut self, settings: &Value, outer: Option<&Value>) -> Result<Vec<Value>, Reason> {
        let [first, second] = settings.items_at("generators") else { return Err(Unfollowed::NotTwoGenerators.into()) };
        let mut all = Vec::new();
        for left in self.run(first, outer)? {
            for right in self.run(second, Some(&combined(outer, &left)))? {
                self.templates.spend(left.size() + right.size())?;
                all.push(combined(Some(&left), &right));
            }
            if all.len() > limits::GENERATED_APPLICATIONS {
                return Err(Unfollowed::TooLarge.into());
            }
        }
        Ok(all)
    }
}

/// The parameters of the earlier generator win.
fn combined(earlier: Option<&Value>, later: &Value) -> Value {
    let mut combined = later.clone();
    if let Some(earlier) = earlier {
        combined.merge(earlier);
    }
    combined
}

/// A label selector, which takes the parameters for labels.
fn selects(selector: &Value, parameters: &Value) -> bool {
    let label = |key: &str| template::flat(parameters, key).and_then(Value::text);
    let holds = |requirement: &Value| {
        let found = requirement.text_at("key").and_then(label);
        let is_listed = found.is_some() && requirement.items_at("values").iter().any(|value| value.text() == found);
        match requirement.text_at("operator") {
            Some("In") => is_listed,
            Some("NotIn") => !is_listed,
            Some("Exists") => found.is_some(),
            _ => found.is_none(),
        }
    };
    let mut labels = selector.get("matchLabels").into_iter().flat_map(Value::entries);
    labels.all(|(key, value)| label(key) == value.text()) && selector.items_at("matchExpressions").iter().all(holds)
}
