use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{Flaw, report_flaws, submitted, written};
use crate::manifest::{Object, Problem, ProblemKind};

pub const RULE: Rule = rule!("unknown-field", Input, Error, Bundle(check)).replaces(&[
    "best-effort-pod",
    "cpu-request-missing",
    "hpa-missing-request",
    "memory-limit-missing",
    "memory-request-missing",
    "pod-level-resources-mask-qos",
    "quota-requires-resources",
]);

/// The keys whose loss leaves a container without a request or a limit.
const SIZING_KEYS: [&str; 5] = ["resources", "requests", "limits", "cpu", "memory"];

fn check(model: &Model<'_>, report: &mut Report) {
    let key = |problem: &Problem| written(model, problem.span);
    let flaw = |problem: &Problem| {
        let safety = |meant: &str| if meant.eq_ignore_ascii_case(key(problem)) { Safety::Safe } else { Safety::Unsafe };
        Flaw::undecodable(problem, safety)
    };
    let is_sizing = |problem: &Problem| SIZING_KEYS.contains(&problem.replacement.as_deref().unwrap_or(key(problem)));
    for Object { meta, .. } in submitted(model) {
        let mut strays = meta.problems.iter().filter(|problem| problem.kind == ProblemKind::UnknownKey);
        let flaws = strays.clone().map(flaw).collect();
        if let Some(finding) = report_flaws(report, meta, flaws, "without strict validation, this is dropped instead") {
            finding.replaces_if(strays.any(is_sizing));
        }
    }
}
