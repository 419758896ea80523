//! `podfit init`.

use super::{Console, Result};
use crate::source::InputError;

#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_: &Args, _: &Console) -> Result {
    Err(InputError::new("`podfit init` is not built yet").into())
}
