//! The built-in kinds that make pods.

use super::{Decoder, meta, resize, scale_down, stray};
use crate::manifest::{
    Body, Container, Controller, Meta, OverlappingRuns, Phase, PodSpec, PodStatus, Replicas, RollingUpdate, Selector,
    Workload,
};
use crate::source::Spanned;
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WorkloadKind {
    Pod,
    Deployment,
    StatefulSet,
    DaemonSet,
    ReplicaSet,
    ReplicationController,
    Job,
    CronJob,
}

impl Decoder {
    /// None for a fragment, such as a patch.
    pub(super) fn workload(&mut self, root: Node<'_>, kind: WorkloadKind, meta: &Meta) -> Option<Workload> {
        let spec = root.at(if kind == WorkloadKind::CronJob { "spec.jobTemplate.spec" } else { "spec" })?;
        let template = if kind == WorkloadKind::Pod { root } else { spec.get("template")? };
        let mut workload = Workload {
            controller: self.controller(spec, kind),
            replicas: Replicas::Unset,
            selector: None,
            labels: meta.labels.clone(),
            annotations: meta::annotations(template.get("metadata")),
            spec: self.pod_spec(template.entry("spec")?),
            hook: meta::hook(root),
            owner: meta::owner(root, &meta.labels),
            status: None,
            is_exported: meta::is_exported(root),
            is_mirror: meta::annotation(root, "kubernetes.io/config.mirror").is_some(),
            scale_down: scale_down::read(root, template.get("metadata"), template.get("spec")),
            overlapping_runs: if kind == WorkloadKind::CronJob { overlapping_runs(root, spec) } else { None },
            node_pools: None,
        };
        self.strays(Some(root), &stray::ROOT);
        if kind == WorkloadKind::Pod {
            workload.status = status(root, &workload.spec);
            workload.is_exported |= workload.status.is_some();
        } else {
            self.read_controller_fields(root, spec, template, kind, &mut workload);
        }
        let containers = &workload.spec.containers;
        let lacks_image = |container: &Container| container.image.is_empty();
        let is_fragment = workload.spec.main_containers().next().is_none()
            || match kind {
                WorkloadKind::Pod => false,
                WorkloadKind::Job | WorkloadKind::CronJob => {
                    !workload.spec.runs_to_completion && containers.iter().all(lacks_image)
                }
                _ => workload.selector.is_none() && containers.iter().any(lacks_image),
            };
        (!is_fragment).then_some(workload)
    }

    /// For what [`workload`](Self::workload) does not take. With a selector and an image it is no patch: its
    /// containers are under a wrong key.
    pub(super) fn incomplete_workload(&mut self, root: Node<'_>, kind: WorkloadKind) -> Body {
        let (path, needs_selector) = match kind {
            WorkloadKind::Pod => ("spec.containers", false),
            WorkloadKind::Job => ("spec.template.spec.containers", false),
            WorkloadKind::CronJob => ("spec.jobTemplate.spec.template.spec.containers", false),
            _ => ("spec.template.spec.containers", true),
        };
        let lacks_selector = needs_selector && root.at("spec.selector").is_none();
        let has_containers = root.at(path).is_some_and(|containers| containers.items().len() > 0);
        let Some(image) = find_image(root) else { return Body::Partial };
        if lacks_selector || has_containers {
            return Body::Partial;
        }
        let mut place = root.head();
        let _ = path.split('.').try_fold(root, |node, key| {
            node.entry(key).inspect(|entry| place = entry.key.span()).map(|entry| entry.value)
        });
        // One cause, one finding: the misplaced keys are all part of this.
        self.problems.clear();
        let problem = self.refuse(place, format!("it has no list of containers at `{path}`"));
        problem.help = Some(format!(
            "check the spelling and the indentation of the keys that lead to the image `{}`",
            image.text()
        ));
        Body::Malformed
    }

    fn read_controller_fields(
        &mut self,
        root: Node<'_>,
        spec: Node<'_>,
        template: Node<'_>,
        kind: WorkloadKind,
        workload: &mut Workload,
    ) {
        self.strays(Some(spec), &stray::WORKLOAD);
        if kind == WorkloadKind::CronJob {
            self.strays(root.get("spec"), &stray::WORKLOAD);
        }
        if kind == WorkloadKind::StatefulSet {
            self.add_claim_templates(spec, &mut workload.spec);
        }
        self.strays(Some(template), &stray::TEMPLATE);
        self.note_ignored_rules(template);
        self.expect_strings(template);
        workload.labels = template.at("metadata.labels").map(|labels| self.labels(labels)).unwrap_or_default();
        workload.selector = spec.entry("selector").map(|entry| match kind {
            WorkloadKind::ReplicationController => entry.key.span().with(Selector::of(&self.labels(entry.value))),
            _ => self.selector(entry),
        });
        workload.replicas = match kind {
            WorkloadKind::DaemonSet => Replicas::Unset,
            WorkloadKind::Job | WorkloadKind::CronJob => self.parallelism(spec, root.at("spec.suspend")),
            _ => self.replicas(spec.get("replicas")),
        };
    }

