//! Tolerations, selectors, affinity, spread and ports.

use super::Faults;
use crate::features::Features;
use crate::manifest::decode::is_placeholder;
use crate::manifest::{
    Effect, NodeTerm, Operator, Origin, PodSpec, PodTerm, Requirement, Selector, Spread, Toleration,
};
use crate::source::{Spanned, Str};

impl Faults {
    pub(super) fn placement(&mut self, spec: &PodSpec, features: Features) {
        self.labels(&spec.node_selector);
        spec.tolerations.iter().filter(|t| t.origin == Origin::Written).for_each(|t| self.toleration(t));
        self.node_affinity(spec, features);
        for affinity in [&spec.pod_affinity, &spec.pod_anti_affinity] {
            affinity.terms().for_each(|term| self.pod_term(term));
            affinity.preferred.iter().for_each(|preference| self.weight(preference.weight));
        }
        for (index, spread) in spec.spread.iter().enumerate() {
            self.spread(spread, &spec.spread[..index], features);
        }
        self.ports(spec);
    }

    fn toleration(&mut self, &Spanned { value: ref toleration, span }: &Spanned<Toleration>) {
        if !toleration.key.is_empty() {
            self.label_key(&toleration.key, span);
        } else if !toleration.takes_any_value() {
            self.field(span, "a toleration without a key needs `operator: Exists`");
        }
        if !toleration.takes_any_value() {
            self.label_value(&toleration.value, span);
        } else if !toleration.value.is_empty() {
            self.field(span, "a toleration with `operator: Exists` may not have a value")
                .help("remove `value`, or write `operator: Equal`");
        }
        if let Some(seconds) = toleration.seconds
            && toleration.effect != Some(Effect::NoExecute)
        {
            self.field(seconds.span, "`tolerationSeconds` needs `effect: NoExecute`");
        }
    }

    fn weight(&mut self, weight: Spanned<i32>) {
        if !(1..=100).contains(&*weight) {
            self.field(weight.span, format!("a weight is from 1 to 100, and this is {weight}"));
        }
    }

    fn node_affinity(&mut self, spec: &PodSpec, features: Features) {
        let affinity = &spec.node_affinity;
        if let Some(terms) = affinity.required.as_ref().filter(|terms| terms.is_empty() && !spec.unresolved.placement) {
            self.field(terms.span, "required node affinity needs at least one of `nodeSelectorTerms`");
        }
        affinity
            .required_terms()
            .iter()
            .for_each(|term| self.node_term(term, features.validates_node_affinity_values()));
        for preference in &affinity.preferred {
            self.weight(preference.weight);
            self.node_term(&preference.term, false);
        }
    }

    fn node_term(&mut self, term: &NodeTerm, checks_values: bool) {
        term.expressions.iter().for_each(|requirement| self.requirement(requirement, checks_values));
        for field in &term.fields {
            if *field.key != "metadata.name" {
                self.field(field.key.span, "`matchFields` takes only the key `metadata.name`");
            } else if field.values.len() != 1 {
                self.field(field.operator.span, "`matchFields` takes exactly one value");
            }
        }
    }

    fn requirement(&mut self, Requirement { key, operator, values }: &Requirement, checks_values: bool) {
        self.label_key(key, key.span);
        let demand = match (**operator, values.len()) {
            (Operator::In | Operator::NotIn, 0) => "needs `values`",
            (Operator::Exists | Operator::DoesNotExist, 1..) => "takes no `values`",
            (Operator::Gt | Operator::Lt, 0 | 2..) => "needs exactly one value",
            _ if checks_values => return values.iter().for_each(|value| self.label_value(value, value.span)),
            _ => return,
        };
        self.field(operator.span, format!("the operator `{:?}` {demand}", **operator));
    }

    pub(super) fn selector(&mut self, selector: Option<&Selector>) {
        for requirement in selector.iter().flat_map(|selector| &selector.requirements) {
            self.requirement(requirement, true);
        }
    }

