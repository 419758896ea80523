//! Reads the fields that other tools' files share. Keys that podfit has no use for are passed over.

use super::names;
use crate::manifest::{Amount, Effect, Label, Labels, ResourceList, Taint};
use crate::quantity::Quantity;
use crate::source::{InputError, Spanned, Str};
use crate::yaml::Node;

pub type Result<T> = std::result::Result<T, InputError>;

/// The items of the list that `path` leads to, if it leads anywhere.
pub fn list<'a>(parent: Node<'a>, path: &str) -> Result<Vec<Node<'a>>> {
    match parent.at(path) {
        Some(found) if !found.is_sequence() => Err(InputError::at(found.head(), format!("`{path}` must be a list"))),
        found => Ok(found.into_iter().flat_map(Node::items).collect()),
    }
}

/// As [`list`], for the entries of a mapping.
pub fn mapping<'a>(parent: Node<'a>, path: &str) -> Result<Vec<(Spanned<Str>, Node<'a>)>> {
    match parent.at(path) {
        Some(found) if !found.is_mapping() => Err(InputError::at(found.head(), format!("`{path}` must be a mapping"))),
        found => Ok(found.into_iter().flat_map(Node::entries).map(|entry| (text(entry.key), entry.value)).collect()),
    }
}

pub fn text(scalar: Node<'_>) -> Spanned<Str> {
    scalar.span().with(if scalar.is_null() { "" } else { scalar.text() }.into())
}

pub fn required<'a>(parent: Node<'a>, path: &str, owner: &str) -> Result<Node<'a>> {
    parent.at(path).ok_or_else(|| InputError::at(parent.head(), format!("this {owner} has no `{path}`")))
}

pub fn count(parent: Node<'_>, path: &str) -> Result<Option<u32>> {
    let read = |found: Node<'_>| match found.as_int() {
        Some(count @ 0..) => Ok(u32::try_from(count).unwrap_or(u32::MAX)),
        _ => Err(InputError::at(found.head(), format!("`{path}` must be a whole number, 0 or more"))),
    };
    parent.at(path).map(read).transpose()
}

pub fn size(text: &str) -> std::result::Result<Quantity, String> {
    let quantity = text.parse::<Quantity>().ok().filter(|quantity| !quantity.is_negative());
    quantity.ok_or_else(|| format!("`{text}` is not a size; write one such as `3920m`, `4` or `14Gi`"))
}

pub fn quantity(scalar: Node<'_>) -> Result<Quantity> {
    size(scalar.text()).map_err(|message| InputError::at(scalar.head(), message))
}

pub fn resources(parent: Node<'_>, path: &str) -> Result<ResourceList> {
    let amount = |(name, value): (Spanned<Str>, Node<'_>)| {
        Ok(Amount::derived(name.as_str().into(), quantity(value)?, value.span()))
    };
    mapping(parent, path)?.into_iter().map(amount).collect()
}

pub fn labels(parent: Node<'_>, path: &str) -> Result<Labels> {
    let label = |(key, value)| {
        let label = Label { key, value: text(value) };
        names::check_label(&label).map(|()| label)
    };
    mapping(parent, path)?.into_iter().map(label).collect()
}

pub fn taint(key: Spanned<Str>, value: &str, effect: Spanned<&str>) -> Result<Spanned<Taint>> {
    let Some(&(_, effect)) = Effect::NAMES.iter().find(|(name, _)| *name == *effect) else {
        return Err(InputError::at(effect.span, format!("`{effect}` is not the effect of a taint"))
            .help("write NoSchedule, PreferNoSchedule or NoExecute"));
    };
    let taint = key.map(|key| Taint { key, value: value.into(), effect });
    names::check_taint(&taint).map(|()| taint)
}

/// A list of `{key, value, effect}`.
pub fn taints(parent: Node<'_>, path: &str) -> Result<Vec<Spanned<Taint>>> {
    let read = |item: Node<'_>| {
        let (key, effect) = (required(item, "key", "taint")?, required(item, "effect", "taint")?);
        taint(text(key), item.get("value").map_or("", Node::text), effect.span().with(effect.text()))
    };
    list(parent, path)?.into_iter().map(read).collect()
}
