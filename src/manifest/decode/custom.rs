//! Custom resources that make pods.

/// A kind that makes pods, and where in it they are described.
#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
pub struct CustomKind {}
