use crate::lint::rules::prelude::*;
use crate::project::Unit;

pub const RULE: Rule = rule!("invalid-yaml", Input, Error, File(check));

fn check(unit: &Unit, report: &mut Report) {
    for error in &unit.manifest.errors {
        report
            .add_to_file(error.span, format!("this document cannot be read: {}", error.message))
            .label("reading stops here")
            .help("kubectl stops at this document, and applies none that follow it");
    }
}
