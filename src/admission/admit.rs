//! Takes one workload's pod through the API server, in the server's own order.

use rustc_hash::FxHashMap;

use super::devices::DeviceClasses;
use super::injection::{self, PresetDefaults};
use super::namespace::NamespaceObjects;
use super::{
    Catalog, Fault, Invalid, Pod, Priority, Reason, Rejection, Resolved, Size, Stage, controller, defaults,
    limit_range, observed_classes, quota, tolerations, validate,
};
use crate::config::Settings;
use crate::features::Features;
use crate::held::Held;
use crate::manifest::{
    Controller, LimitRange, Meta, Object, PodSpec, PriorityClass, ProblemKind, Quota, ResourceName, RuntimeClass,
    Stored, Workload,
};
use crate::project::Bundle;
use crate::source::Sources;

/// The objects of a bundle that admission consults.
#[derive(Debug)]
pub struct Policies<'a> {
    pub priority_classes: Catalog<'a, PriorityClass>,
    pub runtime_classes: Catalog<'a, RuntimeClass>,
    pub limit_ranges: Catalog<'a, LimitRange>,
    pub quotas: Catalog<'a, Quota>,
    pub device_classes: DeviceClasses<'a>,
    pub(super) namespaces: NamespaceObjects<'a>,
    pub(super) sources: &'a Sources,
    pub(super) default_class_names: Vec<&'a str>,
    pub(super) observed_classes: FxHashMap<&'a str, Option<Priority<'a>>>,
    pub(super) settings: &'a Settings,
    pub(super) features: Features,
    pub(super) is_complete: bool,
    tolerates_devices: bool,
    pub(super) is_gke: bool,
    /// Whether something that podfit does not model may change a pod before it is validated.
    pub(super) may_have_webhooks: bool,
}

/// What admission made of a workload.
pub(super) struct AdmissionResult<'a> {
    pub pod: Pod<'a>,
    pub rejections: Vec<Rejection<'a>>,
    pub limit_ranges: Vec<Stored<'a, LimitRange>>,
    pub quotas: Vec<Stored<'a, Quota>>,
}

/// One pod on its way through.
pub(super) struct Admission<'p, 'a> {
    pub policies: &'p Policies<'a>,
    pub meta: &'a Meta,
    pub workload: &'a Workload,
    pub spec: PodSpec,
    rejections: Vec<Rejection<'a>>,
    /// Whether the order in which LimitRanges apply, which is undefined, decides if the pod is refused.
    is_order_decisive: bool,
}

impl<'a> Policies<'a> {
    pub(super) fn of(bundle: &Bundle<'a>) -> Self {
        let priority_classes = Catalog::of(bundle, Object::priority_class);
        let defaults = priority_classes.all().filter(|class| *class.global_default);
        let mut default_class_names: Vec<_> = defaults.map(|class| class.meta.id.name.as_str()).collect();
        default_class_names.sort_unstable();
        default_class_names.dedup();
        Self {
            priority_classes,
            runtime_classes: Catalog::of(bundle, Object::runtime_class),
            limit_ranges: Catalog::of(bundle, Object::limit_range),
            quotas: Catalog::of(bundle, Object::quota),
            device_classes: DeviceClasses::of(bundle),
            namespaces: NamespaceObjects::of(bundle),
            sources: bundle.sources,
            default_class_names,
            observed_classes: observed_classes(bundle.members.iter().map(|member| member.object)),
            settings: bundle.settings,
            features: bundle.features,
            is_complete: bundle.shows_every_object(),
            tolerates_devices: bundle.inventory.tolerates_devices(),
            is_gke: bundle.inventory.is_gke(),
            may_have_webhooks: injection::may_have_webhooks(bundle),
        }
    }

