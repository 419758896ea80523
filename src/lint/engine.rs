//! Runs the rules over each bundle, and makes one result of what they find.

use rayon::prelude::*;

use super::baseline::Comparison;
use super::draft::Report;
use super::key::BundleKey;
use super::merge::merge;
use super::resolve::{DraftResolver, Drafts};
use super::routes::Routes;
use super::rule::Check;
use super::since_base::{self, SinceBase};
use super::suppression::Suppressions;
use super::updates::Updates;
use super::{Baseline, Coverage, Finding, Nodes, Rule, Safety, Selection, fixer, injection, lowering};
use crate::admission::AdmittedBundle;
use crate::crash;
use crate::model::Model;
use crate::project::{Bundle, Project};
use crate::words;

/// What the rules found, before a baseline is applied and before bundles are merged.
#[derive(Debug)]
pub struct RawFindings {
    /// First the findings about files, then those of each bundle in turn, and last those about suppressions.
    pub by_bundle: Vec<Vec<Finding>>,
    rules: Vec<&'static Rule>,
    coverage: Coverage,
    remarks: Vec<String>,
    resolved: Option<usize>,
}

/// What a run reports.
#[derive(Debug)]
pub struct LintResult {
    /// In order of path and position.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// Sentences for the summary, on findings that are not shown or can be fixed.
    pub remarks: Vec<String>,
    /// In a diff, how many findings of the base are gone.
    pub resolved: Option<usize>,
}

impl RawFindings {
    pub fn of(project: &Project, selection: &Selection) -> Self {
        Self::find(project, selection, None)
    }

    /// For a diff, whose result has only what is new or worse. Without a base, that is everything.
    pub fn since(base: Option<SinceBase<'_>>, project: &Project, selection: &Selection) -> Self {
        let mut raw = Self::find(project, selection, base);
        let resolved =
            base.map(|base| base.compare(Self::of(base.base, selection).by_bundle, project, &mut raw.by_bundle));
        Self { resolved: Some(resolved.unwrap_or(0)), ..raw }
    }

    fn find(project: &Project, selection: &Selection, base: Option<SinceBase<'_>>) -> Self {
        let rules = selection.rules(&project.config);
        let bundles = project.bundles();
        let updates = base.map(|base| base.updates(project, &bundles)).unwrap_or_default();
        let check = |(index, bundle): (usize, &Bundle<'_>)| {
            let name = bundle.name.unwrap_or("the plain manifests");
            crash::with_input(name, || check_bundle(bundle, updates.get(index), &rules))
        };
        let checked: Vec<_> = bundles.par_iter().enumerate().map(check).collect();
        let mut coverage = Coverage::of_input(project);
        let suppressions = Suppressions::new(project, selection, &rules, &bundles);
        let keys = BundleKey::of_each(project, &bundles);
        let mut resolver = DraftResolver::new(project, selection, suppressions, Routes::new(project, &bundles, &keys));
        let mut resolved = vec![resolver.resolve(check_files(project, &rules), None)];
        for ((drafts, covered), key) in checked.into_iter().zip(&keys) {
            coverage.add(covered);
            resolved.push(resolver.resolve(drafts, Some(key)));
        }
        let last = run(&rules, |rule, report| {
            let Check::Suppression(check) = rule.check else { return };
            resolver.unused_suppressions().iter().for_each(|unused| check(unused, report));
        });
        resolved.push(resolver.resolve(last, None));
        let (by_bundle, suppressed) = resolved.into_iter().unzip();
        let suppressed = merge(project, suppressed).len();
        let remarks = if selection.forbids_inline_suppressions {
            remark("Not suppressed", suppressed, "comments and annotations are forbidden")
        } else {
            remark("Suppressed", suppressed, "by a comment or an annotation")
        };
        Self { by_bundle, rules, coverage, remarks: Vec::from_iter(remarks), resolved: None }
    }

