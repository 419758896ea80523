use crate::lint::rules::prelude::*;
use crate::manifest::{Effect, Taint, keys};

pub const RULE: Rule = rule!("node-failure-toleration-misset", Disruption, Warning, Workload(check));

/// Below this many seconds, a missed heartbeat or a kubelet restart deletes the pod.
const BLIP: i64 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mistake {
    Endless,
    Hasty,
    /// As the last, but only for a node that has been silent for the whole grace period. That is often meant.
    QuickFailover,
    MatchesNothing,
}

fn check(workload: &AdmittedWorkload<'_>, _: &Model<'_>, report: &mut Report) {
    let Some(pod) = workload.running() else { return };
    if workload.belongs_to_its_node() || pod.spec.unresolved.placement {
        return;
    }
    let spec = &pod.spec;
    // Such a pod has nowhere else to go, or would not be replaced anyway.
    let may_stay = !workload.controller().replaces_terminating_pods()
        || (spec.node_name.is_some() && workload.written.controller != Controller::None)
        || spec.node_selector.get(keys::HOSTNAME).is_some();
    let mistakes = [keys::UNREACHABLE, keys::NOT_READY].into_iter().filter_map(|key| mistake(spec, key));
    let mistakes: Vec<_> = mistakes.filter(|(mistake, ..)| *mistake != Mistake::Endless || !may_stay).collect();
    let Some(first) = mistakes.iter().map(|(mistake, ..)| *mistake).min_by_key(|it| *it == Mistake::QuickFailover)
    else {
        return;
    };
    let (effect, help) = match first {
        Mistake::Endless => {
            ("never leaves a node that has failed", "add `tolerationSeconds`, or remove the toleration to get 300")
        }
        Mistake::Hasty => ("is deleted when its node falters for a moment", "allow 30 seconds or more"),
        Mistake::QuickFailover => {
            ("is deleted as soon as its node counts as unreachable", "allow 30 seconds or more, unless that is meant")
        }
        Mistake::MatchesNothing => {
            ("is deleted the moment its node falters", "remove `value`, and write `operator: Exists`")
        }
    };
    let places = mistakes.into_iter().map(|(_, span, label)| (span, label));
    if let Some(finding) = report.each(workload.meta, places, || format!("a pod of {workload} {effect}")) {
        let starts_the_cluster = first == Mistake::Endless && pod.priority.is_some_and(|priority| priority.is_system());
        finding.help(help).level_if(starts_the_cluster || first == Mistake::QuickFailover, Level::Advice);
    }
}

/// Keyless tolerations are left to `tolerates-everything`.
fn mistake(spec: &PodSpec, key: &str) -> Option<(Mistake, Span, String)> {
    let Some(toleration) = spec.toleration_of(&Taint::new(key, Effect::NoExecute)) else {
        let stray = spec.tolerations.iter().find(|toleration| toleration.concerns(key, Effect::NoExecute))?;
        let label = "the taint has no value, so this matches nothing, yet it takes the default's place";
        return Some((Mistake::MatchesNothing, stray.span, label.to_owned()));
    };
    match toleration.seconds {
        _ if toleration.key.is_empty() || toleration.origin != Origin::Written => None,
        None => Some((Mistake::Endless, toleration.span, "tolerated without a time limit".to_owned())),
        Some(seconds) => {
            let mistake =
                if key == keys::UNREACHABLE && *seconds > 0 { Mistake::QuickFailover } else { Mistake::Hasty };
            (*seconds < BLIP).then(|| (mistake, seconds.span, format!("{seconds} s after `{key}`")))
        }
    }
}
