use super::{MAX_SCORE, Score};
use crate::scheduler::gauge::{Gauge, Reading, TallyId};
use crate::scheduler::{Cluster, NodeId, Unfit};

const WEIGHT: Score = 2;

#[derive(Debug, Default)]
pub(in crate::scheduler) struct AffinityRules {
    /// The pods that match all its required affinity terms at once.
    pub wanted: Option<TallyId>,
    /// Those pods, by the key of each such term.
    pub required: Vec<Gauge>,
    /// The pods that its required anti-affinity is about.
    pub forbids: Vec<Gauge>,
    /// The pods whose required anti-affinity is about it.
    pub forbidden_by: Vec<Gauge>,
    /// Its weights on other pods, and theirs on it.
    pub preferences: Vec<Gauge>,
}

pub(in crate::scheduler) struct Filter<'c> {
    required: Vec<Reading<'c>>,
    forbids: Vec<Reading<'c>>,
    forbidden_by: Vec<Reading<'c>>,
    wants_itself: bool,
}

fn read<'c>(cluster: &'c Cluster<'_>, gauges: &'c [Gauge]) -> Vec<Reading<'c>> {
    gauges.iter().map(|gauge| gauge.read(cluster, |_| true)).collect()
}

impl<'c> Filter<'c> {
    /// `feeds` are the tallies that count the pod itself.
    pub fn new(cluster: &'c Cluster<'_>, rules: &'c AffinityRules, feeds: &[TallyId]) -> Self {
        Self {
            required: read(cluster, &rules.required),
            forbids: read(cluster, &rules.forbids),
            forbidden_by: read(cluster, &rules.forbidden_by),
            wants_itself: rules.wanted.is_some_and(|wanted| feeds.contains(&wanted)),
        }
    }

    /// Keeps the nodes that pass [`filter`](Self::filter).
    pub fn retain(&self, nodes: &mut Vec<NodeId>) {
        for reading in self.forbids.iter().chain(&self.forbidden_by).filter(|reading| reading.total > 0) {
            nodes.retain(|&node| reading.at(node) == 0);
        }
        if !self.required.is_empty() {
            nodes.retain(|&node| self.filter(node).is_ok());
        }
    }

    #[inline]
    pub fn filter(&self, node: NodeId) -> Result<(), Unfit> {
        let has_pods = |reading: &Reading<'_>| reading.at(node) > 0;
        // The first of a group that wants its own company has to start somewhere.
        let may_be_first =
            || self.wants_itself && self.required.iter().all(|r| r.total == 0 && r.domain(node).is_some());
        if !self.required.iter().all(has_pods) && !may_be_first() {
            Err(Unfit::Affinity)
        } else if self.forbids.iter().any(has_pods) {
            Err(Unfit::AntiAffinity)
        } else if self.forbidden_by.iter().any(has_pods) {
            Err(Unfit::OthersAntiAffinity)
        } else {
            Ok(())
        }
    }

    pub fn shift(&mut self, feeds: &[TallyId], node: NodeId, sign: i64) {
        for reading in self.required.iter_mut().chain(&mut self.forbids).chain(&mut self.forbidden_by) {
            reading.shift(feeds, node, sign);
        }
    }
}

pub(in crate::scheduler) fn score(
    cluster: &Cluster<'_>,
    rules: &AffinityRules,
    feasible: &[NodeId],
    totals: &mut [Score],
) {
    if rules.preferences.is_empty() {
        return;
    }
    let readings = read(cluster, &rules.preferences);
    let raw: Vec<i64> = feasible.iter().map(|&node| readings.iter().map(|reading| reading.at(node)).sum()).collect();
    let (least, most) = raw.iter().fold((i64::MAX, i64::MIN), |(least, most), &raw| (least.min(raw), most.max(raw)));
    for (total, raw) in totals.iter_mut().zip(raw).filter(|_| most > least) {
        *total += WEIGHT * (f64::from(MAX_SCORE) * ((raw - least) as f64 / (most - least) as f64)) as Score;
    }
}
