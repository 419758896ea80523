//! Reads podfit's own files (config, inventory, baseline) into serde types, with errors that have a place.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};

use super::{Depth, pieces};
use crate::source::{FileId, InputError, Sources, Span};
use crate::words;

/// Reads the one document of a file. An empty file gives the default.
pub fn read<T: DeserializeOwned + Default>(sources: &Sources, file: FileId) -> Result<T, InputError> {
    let mut found = None;
    // The span reader goes first: its messages are clearer, and it bounds nesting and aliases.
    for piece in pieces(file, &sources[file].text) {
        let Some(document) = piece.parse(Depth::Whole)? else { continue };
        if found.replace(piece).is_some() {
            return Err(InputError::at(document.root().head(), "this file may hold only one YAML document"));
        }
        if let Some(dropped) = document.dropped.first() {
            let why = if dropped.winner.is_some() { "the same key comes again" } else { "the document has ended" };
            return Err(InputError::at(dropped.span, format!("this would be ignored, because {why}")));
        }
    }
    let Some(piece) = found else { return Ok(T::default()) };
    serde_yaml::from_str(piece.text()).map_err(|error| explain(&error, piece.text(), piece.span))
}

fn explain(error: &serde_yaml::Error, text: &str, whole: Span) -> InputError {
    let full = error.to_string();
    let message = full.rsplit_once(" at line ").map_or(full.as_str(), |(message, _)| message);
    let offset = error.location().map_or(0, |location| location.index());
    let rest = text.get(offset..).unwrap_or_default();
    let word = rest.split([':', ',', '}', ']', '#', '\r', '\n']).next().unwrap_or_default().trim_end();
    let start = whole.start as usize + text.len() - rest.len();
    let span = Span::new(whole.file, start..start + word.len());
    // serde lists the names that it knows, each in backticks, after the one that it does not.
    let Some((complaint, known)) = message.split_once(", expected ").filter(|(head, _)| head.contains("unknown "))
    else {
        return InputError::at(span, message);
    };
    let typed = complaint.split('`').nth(1).unwrap_or_default();
    let suggestion = words::did_you_mean(typed, known.split('`').skip(1).step_by(2));
    let complaint = complaint.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    InputError::at(span, complaint).help(suggestion.unwrap_or_else(|| format!("expected {known}")))
}

/// A scalar read through [`FromStr`], so that a mistake is reported at the scalar itself.
#[derive(Clone, Debug)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Scalar<T>(PhantomData<T>);

        impl<T: FromStr<Err: fmt::Display>> de::Visitor<'_> for Scalar<T> {
            type Value = Parsed<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                text.parse().map(Parsed).map_err(E::custom)
            }
        }

        deserializer.deserialize_str(Scalar(PhantomData))
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}
