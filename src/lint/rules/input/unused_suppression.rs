use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("unused-suppression", Input, Warning, File(|_, _| {}));
