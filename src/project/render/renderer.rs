//! Renders the targets of one load.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rayon::prelude::*;

use super::helm::{Helm, StagedCharts};
use super::kustomize::{Build, Digests};
use super::tool::Program;
use super::{Graph, Rendered, Tool, tool_of};
use crate::config::{Config, LoadRestrictor, Render};
use crate::project::{Inputs, Reason, Remotes, Source, Target};
use crate::source::{FileId, Sources};

const TIMEOUT_SECONDS: u32 = 60;

/// The file that a target starts from, and what its tool printed or why there is nothing.
type Output = (FileId, Result<Rendered, Reason>);

pub struct Renderer<'a> {
    config: &'a Config,
    inputs: &'a Inputs,
    remotes: &'a Remotes,
    helm: OnceLock<Option<Program>>,
    kustomize: OnceLock<Option<Program>>,
    charts: StagedCharts,
    digests: Digests,
}

impl<'a> Renderer<'a> {
    pub fn new(config: &'a Config, inputs: &'a Inputs, remotes: &'a Remotes) -> Self {
        let (helm, kustomize, charts, digests) = Default::default();
        Self { config, inputs, remotes, helm, kustomize, charts, digests }
    }

    /// Renders the targets in parallel.
    pub(in crate::project) fn all(&self, targets: &[Target], graph: &Graph, sources: &Sources) -> Vec<Output> {
        let done = AtomicUsize::new(0);
        let render = |target: &Target| {
            let (tool, start) = tool_of(target)?;
            if let Some(report) = self.inputs.on_render {
                report(done.load(Ordering::Relaxed), targets.len());
            }
            let output = self.one(target, tool, start, graph, sources);
            done.fetch_add(1, Ordering::Relaxed);
            Some((start, output))
        };
        targets.par_iter().with_max_len(1).filter_map(render).collect()
    }

    fn one(
        &self,
        target: &Target,
        tool: Tool,
        start: FileId,
        graph: &Graph,
        sources: &Sources,
    ) -> Result<Rendered, Reason> {
        if let Some(obstacle) = graph.obstacle(start) {
            return Err(obstacle.clone());
        }
        // A controller's whole cluster may hang on one kustomization, so that is tried without its remote files.
        let left_out = match graph.remote_file(start) {
            Some(remote_file) if !target.has_controller() => return Err(remote_file.into()),
            remote_file => remote_file,
        };
        let (program, remotes) = (self.program(tool, sources)?, self.remotes);
        let (settings, cache) = (&self.config.settings, &*self.inputs.renders);
        if let Source::Chart(release) = &target.source {
            let (charts, api_versions) = (&self.charts, &settings.api_versions);
            return Helm { program, sources, remotes, cache, charts, api_versions }.render(target, release);
        }
        let restrictor = if target.is_unrestricted { LoadRestrictor::None } else { settings.load_restrictor };
        let (repository, digests) = (remotes.repository(), &self.digests);
        let build = Build { program, root: start, restrictor, graph, sources, repository, digests };
        match (cache.get(program, &build), left_out) {
            (Ok(bytes), left_out) => Ok(Rendered { bytes, left_out, ..Rendered::default() }),
            // A patch or a replacement may need what is in that file.
            (Err(_), Some(remote_file)) => Err(remote_file.into()),
            (Err(cause), None) => Err(program.failure(target, cause)),
        }
    }

    fn program(&self, tool: Tool, sources: &Sources) -> Result<&Program, Reason> {
        if self.inputs.render(self.config) == Render::Never {
            return Err(Reason::RenderingOff);
        }
        let seconds = self.config.settings.render_timeout_seconds.map_or(TIMEOUT_SECONDS, Into::into);
        let found = match tool {
            Tool::Helm => &self.helm,
            Tool::Kustomize => &self.kustomize,
        };
        let program = found.get_or_init(|| tool.find(&sources.cwd, Duration::from_secs(seconds.into())));
        program.as_ref().ok_or(Reason::ToolMissing(tool))
    }
}
