//! Finds the line of a template that produced a field, and the key of the values behind it.
//!
//! Helm keeps no record of either. So the template is evaluated again, as far as that can be done without Helm, and
//! the result is matched against Helm's output. A line or a key is named only if all candidates agree on it.

mod embedded;
mod evaluate;
mod functions;
mod outline;
mod search;
mod syntax;
mod value;
mod values_files;

use rustc_hash::FxHashMap;

use self::embedded::Embedded;
use self::outline::TemplateOutline;
use self::search::{Match, Search};
use self::syntax::GoTemplate;
use self::value::Chunk;
use self::values_files::ValuesFiles;
use super::field_path::FieldPath;
use super::{Location, ParsedFiles, Trace};
use crate::project::render::Templates;
use crate::source::{FileId, Provenance, Sources, Span};
use crate::yaml::KeyPath;

/// The key of a chart's values that sets a field of a rendered object.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ValuesKey {
    /// The end of the field's path, such as `resources`.
    pub field: String,
    pub key: KeyPath,
    /// Where a values file has the key, and what to say there.
    pub line: Option<(Span, &'static str)>,
    /// Whether that line has the very value, instead of leaving something out.
    pub is_scalar: bool,
}

/// Templates are parsed and evaluated at most once, and only if a finding leads to them.
#[derive(Default)]
pub(super) struct HelmTracer<'a> {
    templates: FxHashMap<FileId, Option<GoTemplate<'a>>>,
    /// By Helm's output, the template's name, and whether the values were used.
    outlines: FxHashMap<(FileId, &'a str, bool), Option<TemplateOutline>>,
}

impl<'a> HelmTracer<'a> {
    pub fn trace(
        &mut self,
        span: Span,
        path: Option<&FieldPath<'_>>,
        origin: &'a Templates,
        files: &ParsedFiles<'a>,
    ) -> Trace {
        let section = origin.section_at(span.start);
        // The user cannot edit a template in an archive, so the dependency that brings it stands in for it.
        let stand_in = || {
            let whole = origin.chart.map_or(Location::Exact(span), Location::File);
            let location = section.and_then(|section| section.dependency).map_or(whole, Location::Exact);
            Trace::new(location, section.map(|section| (location, format!("from the template {}", section.name))))
        };
        let Some((section, file)) = section.and_then(|section| Some((section, section.template?))) else {
            return stand_in();
        };
        let (is_piped, roots) = (origin.chart.is_none(), ValuesFiles::roots(section, files));
        let string = path.map(|path| path.end().value).filter(|it| it.span() != span && it.span().contains(span));
        let embedded = string.and_then(|string| Embedded::of(string, files.sources));
        let inner = path
            .zip(embedded.as_ref())
            .and_then(|(path, embedded)| Some(path.join(FieldPath::to(embedded.root(), embedded.in_string(span)?))));
        let mut search = |are_known| {
            let values = ValuesFiles { template_name: &section.name, roots: &roots, are_known };
            let outline = self.outlines.entry((span.file, &section.name, are_known)).or_insert_with(|| {
                let output = evaluate(&mut self.templates, file, &origin.helpers, files.sources, values)?;
                Some(TemplateOutline::of(&output, values))
            });
            let outline = outline.as_ref()?;
            inner.iter().chain(path).find_map(|path| Search { outline, values, path, sources: files.sources }.run())
        };
        // A chart may rewrite its own values. Its lines can then still be found by trying every branch.
        let found = if is_piped { search(false) } else { search(true).or_else(|| search(false)) };
        let Match { template, helper, mut keys } = found.unwrap_or_default();
        let is_packed = |file: FileId| {
            let text = &files.sources[file];
            !is_piped && text.provenance == Provenance::Rendered && text.source_map.is_none()
        };
        for key in &mut keys {
            key.line.take_if(|(line, _)| is_packed(line.file));
        }
        if is_packed(file) {
            return Trace { values_keys: keys, ..stand_in() };
        }
        let supplier = if is_piped {
            Some((span, "as it was rendered"))
        } else {
            let helper = helper.filter(|span| !is_packed(span.file));
            keys.iter().find_map(|key| key.line).or(helper.map(|span| (span, "this helper writes it")))
        };
        Trace {
            inside: Vec::new(),
            location: template.map_or(Location::File(file), Location::Exact),
            supplier: supplier.map(|(span, message)| (Location::Exact(span), message.to_owned())),
            values_keys: keys,
        }
    }
}

fn evaluate<'a>(
    parsed: &mut FxHashMap<FileId, Option<GoTemplate<'a>>>,
    file: FileId,
    helpers: &[FileId],
    sources: &'a Sources,
    values: ValuesFiles<'_>,
) -> Option<Vec<Chunk>> {
    let files = || helpers.iter().copied().chain([file]);
    for file in files() {
        parsed.entry(file).or_insert_with(|| GoTemplate::parse(file, &sources[file].text));
    }
    let templates: Vec<_> = files().filter_map(|file| parsed[&file].as_ref()).collect();
    evaluate::run(file, &parsed[&file].as_ref()?.body, &templates, sources, values)
}

/// Parses any text as a template, and evaluates it with unknown values.
#[cfg(any(test, fuzzing))]
pub fn fuzz(file: FileId, sources: &Sources) {
    let values = ValuesFiles { template_name: "chart/templates/a.yaml", roots: &[], are_known: false };
    if let Some(output) = evaluate(&mut FxHashMap::default(), file, &[], sources, values) {
        TemplateOutline::of(&output, values);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::source::SourceFile;

    /// Patterns for the text of a template, and for what its actions hold.
    const TEXT: &str = r#"\{ |\}|\[|\]|,|a: |- |:|\n|\r\n| |#|é|\u{a0}|"|'|---"#;
    const EXPRESSION: &str =
        r#"(\.Values\.a|\.|\$|"é: \\n "|\(list 1 2\))( \| (nindent 2|indent 0|trim|quote|not|toYaml))*"#;

    fn outline(text: &str, are_known: bool) -> Option<TemplateOutline> {
        let mut sources = Sources::default();
        let file = sources.add(SourceFile::new("t".into(), "t".to_owned(), text.into(), Provenance::Rendered));
        let values = ValuesFiles { template_name: "chart/t", roots: &[], are_known };
        let output = evaluate(&mut FxHashMap::default(), file, &[], &sources, values)?;
        Some(TemplateOutline::of(&output, values))
    }

    fn template() -> impl Strategy<Value = String> {
        let regex = |pattern: String| proptest::string::string_regex(&pattern).unwrap();
        let flat = regex(format!(r"({TEXT}| \{{\{{-? {EXPRESSION} -?\}}\}}){{0,8}}"));
        flat.prop_recursive(3, 12, 3, move |inner| {
            (regex(format!("(if|with|range) {EXPRESSION}")), [inner.clone(), inner.clone(), inner]).prop_map(
                |(head, [before, body, otherwise])| {
                    format!("{before} {{{{ {head} }}}}{body} {{{{- else }}}}{otherwise} {{{{ end }}}}")
                },
            )
        })
    }

    proptest! {
        #[test]
        fn any_template_has_an_outline(text in template(), are_known: bool) {
            prop_assert!(outline(&text, are_known).is_some());
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let nested = |depth| format!("{{{{ {}1{} }}}}", "(".repeat(depth), ")".repeat(depth));
        assert!(outline(&nested(50), true).is_some() && outline(&nested(100_000), true).is_none());
        let chain = format!("{{{{ $x := 1 }}}}{}", "{{ $x = list $x }}".repeat(100_000));
        assert!(outline(&chain, true).is_none());
    }
}
