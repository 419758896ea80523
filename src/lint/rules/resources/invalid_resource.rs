use crate::admission::Fault;
use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{Flaw, report_flaws};

pub const RULE: Rule = rule!("invalid-resource", Resources, Error, Workload(check));

fn check(subject: &Subject<'_>, _: &Model<'_>, report: &mut Report) {
    report_flaws(report, subject.meta, Flaw::of(subject, |fault| *fault == Fault::Resource), "not valid");
}
