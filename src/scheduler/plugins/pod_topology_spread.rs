use rustc_hash::FxHashMap;

use super::{MAX_SCORE, Score};
use crate::admission::{Namespaces, Pod, Subject, SubjectId, World, is_controller_label};
use crate::manifest::{Labels, Operator, Requirement, Selector, Spread, WhenUnsatisfiable, keys};
use crate::scheduler::gauge::{Gauge, Reading, TallyId};
use crate::scheduler::marks::Mark;
use crate::scheduler::template::Template;
use crate::scheduler::{Cluster, NodeId, Unfit};

const WEIGHT: Score = 2;

#[derive(Debug)]
pub(in crate::scheduler) struct SpreadRule {
    gauge: Gauge,
    max_skew: i64,
    min_domains: usize,
    counts_itself: bool,
    honors_affinity: bool,
    honors_taints: bool,
}

impl SpreadRule {
    pub fn new(spread: &Spread, labels: &Labels, gauge: Gauge) -> Self {
        Self {
            gauge,
            max_skew: spread.max_skew.value.into(),
            min_domains: spread.min_domains.map_or(1, |count| count.unsigned_abs() as usize),
            counts_itself: spread.selector.as_ref().is_some_and(|selector| selector.matches(labels)),
            honors_affinity: spread.honors_affinity.is_none_or(|honors| *honors),
            honors_taints: spread.honors_taints.is_some_and(|honors| *honors),
        }
    }

    /// The two inclusion policies.
    fn includes(&self, mark: Mark) -> bool {
        (!self.honors_affinity || mark.is_selected()) && !(self.honors_taints && mark.is_tainted())
    }
}

fn has_all_keys(cluster: &Cluster<'_>, rules: &[SpreadRule], node: NodeId) -> bool {
    rules.iter().all(|rule| cluster.domains(rule.gauge.key).0[node.index()].is_some())
}

/// For each workload, the conjunction of the selectors of the Services that match it.
pub fn service_selectors(world: &World<'_>) -> FxHashMap<SubjectId, Selector> {
    let mut selectors: FxHashMap<_, Selector> = FxHashMap::default();
    for service in world.services.applied().filter(|service| !service.selector.is_empty()) {
        let selector = Selector::of(&service.selector);
        for subject in world.select(&Namespaces::only(&service.meta.id.namespace), &selector) {
            selectors.entry(subject.id).or_default().requirements.extend_from_slice(&selector.requirements);
        }
    }
    selectors
}

/// What the scheduler spreads a pod by when it has no constraints of its own.
pub fn default_constraints(
    world: &World<'_>,
    subject: &Subject<'_>,
    pod: &Pod<'_>,
    services: Option<&Selector>,
) -> Vec<Spread> {
    let mut selector = services.cloned().unwrap_or_default();
    if subject.controller().is_service() {
        let own = subject.owner.map_or(subject, |owner| &world[owner]).workload.selector.as_deref();
        let labels = pod.labels.iter().filter(|label| {
            *label.key == keys::POD_TEMPLATE_HASH || (own.is_none() && !is_controller_label(&label.key))
        });
        selector.requirements.extend(own.into_iter().flat_map(|own| own.requirements.iter().cloned()));
        selector.requirements.extend(labels.map(|label| Requirement::of(label, Operator::In)));
    }
    if selector.is_empty() || !pod.spec.spread.is_empty() {
        return Vec::new();
    }
    let span = pod.spec.span;
    let constraint = |(key, max_skew): (&str, i32)| Spread {
        max_skew: span.with(max_skew),
        topology_key: span.with(key.into()),
        when_unsatisfiable: span.with(WhenUnsatisfiable::ScheduleAnyway),
        selector: Some(span.with(selector.clone())),
        min_domains: None,
        honors_affinity: None,
        honors_taints: None,
        match_label_keys: Vec::new(),
    };
    [(keys::HOSTNAME, 3), (keys::ZONE, 5)].map(constraint).into()
}

/// One hard constraint, with the counts of its domains.
struct Skew<'c> {
    rule: &'c SpreadRule,
    reading: Reading<'c>,
    is_counted: Vec<bool>,
    /// The emptiest domain, and the counts of the two emptiest. Preemption changes one domain at a time, so
    /// these give the minimum without another search. None when there are fewer domains than `minDomains`.
    emptiest: Option<(usize, [i64; 2])>,
}

pub(in crate::scheduler) struct Filter<'c>(Vec<Skew<'c>>);

