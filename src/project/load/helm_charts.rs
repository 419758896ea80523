//! Renders the `helmCharts` of kustomizations, before those are built.

use std::collections::BTreeMap;

use super::Loader;
use crate::project::render::{Origin, Part, Templates};
use crate::project::{Reason, Source, Target};
use crate::source::FileId;

impl Loader<'_> {
    /// What Helm prints becomes a resource of the kustomization. If it prints nothing, the kustomization is not built.
    pub(super) fn inflate_charts(&mut self, roots: &[Target]) {
        let (places, targets): (Vec<_>, Vec<_>) = self.charts_of(roots).into_iter().unzip();
        let outputs = self.renderer.all(&targets, &self.work.graph, self.sources);
        for (((file, index), target), (chart, output)) in places.into_iter().zip(targets).zip(outputs) {
            let (Some(kustomization), Source::Chart(release)) = (self.work.graph.get_mut(file), &target.source) else {
                continue;
            };
            match output {
                Ok(rendered) if rendered.missing_dependencies.is_empty() => {
                    let output = self.sources.add(self.sources[chart].rendered(rendered.bytes));
                    kustomization.charts[index].output = Some(output);
                    kustomization.parts.insert(0, Part::File(output));
                    let templates = Templates::of_chart(output, release, &mut self.charts, self.sources, self.remotes);
                    self.origins.insert(output, Origin::Helm(templates));
                    self.drop_own_values(chart, &target);
                    self.declared_texts.insert(output, target);
                }
                Ok(rendered) => {
                    let dependencies = rendered.missing_dependencies;
                    kustomization.block(Reason::NeedsDownload { dependencies, is_partial: false });
                }
                Err(reason) => kustomization.block(reason),
            }
        }
    }

    /// A target for each entry that is yet to be rendered, by its kustomization and its position there.
    fn charts_of(&self, roots: &[Target]) -> BTreeMap<(FileId, usize), Target> {
        let (graph, mut targets) = (&self.work.graph, BTreeMap::new());
        for root in roots {
            let Source::Kustomization(start) = root.source else { continue };
            for (file, kustomization) in graph.reach([start]).into_iter().filter_map(|it| Some((it, graph.get(it)?))) {
                let charts = kustomization.charts.iter().enumerate();
                for (index, chart) in charts.filter(|(_, it)| it.output.is_none() && graph.obstacle(start).is_none()) {
                    let target = Target {
                        source: Source::Chart(chart.release.clone()),
                        namespace: chart.namespace.as_deref().unwrap_or(&root.namespace).into(),
                        declared_at: Some(chart.declared_at),
                        ..root.clone()
                    };
                    targets.entry((file, index)).or_insert(target).is_sample &= root.is_sample;
                }
            }
        }
        targets
    }
}
