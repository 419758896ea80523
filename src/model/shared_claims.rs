//! Claims that serve one node or one pod at a time, and that several pods may want at once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use crate::admission::storage::{AdmittedClaim, ClaimId, Target};
use crate::admission::{AdmittedWorkload, Namespaces, Part, is_controller_label};
use crate::disruption::RolloutLimits;
use crate::inventory::Node;
use crate::manifest::{Controller, PodTerm, PodVolume, Selector, VolumeSource, keys};
use crate::scheduler::Eligibility;
use crate::source::Spanned;

/// Why pods that mount one claim can be there at the same time.
#[derive(Clone, Copy, Debug)]
pub enum Sharing<'a> {
    /// The workload has, or may scale to, that many pods.
    Replicas(u32),
    DaemonSet,
    /// Another workload has it, by that volume.
    Workload(&'a AdmittedWorkload<'a>, &'a PodVolume),
    /// Its update keeps the old pod until the new one is Ready.
    RollingUpdate,
}

/// A claim for one node or one pod, which pods on several nodes may want at once.
#[derive(Debug)]
pub struct SharedClaim<'a> {
    pub claim: &'a AdmittedClaim<'a>,
    pub volume: &'a PodVolume,
    pub sharing: Sharing<'a>,
}

pub(super) type ClaimUsers<'a> = FxHashMap<ClaimId, Vec<(&'a AdmittedWorkload<'a>, &'a PodVolume)>>;

impl<'a> Model<'a> {
    /// The workloads that name the claim or make it from a template, of those that have pods and are no pod of a
    /// snapshot.
    pub fn users_of(&self, claim: ClaimId) -> &[(&'a AdmittedWorkload<'a>, &'a PodVolume)] {
        let by_claim = self.cache.claim_users.get_or_init(|| {
            let mut users = ClaimUsers::default();
            let running =
                self.admitted.workloads.iter().filter(|it| it.running().is_some() && it.written.status.is_none());
            for workload in running.filter(|it| it.part != Part::Alternative && it.owner.is_none()) {
                for mounted in self.admitted.storage.claims_of(workload.id) {
                    let mut add = |id| users.entry(id).or_default().push((workload, mounted.volume));
                    match mounted.target {
                        Target::Claim(id) => add(id),
                        Target::Template(id) => self.admitted.storage.claim(id).instances_in_use().for_each(add),
                        Target::NotOwned(_) | Target::Missing | Target::Unknown(_) => {}
                    }
                }
            }
            users
        });
        by_claim.get(&claim).map_or(&[], Vec::as_slice)
    }

    /// The claims of the workload that cannot serve all the pods that may want them.
    pub fn shared_claims(&self, workload: &'a AdmittedWorkload<'a>) -> Vec<SharedClaim<'a>> {
        let storage = &self.admitted.storage;
        if workload.running().is_none() || workload.written.status.is_some() {
            return Vec::new();
        }
        let mut seen = FxHashSet::default();
        let shared = storage.claims_of(workload.id).iter().filter_map(|mounted| {
            let Target::Claim(id) = mounted.target else { return None };
            let claim = storage.claim(id);
            if !can_be_kept_from(claim, mounted.volume) || !seen.insert(id) || !self.is_exclusive(claim) {
                return None;
            }
            Some(SharedClaim { claim, volume: mounted.volume, sharing: self.sharing(workload, id)? })
        });
        shared.collect()
    }

    fn is_exclusive(&self, claim: &'a AdmittedClaim<'a>) -> bool {
        let is_usable = claim.refusal.is_none() && claim.failure.is_none();
        is_usable && (claim.spec.terms.modes.allows_one_pod() || self.admitted.storage.serves_one_node(claim))
    }