impl<'c> Filter<'c> {
    pub fn new(cluster: &'c Cluster<'_>, rules: &'c [SpreadRule], marks: &[Mark], pinned: Option<NodeId>) -> Self {
        let skew = |rule: &'c SpreadRule| {
            let counts = |node: NodeId| {
                rule.includes(marks[node.index()])
                    && (!rule.honors_affinity || pinned.is_none_or(|only| only == node))
                    && (rules.len() == 1 || has_all_keys(cluster, rules, node))
            };
            let reading = rule.gauge.read(cluster, counts);
            let mut is_counted = vec![false; reading.counts.len()];
            cluster
                .node_ids()
                .filter(|&node| counts(node))
                .filter_map(|node| reading.domain(node))
                .for_each(|d| is_counted[d] = true);
            let (mut domains, mut emptiest, mut lowest) = (0, 0, [i64::MAX; 2]);
            for (domain, &count) in reading.counts.iter().enumerate().filter(|&(domain, _)| is_counted[domain]) {
                domains += 1;
                emptiest = if count < lowest[0] { domain } else { emptiest };
                lowest = [lowest[0].min(count), lowest[1].min(lowest[0].max(count))];
            }
            Skew { rule, reading, is_counted, emptiest: (domains >= rule.min_domains).then_some((emptiest, lowest)) }
        };
        Self(rules.iter().map(skew).collect())
    }

    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn filter(&self, node: NodeId) -> Result<(), Unfit> {
        for Skew { rule, reading, is_counted, emptiest } in &self.0 {
            let domain = reading.domain(node).ok_or(Unfit::NoSpreadKey)?;
            let count = reading.counts[domain];
            let least = emptiest.map_or(0, |(emptiest, lowest)| {
                let elsewhere = lowest[usize::from(domain == emptiest)];
                if is_counted[domain] { elsewhere.min(count) } else { elsewhere }
            });
            if (count + i64::from(rule.counts_itself)).saturating_sub(least) > rule.max_skew {
                return Err(Unfit::Skewed);
            }
        }
        Ok(())
    }

    /// Only for a node that has passed the filters before this one, and is therefore counted if it has every key.
    pub fn shift(&mut self, feeds: &[TallyId], node: NodeId, sign: i64) {
        if self.0.iter().all(|skew| skew.reading.domain(node).is_some()) {
            self.0.iter_mut().for_each(|skew| skew.reading.shift(feeds, node, sign));
        }
    }
}

pub(in crate::scheduler) fn score(
    cluster: &Cluster<'_>,
    template: &Template<'_>,
    marks: &[Mark],
    feasible: &[NodeId],
    totals: &mut [Score],
) {
    let rules = &template.soft_spread;
    if rules.is_empty() {
        return;
    }
    // Under the built-in constraints a node need not have every key.
    let are_own = !template.pod.spec.spread.is_empty();
    let takes_part = |node: NodeId| !are_own || has_all_keys(cluster, rules, node);
    let mut raw = vec![0.0; feasible.len()];
    for rule in rules {
        let reading = rule.gauge.read(cluster, |node| takes_part(node) && rule.includes(marks[node.index()]));
        // The last place stands for the nodes without the key, which count as one more domain.
        let mut is_seen = vec![false; reading.counts.len() + 1];
        for &node in feasible.iter().filter(|&&node| takes_part(node)) {
            is_seen[reading.domain(node).unwrap_or(reading.counts.len())] = true;
        }
        let weight = (is_seen.iter().filter(|&&is_seen| is_seen).count() as f64 + 2.0).ln();
        let slack = (rule.max_skew - 1) as f64;
        for (raw, &node) in raw.iter_mut().zip(feasible) {
            *raw += reading.at(node).map_or(0.0, |count| count as f64 * weight + slack);
        }
    }
    // No score is negative, so adding a half rounds as `math.Round` does, and far faster.
    let rounded = || raw.iter().zip(feasible).map(|(raw, &node)| takes_part(node).then_some((raw + 0.5) as i64));
    let (least, most) = rounded().flatten().fold((i64::MAX, 0), |(least, most), raw| (least.min(raw), most.max(raw)));
    let normalise =
        |raw: i64| if most == 0 { MAX_SCORE } else { (i64::from(MAX_SCORE) * (most + least - raw) / most) as Score };
    // Neighbours mostly share a score, and division is what this loop costs.
    let mut last = (-1, 0);
    for (total, raw) in totals.iter_mut().zip(rounded()) {
        let Some(raw) = raw else { continue };
        if raw != last.0 {
            last = (raw, normalise(raw));
        }
        *total += WEIGHT * last.1;
    }
}
