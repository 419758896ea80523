//! The `${NAME}` expressions of `postBuild`, as fluxcd/pkg/envsubst reads them. That is not quite as a shell does.

use std::ops::Range;

use globset::Glob;

use crate::limits;

/// A part of the text that substitution changes.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Replacement<'a> {
    pub range: Range<usize>,
    /// The variable of the expression. Empty for the escape `$$`.
    pub name: &'a str,
    /// `Err` names a variable that the result depends on, and whose value is not known.
    pub text: Result<String, &'a str>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Fault {
    /// Flux refuses an expression.
    Syntax,
    TooLarge,
}

/// In the order in which they are tried.
const OPERATORS: [&str; 18] =
    [":=", ":-", ":?", ":+", "=", ":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%", "%"];
/// Matching a pattern takes quadratic time.
const TRIMMED_BYTES: usize = 4096;

/// `value_of` gives the empty string for a variable that is not set, and None for one that is not known.
pub(super) fn replacements<'a, 'v>(
    text: &'a str,
    value_of: &dyn Fn(&str) -> Option<&'v str>,
) -> Result<Vec<Replacement<'a>>, Fault> {
    let mut parser = Parser { text, at: 0, value_of, budget: limits::SUBSTITUTED_BYTES };
    let mut found = Vec::new();
    while let Some(distance) = parser.rest().find('$') {
        let start = parser.at + distance;
        parser.at = start;
        if parser.eat("$$") {
            found.push(Replacement { range: start..parser.at, name: "", text: Ok("$".to_owned()) });
        } else if parser.eat("${") {
            let (name, text) = parser.expression(limits::NESTING)?;
            found.push(Replacement { range: start..parser.at, name, text });
        } else {
            parser.at += 1;
        }
    }
    Ok(found)
}

type Value<'a> = Result<String, &'a str>;

struct Parser<'a, 'f, 'v> {
    text: &'a str,
    at: usize,
    value_of: &'f dyn Fn(&str) -> Option<&'v str>,
    /// How many more bytes the expressions may yield.
    budget: usize,
}

impl<'a> Parser<'a, '_, '_> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        if is_next {
            self.at += token.len();
        }
        is_next
    }

    /// Reads from after `${` to after `}`.
    fn expression(&mut self, depth: usize) -> Result<(&'a str, Value<'a>), Fault> {
        let depth = depth.checked_sub(1).ok_or(Fault::TooLarge)?;
        let is_length = self.eat("#");
        let name = self.rest().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
        require(!name.is_empty())?;
        self.at += name.len();
        let operator = if is_length { "" } else { OPERATORS.into_iter().find(|it| self.eat(it)).unwrap_or_default() };
        let arguments = self.arguments(operator, depth)?;
        require(self.eat("}"))?;

        let Some(value) = (self.value_of)(name) else { return Ok((name, Err(name))) };
        let result = match arguments.into_iter().collect::<Result<Vec<_>, _>>() {
            _ if is_length => value.len().to_string(),
            _ if is_default(operator) && !value.is_empty() => value.to_owned(),
            Ok(arguments) => apply(operator, value, &arguments).ok_or(Fault::TooLarge)?,
            Err(unknown) => return Ok((name, Err(unknown))),
        };
        self.budget = self.budget.checked_sub(result.len()).ok_or(Fault::TooLarge)?;
        Ok((name, Ok(result)))
    }

    fn arguments(&mut self, operator: &str, depth: usize) -> Result<Vec<Value<'a>>, Fault> {
        let mut arguments = Vec::new();
        if is_default(operator) {
            while !self.rest().starts_with('}') {
                arguments.push(self.argument(&['}'], false, depth)?);
            }
        } else if operator == ":" {
            arguments.push(self.argument(&[':', '}'], false, depth)?);
            if self.eat(":") {
                arguments.push(self.argument(&['}'], false, depth)?);
            }
        } else if operator.starts_with('/') {
            arguments.push(self.argument(&['/'], true, depth)?);
            require(self.rest().starts_with('/'))?;
            while self.eat("/") {}
            if !self.rest().starts_with('}') {
                arguments.push(self.argument(&['}'], true, depth)?);
            }
        } else if operator.starts_with(['#', '%']) {
            arguments.push(self.argument(&['}'], false, depth)?);
        }
        Ok(arguments)
    }

    /// One expression, or else the text up to the next one or to one of `ends`.
    fn argument(&mut self, ends: &[char], has_escapes: bool, depth: usize) -> Result<Value<'a>, Fault> {
        if self.eat("${") {
            return Ok(self.expression(depth)?.1);
        }
        let mut text = String::new();
        while !self.rest().starts_with("${") && !self.rest().starts_with(ends) {
            if has_escapes && ["$$", "\\/", "\\\\"].iter().any(|escape| self.rest().starts_with(escape)) {
                self.at += 1;
            }
            let Some(next) = self.rest().chars().next() else { break };
            text.push(next);
            self.at += next.len_utf8();
        }
        require(!text.is_empty())?;
        Ok(Ok(text))
    }
}

fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Syntax) }
}

/// Flux takes `:?` and `:+` to give a default too.
fn is_default(operator: &str) -> bool {
    matches!(operator, "=" | ":=" | ":-" | ":?" | ":+")
}

/// None if the result is too large to work out.
fn apply(operator: &str, value: &str, arguments: &[String]) -> Option<String> {
    let [first, second] = [0, 1].map(|index| arguments.get(index).map_or("", String::as_str));
    let (head, tail) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    Some(match operator {
        _ if is_default(operator) => arguments.concat(),
        "," => head.to_lowercase() + tail,
        "^" => head.to_uppercase() + tail,
        ",," => value.to_lowercase(),
        "^^" => value.to_uppercase(),
        ":" => substring(value, first, arguments.get(1)).unwrap_or(value).to_owned(),
        "/" => value.replacen(first, second, 1),
        "//" if value.matches(first).count().saturating_mul(second.len()) > limits::SUBSTITUTED_BYTES => return None,
        "//" => value.replace(first, second),
        "/#" if arguments.len() == 2 && value.starts_with(first) => value.replacen(first, second, 1),
        "/%" if arguments.len() == 2 && value.ends_with(first) => [value.strip_suffix(first)?, second].concat(),
        "#" | "##" | "%" | "%%" if value.len() > TRIMMED_BYTES || first.len() > limits::PATTERN_BYTES => return None,
        "#" | "##" | "%" | "%%" => trim(operator, value, first).unwrap_or(value).to_owned(),
        _ => value.to_owned(),
    })
}

fn substring<'a>(value: &'a str, offset: &str, length: Option<&String>) -> Option<&'a str> {
    let offset: isize = offset.parse().ok()?;
    let start = usize::try_from(offset).unwrap_or_else(|_| value.len().saturating_add_signed(offset));
    let end = length.map_or(Some(value.len()), |length| Some(start.saturating_add(length.parse().ok()?)))?;
    value.get(start.min(value.len())..end.min(value.len()))
}

/// The value without the shortest or longest prefix or suffix that matches. None if none does.
fn trim<'a>(operator: &str, value: &'a str, pattern: &str) -> Option<&'a str> {
    let pattern = Glob::new(pattern).ok()?.compile_matcher();
    let cuts = value.char_indices().map(|(at, _)| at).chain([value.len()]).map(|at| value.split_at(at));
    let parts = cuts.map(|(before, after)| if operator.starts_with('#') { (before, after) } else { (after, before) });
    let rests = parts.filter(|(cut, _)| !cut.is_empty() && pattern.is_match(cut)).map(|(_, rest)| rest);
    if operator.len() == 1 { rests.max_by_key(|rest| rest.len()) } else { rests.min_by_key(|rest| rest.len()) }
}

/// The replacements of any text lie in order, each starts at a `$`, and together they stay within the limit.
#[cfg(any(test, fuzzing))]
pub fn fuzz(text: &str) {
    let long = "aé/".repeat(1000);
    let value_of = |name: &str| match name {
        "SECRET" => None,
        "UNSET" => Some(""),
        "LONG" => Some(long.as_str()),
        _ => Some("Éa.b/c-1ß"),
    };
    let Ok(found) = replacements(text, &value_of) else { return };
    assert!(found.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
    assert!(found.iter().all(|it| text[it.range.clone()].starts_with('$')));
    let added: usize = found.iter().filter_map(|it| it.text.as_ref().ok()).map(String::len).sum();
    assert!(added <= limits::SUBSTITUTED_BYTES + text.len());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(text: &str) -> Result<Vec<Value<'_>>, Fault> {
        let value_of = |name: &str| match name {
            "SECRET" => None,
            "SET" => Some("aaaaaaaaaaaaaaaa"),
            _ => Some(""),
        };
        Ok(replacements(text, &value_of)?.into_iter().map(|it| it.text).collect())
    }

    #[test]
    fn a_result_is_unknown_only_if_it_depends_on_what_is() {
        let expected = vec![Err("SECRET"), Err("SECRET"), Ok("a".repeat(16))];
        assert_eq!(results("${SECRET:=1} ${UNSET:=${SECRET}} ${SET:=${SECRET}}"), Ok(expected));
    }

    #[test]
    fn what_flux_refuses_is_refused() {
        for broken in ["a ${", "a ${}", "a ${A", "a ${A:=b", "a ${A/b}", "a ${A[0]}", "a ${A-b}"] {
            assert_eq!(results(broken), Err(Fault::Syntax), "{broken}");
        }
    }

    #[test]
    fn expansion_is_bounded() {
        let nested = |open: &str, depth| open.repeat(depth) + "a" + &"}".repeat(depth);
        assert_eq!(results(&nested("${SET//a/", 10)), Err(Fault::TooLarge));
        assert_eq!(results(&nested("${UNSET:=", 1000)), Err(Fault::TooLarge));
        assert_eq!(results(&format!("${{SET#{}}}", "?".repeat(400_000))), Err(Fault::TooLarge));
    }
}
