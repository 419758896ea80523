//! What the targets in `fuzz/` call. Each panics if an invariant breaks.

#![allow(clippy::unwrap_used)]

use std::io;

use crate::admission::AdmittedBundle;
use crate::config::Config;
use crate::lint::{FixResult, RawFindings, Safety, Selection};
use crate::project::{self, Inputs, Project, Remotes};
use crate::quantity::Quantity;
use crate::report::Style;
use crate::report::findings::{Format, Run};
use crate::scheduler::Simulation;
use crate::source::{Encoding, FileId, Provenance, SourceFile, Sources, Span};
use crate::{disruption, yaml};

const CONFIG: &str = "pools:
  - {name: a, count: 3, allocatable: {cpu: 2, memory: 4Gi, pods: 8}, zones: [x, y]}
  - {name: b, count: {min: 0, max: 2}, allocatable: {cpu: 8, memory: 8Gi, pods: 8}, taints: ['k=v:NoSchedule']}
";

pub fn quantity(data: &[u8]) {
    if let Ok(quantity) = String::from_utf8_lossy(data).parse::<Quantity>() {
        assert_eq!(quantity.to_string().parse(), Ok(quantity));
    }
}

pub fn reader(data: &[u8]) {
    let (text, _) = Encoding::decode(data.to_vec());
    let check = |span: Span| assert!(text.get(span.range()).is_some(), "{span:?} is not in the text");
    for piece in yaml::pieces(FileId::default(), &text) {
        for depth in [yaml::Depth::Whole, yaml::Depth::Header] {
            match piece.parse(depth) {
                Ok(document) => {
                    let nodes = document.iter().flat_map(yaml::Document::nodes);
                    nodes.flat_map(|node| [node.span(), node.head()]).for_each(check);
                }
                Err(error) => check(error.span),
            }
        }
    }
}

/// The scanner against the event parser.
pub fn scanner(data: &[u8]) {
    for piece in yaml::pieces(FileId::default(), &String::from_utf8_lossy(data)) {
        yaml::agreement::is_scanned_alike(piece);
    }
}

pub fn substitution(data: &[u8]) {
    project::fuzz_substitution(&String::from_utf8_lossy(data));
}

/// Generators and templates, in a repository with one application for a git generator to find.
pub fn application_set(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("apps")).unwrap();
    std::fs::write(folder.path().join("apps/config.yaml"), "app: {name: web, zones: [a, b]}\n").unwrap();
    let mut sources = Sources::new(folder.path().to_owned());
    let config = Config::load(&mut sources, None).unwrap();
    let remotes = Remotes::new(&config, folder.path().to_owned(), &sources);
    project::fuzz_application_set(add(data, &mut sources), &remotes, &mut sources);
}

pub fn helm_template(data: &[u8]) {
    let mut sources = Sources::default();
    project::fuzz_helm_template(add(data, &mut sources), &sources);
}

fn add(data: &[u8], sources: &mut Sources) -> FileId {
    sources.add(SourceFile::new(sources.cwd.join("in.yaml"), "in.yaml".into(), data.to_vec(), Provenance::Disk))
}

/// Every rule, every format, the fixes and a drain, on one file and a small inventory.
pub fn check(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("podfit.yaml"), CONFIG).unwrap();
    std::fs::write(folder.path().join("in.yaml"), data).unwrap();
    let mut sources = Sources::new(folder.path().to_owned());
    let config = Config::load(&mut sources, None).unwrap();
    let inputs = Inputs { paths: vec!["in.yaml".into()], ..Inputs::default() };
    let Ok(mut project) = Project::load(&mut sources, config, &inputs) else { return };
    let selection = Selection { shows_advice: true, ..Selection::default() };
    let check = |project: &Project| RawFindings::of(project, &selection).into_result(project, None);
    let outcome = check(&project);
    for format in <Format as clap::ValueEnum>::value_variants() {
        format
            .write(&mut io::sink(), Run { project: &project, outcome: &outcome, change: None }, Style::PLAIN)
            .unwrap();
    }
    for bundle in project.bundles() {
        let admitted = AdmittedBundle::admit(&bundle);
        let mut cluster = Simulation::run(&admitted, true).cluster;
        let first = Vec::from_iter(cluster.node_ids().next());
        disruption::drain(&mut cluster, &first);
    }
    FixResult::of(&mut project, Safety::Unsafe, |project| check(project).findings);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The fuzzer is not part of the checks, so this keeps its targets in working order.
    #[test]
    fn each_target_takes_the_seed_of_each() {
        let seeds = [
            "1500m",
            "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - {name: a, image: a}\n",
            "a: ${NAME:=b} $$ ${LONG%%/*}",
            "generators: [{list: {elements: [{a: b}]}}]\ntemplate: {spec: {source: {path: 'apps/{{a}}'}}}",
            "a: {{ if .Values.a }}{{ toYaml .Values.a | nindent 2 }}{{ end }}",
        ];
        for target in [quantity, reader, scanner, substitution, application_set, helm_template, check] {
            seeds.iter().for_each(|seed| target(seed.as_bytes()));
        }
    }
}