    fn pod_term(&mut self, term: &PodTerm) {
        if !term.topology_key.is_empty() {
            self.label_key(&term.topology_key, term.topology_key.span);
        }
        self.selector(term.selector.as_deref());
        self.selector(term.namespace_selector.as_deref());
        self.match_label_keys(&term.match_label_keys, term.selector.as_deref(), true);
        if let Some(key) = term.mismatch_label_keys.first()
            && term.selector.is_none()
        {
            self.field(key.span, "`mismatchLabelKeys` needs a `labelSelector`");
        }
        if let Some(key) = term.mismatch_label_keys.iter().find(|key| term.match_label_keys.contains(key)) {
            self.field(key.span, format!("`{key}` is in both `matchLabelKeys` and `mismatchLabelKeys`"));
        }
    }

    /// A key that is in the selector too is there twice once the server has merged it in. A server that does not
    /// merge the keys refuses any that the selector was written with.
    fn match_label_keys(&mut self, keys: &[Spanned<Str>], selector: Option<&Selector>, is_merged: bool) {
        for key in keys {
            let Some(selector) = selector else {
                self.field(key.span, "`matchLabelKeys` needs a `labelSelector`");
                return;
            };
            let mut uses = selector.requirements.iter().filter(|requirement| requirement.key == *key);
            if let Some(first) = uses.next()
                && if is_merged { uses.next().is_some() } else { first.key.span != key.span }
            {
                self.field(key.span, format!("`{key}` is in both `matchLabelKeys` and `labelSelector`"))
                    .beside(first.key.span, "also here")
                    .help("remove it from one of them");
            }
        }
    }

    fn spread(&mut self, spread: &Spread, earlier: &[Spanned<Spread>], features: Features) {
        if *spread.max_skew < 1 {
            self.field(spread.max_skew.span, "`maxSkew` must be at least 1");
        }
        match spread.min_domains {
            Some(count) if *count < 1 => {
                self.field(count.span, "`minDomains` must be at least 1");
            }
            Some(count) if !spread.is_hard() => {
                self.field(count.span, "`minDomains` needs `whenUnsatisfiable: DoNotSchedule`");
            }
            _ => {}
        }
        let key = &spread.topology_key;
        let is_twin = |other: &&Spanned<Spread>| other.topology_key == *key && other.is_hard() == spread.is_hard();
        if let Some(twin) = earlier.iter().find(is_twin)
            && !is_placeholder(key)
        {
            self.field(
                key.span,
                format!("two spread constraints have the key `{key}` and the same `whenUnsatisfiable`"),
            )
            .beside(twin.topology_key.span, "the first");
        }
        self.selector(spread.selector.as_deref());
        self.match_label_keys(
            &spread.match_label_keys,
            spread.selector.as_deref(),
            features.merges_spread_label_keys(),
        );
    }

    fn ports(&mut self, spec: &PodSpec) {
        let mut taken = rustc_hash::FxHashMap::default();
        for port in spec.main_containers().flat_map(|container| &container.ports) {
            let Some(host) = port.host else { continue };
            if let Some(first) = taken.insert((*host, port.protocol, &port.host_ip), host.span) {
                self.field(host.span, format!("host port {host} is taken twice in one pod"))
                    .beside(first, "first here");
            } else if !(1..=65535).contains(&*host) {
                self.field(host.span, format!("{host} is not a port number"));
            } else if spec.host_network && host != port.container {
                self.field(host.span, "with `hostNetwork`, `hostPort` must equal `containerPort`")
                    .beside(port.container.span, "the container's port");
            }
        }
    }

    pub(super) fn gates(&mut self, spec: &PodSpec) {
        if let (Some(node), Some(gate)) = (&spec.node_name, spec.scheduling_gates.first()) {
            self.field(node.span, "a pod with scheduling gates may not have a `nodeName`").beside(gate.span, "a gate");
        }
    }
}
