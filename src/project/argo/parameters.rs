//! Helm's `--set`, which Argo CD's `parameters` become, as a last layer of values.

use super::value::{Data, Value};
use crate::project::helm_set;
use crate::source::Span;
use crate::yaml::Step;

/// The longest list that a parameter may make, and the most keys and indices in its name.
const MAX_INDEX: usize = 1_000;
const MAX_STEPS: usize = 31;

/// The way to the value that a name such as `a.b[0].c\.d` sets. None if it is malformed.
pub(super) fn steps(name: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    for part in split(name, '.') {
        let mut pieces = split(part, '[').into_iter();
        steps.push(Step::Key(unescape(pieces.next().filter(|key| !key.is_empty())?).into()));
        for index in pieces {
            steps.push(index.strip_suffix(']')?.parse().ok().filter(|&index: &usize| index <= MAX_INDEX)?.into());
        }
    }
    (steps.len() <= MAX_STEPS).then_some(steps)
}

/// What Helm makes of the text after the `=`.
pub(super) fn value(text: &str, is_string: bool, span: Span) -> Value {
    let scalar = |text: &str| match helm_set::literal(text) {
        Some(word) if !is_string => Value { data: if word == "null" { Data::Null } else { Data::Literal(word) }, span },
        _ => Value::string(&unescape(text), span),
    };
    match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(items) => Value { data: Data::List(split(items, ',').into_iter().map(scalar).collect()), span },
        None => scalar(text),
    }
}

/// Puts `value` into `layer`. An index changes one item of the list that the earlier layers give, but a layer
/// replaces a list whole, so the list is copied from `below`.
pub(super) fn set(layer: &mut Value, below: Option<&Value>, steps: &[Step], value: Value) {
    let span = value.span;
    match (steps, &mut layer.data) {
        ([], _) => *layer = value,
        ([Step::Key(key), rest @ ..], _) => {
            let below = below.and_then(|below| below.get(key));
            layer.update(span.with(key.clone()), |entry| set(entry, below, rest, value));
        }
        ([Step::Item { index, .. }, rest @ ..], Data::List(items)) => {
            items.resize(items.len().max(index + 1), Value::null(span));
            set(&mut items[*index], None, rest, value);
        }
        ([Step::Item { .. }, ..], data) => {
            *data = Data::List(below.map(|below| below.items().to_vec()).unwrap_or_default());
            set(layer, None, steps, value);
        }
    }
}

/// Splits at each `separator` that no backslash protects.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut is_escaped = false;
    let is_separator = |letter| {
        let was_escaped = is_escaped;
        is_escaped = letter == '\\' && !was_escaped;
        letter == separator && !was_escaped
    };
    text.split(is_separator).collect()
}

fn unescape(text: &str) -> String {
    text.split("\\\\").map(|part| part.replace('\\', "")).collect::<Vec<_>>().join("\\")
}

#[cfg(test)]
mod tests {
    use super::super::value::parse;
    use super::*;

    fn layer(below: &str, parameters: &[(&str, &str)]) -> String {
        let (below, mut layer) = (parse(below), Value::null(Span::default()));
        for (name, text) in parameters {
            set(&mut layer, Some(&below), &steps(name).unwrap(), value(text, false, Span::default()));
        }
        layer.to_text().text().replace(['\n', ' '], "")
    }

    #[test]
    fn values_take_the_types_that_helm_gives_them() {
        let parameters = [("a", "5"), ("b", "05"), ("c", "0.5"), ("d", "True"), ("e", "null"), ("f", r"{1,x\,y}")];
        assert_eq!(layer("{}", &parameters), r#"{"a":5,"b":"05","c":"0.5","d":true,"e":null,"f":[1,"x,y"]}"#);
    }

    #[test]
    fn a_backslash_keeps_a_dot_in_a_key() {
        assert_eq!(layer("{}", &[(r"pool.k8s\.io/os", "linux")]), r#"{"pool":{"k8s.io/os":"linux"}}"#);
    }

    #[test]
    fn an_index_keeps_the_rest_of_the_list() {
        assert_eq!(layer("a: [{b: 1, c: 2}, 3]", &[("a[0].c", "4")]), r#"{"a":[{"b":1,"c":4},3]}"#);
    }

    #[test]
    fn malformed_names_are_refused() {
        assert!(["", "a..b", "a[", "a[-1]", "a[99999999]", "[0]"].into_iter().all(|name| steps(name).is_none()));
    }
}
