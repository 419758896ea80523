//! The formats of `podfit size`.

pub mod human;
pub mod json;

use super::not_judged;
use crate::admission::{AdmittedBundle, AdmittedWorkload};
use crate::project::InputRole;
use crate::scheduler::NotJudged;

/// The workloads that the numbers leave out in whole or in part, each with the reason.
fn gaps<'a>(admitted: &'a AdmittedBundle<'a>) -> Vec<(&'a AdmittedWorkload<'a>, String)> {
    let gap = |workload: &AdmittedWorkload<'_>| {
        if workload.rejection().is_some() {
            return Some("the API server refuses its pods".to_owned());
        }
        let pod = workload.running()?;
        if workload.is_bound() {
            let node = pod.spec.node_name.as_ref()?.as_str();
            let is_astray = admitted.bundle.inventory.position(node).is_none();
            return is_astray.then(|| not_judged::missing_node(node));
        }
        if workload.written.hook.is_some() {
            Some(not_judged::HOOK.to_owned())
        } else if let Some(reason) = NotJudged::of(workload, admitted) {
            Some(not_judged::reason(reason).to_owned())
        } else if let Some(pods) = workload.quota_cap {
            Some(format!("a ResourceQuota admits only {pods} of its pods"))
        } else if pod.has_unseen_runtime_class {
            Some(not_judged::RUNTIME_CLASS.to_owned())
        } else {
            admitted.storage.doubt(workload).map(not_judged::volumes)
        }
    };
    let given = admitted.applied().filter(|workload| workload.role != InputRole::Context);
    given.filter_map(|workload| Some((workload, gap(workload)?))).collect()
}
