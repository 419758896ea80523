use crate::admission::Fault;
use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{Flaw, report_flaws};

pub const RULE: Rule = rule!("request-exceeds-limit", Resources, Error, Workload(check));

fn check(subject: &Subject<'_>, _: &Model<'_>, report: &mut Report) {
    let flaws = Flaw::of(subject, |fault| matches!(fault, Fault::RequestAboveLimit { .. }));
    report_flaws(report, subject.meta, flaws, "more than the limit");
}
