use std::collections::BTreeMap;

use super::{explain, stranded};
use crate::admission::WorkloadId;
use crate::disruption::PodOutcome;
use crate::lint::rules::prelude::*;
use crate::manifest::keys;
use crate::model::Outage;
use crate::sizing::Goal;

pub const RULE: Rule = rule!("zone-loss-strands-pods", Fit, Advice, Bundle(check)).nodes(Nodes::Required);

fn check(model: &Model<'_>, report: &mut Report) {
    let mut stranded = stranded::worst(model, model.zone_losses());
    let mut add = |workload: &AdmittedWorkload<'_>,
                   loss: &Outage<'_>,
                   pods: u32,
                   outcome: String,
                   label: String,
                   cure: &str| {
        let zones = model.eligibility(workload).map(|nodes| nodes.topology(keys::ZONE));
        if zones.is_some_and(|zones| zones.values().len() + usize::from(zones.unlabelled > 0) > 1) {
            let zone = &loss.name;
            report
                .add(workload.meta, explain::replicas_span(workload), format!("losing zone `{zone}` leaves {outcome}"))
                .pods(pods)
                .label(label)
                .also(loss.span, format!("if `{zone}` fails"))
                .help(format!("{cure}. `podfit simulate --fail {}={zone}` shows every pod's fate.", keys::ZONE));
        }
    };
    for loss in model.zone_losses() {
        for (workload, pods) in wiped_out(model, loss) {
            stranded.remove(&workload.id);
            let label = "all its pods are in that zone, and none is replaced".to_owned();
            let cure = "run two replicas or more, and spread them over zones";
            add(workload, loss, pods, format!("{workload} with no replica"), label, cure);
        }
    }
    for stranded::Stranded { workload, loss, pods, why } in stranded.into_values() {
        let outcome = format!("{} Pending", explain::some_of(workload, pods));
        add(
            workload,
            loss,
            pods,
            outcome,
            format!("for the replacement, {}", explain::verdict(why)),
            &explain::cure_with_count(workload, why, Goal::SurviveZone, model),
        );
    }
}

/// The workloads that have all their pods in the zone, and whose controllers make no new ones. Each comes with its count.
fn wiped_out<'a>(model: &Model<'a>, loss: &Outage<'a>) -> impl Iterator<Item = (&'a AdmittedWorkload<'a>, u32)> {
    let mut down: BTreeMap<WorkloadId, u32> = BTreeMap::new();
    let unreplaced =
        loss.disruption.pods.iter().filter(|fate| matches!(fate.outcome, PodOutcome::Stuck | PodOutcome::Stays));
    for workload in unreplaced.filter_map(|fate| stranded::replicated_owner(model, fate.pod.workload)) {
        *down.entry(workload.id).or_default() += 1;
    }
    let admitted = model.admitted;
    down.retain(|&id, pods| admitted[id].scale.usual() == Some(*pods));
    down.into_iter().map(move |(id, pods)| (&admitted[id], pods))
}
