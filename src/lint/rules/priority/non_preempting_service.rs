use super::{explain, priority_of};
use crate::admission::PrioritySource;
use crate::lint::rules::prelude::*;
use crate::manifest::PreemptionPolicy;

pub const RULE: Rule = rule!("non-preempting-service", Priority, Warning, Workload(check));

fn check(subject: &Subject<'_>, _: &Model<'_>, report: &mut Report) {
    let Some(priority) = priority_of(subject).filter(|_| subject.workload.is_service()) else { return };
    if priority.value > 0 && priority.policy == PreemptionPolicy::Never {
        let message = format!("on a full cluster, {subject} will wait behind pods that it outranks");
        report
            .add(subject.meta, explain::class_span(subject), message)
            .label(format!("priority {} puts it first in the queue, and makes no room", priority.value))
            .also_each(explain::policy_place(&priority))
            .help("use a class without `preemptionPolicy: Never`. It is no shield against being preempted.")
            .level_if(matches!(priority.source, PrioritySource::GlobalDefault(_)), Level::Advice);
    }
}