    fn sharing(&self, workload: &'a AdmittedWorkload<'a>, id: ClaimId) -> Option<Sharing<'a>> {
        let claim = self.admitted.storage.claim(id);
        let clash = |other| claim.spec.terms.modes.allows_one_pod() || self.may_be_apart(workload, other, claim);
        let pods = workload.scale.peak().map(|peak| *peak).or(workload.scale.usual()).unwrap_or(1);
        if workload.written.is_daemon_set() {
            if self.may_be_apart(workload, workload, claim) {
                return Some(Sharing::DaemonSet);
            }
        } else if pods > 1 && clash(workload) {
            return Some(Sharing::Replicas(pods));
        }
        // A pair is reported once: on the one that needs it by name, then on the transient one, then on the later one.
        let turn =
            |one: &AdmittedWorkload<'_>, needs_it| (one.is_checked(), needs_it, one.written.is_transient(), one.id);
        let is_beside = |other: &AdmittedWorkload<'_>, volume: &PodVolume| {
            let needs_it = matches!(*volume.source, VolumeSource::Claim(_)) && can_be_kept_from(claim, volume);
            let is_first = other.id != workload.id && turn(other, needs_it) < turn(workload, true);
            let are_unrelated =
                claim.has_alternatives && self.admitted.bundle.is_guessed(workload.meta.file(), other.meta.file());
            let may_take_turns = [workload, other].iter().any(|one| one.written.hook.is_some())
                || (workload.written.is_transient() && other.written.is_transient());
            workload.part != Part::Alternative && is_first && !are_unrelated && !may_take_turns
        };
        if let Some(&(other, volume)) =
            self.users_of(id).iter().find(|(other, volume)| is_beside(other, volume) && clash(other))
        {
            return Some(Sharing::Workload(other, volume));
        }
        let keeps_old_pod = RolloutLimits::of(workload).is_some_and(|limits| limits.unavailable == 0);
        (keeps_old_pod && workload.written.hook.is_none() && clash(workload)).then_some(Sharing::RollingUpdate)
    }

    /// Whether a pod of `one` and a pod of `other` can land on different nodes.
    fn may_be_apart(
        &self,
        one: &AdmittedWorkload<'_>,
        other: &AdmittedWorkload<'_>,
        claim: &AdmittedClaim<'a>,
    ) -> bool {
        let is_by_host =
            |term: &&Spanned<PodTerm>| *term.topology_key == keys::HOSTNAME && term.match_label_keys.is_empty();
        let follows = |from: &AdmittedWorkload<'_>, to: &AdmittedWorkload<'_>| {
            from.pod.spec.pod_affinity.required.iter().filter(is_by_host).any(|term| {
                let selects = term.selector.as_ref().is_some_and(|selector| may_select(selector, to));
                (selects
                    && self
                        .admitted
                        .is_in(to.namespace(), &Namespaces::of(term, from.namespace(), self.admitted.bundle.features)))
                    || to.pod.spec.pod_affinity.required.contains(term)
            })
        };
        let is_unknown = one.pod.spec.unresolved.placement || other.pod.spec.unresolved.placement;
        if is_unknown || follows(one, other) || follows(other, one) {
            return false;
        }
        if let Some((ours, theirs)) = only_host(one).zip(only_host(other)) {
            return ours != theirs;
        }
        let Some((ours, theirs)) = self.eligibility(one).zip(self.eligibility(other)) else { return true };
        let admits = |node: &Node| self.claim_admits(claim, node);
        let first = |nodes: &Eligibility<'a>| nodes.eligible.iter().copied().find(|node| admits(node));
        let has_several = |nodes: &Eligibility<'a>| {
            nodes.eligible.iter().filter(|node| admits(node)).nth(1).is_some() || nodes.most_nodes_where(admits) > 1
        };
        first(ours)
            .zip(first(theirs))
            .is_some_and(|(a, b)| a.name != b.name || has_several(ours) || has_several(theirs))
    }
}

/// Whether a pod with that volume fails to start while the claim is taken. The scheduler holds any pod to
/// `ReadWriteOncePod`, but the kubelet waits only for a volume that a container mounts.
fn can_be_kept_from(claim: &AdmittedClaim<'_>, volume: &PodVolume) -> bool {
    claim.spec.terms.modes.allows_one_pod() || !volume.is_unused
}

/// Whether the selector may match a pod of the workload. A StatefulSet labels each of its pods with its name and index.
fn may_select(selector: &Selector, workload: &AdmittedWorkload<'_>) -> bool {
    let mut requirements = selector.requirements.iter();
    workload.pod.may_match(selector)
        || (workload.controller() == Controller::StatefulSet
            && requirements.all(|wanted| is_controller_label(&wanted.key) || wanted.matches(&workload.pod.labels)))
}

/// The one host that the pod's `nodeName`, selector or affinity leaves it.
fn only_host<'w>(workload: &'w AdmittedWorkload<'_>) -> Option<&'w str> {
    let spec = &workload.pod.spec;
    let by_affinity = || {
        let [term] = spec.node_affinity.required_terms() else { return None };
        let by_label = term.expressions.iter().filter(|wanted| *wanted.key == keys::HOSTNAME);
        by_label.chain(&term.fields).find_map(|wanted| match wanted.values.as_slice() {
            [only] if wanted.admits(Some(only)) => Some(only.as_str()),
            _ => None,
        })
    };
    spec.node_name.as_ref().map(|name| name.as_str()).or(spec.node_selector.get(keys::HOSTNAME)).or_else(by_affinity)
}