    pub(super) fn replicas(&mut self, node: Option<Node<'_>>) -> Replicas {
        node.map_or(Replicas::Unset, |node| self.count(node).map_or(Replicas::Unknown, Replicas::Count))
    }

    /// How many pods a Job runs at once.
    fn parallelism(&mut self, spec: Node<'_>, suspend: Option<Node<'_>>) -> Replicas {
        if let Some(Spanned { value: true, span }) = suspend.and_then(|flag| self.boolean(flag)) {
            return Replicas::Count(span.with(0));
        }
        match (self.replicas(spec.get("parallelism")), self.replicas(spec.get("completions"))) {
            (Replicas::Count(at_once), Replicas::Count(in_all)) if *in_all < *at_once => Replicas::Count(in_all),
            (at_once, _) => at_once,
        }
    }

    fn controller(&mut self, spec: Node<'_>, kind: WorkloadKind) -> Controller {
        match kind {
            WorkloadKind::Deployment => Controller::Deployment(self.strategy(spec.get("strategy"), "Recreate")),
            WorkloadKind::DaemonSet => Controller::DaemonSet(self.strategy(spec.get("updateStrategy"), "OnDelete")),
            WorkloadKind::StatefulSet => Controller::StatefulSet,
            WorkloadKind::ReplicaSet | WorkloadKind::ReplicationController => Controller::ReplicaSet,
            WorkloadKind::Job | WorkloadKind::CronJob => {
                let policy = spec.str_at("podReplacementPolicy");
                let waits_for_failure =
                    policy.map_or(spec.get("podFailurePolicy").is_some(), |policy| policy == "Failed");
                Controller::Job { waits_for_failure }
            }
            WorkloadKind::Pod => Controller::None,
        }
    }

    /// `other` is the controller's one type of strategy beside `RollingUpdate`.
    fn strategy(&mut self, node: Option<Node<'_>>, other: &str) -> Option<RollingUpdate> {
        let field = |name: &str| node?.at(name);
        self.strays(node, &stray::STRATEGY);
        self.strays(field("rollingUpdate"), &stray::PACE);
        let rolls = field("type").and_then(|name| self.choice(name, &[("RollingUpdate", true), (other, false)]));
        if rolls.is_some_and(|rolls| !*rolls) {
            if other == "Recreate"
                && let Some(entry) = node?.entry("rollingUpdate")
            {
                self.refuse(entry.key.span(), "`rollingUpdate` may not be set when the type is `Recreate`".to_owned());
            }
            return None;
        }
        let mut is_unresolved = false;
        let update = self.watching(&mut is_unresolved, |d| RollingUpdate {
            max_surge: field("rollingUpdate.maxSurge").and_then(|value| d.portion(value)),
            max_unavailable: field("rollingUpdate.maxUnavailable").and_then(|value| d.portion(value)),
        });
        (!is_unresolved).then_some(update)
    }
}

/// `job` is the spec of the CronJob's Jobs.
fn overlapping_runs(root: Node<'_>, job: Node<'_>) -> Option<OverlappingRuns> {
    let policy = root.at("spec.concurrencyPolicy");
    let has_deadline = job.get("activeDeadlineSeconds").or(job.at("template.spec.activeDeadlineSeconds")).is_some();
    if has_deadline || policy.is_some_and(|policy| !matches!(policy.text(), "" | "Allow")) {
        return None;
    }
    Some(OverlappingRuns { schedule: root.at("spec.schedule")?.span(), policy: policy.map(Node::span) })
}

/// The image of a main container, however its keys are spelt or indented.
fn find_image(node: Node<'_>) -> Option<Node<'_>> {
    const OTHERS: [&str; 6] = ["annotations", "ephemeralContainers", "initContainers", "labels", "status", "volumes"];
    let entries = node.entries().filter(|entry| !OTHERS.contains(&entry.name()));
    let own = node.get("image").filter(|image| image.as_str().is_some());
    own.or_else(|| node.items().chain(entries.map(|entry| entry.value)).find_map(find_image))
}

fn status(root: Node<'_>, spec: &PodSpec) -> Option<PodStatus> {
    let status = root.get("status")?;
    let phase = match status.str_at("phase")? {
        "Pending" => Phase::Pending,
        "Succeeded" | "Failed" => Phase::Finished,
        _ => Phase::Running,
    };
    let conditions = status.items_at("conditions");
    let ready = conditions.filter(|condition| condition.str_at("type") == Some("Ready")).find_map(|c| c.get("status"));
    Some(PodStatus {
        phase,
        is_ready: ready.map_or(phase == Phase::Running, |flag| flag.text().eq_ignore_ascii_case("true")),
        is_terminating: root.at("metadata.deletionTimestamp").is_some(),
        start_time: status.str_at("startTime").map(Into::into),
        resize: resize::read(status, spec).map(Box::new),
    })
}
