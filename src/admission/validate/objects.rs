//! The fields of workloads, budgets and LimitRanges themselves.

use super::Faults;
use crate::admission::Invalid;
use crate::manifest::decode::is_placeholder;
use crate::manifest::{
    Budget, Controller, IntOrPercent, LimitItem, LimitRange, LimitScope, Origin, RollingUpdate, Workload,
};
use crate::source::Spanned;

pub fn workload(workload: &Workload) -> Vec<Invalid> {
    let mut faults = Faults::default();
    faults.labels(&workload.labels);
    faults.own_selector(workload);
    match workload.controller {
        Controller::Deployment(Some(update)) => faults.deployment_update(update),
        Controller::DaemonSet(Some(update)) => faults.daemon_set_update(update),
        _ => {}
    }
    faults.0
}

pub fn budget(budget: &Budget) -> Vec<Invalid> {
    let mut faults = Faults::default();
    if let (Some(min), Some(max)) = (budget.min_available, budget.max_unavailable) {
        faults.field(max.span, "`minAvailable` and `maxUnavailable` cannot both be set").beside(min.span, "the other");
    }
    faults.at_most_whole(budget.min_available);
    faults.at_most_whole(budget.max_unavailable);
    faults.selector(budget.selector.as_deref());
    faults.0
}

pub fn limit_range(range: &LimitRange) -> Vec<Invalid> {
    let mut faults = Faults::default();
    range.items.iter().for_each(|item| faults.limit_item(item));
    faults.0
}

impl Faults {
    /// A controller must select the pods that it makes.
    fn own_selector(&mut self, Workload { controller, selector, labels, spec, .. }: &Workload) {
        // A patch lists only the labels that it changes, and seldom an image.
        let is_whole = spec.containers.iter().all(|container| !container.image.is_empty());
        let is_known = labels.iter().all(|label| !is_placeholder(&label.key));
        if !is_whole || !is_known || !(controller.is_replicated() || controller.is_daemon_set()) {
            return;
        }
        for wanted in selector.iter().flat_map(|selector| &selector.requirements) {
            let found = labels.find(&wanted.key);
            let mut words = wanted.values.iter().chain([&wanted.key]).chain(found.map(|label| &label.value));
            if wanted.matches(labels) || words.any(|word| is_placeholder(word)) {
                continue;
            }
            let span = wanted.value_span();
            let invalid =
                self.field(span, format!("its selector `{wanted}` does not match the labels of its template"));
            invalid.help("make `template.metadata.labels` satisfy `selector`");
            match (found, labels.iter().next()) {
                (Some(label), _) => invalid.beside(label.value.span, format!("the template has `{label}`")),
                (None, Some(label)) => invalid.beside(label.key.span, format!("no label here is `{}`", wanted.key)),
                (None, None) => invalid.beside(spec.span, "the template has no labels"),
            };
        }
    }

    fn at_most_whole(&mut self, portion: Option<Spanned<IntOrPercent>>) {
        if let Some(Spanned { value: IntOrPercent::Percent(percent @ 101..), span }) = portion {
            self.field(span, format!("{percent}% is more than all of the pods"));
        }
    }

    fn deployment_update(&mut self, RollingUpdate { max_surge, max_unavailable }: RollingUpdate) {
        self.at_most_whole(max_unavailable);
        if let Some((surge, unavailable)) = max_surge.zip(max_unavailable).filter(|(s, u)| s.is_zero() && u.is_zero()) {
            self.field(unavailable.span, "`maxUnavailable` and `maxSurge` cannot both be 0")
                .beside(surge.span, "also 0");
        }
    }

    fn daemon_set_update(&mut self, RollingUpdate { max_surge, max_unavailable }: RollingUpdate) {
        self.at_most_whole(max_unavailable);
        self.at_most_whole(max_surge);
        let surges = max_surge.is_some_and(|surge| !surge.is_zero());
        let deletes_first = max_unavailable.is_none_or(|unavailable| !unavailable.is_zero());
        if let Some(written) = max_surge.or(max_unavailable)
            && surges == deletes_first
        {
            self.field(written.span, "of a DaemonSet's `maxSurge` and `maxUnavailable`, exactly one must be 0")
                .help("`maxUnavailable` defaults to 1 and `maxSurge` to 0");
        }
    }

    fn limit_item(&mut self, item: &LimitItem) {
        let defaults = item.default_limits.iter().chain(item.default_requests.iter());
        if let Some(default) = defaults.take(1).find(|_| item.scope == LimitScope::Pod) {
            self.field(default.span(), "a LimitRange item of type `Pod` may not have defaults");
        }
        let ladder = [
            ("min", &item.min),
            ("defaultRequest", &item.default_requests),
            ("default", &item.default_limits),
            ("max", &item.max),
        ];
        for (rung, &(low_name, lows)) in ladder.iter().enumerate() {
            for low in lows.iter().filter(|low| low.origin == Origin::Written) {
                let higher = ladder[rung + 1..].iter().filter_map(|&(name, list)| Some((name, list.get(&low.name)?)));
                let mut written = higher.filter(|(_, high)| high.origin == Origin::Written);
                if let Some((high_name, high)) = written.find(|(_, high)| *high.quantity < *low.quantity) {
                    self.field(low.span(), format!("the `{low_name}` of {} is above its `{high_name}`", low.name))
                        .beside(high.span(), format!("`{high_name}` is {high}"));
                }
            }
        }
        for ratio in item.max_ratio.iter() {
            let widest = item.max.get(&ratio.name).zip(item.min.non_zero(&ratio.name));
            let widest = widest.map_or(f64::INFINITY, |(max, min)| max.quantity.ratio_to(*min.quantity));
            if !(1000.0..=widest * 1000.0).contains(&(ratio.quantity.milli() as f64)) {
                self.field(ratio.span(), "`maxLimitRequestRatio` must be from 1 to `max` over `min`");
            }
        }
    }
}
