//! The variables of `postBuild`, and their substitution in what Kustomize has built.

use rustc_hash::FxHashMap;

use super::envsubst::{self, Replacement};
use super::objects::{Reference, is_encrypted};
use super::{Fault, Halt, Scope, unknown};
use crate::limits;
use crate::project::Unit;
use crate::project::derived::DerivedText;
use crate::source::{Sources, Span, Spanned, Str};
use crate::yaml::{self, Depth, Node, Piece};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Debug, Default)]
pub struct Variables {
    /// None for a value that is not known.
    values: FxHashMap<Str, Option<Spanned<String>>>,
    /// Whether a ConfigMap or a Secret that is not in the input may set any other.
    is_open: bool,
}

impl Scope<'_> {
    /// None if Flux substitutes nothing, which leaves even the defaults of expressions as they are written.
    pub(super) fn variables(&self, spec: Node<'_>, sources: &Sources) -> Result<Option<Variables>, Halt> {
        let Some(post_build) = spec.get("postBuild") else { return Ok(None) };
        let mut variables = Variables::default();
        // What the parent could not substitute, in a patch for instance, is not for this one to blank.
        if self.has_unknown_variables {
            variables.values.extend(unknown::variables_in(sources.text(spec.span())).map(|name| (name.into(), None)));
        }
        for item in post_build.items_at("substituteFrom") {
            let reference = Reference::of(item, self.namespace);
            let Some(written) = self.values(&reference)? else {
                variables = Variables { is_open: true, ..Variables::default() };
                continue;
            };
            written.read(|object| {
                for map in ["data", "stringData"].into_iter().filter_map(|key| object.get(key)) {
                    variables.set_all(map, reference.kind == "Secret", self.has_unknown_variables);
                }
                Ok::<_, Halt>(())
            })?;
        }
        if let Some(inline) = post_build.get("substitute") {
            variables.set_all(inline, false, self.has_unknown_variables);
        }
        let is_always = post_build.str_at("substituteStrategy") == Some("Always");
        Ok((is_always || variables.is_open || !variables.values.is_empty()).then_some(variables))
    }
}

impl Variables {
    /// A Secret's values are never read, so that no finding can show one.
    fn set_all(&mut self, map: Node<'_>, is_secret: bool, has_unknown_variables: bool) {
        for entry in map.entries() {
            let text = entry.value.text();
            let is_unknown = is_secret || is_encrypted(text) || (has_unknown_variables && text.contains("${"));
            let value = (!is_unknown).then(|| entry.value.span().with(text.replace('\n', "")));
            self.values.insert(entry.key.text().into(), value);
        }
    }

    fn value_of(&self, name: &str) -> Option<&str> {
        match self.values.get(name) {
            Some(value) => value.as_ref().map(|value| value.as_str()),
            None => (!self.is_open).then_some(""),
        }
    }

    /// The unit's text as it is applied, and whether an unknown variable is left in it.
    pub(super) fn substitute(&self, unit: &Unit, sources: &Sources) -> Result<(DerivedText, bool), Fault> {
        let (file, text) = (unit.file, &sources[unit.file].text);
        let mut result = DerivedText::new(Span::new(file, 0..text.len()));
        let (mut copied, mut has_unknown) = (0, false);
        for piece in yaml::pieces(file, text).into_iter().filter(|&piece| !is_switched_off(piece)) {
            let start = piece.span.start as usize;
            let found = envsubst::replacements(piece.text(), &|name| self.value_of(name)).map_err(|fault| {
                let object = unit.manifest.objects.iter().find(|object| piece.span.contains(object.meta.span));
                match fault {
                    envsubst::Fault::Syntax => {
                        Fault::BadExpression(object.map_or("an object".to_owned(), |it| it.meta.to_string()))
                    }
                    envsubst::Fault::TooLarge => Fault::TooLarge,
                }
            })?;
            for Replacement { range, name, text: value } in found {
                let expression = Span::new(file, start + range.start..start + range.end);
                result.copy(Span::new(file, copied..expression.start as usize), sources);
                copied = expression.end as usize;
                match value {
                    Ok(value) => result.write(&value, self.origin(name, &value, expression, text)),
                    Err(unknown) => {
                        has_unknown = true;
                        result.write(&format!("${{{unknown}}}"), expression);
                    }
                }
            }
            if result.text().len() > text.len() + limits::SUBSTITUTED_BYTES {
                return Err(Fault::TooLarge);
            }
        }
        result.copy(Span::new(file, copied..text.len()), sources);
        Ok((result, has_unknown))
    }

    /// A field that a variable fills is changed where the variable is set. An object or a container stays at its name.
    fn origin(&self, name: &str, value: &str, expression: Span, text: &str) -> Span {
        let (before, after) = (&text[..expression.start as usize], &text[expression.end as usize..]);
        let fills_field = before.ends_with(": ") && !before.ends_with(" name: ") && after.starts_with('\n');
        match self.values.get(name) {
            Some(Some(set)) if fills_field && set.value == value => set.span,
            _ => expression,
        }
    }
}

fn is_switched_off(piece: Piece<'_>) -> bool {
    let says_so = |root: Node<'_>| {
        let maps = ["metadata.labels", "metadata.annotations"].into_iter().filter_map(|key| root.at(key));
        maps.filter_map(|map| map.get(SWITCH)).any(|value| value.text() == "disabled")
    };
    piece.text().contains(SWITCH) && matches!(piece.parse(Depth::Whole), Ok(Some(document)) if says_so(document.root()))
}
