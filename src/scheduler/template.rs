//! Each workload's pod, compiled once for all its replicas: names become numbers, selectors become tallies.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::intern::Interner;
use super::resources::PodRequests;
use super::topology::{DomainCounter, KeyId, TallyId};
use crate::admission::{AdmittedBundle, AdmittedWorkload, Namespaces, Part, Pod, WorkloadId, is_controller_label};
use crate::features::Features;
use crate::held::Held;
use crate::manifest::{
    Controller, HostPort, Operator, PodSpec, PodTerm, Requirement, ResourceName, Selector, Spread, keys,
};
use crate::source::Str;

pub(super) type TemplateId = usize;

/// The keys, each with its `maxSkew`, by which the scheduler spreads a pod that has no constraints of its own.
const DEFAULT_SPREAD: [(&str, i64); 2] = [(keys::HOSTNAME, 3), (keys::ZONE, 5)];

#[derive(Debug)]
pub(super) struct Template<'a> {
    pub workload: &'a AdmittedWorkload<'a>,
    pub pod: Held<'a, Pod<'a>>,
    /// Shared by templates with the same tolerations, selector and node affinity.
    pub class: usize,
    pub requests: PodRequests,
    /// Shared by templates with the same requests.
    pub size: usize,
    pub ports: Vec<HostPort>,
    /// Its priority as a possible victim. A pod of unknown priority is never one.
    pub priority: i32,
    pub has_labels: bool,
    pub hard_spread: Vec<SpreadRule>,
    pub soft_spread: Vec<SpreadRule>,
    pub affinity: AffinityRules,
    /// The tallies that count it for as long as it is on a node.
    pub feeds: Vec<TallyId>,
    /// The tallies that count it until it is terminating.
    pub feeds_while_live: Vec<TallyId>,
}

/// The fields of a spec that the static filters and scores read.
pub(super) fn node_constraints(spec: &PodSpec) -> impl Eq + Hash {
    (&spec.tolerations, &spec.node_selector, &spec.node_affinity)
}

#[derive(Debug)]
pub(super) struct SpreadRule {
    pub counter: DomainCounter,
    pub max_skew: i64,
    pub min_domains: usize,
    pub counts_itself: bool,
    pub honors_affinity: bool,
    pub honors_taints: bool,
}

#[derive(Debug, Default)]
pub(super) struct AffinityRules {
    /// The pods that match all its required affinity terms at once.
    pub wanted: Option<TallyId>,
    /// Those pods, by the key of each such term.
    pub required: Vec<DomainCounter>,
    /// The pods that its required anti-affinity is about.
    pub forbids: Vec<DomainCounter>,
    /// The pods whose required anti-affinity is about it.
    pub forbidden_by: Vec<DomainCounter>,
    /// Its weights on other pods, and theirs on it.
    pub preferences: Vec<DomainCounter>,
}

/// What a tally counts.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Counted {
    /// Pods that match every one of these selectors.
    Matching { selectors: Vec<(Namespaces, Selector)>, only_live: bool },
    /// Pods that have this term about the pods of another tally.
    Holding { about: TallyId, key: KeyId, effect: TermEffect },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TermEffect {
    Forbids,
    Weighs(i32),
}

#[derive(Debug)]
pub(super) struct Templates<'a> {
    pub all: Vec<Template<'a>>,
    /// The template of each workload, and of a Deployment's next revision.
    by_workload: FxHashMap<WorkloadId, (TemplateId, Option<TemplateId>)>,
    pub daemon_sets: Vec<TemplateId>,
    pub resources: Vec<ResourceName>,
    pub keys: Vec<Str>,
    pub tallies: usize,
    pub classes: usize,
    pub sizes: usize,
}

#[derive(Default)]
struct Compiler {
    features: Features,
    resources: Interner<ResourceName>,
    keys: Interner<Str>,
    tallies: Interner<Counted>,
    sizes: Interner<PodRequests>,
}

