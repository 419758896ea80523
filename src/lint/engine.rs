//! Runs the rules over each bundle, and turns what they draft into findings.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Report};
use super::rule::Check;
use super::{Coverage, Finding, Nodes, Related, Rule, Selection};
use crate::admission::World;
use crate::config::Level;
use crate::model::Model;
use crate::project::{Blame, Bundle, Project, Standing};
use crate::source::Span;

type Drafts = Vec<(&'static Rule, Draft)>;

#[derive(Debug)]
pub struct Outcome {
    /// In order of path and position.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    /// Sentences for the summary, on findings that are not shown or can be fixed.
    pub remarks: Vec<String>,
}

pub fn check(project: &Project, selection: &Selection) -> Outcome {
    let rules = selection.rules(&project.config);
    let bundles = project.bundles();
    let by_bundle: Vec<_> = bundles.par_iter().map(|bundle| check_bundle(bundle, &rules)).collect();
    let mut coverage = Coverage::of_input(project);
    let mut publisher = Publisher { project, selection, blame: Blame::new(project) };
    let mut findings = publisher.publish(check_files(project, &rules));
    // A finding that several bundles share is reported once, though they may name its object differently.
    let mut first_bundle = FxHashMap::default();
    for (bundle, (drafts, covered)) in by_bundle.into_iter().enumerate() {
        coverage.add(covered);
        for finding in publisher.publish(drafts) {
            let object =
                finding.about.as_ref().filter(|_| bundles.len() > 1).map(|about| publisher.blame.locate(about.span));
            if *first_bundle.entry((finding.rule.id, finding.level, finding.location, object)).or_insert(bundle)
                == bundle
            {
                findings.push(finding);
            }
        }
    }
    let place =
        |finding: &Finding| (&project.sources[finding.location.file()].name, finding.location.span().map(|s| s.start));
    findings.sort_by(|a, b| (place(a), a.rule.id, &a.message).cmp(&(place(b), b.rule.id, &b.message)));
    findings.dedup_by(|a, b| (a.location, a.rule.id, &a.message) == (b.location, b.rule.id, &b.message));
    Outcome { findings, coverage, remarks: Vec::new() }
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
    run(rules, |rule, report| {
        if let Check::File(check) = rule.check {
            project.checked_units().for_each(|unit| check(unit, report));
        }
    })
}

fn check_bundle(bundle: &Bundle<'_>, rules: &[&'static Rule]) -> (Drafts, Coverage) {
    let world = World::admit(bundle);
    let model = Model::new(&world);
    let objects = || bundle.members.iter().filter(|member| member.standing == Standing::Checked);
    let drafts = run(rules, |rule, report| match rule.check {
        _ if rule.nodes == Nodes::Required && bundle.inventory.is_empty() => {}
        Check::File(_) => {}
        Check::Object(check) => objects().for_each(|member| check(member.object, report)),
        Check::Workload(check) => world.checked().for_each(|subject| check(subject, &model, report)),
        Check::Bundle(check) => check(&model, report),
    });
    (drafts, Coverage::of_bundle(&model))
}

struct Publisher<'a> {
    project: &'a Project,
    selection: &'a Selection,
    blame: Blame<'a>,
}

impl Publisher<'_> {
    fn publish(&mut self, drafts: Drafts) -> Vec<Finding> {
        let mut findings: Vec<_> = drafts.into_iter().filter_map(|(rule, draft)| self.finding(rule, draft)).collect();
        silence_replaced(&mut findings);
        findings
    }

    fn finding(&mut self, rule: &'static Rule, draft: Draft) -> Option<Finding> {
        let Draft { about, span, message, label, related, help, level, fix } = draft;
        let location = self.blame.locate(span);
        let (file, object) = (&self.project.sources[location.file()], about.as_ref().map(|about| &about.id));
        let level = self.selection.level(rule, level.unwrap_or(rule.level), &self.project.config, file, object)?;
        let supplier = self.blame.supplier(span);
        let related = related.into_iter().map(|(span, message)| (self.blame.locate(span), message)).chain(supplier);
        let related = related.map(|(location, message)| Related { location, message });
        Some(Finding { rule, level, message, location, label, related: related.collect(), help, fix, about })
    }
}

/// Only a finding that is reported silences another, and advice silences only advice.
fn silence_replaced(findings: &mut Vec<Finding>) {
    let mut silenced: FxHashSet<(Span, &str, bool)> = FxHashSet::default();
    for finding in findings.iter() {
        let Some(about) = &finding.about else { continue };
        silenced.extend(finding.rule.replaces.iter().map(|&id| (about.span, id, finding.level == Level::Advice)));
    }
    findings.retain(|finding| {
        let is_silenced_by =
            |advice| finding.about.as_ref().is_some_and(|a| silenced.contains(&(a.span, finding.rule.id, advice)));
        !(is_silenced_by(false) || (finding.level == Level::Advice && is_silenced_by(true)))
    });
}
