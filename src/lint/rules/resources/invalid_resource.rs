use crate::admission::Fault;
use crate::lint::rules::admission::refusal::{Flaw, report_flaws};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = rule!("invalid-resource", Resources, Error, Workload(check));

fn check(subject: &Subject<'_>, _: &Model<'_>, report: &mut Report) {
    report_flaws(report, subject.meta, Flaw::of(subject, |fault| *fault == Fault::Resource), "not valid");
}
