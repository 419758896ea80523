//! Charts and kustomizations, rendered by the user's own tools.

mod cache;
mod capabilities;
mod chart;
mod chart_files;
mod dependencies;
mod graph;
mod helm;
mod helm_charts;
mod helm_ignore;
mod kustomization;
mod kustomize;
mod mirror;
mod origin;
mod process;
mod remote_base;
mod renderer;
mod schema;
mod staging;
mod tool;

use std::path::PathBuf;

pub use cache::RenderCache;
pub(super) use chart::{CHART_FILE, Chart};
pub(super) use chart_files::{ChartIndexes, is_helper};
pub use dependencies::Missing;
pub(super) use graph::Graph;
pub use kustomization::Obstacle;
pub(super) use kustomization::{KUSTOMIZATION_FILES, Part, Patch, find_kustomization, is_remote};
pub(super) use origin::{Origin, Section, Templates};
pub use process::Cause;
pub(super) use process::{Run, ScratchFolder};
pub(super) use renderer::Renderer;
pub(super) use tool::find_program;
pub use tool::{RenderError, Tool};

use super::remote::OtherVersion;
use super::{Source, Target};
use crate::source::FileId;

/// The tool that renders a target, and the file that it starts from. None for what is read as it stands.
pub(super) fn tool_of(target: &Target) -> Option<(Tool, FileId)> {
    match &target.source {
        Source::Chart(release) => Some((Tool::Helm, release.chart)),
        Source::Kustomization(file) => Some((Tool::Kustomize, *file)),
        Source::Stdin | Source::File { .. } | Source::Patch(_) | Source::Text(_) => None,
    }
}

#[derive(Default)]
pub(super) struct Rendered {
    pub bytes: Vec<u8>,
    /// The dependencies of a chart that are switched on, and were not at hand.
    pub missing_dependencies: Vec<Missing>,
    /// A chart, or a dependency, that is not of the version asked for.
    pub other_version: Option<Box<OtherVersion>>,
    /// A remote file without which a kustomization was built.
    pub left_out: Option<Obstacle>,
    /// Whether a chart that was given no values has templates of workloads.
    pub expects_workload: bool,
    /// Whether no template of a chart printed anything.
    pub is_empty: bool,
    /// A chart's own templates of workloads that printed nothing.
    pub switched_off: Vec<PathBuf>,
}
