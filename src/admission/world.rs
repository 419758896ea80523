//! One bundle, after admission.

use std::ops::Index;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::admit::{Outcome, Policies, pod_stage};
use super::catalog::nearest;
use super::selection::LabelIndex;
use super::{Account, Catalog, Objection, Part, Reason, Resolved, Scale, Subject, SubjectId, daemon_set_targets};
use crate::manifest::{Autoscaler, Budget, Controller, Hook, Identity, Meta, Object, Replicas, Service, Stored};
use crate::project::{Bundle, Standing};
use crate::source::Span;

#[derive(Debug)]
pub struct World<'a> {
    pub bundle: &'a Bundle<'a>,
    pub policies: Policies<'a>,
    pub budgets: Catalog<'a, Budget>,
    pub services: Catalog<'a, Service>,
    pub autoscalers: Catalog<'a, Autoscaler>,
    /// In order of path and position.
    pub subjects: Vec<Subject<'a>>,
    pub accounts: Vec<Account<'a>>,
    /// The definitions of each workload.
    definitions: FxHashMap<&'a Identity, Vec<SubjectId>>,
    pub(super) index: LabelIndex,
}

impl<'a> Index<SubjectId> for World<'a> {
    type Output = Subject<'a>;

    fn index(&self, id: SubjectId) -> &Subject<'a> {
        &self.subjects[id.index()]
    }
}

impl<'a> World<'a> {
    pub fn admit(bundle: &'a Bundle<'a>) -> Self {
        let policies = Policies::of(bundle);
        let members = bundle.members.iter().filter_map(|member| Some((member.object.workload()?, member.standing)));
        let workloads: Vec<_> = members.filter(|(workload, _)| workload.hook != Some(Hook::Test)).collect();
        let accounts: Vec<_> = policies.quotas.all().map(Account::new).collect();
        let account_at: FxHashMap<Span, usize> =
            accounts.iter().map(|account| account.quota.meta.span).zip(0..).collect();
        let subject = |(index, &(workload, standing)): (usize, &(Stored<'a, _>, _))| {
            let Outcome { pod, objections, limit_ranges, quotas } = policies.admit(workload);
            Subject {
                id: SubjectId(index as u32),
                meta: workload.meta,
                workload: workload.body,
                pod,
                objections,
                scale: Scale { declared: workload.replicas, autoscaler: None },
                standing,
                part: Part::Applied,
                owner: None,
                limit_ranges,
                accounts: quotas.iter().filter_map(|quota| account_at.get(&quota.meta.span).copied()).collect(),
                quota_cap: None,
            }
        };
        let subjects: Vec<_> = workloads.par_iter().with_min_len(256).enumerate().map(subject).collect();
        let mut world = Self {
            bundle,
            policies,
            budgets: Catalog::of(bundle, Object::budget),
            services: Catalog::of(bundle, Object::service),
            autoscalers: Catalog::of(bundle, Object::autoscaler),
            index: LabelIndex::of(bundle, &subjects),
            subjects,
            accounts,
            definitions: FxHashMap::default(),
        };
        world.choose_among_alternatives();
        world.link_owners();
        world.link_autoscalers();
        world.charge_quotas();
        world
    }

    /// The workloads that rules report on.
    pub fn checked(&self) -> impl Iterator<Item = &Subject<'a>> {
        self.subjects.iter().filter(|subject| subject.is_checked())
    }

