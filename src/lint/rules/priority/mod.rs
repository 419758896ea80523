//! Priority and preemption.

mod explain;
mod preemptions;

crate::lint::rule::registry! {
    batch_outranks_service,
    daemonset_without_priority,
    default_priority_preempts,
    non_preempting_pod_stuck,
    non_preempting_service,
    preemption_breaks_pdb,
    preemption_expected,
    priority_class_invalid,
    priority_class_not_found,
    priority_field_mismatch,
    system_priority_on_application,
}

use crate::admission::{Priority, Subject, class_fault};
use crate::manifest::{PreemptionPolicy, PriorityClass, Stored};

/// The priority of a workload that is meant to run, if that is known.
fn priority_of<'a>(subject: &Subject<'a>) -> Option<Priority<'a>> {
    subject.running()?.priority
}

/// As [`priority_of`], if it lets the pod preempt and is not that of a `system-` class.
fn preempting_user_priority<'a>(subject: &Subject<'a>) -> Option<Priority<'a>> {
    priority_of(subject).filter(|priority| priority.policy != PreemptionPolicy::Never && !priority.is_system())
}

/// Whether it is a `globalDefault` that the API server would take on its own.
fn is_valid_default(class: &Stored<'_, PriorityClass>) -> bool {
    *class.global_default && class.meta.fatal_problem().is_none() && class_fault(*class).is_none()
}