impl<'a> Templates<'a> {
    pub fn compile(admitted: &'a AdmittedBundle<'a>) -> Self {
        let mut compiler = Compiler { features: admitted.bundle.features, ..Compiler::default() };
        for name in PodRequests::FIXED {
            compiler.resources.id(name);
        }
        let services = service_selectors(admitted);
        let mut classes = Interner::default();
        let (mut all, mut by_workload) = (Vec::<Template<'a>>::new(), FxHashMap::default());
        // An exported Deployment has no pods of its own, but its template makes those of an update.
        let makes_pods = |workload: &&AdmittedWorkload<'_>| match workload.part {
            Part::Applied => true,
            Part::Owner => matches!(workload.written.controller, Controller::Deployment(_)),
            Part::Alternative => false,
        };
        for workload in admitted.workloads.iter().filter(makes_pods).filter(|workload| workload.admitted().is_some()) {
            let class = classes.id(node_constraints(&workload.pod.spec));
            let is_rolled = matches!(workload.written.controller, Controller::Deployment(Some(_)));
            by_workload.insert(workload.id, (all.len(), is_rolled.then_some(all.len() + 1)));
            let next_revision = is_rolled.then(|| Held::Own(Box::new(workload.pod.revised())));
            for pod in std::iter::once(Held::Shared(&workload.pod)).chain(next_revision) {
                let peers = default_selector(admitted, workload, &pod, services.get(&workload.id));
                all.push(compiler.template(workload, pod, class, &peers));
            }
        }
        for key in admitted.storage.claims().filter_map(|(_, claim)| claim.class).flat_map(|class| class.reach.keys()) {
            compiler.keys.id(key.into());
        }
        let counted = compiler.tallies.into_values();
        let (resources, keys) = (compiler.resources.into_values(), compiler.keys.into_values());
        let is_agent =
            |&id: &TemplateId| all[id].workload.written.is_daemon_set() && all[id].workload.written.hook.is_none();
        let daemon_sets = (0..all.len()).filter(is_agent).collect();
        let (tallies, classes, sizes) = (counted.len(), classes.len(), compiler.sizes.len());
        let mut templates = Self { all, by_workload, daemon_sets, resources, keys, tallies, classes, sizes };
        templates.connect(admitted, &counted);
        templates
    }

    pub fn current(&self, workload: WorkloadId) -> Option<TemplateId> {
        self.by_workload.get(&workload).map(|&(current, _)| current)
    }

    pub fn next_revision(&self, workload: WorkloadId) -> Option<TemplateId> {
        self.by_workload.get(&workload)?.1
    }

    /// Tells each template which tallies count it, and which other pods' terms are about it.
    fn connect(&mut self, admitted: &AdmittedBundle<'_>, counted: &[Counted]) {
        let mut matched: Vec<Vec<TemplateId>> = vec![Vec::new(); counted.len()];
        for (tally, counted) in counted.iter().enumerate() {
            match counted {
                Counted::Matching { selectors, only_live } => {
                    matched[tally] = self.matching(admitted, selectors);
                    for &id in &matched[tally] {
                        let template = &mut self.all[id];
                        if *only_live { &mut template.feeds_while_live } else { &mut template.feeds }.push(tally);
                    }
                }
                &Counted::Holding { about, key, effect } => {
                    for &id in &matched[about] {
                        let rules = &mut self.all[id].affinity;
                        let (counters, weight) = match effect {
                            TermEffect::Forbids => (&mut rules.forbidden_by, 1),
                            TermEffect::Weighs(weight) => (&mut rules.preferences, weight),
                        };
                        DomainCounter::add(counters, key, tally, weight);
                    }
                }
            }
        }
    }

    fn matching(&self, admitted: &AdmittedBundle<'_>, selectors: &[(Namespaces, Selector)]) -> Vec<TemplateId> {
        let candidates =
            selectors.first().map(|(scope, selector)| admitted.candidates(scope, selector)).unwrap_or_default();
        let ids = candidates.into_iter().filter_map(|workload| self.by_workload.get(&workload.id));
        let matches = |&id: &TemplateId| {
            let Template { workload, pod, .. } = &self.all[id];
            let namespace = workload.namespace();
            selectors.iter().all(|(scope, selector)| admitted.is_in(namespace, scope) && selector.matches(&pod.labels))
        };
        ids.flat_map(|&(current, next)| [Some(current), next]).flatten().filter(matches).collect()
    }
}

