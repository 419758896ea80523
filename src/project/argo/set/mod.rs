//! Makes the Applications of an ApplicationSet.

mod generators;
mod git;
mod template;

use self::generators::Generators;
use self::template::{Style, Templates};
use super::value::{Data, Value};
use super::{Application, Unfollowed};
use crate::limits;
use crate::project::Reason;
use crate::project::remote::Remotes;
use crate::source::Sources;

/// What of an Application's `spec` decides its manifests. A template may do as it likes with the rest.
const RELEVANT: [&str; 5] = ["project", "source", "sources", "sourceHydrator", "destination"];

/// Each Application, or the reason why some are missing.
pub(super) fn generate(spec: &Value, remotes: &Remotes, sources: &mut Sources) -> Vec<Result<Application, Reason>> {
    if spec.text_at("templatePatch").is_some() {
        return vec![Err(Unfollowed::NotPlain("templatePatch".to_owned()).into())];
    }
    let style = if spec.is_true("goTemplate") { Style::Go } else { Style::Flat };
    let mut generators = Generators { templates: Templates::new(style), remotes, sources };
    let mut applications = Vec::new();
    for generator in spec.items_at("generators") {
        let mut template = spec.get("template").cloned().unwrap_or(Value::map(spec.span));
        for own in generator.entries().iter().filter_map(|(_, settings)| settings.get("template")) {
            template.merge(&without_blanks(own));
        }
        // Each generator has a copy of the template, even one that gives no parameters.
        match generators.templates.spend(template.size()).and_then(|()| generators.run(generator, None)) {
            Ok(all) => applications.extend(all.iter().map(|it| fill(&template, it, &mut generators.templates))),
            Err(reason) => applications.push(Err(reason)),
        }
        if applications.len() > limits::GENERATED_APPLICATIONS || generators.templates.is_spent() {
            return vec![Err(Unfollowed::TooLarge.into())];
        }
    }
    applications
}

fn fill(template: &Value, parameters: &Value, templates: &mut Templates) -> Result<Application, Reason> {
    let name = template.at("metadata.name").map(|name| templates.fill(name, parameters)).transpose()?;
    let mut spec = Value::map(template.span);
    for key in RELEVANT {
        if let Some(value) = template.get("spec").and_then(|spec| spec.get(key)) {
            spec.insert(key, templates.fill(value, parameters)?);
        }
    }
    Ok(Application { name: name.as_ref().and_then(Value::text).unwrap_or_default().to_owned(), spec })
}

/// A generator's template must have the required fields, and those that it leaves empty override nothing.
fn without_blanks(template: &Value) -> Value {
    let mut kept = template.clone();
    if let Data::Map(entries) = &mut kept.data {
        entries.retain(|(_, value)| value.text() != Some(""));
        entries.iter_mut().for_each(|(_, value)| *value = without_blanks(value));
    }
    kept
}

/// Whatever the ApplicationSet in `file` generates can be written as YAML, and each source leads back to a text.
#[cfg(any(test, fuzzing))]
pub fn fuzz(file: crate::source::FileId, remotes: &Remotes, sources: &mut Sources) {
    let Some(set) = Value::of_file(file, sources) else { return };
    for application in generate(set.get("spec").unwrap_or(&set), remotes, sources).into_iter().flatten() {
        let text = application.spec.to_text();
        for (start, _) in text.text().match_indices('"') {
            let origin = text.origin_of(crate::source::Span::new(file, start..start + 1));
            assert!(sources[origin.file].text.get(origin.range()).is_some(), "{origin:?} is not in the text");
        }
    }
}
