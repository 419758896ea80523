use super::unrequested::unrequested;
use crate::lint::rules::prelude::*;
use crate::manifest::ResourceName::Cpu;

pub const RULE: Rule = rule!("cpu-request-missing", Resources, Advice, Workload(check));

fn check(subject: &Subject<'_>, _: &Model<'_>, report: &mut Report) {
    let message = || format!("{subject} will be starved of CPU on a busy node");
    if let Some(finding) = report.each(subject.meta, unrequested(subject, &Cpu), message) {
        finding.help("set `resources.requests.cpu`. A busy node shares its CPU in proportion to requests.");
    }
}
