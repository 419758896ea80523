use rustc_hash::FxHashSet;

use crate::admission::Namespaces;
use crate::disruption::Failover;
use crate::lint::rules::prelude::*;
use crate::manifest::Selector;

pub const RULE: Rule = rule!("single-replica", Disruption, Advice, Bundle(check));

fn check(model: &Model<'_>, report: &mut Report) {
    let admitted = model.admitted;
    let (mut reported, mut seen) = (FxHashSet::default(), FxHashSet::default());
    for service in admitted.services.all().filter(|service| !service.selector.is_empty()) {
        if !seen.insert((&service.meta.id.namespace, &service.body.selector)) {
            continue;
        }
        let selected = admitted.select(&Namespaces::only(&service.meta.id.namespace), &Selector::of(&service.selector));
        let is_alone = |workload: &&AdmittedWorkload<'_>| {
            workload.is_checked()
                && workload.written.is_replicated()
                && workload.running().is_some()
                && workload.scale.least() == Some(1)
        };
        for workload in selected.into_iter().filter(is_alone).filter(|workload| reported.insert(workload.id)) {
            let outage = match Failover::of(workload, admitted.bundle).seconds() {
                Some(seconds) => format!("for {seconds} s or more"),
                None => "until someone steps in".to_owned(),
            };
            let message = format!("{workload} is down at every drain, and {outage} if its node fails");
            report
                .add(workload.meta, workload.scale_span(), message)
                .label("one replica")
                .also(service.meta.span, format!("{} sends requests to it", service.meta))
                .help("run two replicas or more, with a PodDisruptionBudget");
        }
    }
}
