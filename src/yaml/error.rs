use crate::source::{InputError, Span};

/// Why kubectl, or podfit at one of its limits, stops at a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
}

impl SyntaxError {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

impl From<SyntaxError> for InputError {
    fn from(error: SyntaxError) -> Self {
        Self::at(error.span, error.message)
    }
}
