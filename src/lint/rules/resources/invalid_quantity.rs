use crate::lint::rules::prelude::*;
use crate::lint::rules::refusal::{Flaw, report_flaws, submitted, written};
use crate::manifest::{Object, Problem, ProblemKind};

pub const RULE: Rule = rule!("invalid-quantity", Resources, Error, Bundle(check));

const GRAMMAR: &str = "write a number that is not negative, alone or with a suffix such as `m`, `M`, `Mi` or `Gi`";

fn check(model: &Model<'_>, report: &mut Report) {
    let flaw = |problem: &Problem| {
        let flaw = Flaw::undecodable(problem, |meant| safety(written(model, problem.span), meant));
        Flaw { help: flaw.help.or_else(|| Some(GRAMMAR.to_owned())), ..flaw }
    };
    for Object { meta, .. } in submitted(model) {
        let problems = meta.problems.iter().filter(|problem| problem.kind == ProblemKind::Quantity);
        report_flaws(report, meta, problems.map(flaw).collect(), "not a valid quantity");
    }
}

/// `1 Gi` and `512mi` have one reading. `1g` and `1GB` have two, which are 7% apart.
fn safety(written: &str, meant: &str) -> Safety {
    let closed_up: String = written.split_whitespace().collect();
    let is_plain = closed_up == meant || (meant.ends_with('i') && closed_up.eq_ignore_ascii_case(meant));
    if is_plain { Safety::Safe } else { Safety::Unsafe }
}
