//! What a rendered text was made from.

use std::path::{Component, Path};

use rustc_hash::FxHashMap;

use super::chart::{CHART_FILE, Chart, local_folder};
use super::chart_files::{ChartFiles, ChartIndexes};
use crate::project::{Release, Remotes};
use crate::source::{FileId, Provenance, SourceFile, Sources, Span, Str};
use crate::yaml::{Node, Outline};

/// Helm starts each document with this, and the name of its template.
const SOURCE_MARK: &str = "---\n# Source: ";

#[derive(Debug)]
pub enum Origin {
    Kustomize { root: FileId },
    Helm(Templates),
}

/// The templates behind Helm's output.
#[derive(Debug)]
pub struct Templates {
    /// `Chart.yaml`. None for output that was piped in.
    pub chart: Option<FileId>,
    /// The `Chart.yaml` of each subchart that printed something.
    pub subcharts: Vec<FileId>,
    /// The files of the chart and its subcharts that define named templates, in the order in which they win.
    pub helpers: Vec<FileId>,
    /// In the order of the output.
    sections: Vec<Section>,
}

/// The output of one template, which goes on until the next section.
#[derive(Debug)]
pub struct Section {
    pub start: u32,
    /// As Helm names it.
    pub name: String,
    /// None if it was not found, and for piped text that is to be pointed at itself.
    pub template: Option<FileId>,
    /// For a template of a subchart, the innermost entry of `dependencies` on disk that leads to it.
    pub dependency: Option<Span>,
    /// The values files in the order in which they win, each with the keys under which it speaks to this template.
    pub values: Vec<(FileId, Vec<Str>)>,
}

impl Templates {
    pub fn of_chart(
        output: FileId,
        release: &Release,
        indexes: &mut ChartIndexes,
        sources: &mut Sources,
        remotes: &Remotes,
    ) -> Self {
        let Release { chart, ref values, .. } = *release;
        let mut subcharts = FxHashMap::default();
        let mut sections = sections(&sources[output].text);
        let mut files = ChartFiles::of(chart, indexes, sources, remotes);
        for section in &mut sections {
            // Each chart from the outermost to the template's own, and the names of the subcharts among them.
            let (mut charts, mut scope) = (vec![chart], Vec::new());
            let mut rest = section.name.split_once('/').map_or("", |(_, rest)| rest);
            while let Some((name, inner)) = rest.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
                let parent = charts[scope.len()];
                let found = *subcharts
                    .entry((parent, Str::from(name)))
                    .or_insert_with(|| Subchart::find(parent, name, &mut files));
                if files.sources[parent].provenance == Provenance::Disk {
                    section.dependency = found.dependency.or(section.dependency);
                }
                let Some(found) = found.chart else { break };
                charts.push(found);
                scope.push(Str::from(name));
                rest = inner;
            }
            let mut beside = |chart: FileId, name: &str| files.read(&files.sources[chart].folder().join(name));
            section.template = beside(charts[scope.len()], rest);
            section.values = values.iter().rev().map(|&file| (file, scope.clone())).collect();
            for (depth, &chart) in charts.iter().enumerate() {
                section.values.extend(beside(chart, "values.yaml").map(|file| (file, scope[depth..].to_vec())));
            }
        }
        let subcharts = subcharts.into_values().filter_map(|subchart| subchart.chart).collect();
        Self { chart: Some(chart), subcharts, helpers: files.helpers(), sections }
    }

    /// None unless Helm made the text. A template that is not near the working directory is only named.
    pub fn of_pipe(stdin: FileId, sources: &mut Sources) -> Option<Self> {
        let mut templates = FxHashMap::default();
        let mut sections = sections(&sources[stdin].text);
        let ends: Vec<_> = sections.iter().skip(1).map(|next| next.start as usize).collect();
        for (section, end) in sections.iter_mut().zip(ends.into_iter().chain([sources[stdin].text.len()])) {
            // A suppression holds where it stands, so the findings near one stay in the piped text.
            if sources[stdin].text[section.start as usize..end].contains("# podfit:") {
                continue;
            }
            let name = &section.name;
            let found = templates.entry(name.clone()).or_insert_with(|| {
                let found = piped_template(name, sources);
                found.unwrap_or_else(|| {
                    sources.add(SourceFile::new(sources.cwd.join(name), name.clone(), Vec::new(), Provenance::Rendered))
                })
            });
            section.template = Some(*found);
        }
        (!sections.is_empty()).then_some(Self { chart: None, subcharts: Vec::new(), helpers: Vec::new(), sections })
    }

    pub fn section_at(&self, offset: u32) -> Option<&Section> {
        self.sections.get(self.sections.partition_point(|section| section.start <= offset).checked_sub(1)?)
    }
}

pub(super) fn sections(output: &str) -> Vec<Section> {
    let marks = [SOURCE_MARK.to_owned(), SOURCE_MARK.replace('\n', "\r\n")];
    let starts = marks
        .iter()
        .flat_map(|mark| memchr::memmem::find_iter(output.as_bytes(), mark).map(|start| (start, start + mark.len())));
    let section = |(start, name): (usize, usize)| {
        let name = output[name..].lines().next()?.trim();
        let is_plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let starts_line = start == 0 || output.as_bytes()[start - 1] == b'\n';
        let section = Section {
            start: start as u32,
            name: name.to_owned(),
            template: None,
            dependency: None,
            values: Vec::new(),
        };
        (is_plain && starts_line && name.contains('/')).then_some(section)
    };
    let mut sections: Vec<_> = starts.filter_map(section).collect();
    sections.sort_by_key(|section| section.start);
    sections
}

#[derive(Clone, Copy)]
struct Subchart {
    /// Its `Chart.yaml`.
    chart: Option<FileId>,
    /// Where its parent lists it.
    dependency: Option<Span>,
}

impl Subchart {
    /// `name` is what Helm calls it, which may be an alias and need not be its folder's name.
    fn find(parent: FileId, name: &str, files: &mut ChartFiles<'_>) -> Self {
        let outline = Outline::of(files.sources, parent);
        let listed = outline.documents().filter_map(|document| document.root().get("dependencies"));
        let entry =
            listed.flat_map(|list| list.items()).find(|it| it.str_at("alias").or(it.str_at("name")) == Some(name));
        let name = entry.and_then(|it| it.str_at("name")).unwrap_or(name).to_owned();
        let dependency = entry.and_then(|it| it.get("alias").or(it.get("name"))).map(Node::span);
        let folder = files.sources[parent].folder();
        let mut candidates = files.subcharts_of(folder);
        candidates.extend(entry.and_then(|it| local_folder(folder, it.str_at("repository")?)));
        let chart = candidates.iter().find_map(|folder| {
            files.read(&folder.join(CHART_FILE)).filter(|&file| Chart::read(file, files.sources).name == name)
        });
        Self { chart, dependency }
    }
}

fn piped_template(name: &str, sources: &mut Sources) -> Option<FileId> {
    let (chart, rest) = name.split_once('/')?;
    let cwd = sources.cwd.clone();
    let usual = [cwd.join(chart), cwd.join("charts").join(chart), cwd.join("helm").join(chart), cwd.join("chart"), cwd];
    let folder = usual.iter().find(|folder| chart_named(chart, folder, sources).is_some())?;
    sources.read(&folder.join(rest))
}

fn chart_named(name: &str, folder: &Path, sources: &mut Sources) -> Option<FileId> {
    sources.read(&folder.join(CHART_FILE)).filter(|&file| Chart::read(file, sources).name == name)
}
