use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("render-failed", Input, Warning, File(|_, _| {}));