    /// The workloads whose pods are placed and summed.
    pub fn applied(&self) -> impl Iterator<Item = &Subject<'a>> + Clone {
        self.subjects.iter().filter(|subject| subject.part == Part::Applied)
    }

    /// The definitions of a workload that `user` relates to: its own file's, else its folder's, else all.
    pub fn definitions_near(&self, id: &Identity, user: &Meta) -> Vec<&Subject<'a>> {
        let all = self.definitions.get(id).map_or(&[][..], Vec::as_slice);
        nearest(self.bundle.sources, user.file(), all, |&id| self[id].meta.file())
            .into_iter()
            .map(|&id| &self[id])
            .collect()
    }

    /// Whether some workload is defined more than once.
    pub fn has_alternatives(&self) -> bool {
        self.definitions.values().any(|all| all.iter().filter(|&&id| !self[id].workload.is_exported).count() > 1)
    }

    /// How many pods a workload asks for; for a DaemonSet, one for each node that it targets at the start.
    pub fn wanted(&self, subject: &Subject<'_>) -> Option<u32> {
        let inventory = self.bundle.inventory;
        if subject.workload.is_daemon_set() {
            let targeted = inventory.nodes.iter().filter(|node| daemon_set_targets(subject.workload, node));
            (!inventory.is_empty()).then(|| targeted.count() as u32)
        } else {
            subject.scale.usual()
        }
    }

    /// A manifest is applied in place of an export, and then the first by path.
    fn choose_among_alternatives(&mut self) {
        for subject in self.subjects.iter().filter(|subject| !subject.meta.is_generated) {
            self.definitions.entry(&subject.meta.id).or_default().push(subject.id);
        }
        for all in self.definitions.values().filter(|all| all.len() > 1) {
            let rank =
                |id: &&SubjectId| (self.subjects[id.index()].workload.is_exported, self.subjects[id.index()].standing);
            let applied = all.iter().min_by_key(rank);
            for id in all.iter().filter(|&id| Some(id) != applied) {
                self.subjects[id.index()].part = Part::Alternative;
            }
        }
    }

    /// A manifest replaces the snapshot's pods of its workload; an exported workload leaves them standing.
    fn link_owners(&mut self) {
        for index in 0..self.subjects.len() {
            let Some(owner) = self.applied_owner(&self.subjects[index]) else { continue };
            self.subjects[index].owner = Some(owner);
            let is_pod = self.subjects[index].workload.controller == Controller::None;
            if is_pod && self[owner].workload.is_exported {
                self.subjects[owner.index()].part = Part::Owner;
            } else if self.subjects[index].part == Part::Applied {
                self.subjects[index].part =
                    if self[owner].workload.is_exported { Part::Owner } else { Part::Alternative };
            }
        }
    }

    fn applied_owner(&self, subject: &Subject<'_>) -> Option<SubjectId> {
        let owner = subject.workload.owner.as_ref()?;
        let find = |kind: &str, name: &str| {
            let id = Identity { kind: kind.into(), namespace: subject.namespace().into(), name: name.into() };
            let all = self.definitions.get(&id)?;
            all.iter().copied().find(|&id| self[id].part != Part::Alternative && id != subject.id)
        };
        // A CronJob names its Jobs after itself and the minute.
        let scheduled =
            || owner.name.rsplit_once('-').filter(|(_, minute)| owner.kind == "Job" && minute.parse::<u64>().is_ok());
        find(&owner.kind, &owner.name).or_else(|| find("CronJob", scheduled()?.0))
    }

    fn link_autoscalers(&mut self) {
        let mut by_target: FxHashMap<Identity, Vec<Stored<'a, Autoscaler>>> = FxHashMap::default();
        for autoscaler in self.autoscalers.all() {
            let (kind, name) = (autoscaler.target_kind.clone(), autoscaler.target_name.value.clone());
            let target = Identity { kind, namespace: autoscaler.meta.id.namespace.clone(), name };
            by_target.entry(target).or_default().push(autoscaler);
        }
        for subject in &mut self.subjects {
            let Some(all) = by_target.get(&subject.meta.id) else { continue };
            match Resolved::among(self.bundle.sources, all, subject.meta) {
                Resolved::One(autoscaler) => subject.scale.autoscaler = Some(autoscaler),
                Resolved::Ambiguous => subject.scale.declared = Replicas::Unknown,
            }
        }
    }

    /// Pods that exist draw first, then long-lived ones. Transient pods get what is left, each by itself.
    fn charge_quotas(&mut self) {
        let is_charged = |subject: &&Subject<'_>| !subject.accounts.is_empty() && subject.sized().is_some();
        let mut order: Vec<_> = self.subjects.iter().filter(is_charged).map(|subject| subject.id).collect();
        order.sort_by_key(|&id| {
            (
                self[id].workload.status.is_none(),
                self[id].workload.is_transient(),
                self[id].standing == Standing::Checked,
            )
        });
        for id in order {
            let pods = self.wanted(&self[id]).unwrap_or(0);
            let subject = &mut self.subjects[id.index()];
            charge(subject, pods, &mut self.accounts);
        }
    }
}

fn charge<'a>(subject: &mut Subject<'a>, pods: u32, accounts: &mut [Account<'a>]) {
    let Some(size) = &subject.pod.size else { return };
    let is_summed = subject.part == Part::Applied;
    let is_lasting = is_summed && !subject.workload.is_transient();
    if subject.workload.status.is_none() && subject.part != Part::Owner {
        let own = || subject.accounts.iter().map(|&index| &accounts[index]);
        let room = own().filter(|_| is_summed).map(|account| account.room(size)).min().unwrap_or(u64::MAX);
        subject.quota_cap = (room < pods.into()).then_some(room as u32);
        let alone = own().find_map(|account| Account::new(account.quota).overrun(size));
        let crowded = own().find_map(|account| account.overrun(size)).filter(|_| is_lasting && pods > 0);
        let (stage, overrun) = (pod_stage(subject.workload), crowded.or(alone));
        subject.objections.extend(overrun.map(|o| Objection {
            reason: Reason::QuotaExceeded(o),
            stage,
            is_certain: true,
        }));
    }
    if is_lasting || (is_summed && subject.workload.status.is_some()) {
        for &index in &subject.accounts {
            accounts[index].draw(size, subject.quota_cap.unwrap_or(pods), pods);
        }
    }
}