impl Compiler {
    fn template<'a>(
        &mut self,
        workload: &'a AdmittedWorkload<'a>,
        pod: Held<'a, Pod<'a>>,
        class: usize,
        peers: &Selector,
    ) -> Template<'a> {
        let spec = &pod.spec;
        let mut feeds = Vec::new();
        let affinity = self.affinity(workload.namespace(), &pod, &mut feeds);
        let requests = PodRequests::of(&pod, |name| self.resources.id(name.clone()));
        let (mut hard_spread, mut soft_spread) = (Vec::new(), Vec::new());
        for spread in &spec.spread {
            let rules = if spread.is_hard() { &mut hard_spread } else { &mut soft_spread };
            rules.push(self.spread(workload.namespace(), &pod, spread));
        }
        if spec.spread.is_empty() && !peers.is_empty() {
            soft_spread.extend(DEFAULT_SPREAD.map(|(key, max_skew)| SpreadRule {
                counter: self.counter(workload.namespace(), key, Some(peers)),
                max_skew,
                min_domains: 1,
                counts_itself: true,
                honors_affinity: true,
                honors_taints: false,
            }));
        }
        Template {
            workload,
            class,
            hard_spread,
            soft_spread,
            size: self.sizes.id(requests.clone()),
            requests,
            ports: spec.host_ports().map(|port| port.value).collect(),
            priority: pod.priority_value().unwrap_or(i32::MAX),
            has_labels: !pod.labels.is_empty(),
            affinity,
            feeds,
            feeds_while_live: Vec::new(),
            pod,
        }
    }

    fn spread(&mut self, namespace: &str, pod: &Pod<'_>, spread: &Spread) -> SpreadRule {
        SpreadRule {
            counter: self.counter(namespace, &spread.topology_key, spread.counting_selector()),
            max_skew: spread.max_skew.value.into(),
            min_domains: spread.min_domains.map_or(1, |count| count.unsigned_abs() as usize),
            counts_itself: spread.selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels)),
            honors_affinity: spread.honors_affinity.is_none_or(|honors| *honors),
            honors_taints: spread.honors_taints.is_some_and(|honors| *honors),
        }
    }

    fn counter(&mut self, namespace: &str, key: &str, selector: Option<&Selector>) -> DomainCounter {
        let selectors = selector.map(|selector| vec![(Namespaces::only(namespace), selector.clone())]);
        let source = selectors.map(|selectors| (self.tallies.id(Counted::Matching { selectors, only_live: true }), 1));
        DomainCounter { key: self.keys.id(key.into()), sources: Vec::from_iter(source) }
    }

    /// The tally of pods that match all the terms. None if one has no selector, and so matches no pod.
    fn matching<'t>(
        &mut self,
        terms: impl IntoIterator<Item = &'t PodTerm>,
        scope: impl Fn(&PodTerm) -> Namespaces,
    ) -> Option<TallyId> {
        let scoped = |term: &PodTerm| Some((scope(term), term.selector.as_deref()?.clone()));
        let selectors = terms.into_iter().map(scoped).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?;
        Some(self.tallies.id(Counted::Matching { selectors, only_live: false }))
    }

    fn affinity(&mut self, namespace: &str, pod: &Pod<'_>, feeds: &mut Vec<TallyId>) -> AffinityRules {
        /// What a required affinity term adds to the score of the pods that it is about.
        const HARD_AFFINITY_WEIGHT: i32 = 1;
        let (drawn, repelled) = (&pod.spec.pod_affinity, &pod.spec.pod_anti_affinity);
        let features = self.features;
        let incoming = |term: &PodTerm| Namespaces::of(term, namespace, features);
        let wanted = self.matching(drawn.required.iter().map(|term| &term.value), incoming);
        let mut rules = AffinityRules { wanted, ..AffinityRules::default() };
        let mut hold = |compiler: &mut Self, term: &PodTerm, effect| {
            let key = compiler.keys.id(term.topology_key.value.clone());
            let about = compiler.matching([term], |term| Namespaces::of_running(term, namespace));
            feeds.extend(about.map(|about| compiler.tallies.id(Counted::Holding { about, key, effect })));
            (key, compiler.matching([term], incoming))
        };
        for term in drawn.required.iter() {
            let (key, _) = hold(self, term, TermEffect::Weighs(HARD_AFFINITY_WEIGHT));
            rules.required.push(DomainCounter { key, sources: wanted.map(|tally| (tally, 1)).into_iter().collect() });
        }
        for term in repelled.required.iter() {
            if let (key, Some(about)) = hold(self, term, TermEffect::Forbids) {
                DomainCounter::add(&mut rules.forbids, key, about, 1);
            }
        }
        for (side, sign) in [(drawn, 1), (repelled, -1)] {
            for preference in &side.preferred {
                let weight = preference.weight.saturating_mul(sign);
                if let (key, Some(about)) = hold(self, &preference.term, TermEffect::Weighs(weight)) {
                    DomainCounter::add(&mut rules.preferences, key, about, weight);
                }
            }
        }
        rules
    }
}

/// For each workload, the conjunction of the selectors of the Services that match it.
fn service_selectors(admitted: &AdmittedBundle<'_>) -> FxHashMap<WorkloadId, Selector> {
    let mut selectors: FxHashMap<_, Selector> = FxHashMap::default();
    let mut seen = FxHashSet::default();
    for service in admitted.services.applied().filter(|service| !service.selector.is_empty()) {
        if !seen.insert((&service.meta.id.namespace, &service.body.selector)) {
            continue;
        }
        let selector = Selector::of(&service.selector);
        for workload in admitted.select(&Namespaces::only(&service.meta.id.namespace), &selector) {
            selectors.entry(workload.id).or_default().requirements.extend_from_slice(&selector.requirements);
        }
    }
    selectors
}

/// The pods that the default spread counts: those of the same Services and controller. Follows `DefaultSelector`.
fn default_selector(
    admitted: &AdmittedBundle<'_>,
    workload: &AdmittedWorkload<'_>,
    pod: &Pod<'_>,
    services: Option<&Selector>,
) -> Selector {
    let mut selector = services.cloned().unwrap_or_default();
    if workload.controller().is_replicated() {
        let own = workload.owner.map_or(workload, |owner| &admitted[owner]).written.selector.as_deref();
        let labels = pod.labels.iter().filter(|label| {
            *label.key == keys::POD_TEMPLATE_HASH || (own.is_none() && !is_controller_label(&label.key))
        });
        selector.requirements.extend(own.into_iter().flat_map(|own| own.requirements.iter().cloned()));
        selector.requirements.extend(labels.map(|label| Requirement::of(label, Operator::In)));
    }
    selector
}
