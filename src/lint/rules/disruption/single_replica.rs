use rustc_hash::FxHashSet;

use crate::admission::Namespaces;
use crate::disruption::Failover;
use crate::lint::rules::prelude::*;
use crate::manifest::Selector;

pub const RULE: Rule = rule!("single-replica", Disruption, Advice, Bundle(check));

fn check(model: &Model<'_>, report: &mut Report) {
    let world = model.world;
    let mut reported = FxHashSet::default();
    for service in world.services.all().filter(|service| !service.selector.is_empty()) {
        let selected = world.select(&Namespaces::only(&service.meta.id.namespace), &Selector::of(&service.selector));
        let is_alone = |subject: &&Subject<'_>| {
            subject.is_checked()
                && subject.workload.is_service()
                && subject.running().is_some()
                && subject.scale.least() == Some(1)
        };
        for subject in selected.into_iter().filter(is_alone).filter(|subject| reported.insert(subject.id)) {
            let outage = match Failover::of(subject, world.bundle.settings.node_failure).seconds() {
                Some(seconds) => format!("for {seconds} s or more"),
                None => "until someone steps in".to_owned(),
            };
            let message = format!("{subject} is down at every drain, and {outage} if its node fails");
            report
                .add(subject.meta, subject.scale.span().unwrap_or(subject.meta.span), message)
                .label("one replica")
                .also(service.meta.span, format!("{} sends requests to it", service.meta))
                .help("run two replicas or more, with a PodDisruptionBudget");
        }
    }
}