    /// Goes on past a refusal, so that every mistake is found in one run.
    pub(super) fn admit(&self, stored: Stored<'a, Workload>, presets: PresetDefaults) -> AdmissionResult<'a> {
        let Stored { meta, body: workload } = stored;
        let exists = workload.status.is_some();
        let labels = controller::labels(meta, workload);
        let mut admission = Admission {
            policies: self,
            meta,
            workload,
            spec: workload.spec.clone(),
            rejections: Vec::new(),
            is_order_decisive: false,
        };
        if workload.is_daemon_set() || workload.owner.as_ref().is_some_and(|owner| owner.kind == "DaemonSet") {
            controller::add_daemon_tolerations(&mut admission.spec);
        }
        defaults::apply(&mut admission.spec, self.features);
        let (limit_ranges, is_sized) = if exists { (Vec::new(), true) } else { admission.apply_limit_ranges() };
        let is_sized = exists || (admission.inject(presets, &limit_ranges) && is_sized);
        let priority = admission.resolve_priority();
        tolerations::add_defaults(&mut admission.spec, self.settings.node_failure.toleration_seconds);
        if self.tolerates_devices {
            tolerations::add_for_devices(&mut admission.spec);
        }
        let has_unseen_runtime_class = admission.apply_runtime_class();
        defaults::apply_after_admission(&mut admission.spec, self.features);
        defaults::fold_label_keys(&mut admission.spec, &labels);

        let has_bad_quantity = meta.problems.iter().any(|problem| problem.kind == ProblemKind::Quantity);
        let is_sized = is_sized && !workload.spec.unresolved.resources && !has_bad_quantity;
        if !exists {
            admission.validate(&limit_ranges, is_sized);
            admission.enforce_pod_security();
        }
        if !self.features.validates_node_affinity_values() {
            defaults::close_unparsable_terms(&mut admission.spec);
        }
        let Admission { spec, mut rejections, .. } = admission;
        let spec =
            if exists && spec == workload.spec { Held::Shared(&workload.spec) } else { Held::Own(Box::new(spec)) };
        let size = is_sized.then(|| self.device_classes.supply(Size::of(&spec)));
        let mut pod = Pod { labels, size, spec, resized: None, priority, has_unseen_runtime_class };
        if let Some(resize) = workload.status.as_ref().and_then(|status| status.resize.as_deref()) {
            pod.hold_resize(resize, self.features);
        }
        let quotas = if is_sized { self.quotas_of(meta, &pod) } else { Vec::new() };
        // A LimitRange that is not in the input would supply what a quota demands.
        let is_certain = self.is_complete || !limit_ranges.is_empty();
        let unstated = quotas.iter().filter_map(|&quota| quota::unstated(quota, &pod.spec));
        rejections.extend(unstated.map(|reason| Rejection { reason, stage: pod_stage(workload), is_certain }));
        if !workload.is_exported
            && let Some(reason) = self.uncovered_scope(meta, &pod)
        {
            rejections.push(Rejection { reason, stage: pod_stage(workload), is_certain: false });
        }
        if exists {
            rejections.clear();
        }
        self.doubt_preset_defaults(stored, presets, &pod.spec, &mut rejections);
        AdmissionResult { pod, rejections, limit_ranges, quotas }
    }

    fn quotas_of(&self, meta: &Meta, pod: &Pod<'_>) -> Vec<Stored<'a, Quota>> {
        let quotas = self.quotas.in_namespace(&meta.id.namespace, meta).filter_map(Resolved::one);
        quotas.filter(|quota| quota.meta.fatal_problem().is_none() && quota::applies(quota, pod)).collect()
    }
}

/// What is refused when a workload's pod is.
pub(super) fn pod_stage(workload: &Workload) -> Stage {
    if workload.controller == Controller::None { Stage::Object } else { Stage::Pod }
}

impl<'a> Admission<'_, 'a> {
    pub fn reject(&mut self, reason: Reason<'a>, is_certain: bool) {
        self.rejections.push(Rejection { reason, stage: pod_stage(self.workload), is_certain });
    }

    /// Returns the LimitRanges that apply, and whether the pod's size is still known.
    fn apply_limit_ranges(&mut self) -> (Vec<Stored<'a, LimitRange>>, bool) {
        let (mut ranges, mut is_open) = (Vec::new(), false);
        for resolved in self.policies.limit_ranges.in_namespace(&self.meta.id.namespace, self.meta) {
            match resolved.one().filter(|range| !range.is_unresolved) {
                Some(range) if range.meta.fatal_problem().is_some() || !validate::limit_range(&range).is_empty() => {}
                Some(range) => ranges.push(range),
                None => is_open = true,
            }
        }
        let states_all =
            |name| self.spec.containers.iter().all(|container| container.resources.limits.get(name).is_some());
        let is_sized = !is_open || ResourceName::COMPUTE.iter().all(states_all);
        if is_sized && !self.spec.unresolved.resources {
            self.is_order_decisive = limit_range::put_worst_first(&self.spec, &mut ranges, self.policies.features);
            ranges.iter().for_each(|&range| limit_range::inject_defaults(&mut self.spec, range));
        }
        (ranges, is_sized)
    }

    fn validate(&mut self, ranges: &[Stored<'a, LimitRange>], is_sized: bool) {
        let defaults_agree = !self.is_order_decisive;
        let mut as_pod = validate::pod(&self.spec, is_sized, self.policies.features);
        let is_changed = !as_pod.is_empty() || !ranges.is_empty() || self.spec.runtime_class.is_some();
        let is_template = self.workload.controller != Controller::None;
        let mut as_written = validate::workload(self.workload);
        if is_template && is_changed {
            as_written.extend(validate::template(&self.workload.spec, is_sized, self.policies.features));
        }
        as_pod.retain(|invalid| as_written.iter().all(|known| known.span != invalid.span));

        // What the server refuses on sight comes before anything that a plugin says of the pod.
        let problems = self.meta.problems.iter().filter(|problem| problem.kind.is_fatal());
        let reasons = problems.map(Reason::Undecodable).chain(as_written.into_iter().map(Invalid::into_reason));
        self.rejections.splice(..0, reasons.map(|reason| Rejection { reason, stage: Stage::Object, is_certain: true }));
        for invalid in as_pod {
            let is_certain = defaults_agree || !matches!(invalid.fault, Fault::InjectedDefault { .. });
            self.reject(invalid.into_reason(), is_certain);
        }
        if !is_sized {
            return;
        }
        for &range in ranges {
            let violations = limit_range::violations(&self.spec, range.body);
            if !violations.is_empty() {
                self.reject(Reason::LimitRange { range, violations }, defaults_agree);
            }
        }
    }
}

impl Invalid {
    fn into_reason<'a>(self) -> Reason<'a> {
        Reason::Invalid(Box::new(self))
    }
}
