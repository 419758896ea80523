//! Gives each workload that borrows a template, as an Argo Rollout does, the template that it names.

use super::Unit;
use crate::manifest::{Body, Controller, Identity, Replicas, Workload, WorkloadRef};
use crate::source::{Provenance, Sources};

/// One whose target is not in the input, or is ambiguous, stays a [`Body::Reference`].
pub(super) fn resolve(units: &mut [Unit], sources: &Sources) {
    let mut borrowers = Vec::new();
    for (unit, objects) in units.iter().map(|unit| &unit.manifest.objects).enumerate() {
        for (position, object) in objects.iter().enumerate() {
            let Body::Reference(reference) = &object.body else { continue };
            borrowers.push(((unit, position), object.meta.id.namespace.clone(), reference.clone()));
        }
    }
    for ((unit, position), namespace, WorkloadRef { kind, name, replicas, scales_down }) in borrowers {
        let Some((home, index)) = find(&Identity { kind, namespace, name }, unit, units, sources) else { continue };
        let Body::Workload(lender) = &mut units[home].manifest.objects[index].body else { continue };
        let borrowed = Workload { controller: Controller::ReplicaSet, replicas, ..Workload::clone(lender) };
        if let Some(span) = scales_down {
            lender.replicas = Replicas::Count(span.with(0));
        }
        let problems = units[home].manifest.objects[index].meta.problems.clone();
        let borrower = &mut units[unit].manifest.objects[position];
        (borrower.body, borrower.meta.problems) = (Body::Workload(Box::new(borrowed)), problems);
    }
}

/// The one definition in the unit `from`; failing that, among plain files, in its folder; failing that, anywhere.
fn find(target: &Identity, from: usize, units: &[Unit], sources: &Sources) -> Option<(usize, usize)> {
    let file = |unit: usize| &sources[units[unit].file];
    let position = |unit: usize| Some((unit, units[unit].manifest.objects.iter().position(|o| o.meta.id == *target)?));
    position(from).or_else(|| {
        let is_plain = |unit: usize| file(unit).provenance != Provenance::Rendered;
        let all: Vec<_> =
            (0..units.len()).filter(|&unit| is_plain(from) && is_plain(unit)).filter_map(position).collect();
        let near: Vec<_> =
            all.iter().copied().filter(|&(unit, _)| file(unit).path.parent() == file(from).path.parent()).collect();
        if let &[only] = if near.is_empty() { all } else { near }.as_slice() { Some(only) } else { None }
    })
}
