//! Labels, and selectors over them.

use std::fmt;

use crate::source::{Span, Spanned, Str};

const FEW_LABELS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub key: Spanned<Str>,
    pub value: Spanned<Str>,
}

impl Label {
    pub fn span(&self) -> Span {
        self.key.span.to(self.value.span)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

/// Sorted by key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Vec<Label>);

impl Labels {
    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|label| label.key.as_str().cmp(key))
    }

    pub fn find(&self, key: &str) -> Option<&Label> {
        // Among a few keys it is faster to test for equality, which the lengths mostly decide.
        if self.0.len() <= FEW_LABELS {
            return self.iter().find(|label| label.key.as_str() == key);
        }
        self.position(key).ok().map(|index| &self.0[index])
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.find(key).map(|label| label.value.as_str())
    }

    pub fn insert(&mut self, label: Label) {
        match self.position(&label.key) {
            Ok(index) => self.0[index] = label,
            Err(index) => self.0.insert(index, label),
        }
    }

    /// Sets a label that nobody wrote; `cause` is the place that led to it.
    pub fn set(&mut self, key: &str, value: &str, cause: Span) {
        self.insert(Label { key: cause.with(key.into()), value: cause.with(value.into()) });
    }

    /// As [`set`](Self::set), unless the key is there already.
    pub fn set_default(&mut self, key: &str, value: &str, cause: Span) {
        if self.find(key).is_none() {
            self.set(key, value, cause);
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Label> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether every one of these labels is among `others`, as a `nodeSelector` or a Service demands.
    pub fn are_among(&self, others: &Self) -> bool {
        self.iter().all(|label| others.get(&label.key) == Some(label.value.as_str()))
    }
}

impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Self {
        let mut labels: Vec<_> = labels.into_iter().collect();
        labels.sort_by(|a, b| a.key.value.cmp(&b.key.value));
        labels.dedup_by(|a, b| a.key == b.key);
        Self(labels)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub key: Spanned<Str>,
    pub operator: Spanned<Operator>,
    pub values: Vec<Spanned<Str>>,
}

impl Requirement {
    pub fn of(label: &Label, operator: Operator) -> Self {
        Self { key: label.key.clone(), operator: label.key.span.with(operator), values: vec![label.value.clone()] }
    }

    /// The place of its first value, or of its key if it has none.
    pub fn value_span(&self) -> Span {
        self.values.first().map_or(self.key.span, |value| value.span)
    }

    /// The number that `Gt` or `Lt` compares with, if it is one.
    pub fn bound(&self) -> Option<i64> {
        if let [only] = self.values.as_slice() { only.parse().ok() } else { None }
    }

    /// Whether a label with this value, or no label, satisfies the requirement.
    pub fn admits(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|known| known.as_str() == value));
        let numbers = || value.and_then(|value| value.parse::<i64>().ok()).zip(self.bound());
        match *self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::Lt => numbers().is_some_and(|(value, bound)| value < bound),
        }
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.admits(labels.get(&self.key))
    }
}

/// In the syntax of `kubectl get -l`.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        let values = self.values.iter().map(|value| value.as_str()).collect::<Vec<_>>().join(",");
        match (*self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
        }
    }
}

/// `matchLabels` and `matchExpressions` together. With no requirement it matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector {
    pub requirements: Vec<Requirement>,
}

impl Selector {
    pub fn of(labels: &Labels) -> Self {
        Self { requirements: labels.iter().map(|label| Requirement::of(label, Operator::In)).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.requirements.iter().all(|requirement| requirement.matches(labels))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.requirements.iter().map(Requirement::to_string).collect();
        f.write_str(&parts.join(","))
    }
}
