use crate::lint::rules::prelude::*;
use crate::manifest::Controller;

pub const RULE: Rule = rule!("bare-pod", Disruption, Warning, Workload(check));

fn check(subject: &Subject<'_>, _: &Model<'_>, report: &mut Report) {
    let workload = subject.workload;
    let is_bare = workload.controller == Controller::None && workload.owner.is_none() && !workload.is_mirror;
    if is_bare && !workload.is_transient() && subject.running().is_some() {
        report
            .add(
                subject.meta,
                subject.meta.span,
                format!("{subject} is gone for good once it is evicted or its node fails"),
            )
            .label("no controller replaces this pod")
            .help("run it from a Deployment, or set `restartPolicy: Never` if it is meant to finish");
    }
}