    /// Leaves out what `baseline` accepts, and merges the bundles.
    pub fn into_result(self, project: &Project, baseline: Option<&Baseline>) -> LintResult {
        let Self { mut by_bundle, rules, coverage, mut remarks, resolved } = self;
        if let Some(baseline @ Baseline { name, .. }) = baseline {
            let mut comparison = Comparison::new(baseline, project);
            let accepted = by_bundle.iter_mut().map(|found| comparison.take_accepted(found));
            let accepted = merge(project, accepted.collect()).len();
            remarks.extend(remark("Baselined", accepted, &format!("accepted in {name}")));
            let gone = comparison.count_gone(&rules);
            remarks.extend(remark("Gone", gone, &format!("still in {name}; `--write-baseline` updates it")));
        }
        by_bundle.iter_mut().for_each(|findings| findings.retain(|finding| !finding.is_in_base));
        if resolved.is_some() {
            since_base::name_bundles(project, &mut by_bundle);
            let findings = merge(project, by_bundle);
            // Those remarks are about the whole project, and a diff fixes nothing.
            return LintResult { findings, coverage, remarks: Vec::new(), resolved };
        }
        let mut findings = merge(project, by_bundle);
        fixer::withdraw_impossible(project, &mut findings);
        for (safety, flag) in [(Safety::Safe, "--fix"), (Safety::Unsafe, "--unsafe-fixes")] {
            let fixes = findings.iter().filter_map(|finding| finding.fix.as_ref()).filter(|fix| fix.safety == safety);
            remarks.extend(remark("Fixable", fixes.count(), &format!("with `{flag}`; add `--diff` to preview")));
        }
        LintResult { findings, coverage, remarks, resolved }
    }
}

fn remark(what: &str, findings: usize, detail: &str) -> Option<String> {
    (findings > 0).then(|| format!("{what} ({}): {detail}.", words::count(findings, "finding")))
}

fn run(rules: &[&'static Rule], mut check: impl FnMut(&Rule, &mut Report)) -> Drafts {
    let drafts = rules.iter().flat_map(|&rule| {
        let mut report = Report::default();
        check(rule, &mut report);
        report.drafts.into_iter().map(move |draft| (rule, draft))
    });
    drafts.collect()
}

fn check_files(project: &Project, rules: &[&'static Rule]) -> Drafts {
    run(rules, |rule, report| match rule.check {
        Check::Project(check) => check(project, report),
        Check::File(check) => {
            for unit in project.checked_units() {
                crash::with_input(&project.sources[unit.file].name, || check(unit, report));
            }
        }
        Check::Workload(_) | Check::Bundle(_) | Check::Updates(_) | Check::Suppression(_) => {}
    })
}

fn check_bundle(bundle: &Bundle<'_>, updates: Option<&Updates<'_>>, rules: &[&'static Rule]) -> (Drafts, Coverage) {
    let admitted = AdmittedBundle::admit(bundle);
    let model = Model::new(&admitted);
    let mut drafts = check_model(&model, updates, rules);
    lowering::lower_guessed_errors(bundle, &mut drafts);
    lowering::lower_where_values_lack(bundle, &mut drafts);
    lowering::lower_errors_of_some_versions(bundle, &mut drafts, |other, rules| {
        check_model(&Model::new(&AdmittedBundle::admit(other)), updates, rules)
    });
    injection::explain(&admitted, &mut drafts, |other, rules| check_model(&Model::new(other), updates, rules));
    let lowered = if bundle.is_sample { lowering::lower_in_sample(&mut drafts) } else { 0 };
    (drafts, Coverage { lowered, ..Coverage::of_bundle(&model) })
}

fn check_model(model: &Model<'_>, updates: Option<&Updates<'_>>, rules: &[&'static Rule]) -> Drafts {
    let (admitted, bundle) = (model.admitted, model.admitted.bundle);
    run(rules, |rule, report| match rule.check {
        _ if rule.nodes == Nodes::Required && bundle.inventory.is_empty() => {}
        Check::Project(_) | Check::File(_) | Check::Suppression(_) => {}
        Check::Workload(check) => admitted.checked().for_each(|workload| {
            let file = &bundle.sources[workload.meta.file()].name;
            crash::with_input(format_args!("{workload} in {file}"), || check(workload, model, report));
        }),
        Check::Bundle(check) => check(model, report),
        Check::Updates(check) => updates.into_iter().for_each(|updates| check(updates, report)),
    })
}
