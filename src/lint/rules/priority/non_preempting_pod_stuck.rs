use super::{explain, priority_of};
use crate::lint::rules::prelude::*;
use crate::scheduler::Why;

pub const RULE: Rule = rule!("non-preempting-pod-stuck", Priority, Warning, Workload(check))
    .nodes(Nodes::Required)
    .replaces(&["replicas-do-not-fit", "non-preempting-service"]);

fn check(subject: &Subject<'_>, model: &Model<'_>, report: &mut Report) {
    let Some(priority) = priority_of(subject).filter(|_| !subject.workload.is_transient()) else { return };
    let stuck =
        model.unplaced(subject).iter().filter(|p| matches!(p.why, Why::NeverPreempts { could_preempt: true, .. }));
    let pods: u64 = stuck.map(|pending| u64::from(pending.count)).sum();
    if pods > 0 {
        report
            .add(
                subject.meta,
                explain::class_span(subject),
                format!("{subject} will wait behind pods that it outranks"),
            )
            .label(format!("{} left Pending despite priority {}", words::count(pods, "pod"), priority.value))
            .also_each(explain::policy_place(&priority))
            .help("use a class without `preemptionPolicy: Never`, or add nodes");
    }
}
