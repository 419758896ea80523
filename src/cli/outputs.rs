//! Where the reports of `podfit check` go.

use super::{Console, Result};
use crate::report::findings::{Format, Run};

#[derive(Debug, clap::Args)]
#[group(id = "outputs")]
pub(super) struct Args {
    /// How to print the findings.
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

impl Args {
    pub fn write(&self, run: Run<'_>, console: &Console) -> Result<()> {
        console.print(|out, style| self.format.write(out, run, style))
    }
}
